"""Sections on one pair, and on leads."""

from collections.abc import Hashable
from typing import Any

import pandas as pd

import portdep
from portdep import figures
from portdep._core.arrays import MIN_OVERLAP
from portdep._core.errors import InputError
from portdep._core.text import day
from portdep.data.names import matched
from portdep.sections.blocks import Block, Chart, Section, Table
from portdep.serial.leads import lead_correlogram
from portdep.study.study import Study

_BANDS = (
    "Orange bars stand out from chance. The shaded band allows for volatility clusters; the dotted "
    "one does not."
)
_LAGS_DRAWN = 10
_PLOTS_IN_A_ROW = 4


def _check_chosen(study: Study, *assets: Hashable | None) -> None:
    """Refuse an asset that cannot be compared, for which another pair must not stand in."""
    returns = study.data.returns
    period = f"{day(returns.index[0])} to {day(returns.index[-1])}"
    for asset in assets:
        if asset is None:
            continue
        known, _ = matched(pd.Series(0, [asset]), study.history.assets)
        if known.empty:
            raise InputError(f"There is no asset {asset} in the data.")
        if known.index[0] not in returns or returns[known.index[0]].count() < MIN_OVERLAP:
            raise InputError(
                f"{asset} has fewer than {MIN_OVERLAP} returns from {period}. Choose another "
                "asset, or a longer period."
            )


def _examined(study: Study, a: Hashable | None, b: Hashable | None, **options: Any) -> portdep.Pair:
    _check_chosen(study, a, b)
    result = study.examine_pair(a, b, **options)
    named = [asset for asset in (a, b) if asset is not None]
    if named and matched(pd.Series(0, named), result.returns.columns)[1]:
        raise InputError(f"{named[0]} cannot be compared with any other asset in this period.")
    return result


def pair(study: Study, a: Hashable | None = None, b: Hashable | None = None) -> Section:
    """One pair, by every measure. An asset that is not named is the closest there is."""
    result = _examined(study, a, b, all_tests=False)
    scatter_caption = "Each point is a date. A bend in the line is a non-linear link."
    purposes = [measure.purpose for measure in portdep.MEASURES.values()]
    regimes = [Table("Regimes", result.regimes.iloc[::-1])] if len(result.changes) else []
    return Section.of(
        result,
        Chart(figures.scatter(result), scatter_caption, half=True),
        Chart(figures.rolling(result), "Dependence in a moving window.", half=True),
        Table("Measures", result.measures.assign(purpose=purposes), len(purposes)),
        *regimes,
    )


def pair_tests(study: Study, a: Hashable | None = None, b: Hashable | None = None) -> Section:
    """One pair, by every test and at every lag."""
    result = _examined(study, a, b)
    if result.untestable:
        return Section(result.why_untested, result=result)
    tests = result.tests.assign(purpose=[test.purpose for test in portdep.STATISTICS.values()])
    n_rejected = (tests["pvalue"] <= 0.05).sum()
    return Section(
        f"{n_rejected} of {len(tests)} tests find a link that chance would give less than 5% "
        "of the time.",
        [
            Table("Tests of independence", tests),
            Chart(figures.correlogram(result.correlogram), _BANDS),
        ],
        result=result,
    )


def _clearest_lead(study: Study, result: portdep.LeadLag) -> list[Block]:
    clearest = result.pairs.iloc[0]
    leader = study.native.returns[clearest["leader"]]
    follower = study.native.returns[clearest["follower"]]
    n_lags = max(result.max_lag, min(_LAGS_DRAWN, len(leader) // 4))
    correlogram = lead_correlogram(follower, leader, n_lags)
    n_plots = _PLOTS_IN_A_ROW if clearest["lag"] <= _PLOTS_IN_A_ROW else 2 * _PLOTS_IN_A_ROW
    plots = figures.lag_plots(
        portdep.prewhiten(follower),
        portdep.prewhiten(leader),
        min(n_plots, n_lags),
        correlations=correlogram.values,
    )
    return [
        Chart(figures.correlogram(correlogram), f"The clearest lead. {_BANDS}"),
        Chart(plots, "The follower against the leader's past. r is their correlation."),
    ]


def leads(study: Study, max_lag: int | None = None) -> Section:
    """Who leads whom, with the clearest lead drawn."""
    result = study.lead_lag(max_lag=max_lag)
    table = Table("Leads", result.pairs.drop(columns="pvalue"), 12, pairs=True)
    charts = _clearest_lead(study, result) if len(result.pairs) else []
    caution = (
        "Each series' own past is taken out first. A lead of a day often reflects closing hours or "
        "stale prices."
    )
    return Section.of(result, table, *charts, notes=[caution])
