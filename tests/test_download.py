import json
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import builders
import pandas as pd
import pytest
import yfinance
from fake_yahoo import FakeYahoo
from numpy.testing import assert_allclose

import portdep
from portdep import DownloadError, DownloadWarning, InputError, download_prices

PRICES = builders.prices(60, 3)
A, B, C = (PRICES[name] for name in PRICES)
RATE = C / 80
LONDON = "Europe/London"


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    """No pause before a retry. yfinance asks the quote service only twice in a process."""
    monkeypatch.setattr("portdep.io.yahoo._RETRY_AFTER", (0, 0))
    monkeypatch.setattr("yfinance.base._tz_info_fetch_ctr", 0)


def test_adjusted_prices_on_the_exchanges_own_dates_with_an_inclusive_end(yahoo):
    yahoo.list("7203.T", A, "JPY", "Asia/Tokyo", adjustment=0.9)
    prices = download_prices(["7203.t"], "2020-01-06", "2020-01-31", session=yahoo.session)
    assert list(prices.index) == list(A["2020-01-06":"2020-01-31"].index)
    assert_allclose(prices["7203.T"], 0.9 * A["2020-01-06":"2020-01-31"])


def test_an_unknown_ticker_is_named_and_the_rest_go_on(yahoo):
    yahoo.list("AAA", A)
    with pytest.warns(DownloadWarning, match=r"unknown ticker\): NOPE"):
        assert list(download_prices("NOPE, AAA")) == ["AAA"]
    assert "/v7/finance/quote" in yahoo.paths  # It answers 401.


def test_a_wrong_ticker_is_named_when_one_good_one_remains(yahoo, cli):
    yahoo.list("AAA", A)
    status, _, err = cli("matrix", "--tickers", "AAA,NOPE")
    assert status == 1
    assert "(unknown ticker): NOPE" in err.splitlines()[-1]
    with pytest.raises(InputError, match=r"two assets.*unknown ticker\): NOPE"):
        portdep.Study(tickers="AAA NOPE").codependence()


def test_a_timeout_is_retried_and_costs_at_most_its_own_ticker(yahoo):
    symbols = [f"T{number}" for number in range(8)]
    for symbol in symbols:
        yahoo.list(symbol, A)
    yahoo.timeouts.update(dict.fromkeys(["T0", "T1", "T2", "T3", "T5", "T6"], 99), T4=2)
    with pytest.warns(DownloadWarning, match=r"timed out\): T0, T1, T2, T3, T5 and T6"):
        assert list(download_prices(symbols)) == ["T4", "T7"]


def test_a_server_error_is_retried(yahoo):
    yahoo.list("AAA", A)
    yahoo.status = [500] * 4
    assert_allclose(download_prices("AAA")["AAA"], A)


def test_a_dead_network_is_not_tried_for_every_ticker(yahoo):
    yahoo.list("AAA", A)
    download_prices("AAA")
    yahoo.offline = True
    yahoo.paths.clear()
    with pytest.warns(DownloadWarning, match="no network.*WMT"):
        assert list(download_prices("dow30 AAA")) == ["AAA"]
    assert len({path for path in yahoo.paths if "/chart/" in path}) == 5


def test_a_slow_download_can_be_cancelled_between_tries(yahoo):
    cancel = Event()

    def download():
        with portdep.watch(lambda *_: None, cancel=cancel):
            download_prices("AAA")

    yahoo.timeouts["AAA"] = 99
    yahoo.gate.clear()
    with ThreadPoolExecutor() as pool:
        job = pool.submit(download)
        assert yahoo.asked.wait(60)
        cancel.set()
        yahoo.gate.set()
    assert isinstance(job.exception(), portdep.Cancelled)
    assert yahoo.charts == ["AAA"]


def test_a_session_serves_only_its_own_call(yahoo):
    own = FakeYahoo()
    own.list("AAA", A)
    own.list("BBB", B)
    yahoo.list("CCC", C)
    shared = yfinance.data.YfData()
    before = dict(vars(shared))
    assert list(download_prices("AAA BBB", session=own.session)) == ["AAA", "BBB"]
    assert own.paths.count("/v1/test/getcrumb") == 1
    with pytest.raises(DownloadError):
        download_prices("NOPE", session=own.session)
    with pytest.raises(InputError, match="session must be"):
        download_prices("CCC", session="mine")
    assert vars(shared) == before
    assert yahoo.paths == []
    assert list(download_prices("CCC")) == ["CCC"]


