"""Read a file of holdings, or of sectors."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np
import pandas as pd

from portdep._core.errors import InputError
from portdep._core.text import count, listing
from portdep.data.capital import capital_of_values
from portdep.data.names import identifier_caution
from portdep.data.notes import with_notes
from portdep.io.files import holding_words as said
from portdep.io.files import words
from portdep.io.files.accounts import book_sheets, book_tables, names_several, position_tables
from portdep.io.files.currencies import check_one_currency
from portdep.io.files.layout import lines
from portdep.io.files.named_rows import LONGEST_QUOTED, NamedRows
from portdep.io.files.options import Options, option
from portdep.io.files.positions import AMOUNTS, MARKET_VALUES, UNITS, Positions, positions_of
from portdep.io.files.sources import File, name_of, naming, read_each
from portdep.io.files.statements import Sought, chosen, named_tables, two_columns, which_tables
from portdep.io.files.totals import agrees, cash_beside

_Found = TypeVar("_Found")
_UNLISTED_CASH = "Unlisted cash"
_FLAG = re.compile(r" \(--(ticker-column|column|table|separator|decimal|encoding|sheet)\)")
_SECTORS = Sought(
    "a sector", (said.SECTOR,), lambda table: next(iter(said.SECTOR.columns(table.header)), None)
)


def _read(
    source: File, sought: Sought, options: Options, read: Callable[[list[NamedRows]], _Found]
) -> Iterator[_Found]:
    """Read each sheet that has a header for what is sought, or else each of two columns."""
    return read_each(
        source,
        options,
        lambda grid: read(named_tables(grid, sought, options)),
        lambda grid: read(two_columns(grid, sought, options)),
    )


def _with_own_flags(text: str) -> str:
    """On the command line, --column is for the prices, and --weights-column for the holdings."""
    return _FLAG.sub(r" (--weights-\1)", text)


def _valued(values: "pd.Series[float]", stated: float | None) -> tuple[pd.DataFrame, list[str]]:
    """Weights and values, from which an analysis finds the stated capital again, and notes."""
    notes = []
    if stated is not None and not agrees(values.sum(), stated):
        rest = stated - values.sum()
        values = values.copy()
        values[_UNLISTED_CASH] = values.get(_UNLISTED_CASH, 0) + rest
        notes.append(f"Its stated total, {stated:,.2f}, is the capital, so {rest:,.2f} is cash.")
    capital = capital_of_values(values).value
    if stated is not None and not agrees(capital, stated):
        # Values with shorts and no cash would be measured against their larger side.
        return (values / stated).to_frame("weight"), notes
    return pd.DataFrame({"weight": values / capital, "value": values}), notes


def _skipped_row(row: int, ticker: str) -> str:
    return f"{lines([row])} ({ticker})" if 0 < len(ticker) < LONGEST_QUOTED else lines([row])


def _how(tables: list[NamedRows]) -> str:
    """Where in the file the holdings were found."""
    first = tables[0]
    places = [first.grid.remark] if first.grid.remark else []
    if first.title:
        places.append(f"column {first.title!r}")
    if len(tables) > 1:
        places.append(f"the tables at {lines([each.table.header_row for each in tables])}")
    return f" ({', '.join(places)})" if places else ""


def _left_out(name: str, tables: list[NamedRows], held: pd.Index) -> list[str]:
    """Notes on the rows that are no holdings, inside the tables and between or after them."""
    tickers = pd.concat([table.tickers for table in tables])
    skipped = [_skipped_row(row, tickers[row]) for row in np.setdiff1d(tickers.index, held)]
    notes = []
    if skipped:
        notes.append(
            f"Skipped in {name}, as totals, details or without a weight: {listing(skipped, 20)}."
        )
    read = [*tickers.index, *(each.table.header_row for each in tables)]
    others = np.setdiff1d(np.flatnonzero(tables[0].grid.filled > 2), read)
    if len(others):
        notes.append(f"Skipped in {name}, as other tables: {lines(others)}.")
    return notes


def _holdings(name: str, tables: list[NamedRows], positions: Positions) -> pd.DataFrame:
    """One row per ticker, with notes on how they were found."""
    rows, form, capital, reading_notes = positions
    held = words.spellings_merged(rows["ticker"])
    amounts = rows["amount"].groupby(held, sort=False).sum()
    if form == MARKET_VALUES:
        if capital is None:
            cash = cash_beside(tables, amounts.sum())
            capital = amounts.sum() + cash if cash else None
        holdings, capital_notes = _valued(amounts, capital)
    else:
        holdings = (amounts / UNITS[form]).to_frame("weight")
        capital_notes = []
    if any(said.SECTOR.columns(table.header) for table in tables):
        sectors = words.spellings_merged(rows["sector"])
        holdings["sector"] = sectors.mask(sectors.isin(said.NO_NAME)).groupby(held).first()

    size = count(len(amounts), "holding")
    total = f"{amounts.sum():,.2f}" if form == MARKET_VALUES else f"{holdings['weight'].sum():.1%}"
    notes = [f"Read {name}{_how(tables)}: {size} as {form}, which add up to {total}."]
    notes += capital_notes + [_with_own_flags(note) for note in reading_notes]
    notes += _left_out(name, tables, rows.index)
    repeated = held[held.duplicated()].unique()
    if len(repeated):
        notes.append(f"Added up the rows of {listing(repeated)}.")
    return with_notes(holdings, notes + identifier_caution(amounts.index))


def _added_up(parts: list[pd.DataFrame]) -> pd.DataFrame:
    """The holdings of several sheets as one book."""
    if any("value" not in part for part in parts):
        raise InputError(
            "Sheets are added up by their market values, and one of them gives only weights. "
            f"Name the column of values, or choose one sheet. {option('column')} {option('sheet')}"
        )
    rows = pd.concat(parts)
    by_ticker = rows.groupby(words.spellings_merged(rows.index.to_series()), sort=False)
    values = by_ticker["value"].sum()
    holdings, _ = _valued(values, None)
    if "sector" in rows:
        holdings["sector"] = by_ticker["sector"].first()
    notes = [note for part in parts for note in part.attrs["notes"]]
    return with_notes(holdings, [*notes, f"Added up {len(parts)} sheets, to {values.sum():,.2f}."])


def _book(source: File, options: Options) -> pd.DataFrame:
    searched = replace(options, sheet=None) if names_several(options.sheet) else options
    found = _read(source, AMOUNTS, searched, partial(position_tables, wanted=options.table))
    sheets = [book_tables(each, options.table) for each in book_sheets(list(found), options.sheet)]
    positions = [positions_of(tables) for tables in sheets]
    parts = list(map(partial(_holdings, name_of(source)), sheets, positions))
    if len(parts) == 1:
        return parts[0]
    book = _added_up(parts)
    check_one_currency(pd.concat([each.rows for each in positions]), sheets[0][0])
    return book


def read_holdings(
    source: File,
    *,
    column: str | None = None,
    ticker_column: str | None = None,
    table: str | int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> pd.DataFrame:
    r"""Read a portfolio: tickers with weights or market values, as in a fund's or a broker's file.

    Parameters
    ----------
    source : path or open file
        CSV, TSV, gzip, Excel or Parquet.
    column : str, optional
        The header of the weights. The default is a weight, else a market value, else quantity
        times price. Either column can also be given by its number, from 1.
    ticker_column : str, optional
        The header of the tickers. The default is a ticker, else an ISIN or CUSIP, else a name.
    table : str or int, optional
        Which of a file's tables: a number from 1, words of its title, several as "1,3", or "all".
        The default is to add up all that hold positions.
    decimal : {".", ","}, optional
        The decimal mark. The default is to tell it from the numbers.
    sheet : str, optional
        A workbook's sheet, if several have holdings. "all", or names such as "IRA,Joint", adds up.
    separator, encoding : str, optional
        As in `read_prices`.

    Returns
    -------
    DataFrame
        By ticker: ``weight`` as a fraction of the capital, and ``value`` and ``sector`` if the
        file has them. Lots of one ticker are added up. What a stated total has beyond the
        market values is a row of cash.

    Examples
    --------
    >>> from io import StringIO
    >>> file = StringIO("Symbol,Market value\nAAPL,$750\nXOM,$250\nTotal,$1000")
    >>> read_holdings(file)["weight"].to_dict()
    {'AAPL': 0.75, 'XOM': 0.25}
    """
    options = Options(
        column=column,
        ticker_column=ticker_column,
        table=None if table is None else str(table),
        separator=separator,
        decimal=decimal,
        encoding=encoding,
        sheet=sheet,
    )
    try:
        with naming(source):
            return _book(source, options)
    except InputError as error:
        raise InputError(_with_own_flags(str(error))) from None


def _sectors(tables: list[NamedRows]) -> "pd.Series[str]":
    tickers = pd.concat([table.column(table.ticker_column) for table in tables])
    labels = pd.concat([table.column(table.value_column) for table in tables])
    pairs = pd.DataFrame({"ticker": tickers, "sector": words.spellings_merged(labels)})
    has_blank = pairs.isin(said.NO_NAME).any(axis=1)
    sectors = pairs[~has_blank].drop_duplicates().set_index("ticker")["sector"]
    repeated = sectors.index[sectors.index.duplicated()]
    if len(repeated):
        problem = f"It gives more than one sector for {listing(repeated)}."
        raise which_tables(tables, problem) if len(tables) > 1 else InputError(problem)
    return sectors


def read_sectors(
    source: File,
    *,
    column: str | None = None,
    ticker_column: str | None = None,
    table: str | int | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> "pd.Series[str]":
    r"""Read a table of tickers and their sectors. A holdings file with sectors will do.

    Parameters
    ----------
    source : path or open file
        CSV, TSV, gzip, Excel or Parquet.
    column : str, optional
        The header of the sectors. The default is a sector, else an industry, asset class or group.
    ticker_column, table, separator, encoding : str, optional
        As in `read_holdings`.
    sheet : str, optional
        The name of a workbook's sheet. The default is the first visible one that has sectors.

    Returns
    -------
    Series
        The sector of each ticker that has one.

    Examples
    --------
    >>> from io import StringIO
    >>> file = StringIO("Symbol,Security,GICS Sector\nXOM,Exxon Mobil,Energy\nKO,Coca-Cola,Staples")
    >>> read_sectors(file)["XOM"]
    'Energy'
    """
    options = Options(
        column=column,
        ticker_column=ticker_column,
        table=None if table is None else str(table),
        separator=separator,
        encoding=encoding,
        sheet=sheet,
    )

    def read(named: list[NamedRows]) -> "pd.Series[str]":
        return _sectors(chosen(named, options.table or "all"))

    try:
        with naming(source):
            return next(_read(source, _SECTORS, options, read))
    except InputError as error:
        raise InputError(_FLAG.sub("", str(error))) from None  # Those flags are for the prices.
