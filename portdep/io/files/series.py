"""One file's prices or returns, with a line that says how they were read."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from portdep._core.arrays import Floats, Ints
from portdep._core.errors import InputError
from portdep._core.text import count, listing
from portdep.data.clocks import on_whole_days
from portdep.io.files import words
from portdep.io.files.arranging import arrange, dated_values
from portdep.io.files.columns import Columns, choose_columns
from portdep.io.files.dates import parse_dates
from portdep.io.files.grid import Grid
from portdep.io.files.layout import Located, lines
from portdep.io.files.meaning import meaning_of
from portdep.io.files.mistaken import with_few_dates
from portdep.io.files.numbers import Numbers, parse_numbers
from portdep.io.files.options import DATE_ORDERS, DECIMALS, LAYOUTS, VALUES, Options, option
from portdep.io.files.picking import FEWEST_ROWS, series_tables
from portdep.io.files.quotes import check_not_one_quote
from portdep.io.files.sources import File, NotHereError, naming, read_each, stem_of
from portdep.io.files.yields import check_titles, in_percent, yield_columns

# What Kenneth French's library, CRSP and others write for a missing value.
_MISSING_CODES = [-99.99, -999.0, -9999.0, -99.0, -88.0, -77.0, -66.0]
_DATE_FORMS = DATE_ORDERS | {"named": "with month names", "numbered": "as numbers"}


@dataclass(frozen=True)
class FileContents:
    """Prices, yields or decimal simple returns, oldest first.

    The columns named in `yields` are yields in percent, and are never beside returns. `tables`
    lists the file's tables, if the reader chose among several.
    """

    table: pd.DataFrame
    is_returns: bool
    yields: list[str]
    how: str
    skipped: list[str]
    tables: str = ""


def _numbers(table: Located, columns: Columns, rows: Ints, options: Options) -> Numbers:
    def place(cell: int) -> str:
        row, column = divmod(cell, len(columns.positions))
        return f"Line {rows[row] + 1}, column {columns.field or columns.names[column]!r}"

    labels = (*table.date_columns, columns.ticker_column)
    numbers = parse_numbers(
        table.grid, rows, columns.positions, decimal=options.decimal, place=place, labels=labels
    )
    infinite = rows[np.isinf(numbers.values).any(axis=1)]
    if len(infinite):
        raise InputError(
            f"Line {infinite[0] + 1} has an infinite value. Correct it, or leave the cell empty."
        )
    return numbers


def _blank_missing_codes(values: Floats) -> int:
    """Replace the codes for a missing value by NaN, in place, and count them."""
    suspects = values[values <= max(_MISSING_CODES)]  # Quicker than to look up every value.
    n_codes = int(np.isin(suspects, _MISSING_CODES).sum())
    if n_codes:
        values[np.isin(values, _MISSING_CODES)] = np.nan
    return n_codes


def _check_percent_signs(numbers: Numbers, rows: Ints) -> None:
    """Refuse a mixture of values with and without a percent sign. A zero needs none."""
    if not numbers.percent.any():
        return
    is_plain = ~numbers.percent & (np.abs(numbers.values) > 0)
    plain = rows[is_plain.any(axis=1)]
    if len(plain):
        raise InputError(
            f"Some values have a percent sign, but one on line {plain[0] + 1} has none. "
            "Use one form."
        )


def _how(grid: Grid, columns: Columns, date_order: str, decimal: str) -> list[str]:
    """The choices that were made in reading a file, in words."""
    choices = [
        grid.remark,
        LAYOUTS[columns.layout],
        f"column {columns.field!r}" if columns.field else "",
        "each with its own dates" if columns.dated_by else "",
        f"dates {_DATE_FORMS[date_order]}",
        DECIMALS[","] if decimal == "," else "",
    ]
    return list(filter(None, choices))


def _with_tickers(table: Located, columns: Columns) -> Located:
    """The table without the rows that have no ticker."""
    if columns.ticker_column is None:
        return table
    is_named = (table.column(columns.ticker_column) != "").to_numpy()
    if not is_named.any():
        raise InputError(f"Its column of tickers is empty. {option('ticker_column')}")
    if is_named.all():
        return table
    unnamed = table.rows[~is_named]
    skipped = [*table.skipped, f"{count(len(unnamed), 'row')} with no ticker ({lines(unnamed)})"]
    return replace(table, rows=table.rows[is_named], skipped=skipped)


def _interpreted(
    table: pd.DataFrame, located: Located, columns: Columns, numbers: Numbers, name: str
) -> tuple[str, list[str]]:
    """What the numbers are, as a key of `VALUES`, and which columns are yields instead."""
    yields = yield_columns(table, columns.field)
    others = table.drop(columns=yields) if yields else table
    if yields and others.isna().all(axis=None):
        return "yields", yields
    has_percent_signs = bool(numbers.percent.any())
    if yields and not has_percent_signs and meaning_of(others, columns.field) == "prices":
        return "prices", yields
    _check_percent_signs(numbers, located.rows)
    is_typed = located.grid.separator is None
    meaning = meaning_of(table, columns.field, has_percent_signs, is_typed)
    if meaning == "prices":
        check_titles(table, [name, *located.titles])
    return meaning, []


def _read_table(located: Located, name: str, options: Options) -> FileContents:
    columns = choose_columns(located, name, options)
    located = _with_tickers(located, columns)
    skipped = located.skipped.copy()
    if columns.ignored:
        skipped.append(f"what is under {listing(columns.ignored)}")

    numbers = _numbers(located, columns, located.rows, options)
    n_codes = _blank_missing_codes(numbers.values)
    if n_codes:
        skipped.append(f"{count(n_codes, 'code')} for a missing value, such as -99.99")
    if np.isnan(numbers.values).all():
        raise NotHereError("It has dates but no values.")

    cells = dated_values(located, columns, numbers.values)
    present = ~np.isnan(cells.values)
    dates, order = parse_dates(
        cells.dates, cells.pattern, options.date_order, cells.tickers, present
    )
    table, repeats = arrange(cells, dates, columns)
    if cells.tickers is None:
        table = on_whole_days(table)
    if len(repeats):
        skipped.append(f"{count(len(repeats), 'repeated row')} ({lines(repeats)})")
    undated = [asset for asset in columns.names if asset not in table.columns]
    if undated:
        skipped.append(f"{listing(undated)}, with no dates")
    if columns.layout == "wide" and options.layout is None and not columns.field:
        check_not_one_quote(table)

    if options.values is None:
        meaning, yields = _interpreted(table, located, columns, numbers, name)
    else:
        meaning = options.values
        yields = list(table.columns) if meaning == "yields" else []
    if meaning == "percent":
        table = table / 100
    elif meaning == "log":
        table = table.apply(np.expm1)
    how = [*_how(located.grid, columns, order, numbers.decimal), VALUES[meaning]]
    if yields:
        table[yields] = in_percent(table[yields])
        if meaning == "prices":
            how.append(f"but {VALUES['yields']} for {listing(yields)}")
    is_returns = meaning not in ("prices", "yields")
    return FileContents(table, is_returns, yields, ", ".join(how), skipped)


def _side_by_side(parts: list[FileContents], noun: str = "table") -> FileContents:
    """The contents of tables or sheets that are one asset each."""
    if len({part.is_returns for part in parts}) > 1:
        raise InputError(f"Some of its {noun}s hold prices and some returns. {option(noun)}")
    table = pd.concat([part.table for part in parts], axis=1, sort=True)
    yields = [name for part in parts for name in part.yields]
    how = f"{count(len(parts), noun)} named by their titles, each as {parts[0].how}"
    skipped = list(dict.fromkeys(mention for part in parts for mention in part.skipped))
    return FileContents(table, parts[0].is_returns, yields, how, skipped)


def _read_grid(grid: Grid, name: str, options: Options) -> FileContents:
    """Read the history in a grid. An asset that the file does not name is called `name`."""
    tables, listed = series_tables(grid, options)
    try:
        if len(tables) > 1:
            contents = _side_by_side(
                [_read_table(each, each.table.title, options) for each in tables]
            )
        else:
            contents = _read_table(tables[0], name, options)
    except InputError as error:
        if len(tables[0].rows) < FEWEST_ROWS:  # A workbook's cover can have a date or two.
            raise with_few_dates(grid, error) from None
        raise
    return replace(contents, tables=listed)


def _is_a_ticker(sheet: str) -> bool:
    return words.is_ticker(sheet) and sheet.isupper()


def read_series(source: File, options: Options) -> FileContents:
    """A file's history: its first sheet with one, or each sheet that is named for its one asset."""
    name = stem_of(source)
    assets: dict[str, FileContents] = {}

    def read(grid: Grid) -> tuple[str, FileContents]:
        if assets and not _is_a_ticker(grid.sheet):
            raise NotHereError("It is no asset's sheet.")
        return grid.sheet, _read_grid(grid, name, options)

    with naming(source):
        for sheet, contents in read_each(source, options, read):
            if _is_a_ticker(sheet) and list(contents.table.columns) == [name]:
                assets[sheet] = contents
            elif not assets:
                return contents
        if len(assets) == 1:
            return next(iter(assets.values()))
        return _side_by_side([_renamed(each, sheet) for sheet, each in assets.items()], "sheet")


def _renamed(contents: FileContents, asset: str) -> FileContents:
    table = contents.table.set_axis([asset], axis=1)
    return replace(contents, table=table, yields=[asset] if contents.yields else [])
