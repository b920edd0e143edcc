"""Tell prices from returns, and decimals from percent."""

import numpy as np
import pandas as pd

from portdep._core.arrays import Floats
from portdep._core.errors import InputError
from portdep._core.text import listing
from portdep.data.checks import wanders
from portdep.data.frequency import periods_per_year
from portdep.io.files import words
from portdep.io.files.options import option
from portdep.io.files.yields import HIGHEST_YIELD

_LATEST_VALUES = 1000  # Of each column. More would take longer, and a thousand are plenty.
_LONG_ENOUGH = 30  # In fewer values, a random walk is hard to tell from noise.

# Returns are negative about half the time, and prices hardly ever.
_NEGATIVE_IN_RETURNS = 0.05  # The share of a column above which it can be returns.
_NEGATIVE_IN_PRICES = 0.1  # The share of a table above which it cannot be prices.
_NEAR_ONE = 0.05  # The median of 1 + return is within this of 1.

# Returns that are never negative, as a money-market fund's, are small and have no persistence.
_SMALL = 5
_WILD_STEP = 0.3  # No price has such a median change in its logarithm.
_LARGE_STEP = 0.03  # A price can have this one, but then it wanders.
_FEWEST_FOR_WILD = 4
_FEWEST_FOR_LARGE = 20

# Annual volatilities, with the values read as decimals. Between the two, they could be a wild
# asset's decimals or a calm asset's percent.
_SURELY_DECIMAL = 1.8
_SURELY_PERCENT = 4
_SD_PER_MEAN_ABSOLUTE = 1.25  # The square root of π/2, as in a normal distribution.
_STRAY_SHARE = 0.01  # So few values below −1 may be errors among decimals.
_STEADY_T = 2.5  # The t-statistic from which a mean gain is unlikely to be luck.
_FEWEST_FOR_STEADY = 12

# A yield is about the same from row to row, and as a return it would compound too fast.
_FEWEST_FOR_LEVEL = 8
_STEADY_STEP = 0.15  # Of its size.
_FASTEST_STEADY_GAIN = 15  # Percent a year. Cash has seldom paid more in a major currency.
_LOW_YIELD = 1  # Percent. A price seldom stays this low and also reaches zero.
_NEAR_ZERO = 0.1
# Under a header with %, an annual volatility below this, as decimals, is too low for percent.
_TOO_CALM_FOR_PERCENT = 0.6


def _latest_values(table: pd.DataFrame) -> dict[str, Floats]:
    """The latest known values of each column that has any."""
    latest = {}
    for name, column in zip(table.columns, table.to_numpy().T, strict=True):
        known = column[~np.isnan(column)]
        if len(known):
            latest[str(name)] = known[-_LATEST_VALUES:]
    return latest


def _is_level(series: Floats) -> bool:
    return len(series) >= _LONG_ENOUGH and wanders(series)


def _is_steady(series: Floats) -> bool:
    """Whether each value is near the last, even in a series too short to be seen to wander."""
    if len(series) < _FEWEST_FOR_LEVEL:
        return False
    return bool(np.median(np.abs(np.diff(series))) < _STEADY_STEP * abs(np.median(series)))


def _is_surely_price(series: Floats) -> bool:
    return bool(series.min() > 0 and np.median(series) > 1 and _is_level(series))


def _changes_sign(series: Floats) -> bool:
    """Returns do all the time. A price may dip below zero, as oil did, but then it wanders."""
    often_negative = np.count_nonzero(series < 0) > _NEGATIVE_IN_RETURNS * len(series)
    return bool(often_negative and not _is_level(series) and not _is_steady(series))


def _is_gross_return(series: Floats) -> bool:
    if len(series) < _LONG_ENOUGH or abs(np.median(series) - 1) >= _NEAR_ONE:
        return False
    return bool(series.std() > 0 and not wanders(series))


def _jumps_about(series: Floats) -> bool:
    if len(series) < _FEWEST_FOR_WILD or series.min() <= 0 or series.max() >= _SMALL:
        return False
    step = np.median(np.abs(np.diff(np.log(series))))
    if step > _WILD_STEP:
        return True
    return bool(step > _LARGE_STEP and len(series) >= _FEWEST_FOR_LARGE and not wanders(series))


def _sinks_to_zero(series: Floats) -> bool:
    """Whether it goes through small values to zero. A price's zero, for a gap, comes at a leap."""
    positive = series[series > 0]
    if len(positive) in (0, len(series)):
        return False
    return bool(positive.min() < _NEAR_ZERO and np.median(series) < _LOW_YIELD)


def _holds_returns(table: pd.DataFrame) -> bool:
    """Whether a table holds returns and not prices. What looks like both or neither is refused."""
    columns = _latest_values(table)
    returns = [name for name, series in columns.items() if _changes_sign(series)]
    if returns:
        prices = [name for name, series in columns.items() if _is_surely_price(series)]
        if prices:
            raise InputError(
                f"It seems to hold prices ({listing(prices, 3)}) beside returns or changes "
                f"({listing(returns, 3)}). Put them in separate files. If they are all of one "
                f"kind: {option('values', 'prices', 'percent')}"
            )
    if all(map(_is_gross_return, columns.values())):
        raise InputError(
            "It seems to hold 1 + return. Subtract 1, or if these are prices: "
            + option("values", "prices")
        )
    if returns:
        return True
    if all(map(_jumps_about, columns.values())):
        raise InputError(
            "Its values are small and jump about, unlike prices. "
            + option("values", "prices", "percent", "returns", "yields")
        )
    if np.count_nonzero(table.to_numpy() < 0) > _NEGATIVE_IN_PRICES * sum(table.count()):
        raise InputError(
            "Many values are negative, as in yields, or in cumulative returns, which must be "
            f"converted. {option('values', 'yields', 'prices')}"
        )
    low = [name for name, series in columns.items() if _sinks_to_zero(series)]
    if low and all(np.median(series) < HIGHEST_YIELD for series in columns.values()):
        raise InputError(
            f"The values of {listing(low, 3)} are small and reach zero, as yields do. "
            + option("values", "yields", "prices", "percent", "returns")
        )
    return False


