"""Cells of text as dates.

pandas guesses month first and reads integers as 1970, so the order and the form are settled here.
"""

import re
from datetime import date
from typing import TypeAlias

import numpy as np
import pandas as pd

from portdep._core.arrays import Bools, Ints
from portdep._core.errors import InputError
from portdep.data.clocks import is_staggered, trading_days
from portdep.io.files.months import month_numbers, month_word
from portdep.io.files.options import option

_Texts: TypeAlias = "pd.Series[str]"  # Indexed by their rows in the file.
_Stamps: TypeAlias = "pd.Series[pd.Timestamp]"
_Durations: TypeAlias = "pd.Series[pd.Timedelta]"

_TIME = r"[T ,]+\d\d?:\d\d"
_CLOCK = (
    r"[T ,]+(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?"
    r" ?(?P<half>[AaPp])?(?:\.?[Mm]\.?)?"
    r" ?(?:Z|[A-Z]{3,4})?(?:(?P<zone_hour>[-+]\d\d):?(?P<zone_minute>\d\d)?)?$"
)

_YEAR = r"(1[89]|2[01])\d\d"
# The alphabets, from Latin to Vietnamese. Unicode's own class of letters is slow to compile.
_LETTERS = r"A-Za-z\x{C0}-\x{1FFF}"
WORD = rf"[{_LETTERS}][{_LETTERS}.]{{2,}}"
SPELLED = (
    rf"^'?({WORD}(-feira)?,? )?("  # A weekday may come first.
    rf"\d{{1,4}}( ?[-/年년] ?|\. ?)\d\d?( ?[-/月월] ?|\. ?)\d{{1,4}}[日일.]?"  # 31.01.2024
    rf"|\d{{1,4}}(?i:st|nd|rd|th|er|\.)?( de |[- /])?{WORD}( de |[- /,]*)\d{{1,4}}\.?"  # 1 Jan 2024
    rf"|{WORD}( de |[- /])(\d\d?(?i:st|nd|rd|th)?[-, /]+)?\d{{2,4}}"  # Jan 31, 2024
    rf"|{_YEAR}([-/mM]\d\d?|[- ]?[qQ][1-4]|年\d\d?月|[- ]{WORD})|\d\d?/{_YEAR}"  # 2024-01, 01/2024
    rf"|[qQ][1-4][- ]{_YEAR}"
    rf")(.?[гr]\.| ?\([^\d()]+\))?({_TIME}.*)?$"  # A word for the year, or a weekday, may follow.
)
CLOCK_ALONE = r"^\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[A-Za-z]{1,4}){0,2}$"
# Numbers that can be dates.
_COMPACT_DAY = rf"^{_YEAR}[01]\d[0-3]\d(\.0)?$"  # 20240131
_COMPACT_MONTH = rf"^{_YEAR}(0[1-9]|1[0-2])$"  # 202401
UNIX_TIME = r"^[1-9]\d{8,9}(\d{3}){0,3}(\.0)?$"  # In seconds, down to nanoseconds.
_SERIAL_DAY = r"^[2-6]\d{4}(\.\d+)?$"  # A spreadsheet's count of days.
YEAR_ALONE = rf"^{_YEAR}(\.0)?$"
COMPACT_TIME = r"^([12]\d{3})(\d\d)(\d\d)[ T]+(\d\d):?(\d\d):?(\d\d)$"  # 20240131 160000
NUMBERED = [_COMPACT_DAY, COMPACT_TIME, _COMPACT_MONTH, UNIX_TIME, _SERIAL_DAY, YEAR_ALONE]

_UNIX_DIGITS = 10  # Unix time in seconds has at most this many.
_SERIAL_DAY_OF_1970 = 25569
_SECONDS_IN_DAY = 86400
_YEARS = (1700, 2200)  # A year outside these is a slip or another number.
_TAIWAN_EPOCH = 1911  # Taiwan's exchange writes 113 for 2024,
_THAI_EPOCH = -543  # and Thailand's 2567.

# With day and month swapped, steps of a day alternate with jumps of most of a year.
_MOST_UNEVEN = 12  # The longest step of a regular series, over its shortest.
_FAR_LONGER = 3  # Days that are read as two-digit years stretch the period by more than this.
_INTRADAY = 0.3  # Two times a day make half the rows repeat a day. A few strays make far fewer.


