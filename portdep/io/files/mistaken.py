"""Say what a file is, when it is not a history."""

import numpy as np
import pandas as pd
import pyarrow as pa

from portdep._core.errors import InputError
from portdep._core.text import listing
from portdep.io.files import words
from portdep.io.files.grid import Grid
from portdep.io.files.matrix import kind_in
from portdep.io.files.numbers import is_number
from portdep.io.files.options import option
from portdep.io.files.sources import NotHereError

_CORNER = 40  # Rows and columns. So much of a table shows what it is.
_FEWEST_DATES = 3  # A holding can have a lot or two, each with its date. A history has more rows.
_AS_WEIGHTS = "Give it as the weights, beside a file of prices."


def _corner(grid: Grid) -> list[list[str]]:
    """The first rows that have several cells, from the first column that is in use."""
    rows = np.flatnonzero(grid.filled > 1)[:_CORNER]
    columns = [
        column
        for column in range(min(grid.width, _CORNER))
        if any(grid.take(rows, [column]).to_pylist())
    ]
    return [grid.take([row], columns).to_pylist() for row in rows] if columns else []


def _holding_headers(headers: list[str]) -> list[str]:
    return [header for header in headers if words.key(header) in words.OF_A_HOLDING]


def _lists_holdings(rows: list[list[str]]) -> bool:
    """Whether a row is a header of holdings, or most rows are a ticker with numbers."""
    if any(_holding_headers(row) for row in rows):
        return True
    named = [row for row in rows if words.is_ticker(row[0]) and row[0][:1].isalpha()]
    return sum(bool(is_number(pa.array(row)).any()) for row in named) > len(rows) / 2


def without_dates(grid: Grid) -> NotHereError:
    """The refusal of a grid that has no dates."""
    kind = kind_in(grid)
    if kind == "distance":
        return NotHereError("It is a distance matrix, not a history. Give prices or returns.")
    if kind is not None:
        return NotHereError(
            f"It is a {kind} matrix, not a history of prices or returns. To read it as a matrix, "
            f"give the number of rows behind it. {option('n_obs')}"
        )
    if _lists_holdings(_corner(grid)):
        return NotHereError(
            f"No column of dates was found, and it looks like holdings. {_AS_WEIGHTS}"
        )
    return NotHereError(
        "No column of dates was found. Each row of data needs a date, such as 2024-01-31."
    )


def with_few_dates(grid: Grid, error: InputError) -> NotHereError:
    """The refusal of a grid whose one or two dates may be only those of its titles."""
    if any(_holding_headers(row) for row in _corner(grid)):
        return NotHereError(f"It looks like holdings, not a history of prices. {_AS_WEIGHTS}")
    return NotHereError(str(error))


def repeats_tickers(dates: "pd.Series[str]", tickers: "pd.Series[str]") -> bool:
    """Whether most tickers come on most dates. Lots have dates too, but few are bought on each."""
    n_pairs = len(set(zip(dates, tickers, strict=True)))
    n_tickers = tickers.nunique()
    return n_pairs > max(n_tickers, dates.nunique() * n_tickers / 2)


def check_not_holdings(
    headers: list[str], dates: "pd.Series[str]", tickers: "pd.Series[str]"
) -> None:
    """Refuse dated holdings, or trades, which have the shape of a long table of prices."""
    telling = _holding_headers(headers)
    if not telling:
        return
    has_prices = words.find(headers, words.QUOTE + words.RETURN) is not None
    has_history = tickers.value_counts().median() >= _FEWEST_DATES
    if words.find(headers, words.TRADE) is not None:
        what = "trades"
    elif has_prices and has_history and repeats_tickers(dates, tickers):
        return
    else:
        what = "holdings"
    raise NotHereError(
        f"It looks like {what}, not a history of prices, since it has {listing(telling, 3)}. "
        f"Holdings are given as the weights. If it does have a history: {option('column')}"
    )


def check_several_dates(table: pd.DataFrame) -> None:
    """Refuse many assets on one date."""
    if len(table) == 1 and table.shape[1] > 1:
        raise InputError(
            f"There are values for one date only, as in holdings. If so: {_AS_WEIGHTS}"
        )
