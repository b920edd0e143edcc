"""Sections on change through time."""

from typing import Any

import pandas as pd

from portdep import figures
from portdep._core.text import count, day
from portdep.data.period import limits, spans
from portdep.dependence.measures import MEASURES
from portdep.sections.blocks import Block, Chart, Section, Table
from portdep.study.study import Study

_MOST_REGIMES = 40  # Twenty years of stocks have about half as many.
_MOST_MOVES = 6


def _book_now(regimes: pd.DataFrame) -> str:
    """The book in the present regime, if there is one."""
    now = regimes.iloc[-1]
    if pd.isna(now.get("effective_bets")):
        return ""
    return (
        f" In the present regime, today's book would have run {now['effective_bets']:.1f} bets at "
        f"a volatility of {now['volatility']:.1%}."
    )


def _in_period(study: Study, date: str | None) -> str | None:
    """A date, unless it lies outside the period, as one chosen under another period may."""
    rows = study.data.returns.index
    if not date or not isinstance(rows, pd.DatetimeIndex):
        return date or None
    first, last = limits(date[:10], date[:10])
    assert first is not None
    assert last is not None
    return date if first <= rows[-1] and rows[0] <= last else None


def _chosen_change(study: Study, date: str | None) -> Any:
    """The change nearest a date. Without one in the period, it is the latest."""
    result = study.through_time()
    exact = [change for change in result.changes.index if day(change) == date]
    date = _in_period(study, date)
    return exact[0] if exact else result.nearest(date[:10] if date else None)


def changes(study: Study, date: str | None = None) -> Section:
    """The regimes, newest first, and the distances through time. The change at `date` is marked."""
    result = study.through_time()
    is_chosen = len(result.changes) and _in_period(study, date)
    chosen = _chosen_change(study, date) if is_chosen else None
    window = count(result.window, study.data.row_name)
    caption = (
        "Each band is a regime, and each upright line a change. Orange bands have unusually high "
        f"correlation, and blue ones low. Thin curves cover {window} at a time, so they lag. "
        "Below, the KL distance says how unlike two correlation matrices are."
    )
    regimes = result.regimes.copy()
    regimes.insert(2, "standing", result.standing)
    regimes.insert(2, "began_with", ["", *result.changes["kind"]])
    if "effective_bets" not in regimes:
        regimes = regimes.rename(columns={"volatility": "median_volatility"})
    blocks: list[Block] = [
        Chart(figures.kl_through_time(result, chosen=chosen), caption, "time"),
        Table("Regimes", regimes.iloc[::-1], _MOST_REGIMES, kind="changes"),
        Table("Changes", result.changes.rename(columns={"strength": "alarm"}), 0),
        Table("Windows", result.table, 0),
    ]
    return Section(result.summary + _book_now(result.regimes), blocks, result.notes, result)


def what_changed(study: Study, date: str | None = None) -> Section:
    """The groups and pairs that moved at the change nearest a date, or at the latest."""
    history = study.through_time()
    if history.changes.empty:
        return Section("No change was found, so there is none to explain.")
    result = history.explain(_chosen_change(study, date))
    order = [asset for asset in study.tree().order if asset in result.before]
    place = history.changes.index.get_indexer(pd.Index([result.date]))[0]
    old, new = (
        f"{day(regime['start'])} to {day(regime['end'])}"
        for regime in history.regimes.iloc[place : place + 2].to_dict("records")
    )
    matrices = {f"Before: {old}": result.before, f"After: {new}": result.after}
    picture = figures.matrices(matrices, order, groups=study.partition(), height=440)
    blocks: list[Block] = [Chart(picture, "Both in the order of the whole period's tree.")]
    if len(result.movers):
        blocks.append(Table("Assets that changed group", result.movers, _MOST_MOVES))
    if len(result.groups) > 1:
        blocks.append(
            Table("Groups that moved most", result.groups.drop(columns="change"), _MOST_MOVES)
        )
    blocks.append(
        Table("Pairs that moved most", result.pairs.drop(columns="change"), _MOST_MOVES, pairs=True)
    )
    return Section.of(result, *blocks)


def _window_end(study: Study, date: str | None) -> Any:
    """The end of the first window after a change, by default the largest, or the last to a date."""
    result = study.through_time()
    ends = result.table.index
    date = _in_period(study, date)
    exact = [change for change in result.changes.index if day(change) == date]
    if date and not exact:
        _, latest = limits(None, date[:10])
        return ends[max(int((ends <= latest).sum()) - 1, 0)]
    if result.changes.empty:
        return ends[-1]
    change = exact[0] if exact else result.changes["size"].idxmax()
    n_earlier = int((result.table["start"] < change).sum())
    return ends[min(n_earlier, len(ends) - 1)]


def window_map(study: Study, date: str | None = None) -> Section:
    """The map of the window that ends on a date, beside that of the whole period."""
    end = _window_end(study, date)
    window = study.through_time().table.loc[end]
    first, last = str(window["start"])[:10], str(end)[:10]
    dates = study.data.returns.index
    opens, closes = spans(dates)
    is_inside = (dates >= window["start"]) & (dates <= end)
    matrix = study.period(opens[is_inside][0], closes[is_inside][-1]).codependence()
    matrices = {
        "Whole period": study.codependence().dependence,
        f"{first} to {last}": matrix.dependence,
    }
    order = [asset for asset in study.tree().order if asset in matrix.dependence]
    measure = MEASURES[study.spec.measure]
    picture = figures.matrices(
        matrices,
        order,
        signed=measure.signed,
        title=measure.title,
        groups=study.partition(),
        height=440,
    )
    return Section(
        f"From {first} to {last} the mean correlation was {window['mean_correlation']:.2f}.",
        [
            Chart(picture, "Both in the order of the whole period's tree."),
            Table("Window's matrix", matrix.dependence, 0),
        ],
        matrix.notes,
        matrix,
    )
