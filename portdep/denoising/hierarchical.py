"""Denoisers that give each pair the correlation at which a tree joins it."""

import numpy as np

from portdep._core.arrays import Floats, Ints
from portdep._core.parallel import checkpoint
from portdep._stats.moments import standardise
from portdep._stats.resampling import bootstrap_rows
from portdep.denoising.precision import for_resampling
from portdep.denoising.sample import Sample

_CONSTANT = 1e-5  # A standardised asset that moves less in a resample has only rounding left.


def filtered(correlation: Floats, average: bool = True, order: int = 1) -> Floats:
    """Each pair at the level where a tree joins it. A further order filters what is left out."""
    from portdep.denoising.linkage_kernel import add_merge_levels  # numba is slow to import.

    result = np.eye(len(correlation))
    for _ in range(order):
        add_merge_levels(np.ascontiguousarray(correlation - result), average, result)
    return result


def single_linkage(sample: Sample) -> Floats:
    """Filter by the single-linkage tree."""
    return filtered(sample.correlation, average=False)


def average_linkage(sample: Sample) -> Floats:
    """Filter by the average-linkage tree."""
    return filtered(sample.correlation)


def _resampled_correlation(rows: Floats, days: Ints) -> Floats:
    """Repeated days become weights, which leaves 63% of the rows to multiply."""
    counts = np.bincount(days)
    drawn = np.flatnonzero(counts)
    weights = (counts[drawn] / len(days)).astype(rows.dtype)
    deviations = rows[drawn]
    deviations -= weights @ deviations
    deviations *= np.sqrt(weights)[:, None]
    rms = np.sqrt(np.einsum("ti,ti->i", deviations, deviations))
    deviations *= np.divide(1, rms, out=np.zeros_like(rms), where=rms > _CONSTANT)
    correlation = (deviations.T @ deviations).astype(float, copy=False)
    np.fill_diagonal(correlation, 1.0)
    return correlation


def _without_negative_eigenvalues(matrix: Floats) -> Floats:
    values, vectors = np.linalg.eigh(matrix)
    negative = values < 0
    return np.asarray(matrix - (vectors[:, negative] * values[negative]) @ vectors[:, negative].T)


def bootstrap_average(rows: Floats, draws: Ints, order: int = 1) -> Floats:
    """The mean filtered matrix over resamples. Each row of `draws` holds the days of one."""
    from portdep.denoising.linkage_kernel import add_merge_levels  # numba is slow to import.

    rows = for_resampling(standardise(rows)[0])
    total = np.zeros((rows.shape[1], rows.shape[1]))
    for done, days in enumerate(draws):
        checkpoint("Bootstrapping trees", done, len(draws))
        correlation = _resampled_correlation(rows, days)
        if order == 1:
            add_merge_levels(correlation, True, total)
        else:
            # Filtered residuals have negative eigenvalues, which must go before the averaging.
            total += _without_negative_eigenvalues(filtered(correlation, order=order))
    if order == 1:
        np.fill_diagonal(total, len(draws))
    return total / len(draws)


def bahc(sample: Sample, order: int = 1, n_resamples: int = 100) -> Floats:
    """Bongiorno and Challet's bootstrapped average hierarchical clustering."""
    draws = bootstrap_rows(sample.n_rows, n_resamples, np.random.default_rng(sample.seed))
    return bootstrap_average(sample.standardised, draws, order)
