"""Tell the totals in a holdings file from its positions, and find the capital that they state."""

import numpy as np
import pandas as pd

from portdep._core.errors import InputError
from portdep.data.capital import MOST_AS_FRACTIONS, is_cash
from portdep.io.files import holding_words as said
from portdep.io.files import words
from portdep.io.files.grid import Grid
from portdep.io.files.named_rows import LONGEST_QUOTED, NamedRows
from portdep.io.files.numbers import is_number, parse_numbers

_ROUNDING = 1e-3  # A sum of rounded amounts may miss its total by this share.
_FEWEST_NAMES_SUMMED = 4  # Among fewer, one holding is often as large as the rest: 50, 30 and 20.
_MOST_UNNAMED = 0.9  # Of the named rows. A larger row is more likely their total, badly rounded.
_SUMMARY_ROWS = 100  # A summary comes at the top of a statement.

# A stated capital outside these bounds is more likely in another unit, or a price per share.
_LEAST_GROSS = 0.05
_MOST_NET = 3


def agrees(amount: float, total: float) -> bool:
    """Whether two amounts differ only by rounding."""
    return bool(np.isclose(amount, total, rtol=_ROUNDING, atol=0))


def _sums_a_run(amount: float, row: int, held: "pd.Series[float]") -> bool:
    """Whether `amount` is the net or gross of all rows, or of some just above or below `row`."""
    for amounts in (held, held.abs()):
        above = amounts[amounts.index < row].iloc[::-1].cumsum()
        below = amounts[amounts.index > row].cumsum()
        if np.isclose(np.r_[above, below, amounts.sum()], amount, rtol=_ROUNDING, atol=0).any():
            return True
    return False


def _only_sounds_like_a_total(
    row: int, name: str, amount: float, held: "pd.Series[float]", lists_cash: bool
) -> bool:
    """Whether it is a stock such as NAV, a "Total Market Fund", or the only line for cash."""
    if is_cash(name):
        return not lists_cash
    if _sums_a_run(amount, row, held):
        return False
    if name in said.TOTAL_OR_TICKER:
        is_amid_holdings = (held.index < row).any() and (held.index > row).any()
        return bool(is_amid_holdings and amount < held.abs().sum())
    return bool(said.FUND.search(name)) and not said.GRAND_TOTAL.fullmatch(name)


def _unworded_totals(names: "pd.Series[str]", amounts: "pd.Series[float]") -> list[int]:
    """The rows that are no ticker, and add up all the others or a section of tickers."""
    is_label = ~names.map(lambda name: words.is_ticker(name) or is_cash(name)).astype(bool)
    # A section runs from one label to the next.
    section = is_label.cumsum()
    sums = amounts[~is_label].groupby(section).sum()
    sizes = amounts[~is_label].groupby(section).size()
    subtotals = {}
    for row in names.index[is_label]:
        for beside in (section[row] - 1, section[row]):
            if beside in sums.index and agrees(amounts[row], sums[beside]):
                subtotals[row] = sizes[beside]
    # Two neighbours are often equal, so a sum of one row counts only beside a longer one.
    found = list(subtotals) if max(subtotals.values(), default=0) > 1 else []
    rest = amounts.drop(found)
    n_tickers = (~is_label).sum()
    if n_tickers > 1 or len(rest) > _FEWEST_NAMES_SUMMED:
        net = rest.sum()
        labels = rest[is_label[rest.index]]
        found += [row for row in labels.index if agrees(labels[row], net - labels[row])][-1:]
    return found


def _group_headings(
    names: "pd.Series[str]", amounts: "pd.Series[float]", is_lot: "pd.Series[bool]"
) -> list[int]:
    """The rows with no quantity that add up the lots under them, as a stock over its options."""
    found = []
    for _, group in names.groupby((~is_lot).cumsum()):
        row = group.index[0]
        if len(group) < 3:
            continue
        is_other = group.map(words.is_ticker).astype(bool) & (group != names[row])
        lots = group.index[~is_other.cummax()][1:]  # They end at another ticker.
        is_heading = not (is_lot[row] or is_cash(names[row])) and len(lots) > 1
        if is_heading and agrees(amounts[row], amounts[lots].sum()):
            found.append(row)
    return found


def total_rows(
    names: "pd.Series[str]", amounts: "pd.Series[float]", is_lot: "pd.Series[bool]"
) -> list[int]:
    """The rows that are totals, among those with an amount. A lot has a quantity of its own."""
    is_worded = names.map(said.is_total).astype(bool)
    is_worded &= ~(names.isin(said.TOTAL_OR_TICKER) & is_lot)
    held = amounts[~is_worded]
    lists_cash = any(map(is_cash, names[held.index]))
    worded = [
        row
        for row in names.index[is_worded]
        if not _only_sounds_like_a_total(row, names[row], amounts[row], held, lists_cash)
    ]
    rest = amounts.drop(worded)
    if is_lot.any():
        worded += _group_headings(names[rest.index], rest, is_lot[rest.index])
        rest = amounts.drop(worded)
    if rest.sum() in (1, 100):  # A whole book as it stands, in which one holding is half.
        return worded
    return worded + [row for row in _unworded_totals(names[rest.index], rest) if not is_lot[row]]


