"""Where a table keeps its dates: in one column, in parts, or in a column for each asset."""

import re
from itertools import pairwise

import numpy as np
import pandas as pd

from portdep._core.arrays import Ints
from portdep.io.files import words
from portdep.io.files.dates import CLOCK_ALONE, COMPACT_TIME, SPELLED, WORD, YEAR_ALONE
from portdep.io.files.grid import Grid, spread
from portdep.io.files.numbers import is_number, matches

_SAMPLED_ROWS = 12  # At the top, and again through the table. A wide table has many cells in each.
MOST_REPEATED = 0.25  # Of a wide table's dates, by mistake. A long one repeats at least half.

# Each part of a date, with the words that head it and the cells that it has.
_PARTS = {
    "year": (words.YEAR, YEAR_ALONE),
    "quarter": (words.QUARTER, r"(?i)^q?[1-4](\.0)?$"),
    "month": (words.MONTH, rf"^([mM]?[01]?\d(\.0)?|{WORD})$"),
    "week": (words.WEEK, r"^[0-5]?\d$"),
    "day": (words.DAY, rf"^([0-3]?\d(\.0)?|{WORD})$"),
    "time": (words.TIME, rf"{CLOCK_ALONE}|^\d{{1,6}}$"),
}
_COUNTS = {"month": [12], "day": [28, 29, 30, 31]}  # The highest that each reaches.


def _sample(rows: Ints) -> Ints:
    return np.union1d(rows[:_SAMPLED_ROWS], spread(rows, _SAMPLED_ROWS))


def date_parts(grid: Grid, rows: Ints, header: list[str], date_column: int) -> dict[str, int]:
    """The columns beside the dates that hold a year, a month, a time and so on."""
    sample = _sample(rows)
    parts = {}
    for position, title in enumerate(header):
        key = words.key(title)
        for part, (keys, pattern) in _PARTS.items():
            is_named = key in keys and position != date_column
            if is_named and matches(grid.take(sample, [position]), pattern).all():
                parts[part] = position
    if matches(grid.take(sample, [date_column + 1]), CLOCK_ALONE).all():
        parts["time"] = date_column + 1
    if not parts and matches(grid.take(sample, [date_column]), YEAR_ALONE).all():
        # Under other words, a month and a day are known by how far they count.
        for offset, (part, counts) in enumerate(_COUNTS.items(), 1):
            numbers = pd.to_numeric(grid.column(date_column + offset, rows), errors="coerce")
            if not (numbers.isin(range(1, counts[-1] + 1)).all() and numbers.max() in counts):
                break
            parts[part] = date_column + offset
    return parts


def whole_dates(
    cells: "pd.Series[str]", pattern: str, parts: dict[str, "pd.Series[str]"]
) -> tuple["pd.Series[str]", str]:
    """Date cells with their other parts written in, and the pattern that they then match."""
    if pattern == COMPACT_TIME:
        return cells.str.replace(pattern, r"\1-\2-\3 \4:\5:\6", regex=True), SPELLED
    bare = {
        name: part.str.replace(r"^[mMqQ]?(\d+)(\.0)?$", r"\1", regex=True)
        for name, part in parts.items()
    }
    if pattern == YEAR_ALONE and "month" in parts:
        cells = cells.str[:4] + "-" + bare["month"]
        if "day" in parts and bare["day"].str.isdigit().all():
            cells = cells + "-" + bare["day"]
        pattern = SPELLED
    elif pattern == YEAR_ALONE and "quarter" in parts:
        cells = cells.str[:4] + "Q" + bare["quarter"]
        pattern = SPELLED
    if "time" in parts and parts["time"].nunique() > 1 and not cells.str.contains(":").any():
        clock = parts["time"]
        if clock.str.isdigit().all():  # As in 93000, or 930.
            digits = clock.str.zfill(6 if clock.str.len().max() > 4 else 4)
            clock = digits.str.replace(r"(\d\d)", r"\1:", regex=True).str[:-1]
        days = cells.str.replace(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", regex=True)
        if pattern == SPELLED or (days != cells).all():
            return (days + " " + clock).str.strip(), SPELLED
    return cells, pattern


def without_count(header: str) -> str:
    """A header less the number that pandas, R and people add to a repeated one."""
    return re.sub(r"[._ ]*\d+$", "", header)


def dated_columns(grid: Grid, rows: Ints, date_column: int, pattern: str) -> list[int]:
    """Every column that has dates like those of `date_column`. Numbers do not show that."""
    if pattern != SPELLED:
        return [date_column]
    cells = grid.take(_sample(rows), range(grid.width))
    n_dates = matches(cells, pattern).reshape(-1, grid.width).sum(axis=0)
    return sorted({date_column, *np.flatnonzero(n_dates).tolist()})


def own_date_columns(
    grid: Grid, rows: Ints, header: list[str], dated: list[int], date_column: int
) -> list[int]:
    """The date columns that each belong to the columns after them, or else just `date_column`.

    One asset can have a second column of dates too, such as when its bars close.
    """
    title = without_count(header[date_column])
    alike = []
    if words.key(title) in words.DATE:
        alike = [place for place, cell in enumerate(header) if without_count(cell) == title]
    columns = sorted({*dated, *alike})
    if len(columns) == 1:
        return columns
    is_long = grid.column(date_column, rows).duplicated().mean() > MOST_REPEATED
    blocks = list(pairwise([*columns, len(header)]))
    if columns == alike and columns[0] and header[0] and columns[-1] == len(header) - 1:
        blocks.pop()  # Each stands after its values.
    if is_long or any(stop == start + 1 for start, stop in blocks):
        return [date_column]
    if columns == alike:
        return columns
    fields = {
        frozenset(words.key(cell) for cell in header[start + 1 : stop]) & words.FIELD
        for start, stop in blocks
    }
    sample = _sample(rows)
    have_numbers = all(is_number(grid.take(sample, [column + 1])).any() for column in dated)
    return columns if len(fields) == 1 and have_numbers else [date_column]
