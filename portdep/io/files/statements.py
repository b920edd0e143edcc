"""Find the tables in a file that have a row per ticker, and their columns of tickers and values."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from portdep._core.errors import InputError
from portdep._core.text import listing
from portdep.io.files import fields, tables, words
from portdep.io.files import holding_words as said
from portdep.io.files.dates import SPELLED
from portdep.io.files.grid import Grid, spread
from portdep.io.files.holding_words import Field
from portdep.io.files.matrix import kind_in
from portdep.io.files.named_rows import NamedRows
from portdep.io.files.numbers import is_number, matches
from portdep.io.files.options import Options, option
from portdep.io.files.sources import NotHereError
from portdep.io.files.tables import Table

# How much of a large file is searched for headers. More would be surer, but slower.
_TOP_ROWS = 200
_WORDY_ROWS = 2000
_SAMPLED_ROWS = 200
_MOST = 0.8  # Of a column's cells. The rest may be cash, totals and footers.
_COMPACT_DATE = r"^(19|20)\d\d(0[1-9]|1[0-2])([0-3]\d)?$"  # 202401 or 20240131
_NO_ROWS = "It has a header, but no rows under it."
_NAMING = (said.TICKER, said.IDENTIFIER, said.LABEL, said.NAME)
_NO_TICKERS = (said.ACCOUNT, said.CURRENCY, said.SECTOR, said.SIDE, said.KIND, said.COUNTRY)


@dataclass(frozen=True)
class Sought:
    """The values that are wanted beside the tickers.

    Attributes
    ----------
    what : str
        Their name in a message.
    fields : tuple of Field
        Their usual headers.
    column : callable
        Gives their position in a table that has one of those headers.
    """

    what: str
    fields: tuple[Field, ...]
    column: Callable[[NamedRows], int | None]


def _has(header: list[str], wanted: tuple[Field, ...]) -> bool:
    return any(field.columns(header) for field in wanted)


def _has_named(cells: list[str], options: Options) -> bool:
    """Whether a row has a header that the user named."""
    names = [name for name in (options.column, options.ticker_column) if name]
    return any(not name.isdecimal() and fields.named(cells, name) is not None for name in names)


def _follows_a_break(grid: Grid, row: int) -> bool:
    return bool(row == 0 or grid.filled[row - 1] < 2)


def _is_header(grid: Grid, row: int, sought: Sought, options: Options) -> bool:
    """Whether a row's words make it the header of a table that is wanted."""
    cells = grid.row(row)
    if _has_named(cells, options):
        return True
    return _has(cells, sought.fields) and (_has(cells, _NAMING) or _follows_a_break(grid, row))


def _heads_another(grid: Grid, row: int) -> bool:
    """Whether a row that looks like a header is one, and no holding with words for numbers."""
    cells = grid.row(row)
    n_known = sum(_has([cell], said.KNOWN) for cell in cells)
    if n_known > 1 or not (grid.filled[:row] > 1).any():
        return True
    if words.is_ticker(cells[0]):
        return False
    n_numbers_below = is_number(grid.take([row + 1], range(grid.width))).sum()
    return bool(n_known or (_follows_a_break(grid, row) and n_numbers_below > 1))


def _tables(grid: Grid, sought: Sought, options: Options) -> list[Table]:
    """All of a grid's tables. Words show the headers that have no figures under them, too."""
    rows = np.flatnonzero(grid.filled > 1)
    wordy = rows[~tables.has_figures(grid, rows)][:_WORDY_ROWS].tolist()
    headers = [row for row in wordy if _is_header(grid, row, sought, options)]
    if not headers:  # A header can have a date or a year in it.
        top = [row for row in rows[:_TOP_ROWS].tolist() if grid.filled[row] > 2 or row == rows[0]]
        headers = [row for row in top if _is_header(grid, row, sought, options)][:1]
    headers += [row for row in tables.header_rows(grid) if _heads_another(grid, row)]
    return tables.under(grid, sorted(set(headers)))