def _falls_below_minus_one(series: Floats) -> bool:
    """No decimal return does. In a long series, one such value is taken for an error."""
    below = series < -1
    forgiven = 1 if len(series) > _LONG_ENOUGH else 0
    return bool(below.sum() > forgiven and below.mean() > _STRAY_SHARE)


def _gains_steadily(series: Floats, per_year: float) -> bool:
    """Whether, as decimals, these gain over 100% a year and not by luck."""
    mean = np.mean(series)
    return bool(mean * per_year > 1 and mean * len(series) ** 0.5 > _STEADY_T * np.std(series))


def _volatility(table: pd.DataFrame) -> float:
    """The median column's annual volatility, with the values read as decimals."""
    columns = _latest_values(table).values()
    mean_absolute = np.median([np.mean(np.abs(series)) for series in columns])
    return float(mean_absolute * _SD_PER_MEAN_ABSOLUTE * np.sqrt(periods_per_year(table.index)))


def _in_percent(table: pd.DataFrame) -> bool:
    """Whether returns are in percent. Those that could be either are refused."""
    columns = _latest_values(table).values()
    if any(np.sum(series < -100) > 1 for series in columns):
        raise InputError(
            "It has losses of more than 100%. Convert basis points to percent, or: "
            + option("values", "percent")
        )
    if any(map(_falls_below_minus_one, columns)):
        return True
    per_year = periods_per_year(table.index)
    volatility = _volatility(table)
    if volatility >= _SURELY_PERCENT:
        return True
    # Bond funds in percent look like wild assets in decimals, but for their steady gains.
    steady = [_gains_steadily(series, per_year) for series in columns]
    like_bonds = len(table) >= _FEWEST_FOR_STEADY and np.mean(steady) > 0.5
    if volatility > _SURELY_DECIMAL or like_bonds:
        raise InputError(
            f"Its returns could be decimals, with a volatility of {volatility:.0%} a year, or "
            f"percent, with {volatility / 100:.1%}. {option('values', 'returns', 'percent')}"
        )
    return False


def _check_not_levels(table: pd.DataFrame) -> None:
    """Refuse percentages that stay where they are, as yields do and returns do not."""
    per_year = periods_per_year(table.index)
    for name, series in _latest_values(table).items():
        # Cash earns the same each day too, but little.
        if _is_steady(series) and abs(np.median(series)) * per_year > _FASTEST_STEADY_GAIN:
            raise InputError(
                f"The values of {name} hardly change from row to row, as yields do, and cumulative "
                f"returns, which must be converted. {option('values', 'yields', 'percent')}"
            )


def _under_percent_header(table: pd.DataFrame, is_typed: bool) -> str:
    """The unit of bare returns under a header with %. A spreadsheet stores 1.23% as 0.0123."""
    columns = _latest_values(table).values()
    per_year = periods_per_year(table.index)
    volatility = _volatility(table)
    is_too_large = any(
        _falls_below_minus_one(series) or _gains_steadily(series, per_year) for series in columns
    )
    if volatility > _SURELY_DECIMAL or is_too_large:
        return "percent"
    is_calm = volatility < _TOO_CALM_FOR_PERCENT
    if is_typed and is_calm:
        return "returns"
    if not is_typed and not (is_calm and any(map(_changes_sign, columns))):
        return "percent"
    raise InputError(
        f"Its header says %, but its returns could be decimals, with a volatility of "
        f"{volatility:.0%} a year, or percent, with {volatility / 100:.1%}. "
        + option("values", "returns", "percent")
    )


def _is_an_index(table: pd.DataFrame) -> bool:
    """Whether what is headed "Total Return" is the level of an index."""
    columns = _latest_values(table).values()
    return all(_is_steady(series) and series.min() > HIGHEST_YIELD for series in columns)


def meaning_of(
    table: pd.DataFrame, field: str, has_percent_signs: bool = False, is_typed: bool = False
) -> str:
    """A key of `VALUES`, from the header where it says, else from the numbers, which must exist.

    `is_typed` says that the file stores numbers, as a workbook does, and not their text.
    """
    says_returns = words.key(field) in words.RETURN and not _is_an_index(table)
    if not (has_percent_signs or "%" in field or says_returns or _holds_returns(table)):
        return "prices"
    if has_percent_signs:
        meaning = "percent"
    elif "%" in field or all("%" in str(name) for name in table.columns):
        meaning = _under_percent_header(table, is_typed)
    elif _in_percent(table):
        meaning = "percent"
    else:
        meaning = "log" if "log" in words.key(field) else "returns"
    if meaning == "percent":
        _check_not_levels(table)
    return meaning
