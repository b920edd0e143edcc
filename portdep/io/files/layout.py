"""Find the parts of a table: its dates, its rows of data and its header."""

import re
from dataclasses import dataclass
from itertools import dropwhile

import numpy as np
import pandas as pd
import pyarrow as pa

from portdep._core.arrays import Ints
from portdep._core.errors import InputError
from portdep._core.text import count, listing
from portdep.io.files import words
from portdep.io.files.dates import CLOCK_ALONE, NUMBERED, SPELLED, UNIX_TIME
from portdep.io.files.fields import has_values
from portdep.io.files.grid import Grid, spread
from portdep.io.files.numbers import is_number, matches
from portdep.io.files.stamps import date_parts, dated_columns, own_date_columns, whole_dates
from portdep.io.files.tables import Table

# How much of a large file is searched for its layout. More would be surer, but slower.
MOST_TITLE_ROWS = 200
SAMPLED_ROWS = 200
LEADING_COLUMNS = 16
_TOP_ROWS = 30  # Searched for a header that says "date".
_TOP_ROWS_ACROSS = 10  # Searched for a row of dates.
_MOST_HEADER_ROWS = 8

# A date column has dates in this share of the sampled rows. The rest may be titles and footers.
_LEAST_DATED = 0.25
# It has this share of the best column's dates too, so a likelier one wins though it has a few less.
_LEAST_OF_BEST = 0.5
_FEWEST_ACROSS = 4  # A shorter row with dates in it may be a title that gives the period.


@dataclass(frozen=True)
class Located:
    """A table in a grid.

    Attributes
    ----------
    date_columns : list of int
        Just `date_column`, unless each of several belongs to the columns after it.
    parts : dict of int
        The columns that hold a part of the date, such as the month or the time.
    headers : list of list of str
        The rows above the data that name its columns, nearest first, padded to one length.
    skipped : list of str
        What became of every other row that is not blank.
    """

    table: Table
    grid: Grid
    date_column: int
    date_columns: list[int]
    parts: dict[str, int]
    date_pattern: str
    rows: Ints
    headers: list[list[str]]
    skipped: list[str]

    def column(self, position: int) -> "pd.Series[str]":
        """A column's cells in the rows of data."""
        return self.grid.column(position, self.rows)

    def date_cells(self) -> tuple["pd.Series[str]", str]:
        """Each row's date as one piece of text, and the pattern that it matches."""
        parts = {part: self.column(position) for part, position in self.parts.items()}
        return whole_dates(self.column(self.date_column), self.date_pattern, parts)

    @property
    def titles(self) -> list[str]:
        """The cells above the data, nearest first."""
        whole = self.table.whole
        above = np.flatnonzero(whole.filled[: self.rows[0]])[::-1][:_MOST_HEADER_ROWS]
        return [cell for row in above for cell in whole.row(row)[:LEADING_COLUMNS] if cell]


def lines(rows: "Ints | list[int]") -> str:
    """Rows by the numbers that an editor shows."""
    noun = "lines" if len(rows) > 1 else "line"
    return f"{noun} {listing([row + 1 for row in rows], most=4)}"


def _filled(cells: list[str]) -> list[str]:
    return [cell for cell in cells if cell]


def _beside(cells: list[str], date_column: int) -> list[str]:
    """The cells other than the date that are not blank."""
    return _filled(cells[:date_column] + cells[date_column + 1 :])


