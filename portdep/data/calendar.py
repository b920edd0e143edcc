"""Put assets on one calendar, so that every return in a row covers the same interval.

A frequency's *level* is its place in `FREQUENCIES`: 0 is daily, and higher is coarser.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from portdep._core.arrays import Bools, Ints
from portdep._core.errors import InputError
from portdep._core.options import choose
from portdep._core.text import count, listing
from portdep.data.cases import cases_where, dates_of
from portdep.data.frequency import (
    FREQUENCIES,
    SATURDAY,
    SUNDAY,
    frequency_of,
    on_first_days,
    usual_step,
)
from portdep.data.notes import Case, note_on

_LEVELS = list(FREQUENCIES)
_DAILY = 0
_WEEKLY = 1
_MOST_CLOSED_WEEKS = 0.2  # As a share. With more, the data skips weeks, as fortnightly prices do.
_LONGEST_CLOSURE = np.timedelta64(11, "D")  # The Lunar New Year, with the weekends on both sides.
_RESTING_SHARE = 0.25  # Of the prices on an asset's busiest weekday. It allows for stray quotes.
# An asset is coarser than its table if it is sparse, and evenly so, which an illiquid one is not.
_SPARSE_SHARE = 0.75  # Of the rows in its life. Holidays cost far fewer than this leaves out.
_EVEN_RATIO = 1.5  # Of its long steps to its short ones, which are these quantiles:
_STEP_QUANTILES = (0.2, 0.8)
_UNDER_A_WEEK = 6  # Days.


@dataclass(frozen=True)
class Calendar:
    """The rows of a table on which returns end.

    Attributes
    ----------
    open_days : ndarray of bool
        The rows on which the market as a whole was open.
    ends : ndarray of int
        The last open row of each period, or -1 for a period that has none.
    periods : ndarray of int
        Each row's period, counted like `ends`.
    coarse : ndarray of bool
        The assets that have about one value per period, on whichever of its dates.
    too_coarse : ndarray of bool
        The assets that have fewer, and so have no returns at this frequency.
    """

    open_days: Bools
    ends: Ints
    periods: Ints
    coarse: Bools
    too_coarse: Bools
    notes: list[str]

    def periods_of(self, rows: Ints, assets: Ints) -> Ints:
        """The period whose return takes in each cell. After the last, it is `len(ends)`."""
        by_end = np.searchsorted(np.maximum.accumulate(self.ends), rows)
        return np.where(self.coarse[assets], self.periods[rows], by_end)


def lifespans(present: Bools) -> Ints:
    """The number of rows from each asset's first value to its last."""
    spans: Ints = len(present) - present.argmax(axis=0) - present[::-1].argmax(axis=0)
    return spans


def _short_closures(closed: Bools, dates: pd.DatetimeIndex) -> Bools:
    """The closed rows, less the stretches that are too long to be holidays."""
    stretches = np.flatnonzero(np.diff(closed, prepend=False, append=False)).reshape(-1, 2)
    times = dates.to_numpy()
    durations = times[stretches[:, 1] - 1] - times[stretches[:, 0]]
    short = closed.copy()
    for start, stop in stretches[durations > _LONGEST_CLOSURE]:
        short[start:stop] = False
    return short


def _open_days(present: Bools, dates: pd.DatetimeIndex) -> Bools:
    """The rows that are neither weekends nor holidays, by the assets that rest at weekends.

    A weekend is closed if any of them that is then listed has no price, and a weekday if most have
    none. Assets that trade all week have no vote, or coins could leave stocks with no Monday.
    """
    if present.all():
        return np.ones(len(dates), bool)
    listed = np.logical_or.accumulate(present) & np.logical_or.accumulate(present[::-1])[::-1]
    weekday = dates.day_of_week.to_numpy()
    per_weekday = np.array([present[weekday == day].sum(axis=0) for day in range(7)])
    rests = per_weekday < _RESTING_SHARE * per_weekday.max(axis=0)

    weekend = np.zeros(len(dates), bool)
    for day in (SATURDAY, SUNDAY):
        rows = weekday == day
        unpriced = listed[rows] & ~present[rows]
        weekend[rows] = unpriced[:, rests[day]].any(axis=1)

    voters = rests[SATURDAY] | rests[SUNDAY]
    holiday = 2 * present[:, voters].sum(axis=1) < listed[:, voters].sum(axis=1)
    if voters.any():
        holiday |= ~present.any(axis=1)
    return ~weekend & ~_short_closures(holiday, dates)


def _left_out(cases: Sequence[Case]) -> str:
    dates = np.unique(np.concatenate([dates_of(case).to_numpy() for case in cases]))
    return (
        f"Left out {count(len(dates), 'date')} on which the main market was closed. "
        "Returns run across them."
    )


def _level_of(step: float) -> int:
    return _LEVELS.index(frequency_of(step).name)


