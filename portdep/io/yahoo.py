"""One ticker's adjusted closes from Yahoo Finance, through yfinance and a disposable cache."""

import json
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import Any
from urllib.parse import quote

import pandas as pd
from platformdirs import user_cache_path

from portdep._core.errors import DownloadError, InputError, PortdepError
from portdep._core.parallel import checkpoint
from portdep.io.exchange_rates import closing_rates, is_currency_pair
from portdep.io.saving import replacing

BACK_OFF = (2, 8, 20)  # Seconds to wait before each new try after a rate limit.
_RETRY_AFTER = (0, 1)  # The same after a timeout or a garbled reply, which is often a lone one.
# So many tickers in a row without a reply mean that the network is down. Fewer would say so
# sooner, but would let a few bad neighbours cost all the tickers after them.
_MOST_UNANSWERED = 5
_FIRST_ERROR_STATUS = 400  # Of HTTP.
# Part of a cache file's name. Raise it when the meaning of an entry changes.
_CACHE_FORMAT = 2
_FRESH_FOR = 6 * 3600  # Seconds. Longer would spare Yahoo, but hide a new close for longer.
_CHECKS_PER_SECOND = 10  # While waiting, so that a job can be cancelled promptly.
_lock = Lock()  # yfinance has one session and one configuration per process.


class _RateLimited(DownloadError):
    """Yahoo asks for fewer requests."""


class _Transient(DownloadError):
    """A failure that another try may not meet."""


class _Unanswered(_Transient):
    """No reply came."""


@dataclass(frozen=True)
class Quotes:
    """Adjusted closes by the exchange's own date, and the currency that they are quoted in.

    A currency pair has a close at weekends too, for converting assets that trade then.
    """

    closes: "pd.Series[float]"
    currency: str


def _cache_file(symbol: str) -> Path:
    # The prefix keeps a ticker such as CON from being a device on Windows.
    return user_cache_path("portdep") / f"yahoo{_CACHE_FORMAT}-{quote(symbol, safe='')}.json"


def _cached(symbol: str, since: pd.Timestamp) -> Quotes | None:
    """A recent download that reaches back far enough.

    Each dividend rescales all earlier adjusted prices, so an entry is used whole or replaced whole.
    """
    with suppress(OSError, ValueError, KeyError, TypeError):
        entry = json.loads(_cache_file(symbol).read_bytes())
        age = time.time() - entry["fetched"]
        if 0 <= age < _FRESH_FOR and pd.Timestamp(entry["since"]) <= since:
            dates = pd.to_datetime(entry["dates"], format="%Y-%m-%d")
            closes = pd.Series(entry["closes"], dates, dtype=float)
            return Quotes(closes, str(entry["currency"]))
    return None


def _store(symbol: str, since: pd.Timestamp, quotes: Quotes) -> None:
    entry = {
        "fetched": time.time(),
        "since": since.isoformat(),
        "currency": quotes.currency,
        "dates": quotes.closes.index.astype(str).tolist(),
        "closes": quotes.closes.tolist(),
    }
    with suppress(OSError, PortdepError):  # A full or read-only disk costs only the cache.
        _cache_file(symbol).parent.mkdir(parents=True, exist_ok=True)
        with replacing(_cache_file(symbol)) as file:
            file.write(json.dumps(entry).encode())


@contextmanager
def _raising() -> Iterator[None]:
    """Make yfinance raise its failures. By default it logs them and returns an empty table."""
    import yfinance

    logger = logging.getLogger("yfinance")
    with _lock:
        was_hiding = yfinance.config.debug.hide_exceptions
        was_disabled = logger.disabled
        yfinance.config.debug.hide_exceptions = False
        logger.disabled = True
        # It keeps error replies too, so a retry would send nothing.
        yfinance.data.YfData.cache_get.cache_clear()
        try:
            yield
        finally:
            yfinance.config.debug.hide_exceptions = was_hiding
            logger.disabled = was_disabled


def _request(symbol: str, since: pd.Timestamp) -> Quotes:
    import yfinance

    ticker = yfinance.Ticker(symbol)
    history = ticker.history(start=since.strftime("%Y-%m-%d"), auto_adjust=True)
    about = ticker.history_metadata
    currency = about.get("currency") or "unknown"
    history.index = history.index.tz_localize(None).normalize().as_unit("us")
    history = history[~history.index.duplicated(keep="last")]
    if is_currency_pair(symbol):
        return Quotes(closing_rates(history["Open"]), currency)

    closes = history["Close"].dropna()
    closing = about.get("currentTradingPeriod", {}).get("regular", {}).get("end")
    if isinstance(closing, pd.Timestamp) and closing.timestamp() > time.time():
        today = closing.tz_localize(None).normalize()
        closes = closes[closes.index < today]  # Today's price is not a close yet.
    return Quotes(closes, currency)


