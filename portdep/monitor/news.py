"""What has changed between two runs, in sentences."""

from collections import defaultdict
from datetime import date, timedelta

import pandas as pd

from portdep._core.text import listing
from portdep.monitor.run import Group, Run

_MOST_LINES = 8  # Of one kind, so that a large book's check still fits a screen or two.
_SAME_CHANGE = timedelta(days=7)  # More rows can move the date of one change by this much.


def title(group: Group) -> str:
    """A group as a sentence names it."""
    return f"group {group.number} ({group.name})"


def _capped(lines: list[str], what: str) -> list[str]:
    if len(lines) <= _MOST_LINES + 1:
        return lines
    return [*lines[:_MOST_LINES], f"And {len(lines) - _MOST_LINES:,} more {what}."]


def regime_line(before: Run | None, now: Run, starts: list[date]) -> str:
    """The regime that the last row is in, beside the earlier one. `starts` are today's, of all."""
    new = now.regime
    if new is None:
        return "Regime: there are too few rows to tell."
    described = f"since {new.start}, with a mean correlation of {new.mean_correlation:.2f}"
    old = before.regime if before else None
    if before is None or old is None:
        return f"Regime: {described}."
    earlier = f"{old.start}, with {old.mean_correlation:.2f}"
    # The earlier regime is the one of today's that starts nearest to where it did.
    nearest = min(starts, key=lambda start: abs(start - old.start))
    if nearest != new.start or (new.start > before.date and len(starts) > 1):
        return f"Regime: NEW, {described}. The last was since {earlier}."
    if len(starts) == 1:
        return f"Regime: no change is found {described} (was {old.mean_correlation:.2f})."
    if abs(new.start - old.start) <= _SAME_CHANGE:
        return f"Regime: the same, {described} (was {old.mean_correlation:.2f})."
    if new.start < old.start:
        return f"Regime: {described}. The change seen on {old.start} no longer stands out."
    return f"Regime: {described}. Last time it was dated from {earlier}."


def moved_holdings(before: Run, now: Run) -> pd.DataFrame:
    """The holdings whose group is another, with the numbers of both."""
    old = before.group_of
    new = now.group_of
    grouped = [name for name in now.weights if name in old and name in new]
    rows = {name: (old[name].number, new[name].number) for name in grouped}
    table = pd.DataFrame(list(rows.values()), pd.Index(rows, name="asset"), ["from", "to"])
    return table[table["from"] != table["to"]]


def group_lines(before: Run, now: Run, loose: list[str]) -> list[str]:
    """Who changed group, and which of the book's groups has a new name."""
    old = before.group_of
    new = now.group_of
    if bool(old) != bool(new):
        return [f"The assets {'now' if new else 'no longer'} form groups."]
    were = {group.number: group for group in old.values()}
    are = {group.number: group for group in new.values()}
    moves = defaultdict(list)
    for name in moved_holdings(before, now).index:
        moves[old[name].number, new[name].number].append(name)
    lines = []
    firm_first = sorted(moves.items(), key=lambda move: set(move[1]) <= set(loose))
    for (source, target), names in firm_first:
        left = title(were[source])
        joined = title(are[target])
        if target not in were:
            lines.append(f"{listing(names)} split from {left} into {joined}.")
        elif source not in are:
            lines.append(f"{listing(names)} joined {joined}, as {left} dissolved.")
        else:
            lines.append(f"{listing(names)} moved from {left} to {joined}.")
        if set(names) <= set(loose):
            lines[-1] += " That may be noise."
    held = sorted({new[name].number for name in now.weights if name in new} & were.keys())
    for number in held:
        if were[number].name != are[number].name:
            lines.append(
                f"Group {number} is now named {are[number].name}, not {were[number].name}."
            )
    return _capped(lines, "changes of group")


def new_twins(before: Run | None, now: Run) -> pd.DataFrame:
    """The pairs that were not twins in the book before, closest first."""
    known = {(pair.asset, pair.other) for pair in before.twins} if before else set()
    pairs = [pair for pair in now.twins if (pair.asset, pair.other) not in known]
    pairs.sort(key=lambda pair: -abs(pair.correlation))
    rows = [(pair.asset, pair.other, pair.correlation) for pair in pairs]
    return pd.DataFrame(rows, columns=["asset", "other", "correlation"])


def twin_lines(before: Run | None, now: Run) -> list[str]:
    """The new near-twins, and which of them came with a trade."""
    label = "New near-twins" if before else "Near-twins"
    lines = []
    for asset, other, correlation in new_twins(before, now).itertuples(index=False):
        adds_risk = now.weights[asset] * now.weights[other] * correlation > 0
        line = (
            f"{label}: {asset} and {other}, at a correlation of "
            f"{correlation:.2f}, held as {'one bet' if adds_risk else 'a hedge'}."
        )
        added = [name for name in (asset, other) if before and name not in before.weights]
        if added:
            line += f" {listing(added)} {'is' if len(added) == 1 else 'are'} new in the book."
        lines.append(line)
    return _capped(lines, "pairs")


def price_lines(before: Run | None, now: Run) -> list[str]:
    """The holdings whose prices have stopped, resumed, or cannot be used."""
    known = before.stopped if before else {}
    lines = []
    for name, last in now.stopped.items():
        if name not in now.unmeasured:
            state = "are still stopped" if name in known else "have stopped"
            lines.append(
                f"Prices {state} for {name} ({now.weights[name]:.1%} of capital): the last is of "
                f"{last}. Its risk is forecast from before then."
            )
    lines = _capped(lines, "that have stopped")
    if now.unmeasured:
        share = sum(abs(now.weights[name]) for name in now.unmeasured)
        lines.append(
            f"Left out of every figure, for too few prices or none: {listing(now.unmeasured)} "
            f"({share:.1%} of capital)."
        )
    measured = now.weights.keys() - {*now.stopped, *now.unmeasured}
    resumed = [name for name in known if name in measured]
    if resumed:
        lines.append(f"Prices have resumed for {listing(resumed)}.")
    return lines


def trades_line(traded: "pd.Series[float]", most: int = 6) -> str:
    """The purchases and sales, largest first, naming `most` of each."""
    if traded.empty:
        return "No trades."
    parts = []
    for verb, side in (("bought", traded[traded > 0]), ("sold", -traded[traded < 0])):
        largest = side.sort_values(ascending=False, kind="stable")
        if len(largest):
            sizes = listing((f"{name} {size:.2%}" for name, size in largest.items()), most)
            parts.append(f"{verb} {sizes}")
    return f"Traded {traded.abs().sum():.2%} of capital: {'; '.join(parts)}."
