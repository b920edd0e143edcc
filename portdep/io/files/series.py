"""One file's prices or returns, with a line that says how they were read."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from portdep._core.arrays import Floats, Ints
from portdep._core.errors import InputError
from portdep._core.text import count, day, listing
from portdep.io.files.columns import Columns, choose_columns
from portdep.io.files.dates import parse_dates
from portdep.io.files.grid import Grid, check_cells
from portdep.io.files.layout import Located, lines, locate
from portdep.io.files.meaning import check_not_one_quote, meaning_of
from portdep.io.files.numbers import Numbers, parse_numbers
from portdep.io.files.options import DATE_ORDERS, DECIMALS, LAYOUTS, VALUES, Options
from portdep.io.files.words import spellings_merged

# What Kenneth French's library, CRSP and others write for a missing value.
_MISSING_CODES = [-99.99, -999.0, -9999.0, -99.0, -88.0, -77.0, -66.0]
_DATE_FORMS = DATE_ORDERS | {"named": "with month names", "numbered": "as numbers"}


@dataclass(frozen=True)
class FileContents:
    """Prices, yields or decimal simple returns, oldest first. `meaning` is a key of `VALUES`."""

    table: pd.DataFrame
    meaning: str
    how: str
    skipped: list[str]


def _numbers(table: Located, columns: Columns, rows: Ints, options: Options) -> Numbers:
    def place(cell: int) -> str:
        row, column = divmod(cell, len(columns.positions))
        return f"Line {rows[row] + 1}, column {columns.field or columns.names[column]!r}"

    labels = (table.date_column, columns.ticker_column)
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


def _respelled(tickers: "pd.Series[str]", dates: pd.DatetimeIndex) -> "pd.Series[str]":
    """Merge spellings of a ticker, unless two share a date. Case can matter, as in RDSa."""
    merged = spellings_merged(tickers)
    if merged.nunique() == tickers.nunique():
        return tickers
    return tickers if pd.MultiIndex.from_arrays([dates, merged]).has_duplicates else merged


def _collapse(
    values: Floats, keys: Ints, rows: Ints, dates: pd.DatetimeIndex
) -> tuple[Floats, Ints, Ints]:
    """Sort rows by key, and merge those with one key if they agree.

    Gives the values, their keys, and the rows of the file that only repeated others.
    """
    order = np.argsort(keys, kind="stable")
    firsts = np.flatnonzero(np.r_[True, np.diff(keys[order]) != 0])
    distinct = keys[order[firsts]]
    repeats = np.sort(rows[np.delete(order, firsts)])
    if not (np.diff(order) > 0).all():  # A large table that is in order is not copied.
        values = values[order]
    if not len(repeats):
        return values, distinct, repeats
    high = np.fmax.reduceat(values, firsts)
    low = np.fmin.reduceat(values, firsts)
    clashes = distinct[(high > low).any(axis=1)]
    if len(clashes):
        same = np.flatnonzero(keys == clashes[0])
        raise InputError(
            f"{day(dates[same[0]])} has different values on {lines(rows[same])}. "
            "Keep the right one."
        )
    return high, distinct, repeats


def _arrange(
    values: Floats,
    dates: pd.DatetimeIndex,
    rows: Ints,
    columns: Columns,
    tickers: "pd.Series[str] | None",
) -> tuple[pd.DataFrame, Ints]:
    """A row per date and a column per asset, and the file's rows that only repeated others."""
    days = dates.unique().sort_values()
    day_codes = days.get_indexer(dates)
    if tickers is None:
        values, _, repeats = _collapse(values, day_codes, rows, dates)
        return pd.DataFrame(np.asfortranarray(values), days, columns.names, copy=False), repeats
    codes, names = pd.factorize(tickers)
    check_cells(len(days) * len(names))
    places = day_codes * len(names) + codes
    values, filled, repeats = _collapse(values, places, rows, dates)
    wide = np.full((len(days), len(names)), np.nan)
    wide.ravel()[filled] = values[:, 0]
    return pd.DataFrame(wide, days, names, copy=False), repeats


def _how(grid: Grid, columns: Columns, date_order: str, decimal: str, meaning: str) -> str:
    """The choices that were made in reading a file, in words."""
    choices = [
        grid.remark,
        LAYOUTS[columns.layout],
        f"column {columns.field!r}" if columns.field else "",
        f"dates {_DATE_FORMS[date_order]}",
        DECIMALS[","] if decimal == "," else "",
        VALUES[meaning],
    ]
    return ", ".join(filter(None, choices))


def read_series(grid: Grid, name: str, options: Options) -> FileContents:
    """Read the first table of a grid. An asset that the file does not name is called `name`."""
    located = locate(grid)
    columns = choose_columns(located, name, options)
    grid = located.grid  # It may have been transposed.
    rows = located.rows
    skipped = located.skipped.copy()

    tickers = None
    if columns.ticker_column is not None:
        tickers = grid.column(columns.ticker_column, rows)
        unnamed = rows[tickers == ""]
        if len(unnamed) == len(rows):
            raise InputError("Its column of tickers is empty.")
        if len(unnamed):
            skipped.append(f"{count(len(unnamed), 'row')} with no ticker ({lines(unnamed)})")
        rows = rows[tickers != ""]
        tickers = tickers[tickers != ""]
    if columns.ignored:
        skipped.append(f"the text under {listing(columns.ignored)}")

    date_cells = grid.column(located.date_column, rows)
    dates, date_order = parse_dates(date_cells, located.date_pattern, options.date_order, tickers)
    if tickers is not None:
        tickers = _respelled(tickers, dates)

    numbers = _numbers(located, columns, rows, options)
    n_codes = _blank_missing_codes(numbers.values)
    if n_codes:
        skipped.append(f"{count(n_codes, 'code')} for a missing value, such as -99.99")
    if np.isnan(numbers.values).all():
        raise InputError("It has dates but no values.")
    table, repeats = _arrange(numbers.values, dates, rows, columns, tickers)
    if len(repeats):
        skipped.append(f"{count(len(repeats), 'repeated row')} ({lines(repeats)})")
    if columns.layout == "wide" and options.layout is None:
        check_not_one_quote(table)

    meaning = options.values
    if meaning is None:
        _check_percent_signs(numbers, rows)
        meaning = meaning_of(table, columns.field, bool(numbers.percent.any()))
    if meaning == "percent":
        table = table / 100
    elif meaning == "log":
        table = table.apply(np.expm1)
    how = _how(grid, columns, date_order, numbers.decimal, meaning)
    return FileContents(table, meaning, how, skipped)
