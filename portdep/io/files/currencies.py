"""The currency of each market value, so that values in different ones are never added up."""

import re

import numpy as np
import pandas as pd

from portdep._core.errors import InputError
from portdep._core.text import listing
from portdep.io.files import holding_words as said
from portdep.io.files.named_rows import NamedRows
from portdep.io.files.options import option

_BASE = "the base currency"
_SIGNS = {"€": "EUR", "£": "GBP", "₹": "INR", "US$": "USD", "GBp": "GBX"}
_SAME_RATE = 1e-3  # Two ratios of rounded totals may differ by this share.
_STALE = 0.02  # Quantity times price may miss a value in the same currency by this share.

# The ending of a ticker that names its exchange. A class of shares is A, B or C.
_EXCHANGE = r"\.([A-Z]{2}|[FLTV])$"
_EURO_EXCHANGES = ("AS", "AT", "BR", "DE", "F", "HE", "IR", "LS", "MC", "MI", "PA", "VI")
_SAME_COUNTRY = dict.fromkeys(_EURO_EXCHANGES, "EUR") | {"BO": "NS", "V": "TO", "SZ": "SS"}


def _code(text: str) -> str:
    """The one currency that a text names, if it does."""
    marks = {_SIGNS.get(mark, mark) for mark in re.findall(said.CURRENCY_MARK, text)}
    if len(marks) > 1:
        marks.discard("$")
    return str(marks.pop()) if len(marks) == 1 else ""


def _listed(table: NamedRows) -> "pd.Series[str]":
    """The column of currencies."""
    cells = table.currencies.replace(_SIGNS).str.upper()
    return cells.mask(cells.isin(said.NO_NAME), "")


def _rates_of_totals(table: NamedRows, tickers: "pd.Series[str]") -> dict[str, tuple[str, float]]:
    """The rates in a statement that gives each currency's total again in another, just below."""
    listed = _listed(table)
    is_total = (tickers == "") | tickers.map(said.is_total).astype(bool)
    is_total &= table.has_number(table.value_column) & (listed != "")
    is_repeat = is_total & is_total.shift(fill_value=False) & (listed != listed.shift())
    if not is_repeat.any():
        return {}
    numbers = pd.concat([table.parsed(each) for each in range(len(table.header))], axis=1)
    ratios = numbers / numbers.shift()
    rates = {}
    for row in table.rows[is_repeat].tolist():
        rate = float(ratios.loc[row].iloc[table.value_column])
        # A total of other rows too would not be the same multiple in a second column.
        if np.isclose(ratios.loc[row], rate, rtol=_SAME_RATE, atol=0).sum() > 1:
            rates[listed.shift()[row]] = (listed[row], rate)
    return rates


def _of_prices(table: NamedRows, tickers: "pd.Series[str]") -> "pd.Series[str]":
    """The currency of each price: as it is listed or written, or else that of its exchange."""
    position = table.numeric(said.PRICE)
    if position is None:
        return _listed(table)
    prices = table.column(position)
    written = prices.map(_code).mask(prices.str.contains(r"\dp$"), "GBX")
    known = written.mask(written.isin(["", "$"]) & (_listed(table) != ""), _listed(table))
    if (known != "").any() or _code(table.header[position]):
        return known
    exchanges = tickers.str.extract(_EXCHANGE)[0].replace(_SAME_COUNTRY)
    foreign = ("the currency of ." + exchanges).replace("the currency of .EUR", "EUR")
    if foreign.isna().all():
        return known
    return foreign.fillna("the currency of plain tickers").where(table.has_number(position), "")


def currencies_of(
    table: NamedRows,
    tickers: "pd.Series[str]",
    amounts: "pd.Series[float]",
    worth: "pd.Series[float]",
) -> pd.DataFrame:
    """Each row's `currency`, the `rate` that puts its amount into that, and whether it `is_sure`.

    A column of currencies may be about the prices alone. Where quantity times price gives the
    values in one currency and not in the others, the values were converted.
    """
    listed = _listed(table)
    written = table.column(table.value_column).map(_code)
    stated = _BASE if said.BASE.search(table.title) else _code(table.title)
    fits = (worth / amounts).abs().sub(1).abs().groupby(listed).median().drop("", errors="ignore")
    found = pd.DataFrame({"currency": listed, "rate": 1.0, "is_sure": fits.notna().any()})
    if said.QUANTITY.fits(table.title) and amounts.equals(worth):
        found = found.assign(currency=_of_prices(table, tickers), is_sure=True)
    elif written[written != ""].nunique() > 1:
        found = found.assign(currency=written, is_sure=True)
    elif stated and not (stated == "$" and listed.str.fullmatch("(..D)?").all()):
        return found.assign(currency=stated, is_sure=True)
    elif _were_converted(fits):
        return found.assign(currency="")
    elif not (listed != "").any():
        titled = _code(table.table.caption)
        return found.assign(currency=written.mask(written.isin(["", "$"]), titled or written))

    rates = table.hints(said.RATE_TO_BASE)
    found.loc[rates.notna(), "currency"] = _BASE
    found["rate"] = rates.fillna(1)
    for currency, (base, rate) in _rates_of_totals(table, tickers).items():
        is_in_it = found["currency"] == currency
        found.loc[is_in_it, "rate"] = rate
        found.loc[is_in_it, "currency"] = base
    return found


def _were_converted(misfits: "pd.Series[float]") -> bool:
    """Whether at most one currency's values are quantity times price. Pence are 100 times that."""
    misfits = misfits.dropna()
    is_local = (misfits < _STALE) | (misfits - 99).abs().lt(100 * _STALE)
    return len(misfits) > 1 and is_local.sum() <= 1


def check_one_currency(rows: pd.DataFrame, table: NamedRows) -> list[str]:
    """Refuse values in several currencies, or give a note if the user says that they are in one."""
    found = set(rows["currency"]) - {""}
    if any(currency.endswith(("D", "MXN")) for currency in found):
        found.discard("$")
    if len(found) < 2:
        if (rows["rate"] != 1).any():
            return [f"Converted the values to {listing(found)}, at the file's own rates."]
        return []
    currencies = listing(sorted(found))
    if rows["is_sure"].any():
        raise InputError(
            f"Its values are in {currencies}. Add a column of values in one currency, or of "
            f"weights, and name it. {option('column')}"
        )
    if not table.is_named:
        raise InputError(
            f"Its values seem to be in {currencies}. Convert them. If they are all in one "
            f"currency already, say so by naming their column. {option('column', table.title)}"
        )
    return [f"It names {currencies}, but {table.title!r} was taken to be in one currency."]
