"""Notice one asset's quotes under headers in unknown words, which would pass for several assets."""

import numpy as np
import pandas as pd

from portdep._core.arrays import Floats
from portdep._core.errors import InputError
from portdep._core.text import listing
from portdep.data.frequency import row_name
from portdep.io.files.options import option

# One asset's quotes are four columns, with a few more such as the volume.
_MOST_QUOTE_COLUMNS = 9
_FEWEST_QUOTES = 10  # In fewer rows, four assets can look like quotes by chance.
_WIDEST_RANGE = 1.1  # On most days, the high is less than this times the low.
_UP_DAYS = (0.25, 0.75)  # The close is above the open about half the time.
_LEAST_VOLUME = 1000
_VOLUME_STEP = 0.12  # The median daily change in the logarithm. No price moves so much.


def _is_volume(series: Floats) -> bool:
    """Whether daily values are large whole numbers that jump about."""
    traded = series[series > 0]
    if len(traded) < _FEWEST_QUOTES or (traded % 1).any() or np.median(traded) < _LEAST_VOLUME:
        return False
    return bool(np.median(np.abs(np.diff(np.log(traded)))) > _VOLUME_STEP)


def _is_one_quote(four: Floats) -> bool:
    """Whether one column is always highest, one always lowest, and the other two keep crossing."""
    high = four.max(axis=1, keepdims=True)
    low = four.min(axis=1, keepdims=True)
    is_extreme = (four == high).all(axis=0) | (four == low).all(axis=0)
    inner = four[:, ~is_extreme]
    if inner.shape[1] != 2 or np.median(high - _WIDEST_RANGE * low) >= 0:
        return False
    fewest, most = _UP_DAYS
    return bool(fewest < np.mean(inner[:, 0] > inner[:, 1]) < most)


def check_not_one_quote(table: pd.DataFrame) -> None:
    """Refuse to take an open, high, low and close for four assets, or a volume for one."""
    if not 2 <= table.shape[1] <= _MOST_QUOTE_COLUMNS:
        return
    values = table.dropna().to_numpy()
    if len(values) < _FEWEST_QUOTES:
        return
    remedy = f"If all are assets: {option('layout', 'wide')} To name the close: {option('column')}"
    for start in range(table.shape[1] - 3):
        four = slice(start, start + 4)
        if values[:, four].min() >= 0 and _is_one_quote(values[:, four]):
            raise InputError(
                f"{listing(table.columns[four])} look like one asset's open, high, low and close. "
                + remedy
            )
    for name, series in zip(table.columns, values.T, strict=True):
        if row_name(table.index) == "day" and _is_volume(series):
            raise InputError(f"{name} looks like a volume, not a price. {remedy}")