def _date_candidates(grid: Grid, top: list[list[str]]) -> list[tuple[int, str]]:
    """The columns that could hold the dates, each with a pattern, the likeliest first."""
    labels = {cell for row in top for cell in row if cell[:1].isalpha() or cell[:1] in "<#"}
    keys = {label: words.key(label) for label in labels}

    def under(headers: tuple[str, ...]) -> list[int]:
        found = {label for label, key in keys.items() if key in headers}
        return sorted({i for row in top for i, cell in enumerate(row) if cell in found})

    titled = under(words.DATE)[:LEADING_COLUMNS]
    leading = range(min(grid.width, LEADING_COLUMNS))
    last = max(grid.width - 1, 0)
    candidates = [(column, SPELLED) for column in dict.fromkeys([*titled, *leading, last])]
    # Numbers count as dates only under a word for date, or else in the first column.
    first = min((row.index(_filled(row)[0]) for row in top), default=0)
    candidates += [(column, UNIX_TIME) for column in under(("t",))]
    for column in [*titled, *under(words.YEAR)] or [first]:
        candidates += [(column, pattern) for pattern in NUMBERED]
    return candidates


def _date_column(grid: Grid) -> tuple[int, str] | None:
    """The likeliest column that has enough dates, and the pattern that they match."""
    rows = np.flatnonzero(grid.filled > 1)
    if len(rows) < 2:
        return None
    candidates = _date_candidates(grid, [grid.row(row) for row in rows[:_TOP_ROWS]])
    sample = np.union1d(rows[:MOST_TITLE_ROWS], spread(rows, SAMPLED_ROWS))
    counts = [matches(grid.take(sample, [column]), pattern).sum() for column, pattern in candidates]
    enough = max(2, _LEAST_DATED * len(sample), _LEAST_OF_BEST * max(counts))
    for candidate, n_dates in zip(candidates, counts, strict=True):
        if n_dates >= enough:
            return candidate
    return None


def has_dates_across(grid: Grid) -> bool:
    """Whether one of the first rows is mostly dates."""
    top = np.flatnonzero(grid.filled >= _FEWEST_ACROSS)[:_TOP_ROWS_ACROSS]
    return any(matches(pa.array(grid.row(row)), SPELLED).mean() > 0.5 for row in top)


def _is_data(cells: list[str], date_column: int) -> bool:
    """Whether a row holds values. Tickers can be numbers, but not numbers with decimals."""
    others = pa.array(_beside(cells, date_column), pa.string())
    has_decimals = is_number(others) & matches(others, r"[.,]")
    return len(others) > 0 and bool(has_decimals.mean() >= 0.5)


def _describes(cells: list[str], date_column: int) -> bool:
    """Whether a header row gives the columns' currencies or units, and not their names."""
    label = words.key(cells[date_column])
    if label:
        return label in words.ATTRIBUTE
    return all(words.UNIT.fullmatch(cell) for cell in _filled(cells))


def _headers(grid: Grid, above: Ints, date_column: int) -> tuple[list[list[str]], list[int]]:
    """One or two header rows, nearest first, and all the rows that are a part of the header."""
    nearest = above[::-1][:_MOST_HEADER_ROWS].tolist()
    padded = {row: grid.take([row], range(grid.width)).to_pylist() for row in nearest}
    naming = [row for row in nearest if _beside(padded[row], date_column)]
    # The headings of sections can stand between the header and the first row.
    if naming and grid.filled[naming].max() > 2:
        naming = list(dropwhile(lambda row: grid.filled[row] == 1 and padded[row][0], naming))
    if not naming or _is_data(padded[naming[0]], date_column):
        return [], []

    def names(row: int) -> list[str]:
        return _beside(padded[row], date_column)

    def gives_way(lower: int, upper: int) -> bool:
        labels = [words.key(padded[row][date_column]) for row in (lower, upper)]
        if labels == ["code", "name"]:
            return len(set(names(upper))) >= len(names(lower))
        return _describes(padded[lower], date_column) and len(names(upper)) >= len(names(lower))

    used = naming[:1]
    while len(naming) > 1 and gives_way(naming[0], naming[1]):
        naming.pop(0)
        used.append(naming[0])
    # A second row counts only where the nearest does not tell the columns apart.
    lower = naming[0]
    if len(set(_filled(padded[lower]))) == grid.filled[naming[:2]].max():
        return [padded[lower]], used
    # A row that says the same in other words, as "Last Price" over PX_LAST, tells nothing more.
    uppers = [
        row for row in naming[1:] if not (has_values(names(lower)) and has_values(names(row)))
    ]
    return [padded[row] for row in [lower, *uppers[:1]]], used + uppers[:1]


