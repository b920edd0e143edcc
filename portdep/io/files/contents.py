"""What each column of a table holds, going by its cells: values, words, or nothing of use."""

import re

import numpy as np

from portdep.io.files import words
from portdep.io.files.dates import SPELLED
from portdep.io.files.grid import spread
from portdep.io.files.layout import SAMPLED_ROWS, Located
from portdep.io.files.numbers import is_missing, is_number, matches, parse_numbers
from portdep.io.files.options import Options
from portdep.io.files.sources import NotHereError

_GLANCED_ROWS = 8  # Of every column, for words. Only a column that shows some is searched further.
_IN_RANGE = 0.95  # Of the rows, in which the high and low enclose the rest. A few are bad ticks.
_RANGE_IN_MOVES = 10  # A day's range is a few of its moves. Two assets' prices are further apart.
NO_NAME = re.compile(r"|Unnamed: \d+|index|#|No\.?")


def holds_text(table: Located, position: int) -> bool:
    """Whether most of a column's cells are not numbers."""
    cells = table.grid.take(spread(table.rows, SAMPLED_ROWS), [position])
    is_letter = matches(cells, "^[A-Ea-e]$")  # It marks a missing value, but can be a ticker too.
    present = cells.filter(~is_missing(cells) | is_letter)
    return len(present) > 0 and is_number(present).mean() < 0.5


def wordy_columns(table: Located, positions: list[int]) -> list[int]:
    """The columns that have words and no number or date, such as remarks or a failed request."""
    glance = table.grid.take(spread(table.rows, _GLANCED_ROWS), positions)
    has_words = matches(glance, r"^[^-+.\d]").reshape(-1, len(positions)).any(axis=0)
    wordy = []
    for position in np.array(positions)[has_words].tolist():
        cells = table.grid.take(table.rows, [position])
        cells = cells.filter(~is_missing(cells))
        if not len(cells) or is_number(cells[:1])[0]:
            continue
        if not (is_number(cells) | matches(cells, rf"^[-+]?\d|{SPELLED}")).any():
            wordy.append(position)
    return wordy


def _is_margin(table: Located, position: int) -> bool:
    """Whether a column with no name is empty, or holds the row numbers that pandas and R add."""
    cells = table.column(position)
    if (cells == "").all():
        return True
    is_before_dates = position < table.date_columns[0]
    return is_before_dates and cells.is_unique and bool(cells.str.fullmatch(r"\d+").all())


def _restates_dates(table: Located, position: int) -> bool:
    cells = table.column(position)
    is_date = cells.str.fullmatch(r"\d{8,}") | matches(
        table.grid.take(table.rows, [position]), SPELLED
    )
    return cells.equals(table.column(table.date_column)) or bool(is_date.all())


def data_columns(table: Located) -> list[int]:
    """The columns other than the dates and margins."""
    header = table.headers[0] if table.headers else [""] * table.grid.width
    of_dates = {*table.date_columns, *table.parts.values()}
    positions = []
    for position, title in enumerate(header):
        if position in of_dates:
            continue
        if NO_NAME.fullmatch(title):
            is_spare = _is_margin(table, position)
        else:
            is_spare = words.key(title) in words.DATE and _restates_dates(table, position)
        if not is_spare:
            positions.append(position)
    if not positions:
        raise NotHereError("It has dates but no values.")
    return positions


def supplied_header(table: Located, positions: list[int], options: Options) -> list[str]:
    """Headers for a table with none: its columns' numbers, and the names of a quote's four."""
    header = [str(position + 1) for position in positions]
    numeric = [position for position in positions if not holds_text(table, position)]
    if options.column is not None or len(numeric) < 4:
        return header
    rows = spread(table.rows, SAMPLED_ROWS)
    four = parse_numbers(
        table.grid, rows, numeric[:4], decimal=options.decimal, place=lambda _: "With no header"
    ).values
    in_range = (four[:, 1] == four.max(axis=1)) & (four[:, 2] == four.min(axis=1))
    # Four assets could stay in this order too, but would neither cross nor be close together.
    open_, high, low, close = four.T
    crosses = (open_ >= close).any() and (open_ <= close).any()
    is_narrow = np.median(high - low) < np.median(np.abs(np.diff(close))) * _RANGE_IN_MOVES
    if in_range.mean() >= _IN_RANGE and (crosses or is_narrow):
        for position, field in zip(numeric, ["open", "high", "low", "close"], strict=False):
            header[positions.index(position)] = field
    return header
