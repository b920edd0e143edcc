"""Are there groups at all? The null hypothesis is that one common factor, or none, explains all."""

from concurrent.futures import Executor

import numpy as np
from scipy.linalg import eigvalsh
from scipy.special import log_ndtr

from portdep._core.arrays import Bools, Floats
from portdep._core.parallel import spread
from portdep._stats.market import partial_correlation
from portdep._stats.moments import correlation_of, standardise, standardise_gapped
from portdep._stats.pvalues import as_extreme, resampling_pvalue
from portdep._stats.resampling import batch_sizes
from portdep._stats.scaling import calmed, day_sizes
from portdep.dependence.measures import MEASURES, MeasureLike
from portdep.dependence.pearson import Pearson
from portdep.dependence.tiles import dense
from portdep.groups.factor import OneFactor, one_factor
from portdep.groups.placing import log_choices

FEWEST_TESTABLE = 4  # One factor has as many loadings as three assets have pairs.

_WIDE_GAP = 4  # A ratio of neighbouring loadings. A smaller one is taken for a spread of betas.
_HEDGE_ERRORS = 3  # Standard errors below zero, at which a lone asset is more than unrelated.

# Standard errors. The bar is low, because missing stale prices gives false groups, and suspecting
# them wrongly only costs some rows.
_CATCH_UP_ERRORS = 1.5

# Each surrogate costs a matrix, so a large table is sampled. That can miss a lone pair.
_MOST_ASSETS_PEARSON = 300
_MOST_ASSETS_OTHERWISE = 40
_ROWS_AT_MOST_ASSETS = 500  # Fewer assets get more rows, for the same number of cells.
_MOST_ROWS = 2520  # Ten years of days.
_FULL_ENOUGH = 0.2  # Of the fullest row's assets. An emptier row costs as much and says little.
_FEWEST_ROWS = 10  # Of those sampled, to fit an asset's intercept, loading and variance.
_SURROGATES = 199  # The smallest p-value is then 0.005.
_BATCHES = 8  # The test can stop after each.
_ENOUGH_EXTREMES = 20  # Besag and Clifford's early stop. With this many, p is above 0.1 for good.
# The stop on the other side. A real market is dozens of standard deviations above its surrogates.
_BEYOND_REACH = 10
_FEWEST_FOR_SPREAD = 50  # Two batches, each with its own draw of the factor.


def effective_sample_sizes(values: Floats, overlaps: Floats) -> Floats:
    """Each pair's overlap over the mean of x²y². Shared wild days make correlations noisier."""
    squares = np.square(standardise_gapped(values)[0])
    cross_products = squares.sum(axis=1) ** 2 - np.square(squares).sum(axis=1)
    inflation = float(cross_products.sum() / (overlaps.sum() - overlaps.trace()))
    return overlaps / max(inflation, 1)


def first_factor_split(similarity: Floats, sample_sizes: Floats) -> tuple[Bools, float]:
    """The assets below a wide gap in the first factor's loadings, and a p-value for those above it.

    One factor can itself be a group: one pair among unrelated assets, or stocks against bonds.
    """
    n_assets = len(similarity)
    loadings = one_factor(similarity)
    order = np.argsort(loadings)
    ordered = loadings[order]
    errors = sample_sizes.diagonal()[order] ** -0.5
    gaps = ordered[1:] / np.maximum(ordered[:-1], errors[:-1])
    gaps[-1] = 0  # One asset is no factor.
    if ordered[0] >= -_HEDGE_ERRORS * errors[0]:
        gaps[0] = 0  # One unrelated asset is no split.
    if gaps.max() < _WIDE_GAP:
        return np.zeros(n_assets, bool), 1.0

    apart = loadings <= ordered[gaps.argmax()]
    size = n_assets - int(apart.sum())
    n_pairs = size * (size - 1) / 2
    within = (similarity[np.ix_(~apart, ~apart)].sum() - size) / 2 / n_pairs
    across = max(similarity[np.ix_(apart, ~apart)].mean(), 0)
    variances = np.triu(1 / sample_sizes[np.ix_(~apart, ~apart)], 1)
    z = (within - across) * n_pairs / np.sqrt(variances.sum())
    # Bonferroni's correction, for all the subsets of this size and for all sizes.
    log_pvalue = log_ndtr(-z) + log_choices(n_assets, size) + np.log(n_assets)
    return apart, float(np.exp(min(log_pvalue, 0)))


def _residual_eigenvalue(values: Floats, measure: MeasureLike) -> float:
    """The test's statistic: the largest eigenvalue of what one factor leaves of the similarity."""
    record = MEASURES[measure]
    if record.statistic is Pearson:
        similarity = correlation_of(standardise(values)[0])
    else:
        similarity = np.nan_to_num(record.similarity(dense(record.statistic(), values.T)))
    partial = partial_correlation(similarity, one_factor(similarity)[:, None])
    last = len(partial) - 1
    return float(eigvalsh(partial, subset_by_index=(last, last), check_finite=False)[0])


