"""From the data options to a table of returns."""

from pathlib import Path

import pandas as pd

import portdep
from portdep.prices.window import between


def load(files: tuple[Path, ...], start: str | None, end: str | None) -> pd.DataFrame:
    """The returns of the files, or of the sample."""
    returns = portdep.read_returns(files[0]) if files else portdep.to_returns(portdep.sample_prices())
    return between(returns, start, end)
