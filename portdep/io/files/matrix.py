"""A correlation or covariance matrix from a file."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Unpack

import numpy as np
import pandas as pd
import pyarrow as pa

from portdep._core.errors import InputError
from portdep._core.text import listing
from portdep.data.given import GivenMatrix, Volatility, from_matrix, percent_of, periods_a_year
from portdep.data.matrices import matrix_kind
from portdep.data.notes import with_notes
from portdep.io.files import tables
from portdep.io.files.grid import Grid
from portdep.io.files.numbers import is_missing, is_number, parse_numbers
from portdep.io.files.options import Options, Overrides
from portdep.io.files.sources import File, NotHereError, name_of, read_first

# Where the names are looked for: under some lines of titles, and beside a column or two of others.
_HEADER_ROWS = 30
_LABEL_COLUMNS = 4
_MOST_SKIPPED = 6  # Rows or columns, such as expected returns. More are likely to be lost assets.
_VOLATILITY = re.compile(r"(?i)\b(vol|volatility|std|stdev|sd|sigma|standard deviation)\b")
_ANNUAL = re.compile(r"(?i)\bann(ual\w*)?\b|\bp\.a\b")
_NO_MATRIX = (
    "No matrix was found. It needs the assets' names across the top, and the same names down the "
    "side."
)


@dataclass(frozen=True)
class MatrixFile:
    """What a file says, before what the user says of it.

    Attributes
    ----------
    volatility : Series or None
        The file's column or row of volatilities, under its header.
    has_percent_signs : bool
        Whether the variances or volatilities had them, and so are decimals by now.
    """

    table: pd.DataFrame
    volatility: "pd.Series[float] | None"
    has_percent_signs: bool
    notes: list[str]

    def given(
        self,
        n_obs: int | None,
        frequency: str | float | None,
        percent: bool | None,
        volatility: Volatility = None,
    ) -> GivenMatrix:
        """As `from_matrix` makes it. Volatilities that are given replace the file's."""
        if volatility is None and self.volatility is not None:
            volatility = self.volatility
            if _ANNUAL.search(str(volatility.name)):
                if periods_a_year(frequency) not in (None, 1):
                    raise InputError(
                        f"The file's volatilities are annual ({volatility.name!r}). Leave the "
                        "frequency out."
                    )
                frequency = "annual"
        if self.has_percent_signs and (volatility is None or volatility is self.volatility):
            percent = False
        table = with_notes(self.table.copy(deep=False), self.notes)
        return from_matrix(
            table, n_obs, frequency=frequency, volatility=volatility, percent=percent
        )


@dataclass(frozen=True)
class _Layout:
    """The names of a grid's rows and columns of numbers, by their places in it."""

    grid: Grid
    rows: dict[int, str]
    columns: dict[int, str]

    @property
    def n_assets(self) -> int:
        return len(set(self.rows.values()) & set(self.columns.values()))


def _named(cells: list[str], first: int) -> dict[int, str]:
    return {place: cell for place, cell in enumerate(cells, first) if cell}


def _under_header(grid: Grid, header_row: int, label_column: int) -> _Layout | None:
    """The layout, if most names in a row come again down a column."""
    header = grid.row(header_row)
    rows = _named(grid.column(label_column).tolist()[header_row + 1 :], header_row + 1)
    labels = set(rows.values())
    if label_column == 0 and header[0] in labels and len(header) == grid.width - 1:
        header = ["", *header]  # R leaves out the corner.
    columns = _named(header[label_column + 1 :], label_column + 1)
    shared = labels & set(columns.values())
    if len(shared) < max(2, len(columns) / 2):
        return None
    if is_number(pa.array([header[label_column]]))[0]:  # A row of a matrix is its column too.
        return None
    rows = {row: name for row, name in rows.items() if name in shared or grid.filled[row] > 1}
    return _Layout(grid, rows, columns)


def _named_twice(grid: Grid) -> _Layout | None:
    for header_row in np.flatnonzero(grid.filled[:_HEADER_ROWS] > 1).tolist():
        for label_column in range(min(_LABEL_COLUMNS, grid.width - 2)):
            layout = _under_header(grid, header_row, label_column)
            if layout is not None:
                return layout
    return None


def _has_words(cells: list[str]) -> bool:
    array = pa.array(cells, pa.string())
    return not (is_number(array) | is_missing(array)).all()


def _named_at_most_once(grid: Grid) -> _Layout | None:
    """A square of numbers, with names only above it, only beside it, or nowhere."""
    rows = np.flatnonzero(grid.filled).tolist()
    columns = list(range(grid.width))
    if len(rows) == len(columns) + 1:
        names = grid.row(rows.pop(0))
    elif len(columns) == len(rows) + 1:
        names = grid.column(columns.pop(0), np.array(rows)).tolist()
    else:
        names = [str(number) for number in range(1, len(columns) + 1)]
        if len(rows) != len(columns):
            return None
    if len(names) != len(rows) or len(rows) < 2 or _has_words(grid.row(rows[-1])[columns[0] :]):
        return None
    if len(grid.row(rows[0])) > len(columns) and not _has_words(names):  # Dates, perhaps.
        return None
    return _Layout(
        grid, dict(zip(rows, names, strict=True)), dict(zip(columns, names, strict=True))
    )


def _numbers(
    grid: Grid, rows: dict[int, str], columns: dict[int, str], options: Options
) -> tuple[pd.DataFrame, bool]:
    """Some cells, with percentages as decimals, and whether there were any."""
    row_names = list(rows.values())
    column_names = list(columns.values())

    def place(cell: int) -> str:
        row, column = divmod(cell, len(columns))
        return f"{row_names[row]} with {column_names[column]}"

    numbers = parse_numbers(
        grid, np.array(list(rows)), list(columns), decimal=options.decimal, place=place
    )
    values = np.where(numbers.percent, numbers.values / 100, numbers.values)
    return pd.DataFrame(values, row_names, column_names), bool(numbers.percent.any())