def _without_stale_prices(values: Floats) -> Floats:
    """Gaps in place of zero returns, and of the returns after them if those make up lost ground.

    Stale prices catch up with the same earlier days of the market, which is a second factor of
    timing alone.
    """
    is_zero = values == 0
    if not is_zero.any():
        return values
    moved = np.where(is_zero, np.nan, values)
    standardised, _ = standardise_gapped(moved)
    follows_zero = np.zeros_like(is_zero)
    follows_zero[1:] = is_zero[:-1]
    # How the returns after a zero follow what the other assets did on the day of the zero.
    market = standardised.sum(axis=1)
    directions = np.sign(market @ standardised)
    by_day = (standardised * follows_zero)[1:] @ directions * market[:-1]
    if by_day.sum() > _CATCH_UP_ERRORS * np.linalg.norm(by_day):
        moved[follows_zero] = np.nan
    return moved


def _excesses(model: OneFactor, measure: MeasureLike, seed: int, count: int) -> list[float]:
    """By how much the statistic of each surrogate exceeds that of the data.

    Surrogates share the factor and each day's volatility, and nothing else. In the data and in the
    surrogates alike, a gap follows the factor, and so is no evidence of a second one.
    """
    rng = np.random.default_rng(seed)
    fitted, residuals = model.draw(rng)
    typical = float(np.mean(residuals[model.present] ** 2))
    sizes = day_sizes(residuals, 1, typical, model.present.sum(axis=1))[:, None]
    is_pearson = MEASURES[measure].statistic is Pearson
    if not is_pearson:
        # These measures would see that two assets follow the factor exactly on the same days.
        for asset in np.flatnonzero(~model.present.all(axis=0)):
            known = model.present[:, asset]
            shocks = residuals[known, asset] / sizes[known, 0]
            residuals[~known, asset] = rng.choice(shocks, (~known).sum()) * sizes[~known, 0]
    observed = _residual_eigenvalue(fitted + residuals, measure)
    excesses = []
    for _ in range(count):
        signs = 2 * rng.integers(2, size=residuals.shape, dtype=np.int8) - 1
        surrogate = residuals * signs
        if not is_pearson:
            # Signs alone would keep a link between two assets' sizes, which these measures see.
            surrogate = rng.permuted(surrogate / sizes, axis=0) * sizes
        excesses.append(_residual_eigenvalue(fitted + surrogate, measure) - observed)
    return excesses


def _sampled(values: Floats, measure: MeasureLike, rng: np.random.Generator) -> Floats:
    """As many assets and rows as the test can afford, without stale prices."""
    is_pearson = MEASURES[measure].statistic is Pearson
    most_assets = _MOST_ASSETS_PEARSON if is_pearson else _MOST_ASSETS_OTHERWISE
    assets = np.sort(rng.permutation(values.shape[1])[:most_assets])
    values = _without_stale_prices(values[:, assets])
    counts = np.count_nonzero(~np.isnan(values), axis=1)
    values = values[counts >= _FULL_ENOUGH * counts.max()]
    most_rows = min(_MOST_ROWS, _ROWS_AT_MOST_ASSETS * most_assets // len(assets))
    values = values[np.unique(np.linspace(0, len(values) - 1, most_rows).astype(int))]
    has_rows = np.count_nonzero(~np.isnan(values), axis=0) >= _FEWEST_ROWS
    varies = np.fmax.reduce(values) > np.fmin.reduce(values)
    return np.asarray(values[:, has_rows & varies])


def _is_beyond_reach(excesses: list[float]) -> bool:
    """Whether the data is so far above the surrogates that none of the rest would reach it."""
    if len(excesses) < _FEWEST_FOR_SPREAD:
        return False
    return bool(max(excesses) + _BEYOND_REACH * np.std(excesses) < 0)


def second_factor_pvalue(
    values: Floats, measure: MeasureLike, rng: np.random.Generator, executor: Executor | None
) -> float:
    """Test returns, which may have gaps, for structure beyond one factor."""
    values = _sampled(values, measure, rng)
    if values.shape[1] < FEWEST_TESTABLE:
        return 1.0
    # Left as they are, a few wild days would fit the factor to themselves, and give false alarms.
    model = OneFactor.of(standardise_gapped(calmed(values))[0], ~np.isnan(values))
    seeds = rng.integers(2**32, size=_BATCHES).tolist()
    tasks = [
        (model, measure, seed, count)
        for seed, count in zip(seeds, batch_sizes(_SURROGATES, _BATCHES), strict=True)
    ]
    excesses = []
    for batch in spread(_excesses, tasks, "Testing for groups", executor):
        excesses += batch
        if as_extreme(excesses, 0).sum() >= _ENOUGH_EXTREMES:
            break
        if _is_beyond_reach(excesses):
            return 1 / (_SURROGATES + 1)
    return resampling_pvalue(excesses, 0)
