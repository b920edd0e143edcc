"""Rows of text cells. Nothing is interpreted: ``NA`` and ``0005`` stay as written."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from portdep._core.arrays import Ints
from portdep._core.errors import InputError
from portdep.data.checks import MAX_CELLS

# White space, a byte-order mark, a zero-width space, and DOS's mark for the end of a file.
_PADDING = " \t\r\n\xa0\ufeff\u200b\x1a"


@dataclass(frozen=True)
class Grid:
    """Rows of any length, end to end in one Arrow array, whose last cell is blank.

    Attributes
    ----------
    starts : ndarray
        Where each row starts in `cells`, and lastly where the last row ends.
    separator : str or None
        None where the file had real numbers, which were written here with a decimal point.
    remark : str
        What the note on the file should say of the grid, such as which sheet it is.
    shown_as_percent : callable
        Gives the row and column of each cell that a workbook shows as a percentage. Such a cell
        holds the fraction: 0.0123 for 1.23%.
    sheet : str
        The name of its sheet, in a workbook.
    """

    cells: pa.Array
    starts: Ints
    separator: str | None
    remark: str = ""
    shown_as_percent: Callable[[], set[tuple[int, int]]] = set
    sheet: str = ""

    @classmethod
    def of(cls, rows: pa.Array, separator: str | None, remark: str = "") -> "Grid":
        """From an Arrow array of lists."""
        cells = pc.utf8_trim(rows.flatten().fill_null(""), _PADDING)
        blank = pa.array([""], cells.type)
        return cls(pa.concat_arrays([cells, blank]), rows.offsets.to_numpy(), separator, remark)

    @classmethod
    def of_rows(cls, rows: Iterable[list[str]], separator: str | None, remark: str = "") -> "Grid":
        """From Python's lists."""
        return cls.of(pa.array(list(rows), pa.list_(pa.string())), separator, remark)

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def width(self) -> int:
        """The length of the longest row."""
        return int(np.diff(self.starts).max(initial=0))

    def take(self, rows: Sequence[int] | Ints, columns: Sequence[int] | Ints) -> pa.Array:
        """The cells of a rectangle, row by row. Short rows are padded with blanks."""
        check_cells(len(rows) * len(columns))
        rows = np.asarray(rows, dtype=int)
        places = self.starts[rows, None] + np.asarray(columns, dtype=self.starts.dtype)
        past_the_end = places >= self.starts[rows + 1, None]
        places[past_the_end] = len(self.cells) - 1
        return self.cells.take(places.ravel())

    def row(self, row: int) -> list[str]:
        """One row, at its own length."""
        return list(self.cells[self.starts[row] : self.starts[row + 1]].to_pylist())

    def column(self, column: int, rows: Ints | None = None) -> "pd.Series[str]":
        """One column, indexed by row."""
        rows = np.arange(len(self)) if rows is None else rows
        return pd.Series(self.take(rows, [column]), rows, dtype="str")

    @cached_property
    def filled(self) -> Ints:
        """The number of cells in each row that are not blank."""
        is_filled = pc.not_equal(self.cells, "").to_numpy(zero_copy_only=False)
        running = np.r_[0, np.cumsum(is_filled, dtype=np.int32)]
        return np.asarray(np.diff(running[self.starts]))

    def between(self, start: int, stop: int) -> "Grid":
        """These rows alone. Those above are left empty, so that lines keep their numbers."""
        if start == 0 and stop == len(self):
            return self
        return replace(self, starts=np.maximum(self.starts[: stop + 1], self.starts[start]))

    def transposed(self) -> "Grid":
        """Columns as rows."""
        cells = self.take(np.arange(len(self)), np.arange(self.width))
        return rectangle(cells, len(self), self.separator, "dates across the top")


def rectangle(by_column: pa.Array, width: int, separator: str | None, remark: str = "") -> Grid:
    """A grid from cells that come one column after another."""
    by_row = np.arange(len(by_column)).reshape(width, -1).T.ravel()
    starts = np.arange(0, len(by_column) + 1, width, dtype=np.int32)
    return Grid.of(pa.ListArray.from_arrays(starts, by_column.take(by_row)), separator, remark)


def spread(items: Ints | pa.Array, most: int) -> Any:
    """At most this many items, evenly spaced through an array."""
    return items[:: len(items) // most + 1]


def check_cells(n_cells: int) -> None:
    """Refuse a table that is too large."""
    if n_cells > MAX_CELLS:
        raise InputError(f"The table has {n_cells:,} cells, and the limit is {MAX_CELLS:,}.")
