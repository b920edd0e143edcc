"""Prices for a list of tickers, in one currency if that is asked for."""

import calendar
import csv
import re
import warnings
from collections import defaultdict
from collections.abc import Hashable, Iterable
from importlib.resources import files
from typing import Any

import pandas as pd

from portdep._core.errors import DownloadError, DownloadWarning, InputError
from portdep._core.parallel import checkpoint
from portdep._core.text import count, day, listing, set_aside_notes
from portdep.data.notes import with_notes
from portdep.data.period import When, limits
from portdep.io import yahoo
from portdep.io.exchange_rates import is_currency_pair, major_unit

MAX_TICKERS = 10_000
# yfinance puts a symbol into its URL unescaped.
SYMBOL = re.compile(r"\^?[A-Z0-9][A-Z0-9.=&-]{0,24}")
_CURRENCY_CODE = re.compile("[A-Z]{3}")
_EARLIEST = pd.Timestamp("1970-01-05")  # The first Monday of Unix time, in which Yahoo is asked.


def _list_rows() -> list[dict[str, str]]:
    lines = (files("portdep_data") / "ticker_lists.csv").read_text().splitlines()
    return list(csv.DictReader(lines))


def ticker_lists() -> dict[str, list[str]]:
    """The named lists that `download_prices` takes in place of a ticker.

    Returns
    -------
    dict
        Each list's tickers, by its name.

    Examples
    --------
    >>> {name: len(tickers) for name, tickers in ticker_lists().items()}
    {'dow30': 30, 'sector_etfs': 11, 'multi_asset': 14}
    """
    return {row["list"]: row["tickers"].split() for row in _list_rows()}


def ticker_list_dates() -> dict[str, str]:
    """The date of each list that follows an index, whose members change. Other lists have none."""
    return {row["list"]: row["as_of"] for row in _list_rows() if row["as_of"]}


def _words(tickers: str | Iterable[str]) -> list[str]:
    text = tickers if isinstance(tickers, str) else " ".join(map(str, tickers))
    return re.findall(r"[^\s,;]+", text)


def _symbols(words: list[str]) -> list[str]:
    """Each symbol once, with a named list replaced by its tickers."""
    lists = ticker_lists()
    symbols: list[str] = []
    for word in words:
        symbols += lists.get(word.lower(), [word.upper()])
    symbols = list(dict.fromkeys(symbols))
    wrong = [repr(symbol) for symbol in symbols if not SYMBOL.fullmatch(symbol)]
    if wrong:
        raise InputError(
            f"Not a Yahoo ticker: {listing(wrong)}. Write them like BRK-B, 7203.T or ^GSPC."
        )
    if not 0 < len(symbols) <= MAX_TICKERS:
        raise InputError(
            f"Give from 1 to {MAX_TICKERS:,} tickers, or one of the lists {listing(lists)}."
        )
    return symbols


def symbols_of(tickers: str) -> list[str]:
    """The symbols in some text, each once and with any named list written out."""
    return _symbols(_words(tickers))


def _list_notes(words: list[str]) -> list[str]:
    asked = {word.lower() for word in words}
    return [
        f"{name} lists the index's members as of {date}, whatever the period."
        for name, date in ticker_list_dates().items()
        if name in asked
    ]


