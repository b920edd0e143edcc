"""The coming month's volatilities: of the market factor, and of what it leaves of each asset.

The two are forecast apart. A jump in one asset's own volatility then leaves its beta alone, and a
fast memory, which would be noise for each asset, can serve for what all of them share.

Means are of absolute returns, which one wild day moves less than it moves squares. Each is turned
into a standard deviation by the ratio that these same returns show, so no distribution is assumed.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from portdep._core.arrays import TINY, Floats
from portdep.forecasting.memory import Memory
from portdep.forecasting.sums import Sums, row_ratios

_RELATIVE_MIX = {20: 0.25, 80: 0.5, 400: 0.25}  # Of one asset's volatility beside the others'.
_MARKET_MIX = {4: 0.27, 20: 0.32, 120: 0.32, 10_000: 0.09}  # The last is the long-run mean.
_RESIDUAL_MIX = {5: 0.25, 25: 0.65, 200: 0.1}  # Of the level that all residuals share.
_OWN_MIX = {30: 0.8, 250: 0.2}  # Of one residual beside that level.
_RESIDUAL_DAYS = 500  # Earlier rows have next to no weight in those two.
_DAY_HALF_LIFE = 5  # Of the common level by which each day is judged.
_MARKET_HALF_LIFE = 20  # The same for the market's own days.

_OWN_PERSISTENCE = 0.5  # The share of a residual's departure from the rest that lasts, in logs.
_OWN_PRIOR = 0.05  # The weight of being like the rest, which decides for an asset with few rows.
_LARGEST_OWN_MOVE = 3  # In typical moves. An earnings day says little of the next month.
_LARGEST_MARKET_MOVE = 7  # The same, so that one crash does not set the market's fat tails.

# Falls raise the volatility of stocks more than rises do. A move on the side that the data shows to
# matter counts up to this much more, and one on the other side as much less.
_MOST_ASYMMETRY = 0.8
_SURE_FROM = 4  # The t-statistic from which it applies in full. Stocks show about 6 in five years.
_TREND_HALF_LIFE = 7

_LEAST_RESIDUAL_VARIANCE = 1e-12  # Where all assets are copies of one, the rest is rounding.
_MOST_FOR_EIGH = 200  # Assets. With more, a few products find the first eigenvector sooner.


@dataclass(frozen=True)
class Volatilities:
    """The covariance is bbᵀ + G(C − λvvᵀ)G, where (λ, v) is the correlation's first eigenpair.

    Attributes
    ----------
    market : ndarray
        b: each asset's move when the market moves by one standard deviation.
    residual : ndarray
        The diagonal of G.
    loadings : ndarray
        √λ·v.
    """

    market: Floats
    residual: Floats
    loadings: Floats

    def covariance(self, correlation: Floats) -> Floats:
        """The whole matrix."""
        remainder = correlation - np.outer(self.loadings, self.loadings)
        remainder *= np.outer(self.residual, self.residual)
        return np.asarray(np.outer(self.market, self.market) + remainder)


def first_loadings(correlation: Floats) -> Floats:
    """The first eigenvector, times the root of its eigenvalue. Its sign is arbitrary."""
    n_assets = len(correlation)
    if n_assets <= _MOST_FOR_EIGH:
        last = n_assets - 1
        value, vector = eigh(correlation, subset_by_index=(last, last), check_finite=False)
    else:
        from scipy.sparse.linalg import eigsh  # Slow to import.

        start = np.random.default_rng(0).random(n_assets)  # No data is orthogonal to this.
        value, vector = eigsh(correlation, k=1, v0=start)
    return np.asarray(np.sqrt(value[0]) * vector[:, 0])


def _rms_over_mean(sizes: Sums) -> Floats:
    """What turns a mean absolute value into a standard deviation: 1.25 for a normal variable."""
    return np.asarray(sizes.rms / np.maximum(sizes.mean, TINY))


def _relative_volatility(deviations: Floats, scores: Floats, memory: Memory) -> Floats:
    """Each asset's volatility, up to a common factor. Turbulent times are halfway discounted."""
    sizes = np.abs(deviations)
    day_sizes = row_ratios(sizes, 1 / Sums.of(sizes).mean, np.ones(sizes.shape[1]))
    sizes /= np.sqrt(memory.running_mean(day_sizes, _DAY_HALF_LIFE))[:, None]
    mean_sizes = Sums.of(sizes, memory.weights(_RELATIVE_MIX, len(sizes))).mean
    return mean_sizes * _rms_over_mean(Sums.of(np.abs(scores)))


def _asymmetry(surprises: Floats, memory: Memory) -> float:
    """Negative if larger moves have followed falls than rises, and zero without evidence."""
    trend = memory.running_mean(surprises, _TREND_HALF_LIFE) - surprises.mean()
    products = trend * (np.abs(surprises) - np.abs(surprises).mean())
    t = products.sum() / max(float(np.linalg.norm(products)), TINY)
    return _MOST_ASYMMETRY * float(np.sign(t) * min((t / _SURE_FROM) ** 2, 1))


def _market_volatility(factor: Floats, memory: Memory) -> float:
    surprises = memory.in_usual_sizes(factor, _MARKET_HALF_LIFE)
    surprises = np.clip(surprises, -_LARGEST_MARKET_MOVE, _LARGEST_MARKET_MOVE)
    sizes = np.abs(factor) + _asymmetry(surprises, memory) * factor
    mean_size = memory.weights(_MARKET_MIX, len(factor)) @ sizes
    return float(mean_size * _rms_over_mean(Sums.of(np.abs(surprises)).pooled))


def _residual_scales(sizes: Floats, memory: Memory) -> Floats:
    """The coming size of each residual. `sizes` are multiples of what the correlation expects."""
    ones = np.ones(sizes.shape[1])
    day_sizes = row_ratios(sizes, ones, ones)
    level = memory.weights(_RESIDUAL_MIX, len(sizes)) @ day_sizes
    relative = sizes / np.maximum(memory.running_mean(day_sizes, _DAY_HALF_LIFE), TINY)[:, None]
    ordinary = np.minimum(relative, _LARGEST_OWN_MOVE)
    ordinary /= max(float(Sums.of(ordinary).pooled.mean), TINY)
    recent = Sums.of(ordinary, memory.weights(_OWN_MIX, len(sizes)))
    own = (recent.values + _OWN_PRIOR) / (recent.weights + _OWN_PRIOR)
    return np.asarray(level * _rms_over_mean(Sums.of(relative).pooled) * own**_OWN_PERSISTENCE)


def forecast_volatilities(
    deviations: Floats, scores: Floats, loadings: Floats, memory: Memory
) -> Volatilities:
    """From returns less their means, the same devolatised, and the market's `loadings`.

    Gaps are NaN, and every row must have a value.
    """
    relative = _relative_volatility(deviations, scores, memory)
    factor = row_ratios(deviations, loadings / relative, loadings**2)
    recent = slice(-round(memory.rows(_RESIDUAL_DAYS)), None)
    residuals = deviations[recent] / relative - np.outer(factor[recent], loadings)
    expected = np.sqrt(np.maximum(1 - loadings**2, _LEAST_RESIDUAL_VARIANCE))
    return Volatilities(
        market=relative * loadings * _market_volatility(factor, memory),
        residual=relative * _residual_scales(np.abs(residuals) / expected, memory),
        loadings=loadings,
    )
