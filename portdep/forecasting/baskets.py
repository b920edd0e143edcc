"""Keep an index tied to its members.

Denoising blurs the one direction in which a basket and its members cancel. A book that follows its
index to 0.7% a year would then be given a tracking error of 2%. So an asset that the others nearly
add up to is rebuilt as that portfolio, plus a remainder with its own history.

`denoising.hedges` does the like inside each window's correlation, with a few chosen members. That
is not enough here, since scaling each asset by its own changing volatility loosens the tie again.
"""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from portdep._core.arrays import MIN_OVERLAP, TINY, Bools, Floats, Ints
from portdep._stats.moments import standardise_gapped
from portdep.denoising.distances import Definite
from portdep.forecasting.memory import Memory

_SHORTEST = 252  # Days. The fewer, the more recent the weights of an index that drifts.
_ROWS_PER_ASSET = 5  # With fewer, the noise in the weights adds over 5% to the remainder.
_MOST_HOLES = 0.1  # An asset that lacks more of these rows takes no part.
_MOST_UNEXPLAINED = 0.1  # Of a basket's variance. No ordinary stock comes close.
_LEAST_BLUR = 1.2  # The forecast of a remainder is kept unless it is this many times too large.
_REMAINDER_MIX = {25: 0.6, 200: 0.4}
_FEWEST_ASSETS = 3  # A basket of one is a twin, which the denoiser keeps.
_LEAST_RIDGE = 1e-8
_RIDGE_PER_SURPLUS = 0.1  # It grows once there is more than one asset to every two rows.


def _precision(scores: Floats, ridge: float) -> Floats:
    """The inverse of the correlation plus a ridge, by Woodbury's identity if the rows are fewer."""
    n_rows, n_assets = scores.shape
    is_wide = n_rows < n_assets
    gram = scores @ scores.T if is_wide else scores.T @ scores
    gram /= n_rows
    gram[np.diag_indices_from(gram)] += ridge
    factor = cholesky(gram, lower=True, check_finite=False)
    if not is_wide:
        return Definite(gram, factor).inverse
    whitened = solve_triangular(factor, scores, lower=True, check_finite=False)
    precision: Floats = whitened.T @ whitened
    precision /= -n_rows * ridge
    precision[np.diag_indices_from(precision)] += 1 / ridge
    return precision


def _baskets(scores: Floats, is_candidate: Bools) -> Iterator[tuple[int, Floats, float]]:
    """Each basket, the closest first, which is then no longer a member of the others.

    With it come the portfolio of it less its members, and the factor by which that portfolio's
    variance in these rows flatters it, by generalised cross-validation.
    """
    n_rows, n_assets = scores.shape
    ridge = max(_RIDGE_PER_SURPLUS * (n_assets / n_rows - 0.5), _LEAST_RIDGE)
    precision = _precision(scores, ridge)
    left = np.ones(n_assets, bool)
    while left.sum() > 1 and (left & is_candidate).any():
        diagonal = np.where(left, precision.diagonal(), np.nan)
        unexplained = (diagonal - ridge * np.einsum("ij,ij->i", precision, precision)) / diagonal**2
        fitted = left.sum() - ridge * np.nansum(diagonal)
        flattery = max(1 - fitted / n_rows, TINY) ** -2
        basket = int(np.nanargmax(np.where(is_candidate, diagonal, np.nan)))
        if unexplained[basket] * flattery > _MOST_UNEXPLAINED:
            return
        portfolio = precision[basket] / diagonal[basket]
        yield basket, portfolio, flattery
        precision -= np.outer(portfolio, precision[basket])
        left[basket] = False


def with_baskets(covariance: Floats, deviations: Floats, memory: Memory) -> Floats:
    """The covariance with each basket rebuilt from its members. It stays positive semi-definite.

    The rows are halved again and again, so that a young asset is tried on the most that it has.
    """
    covariance = covariance.copy()
    n_rows = max(round(memory.rows(_SHORTEST)), _ROWS_PER_ASSET * len(covariance))
    n_rows = min(n_rows, len(deviations))
    is_untried = np.ones(len(covariance), bool)
    while n_rows >= MIN_OVERLAP and is_untried.any():
        recent = deviations[-n_rows:]
        varies = np.fmax.reduce(recent) > np.fmin.reduce(recent)
        assets = np.flatnonzero(varies & (np.isnan(recent).mean(axis=0) <= _MOST_HOLES))
        if len(assets) >= _FEWEST_ASSETS and is_untried[assets].any():
            _rebuild(covariance, recent[:, assets], assets, is_untried[assets], memory)
            is_untried[assets] = False
        n_rows //= 2
    return covariance


def _rebuild(
    covariance: Floats, recent: Floats, assets: Ints, is_candidate: Bools, memory: Memory
) -> None:
    """Change the covariance in place. `recent` has the rows of `assets`."""
    scores, scales = standardise_gapped(recent)
    weights = memory.weights(_REMAINDER_MIX, len(recent))
    for place, portfolio, flattery in reversed(list(_baskets(scores, is_candidate))):
        basket = assets[place]
        remainder = float(weights @ np.square(scores @ portfolio)) * scales[place] ** 2
        hedged = np.zeros(len(covariance))
        hedged[assets] = portfolio * scales[place] / scales
        if hedged @ covariance @ hedged < _LEAST_BLUR * flattery * remainder:
            continue
        members = -hedged
        members[basket] = 0
        with_members = covariance @ members
        covariance[basket] = covariance[:, basket] = with_members
        covariance[basket, basket] = members @ with_members + remainder