def test_a_rate_limit_is_waited_out_a_bounded_number_of_times(yahoo):
    yahoo.list("AAA", A)
    yahoo.status = [429] * 3
    assert len(download_prices("AAA")) == 60
    yahoo.status, yahoo.charts = [429] * 100, []
    with pytest.raises(DownloadError, match=r"rate limited.*BBB and CCC"):
        download_prices("BBB CCC")
    assert yahoo.charts == ["BBB"] * 6  # yfinance sends each request twice


def test_no_network_and_a_server_error_have_their_own_messages(yahoo):
    yahoo.status = [500] * 10
    with pytest.raises(DownloadError, match="reply was not usable"):
        download_prices("AAA")
    yahoo.offline = True
    with pytest.raises(DownloadError, match="no network"):
        download_prices("AAA")


def test_the_cache_is_used_whole_or_replaced_whole(yahoo, monkeypatch, tmp_path):
    yahoo.list("AAA", A)
    download_prices("AAA", "2020-02")
    yahoo.list("AAA", A, adjustment=0.5)
    assert_allclose(download_prices("AAA", "2020-03")["AAA"], A["2020-03":])
    assert_allclose(download_prices("AAA", "2020-01")["AAA"], 0.5 * A)
    yahoo.list("AAA", A, adjustment=0.25)
    (file,) = (tmp_path / "cache").iterdir()
    file.write_text(file.read_text()[:100])
    assert_allclose(download_prices("AAA", "2020-01")["AAA"], 0.25 * A)
    yahoo.list("AAA", A)
    tomorrow = time.time() + 86400
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    assert_allclose(download_prices("AAA", "2020-01")["AAA"], A)


def test_a_price_from_a_day_that_is_still_trading_is_no_close(yahoo, monkeypatch):
    yahoo.list("AAA", A)
    noon = (A.index[-1] + pd.Timedelta(hours=12)).tz_localize("America/New_York").timestamp()
    monkeypatch.setattr(time, "time", lambda: noon)
    assert download_prices("AAA").index[-1] == A.index[-2]


def test_currencies_are_reported_or_converted(yahoo):
    yahoo.list("AAA", A)
    yahoo.list("BP.L", B, "GBp", "Europe/London")
    yahoo.list("GBPUSD=X", RATE, zone=LONDON)
    with pytest.warns(DownloadWarning, match=r"GBP \(BP.L\) and USD \(AAA\)"):
        download_prices("AAA BP.L")
    prices = download_prices("AAA BP.L", currency="usd")
    assert_allclose(prices, pd.concat([A, (B / 100 * RATE).iloc[1:-1]], axis=1, sort=True))


def test_an_asset_and_its_foreign_listing_are_the_same_once_converted(yahoo):
    yahoo.list("BOND", A)
    yahoo.list("BOND.DE", A / RATE, "EUR", "Europe/Berlin")
    yahoo.list("BOND.KW", 1000 * A / B, "KWF", "Asia/Kuwait")
    yahoo.list("EURUSD=X", RATE, zone=LONDON)
    yahoo.list("KWDUSD=X", B, zone=LONDON)
    prices = download_prices("BOND BOND.DE BOND.KW", "2020-02-03", "2020-02-28", currency="USD")
    for name in prices:
        assert_allclose(prices[name], A["2020-02"])
    assert len(prices.attrs["notes"]) == 2  # Nothing was cut.


def test_a_currency_pair_moves_on_its_own_day_in_summer_time_too(yahoo):
    rates = pd.Series([1.13, 1.12, 1.14, 1.11, 1.10, 1.09], pd.bdate_range("2016-06-21", periods=6))
    yahoo.list("EURUSD=X", rates, zone=LONDON)
    for _ in ("downloaded", "cached"):
        assert download_prices("EURUSD=X")["EURUSD=X"].to_dict() == rates.iloc[1:-1].to_dict()


