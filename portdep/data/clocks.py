"""Daily values that are stamped with a time of day."""

import numpy as np
import pandas as pd

from portdep._core.arrays import Bools, Ints
from portdep.data.frequency import SATURDAY, SUNDAY

_EVENING = 11  # The earliest hour in UTC at which a day starts, in New Zealand's summer.
_FRIDAY = 4


def trading_days(stamps: pd.DatetimeIndex, assets: Ints | None = None) -> pd.DatetimeIndex:
    """Drop the time, and keep the exchange's own day. `assets` numbers each stamp's asset.

    Midnight east of Greenwich is the evening before in UTC, so such weeks run from Sunday.
    """
    assets = np.zeros(len(stamps), int) if assets is None else assets
    is_evening = (stamps.hour >= _EVENING) & (stamps.minute % 30 == 0)
    on_sunday = assets[is_evening & (stamps.day_of_week == SUNDAY)]
    late_in_week = assets[is_evening & stamps.day_of_week.isin([_FRIDAY, SATURDAY])]
    is_eve = is_evening & np.isin(assets, np.setdiff1d(on_sunday, late_in_week))
    return stamps.normalize() + is_eve.astype("timedelta64[D]")


def is_staggered(stamps: pd.DatetimeIndex, present: Bools) -> bool:
    """Whether days have several rows only because the assets, the columns, close at other hours."""
    days = stamps.normalize()
    if days.nunique() == stamps.nunique():
        return False
    return all(days[rows].is_unique for rows in present.T)


def on_whole_days(table: pd.DataFrame) -> pd.DataFrame:
    """A staggered table with one row for each day. Any other table is returned as it is."""
    stamps = table.index
    if not isinstance(stamps, pd.DatetimeIndex) or stamps.is_normalized:
        return table
    present = table.notna().to_numpy()
    if not is_staggered(stamps, present):
        return table
    rows, assets = np.nonzero(present)
    day_codes, days = trading_days(stamps[rows], assets).factorize(sort=True)
    values = np.full((len(days), table.shape[1]), np.nan, order="F")
    values[day_codes, assets] = table.to_numpy()[rows, assets]
    return pd.DataFrame(values, pd.Index(days, name=stamps.name), table.columns, copy=False)
