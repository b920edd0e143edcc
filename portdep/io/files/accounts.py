"""Choose the sheets and tables that make up the book: its accounts, and not its trades."""

import re
from dataclasses import replace
from itertools import combinations

import numpy as np

from portdep._core.errors import InputError
from portdep._core.text import listing
from portdep.data.capital import is_cash
from portdep.io.files import holding_words as said
from portdep.io.files import words
from portdep.io.files.mistaken import repeats_tickers
from portdep.io.files.named_rows import NamedRows
from portdep.io.files.options import option
from portdep.io.files.sources import NotHereError
from portdep.io.files.statements import chosen, history_refusal, sums_up, which_tables

_DATE_IN_TEXT = re.compile(
    r"\d{1,4}[-/.]\d\d?[-/.]\d{2,4}|\d\d?[-/. ]+[^\W\d]{3,9}[-/., ]*\d{4}|\w{3,9} \d\d?, \d{4}"
)
_ACTIVITY_TITLE = re.compile(
    r"(?i)(dividends|trades|transactions|(open )?orders|closed positions|realized .*|watch ?list"
    r"|(\w+ )?(activity|history)):?"
)
_VAGUE = ("value", "amount")  # Lists of trades and of prices use these headers too.


def _surely_holds(table: NamedRows) -> bool:
    """Whether only positions would have this header over their amounts."""
    return not said.QUANTITY.fits(table.title) and words.key(table.title) not in _VAGUE


def _is_activity(table: NamedRows, is_alone: bool) -> bool:
    """Whether it lists trades or payments."""
    header = table.header
    keys = [words.key(title) for title in header]
    is_dated = bool(said.EVENT_DATE.columns(header))
    has_activity = bool(said.ACTIVITY.columns(header))
    if not is_alone and _ACTIVITY_TITLE.fullmatch(table.table.caption):
        return True
    if said.WEIGHT.fits(table.title) or "currentprice" in keys:
        return False
    if _surely_holds(table):
        return is_dated and has_activity
    is_payment = words.key(table.title) == "amount" and not (is_alone and _has_tickers(table))
    has_sides = table.under(said.SIDE).str.lower().isin(["buy", "sell"]).any()
    has_kinds = table.under(said.KIND).str.lower().isin(["buy", "sell"]).any()
    return has_activity or (is_dated and bool(is_payment or has_sides or has_kinds))


def _has_tickers(table: NamedRows) -> bool:
    return not said.NAME.fits(table.header[table.ticker_column] if table.header else "")


def _held(table: NamedRows, by_quantity: bool) -> dict[str, str]:
    """The quantity, or else the amount, of each ticker but cash, as it is written."""
    position = table.numeric(said.QUANTITY) if by_quantity else None
    position = table.value_column if position is None else position
    has_number = table.has_number(position)
    pairs = zip(table.tickers[has_number], table.column(position)[has_number], strict=True)
    return {name: size for name, size in pairs if _is_security(name)}


def _is_security(name: str) -> bool:
    is_money = is_cash(name) or re.fullmatch(said.CURRENCY_MARK, name)
    return not (is_money or name in said.NO_NAME or said.is_total(name))


def _dated_title(table: NamedRows) -> str:
    """The nearest title above the header that has a date, with any lone cells under it."""
    for row in reversed(np.flatnonzero(table.grid.filled[: table.table.header_row]).tolist()):
        cells = table.grid.row(row)
        if table.grid.filled[row] > min(2, len(table.header) - 1):
            break
        line = " ".join(cells).strip()
        if _DATE_IN_TEXT.search(line):
            between = range(row + 1, table.table.header_row)
            accounts = [table.grid.row(each)[0] for each in between if table.grid.filled[each] == 1]
            return " ".join([line, *accounts])
    return ""