def _is_unfinished(cells: list[str], date_column: int) -> bool:
    """Whether a row is today's, which has a time or a word in place of its date."""
    cell = "".join(cells[date_column : date_column + 1])
    return bool(re.match(CLOCK_ALONE, cell)) or (cell.isalpha() and words.key(cell) in words.TODAY)


def _check_undated(grid: Grid, rows: Ints, date_column: int) -> None:
    """Refuse a row of values whose date is misspelled."""
    for row, cell in zip(rows.tolist(), grid.column(date_column, rows), strict=True):
        has_a_date = re.search(r"\d", cell) and not re.match(CLOCK_ALONE, cell)
        if has_a_date and _is_data(grid.row(row), date_column):
            raise InputError(
                f"Line {row + 1}: {cell[:40]!r} is not a date. Correct it, or remove the row."
            )


def _skipped(grid: Grid, titles: Ints, undated: Ints, date_column: int) -> list[str]:
    skipped = []
    if len(titles):
        skipped.append(f"{count(len(titles), 'row')} above the header")
    is_today = matches(grid.take(undated, [date_column]), CLOCK_ALONE)
    for rows, kind in [(undated[is_today], "a time but no date"), (undated[~is_today], "no date")]:
        if len(rows):
            skipped.append(f"{count(len(rows), 'row')} with {kind} ({lines(rows)})")
    return skipped


def _dated_rows(grid: Grid, date_columns: list[int], pattern: str) -> Ints:
    """The rows with a date in any of these columns, from the first that also has a value."""
    rows = np.arange(len(grid))
    has_date = matches(grid.take(rows, date_columns), pattern).reshape(len(rows), -1)
    is_dated = np.asarray(has_date.any(axis=1))
    # A date alone is a title above the header, but a row with no values below it.
    start = int(np.argmax(is_dated & (grid.filled > 1)))
    while start and is_dated[start - 1]:
        start -= 1
    return rows[is_dated & (rows >= start)]


def locate(table: Table, top: int) -> Located | None:
    """Find a table's dates, if any, and account for every other row from `top` to its end."""
    found = _date_column(table.grid)
    if found is None:
        return None
    column, pattern = found
    grid = table.whole.between(top, table.stop)
    dated = _dated_rows(table.grid, [column], pattern)
    filled = np.flatnonzero(grid.filled)

    # Another asset's dates can start earlier, so the header is sought above them all.
    others = dated_columns(grid, dated, column, pattern)
    start = dated[0]
    has_a_date = matches(grid.take(np.arange(start), others), pattern).reshape(start, len(others))
    while start and has_a_date[start - 1].any():
        start -= 1
    while start and _is_unfinished(grid.row(start - 1), column):
        start -= 1
    headers, header_rows = _headers(grid, filled[filled < start], column)

    header = headers[0] if headers else [""] * grid.width
    date_columns = own_date_columns(grid, dated, header, others, column)
    parts = {}
    if len(date_columns) > 1:
        dated = _dated_rows(grid.between(start, len(grid)), date_columns, pattern)
    else:
        parts = date_parts(grid, dated, header, column)
    undated = np.setdiff1d(filled[filled >= start], dated, assume_unique=True)
    _check_undated(grid, undated[undated < dated[-1]], column)
    titles = filled[filled < min(header_rows, default=start)]
    between = filled[(filled > max(header_rows, default=start)) & (filled < start)]
    headings = between[(grid.column(column, between) == "").to_numpy()]
    undated = np.r_[headings, undated]
    skipped = _skipped(grid, titles, undated, column)
    return Located(table, grid, column, date_columns, parts, pattern, dated, headers, skipped)
