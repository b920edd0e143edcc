"""Arrange a table's values with a row per date and a column per asset."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from portdep._core.arrays import Floats, Ints
from portdep._core.errors import InputError
from portdep._core.text import day
from portdep.io.files.columns import Columns
from portdep.io.files.grid import check_cells
from portdep.io.files.layout import Located, lines
from portdep.io.files.numbers import matches
from portdep.io.files.options import option
from portdep.io.files.stamps import MOST_REPEATED
from portdep.io.files.words import spellings_merged


@dataclass(frozen=True)
class DatedValues:
    """Values with the date of each row, and its ticker if the columns are not the assets.

    The dates and tickers are indexed by their rows in the file.
    """

    values: Floats
    dates: "pd.Series[str]"
    pattern: str
    tickers: "pd.Series[str] | None"


def _stacked(table: Located, columns: Columns, values: Floats) -> DatedValues:
    """Columns that have dates of their own, one under another as in a long table."""
    dates = pd.concat([table.column(position) for position in columns.dated_by])
    tickers = pd.Series(np.repeat(columns.names, len(values)), dates.index, dtype="str")
    stacked = values.reshape(-1, 1, order="F")
    is_dated = matches(pa.array(dates), table.date_pattern)
    # A spreadsheet pads a short history with zeros under blank dates.
    stray = np.flatnonzero(~is_dated & (np.abs(stacked[:, 0]) > 0))
    if len(stray):
        raise InputError(
            f"Line {dates.index[stray[0]] + 1}: {tickers.iloc[stray[0]]} has a value but no date. "
            "Correct it, or remove it."
        )
    return DatedValues(stacked[is_dated], dates[is_dated], table.date_pattern, tickers[is_dated])


def dated_values(table: Located, columns: Columns, values: Floats) -> DatedValues:
    """The values of the chosen columns, with the cells that date and name them."""
    if columns.dated_by:
        return _stacked(table, columns, values)
    tickers = None if columns.ticker_column is None else table.column(columns.ticker_column)
    return DatedValues(values, *table.date_cells(), tickers)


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
        remedy = "Keep the right one."
        if len(repeats) > max(1, MOST_REPEATED * len(rows)):
            remedy = (
                f"If the rows are of several assets, name their column. {option('ticker_column')}"
            )
        raise InputError(
            f"{day(dates[same[0]])} has different values on {lines(rows[same])}. {remedy}"
        )
    return high, distinct, repeats


def arrange(
    cells: DatedValues, dates: pd.DatetimeIndex, columns: Columns
) -> tuple[pd.DataFrame, Ints]:
    """A row per date and a column per asset, and the file's rows that only repeated others."""
    values = cells.values
    rows = cells.dates.index.to_numpy()
    days = dates.unique().sort_values()
    day_codes = days.get_indexer(dates)
    if cells.tickers is None:
        values, _, repeats = _collapse(values, day_codes, rows, dates)
        return pd.DataFrame(np.asfortranarray(values), days, columns.names, copy=False), repeats
    codes, names = pd.factorize(_respelled(cells.tickers, dates))
    check_cells(len(days) * len(names))
    places = day_codes * len(names) + codes
    values, filled, repeats = _collapse(values, places, rows, dates)
    wide = np.full((len(days), len(names)), np.nan)
    wide.ravel()[filled] = values[:, 0]
    return pd.DataFrame(wide, days, names, copy=False), repeats
