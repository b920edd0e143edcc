"""The denoised correlation and covariance of a table of returns."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from portdep._core.arrays import Seed, seed_of
from portdep._core.errors import InputError
from portdep._core.parallel import single_blas
from portdep._core.text import count, listing, set_aside_notes
from portdep._stats.moments import unit_diagonal
from portdep.data.dataset import Dataset, Returns
from portdep.data.given import GivenMatrix
from portdep.data.notes import with_notes
from portdep.data.ragged import SHORT_HISTORY, FullBlock, full_block
from portdep.denoising.attach import Regression, attached, regressions
from portdep.denoising.cost import require_affordable_fit
from portdep.denoising.given import MatrixSample
from portdep.denoising.methods import DEFAULT, DEFAULT_FOR_MATRIX, DENOISERS, Method, denoiser_of
from portdep.denoising.sample import Sample


@dataclass(frozen=True)
class RaggedSample:
    """Returns made ready for any denoiser: a complete block, and regressions for the other assets.

    Attributes
    ----------
    data : Dataset
        The returns as they were given, with their notes.
    assets : Index
        Those of the block, sorted by name, and then those that could be attached.
    """

    data: Dataset
    block: FullBlock
    assets: pd.Index
    fits: list[Regression]
    set_aside: dict[Hashable, str]

    @classmethod
    def of(cls, returns: "Returns | RaggedSample") -> "RaggedSample":
        """Do the work that does not depend on the method, unless it has been done."""
        if isinstance(returns, RaggedSample):
            return returns
        data = Dataset.of(returns)
        block = full_block(data)
        assets = block.returns.columns
        short = [name for name, reason in block.set_aside.items() if reason == SHORT_HISTORY]
        if short:
            lengths = data.returns[short].count()
            assets = assets.append(lengths.sort_values(ascending=False, kind="stable").index)
        assets, fits = regressions(data.returns, assets, n_known=block.returns.shape[1])
        set_aside = {name: reason for name, reason in block.set_aside.items() if name not in assets}
        return cls(data, block, assets, fits, set_aside)

    @property
    def assets_as_given(self) -> pd.Index:
        """`assets`, in the order of the caller's columns."""
        return self.data.assets[self.data.assets.isin(self.assets)]

    @property
    def coverage_note(self) -> str:
        """Which assets and rows were used."""
        added = self.assets[self.block.returns.shape[1] :]
        if added.empty:
            return str(self.block.coverage)
        return (
            f"{self.block.coverage} {count(len(added), 'asset')} with fewer rows went in by "
            f"regression on those: {listing(added, most=12)}."
        )

    def covariance(self, method: Method, seed: int = 0) -> pd.DataFrame:
        """The covariance of `assets` under a denoiser."""
        sample = Sample(self.block.returns, seed)
        with single_blas:
            matrix = attached(denoiser_of(method).covariance(sample), self.fits)
        return pd.DataFrame(matrix, self.assets, self.assets, copy=False)


def matrix_correlation(given: GivenMatrix, method: Method) -> pd.DataFrame:
    """The correlation of a matrix's complete assets, sorted by name, under a denoiser."""
    denoiser = denoiser_of(method)
    if denoiser.needs_rows:
        others = [name for name, other in DENOISERS.items() if not other.needs_rows]
        raise InputError(
            f"The method {denoiser.name} needs the returns themselves, with a row per date, and "
            f"only a matrix was given. A matrix is enough for {listing(others)}."
        )
    sample = MatrixSample(given)
    if denoiser.name == "qis":
        sample.require_small_eigenvalues()
    with single_blas:
        values, _ = denoiser.fit(sample)
    assets = given.complete.correlation.columns
    return pd.DataFrame(values, assets, assets, copy=False)


def matrix_covariance(given: GivenMatrix, method: Method) -> pd.DataFrame:
    """The same with the matrix's own variances."""
    volatility = given.known_volatility
    correlation = matrix_correlation(given, method)
    used = volatility[correlation.columns].to_numpy()
    return correlation * np.outer(used, used)


def _denoised_matrix(given: GivenMatrix, method: Method | None, correlation: bool) -> pd.DataFrame:
    notes = []
    if method is None:
        method = DEFAULT_FOR_MATRIX
        notes.append(f"Denoised by {method}, because {DEFAULT} needs rows.")
    matrix = matrix_correlation(given, method) if correlation else matrix_covariance(given, method)
    complete = given.complete
    assets = complete.coverage.assets
    notes += [*complete.notes, *given.notes, *set_aside_notes(complete.set_aside)]
    return with_notes(matrix.loc[assets, assets], notes)


def _denoised(
    returns: Returns, method: Method | None, rng: Seed, *, correlation: bool
) -> pd.DataFrame:
    """The matrix in the order of the caller's columns, with its notes."""
    if isinstance(returns, GivenMatrix):
        return _denoised_matrix(returns, method, correlation)
    denoiser = denoiser_of(DEFAULT if method is None else method)
    data = Dataset.of(returns)
    require_affordable_fit(denoiser, *data.returns.shape)
    ragged = RaggedSample.of(data)
    assets = ragged.assets_as_given
    order = ragged.assets.get_indexer(assets)
    values = ragged.covariance(denoiser, seed_of(rng)).to_numpy()[np.ix_(order, order)]
    if correlation:
        values = unit_diagonal(values).clip(-1, 1)
    matrix = pd.DataFrame((values + values.T) / 2, assets, assets, copy=False)
    notes = [ragged.coverage_note, *ragged.data.notes, *set_aside_notes(ragged.set_aside)]
    return with_notes(matrix, notes)


def denoise(returns: Returns, method: Method | None = None, *, rng: Seed = 0) -> pd.DataFrame:
    """Estimate the correlation matrix with less noise than the sample has.

    Parameters
    ----------
    returns : DataFrame, ndarray, Dataset or GivenMatrix
        With gaps, the method is fitted on the largest complete block, and the other assets are
        added by regression over their own rows.
    method : str or callable, optional
        A key of `DENOISERS`, or a function from a DataFrame of returns to a correlation or
        covariance. The default is "blend", or "clip" for a matrix.
    rng : int or Generator
        The seed of the methods that resample.

    Returns
    -------
    DataFrame
        Symmetric, with a unit diagonal and, but for ``sample``, positive definite.
        ``.attrs["notes"]`` says which assets and dates were used.

    Examples
    --------
    >>> import portdep
    >>> month = portdep.to_returns(portdep.sample_prices()).tail(15)
    >>> bool(np.linalg.eigvalsh(denoise(month))[0] > 0.01)  # more assets than days
    True
    """
    return _denoised(returns, method, rng, correlation=True)


def denoise_covariance(
    returns: Returns, method: Method | None = None, *, rng: Seed = 0
) -> pd.DataFrame:
    """The covariance that matches `denoise`, with the sample's variances or your function's own.

    Parameters
    ----------
    returns : DataFrame, ndarray, Dataset or GivenMatrix
        Gaps are treated as in `denoise`.
    method : str or callable, optional
        As in `denoise`.
    rng : int or Generator
        The seed of the methods that resample.

    Returns
    -------
    DataFrame
        Per row of `returns`, so not annualised, or in a given matrix's own units.
        ``.attrs["notes"]`` says which assets and dates were used.

    Examples
    --------
    >>> import portdep
    >>> returns = portdep.to_returns(portdep.sample_prices())
    >>> bool(np.allclose(np.diag(denoise_covariance(returns)), returns.var()))
    True
    """
    return _denoised(returns, method, rng, correlation=False)