def unnamed_holdings(unnamed: "pd.Series[float]", held: "pd.Series[float]") -> list[int]:
    """The rows with an amount and no name that are neither totals nor the lots of the row above."""
    above = held.reindex(held.index.union(unnamed.index)).ffill()[unnamed.index]
    runs = (unnamed.index.to_series().diff() > 1).cumsum()
    are_lots = np.isclose(unnamed.groupby(runs).transform("sum"), above, rtol=_ROUNDING, atol=0)
    is_small = unnamed.abs() < _MOST_UNNAMED * held.abs().sum()
    rows = unnamed.index[is_small & ~are_lots & (unnamed != 0)]
    return [row for row in rows if not _sums_a_run(unnamed[row], row, held)]


def _others_sum(totals: "pd.Series[float]", net: float) -> bool:
    """Whether the totals before the last account for all the positions."""
    return agrees(totals.iloc[:-1].sum(), net) or any(agrees(each, net) for each in totals)


def stated_capital(total_lines: pd.DataFrame, positions: pd.DataFrame) -> float | None:
    """The net asset value among the totals, or else a grand total that is no sum of rows."""
    names = total_lines["ticker"]
    totals = total_lines["amount"]
    held = positions["amount"]
    stated = totals.loc[[row for row in totals.index if said.NET_ASSETS.fullmatch(names[row])]]
    net = float(held.sum())
    if stated.empty:
        grand = [row for row in totals.index if said.GRAND_TOTAL.fullmatch(names[row])]
        stated = totals.loc[[row for row in grand if not _sums_a_run(totals[row], row, held)]]
    if stated.empty:
        return None
    if any(agrees(amount, net) for amount in [*stated, stated.sum()]):
        return net
    alike = names == names[stated.index[-1]]
    nets = held.groupby(positions["table"]).sum()
    is_one_each = list(total_lines["table"][alike]) == list(nets.index)
    if len(nets) > 1 and is_one_each and (totals[alike].to_numpy() >= (1 - _ROUNDING) * nets).all():
        return float(totals[alike].sum())  # Each account states its own.
    capital = float(stated.iloc[-1])
    gross = held.abs().sum()
    is_plausible = _LEAST_GROSS * capital <= gross <= MOST_AS_FRACTIONS * capital
    # With several accounts, it could be the total of one or of all.
    is_only = positions["table"].nunique() == 1 and alike.sum() == 1
    is_only |= capital > net and stated.index[-1] == totals.index[-1] and _others_sum(totals, net)
    if stated.nunique() == 1 and is_only and is_plausible and abs(net) <= _MOST_NET * capital:
        return capital
    row = stated.index[-1]
    raise InputError(
        f"Line {row + 1} gives {names[row]!r} as {capital:,.2f}, but the market values add up to "
        f"{net:,.2f}. Remove its totals, and give the capital as nav (--nav)."
    )


def cash_beside(tables: list[NamedRows], net: float) -> float:
    """The cash that a summary outside the tables states, if its total is that and the positions."""
    grid = tables[0].grid
    outside = np.setdiff1d(np.flatnonzero(grid.filled), np.concatenate([t.rows for t in tables]))
    cash: list[tuple[int, float]] = []
    totals: list[tuple[int, float]] = []
    for row in outside[:_SUMMARY_ROWS].tolist():
        labels = [cell for cell in grid.row(row) if len(cell) < LONGEST_QUOTED]
        if any("cash" in label.lower() for label in labels):
            cash += _figures(grid, row, tables[0].decimal)
        elif any(map(said.is_total, labels)):
            totals += _figures(grid, row, tables[0].decimal)
    for column, amount in reversed(cash):
        wholes = [total for place, total in totals if place == column]
        if amount and any(agrees(net + amount, each) and not agrees(net, each) for each in wholes):
            return amount
    return 0.0


def _figures(grid: Grid, row: int, decimal: str | None) -> list[tuple[int, float]]:
    """A row's numbers, each with its column. There are none if they cannot be made out."""
    columns = np.flatnonzero(is_number(grid.take([row], range(grid.width)))).tolist()
    if not columns:
        return []
    try:
        numbers = parse_numbers(grid, np.array([row]), columns, decimal=decimal, place=str)
    except InputError:
        return []
    return list(zip(columns, numbers.values[0].tolist(), strict=True))
