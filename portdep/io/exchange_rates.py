"""Closing exchange rates from Yahoo's daily bars, and the units in which prices are quoted."""

import numpy as np
import pandas as pd

# Some exchanges quote in a fraction of their currency: its code, and how many make one.
_MINOR_UNITS = {
    "GBp": ("GBP", 100),
    "GBX": ("GBP", 100),
    "ZAc": ("ZAR", 100),
    "ILA": ("ILS", 100),
    "USX": ("USD", 100),
    "KWF": ("KWD", 1000),
}
_CLOSED_ON = ("01-01", "12-25")  # The weekdays on which currency markets shut.


def major_unit(quoted_in: str) -> tuple[str, int]:
    """The currency of a quotation unit, and how many of the unit make one of the currency."""
    return _MINOR_UNITS.get(quoted_in, (quoted_in, 1))


def is_currency_pair(symbol: str) -> bool:
    """Whether Yahoo's symbol is an exchange rate, such as EURUSD=X or JPY=X."""
    return symbol.endswith("=X")


def closing_rates(opens: "pd.Series[float]") -> "pd.Series[float]":
    """The rate at the end of each calendar day, from a currency pair's opening rates.

    Yahoo's close for a pair is the rate at the start of the day, so a day's end is taken from the
    next bar's open. That bar may come after a weekend or a closure. If it comes after a trading
    day that has no bar, it holds that day's move too, and is not used. The last bar has no next.
    """
    opens = opens[opens > 0]
    if opens.empty:
        return opens
    bars = pd.DatetimeIndex(opens.index)
    one_day = pd.Timedelta(days=1)
    first_day = bars[0] - pd.offsets.BDay() + one_day  # A weekend belongs to the bar after it.
    days = pd.date_range(first_day, bars[-1] - one_day, unit=bars.unit)
    next_bar = bars.searchsorted(days, side="right")
    years = range(first_day.year, bars[-1].year + 1)
    trading_days_between = np.busday_count(
        (days + one_day).to_numpy("datetime64[D]"),
        bars[next_bar].to_numpy("datetime64[D]"),
        holidays=[f"{year}-{month_and_day}" for year in years for month_and_day in _CLOSED_ON],
    )
    rates = opens.iloc[next_bar].set_axis(days)
    return rates.where(trading_days_between == 0).dropna()
