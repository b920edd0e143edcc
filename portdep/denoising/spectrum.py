"""How much of a correlation matrix is noise."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from portdep._core.arrays import MIN_OVERLAP, Floats
from portdep._core.errors import InputError
from portdep._core.results import Result
from portdep._core.text import count
from portdep.data.checks import MAX_CELLS, usable
from portdep.data.dataset import Dataset, Returns
from portdep.data.given import GivenMatrix
from portdep.data.ragged import Coverage, in_one_layout, populated_rows, usable_by_name
from portdep.denoising.cost import require_affordable_spectrum
from portdep.denoising.gapped import GappedSample
from portdep.denoising.given import MatrixSample
from portdep.denoising.noise import Noise
from portdep.denoising.sample import Sample

_JUST_UNDER = 1 - 1e-9  # A multiple that is safely under 1 after rounding.
# Of the median history. A few that are shorter would raise the edge, and hide the others' factors.
_SHORTEST_HISTORY = 0.1


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Spectrum(Result):
    """The eigenvalues of the sample correlation, beside those of noise.

    Attributes
    ----------
    eigenvalues : ndarray
        Largest first.
    edge : float
        The largest eigenvalue that noise explains, given each asset's residual variance, each
        day's size and the gaps.
    noise_variance : float
        The mean residual variance, once the eigenvalues above the edge are taken out.
    effective_rows : int
        The number of rows. With gaps, it is the length of a complete table that is as noisy.
    is_gaussian : bool
        Whether the noise had to be taken as Gaussian, because only a matrix was given.
    """

    eigenvalues: Floats
    edge: float
    noise_variance: float
    effective_rows: int
    coverage: Coverage
    _noise: Noise
    is_gaussian: bool = False

    @property
    def n_signal(self) -> int:
        """The number of eigenvalues above the edge."""
        return int(np.sum(self.eigenvalues > self.edge))

    def noise_eigenvalues(self) -> Floats:
        """What noise would give at each rank. The ranks above the edge get its largest."""
        values = np.minimum(self._noise.eigenvalues, self.edge)
        return np.pad(values, (len(self.eigenvalues) - len(values), 0), mode="edge")

    @property
    def summary(self) -> str:
        """How many eigenvalues stand above the noise."""
        n_assets = len(self.eigenvalues)
        early_end = self.coverage.early_end
        noise = "Gaussian noise" if self.is_gaussian else "Noise"
        if self.n_signal == 0:
            return (
                f"{noise} explains all {n_assets:,} eigenvalues{early_end}: these rows show no "
                "common factor."
            )
        signal_share = self.eigenvalues[: self.n_signal].sum() / n_assets
        first_share = self.eigenvalues[0] / n_assets
        return (
            f"{noise} cannot explain {self.n_signal:,} of {count(n_assets, 'eigenvalue')}, with "
            f"{signal_share:.0%} of the variance{early_end}. The first alone has {first_share:.0%}."
        )

    def to_frame(self) -> pd.DataFrame:
        """Each eigenvalue beside that of noise."""
        ranks = pd.RangeIndex(1, len(self.eigenvalues) + 1, name="rank")
        columns = {"eigenvalue": self.eigenvalues, "noise": self.noise_eigenvalues()}
        return pd.DataFrame(columns, ranks)


def _long_enough(data: Dataset) -> tuple[pd.DataFrame, dict[Hashable, str]]:
    """The rows and assets to use, gaps and all, and why each other asset is left out."""
    returns, set_aside = usable_by_name(data)
    present = returns.notna().to_numpy()
    if not present.all():
        returns = returns.iloc[populated_rows(present)]
        shortest = round(_SHORTEST_HISTORY * returns.count().median())
        returns, short = usable(returns, max(shortest, min(MIN_OVERLAP, len(returns))))
        set_aside |= short
    return in_one_layout(returns), set_aside


def _noise_beyond(sample: Sample, n_factors: int) -> Noise:
    """The noise that is left without the leading eigenvectors."""
    factors = sample.eigen.vectors[:, :n_factors]
    if isinstance(sample, MatrixSample):
        explained = np.square(factors) @ sample.eigen.values[:n_factors]
        return Noise.even(1 - explained, factors, sample.n_rows)
    if isinstance(sample, GappedSample):
        return Noise.beyond(sample.rows, factors)
    return Noise.beyond(sample.standardised / np.sqrt(sample.n_rows), factors)


def _noise_and_edge(sample: Sample) -> tuple[Noise, float]:
    """Count eigenvalues from the top, until the noise that they leave explains the next."""
    n_signal = int(isinstance(sample, GappedSample) and sample.has_market)
    values = sample.eigen.values
    noise = _noise_beyond(sample, n_signal)
    while True:
        echo = sample.echo(n_signal, noise) if isinstance(sample, GappedSample) else 0.0
        edge = noise.edge(echo)
        if n_signal < len(values) and values[n_signal] > edge:
            n_signal += 1
        elif noise.n_factors < n_signal:
            # Measuring the noise is the slow step, so it waits until the count stalls.
            noise = _noise_beyond(sample, n_signal)
        else:
            # An edge can rise with the count, but not past what was counted.
            return noise, min(edge, _JUST_UNDER * float(values[:n_signal].min(initial=np.inf)))


def _of_matrix(given: GivenMatrix) -> Spectrum:
    if given.known_n_obs * len(given.assets) > MAX_CELLS:
        raise InputError(f"The limit for n_obs times the number of assets is {MAX_CELLS:,}.")
    sample = MatrixSample(given)
    noise, edge = _noise_and_edge(sample)
    caution = (
        "A matrix does not show how wild its days were, so the edge is that of Gaussian returns. "
        "Fat tails raise the true edge, so the count of eigenvalues above it may be too high."
    )
    doubts = [sample.doubt] if sample.doubt else []
    return Spectrum(
        eigenvalues=sample.eigenvalues,
        edge=edge,
        noise_variance=float(noise.variances.mean()),
        effective_rows=sample.n_rows,
        coverage=given.complete.coverage,
        _noise=noise,
        is_gaussian=True,
        set_aside=given.complete.set_aside,
        notes=[*doubts, caution, *given.notes],
    )


def spectrum(returns: Returns) -> Spectrum:
    """Compare the eigenvalues of the sample correlation with those of noise.

    The edge is that of Marchenko and Pastur, widened for unequal residual variances and wild days.

    Parameters
    ----------
    returns : DataFrame, ndarray, Dataset or GivenMatrix
        With gaps, each asset counts on its own rows, and the edge allows for the shorter overlaps.
        A matrix needs its `n_obs`.

    Returns
    -------
    Spectrum

    Examples
    --------
    >>> import portdep
    >>> spectrum(portdep.to_returns(portdep.sample_prices())).n_signal
    6
    """
    if isinstance(returns, GivenMatrix):
        return _of_matrix(returns)
    data = Dataset.of(returns)
    require_affordable_spectrum(*data.returns.shape)
    table, set_aside = _long_enough(data)
    coverage = Coverage.of(data.returns, table.columns, table.index)
    design = str(coverage)
    values = table.to_numpy()
    if np.isnan(values).any():
        sample: Sample = GappedSample(values)
        design += (
            " Each asset counts on its own rows, which leaves the noise of a complete table of "
            f"{count(sample.n_rows, 'row')}."
        )
    else:
        sample = Sample(table)
    noise, edge = _noise_and_edge(sample)
    n_zeros = sample.n_assets - len(sample.eigen.values)
    return Spectrum(
        eigenvalues=np.pad(sample.eigen.values, (0, n_zeros)),
        edge=edge,
        noise_variance=float(noise.variances.mean()),
        effective_rows=sample.n_rows,
        coverage=coverage,
        _noise=noise,
        set_aside=set_aside,
        notes=[design, *data.notes],
    )
