"""A transport that answers as Yahoo does, so that the real yfinance code can run offline."""

import json
import time
from collections import Counter
from threading import Event
from urllib.parse import parse_qs, unquote, urlsplit

import pandas as pd
import requests
from curl_cffi.requests.exceptions import Timeout

_NOT_FOUND = {"chart": {"result": None, "error": {"code": "Not Found", "description": "No data"}}}
_BAD_CRUMB = {"finance": {"result": None, "error": {"code": "Unauthorized"}}}
_TRADING_SECONDS = 23_400
_LONGEST_HOLD = 120  # Seconds, so that a test that forgets to open the gate still ends.


class FakeYahoo(requests.adapters.BaseAdapter):
    """Give it prices with `list`, and use its `session`.

    To make it fail:
      offline    True refuses every connection.
      status     HTTP statuses for the next chart requests, taken from the end.
      timeouts   By symbol, how many of its next chart requests time out.
    To make it slow:
      delay      Seconds that each chart request takes.
      gate       An Event. After `gate.clear()`, chart requests wait for `gate.set()`.
    To see what it was asked:
      charts     The symbol of each chart request.
      paths      The path of every request.
      asked      An Event, set when a chart request arrives.
    """

    def __init__(self):
        self.listed = {}
        self.offline = False
        self.status = []
        self.timeouts = Counter()
        self.delay = 0
        self.gate = Event()
        self.gate.set()
        self.charts = []
        self.paths = []
        self.asked = Event()
        self.session = requests.Session()
        self.session.mount("https://", self)
        self.session.mount("http://", self)

    def list(self, symbol, closes, currency="USD", zone="America/New_York", adjustment=1.0):
        """List a symbol with its true closes.

        A currency pair is served as Yahoo serves it. A bar's open and close are both the rate at
        the start of its day, which is the true close before it. So the first close has no bar of
        its own, and the last is never served. A missing close is the next bar left empty.
        """
        if symbol.endswith("=X"):
            closes = closes.shift().iloc[1:]
        self.listed[symbol] = closes, currency, zone, adjustment

    def _chart(self, symbol, query):
        closes, currency, zone, adjustment = self.listed[symbol]
        is_pair = symbol.endswith("=X")
        opening = pd.Timedelta(hours=0 if is_pair else 9)
        stamps = (closes.index + opening).tz_localize(zone).as_unit("s").asi8
        first = int(query.get("period1", [0])[0])
        last = int(query.get("period2", [2**40])[0])
        inside = (stamps >= first) & (stamps < last)
        hours = {
            "timezone": "X",
            "start": int(stamps[-1]),
            "end": int(stamps[-1]) + _TRADING_SECONDS,
            "gmtoffset": 0,
        }
        meta = {
            "currency": currency,
            "symbol": symbol,
            "exchangeTimezoneName": zone,
            "instrumentType": "CURRENCY" if is_pair else "EQUITY",
            "priceHint": 2,
            "currentTradingPeriod": dict.fromkeys(["pre", "regular", "post"], hours),
        }
        quote = dict.fromkeys(["open", "high", "low", "close"], _with_nulls(closes[inside]))
        quote["volume"] = [0 if is_pair else 100] * int(inside.sum())
        adjusted = {"adjclose": _with_nulls(closes[inside] * adjustment)}
        indicators = {"quote": [quote], "adjclose": [adjusted]}
        result = {"meta": meta, "timestamp": stamps[inside].tolist(), "indicators": indicators}
        return {"result": [result], "error": None}

    def _answer(self, url):
        if "/v7/finance/quote" in url.path:
            return 401, json.dumps(_BAD_CRUMB)
        if "/chart/" not in url.path:
            return 200, "crumb" if "getcrumb" in url.path else "{}"
        symbol = unquote(url.path.rsplit("/", 1)[1])
        self.charts.append(symbol)
        self.asked.set()
        self.gate.wait(_LONGEST_HOLD)
        time.sleep(self.delay)
        if self.timeouts[symbol] > 0:
            self.timeouts[symbol] -= 1
            raise Timeout("Operation timed out")
        if self.status:
            return self.status.pop(), "Refused"
        if symbol not in self.listed:
            return 404, json.dumps(_NOT_FOUND)
        return 200, json.dumps({"chart": self._chart(symbol, parse_qs(url.query))})

    def send(self, request, **_):
        url = urlsplit(request.url)
        self.paths.append(url.path)
        if self.offline:
            raise requests.ConnectionError("offline")
        response = requests.Response()
        response.status_code, text = self._answer(url)
        response._content = text.encode()
        response.url = request.url
        response.request = request
        return response

    def close(self):
        """There is no connection to close."""


def _with_nulls(values):
    return [None if pd.isna(value) else value for value in values]
