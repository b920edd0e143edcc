"""What has changed, in sentences that a manager could repeat."""

from contextlib import suppress

import pandas as pd

from portdep._core.errors import InputError
from portdep._core.text import day, listing
from portdep.figures.names import group_titles, shortened
from portdep.monitor import news
from portdep.monitor.check import check
from portdep.monitor.store import Store
from portdep.regimes.explain import from_to
from portdep.sections.blocks import Section
from portdep.sections.today import book_paths, last_step
from portdep.study.study import Study

_FIGURES = {
    "volatility": ("volatility", ".1%"),
    "tracking_error": ("tracking error", ".1%"),
    "effective_bets": ("the number of bets", ".1f"),
}
_NOTABLE_SHIFT = 0.02  # Of the risk. A smaller move in a group's share is not worth a sentence.
_MOST_GROUP_LINES = 2
_TRADES_NAMED = 2  # On each side.


def _move(subject: str, before: float, now: float, form: str) -> str:
    if format(before, form) == format(now, form):
        return f"{subject} stayed at {now:{form}}"
    return f"{subject} {'rose' if now > before else 'fell'} from {before:{form}} to {now:{form}}"


def _largest_shift(study: Study) -> str:
    """The group, or else the holding, whose share of the risk moved most."""
    book = study.diversification()
    shares = book_paths(study).risk_shares.iloc[-2:].T
    if book.is_grouped:
        shares = shares.groupby(book.by_asset["name"].map(group_titles(book.by_asset))).sum(
            min_count=1
        )
    shifts = (shares.iloc[:, 1] - shares.iloc[:, 0]).abs()
    if not shifts.max() >= _NOTABLE_SHIFT:
        return ""
    name = shifts.idxmax()
    before, now = shares.T[name].to_numpy()
    return f" {_move(f'The share of the risk in {name}', before, now, 'z.0%')}."


def _month(study: Study) -> str:
    past = book_paths(study)
    if not past.has_month_ago:
        return f"There is too little history to compare the book with {last_step(study)}."
    figures = past.figures.iloc[-2:].dropna(axis=1)
    moves = [
        _move(subject, figures[name].iloc[0], figures[name].iloc[1], form)
        for name, (subject, form) in _FIGURES.items()
        if name in figures
    ]
    holdings = "at equal weights" if study.weights is None else "with today's holdings"
    text = f"Since {day(figures.index[0])}, {holdings}, {listing(moves)}.{_largest_shift(study)}"
    return text if past.is_month_ago_exact else f"{text} The earlier figures are approximate."


def _regime(study: Study) -> str:
    result = study.through_time()
    if result.changes.empty:
        since = day(result.regimes["start"].iloc[0])
        return f"Correlations have not changed by more than noise since {since}."
    change = result.changes.iloc[-1]
    sentence = (
        f"The regime last changed on {day(change.name)}, when the mean correlation went "
        f"{from_to(change['before'], change['after'])}."
    )
    with suppress(InputError):
        sentence += f" {result.explain().who_moved}"
    return sentence


def latest_news(study: Study) -> list[str]:
    """The book against a month ago, and the latest change of regime."""
    lines = [_month(study)]
    with suppress(InputError):  # There are too few rows for regimes.
        lines.append(_regime(study))
    return [shortened(line, study.data.assets) for line in lines]


def since_last_check(study: Study) -> list[str]:
    """What has changed since a saved study's last check, if there was one. Nothing is recorded."""
    if study.path is None or not Store.beside(study.path).runs:
        return []
    result = check(study, record=False)
    if result.before is None or result.now.previous is None:
        return []
    move = result.volatility_sentence
    lines = [f"Since the check of {result.before.date}, {move[0].lower()}{move[1:]}"]
    lines[0] += f" {news.trades_line(result.traded, _TRADES_NAMED)}"
    moved = news.group_lines(result.before, result.now, result.loose)
    if moved:
        lines.append(" ".join(moved[:_MOST_GROUP_LINES]))
    if len(moved) > _MOST_GROUP_LINES:
        lines[-1] += " Other holdings changed group too."
    names = pd.Index([*study.data.assets, *result.traded.index]).unique()
    return [shortened(line, names) for line in lines]


def recent_changes(study: Study) -> Section:
    """The book against a month ago, and the latest change of regime with who moved."""
    return Section(" ".join(latest_news(study)))
