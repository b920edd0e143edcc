"""Ask a Study for what a run records."""

from dataclasses import replace
from datetime import UTC, date, datetime
from importlib.metadata import version

import numpy as np
import pandas as pd

from portdep._core.errors import InputError
from portdep._stats.moments import unit_diagonal
from portdep.data.period import spans
from portdep.groups.result import STABLE
from portdep.monitor.identity import continued
from portdep.monitor.run import Figures, Group, Regime, Run, Twins
from portdep.portfolio.result import Diversification
from portdep.study.saving import settings_of
from portdep.study.study import Study

# Twins are named from a correlation of 0.85. They stay twins down to this, so that a pair on the
# edge is not news every other month.
_TWINS_UNTIL = 0.80
_STOPPED_AFTER = pd.Timedelta(days=10)  # Longer than a week's holiday with both its weekends.


def rows_of(study: Study) -> pd.DatetimeIndex:
    """The dates of a study's rows."""
    rows = study.native.returns.index
    if not isinstance(rows, pd.DatetimeIndex):
        raise InputError("A check compares dates, and these rows have none.")
    return rows.normalize()


def until(study: Study, day: date) -> Study:
    """The study as it was with the rows up to a date."""
    rows = rows_of(study)
    is_known = rows <= pd.Timestamp(day)
    if not is_known.any():
        raise InputError(f"The study has no rows by {day}.")
    _, last_days = spans(rows)
    return study.period(None, last_days[is_known][-1])


def last_days(returns: pd.DataFrame) -> "pd.Series[pd.Timestamp]":
    """The day of each column's last price."""
    _, days = spans(returns.index)
    rows_since = returns.notna().to_numpy()[::-1].argmax(axis=0)
    return pd.Series(days.normalize()[len(days) - 1 - rows_since], returns.columns.map(str))


def stopped_among(returns: pd.DataFrame) -> dict[str, date]:
    """The last day of each column that has stopped before the rows do."""
    last = last_days(returns.dropna(axis=1, how="all"))
    end = spans(returns.index)[1][-1].normalize()
    return {str(name): day.date() for name, day in last.items() if end - day > _STOPPED_AFTER}


def _found_groups(study: Study) -> list[Group]:
    """Today's groups, numbered as they come. There are none if all the assets are one."""
    if study.spec.group_by == "sectors":
        assert study.sectors is not None
        sectors = study.sectors.groupby(study.sectors).groups
        named = [(str(name), members) for name, members in sectors.items()]
    else:
        found = study.groups_if_any()
        if found is None or found.n_groups == 1:
            return []
        labels = found.labels
        named = [(name, labels.index[labels == label]) for label, name in found.names.items()]
    groups = []
    for number, (name, assets) in enumerate(named, 1):
        members = sorted(map(str, assets))
        groups.append(Group(number, name, members, founders=members))
    return groups


def loosely_placed(study: Study) -> list[str]:
    """The assets that resampling often puts in another group."""
    groups = study.groups_if_any() if study.spec.group_by == "groups" else None
    if groups is None:
        return []
    return [str(name) for name in groups.strength.index[groups.strength < STABLE]]


def with_shares(groups: list[Group], book: Diversification) -> list[Group]:
    """The groups, each with its share of a book's risk."""
    shares = book.by_asset["risk_share"].rename(str).to_dict()
    return [
        replace(group, risk_share=float(np.nansum([shares.get(name, 0) for name in group.members])))
        for group in groups
        if not group.dissolved
    ] + [group for group in groups if group.dissolved]


def figures_of(book: Diversification, groups: list[Group]) -> Figures:
    """A book's figures, given the groups with their shares of it."""
    shares = [group.risk_share for group in groups if not group.dissolved]
    return Figures(
        volatility=book.volatility,
        tracking_error=None if book.benchmark is None else book.tracking_error,
        effective_bets=book.effective_bets,
        largest_group_share=max(shares) if any(shares) else None,
    )


def holding(study: Study, weights: "pd.Series[float]") -> Study:
    """The study with other fractions of capital, and with the sectors that it has now."""
    own_names = {str(name): name for name in study.data.assets}
    amounts = weights.rename(own_names).to_frame("value")
    return study.replace(weights=amounts, nav=1.0, sectors=study.sectors)


def regimes_of(study: Study) -> list[Regime]:
    """Oldest first. There are none if the rows are too few."""
    try:
        table = study.through_time().regimes.dropna(subset="mean_correlation")
    except InputError:
        return []
    rows = zip(table["start"], table["mean_correlation"], strict=True)
    return [Regime(start.date(), float(correlation)) for start, correlation in rows]


def _correlations(book: Diversification) -> pd.DataFrame:
    """Those of the holdings, by their names as text."""
    names = book.covariance.index.map(str)
    return pd.DataFrame(unit_diagonal(book.covariance.to_numpy()).clip(-1, 1), names, names)


def _twins(book: Diversification, known: list[Twins]) -> list[Twins]:
    matrix = _correlations(book)
    rows = zip(book.twins["asset"], book.twins["other"], strict=True)
    pairs = [(str(asset), str(other)) for asset, other in rows]
    pairs += [(old.asset, old.other) for old in known]
    twins = []
    for asset, other in dict.fromkeys(tuple(sorted(pair)) for pair in pairs):
        if asset in matrix and other in matrix:
            twins.append(Twins(asset, other, float(matrix[asset][other])))
    return [pair for pair in twins if abs(pair.correlation) >= _TWINS_UNTIL]


def measure(study: Study, known: Run | None, last_number: int, *, with_regime: bool = True) -> Run:
    """A run on its own, with the groups' identities and the twins carried on from a known one."""
    today = rows_of(study)[-1].date()
    result = study.diversification()
    book = study.risk_model().book(study.weights, study.spec.nav)
    weights = pd.concat([book.weights, book.uncovered])
    are_sectors = study.spec.group_by == "sectors"
    groups = continued(
        _found_groups(study), known.groups if known else [], last_number, are_sectors=are_sectors
    )
    groups = with_shares(groups, result)
    _, covered = spans(rows_of(study))
    returns = study.all_rows[pd.DatetimeIndex(study.all_rows.index).normalize() <= covered[-1]]
    regimes = regimes_of(study) if with_regime else []
    return Run(
        portdep=version("portdep"),
        made=datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        date=today,
        previous=None,
        settings=settings_of(study.spec, study.path.parent if study.path else None),
        weights={str(name): float(weight) for name, weight in weights.items()},
        capital=float(book.capital.value) if book.is_given else None,
        held_since=today,
        figures=figures_of(result, groups),
        groups=groups,
        regime=regimes[-1] if regimes else None,
        twins=_twins(result, known.twins if known else []),
        stopped=stopped_among(returns.loc[:, returns.columns.isin(weights.index)]),
        unmeasured=[str(name) for name in book.uncovered.index],
        breaches=[],
    )