def _parts(text: str, months: dict[str, int]) -> tuple[int, int, int, str]:
    """A date's three numbers, and what its spelling shows of their order.

    They are year, month and day if that is "ymd" or "named", and as written if it is "open".
    """
    digits = re.findall(r"\d+", text)
    numbers = [int(number) for number in digits]
    word = month_word(text) if len(numbers) < 3 else ""
    if word and numbers:
        month = months.get(word, 0)
        if len(numbers) == 1:
            return numbers[0], month, 1, "named"
        if len(digits[0]) == 4:
            return numbers[0], month, numbers[1], "named"
        return numbers[1], month, numbers[0], "named"
    if len(numbers) == 2 and "q" in text.lower():
        return max(numbers), 3 * min(numbers), 1, "ymd"
    if len(numbers) == 2:
        return max(numbers), min(numbers), 1, "ymd"
    if len(numbers) != 3:
        return 0, 0, 0, "ymd"  # Not a date.
    return numbers[0], numbers[1], numbers[2], "ymd" if len(digits[0]) == 4 else "open"


def _western(years: Ints) -> Ints:
    """Years in full, and in the Western count."""
    if np.median(years) // 100 == 1:
        return years + _TAIWAN_EPOCH
    if (years // 100 == 25).all():
        return years + _THAI_EPOCH
    next_year = date.today().year % 100 + 1
    century = np.where(years <= next_year, 2000, 1900)
    return np.where(years < 100, century + years, years)


def _assemble(parts: pd.DataFrame, order: str) -> _Stamps:
    """The dates, or NaT, with `order` applied wherever the spelling left it open."""
    numbers = parts[["first", "second", "third"]].to_numpy()
    reordered = numbers[:, [order.index(letter) for letter in "ymd"]]
    is_open = (parts["order"] == "open").to_numpy()
    year, month, day = np.where(is_open[:, None], reordered, numbers).T
    year = _western(year)
    earliest, latest = _YEARS
    in_range = (month <= 12) & (day <= 31) & (year > earliest) & (year < latest)
    compact = pd.Series(np.where(in_range, year * 10000 + month * 100 + day, 0), parts.index)
    return pd.to_datetime(compact.astype(str), format="%Y%m%d", errors="coerce")


def _is_regular(dates: _Stamps) -> bool:
    steps = np.diff(np.sort(dates.to_numpy().astype(np.int64)))
    return len(steps) < 2 or bool(steps.max() <= _MOST_UNEVEN * steps.min())


def _span(dates: _Stamps) -> int:
    return int(np.ptp(dates.to_numpy().astype(np.int64)))


def _cited(cells: _Texts, place: int) -> str:
    return f"Line {cells.index[place] + 1}: {cells.iloc[place]!r}"


def _order(parts: pd.DataFrame, texts: _Texts) -> str:
    """The one order in which the cells are all dates, and evenly spaced ones."""
    readings = {order: _assemble(parts, order) for order in ("dmy", "mdy", "ymd")}
    faults = {order: int(dates.isna().sum()) for order, dates in readings.items()}
    fewest = min(faults.values())
    orders = [order for order in readings if faults[order] == fewest]
    if fewest or len(orders) == 1:
        return orders[0]
    if "ymd" in orders:  # The years have two digits.
        if _FAR_LONGER * _span(readings["ymd"]) < _span(readings[orders[0]]):
            return "ymd"
        orders.remove("ymd")
    first = int((parts["order"] == "open").argmax())
    has_dots = "." in texts.iloc[first]  # Such dates are day first wherever they are used.
    if len(orders) == 1 or has_dots or readings["dmy"].equals(readings["mdy"]):
        return orders[0]
    regular = [order for order in orders if _is_regular(readings[order])]
    if len(regular) == 1:
        return regular[0]
    raise InputError(
        f"{_cited(texts, first)} could be day first or month first, and no other date "
        f"tells. {option('date_order', 'dmy', 'mdy')}"
    )


def _unswapped(parts: pd.DataFrame, order: str) -> _Stamps:
    """The dates, with any that a spreadsheet in another locale swapped put right.

    It converts just the dates that it can read, those up to the 12th, and the wrong way round.
    """
    dates = _assemble(parts, order)
    converted = parts["order"] == "ymd"
    if not converted.any() or dates.hasnans or not ((dates.dt.day <= 12) == converted).all():
        return dates
    exchanged = parts.rename(columns={"second": "third", "third": "second"})
    swapped = dates.mask(converted, _assemble(exchanged, order))
    is_smoother = swapped.diff().abs().sum() < dates.diff().abs().sum()
    return swapped if is_smoother else dates


def _spelled(texts: _Texts, order: str | None) -> tuple[_Stamps, str]:
    if texts.str.fullmatch(r"[12]\d{3}-\d\d-\d\d").all():
        return pd.to_datetime(texts, format="%Y-%m-%d", errors="coerce"), "ymd"
    names = ["first", "second", "third", "order"]
    has_a_word = texts.str.count(r"\d+") < 3
    months = month_numbers({month_word(text) for text in texts[has_a_word]})
    parts = pd.DataFrame([_parts(text, months) for text in texts], texts.index, names)
    if not (parts["order"] == "open").any():
        return _assemble(parts, "ymd"), str(parts["order"].iloc[0])
    order = order or _order(parts, texts)
    return _unswapped(parts, order), order


def _numbered(cells: _Texts, pattern: str) -> _Stamps:
    numbers = cells.astype(float)
    if pattern == UNIX_TIME:
        extra_thousands = np.ceil((np.log10(numbers) - _UNIX_DIGITS) / 3).clip(0)
        seconds = numbers / 1000.0**extra_thousands
        return pd.Series(pd.to_datetime((seconds * 1000).round().astype(int), unit="ms"))
    if pattern == _SERIAL_DAY:
        seconds = (numbers * _SECONDS_IN_DAY).round().astype(int)
        return pd.to_datetime(seconds - _SERIAL_DAY_OF_1970 * _SECONDS_IN_DAY, unit="s")
    digits = numbers.astype(int).astype(str)
    first_day = {4: "0101", 6: "01", 8: ""}[len(digits.iloc[0])]  # Of a year, or of a month.
    return pd.to_datetime(digits + first_day, format="%Y%m%d", errors="coerce")


def without_time(cells: _Texts) -> _Texts:
    """Written dates, less any time of day."""
    return cells.str.replace(f"{_TIME}.*", "", regex=True)


def _time_of_day(cells: _Texts) -> tuple[_Durations, _Durations]:
    """The time on the clock, and the clock's offset from UTC."""
    codes, clocks = pd.factorize(cells.str.replace(rf"^.*?({_TIME}|$)", r"\1", regex=True))
    parts = pd.Series(clocks, dtype=object).str.extract(_CLOCK)
    half = parts.pop("half")
    parts = parts.astype(float).fillna(0)
    afternoon = np.where(half.isin(["p", "P"]), 12, 0)
    hour = parts["hour"].where(half.isna(), parts["hour"] % 12 + afternoon)
    clock = hour * 3600 + parts["minute"] * 60 + parts["second"]
    offset = parts["zone_hour"] * 3600 + np.sign(parts["zone_hour"]) * parts["zone_minute"] * 60

    def by_cell(seconds: "pd.Series[float]") -> _Durations:
        return pd.Series(pd.to_timedelta(seconds.to_numpy()[codes], "s"), cells.index)

    return by_cell(clock), by_cell(offset)


def _is_intraday(stamps: pd.DatetimeIndex, assets: Ints | None) -> bool:
    rows = pd.DataFrame({"asset": assets, "time": stamps}).drop_duplicates()
    rows["time"] = rows["time"].dt.normalize()
    return bool(rows.duplicated().mean() > _INTRADAY)


def parse_dates(
    cells: _Texts, pattern: str, order: str | None, assets: "_Texts | None", present: Bools
) -> tuple[pd.DatetimeIndex, str]:
    """Parse cells that match `pattern`, and give their order, or else "named" or "numbered".

    A day is the one on the exchange's own clock. Times are kept, in UTC, if an asset has several on
    most days. They are also kept, for `on_whole_days`, if the values that are `present` show that
    each column has its own hour.
    """
    offset = pd.Series(pd.Timedelta(0), cells.index)
    if pattern == SPELLED:
        days = without_time(cells)
        distinct, order = _spelled(days.drop_duplicates(), order)
        stamps = pd.Series(distinct.to_numpy()[pd.factorize(days)[0]], cells.index)
        if not days.equals(cells):
            clock, offset = _time_of_day(cells)
            stamps += clock
    else:
        stamps = _numbered(cells, pattern)
        order = "numbered"
    if stamps.hasnans:
        cited = _cited(cells, int(stamps.isna().argmax()))
        raise InputError(f"{cited} is not a date when read as the others are. Correct it.")
    dates = pd.DatetimeIndex(stamps)
    if not dates.is_normalized and not (assets is None and is_staggered(dates, present)):
        codes = None if assets is None else pd.factorize(assets)[0]
        if _is_intraday(dates, codes):
            dates = pd.DatetimeIndex(stamps - offset)
        else:
            dates = trading_days(dates, codes)
    return dates.rename("Date").as_unit("us"), order
