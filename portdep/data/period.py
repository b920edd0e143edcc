"""Choose rows by date. A return is chosen only if all of its trading days lie in the period."""

import re
from contextlib import suppress
from datetime import date

import numpy as np
import pandas as pd

from portdep._core.arrays import Bools
from portdep._core.errors import InputError
from portdep._core.text import day
from portdep.data.frequency import SATURDAY, frequency_of, on_first_days, row_name, usual_step
from portdep.data.notes import Case, note_on

When = str | date | None

_YEAR_FIRST = re.compile(r"[12]\d{3}(-\d\d?){0,2}")  # No other order: 01/02/2020 is ambiguous.
_LENGTH = re.compile(r"(?P<count>\d{1,3}) ?(?P<unit>[ymwd])")
_UNITS = {
    "y": pd.DateOffset(years=1),
    "m": pd.DateOffset(months=1),
    "w": pd.DateOffset(weeks=1),
    "d": pd.DateOffset(days=1),
}
_DAY = pd.Timedelta(days=1)
_DAYS_IN_A_MONTH = 365.25 / 12
_MONTH_END_DAYS = 4  # A month's last trading day is at most this long before its last day.


def span(period: object) -> tuple[When, When]:
    """The start and end in a pair, or in "START:END". A date alone is both, and "3m" ends now."""
    if isinstance(period, tuple | list):
        if len(period) != 2:
            raise InputError(f"A period is a start and an end, not {period!r}.")
        return period[0], period[1]
    if isinstance(period, date):
        return period, period
    start, colon, end = (part.strip() for part in str(period).partition(":"))
    is_length = _counted_back(start, pd.Timestamp.now()) is not None
    return start, (end if colon or is_length else start)


def _bound(when: When, last: bool) -> pd.Timestamp | None:
    """The first or last instant of a year, a month or a day."""
    if when is None or when == "":
        return None
    text = when.strftime("%Y-%m-%d") if isinstance(when, date) else str(when).strip()
    if _YEAR_FIRST.fullmatch(text):
        with suppress(ValueError):  # No such month or day.
            period = pd.Period(text)
            return period.end_time.floor("s") if last else period.start_time
    raise InputError(
        f"{text!r} is not a date. Write it year first: 2020, 2020-03 or 2020-03-16. To count "
        "back, write 3y, 6m, 4w, 10d or ytd."
    )


def _counted_back(when: When, latest: pd.Timestamp) -> pd.Timestamp | None:
    """The first day of a length such as "3y" that ends on `latest`. None if it is no length."""
    text = str(when).strip().lower()
    if text == "ytd":
        return pd.Timestamp(latest.year, 1, 1)
    length = _LENGTH.fullmatch(text)
    if length is None:
        return None
    offset = int(length["count"]) * _UNITS[length["unit"]]
    return latest.normalize() - offset + _DAY


def limits(
    start: When, end: When, latest: pd.Timestamp | None = None
) -> tuple[pd.Timestamp | None, pd.Timestamp | None]:
    """The first and the last instant of a period.

    A length such as "3y" counts back from `latest`, which is today by default. A start counts back
    from the end instead, if that is an earlier date.
    """
    latest = pd.Timestamp.now() if latest is None else latest
    after_end = _counted_back(end, latest)
    last = _bound(end, last=True) if after_end is None else after_end - pd.Timedelta(seconds=1)
    if after_end is None and last is not None:
        latest = min(latest, last)
    since = _bound(start, last=False) if _counted_back(start, latest) is None else None
    if since is not None and after_end is None and last is not None and since > last:
        raise InputError(f"The period is reversed: the start, {start}, is after the end, {end}.")
    return since or _counted_back(start, latest), last


def months_before(today: date, months: int) -> date:
    """The same day of an earlier month, or its last day if this is a month's end."""
    moment = pd.Timestamp(today)
    earlier = moment - pd.DateOffset(months=months)
    if moment.days_in_month - moment.day < _MONTH_END_DAYS:
        earlier += pd.offsets.MonthEnd(0)
    return earlier.date()