def test_a_rate_stands_through_weekends_and_closures_but_not_through_a_lost_bar(yahoo):
    weekdays = pd.bdate_range("2019-12-19", "2020-01-10").drop(["2019-12-25", "2020-01-01"])
    rates = pd.Series(range(1, len(weekdays) + 1), weekdays, dtype=float)
    rates["2020-01-07"] = None
    yahoo.list("USDEUR=X", rates, "EUR", LONDON)
    every_day = pd.date_range("2019-12-21", "2020-01-09")
    yahoo.list("BTC-USD", pd.Series(1.0, every_day), zone="UTC")
    prices = download_prices("BTC-USD", "2019-12-21", currency="EUR")
    expected = rates.reindex(every_day, method="ffill").dropna()
    assert prices["BTC-USD"].to_dict() == expected.to_dict()
    assert "missing on 2020-01-07, which leaves gaps" in prices.attrs["notes"][-1]


def test_a_short_currency_history_is_noted(yahoo):
    yahoo.list("SAP.DE", A, "EUR")
    yahoo.list("BMW.DE", B, "EUR")
    yahoo.list("EURUSD=X", RATE["2020-02-04":"2020-02-20"], zone=LONDON)
    assert download_prices("SAP.DE BMW.DE", currency="USD").attrs["notes"][-2:] == [
        "Yahoo's EUR to USD rates begin on 2020-02-05, which cuts earlier prices of SAP.DE and BMW.DE.",
        "Yahoo's EUR to USD rates end on 2020-02-19, which cuts later prices of SAP.DE and BMW.DE.",
    ]
    with pytest.raises(DownloadError, match="no EUR to USD rate in this period"):
        download_prices("SAP.DE", end="2020-01", currency="USD")


def test_a_pair_with_one_bar_has_no_close(yahoo):
    yahoo.list("EURUSD=X", RATE["2020-02-04":"2020-02-05"], zone=LONDON)
    with pytest.raises(DownloadError, match="no prices in this period"):
        download_prices("EURUSD=X")


def test_a_rate_that_fails_is_asked_for_once_and_costs_only_its_assets(yahoo):
    german = [f"T{number}.DE" for number in range(6)]
    for symbol in german:
        yahoo.list(symbol, A, "EUR")
    yahoo.list("AAA", A)
    yahoo.timeouts["EURUSD=X"] = 99
    with pytest.warns(DownloadWarning, match="no EUR to USD rate: Yahoo timed out"):
        assert list(download_prices([*german, "AAA"], currency="USD")) == ["AAA"]
    assert yahoo.charts.count("EURUSD=X") == 3


def test_opening_rates_in_an_older_cache_are_not_taken_for_closes(yahoo, tmp_path):
    entry = {"fetched": time.time(), "since": "1970-01-05", "currency": "USD"}
    entry |= {"dates": ["2020-02-03"], "closes": [9.0]}
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache" / "yahoo-EURUSD%3DX.json").write_text(json.dumps(entry))
    yahoo.list("EURUSD=X", RATE, zone=LONDON)
    assert_allclose(download_prices("EURUSD=X", "2020-02", "2020-02")["EURUSD=X"], RATE["2020-02"])


def test_the_dow_list_is_dated(yahoo):
    members = set(portdep.ticker_lists()["dow30"])
    assert (len(members), "GOOGL" in members, "VZ" in members) == (30, True, False)
    yahoo.list("GOOGL", A)
    with pytest.warns(DownloadWarning):
        notes = download_prices(iter(["DOW30"])).attrs["notes"]
    assert "dow30 lists the index's members as of 2026-06-29" in notes[-1]


@pytest.mark.parametrize("symbol", ["../x", "A?b=1", "A/B", "A#"])
def test_a_symbol_cannot_change_the_url(yahoo, symbol):
    with pytest.raises(InputError, match="Not a Yahoo ticker"):
        download_prices([symbol])
    assert yahoo.charts == []


def test_the_command_line_takes_a_named_list(yahoo, cli):
    yahoo.list("XLE", A)
    yahoo.list("XLK", B)
    status, out, err = cli("returns", "--tickers", "sector_etfs", "XLE", "--start", "2020-02-03")
    assert (status, out.splitlines()[0], out.splitlines()[1][:10]) == (
        0,
        "Date,XLE,XLK",
        "2020-02-03",
    )
    assert err.count("(unknown ticker): XLB, XLC") == 1
