"""Means, variances, correlations and principal components. Only the first two allow gaps."""

import numpy as np

from portdep._core.arrays import Floats
from portdep._core.parallel import single_blas

_ZERO_EIGENVALUE = 1e-11  # As a share of the largest. Rounding leaves about 1e-16 times the size.
_ZERO_COMPONENT = 1e-7  # The same for a component's size, which is the root of an eigenvalue.


def centred(values: Floats) -> Floats:
    """Each column less its mean, with zeros in its gaps."""
    present = ~np.isnan(values)
    # Taking off one of its own values first makes a constant exactly zero, and an offset harmless.
    first_values = values[present.argmax(axis=0), np.arange(values.shape[1])]
    deviations = np.where(present, values - first_values, 0.0)
    counts = np.maximum(np.count_nonzero(present, axis=0), 1)
    deviations -= present * (deviations.sum(axis=0) / counts)
    return deviations


def standardise_gapped(values: Floats) -> tuple[Floats, Floats]:
    """Each column with mean 0 and mean square 1 on its own rows and zeros in gaps, and its RMS."""
    deviations = centred(values)
    counts = np.maximum(np.count_nonzero(~np.isnan(values), axis=0), 1)
    rms = np.sqrt(np.einsum("ti,ti->i", deviations, deviations) / counts)
    deviations /= np.where(rms > 0, rms, 1)
    return deviations, rms


def standardise(values: Floats) -> tuple[Floats, Floats]:
    """Each column with mean 0 and mean square 1, and its standard deviation.

    A constant becomes zeros. This needs no mask for gaps, which matters inside resampling loops.
    """
    n_rows = len(values)
    deviations = values - values[0]
    deviations -= deviations.mean(axis=0)
    rms = np.sqrt(np.einsum("ti,ti->i", deviations, deviations) / n_rows)
    deviations /= np.where(rms > 0, rms, 1)
    return deviations, rms * np.sqrt(n_rows / (n_rows - 1))


def correlation_of(standardised: Floats) -> Floats:
    """The correlation of standardised columns. One that does not move is unrelated to the rest."""
    correlation = standardised.T @ standardised
    correlation /= len(standardised)
    np.fill_diagonal(correlation, 1.0)
    return correlation


def unit_diagonal(covariance: Floats) -> Floats:
    """The correlation of a covariance. An asset with no variance is unrelated to the rest."""
    variances = covariance.diagonal()
    scale = np.sqrt(np.where(variances > 0, variances, 1))
    correlation = covariance / scale / scale[:, None]
    np.fill_diagonal(correlation, 1.0)
    return correlation


def mean_correlation(standardised: Floats) -> float:
    """The mean over all pairs, in O(N·T)."""
    n_rows, n_assets = standardised.shape
    total = np.sum(standardised.sum(axis=1) ** 2) - np.vdot(standardised, standardised)
    return float(total / (n_rows * n_assets * (n_assets - 1)))


def _smaller_gram(rows: Floats) -> tuple[Floats, bool]:
    """XXᵀ if X is wide, else XᵀX, and whether it is wide. Both have the same eigenvalues."""
    wide = rows.shape[1] > len(rows)
    return (rows @ rows.T if wide else rows.T @ rows), wide


def eigenpairs(rows: Floats) -> tuple[Floats, Floats]:
    """The non-zero eigenvalues of XᵀX, largest first, with their vectors as columns."""
    gram, wide = _smaller_gram(rows)
    values, vectors = np.linalg.eigh(gram)
    kept = np.flatnonzero(values > _ZERO_EIGENVALUE * values[-1])[::-1]
    values = values[kept]
    vectors = vectors[:, kept]
    if wide:
        vectors = rows.T @ (vectors / np.sqrt(values))
    return values, vectors


def components(rows: Floats, count: int = 1) -> Floats:
    """The leading principal components, as columns with mean square 1 and arbitrary signs."""
    from scipy.linalg import eigh  # Slow to import, and reading data does not need it.

    single_blas.include_scipy()
    gram, wide = _smaller_gram(rows)
    leading = (len(gram) - count, len(gram) - 1)
    _, vectors = eigh(gram, subset_by_index=leading, check_finite=False)
    scores = vectors if wide else rows @ vectors
    sizes = np.sqrt(np.mean(scores**2, axis=0))
    return np.asarray(scores / np.where(sizes > _ZERO_COMPONENT, sizes, np.inf))