def spans(dates: pd.Index) -> tuple[pd.DatetimeIndex, pd.DatetimeIndex]:
    """The first and the last day that each row's return covers."""
    if not isinstance(dates, pd.DatetimeIndex):
        raise InputError("The rows have no dates, so a start or an end cannot be applied.")
    step = usual_step(dates)
    frequency = frequency_of(step)
    if frequency.name == "daily":
        return dates, dates
    days = dates.normalize()
    is_weekly = frequency.name == "weekly"
    length = pd.DateOffset(months=round(step / _DAYS_IN_A_MONTH))
    if is_weekly:
        length = pd.DateOffset(weeks=round(step / 7))
    if on_first_days(days, frequency):
        return days, days + length - _DAY
    closes = days
    if not is_weekly and np.median(days.days_in_month - days.day) <= _MONTH_END_DAYS:
        closes = days + pd.offsets.MonthEnd(0)
    # A row begins after the one before it, unless it is the first or rows are missing between.
    firsts = (closes + _DAY - length).to_numpy(copy=True)
    firsts[1:] = np.maximum(firsts[1:], (closes[:-1] + _DAY).to_numpy())
    return pd.DatetimeIndex(np.minimum(firsts, days.to_numpy())), days


def _trades(first: pd.Timestamp, last: pd.Timestamp, open_days: pd.Index | None) -> bool:
    """Whether any of these days is a trading day. Beyond `open_days`, a weekday is taken as one."""
    days = pd.date_range(first, last.normalize())
    is_new_year = days.day_of_year == 1
    trading = (days.day_of_week < SATURDAY) & ~is_new_year
    if isinstance(open_days, pd.DatetimeIndex):
        known = open_days.normalize()
        trading = np.where((days >= known[0]) & (days <= known[-1]), days.isin(known), trading)
    return bool(trading.any())


def _chosen(
    dates: pd.Index, start: When, end: When, open_days: pd.Index | None
) -> tuple[Bools, dict[int, str]]:
    """The rows that lie wholly in the period, and the reason for each that lies partly in it."""
    firsts, lasts = spans(dates)
    first, last = limits(start, end, lasts[-1])
    whole = np.ones(len(dates), bool)
    partial = {}
    if first is not None:
        whole &= lasts >= first
        for row in np.flatnonzero(whole & (firsts < first)).tolist():
            if _trades(firsts[row], first - _DAY, open_days):
                whole[row] = False
                partial[row] = f"begins before {day(first)}"
    if last is not None:
        whole &= firsts <= last
        for row in np.flatnonzero(whole & (lasts > last)).tolist():
            if _trades(last.normalize() + _DAY, lasts[row], open_days):
                whole[row] = False
                if _trades(firsts[row], last, open_days):
                    partial[row] = f"runs past {day(last.normalize())}"
    return whole, partial


def within(
    table: pd.DataFrame, start: When, end: When, open_days: pd.Index | None = None
) -> tuple[pd.DataFrame, list[str]]:
    """The returns from `start` to `end`, and a note on each week or month that they cut through.

    Such a row is left out, since a part of it would count as a whole in annualised figures.
    `open_days` are the trading days, where daily data shows them.
    """
    if limits(start, end) == (None, None):
        return table, []
    dates = table.index
    whole, partial = _chosen(dates, start, end, open_days)
    if not whole.any():
        what = f"No whole {row_name(dates)} lies" if partial else "No rows lie"
        raise InputError(
            f"{what} between {start or 'the start'} and {end or 'the end'}. "
            f"The data runs from {day(dates[0])} to {day(dates[-1])}."
        )
    first_row, last_row = np.flatnonzero(whole)[[0, -1]]
    notes = []
    for row, reason in partial.items():
        beside = first_row if row < first_row else last_row  # The note stays while this row does.
        text = f"Left out the {row_name(dates)} dated {day(dates[row])}, which {reason}."
        notes += note_on([Case((), dates[[beside]], text)], lambda cases: cases[0].detail)
    return table.iloc[first_row : last_row + 1], notes


def between(table: pd.DataFrame, start: When, end: When) -> pd.DataFrame:
    """The returns from `start` to `end`, both included."""
    return within(table, start, end)[0]
