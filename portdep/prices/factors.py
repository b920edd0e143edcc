"""Standardised returns, their principal components, and what is left without the market. No gaps are allowed."""

import numpy as np
from scipy.linalg import eigh

from portdep.arrays import Floats


def standardise(values: Floats) -> tuple[Floats, Floats]:
    """Each column with mean 0 and mean square 1, and its standard deviation. A constant becomes zeros."""
    centred = values - values[0]
    centred -= centred.mean(axis=0)
    spread = np.sqrt(np.einsum("ti,ti->i", centred, centred) / len(values))
    centred /= np.where(spread > 0, spread, 1)
    return centred, spread * np.sqrt(len(values) / (len(values) - 1))


def correlation_of(standardised: Floats) -> Floats:
    """The correlation of standardised columns. One that does not move is unrelated to the rest."""
    correlation = standardised.T @ standardised
    correlation /= len(standardised)
    np.fill_diagonal(correlation, 1.0)
    return correlation


def eigenpairs(rows: Floats) -> tuple[Floats, Floats]:
    """The non-zero eigenvalues of XᵀX, largest first, with their vectors. The smaller of XᵀX and XXᵀ is solved."""
    wide = rows.shape[1] > len(rows)
    values, vectors = np.linalg.eigh(rows @ rows.T if wide else rows.T @ rows)
    kept = np.flatnonzero(values > 1e-11 * values[-1])[::-1]
    values, vectors = values[kept], vectors[:, kept]
    return values, rows.T @ (vectors / np.sqrt(values)) if wide else vectors


def components(rows: Floats, count: int = 1) -> Floats:
    """The leading principal components' values on each row, as columns with mean square 1 and arbitrary signs."""
    wide = rows.shape[1] > len(rows)
    gram = rows @ rows.T if wide else rows.T @ rows
    vectors = eigh(gram, subset_by_index=(len(gram) - count, len(gram) - 1), check_finite=False)[1]
    scores = vectors if wide else rows @ vectors
    sizes = np.sqrt(np.mean(scores**2, axis=0))
    return np.asarray(scores / np.where(sizes > 1e-7, sizes, np.inf))


def without_market(standardised: Floats, count: int = 1) -> tuple[Floats, Floats]:
    """Each asset's loadings on the first `count` principal components, as a row, and the residuals."""
    factors = components(standardised, count)
    loadings = standardised.T @ factors / len(factors)
    residuals = standardised - factors @ loadings.T
    residuals[:, np.square(loadings).sum(axis=1) > 1 - 1e-12] = 0  # All that is left of such an asset is rounding.
    return loadings, residuals


def day_scaled(standardised: Floats, strength: float = 1.0, prior: float = 3) -> Floats:
    """Divide each day by its cross-sectional RMS, so that a few wild days do not outvote all the others.

    With few assets the RMS is itself noise, so it is pulled towards 1 as if by `prior` average assets.
    A `strength` below 1 pulls it further.
    """
    n_assets = standardised.shape[1]
    weight = strength * n_assets / (n_assets + prior)
    squares = np.einsum("ti,ti->t", standardised, standardised) / n_assets
    return standardise(standardised / np.sqrt(weight * squares + 1 - weight)[:, None])[0]


def mean_correlation(standardised: Floats) -> float:
    """The mean over all pairs, in O(N·T)."""
    n_rows, n_assets = standardised.shape
    total = np.sum(standardised.sum(axis=1) ** 2) - np.vdot(standardised, standardised)
    return float(total / (n_rows * n_assets * (n_assets - 1)))
