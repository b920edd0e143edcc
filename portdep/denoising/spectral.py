"""Denoisers that keep the sample's eigenvectors and change its eigenvalues."""

from dataclasses import dataclass
from math import ceil

import numpy as np
from scipy.optimize import isotonic_regression

from portdep._core.arrays import Floats, Ints
from portdep._stats.moments import eigenpairs
from portdep.denoising.precision import for_resampling
from portdep.denoising.sample import Eigen, Sample

# In a finite sample the largest eigenvalue of noise often passes the edge of the law, so the root
# of the edge is raised by this over √T. More would miss weak factors.
_EDGE_MARGIN = 0.3
_BANDWIDTH_EXPONENT = 0.35  # Part of the definition of quadratic-inverse shrinkage.
# With as many rows as assets, the kth smallest eigenvalue is about 2/k of itself from the next. So
# this many over the bandwidth are too far apart for the kernel to smooth.
_UNSMOOTHED = 2
# As a share of the largest eigenvalue. Below it, single precision gives a wide table's
# eigenvectors too roughly.
_ZERO_IN_SINGLE = 1e-5
_FOLDS = 5  # Each costs an eigendecomposition. With fewer, the training rows are less like all.


def _edge(sample: Sample, variance: float) -> float:
    """The upper edge of the Marchenko-Pastur law, with a margin for a finite sample."""
    margin = _EDGE_MARGIN / np.sqrt(sample.n_rows)
    return float(variance * (1 + np.sqrt(sample.n_assets / sample.n_rows) + margin) ** 2)


def noise_variance(sample: Sample) -> float:
    """The mean of the eigenvalues after the first, or 1 if the first is itself noise."""
    first = float(sample.eigen.values.max(initial=0))
    if first < _edge(sample, 1.0):
        return 1.0
    return float((sample.n_assets - first) / (sample.n_assets - 1))


def noise_edge(sample: Sample) -> float:
    """The largest eigenvalue that noise explains."""
    return _edge(sample, noise_variance(sample))


def clip(sample: Sample) -> Floats:
    """Replace the eigenvalues below the noise edge by their mean."""
    values = sample.eigen.values
    signal = values >= noise_edge(sample)
    n_noise = sample.n_assets - int(signal.sum())
    mean = float(values[~signal].sum() / max(n_noise, 1))
    return sample.eigen.rebuild(np.where(signal, values, mean), mean)


def zero(sample: Sample) -> Floats:
    """Drop the eigenvalues below the noise edge, and reset the diagonal."""
    signal = sample.eigen.values >= noise_edge(sample)
    loadings = sample.eigen.vectors[:, signal] * np.sqrt(sample.eigen.values[signal])
    matrix: Floats = loadings @ loadings.T
    np.fill_diagonal(matrix, 1.0)
    return matrix


