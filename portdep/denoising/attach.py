"""Bring assets with short histories into a covariance that was estimated without them.

This is Stambaugh's method with a ridge: each is regressed on the longer histories over its own
rows, and inherits their covariance through its coefficients. The longer histories are not cut,
and the result stays definite.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from portdep._core.arrays import MIN_OVERLAP, TINY, Bools, Floats, Ints
from portdep._core.parallel import spread
from portdep._stats.moments import centred
from portdep.denoising.cost import require_affordable_regressions
from portdep.denoising.ridge import nested_ridges

_MOST_ROWS = 2520  # The latest ten years of days, which bounds the cost of a regression.
_MOST_MISSING = 0.5  # A predictor that lacks a larger share of the rows is mostly filling.
# A ridge would spread a twin's one large coefficient over all predictors, and lose the likeness.
# Above this correlation, one predictor explains four fifths of the variance, and is not penalised.
_TWIN_CORRELATION = 0.9
# Each set of rows costs an eigendecomposition of the predictors. Where those are many, assets with
# nearly the same rows are fitted on the ones that they share, if each keeps this much of its own.
# A coefficient's standard error then grows by at most a tenth.
_LEAST_SHARED_ROWS = 0.83
_MANY_PREDICTORS = 128
_WIDEST_COHORT = 256  # In columns. Its regressions take memory for each column and penalty.


@dataclass(frozen=True)
class Regression:
    """One column on earlier ones."""

    predictors: Ints
    coefficients: Floats
    residual_variance: float


@dataclass
class _Cohort:
    """Assets that are regressed on the same rows, and the most rows that any of them has."""

    assets: list[int]
    rows: Bools
    longest: int


def _twins(columns: Floats, present: Bools, places: Ints) -> dict[int, int]:
    """For each of some columns that has one, the earlier column that moves most closely with it."""
    targets = columns[:, places].T
    shared_squares = np.square(targets) @ present.astype(float)
    closeness = np.abs(targets @ columns) / np.sqrt(np.maximum(len(columns) * shared_squares, TINY))
    closeness[:, present.sum(axis=0) < MIN_OVERLAP] = 0
    closeness[np.arange(columns.shape[1]) >= places[:, None]] = 0
    has_twin = closeness.max(axis=1) > _TWIN_CORRELATION
    twins = closeness[has_twin].argmax(axis=1)
    return dict(zip(places[has_twin].tolist(), twins.tolist(), strict=True))


def _ridges(columns: Floats, places: Ints, twins: dict[int, int]) -> tuple[Floats, Floats]:
    """Regress columns on those before them. A twin goes first, and the ridge fits what is left."""
    unpenalised = np.zeros((len(places), places.max()))
    for slopes, place in zip(unpenalised, places, strict=True):
        if place in twins:
            slopes[twins[place]] = columns[:, twins[place]] @ columns[:, place] / len(columns)
    rest = columns[:, places] - columns[:, : places.max()] @ unpenalised.T
    n_unpenalised = np.count_nonzero(unpenalised, axis=1)
    coefficients, residual_variances = nested_ridges(columns, rest, places, n_unpenalised)
    return coefficients + unpenalised, residual_variances


def _on_same_rows(returns: Floats, rows: Ints, assets: list[int]) -> dict[int, Regression]:
    """Regress each of some assets, which all have these rows, on the columns before it."""
    if len(rows) < MIN_OVERLAP:
        return {}
    values = returns[rows, : max(assets) + 1]
    present = ~np.isnan(values)
    kept = np.flatnonzero(1 - present.mean(axis=0) <= _MOST_MISSING)
    present = present[:, kept]
    # A predictor's few holidays tell nothing about the asset on those days.
    columns = centred(values[:, kept])
    scale = np.sqrt(np.einsum("ti,ti->i", columns, columns) / len(rows))
    divisor = np.where(scale > 0, scale, 1)
    columns /= divisor

    places = np.searchsorted(kept, assets)
    places = places[(places > 0) & (scale[places] > 0)]
    twins = _twins(columns, present, places)
    found: dict[int, Regression] = {}
    for place, twin in twins.items():
        if not present[:, twin].all():
            # Filling the twin's gaps would count as a difference between the two.
            found |= _on_same_rows(returns, rows[present[:, twin]], [int(kept[place])])
            places = places[places != place]
    if not len(places):
        return found

    for place, slopes, variance in zip(places, *_ridges(columns, places, twins), strict=True):
        in_units = slopes[:place] * scale[place] / divisor[:place]
        found[int(kept[place])] = Regression(kept[:place], in_units, variance * scale[place] ** 2)
    return found


def _cohorts(present: Bools, n_known: int) -> list[_Cohort]:
    """Put each asset after the first `n_known` in the first cohort that suits it."""
    has_known = present[:, :n_known].any(axis=1)
    newest = np.flatnonzero(has_known)[-1]
    least_share = _LEAST_SHARED_ROWS if n_known >= _MANY_PREDICTORS else 1
    cohorts: list[_Cohort] = []
    for asset in range(n_known, present.shape[1]):
        rows = present[:, asset] & has_known
        rows[np.flatnonzero(rows)[:-_MOST_ROWS]] = False
        n_rows = np.count_nonzero(rows)
        for cohort in cohorts:
            if asset - cohort.assets[0] >= _WIDEST_COHORT:
                continue
            shared = cohort.rows & rows
            longest = max(cohort.longest, int(n_rows))
            is_enough = np.count_nonzero(shared) >= max(least_share * longest, MIN_OVERLAP)
            # An asset whose prices have stopped must not cost the others their newest rows.
            if is_enough and rows[newest] == cohort.rows[newest]:
                cohort.assets.append(asset)
                cohort.rows = shared
                cohort.longest = longest
                break
        else:
            cohorts.append(_Cohort([asset], rows, int(n_rows)))
    return cohorts


def _regress_all(returns: Floats, n_known: int) -> dict[int, Regression]:
    """The regressions that can be made, by column."""
    cohorts = _cohorts(~np.isnan(returns), n_known)
    tasks = [(returns, np.flatnonzero(cohort.rows), cohort.assets) for cohort in cohorts]
    require_affordable_regressions([(len(rows), assets[0]) for _, rows, assets in tasks])
    found: dict[int, Regression] = {}
    for some in spread(_on_same_rows, tasks, "Adding short histories"):
        found |= some
    return found


def regressions(
    returns: pd.DataFrame, assets: pd.Index, n_known: int
) -> tuple[pd.Index, list[Regression]]:
    """Regress each asset after the first `n_known` on those before it, so put the longest first.

    Gives the assets that are left, and the regressions. One that cannot be regressed cannot be a
    predictor either, so it is dropped and the others are fitted again.
    """
    while len(assets) > n_known:
        found = _regress_all(returns[assets].to_numpy(), n_known)
        wanted = range(n_known, len(assets))
        failed = [asset for asset in wanted if asset not in found]
        if not failed:
            return assets, [found[asset] for asset in wanted]
        assets = assets.delete(failed)
    return assets, []


def attached(covariance: Floats, fits: list[Regression]) -> Floats:
    """Extend a covariance by a row and column for each regression."""
    whole = np.pad(covariance, (0, len(fits)))
    for asset, fit in enumerate(fits, len(covariance)):
        coefficients = np.zeros(asset)
        coefficients[fit.predictors] = fit.coefficients
        covariances = whole[:asset, :asset] @ coefficients
        whole[asset, :asset] = whole[:asset, asset] = covariances
        explained_variance = coefficients @ covariances
        whole[asset, asset] = explained_variance + fit.residual_variance
    return whole
