"""Split a grid into its tables, and choose among them.

A table is some titles, a header, and the rows down to the next table's titles. So blank rows part
two tables only if a header follows them, and totals and footers stay with the table above.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa

from portdep._core.arrays import Bools, Ints
from portdep._core.errors import InputError
from portdep._core.text import listing
from portdep.io.files.grid import Grid
from portdep.io.files.numbers import is_missing, matches
from portdep.io.files.options import option
from portdep.io.files.words import fold

# A number or a date in digits, perhaps with a currency or an exponent. "1 Day" and "52W" are words.
_FIGURE = r"^([A-Z]{3} |[A-Z]{0,2}\p{Sc})?\PL*\d\PL*([eE][-+]?\d+| [A-Z]{3})?$"
_SEARCHED_COLUMNS = 40  # For figures. A row with none among so many is taken to have none.
_LEAST_NAMED = 0.6  # A header names this share of the columns under it. A title has fewer cells.
_LONGEST_TITLE = 60  # Characters that a message quotes.
_MOST_LISTED = 12


@dataclass(frozen=True)
class Table:
    """One table of a file.

    Attributes
    ----------
    whole : Grid
        The file's cells.
    start, header_row, stop : int
        The rows at which its titles, its header and the next table start. A first table with
        no header of words has `header_row` equal to `start`.
    """

    whole: Grid
    start: int
    header_row: int
    stop: int

    @property
    def grid(self) -> Grid:
        """Its titles, header and rows alone, under the line numbers that they have in the file."""
        return self.whole.between(self.start, self.stop)

    @property
    def header(self) -> list[str]:
        """The first row of its header."""
        return self.whole.row(self.header_row)

    @property
    def caption(self) -> str:
        """The nearest line above its header, if that is a title of one or two cells."""
        above = self.start + np.flatnonzero(self.whole.filled[self.start : self.header_row])
        if not len(above) or self.whole.filled[above[-1]] > 2:
            return ""
        return ", ".join(filter(None, self.whole.row(above[-1])))

    @property
    def title(self) -> str:
        """Its caption, or else its header."""
        return self.caption or ", ".join(filter(None, self.header))


def has_figures(grid: Grid, rows: Ints) -> Bools:
    """Which rows hold a number or a date. Most are settled by their first cell or two."""
    found = np.zeros(len(rows), bool)
    for column in range(min(grid.width, _SEARCHED_COLUMNS)):
        unsettled = np.flatnonzero(~found)
        if not len(unsettled):
            break
        found[unsettled] = matches(grid.take(rows[unsettled], [column]), _FIGURE)
    return found


def _are_words(cells: pa.Array) -> Bools:
    """Which cells say something. A lone letter can mark a gap, but in a header it is a ticker."""
    return ~is_missing(cells) | matches(cells, "^[A-Za-z]$")


def _names_columns(grid: Grid, row: int, data_row: int) -> bool:
    """Whether a row of words is a header for the figures below, and not a title or a gap."""
    n_words = np.count_nonzero(_are_words(pa.array(grid.row(row))))
    if n_words < max(2, _LEAST_NAMED * grid.filled[data_row]):
        return False
    above, below = (grid.take([each], range(grid.width)) for each in (row, data_row))
    figures = matches(below, _FIGURE)
    return bool(np.mean(_are_words(above)[figures]) >= 0.5)


def header_rows(grid: Grid) -> list[int]:
    """The first row of each header. A header can have several, as tickers over fields do."""
    rows = np.flatnonzero(grid.filled > 1)
    is_data = has_figures(grid, rows)
    headers = []
    for data in np.flatnonzero(is_data[1:] & ~is_data[:-1]) + 1:
        top = data
        while top and not is_data[top - 1]:
            top -= 1
            if _names_columns(grid, rows[top], rows[data]):
                # It goes on upwards as long as the lines touch and are as long.
                while top and not is_data[top - 1] and _continues(grid, rows[top]):
                    top -= 1
                headers.append(int(rows[top]))
                break
    return headers


def _continues(grid: Grid, row: int) -> bool:
    """Whether the line above this row of a header is a part of it too."""
    length_above, length = np.diff(grid.starts[row - 1 : row + 2])
    return bool(length_above == length and grid.filled[row - 1] > 1)


def _titles_start(grid: Grid, header_row: int, floor: int) -> int:
    """The first of the lone cells above a header. Those above a further gap are a footer."""
    row = header_row
    while row > floor and grid.filled[row - 1] == 0:
        row -= 1
    while row > floor and grid.filled[row - 1] == 1:
        row -= 1
    return row


def under(grid: Grid, headers: list[int]) -> list[Table]:
    """The tables that have these rows as their headers, or else the whole grid as one."""
    headers = headers or [int(np.argmax(grid.filled > 1))]
    starts = [0] + [_titles_start(grid, row, above + 1) for above, row in pairwise(headers)]
    stops = [*starts[1:], len(grid)]
    return [Table(grid, *rows) for rows in zip(starts, headers, stops, strict=True)]


def split(grid: Grid) -> list[Table]:
    """The tables of a grid, in order. There is at least one, and each row is in exactly one."""
    headers = header_rows(grid)
    # What stands above the first header is its titles, unless it is the bulk of the file.
    if not headers or np.count_nonzero(grid.filled[: headers[0]] > 1) > len(grid) / 2:
        headers.insert(0, 0)
    return under(grid, headers)


def listed(tables: Sequence[Table]) -> str:
    """Tables by the numbers that `choose` takes, with their titles and lines."""
    entries = [
        f"{number} ({table.title[:_LONGEST_TITLE]!r}, line {table.header_row + 1})"
        for number, table in enumerate(tables, 1)
    ]
    return listing(entries, _MOST_LISTED)


def which_table(tables: Sequence[Table]) -> InputError:
    """The refusal of a file in which any of these tables could be meant."""
    return InputError(
        f"It has {len(tables)} tables that could be meant: {listed(tables)}. "
        f"Choose one by its number or title. {option('table')}"
    )


def choose(tables: Sequence[Table], wanted: str) -> Table:
    """The table with this number, counted from 1, or with these words in its title."""
    if wanted.isdecimal() and 1 <= int(wanted) <= len(tables):
        return tables[int(wanted) - 1]
    found = [table for table in tables if fold(wanted) == fold(table.title)]
    if not found:
        words = fold(wanted).split()
        found = [table for table in tables if all(word in fold(table.title) for word in words)]
    if len(found) == 1:
        return found[0]
    problem = "More than one table" if found else "No table"
    raise InputError(f"{problem} fits {wanted!r}. There are: {listed(tables)}. {option('table')}")