def _count_unsmoothed(sample: Sample) -> int:
    """How many of the smallest eigenvalues QIS cannot shrink. Each row to spare makes one fewer."""
    bandwidth = sample.n_assets**-_BANDWIDTH_EXPONENT
    spare = abs(sample.n_rows - 1 - sample.n_assets)
    return min(ceil(_UNSMOOTHED / bandwidth) - spare, len(sample.eigen.values) // 3)


def qis(sample: Sample) -> Floats:
    """Ledoit and Wolf's quadratic-inverse shrinkage, which works on the inverse eigenvalues.

    With about as many rows as assets, their formula leaves the smallest eigenvalues near zero,
    whatever the truth. There they get the median of the next smallest instead.
    """
    inverses = 1 / sample.eigen.values
    if len(inverses) == 0:
        return sample.correlation
    ratio = sample.n_assets / (sample.n_rows - 1)
    bandwidth = (min(ratio**2, ratio**-2) / sample.n_assets) ** _BANDWIDTH_EXPONENT
    gaps = inverses - inverses[:, None]
    weights = inverses / (gaps**2 + (bandwidth * inverses) ** 2)
    shrinker = (weights * gaps).mean(axis=1)
    conjugate = (weights * bandwidth * inverses).mean(axis=1)
    amplitude = shrinker**2 + conjugate**2
    if ratio <= 1:
        factors = (1 - ratio) ** 2 + 2 * ratio * (1 - ratio) * shrinker + ratio**2 * amplitude
        values = 1 / (inverses * factors)
        null_value = 0.0
    else:
        values = 1 / (inverses * amplitude)
        null_value = float(1 / ((ratio - 1) * inverses.mean()))
    n_unsmoothed = _count_unsmoothed(sample)
    if n_unsmoothed > 0:
        next_smallest = float(np.median(values[-2 * n_unsmoothed : -n_unsmoothed]))
        values[-n_unsmoothed:] = next_smallest
        null_value = next_smallest if ratio > 1 else 0.0
    return sample.eigen.rebuild(values, null_value)


@dataclass(frozen=True)
class Fold:
    """Some consecutive rows, and the eigendecomposition of all the other rows."""

    rows: Ints
    training: Eigen


def _eigenpairs_as_given(rows: Floats) -> tuple[Floats, Floats]:
    """`eigenpairs` in the precision of the rows."""
    if rows.dtype != np.float32:
        return eigenpairs(rows)
    from portdep.denoising.eigen_kernel import single_eigh  # numba is slow to import.

    if len(rows) >= rows.shape[1]:
        # Even the vector of an eigenvalue that is lost in rounding is sound, as twins need.
        values, vectors = single_eigh(rows.T @ rows)
        return values[::-1], np.ascontiguousarray(vectors[:, ::-1])
    values, vectors = single_eigh(rows @ rows.T)
    kept = np.flatnonzero(values > _ZERO_IN_SINGLE * values[-1])[::-1]
    return values[kept], rows.T @ (vectors[:, kept] / np.sqrt(values[kept]))


def rough_eigen(standardised: Floats) -> Eigen:
    """The eigendecomposition of a correlation, for when its eigenvalues will be replaced."""
    values, vectors = _eigenpairs_as_given(for_resampling(standardised))
    return Eigen(values / len(standardised), vectors)


def folds_of(sample: Sample) -> list[Fold]:
    """The folds in order of time."""
    standardised = for_resampling(sample.standardised)
    folds = []
    for rows in np.array_split(np.arange(sample.n_rows), min(_FOLDS, sample.n_rows)):
        folds.append(Fold(rows, rough_eigen(np.delete(standardised, rows, axis=0))))
    return folds


def held_out_eigenvalues(sample: Sample, folds: list[Fold]) -> Floats:
    """The held-out variance along the training eigenvector of each rank, made decreasing.

    Directions that the training rows do not span share the rest of the variance equally.
    """
    held_out_squares = np.zeros(sample.n_assets)
    for fold in folds:
        rows = for_resampling(sample.standardised[fold.rows])
        n_spanned = len(fold.training.values)
        squares = np.square(rows @ fold.training.vectors).sum(axis=0, dtype=float)
        rest = max(np.square(rows).sum(dtype=float) - squares.sum(), 0)
        held_out_squares[:n_spanned] += squares
        held_out_squares[n_spanned:] += rest / max(sample.n_assets - n_spanned, 1)
    return np.asarray(isotonic_regression(held_out_squares / sample.n_rows, increasing=False).x)


def with_eigenvalues(eigen: Eigen, values: Floats) -> Floats:
    """The correlation with one new eigenvalue per asset. Those past its rank are averaged."""
    rank = len(eigen.values)
    null_value = float(values[rank:].mean()) if rank < len(values) else 0.0
    return eigen.rebuild(values[:rank], null_value)


def cross_validated(sample: Sample) -> Floats:
    """Replace each eigenvalue by the held-out variance along the eigenvector of its rank."""
    return with_eigenvalues(sample.eigen, held_out_eigenvalues(sample, folds_of(sample)))
