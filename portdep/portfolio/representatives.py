"""The few assets that best stand in for a universe."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from portdep._core.arrays import Floats, Seed, seed_of
from portdep._core.budget import require_affordable
from portdep._core.options import whole_number
from portdep._core.parallel import checkpoint
from portdep._core.results import Result
from portdep._core.text import count, listing
from portdep._stats.moments import unit_diagonal
from portdep.data.dataset import Dataset, Returns
from portdep.data.given import GivenMatrix
from portdep.denoising.cost import require_affordable_fit
from portdep.denoising.estimate import RaggedSample, matrix_correlation
from portdep.denoising.given import MatrixSample
from portdep.denoising.methods import DEFAULT, DEFAULT_FOR_MATRIX, DENOISERS

_LEAST_VARIANCE = 1e-12  # Keeps an asset that is fully explained from dividing by zero.
_SWAP_ROUNDS = 2  # The second lets the early picks answer the swaps of the later ones.
_MOST_FOR_SWAPS = 100  # A round costs O(k³N) for k chosen assets.
_SECONDS_PER_CELL = 5e-9  # Roughly, of the matrix, for each asset that is chosen.
_BYTES_PER_CELL = 40  # Five matrices are alive at once.


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Representatives(Result):
    """Chosen assets.

    Attributes
    ----------
    table : DataFrame
        By chosen asset: the mean R² of the universe on it and those above it (``explained``), and
        the number of assets that it ``stands_for``.
    nearest : Series
        For every asset, the chosen one that it is most strongly correlated with.
    """

    table: pd.DataFrame
    nearest: "pd.Series[Any]"

    @property
    def assets(self) -> list[Any]:
        """The chosen assets."""
        return list(self.table.index)

    @property
    def summary(self) -> str:
        """The choice, and how much it explains."""
        share = self.table["explained"].iloc[-1]
        return (
            f"{share:.0%} of the variance of the {count(len(self.nearest), 'asset')} is explained "
            f"by {listing(self.assets, most=12)}."
        )

    def to_frame(self) -> pd.DataFrame:
        """The table."""
        return self.table


def _greedy(correlation: Floats, k: int, among: list[int]) -> tuple[list[int], Floats]:
    """Take, k times, the asset that explains most of what is left. Also gives what each adds."""
    residual = correlation.copy()
    candidates = among.copy()
    chosen = []
    explained = np.empty(k)
    for step in range(k):
        checkpoint("Choosing assets", step, k)
        variances = np.maximum(residual.diagonal(), _LEAST_VARIANCE)
        gains = np.einsum("ij,ij->j", residual, residual) / variances
        best = candidates.pop(gains[candidates].argmax())
        chosen.append(best)
        explained[step] = gains[best]
        residual -= np.outer(residual[best], residual[best] / variances[best])
    return chosen, explained


def _swapped(correlation: Floats, chosen: list[int]) -> list[int]:
    """Choose each asset again, given the others.

    The first greedy pick is an all-rounder, which later picks make redundant. The gains are those
    of `_greedy`, expanded so that the residual matrix is never formed.
    """
    square = correlation @ correlation
    for slot in list(range(len(chosen))) * _SWAP_ROUNDS:
        others = chosen[:slot] + chosen[slot + 1 :]
        among_others = np.ix_(others, others)
        betas = np.linalg.solve(correlation[among_others], correlation[others])
        cross_terms = 2 * square[others] - square[among_others] @ betas
        residual_squares = square.diagonal() - np.einsum("kj,kj->j", betas, cross_terms)
        variances = 1 - np.einsum("kj,kj->j", betas, correlation[others])
        gains = residual_squares / np.maximum(variances, _LEAST_VARIANCE)
        gains[others] = -np.inf
        chosen[slot] = int(gains.argmax())
    return chosen


def require_affordable_choice(data: Dataset, k: int) -> None:
    """Raise unless the returns can be denoised, and `k` of them chosen, here."""
    n_rows, n_assets = data.returns.shape
    require_affordable_fit(DENOISERS[DEFAULT], n_rows, n_assets)
    n_cells = n_assets**2
    seconds = _SECONDS_PER_CELL * n_cells * whole_number(k, "k", 1, n_assets)
    work = f"Choosing {k:,} of {count(n_assets, 'asset')}"
    require_affordable(work, seconds, _BYTES_PER_CELL * n_cells, spreads=False)


def _correlation(
    returns: Returns | RaggedSample, rng: Seed
) -> tuple[pd.DataFrame, dict[Hashable, str], list[str]]:
    """The denoised correlation, the assets that it leaves out, and its notes."""
    if not isinstance(returns, GivenMatrix):
        ragged = RaggedSample.of(returns)
        values = unit_diagonal(ragged.covariance(DEFAULT, seed_of(rng)).to_numpy())
        correlation = pd.DataFrame(values, ragged.assets, ragged.assets, copy=False)
        return correlation, ragged.set_aside, [ragged.coverage_note, *ragged.data.notes]
    if returns.n_obs is None or MatrixSample(returns).doubt:
        method = replace(DENOISERS["sample"], repair=True)  # The swaps need an inverse.
        note = "The matrix is taken as it is, so any noise in it flatters the share explained."
    else:
        method = DENOISERS[DEFAULT_FOR_MATRIX]
        note = f"The matrix was denoised by {method.name}."
    notes = [note, *returns.complete.notes, *returns.notes]
    return matrix_correlation(returns, method), returns.complete.set_aside, notes


def representatives(returns: Returns | RaggedSample, k: int, *, rng: Seed = 0) -> Representatives:
    """Pick the assets on which the universe has the highest mean R², by the denoised correlation.

    Parameters
    ----------
    returns : DataFrame, ndarray, Dataset or GivenMatrix
        The universe. Gaps are treated as in `denoise`.
    k : int
        How many to pick.
    rng : int or Generator
        The seed of the denoiser.

    Returns
    -------
    Representatives

    Examples
    --------
    >>> import portdep
    >>> market = portdep.simulate_market(40, n_sectors=4, nonlinear_share=0)
    >>> market.sectors[representatives(market.returns, 4).assets].nunique()
    4
    """
    if not isinstance(returns, GivenMatrix | RaggedSample):
        returns = Dataset.of(returns)
        require_affordable_choice(returns, k)
    matrix, set_aside, notes = _correlation(returns, rng)
    assets = matrix.columns
    n_assets = len(assets)
    k = whole_number(k, "k", 1, n_assets)
    correlation = matrix.to_numpy()
    chosen, gains = _greedy(correlation, k, among=list(range(n_assets)))
    if 1 < k <= _MOST_FOR_SWAPS:
        # The second pass only puts the new choice in order.
        chosen, gains = _greedy(correlation, k, among=_swapped(correlation, chosen))
    names = assets[chosen].rename("asset")
    nearest = np.abs(correlation[chosen]).argmax(axis=0)
    columns = {
        "explained": gains.cumsum() / n_assets,
        "stands_for": np.bincount(nearest, minlength=k),
    }
    return Representatives(
        table=pd.DataFrame(columns, names),
        nearest=pd.Series(names[nearest], assets, name="nearest"),
        set_aside=set_aside,
        notes=notes,
    )