def _share_of_tickers(table: NamedRows, position: int) -> float:
    """The share of a column's cells that are distinct, have letters and look like tickers."""
    cells = spread(table.column(position)[table.has_number(table.value_column)].to_numpy(), 50)
    tickers = {cell for cell in cells if words.is_ticker(cell) and cell.isupper()}
    return len(tickers) / max(len(cells), 1)


def _ticker_column(table: NamedRows) -> int | None:
    """By its header, or else by its cells."""
    header = table.header
    for field in (said.TICKER, said.IDENTIFIER):
        for position in field.columns(header):
            if not table.has_gap(position).all():
                return position
    is_taken = table.value_column == 0 or _has(header[:1], _NO_TICKERS + _NAMING)
    if not is_taken and _share_of_tickers(table, 0) >= _MOST:
        return 0
    named = [position for field in _NAMING for position in field.columns(header)]
    if named:  # The fund's own name can be on every row.
        return next((each for each in named if table.column(each).nunique() > 1), named[0])
    is_index = header[:1] == [""] and not table.has_number(0).all()
    if is_index or np.max(table.grid.filled[table.rows]) == 2:
        filled = [each for each in range(table.grid.width) if any(table.column(each))]
        return next((each for each in filled if each != table.value_column), None)
    return None


def _located(table: Table, header: list[str], sought: Sought, options: Options) -> NamedRows | None:
    """A table with its two columns, if it has both."""
    grid = table.whole
    start = table.header_row + bool(header)
    rows = start + np.flatnonzero(grid.filled[start : table.stop])
    if not len(rows):
        return None
    named = NamedRows(table, header, rows, 0, 0, options.decimal, options.column is not None)
    titles = dict(enumerate(header + [""] * (grid.width - len(header))))
    value = fields.position_of(titles, options.column) if options.column else sought.column(named)
    if value is None:
        return None
    named = replace(named, value_column=value)
    if options.ticker_column:
        ticker = fields.position_of(titles, options.ticker_column)
    else:
        ticker = _ticker_column(named)
    return None if ticker in (None, value) else replace(named, ticker_column=ticker or 0)


def _header(table: Table, options: Options) -> list[str]:
    """A table's header, or nothing if its first row is one of data."""
    cells = table.header
    is_named = _has_named(cells, options)
    has_figures = tables.has_figures(table.whole, np.array([table.header_row]))[0]
    return cells if is_named or not has_figures or _has(cells, said.KNOWN) else []


def _are_dates(cells: pa.Array) -> bool:
    """Whether nearly all the cells are dates, and of several days."""
    is_date = matches(cells, SPELLED) | matches(cells, _COMPACT_DATE)
    return bool(
        is_date.sum() >= _MOST * (len(cells) - 1) and len(cells.filter(is_date).unique()) > 2
    )


def _is_history(grid: Grid) -> bool:
    """Whether one of its first columns has dates."""
    rows = spread(np.flatnonzero(grid.filled > 1), _SAMPLED_ROWS)
    return any(_are_dates(grid.take(rows, [column])) for column in range(min(grid.width, 3)))


def history_refusal() -> NotHereError:
    """The refusal of prices that were given in place of a list of tickers."""
    return NotHereError(
        "It looks like a history of prices or returns, not a list with a row per ticker. "
        "Give it as the prices."
    )


def _not_found(grid: Grid, found: list[Table], sought: Sought, options: Options) -> NotHereError:
    largest = max(found, key=lambda table: table.stop - table.header_row)
    if _is_history(grid.between(largest.header_row, largest.stop)) and not options.column:
        return history_refusal()
    if any(
        _has(each.header, sought.fields) and not grid.filled[each.header_row + 1 :].any()
        for each in found
    ):
        return NotHereError(_NO_ROWS)
    kind = kind_in(grid)
    if kind is not None:
        return NotHereError(f"It is a {kind} matrix, not a list of tickers with {sought.what}.")
    columns = listing([repr(title[:40]) for title in largest.header if title], 30)
    tickers = repr(options.ticker_column) if options.ticker_column else "a ticker"
    values = repr(options.column) if options.column else sought.what
    return NotHereError(
        f"No header with {tickers} and {values} was found. Line {largest.header_row + 1} has "
        f"{columns or 'nothing'}. Name the two columns, or number them from 1. "
        f"{option('ticker_column')} {option('column')}"
    )


