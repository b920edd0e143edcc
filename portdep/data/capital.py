"""What the amounts in a book are shares of."""

import math
import re
from numbers import Real
from typing import NamedTuple

import pandas as pd

from portdep._core.errors import InputError

# Money that is held, owed or on its way. A word that funds also use counts only as a whole name.
_CASH_WORDS = re.compile(
    r"(?i)(?<![a-z])(cash(?![ _-]?(cows?|flows?)\b)|money[ _-]?market|kasse|sweep|overdraft"
    r"|margin[ _-]?(loan|balance|debit|debt|account)s?|(debit|credit) balance"
    r"|(initial|variation) margin|pending (activity|trades?|settlements?)|unsettled"
    r"|accrued|accruals?|(pay|receiv)ables?|due (to|from) brokers?"
    r"|other (net )?(assets|liabilities)|net (other|current) assets)(?![a-z])"
    r"|^(margin|(bank )?(loan|deposit)s?|borrowings?|liabilities)$"
    r"|deposit progr|barmittel|^liquidit[eéàä]|^kontant|^efectivo|现金|現金"
    # American money funds' tickers end in XX, and a broker stars the one that takes its sweep.
    r"|^(?-i:[A-Z]{3}XX|[A-Z]+\*\*)$"
)
_CURRENCIES = {"USD", "EUR", "GBP", "JPY", "CHF", "CAD", "AUD", "NZD", "SEK", "NOK", "DKK", "HKD"}
_CURRENCIES |= {"CZK", "PLN", "SGD", "CNH", "MXN", "ZAR"}

# Bare numbers are fractions up to a gross of 10, and percent up to 1,000. No fund's net position is
# three times its capital, so such numbers are amounts: 600, 300 and 100, or 6, 3 and 1.
MOST_AS_FRACTIONS = 10
MOST_AS_PERCENT = 1000
MOST_NET = 3
_MOST_RESIZING = 3  # A changed book that would be this many times the size is in other units.
_LEAST_INVESTED = 0.01  # Amounts that are a smaller share of `nav` are not in its currency.


class Capital(NamedTuple):
    """What amounts are divided by, and a phrase for it if that had to be assumed."""

    value: float
    assumption: str = ""


def is_cash(name: object) -> bool:
    """Whether a holding's name says that it is cash, such as CASH, USD or "Cash & equivalents"."""
    return str(name).strip().upper() in _CURRENCIES or bool(_CASH_WORDS.search(str(name)))


def capital_of_values(values: "pd.Series[float]", nav: float | None = None) -> Capital:
    """The capital behind market values.

    Their sum is the capital if cash is listed or nothing is short. Otherwise the proceeds of the
    shorts are somewhere unlisted, and the larger side is the only natural figure.
    """
    if nav is not None:
        return Capital(nav)
    net = float(values.sum())
    is_whole = (values >= 0).all() or any(map(is_cash, values.index))
    if is_whole and net > 0:
        return Capital(net)
    long = float(values.clip(lower=0).sum())
    side, capital = ("long", long) if net >= 0 else ("short", long - net)
    return Capital(capital, f"the {side} side, {capital:,.0f}")


def capital_of_numbers(numbers: "pd.Series[float]", nav: float | None = None) -> Capital:
    """The same for numbers that may be fractions (1), percent (100) or market values."""
    gross = float(numbers.abs().sum())
    net = abs(float(numbers.sum()))
    if nav is not None and gross >= _LEAST_INVESTED * nav:
        return Capital(nav)
    if gross <= MOST_AS_FRACTIONS and net <= MOST_NET:
        return Capital(1)
    if MOST_AS_FRACTIONS < gross <= MOST_AS_PERCENT and net <= 100 * MOST_NET:
        return Capital(100)
    return capital_of_values(numbers, nav)


def capital_after(
    amounts: "pd.Series[float]", alone: Capital, before: Capital, gross_before: float
) -> Capital:
    """The capital behind a changed book, whose amounts `alone` would be read otherwise.

    Selling leaves cash, listed or not, so market values are shares of the old capital. A list that
    has its cash is whole. Fractions and percent are told by giving a book of about the old size.
    """
    gross = float(amounts.abs().sum())

    def distance(capital: Capital) -> float:
        return abs(math.log(gross / capital.value / gross_before))

    if before.value in (1, 100):
        is_near = distance(before) < min(distance(alone), math.log(_MOST_RESIZING))
        return before if is_near else alone
    nearest = min([before, Capital(1), Capital(100)], key=distance)
    is_whole = any(map(is_cash, amounts.index)) and alone.value not in (1, 100)
    return alone if nearest is before and is_whole else nearest


def check_nav(nav: float | None) -> None:
    """Refuse a capital that is not a positive number."""
    if nav is not None and not (isinstance(nav, Real) and 0 < float(nav) < float("inf")):
        raise InputError(f"nav is the fund's capital, and must be a positive number, not {nav!r}.")