def _parted(names: dict[int, str], others: dict[int, str]) -> list[dict[int, str]]:
    """The names of assets, which are on the other side too; of volatilities; and the rest."""
    known = set(others.values())
    assets = {place: name for place, name in names.items() if name in known}
    extra = {place: name for place, name in names.items() if name not in known}
    volatility = {place: name for place, name in extra.items() if _VOLATILITY.search(name)}
    rest = {place: name for place, name in extra.items() if place not in volatility}
    return [assets, volatility, rest]


def _contents(layout: _Layout, options: Options) -> MatrixFile:
    grid = layout.grid
    rows, volatility_rows, other_rows = _parted(layout.rows, layout.columns)
    columns, volatility_columns, other_columns = _parted(layout.columns, layout.rows)
    if other_rows and other_columns:
        raise InputError(
            f"The rows name {listing(other_rows.values())}, and the columns name "
            f"{listing(other_columns.values())}. A matrix has the same assets on both sides."
        )
    skipped = [*other_rows.values(), *other_columns.values()]
    if len(skipped) > _MOST_SKIPPED:
        raise InputError(
            f"These have a row or a column, but not both: {listing(skipped)}. Is it cut short?"
        )
    table, has_percent_signs = _numbers(grid, rows, columns, options)
    headers = [*volatility_rows.values(), *volatility_columns.values()]
    volatility = None
    if len(headers) == 1 and matrix_kind(table) == "correlation":
        cells, has_percent_signs = _numbers(
            grid, volatility_rows or rows, volatility_columns or columns, options
        )
        volatility = cells.iloc[0] if volatility_rows else cells.iloc[:, 0]
        if "%" in headers[0] and not has_percent_signs:
            volatility = volatility / 100
            has_percent_signs = True
    else:
        skipped += headers
    notes = [f"Skipped beside the matrix: {listing(skipped)}."] if skipped else []
    return MatrixFile(table, volatility, has_percent_signs, notes)


def _matrix_in(grid: Grid, options: Options) -> MatrixFile:
    layouts = [(table, _named_twice(table.grid)) for table in tables.split(grid)]
    found = [(table, layout) for table, layout in layouts if layout is not None]
    candidates = [table for table, _ in found]
    if len(found) > 1 and options.table is None:
        raise tables.which_table(candidates)
    if len(found) > 1:
        chosen = tables.choose(candidates, str(options.table))
        return _contents(next(layout for table, layout in found if table is chosen), options)
    # A row of words, such as a section's heading, can pass for a header and cut a matrix short.
    whole = _named_twice(grid)
    views = [layout for _, layout in found] + ([whole] if whole else [])
    if views:
        return _contents(max(views, key=lambda layout: layout.n_assets), options)
    bare = _named_at_most_once(grid)
    if bare is not None:
        with suppress(InputError):  # Without names on both sides, a fault shows it is no matrix.
            contents = _contents(bare, options)
            if matrix_kind(contents.table.reset_index(drop=True)):
                return contents
    raise NotHereError(_NO_MATRIX)


def kind_in(grid: Grid) -> str | None:
    """Which matrix a grid holds, if it holds a sound one: correlation, covariance or distance."""
    try:
        return matrix_kind(_matrix_in(grid, Options()).table)
    except InputError:
        return None


def _of_sheet(source: File, options: Options, grid: Grid) -> MatrixFile:
    contents = _matrix_in(grid, options)
    where = f", {grid.remark}" if grid.remark else ""
    return replace(contents, notes=[f"Read {name_of(source)}{where}.", *contents.notes])


def matrix_file_if_any(source: File, options: Options) -> MatrixFile | None:
    """A file's matrix, or None if it has none or cannot be opened. A faulty matrix is refused."""
    has_matrix = False

    def read(grid: Grid) -> MatrixFile:
        nonlocal has_matrix
        has_matrix = True
        try:
            return _of_sheet(source, options, grid)
        except NotHereError:
            has_matrix = False
            raise

    try:
        return read_first(source, options, read)
    except InputError:
        if has_matrix:
            raise
        return None


def read_matrix(
    source: File,
    n_obs: int | None = None,
    *,
    frequency: str | float | None = None,
    volatility: Volatility = None,
    percent: bool | None = None,
    **overrides: Unpack[Overrides],
) -> GivenMatrix:
    r"""Read a correlation or covariance matrix, to use wherever a matrix is enough.

    Parameters
    ----------
    source : path or open file
        CSV, TSV, gzip, Excel or Parquet. One triangle will do. A correlation may have one more
        column or row, named volatility.
    n_obs, frequency, volatility, percent
        As for `from_matrix`. A number with a percent sign is read as a decimal.
    **overrides
        The ``decimal``, ``separator``, ``encoding``, ``sheet`` and ``table`` of `read_prices`.

    Returns
    -------
    GivenMatrix

    Examples
    --------
    >>> from io import StringIO
    >>> file = StringIO(",Volatility,KO,PEP\nKO,18%,1\nPEP,20%,0.7,1")
    >>> read_matrix(file, frequency="annual").covariance.round(4).loc["KO"].to_dict()
    {'KO': 0.0324, 'PEP': 0.0252}
    """
    options = Options(**overrides)
    contents = read_first(source, options, partial(_of_sheet, source, options))
    if percent is None:
        percent = percent_of(options.values)
    return contents.given(n_obs, frequency, percent, volatility)