class _Converter:
    """Converts prices to one currency, and keeps account of those that had no rate."""

    def __init__(self, client: yahoo.Client, currency: str) -> None:
        self._client = client
        self._currency = currency
        self._rates: dict[str, pd.Series[float]] = {}
        self._failures: dict[str, str] = {}
        self._losses: dict[str, list[str]] = defaultdict(list)  # The symbols, by the cause.

    def _rates_from(self, own: str) -> "pd.Series[float]":
        """Asked for once, however many assets need them."""
        if not _CURRENCY_CODE.fullmatch(own):
            raise DownloadError("its currency is unknown")
        if own not in self._rates and own not in self._failures:
            try:
                self._rates[own] = self._client.quotes(f"{own}{self._currency}=X").closes
            except DownloadError as error:
                self._failures[own] = str(error)
        if own in self._failures:
            raise DownloadError(f"no {own} to {self._currency} rate: {self._failures[own]}")
        return self._rates[own]

    def convert(
        self, symbol: str, closes: "pd.Series[float]", quoted_in: str
    ) -> "pd.Series[float]":
        """At each day's closing rate. A day with no rate has no price."""
        own, units = major_unit(quoted_in)
        closes = closes / units
        if own == self._currency:
            return closes
        rates = self._rates_from(own)
        pair = f"{own} to {self._currency}"
        converted = (closes * rates.reindex(closes.index)).dropna()
        if converted.empty:
            raise DownloadError(f"no {pair} rate in this period")

        lost = closes.index.difference(converted.index)
        is_before = lost < rates.index[0]
        is_after = lost > rates.index[-1]
        between = lost[~is_before & ~is_after]
        causes = []
        if is_before.any():
            causes.append(f"{pair} rates begin on {day(rates.index[0])}, which cuts earlier prices")
        if is_after.any():
            causes.append(f"{pair} rates end on {day(rates.index[-1])}, which cuts later prices")
        if len(between):
            dates = listing(map(day, between), 3)
            causes.append(f"{pair} rates are missing on {dates}, which leaves gaps in the prices")
        for cause in causes:
            self._losses[cause].append(symbol)
        return converted

    @property
    def notes(self) -> list[str]:
        """What was done, and what it cost."""
        losses = [f"Yahoo's {cause} of {listing(names)}." for cause, names in self._losses.items()]
        return [f"Prices are in {self._currency}, converted at each day's closing rate.", *losses]


def _mixed_currency_notes(currencies: dict[str, str]) -> list[str]:
    quoted = pd.Series({symbol: major_unit(unit)[0] for symbol, unit in currencies.items()})
    groups = [f"{code} ({listing(group.index, 3)})" for code, group in quoted.groupby(quoted)]
    if len(groups) < 2:
        return []
    return [
        f"Mixed currencies: {listing(groups)}. Each return is in its own currency. "
        "To convert, set currency='USD' (--currency)."
    ]


def download_prices(
    tickers: str | Iterable[str],
    start: When = None,
    end: When = None,
    *,
    currency: str | None = None,
    session: Any = None,
) -> pd.DataFrame:
    """Download daily closes, adjusted for splits and dividends, from Yahoo Finance.

    Parameters
    ----------
    tickers : str or iterable of str
        Yahoo's symbols, or names from `ticker_lists`.
    start, end : str or date, optional
        Both are included. The default is the whole history since 1970.
    currency : str, optional
        A code such as "EUR" to convert every price to, at each day's closing rate.
    session : optional
        A requests or curl_cffi session for yfinance to use.

    Returns
    -------
    DataFrame
        A ticker that fails is left out, and named with its reason in ``.attrs["notes"]`` and in a
        `DownloadWarning`. If all fail, `DownloadError` is raised.
    """
    words = _words(tickers)
    symbols = _symbols(words)
    first, last = limits(start, end)
    if currency is not None:
        currency = currency.upper()
        if not _CURRENCY_CODE.fullmatch(currency):
            raise InputError(
                f"The currency must be a three-letter code such as USD, not {currency!r}."
            )

    client = yahoo.Client(first or _EARLIEST, session)
    converter = _Converter(client, currency) if currency else None
    closes = {}
    currencies = {}
    failed: dict[Hashable, str] = {}
    for done, symbol in enumerate(symbols):
        checkpoint("Downloading", done, len(symbols))
        try:
            quotes = client.quotes(symbol)
            series = quotes.closes.loc[first:last]
            if is_currency_pair(symbol):
                series = series[pd.DatetimeIndex(series.index).day_of_week < calendar.SATURDAY]
            if series.empty:
                raise DownloadError("no prices in this period")
            if converter:
                series = converter.convert(symbol, series, quotes.currency)
            closes[symbol] = series
            currencies[symbol] = quotes.currency
        except DownloadError as error:
            failed[symbol] = str(error)
    if not closes:
        raise DownloadError(" ".join(["Nothing was downloaded.", *set_aside_notes(failed)]))
    prices = pd.concat(closes, axis=1, sort=True).rename_axis("Date")

    cautions = set_aside_notes(failed, most=MAX_TICKERS)
    if not currency:
        cautions += _mixed_currency_notes(currencies)
    for caution in cautions:
        warnings.warn(caution, DownloadWarning, stacklevel=2)
    period = f"{day(prices.index[0])} to {day(prices.index[-1])}"
    notes = [f"Adjusted closes of {count(len(closes), 'ticker')} from Yahoo, {period}.", *cautions]
    notes += _list_notes(words)
    if converter:
        notes += converter.notes
    return with_notes(prices, notes)