def _doubt(tables: list[NamedRows]) -> str | None:
    """Why the tables may not be parts of one book."""
    titles = [title for title in map(_dated_title, tables) if title]
    if len({_DATE_IN_TEXT.findall(title)[0] for title in titles}) > 1:
        return "Its tables are of different dates."
    if len(set(titles)) < len(titles):
        return "Its tables have the same title and date, and may be two views of one fund."
    by_quantity = all(table.numeric(said.QUANTITY) is not None for table in tables)
    held = [_held(table, by_quantity) for table in tables]
    for (first, one), (second, other) in combinations(zip(tables, held, strict=True), 2):
        if first.title != second.title and one.keys() & other.keys():
            return "Its tables have the same tickers under different headers."
        n_same = len(one.items() & other.items())
        if n_same > 1 and n_same > min(len(one), len(other)) / 2:
            return "Its tables seem to list the same positions twice."
    are_tickers = {_has_tickers(table) for table, names in zip(tables, held, strict=True) if names}
    if len(are_tickers) > 1:
        return "One of its tables has no tickers, and may sum up another."
    return None


def _on_one_date(table: NamedRows, wanted: str | None) -> NamedRows | None:
    """The rows of the wanted date, if the table repeats the book on several. Else None."""
    if not said.DATE.columns(table.header):
        return None
    dates = table.under(said.DATE)[table.has_number(table.value_column)]
    if not repeats_tickers(dates, table.tickers[dates.index]):
        return None
    if wanted in set(dates):
        return replace(table, rows=dates.index[dates == wanted].to_numpy())
    if not _surely_holds(table) and not table.is_named and not said.QUANTITY.fits(table.title):
        raise history_refusal()
    raise InputError(
        f"It lists holdings on {dates.nunique()} dates: {listing(dates.unique(), 3)}. "
        f"Choose one. {option('table', dates.iloc[-1])}"
    )


def position_tables(named: list[NamedRows], wanted: str | None) -> list[NamedRows]:
    """Those of a sheet's tables that hold positions."""
    positions = [table for table in named if not _is_activity(table, len(named) == 1)]
    if not positions and not (wanted or named[0].is_named):
        raise NotHereError(
            "It seems to list trades or payments, not positions. Export the positions. "
            f"If it does hold them, name the column of their values. {option('column')}"
        )
    return positions or named


def names_several(sheet: str | None) -> bool:
    """Whether the option may name more than one sheet, as "all" and "IRA,Joint" do."""
    return sheet is not None and (sheet == "all" or "," in sheet)


def book_sheets(sheets: list[list[NamedRows]], wanted: str | None) -> list[list[NamedRows]]:
    """The sheets to add up. Nothing in them tells accounts from dates or drafts, so users do."""
    by_name = {tables[0].grid.sheet: tables for tables in sheets}
    # A summary by account or sector, or a sheet of trades, is no rival to a list of positions.
    likely = {
        name: tables
        for name, tables in by_name.items()
        if not (sums_up(tables[0]) or _ACTIVITY_TITLE.fullmatch(name))
    } or by_name
    choices = listing(map(repr, likely), 20)
    if wanted in by_name:
        return [by_name[wanted]]
    if wanted and wanted != "all" and "" not in by_name:
        names = dict.fromkeys(name.strip() for name in wanted.split(","))
        if not names.keys() <= by_name.keys():
            raise InputError(f"Its sheets with holdings are {choices}. {option('sheet')}")
        return [by_name[name] for name in names]
    if len(likely) > 1 and wanted is None:
        raise InputError(
            f"It has holdings on {len(likely)} sheets: {choices}. Choose one by its name, or add "
            f"up several as in {','.join(list(likely)[:2])!r}, or 'all'. {option('sheet')}"
        )
    return list(likely.values())


def book_tables(positions: list[NamedRows], wanted: str | None) -> list[NamedRows]:
    """The tables of a sheet to add up: those that are `wanted`, or else all."""
    if len(positions) == 1:
        dated = _on_one_date(positions[0], wanted)
        if dated is not None:
            return [dated]
    if wanted:
        return chosen(positions, wanted)
    doubt = _doubt(positions) if len(positions) > 1 else None
    if doubt:
        raise which_tables(positions, doubt)
    return positions
