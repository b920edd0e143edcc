"""Tell yields from prices. Both wander, so it takes the header as well as the numbers."""

import re

import numpy as np
import pandas as pd

from portdep._core.arrays import Floats
from portdep._core.errors import InputError
from portdep.data.checks import wanders
from portdep.io.files.options import option

HIGHEST_YIELD = 50  # Percent. A series that is mostly above this is taken for a price.
_RARE_SIGN_CHANGES = 0.1  # Of the rows. Returns change sign on about half.
_LARGEST_DECIMAL = 0.25  # Yields that stay below this are decimals, or else percent near zero.
_PERCENT_PLACES = 3  # Yields in percent are quoted to this many places, and decimals need more.

_YIELD_WORD = r"yields?|yld|ytm|rendement actuariel|收益率曲线|到期收益率|利回り"
_YIELD = re.compile(
    rf"(?i)(?<![a-z])({_YIELD_WORD}|sofr|sonia|estr|eonia|libor|euribor|fed ?funds)(?![a-z])"
    # A maturity in years, alone or after a country or a government's bonds: 10 Yr, US10Y, Bund 2y.
    r"|^([a-z]{2}|ust|bund|gilt|jgb|treasury|swap)?[ _-]?\d\d?[ _-]?(y|yrs?|years?)(=rr)?$"
    # FRED's, Yahoo's and Bloomberg's codes for government yields and spreads.
    r"|^((dgs|dfii|dtb|gs|tb)\d\d?(mo|ms|yr|wk)?|dff|effr|t\d+y(\d+[ym]|ie)|irltlt\w+"
    r"|\^(tnx|tyx|fvx|irx)|(usgg|gdbr|gukg|gjgb)\d+\w*( index)?)$"
)
# A fund's name can have the word too, and its price can be as low as a yield.
_FUND = re.compile(
    r"(?i)(high|hi|dividend|div|shareholder|enhanced)[ _-]?(yield|yld)"
    r"|^yld$|(?<![a-z])(fund|etf|trust|ucits|class|acc|inc|price|return|futures?)(?![a-z])"
)
_SHORT_MATURITY = re.compile(r"(?i)([a-z]{2,3})?[ _-]?[\d.]+[ _-]?(m|mo|months?|w|wk|weeks?)")
_TITLE = re.compile(
    rf"(?i)(?<![a-z])({_YIELD_WORD}|(interest|swap|treasury|bill|policy)[ _-]rates?"
    r"|per ?cent\W*_?per[ _](year|annum))(?![a-z])"
)


def _could_be_yield(column: "pd.Series[float]") -> bool:
    series: Floats = column.dropna().to_numpy()
    if not len(series):
        return True
    sign_changes = np.count_nonzero(series[1:] * series[:-1] < 0)
    is_level = sign_changes <= _RARE_SIGN_CHANGES * len(series) or (
        wanders(series) and np.median(np.abs(np.diff(series))) < np.std(series) / 2
    )
    return bool(is_level and np.median(np.abs(series)) < HIGHEST_YIELD)


def _names_a_yield(header: str) -> bool:
    return bool(_YIELD.search(header)) and not _FUND.search(header)


def yield_columns(table: pd.DataFrame, field: str) -> list[str]:
    """The columns that are yields by their name or their `field`, and by their numbers."""
    names = table.columns.tolist()
    named = names.copy() if _names_a_yield(field) else list(filter(_names_a_yield, names))
    if named:  # Alone, 3M is a company.
        named += [name for name in names if _SHORT_MATURITY.fullmatch(name)]
    return [str(name) for name in dict.fromkeys(named) if _could_be_yield(table[name])]


def check_titles(table: pd.DataFrame, titles: list[str]) -> None:
    """Refuse what would be read as prices, if the file's name or a title speaks of yields."""
    for title in titles:
        says_yields = _TITLE.search(title) and not _FUND.search(title)
        if says_yields and all(_could_be_yield(column) for _, column in table.items()):
            raise InputError(
                f"It may hold yields, not prices, since it says {title[:60]!r}. "
                + option("values", "yields", "prices")
            )


def in_percent(yields: pd.DataFrame) -> pd.DataFrame:
    """Yields in percent. A spreadsheet stores a cell that shows 4.25% as 0.0425."""
    values = yields.to_numpy()
    values = values[~np.isnan(values)]
    are_small = np.abs(values).max(initial=0) < _LARGEST_DECIMAL
    are_fine = not np.allclose(values, values.round(_PERCENT_PLACES), rtol=0, atol=1e-9)
    return yields * 100 if are_small and are_fine else yields