@contextmanager
def _explained() -> Iterator[None]:
    """Turn yfinance's failures into errors whose message is the reason."""
    from yfinance import exceptions

    try:
        yield
    except exceptions.YFRateLimitError:
        raise _RateLimited("rate limited by Yahoo; try again in a few minutes") from None
    except exceptions.YFTzMissingError:
        raise DownloadError("unknown ticker") from None
    except exceptions.YFPricesMissingError:
        raise DownloadError("unknown ticker, or no prices in this period") from None
    except (ValueError, LookupError, TypeError, exceptions.YFException):
        raise _Transient("Yahoo's reply was not usable; try again later") from None
    except OSError as error:
        status = getattr(getattr(error, "response", None), "status_code", None) or 0
        if status < _FIRST_ERROR_STATUS:
            # curl_cffi and requests each have their own classes of timeout.
            is_timeout = any("Timeout" in kind.__name__ for kind in type(error).__mro__)
            reason = "Yahoo timed out" if is_timeout else "no network connection to Yahoo"
            raise _Unanswered(reason) from None
        # Only the quote service's status is raised, often a 401. yfinance asks that service
        # once the chart service has said that it does not know the symbol.
        raise DownloadError("unknown ticker") from None


def _wait(label: str, seconds: int) -> None:
    n_checks = seconds * _CHECKS_PER_SECOND
    checkpoint(label, 0, n_checks or 1)
    for done in range(1, n_checks + 1):
        time.sleep(1 / _CHECKS_PER_SECOND)
        checkpoint(label, done, n_checks)


class Client:
    """Gets the tickers of one download, until Yahoo refuses or cannot be reached."""

    def __init__(self, since: pd.Timestamp, session: Any) -> None:
        self._since = since
        self._session = session
        # By yfinance's names for them. A crumb is valid only with its own session's cookie.
        self._login: dict[str, Any] = {"_cookie": None, "_crumb": None, "_cookie_strategy": "basic"}
        self._n_unanswered = 0
        self._reason_to_stop: str | None = None

    def quotes(self, symbol: str) -> Quotes:
        """A ticker up to today. The error's message is the reason for a failure."""
        quotes = _cached(symbol, self._since)
        if quotes is not None:
            return quotes
        if self._reason_to_stop:
            raise DownloadError(self._reason_to_stop)
        unanswered_before = self._n_unanswered
        self._n_unanswered = 0
        try:
            quotes = self._with_retries(symbol)
        except _RateLimited as error:
            self._reason_to_stop = str(error)
            raise
        except _Unanswered as error:
            self._n_unanswered = unanswered_before + 1
            if self._n_unanswered == _MOST_UNANSWERED:
                self._reason_to_stop = str(error)
            raise
        _store(symbol, self._since, quotes)
        return quotes

    def _with_retries(self, symbol: str) -> Quotes:
        back_offs = list(BACK_OFF)
        pauses = list(_RETRY_AFTER)
        while True:
            try:
                with _raising(), self._own_session(), _explained():
                    return _request(symbol, self._since)
            except _RateLimited:
                if not back_offs:
                    raise
                _wait("Rate limited, waiting", back_offs.pop(0))
            except _Transient:
                if not pauses:
                    raise
                _wait(f"Trying {symbol} again", pauses.pop(0))

    @contextmanager
    def _own_session(self) -> Iterator[None]:
        """Lend the caller's session to yfinance, which would keep it for the whole process."""
        import yfinance

        if self._session is None:
            yield
            return
        shared = yfinance.data.YfData()
        before = {name: getattr(shared, name) for name in ("_session", *self._login)}
        try:
            yfinance.data.YfData(session=self._session)
        except yfinance.exceptions.YFDataException:
            raise InputError(
                "The session must be one of requests or curl_cffi, without a cache."
            ) from None
        vars(shared).update(self._login)
        try:
            yield
        finally:
            self._login = {name: getattr(shared, name) for name in self._login}
            vars(shared).update(before)