def named_tables(grid: Grid, sought: Sought, options: Options) -> list[NamedRows]:
    """The tables that have a column of tickers and one of the values that are sought."""
    found = _tables(grid, sought, options)
    located = [_located(table, _header(table, options), sought, options) for table in found]
    named = [table for table in located if table is not None]
    if not named:
        raise _not_found(grid, found, sought, options)
    if _are_dates(
        named[0].grid.take(spread(named[0].rows, _SAMPLED_ROWS), [named[0].ticker_column])
    ):
        raise history_refusal()
    # Values by account or by sector only sum up a table of tickers, if there is one.
    return [table for table in named if not sums_up(table)] or named


def sums_up(table: NamedRows) -> bool:
    """Whether its rows are accounts, sectors or the like, and not tickers."""
    title = table.header[table.ticker_column : table.ticker_column + 1]
    return _has(title, _NO_TICKERS)


def _has_tickers_across(grid: Grid) -> bool:
    """Whether it is only a row of tickers over a row of numbers."""
    rows = np.flatnonzero(grid.filled)
    if len(rows) != 2 or grid.filled[rows[0]] < 3:
        return False
    names = grid.row(rows[0])
    are_tickers = all(words.is_ticker(name) and name.isupper() for name in names)
    return are_tickers and bool(is_number(grid.take(rows[1:], range(grid.width))).all())


def two_columns(grid: Grid, sought: Sought, options: Options) -> list[NamedRows]:
    """A list of tickers and values needs no header, or none that is known."""
    is_named = options.column or options.ticker_column
    if not is_named and _has_tickers_across(grid):
        grid = replace(grid.transposed(), remark="tickers across the top", sheet=grid.sheet)
    rows = np.flatnonzero(grid.filled)
    pairs = np.flatnonzero(grid.filled == 2)
    if is_named or grid.filled.max(initial=0) != 2 or _is_history(grid):
        return named_tables(grid, sought, options)
    first = int(pairs[0])
    cells = grid.row(first)
    ticker, value = np.flatnonzero(cells).tolist()
    has_number = is_number(grid.take(pairs, [value]))
    is_header = _has(cells, _NAMING) or (has_number.any() and not has_number[0])
    if is_header and words.is_ticker(cells[ticker]) and not _has(cells, _NAMING):
        is_header = False  # A holding with a fault, which is refused by its line.
    if is_header and said.PRICE.fits(cells[value]):
        return named_tables(grid, sought, options)
    if is_header and first == rows[-1]:
        raise NotHereError(_NO_ROWS)
    table = Table(grid, 0, first, len(grid))
    header = cells if is_header else []
    return [
        NamedRows(table, header, rows[rows >= first + is_header], ticker, value, options.decimal)
    ]


def chosen(named: list[NamedRows], wanted: str) -> list[NamedRows]:
    """The tables that the option names: one by its number or title, several as 1,3, or all."""
    if wanted == "all":
        return named
    parts = [part.strip() for part in wanted.split(",")]
    if not all(part.isdecimal() for part in parts):
        parts = [wanted]
    every = [each.table for each in named]
    rows = {tables.choose(every, part).header_row for part in parts}
    return [each for each in named if each.table.header_row in rows]


def which_tables(named: list[NamedRows], problem: str) -> InputError:
    """The refusal of tables that cannot be added up unasked."""
    return InputError(
        f"{problem} The tables are {tables.listed([each.table for each in named])}. Choose one by "
        f"its number or title, or several as in '1,2'. {option('table')}"
    )