def _asset_levels(present: Bools, dates: pd.DatetimeIndex) -> Ints:
    """Each asset's own level. One with too few values to show a rhythm follows the table."""
    levels = np.full(present.shape[1], _level_of(usual_step(dates)))
    counts = present.sum(axis=0)
    sparse = counts < _SPARSE_SHARE * lifespans(present)
    for asset in np.flatnonzero(sparse & (counts >= 3)):
        steps = np.diff(dates.to_numpy()[present[:, asset]]) / np.timedelta64(1, "D")
        short, long = np.quantile(steps, _STEP_QUANTILES)
        usual = float(np.median(steps))
        if long < _EVEN_RATIO * short and usual > _UNDER_A_WEEK:
            levels[asset] = _level_of(usual)
    return levels


def _chosen_level(levels: Ints, names: pd.Index, frequency: str | None) -> tuple[int, list[str]]:
    """The level of the returns, and a note if the coarsest assets decide it or are left empty."""
    finest = int(levels.min())
    coarsest = int(levels.max())
    slowest = names[levels == coarsest]
    if frequency is None:
        if finest == coarsest:
            return coarsest, []
        reason = f"that is all there is for {listing(slowest)}"
        return coarsest, [f"Returns are {_LEVELS[coarsest]}, because {reason}."]

    level = _LEVELS.index(choose(FREQUENCIES, frequency, "frequency").name)
    if finest > level:
        raise InputError(f"The data is {_LEVELS[finest]}, so it has no {frequency} returns.")
    if coarsest <= level:
        return level, []

    def no_returns(cases: Sequence[Case]) -> str:
        assets = listing(case.assets[0] for case in cases)
        return f"No {frequency} returns for {assets}, which is {cases[0].detail}."

    notes = []
    for coarser in range(level + 1, coarsest + 1):
        cases = [Case((name,), detail=_LEVELS[coarser]) for name in names[levels == coarser]]
        notes += note_on(cases, no_returns)
    return level, notes


def _up_to_stamps(stamped: Bools, dates: pd.DatetimeIndex, periods: Ints, level: int) -> Bools:
    """The rows up to the date in each period on which the coarse series were observed."""
    if on_first_days(dates[stamped], FREQUENCIES[_LEVELS[level]]):
        return np.ones(len(dates), bool)
    last_stamp = np.full(periods[-1] + 1, len(dates))
    last_stamp[periods[stamped]] = np.flatnonzero(stamped)
    return np.arange(len(dates)) <= last_stamp[periods]


def _holidays(empty: Bools, level: int) -> Bools:
    """Which periods with no row are holidays. The others are gaps, which no return crosses.

    A market can be shut for a day, or now and then for one week, but not for a month.
    """
    if level == _DAILY:
        return empty
    if level > _WEEKLY or empty.mean() > _MOST_CLOSED_WEEKS:
        return np.zeros(len(empty), bool)
    padded = np.r_[True, empty, True]
    return np.asarray(empty & ~padded[:-2] & ~padded[2:])


def calendar_of(table: pd.DataFrame, frequency: str | None) -> Calendar:
    """The calendar of prices or returns, at the given frequency or the coarsest of any asset."""
    dates = table.index
    rows = np.arange(len(table))
    no_assets = np.zeros(table.shape[1], bool)
    if not isinstance(dates, pd.DatetimeIndex):
        if frequency is not None:
            raise InputError("The rows have no dates, so their frequency cannot be changed.")
        return Calendar(np.ones(len(table), bool), rows, rows, no_assets, no_assets, [])

    present = ~np.isnan(table.to_numpy())
    levels = _asset_levels(present, dates)
    level, notes = _chosen_level(levels, table.columns, frequency)
    daily = levels == _DAILY
    is_open = _open_days(present[:, daily], dates) if daily.any() else present.any(axis=1)
    left_out = cases_where(present[~is_open] & daily, table.columns, dates[~is_open])
    notes += note_on(left_out, _left_out)
    if level == _DAILY and frequency is None:
        periods = np.cumsum(is_open) - is_open
        return Calendar(is_open, rows[is_open], periods, no_assets, no_assets, notes)

    ordinals = dates.to_period(FREQUENCIES[_LEVELS[level]].period).asi8
    periods = ordinals - ordinals[0]
    coarse = (levels == level) & ~daily
    stamped = present[:, coarse].any(axis=1)
    can_end = is_open & _up_to_stamps(stamped, dates, periods, level)
    if levels.min() < level:
        can_end &= present[:, levels < level].any(axis=1)
    ends = np.full(periods[-1] + 1, -1)
    ends[periods[stamped]] = rows[stamped]
    ends[periods[can_end]] = rows[can_end]  # The finer series have the last word.

    kept = ~_holidays(ends < 0, level)
    renumbered: Ints = np.cumsum(kept) - kept
    return Calendar(is_open, ends[kept], renumbered[periods], coarse, levels > level, notes)
