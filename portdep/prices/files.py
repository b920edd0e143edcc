"""Read a wide CSV of prices."""

from os import PathLike

import pandas as pd

from portdep.errors import InputError
from portdep.prices.checks import as_table
from portdep.prices.returns import to_returns


def read_prices(path: str | PathLike[str]) -> pd.DataFrame:
    """Read a CSV, or a gzip of one, with dates in its first column and an asset in each other."""
    try:
        names = pd.read_csv(path, header=None, nrows=1, dtype=str, na_filter=False).iloc[0, 1:]
        table = pd.read_csv(path, index_col=0)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path}: {error}") from None
    return as_table(table.set_axis(list(names), axis=1), "prices")


def read_returns(path: str | PathLike[str]) -> pd.DataFrame:
    """Read prices, and give their simple returns."""
    return to_returns(read_prices(path))
