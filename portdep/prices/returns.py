"""From prices to returns."""

from typing import Any

import numpy as np
import pandas as pd

from portdep.arrays import Table
from portdep.errors import choose
from portdep.prices.checks import as_table
from portdep.prices.notes import notes_of, with_notes

KINDS: dict[str, Any] = {"simple": lambda ratio: ratio - 1, "log": np.log}


def to_returns(prices: Table, kind: str = "simple") -> pd.DataFrame:
    """Turn prices into returns. A missing price leaves the returns on both of its sides missing."""
    table = as_table(prices, "prices")
    positive = table.where(table > 0)
    returns = choose(KINDS, kind, "kind of return")(positive / positive.shift()).iloc[1:]
    return with_notes(returns, notes_of(table))
