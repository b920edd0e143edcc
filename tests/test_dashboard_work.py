"""A manager's own files, tickers and trial weights in a real browser, and that none is lost."""

import re
import shutil
import stat
import zipfile
from pathlib import Path

import builders
import pandas as pd
import pytest
from browser import (
    choose,
    downloaded,
    drop,
    open_view,
    panel,
    press_button,
    ready,
    serving,
    type_in,
    visit,
)
from playwright.sync_api import expect

import portdep
from portdep import InputError
from portdep.study.inputs import Upload
from portdep_dashboard import create_app
from portdep_dashboard.actions.book import parse_percent
from portdep_dashboard.store import FolderStore, Store
from portdep_dashboard.work import Work

HOSTILE = ["<b>bold</b>", "=1+1", "7203.T", "<img src=x onerror=alert(1)>"]
PRICES = builders.prices(300, 5)
RETURNS = portdep.to_returns(PRICES)
BOOK = {"A000": 0.5, "A001": 0.3, "A002": 0.2}
HOLDINGS = "Ticker,Weight\nA000,50%\nA001,30%\nA002,20%"


def app(store=False):
    return create_app(portdep.Study(start=2022), store=store)


@pytest.fixture(scope="module")
def url():
    with serving(app()) as url:
        yield url


def notice(page):
    return page.locator("#notices")


def expect_book(page, weights):
    """The page shows the library's own volatility for these weights."""
    volatility = portdep.diversification(RETURNS, weights).volatility
    expect(ready(page, "figures").locator(".volatility strong")).to_have_text(f"{volatility:.1%}")


def weight_cell(page, asset):
    return page.locator(f'.ag-row[row-id="{asset}"] [col-id=weight]')


def set_weight(page, asset, text):
    weight_cell(page, asset).click()
    page.keyboard.type(f"{text}\n")


def weights_downloaded(page):
    _, path = downloaded(page, ready(page, "weights").get_by_text("Download the weights"))
    return portdep.read_holdings(path)["weight"].to_dict()


@pytest.mark.parametrize(
    ("text", "weight"),
    [("2,5", 0.025), ("2.5 %", 0.025), ("−1", -0.01), (",5", 0.005), ("", 0), ("+10", 0.1)],
)
def test_a_typed_weight(text, weight):
    assert parse_percent(text) == pytest.approx(weight)


@pytest.mark.parametrize("text", ["abc", "1,000.5", "nan", "1e3", "2 5"])
def test_what_is_no_weight_is_refused(text):
    with pytest.raises(InputError, match="is not a weight"):
        parse_percent(text)


def test_weights_trades_and_allocations_are_tried_undone_and_downloaded(browser, url):
    with visit(browser, f"{url}/?view=portfolio") as page:
        expect(ready(page, "context")).to_contain_text("Sample data")
        drop(page, prices=PRICES.to_csv(), holdings=HOLDINGS)
        expect_book(page, BOOK)
        set_weight(page, "A001", "2,5")
        edited = BOOK | {"A001": 0.025}
        expect_book(page, edited)
        expect(ready(page, "trial")).to_contain_text(portdep.what_if(RETURNS, BOOK, edited).summary)
        set_weight(page, "A000", "abc")
        expect(notice(page)).to_contain_text("“abc” is not a weight")
        expect(weight_cell(page, "A000")).to_have_text("50.00")

        best = portdep.add_or_drop(RETURNS, edited).suggestion("add")
        press_button(ready(page, "trades"), f"Try {best.asset}")
        expect(ready(page, "context")).to_contain_text(f"moving 2% into {best.asset}")
        assert weights_downloaded(page) == pytest.approx(best.weights.to_dict())
        press_button(ready(page, "context"), "Start again")
        expect_book(page, BOOK)
        expect(ready(page, "context")).to_contain_text("The book is holdings.csv")
        press_button(ready(page, "allocations"), "Try Equal weights")
        expect_book(page, dict.fromkeys(BOOK, 1 / 3))
        for _ in range(3):
            press_button(panel(page, "weights"), "Undo")
        expect_book(page, edited)

        type_in(page, "Benchmark", "A004")
        active = portdep.diversification(RETURNS, edited, benchmark="A004").tracking_error
        expect(ready(page, "active")).to_contain_text(f"error is {active:.1%}")
        type_in(page, "Factors", "A003")
        betas = portdep.exposures(RETURNS, edited, factors=["A003"])
        expect(ready(page, "exposures")).to_contain_text(betas.summary)


def test_work_outlasts_a_restart_and_no_other_browser_reaches_it(browser, tmp_path):
    store = tmp_path / "store"
    edited = BOOK | {"A003": 0.1}
    first = serving(app(store))
    url = first.__enter__()
    with visit(browser, f"{url}/?view=portfolio", may_fail=True) as page:
        drop(page, prices=PRICES.to_csv(), holdings=HOLDINGS)
        set_weight(page, "A003", "10")
        expect_book(page, edited)
        choose(page, "Measure", "Kendall")
        saved = next(store.glob("*/*/study.toml"))
        while "kendall" not in saved.read_text():
            page.wait_for_timeout(50)
        first.__exit__(None, None, None)

        page.get_by_role("link", name="YTD").click()
        expect(notice(page)).to_contain_text("The dashboard has stopped")
        expect(page.locator(".tile.volatility")).to_be_hidden()
        with serving(app(store), int(url.rpartition(":")[2])):
            expect(ready(page, "figures")).to_be_visible()
            page.goto(url)  # With nothing in the address.
            open_view(page, "Portfolio")
            expect_book(page, edited)
            expect(page.get_by_role("textbox", name="Measure")).to_have_value("Kendall")
            drop(page, holdings=HOLDINGS)
            expect(notice(page)).to_contain_text("your trial weights stand")
            expect_book(page, edited)

            link = ready(page, "weights").get_by_text("Download the weights").get_attribute("href")
            with visit(browser, page.url) as other:
                expect(ready(other, "context")).to_contain_text("this browser does not have")
                assert other.request.get(url + link).status == 400
                other.get_by_text("Clear the link's settings").click()
                expect(ready(other, "context")).to_contain_text("Sample data")
            page.goto("about:blank")
    modes = {stat.S_IMODE(path.stat().st_mode) for path in [store, *store.rglob("*")]}
    assert modes == {0o700, 0o600}


def test_studies_are_listed_renamed_downloaded_and_deleted(browser, tmp_path):
    store = tmp_path / "store"
    with serving(app(store)) as url, visit(browser, f"{url}/?view=portfolio") as page:
        drop(page, prices=PRICES.to_csv(), holdings=HOLDINGS)
        set_weight(page, "A003", "10")
        expect(ready(page, "context")).to_contain_text("A003 at 10%")
        drop(page, june="Ticker,Weight\nA000,60%\nA004,40%")
        expect_book(page, {"A000": 0.6, "A004": 0.4})
        open_view(page, "Data")
        type_in(page, "Name of prices", "Growth <fund>")
        expect(ready(page, "context")).to_contain_text("Growth <fund>")

        def row(name):
            field = page.get_by_label(f"Name of {name}", exact=True)
            return ready(page, "studies").locator("li", has=field)

        earlier = row("prices, before june.csv")
        _, path = downloaded(page, earlier.get_by_text("Download"))
        zipfile.ZipFile(path).extractall(tmp_path / "unzipped")
        page.on("dialog", lambda dialog: dialog.accept())
        press_button(row("Growth <fund>"), "Delete")
        expect(ready(page, "context")).to_contain_text("Sample data")
        earlier.get_by_text("Open").click()
        expect(ready(page, "context")).to_contain_text("A003 at 10%")
        page.goto("about:blank")
    assert sorted(path.name for path in store.rglob("*.csv")) == ["holdings.csv", "prices.csv"]
    shutil.rmtree(store)
    opened = portdep.Study.open(tmp_path / "unzipped").diversification()
    assert opened.volatility == pytest.approx(portdep.diversification(RETURNS, BOOK).volatility)
    trial = portdep.read_holdings(tmp_path / "unzipped" / "trial-weights.csv")["weight"]
    assert trial.to_dict() == pytest.approx(BOOK | {"A003": 0.1})


def test_files_add_up_are_corrected_and_removed_one_by_one(browser, url):
    prices = builders.prices(200, 4).set_axis(HOSTILE, axis=1)
    european = prices.to_csv(sep=";", decimal=",", date_format="%d.%m.%Y")
    ambiguous = "Date,Old\n" + "".join(f"{day:02}/02/2001,{10 + day % 3}\n" for day in (1, 2, 5, 6))
    with visit(browser, f"{url}/?view=data&frequency=daily") as page:
        drop(page, mine=european)
        expect(ready(page, "in-use")).to_contain_text("4 assets over 199 days")
        assert "Sectors" not in ready(page, "in-use").inner_text()
        drop(page, old=ambiguous)
        expect(notice(page)).to_contain_text("Nothing was changed")
        expect(ready(page, "sources")).to_contain_text("Set this file's Dates to")
        expect(ready(page, "in-use")).to_contain_text("4 assets over 199 days")
        choose(page, "Dates", "day first")
        press_button(page, "Try again")
        expect(ready(page, "in-use")).to_contain_text("5 assets over")
        expect(ready(page, "sources")).to_contain_text("2001-02-01 to 2001-02-06")

        old = ready(page, "sources").locator("li", has_text="old.csv")
        old.get_by_text("Correct").click()
        choose(page, "Dates", "month first")
        press_button(page, "Read again")
        expect(old).to_contain_text("2001-01-02 to 2001-06-02")
        expect(ready(page, "sources")).to_contain_text("dates day first, decimal comma")
        press_button(old, "Remove")
        expect(ready(page, "in-use")).to_contain_text("4 assets over 199 days")

        open_view(page, "Map")
        labels = ready(page, "map").locator(".xtick text")
        expect(labels).to_have_count(4)
        assert {"<b>bold</b>", "=1+1"} < set(labels.all_text_contents())
        _, path = downloaded(page, ready(page, "map").get_by_text("Distance matrix (CSV)"))
        assert "'=1+1" in path.read_text(encoding="utf-8")
        page.locator("#drop").evaluate("zone => zone.dataset.bytes = 10")
        drop(page, large=european)
        expect(notice(page)).to_contain_text("the limit is")


def test_daily_does_not_outlive_a_change_to_monthly_data(browser, url):
    monthly = builders.prices(60, 3, freq="ME")
    with visit(browser, f"{url}/?view=leads&frequency=daily") as page:
        drop(page, monthly=monthly.to_csv())
        expect(ready(page, "context")).to_contain_text("3 assets over 59 months")


def test_a_slow_yahoo_goes_on_through_a_reload_and_a_cancelled_one_stays_so(browser, url, yahoo):
    for name, closes in PRICES.items():
        yahoo.list(name, closes)
    with visit(browser, f"{url}/?view=data") as page:
        drop(page, prices=PRICES[["A000", "A001"]].to_csv())
        expect(ready(page, "in-use")).to_contain_text("2 assets over")
        yahoo.gate.clear()
        type_in(page, "Yahoo tickers", "A002 A003")
        expect(notice(page)).to_contain_text("Downloading")
        press_button(notice(page), "Cancel")
        expect(notice(page)).to_contain_text("Cancelling")
        yahoo.gate.set()
        expect(notice(page)).to_contain_text("Cancelled. The data is as it was.")
        page.reload()
        expect(ready(page, "in-use")).to_contain_text("2 assets over")
        assert "A003" not in yahoo.charts

        yahoo.gate.clear()
        type_in(page, "Yahoo tickers", "a003 a004 nope")
        expect(notice(page)).to_contain_text("Downloading")
        open_view(page, "Lead and lag")
        page.reload()
        expect(notice(page)).to_contain_text("Downloading")
        yahoo.gate.set()
        expect(notice(page)).to_contain_text(
            re.compile("Added A003 and A004.*unknown ticker.*NOPE")
        )
        expect(ready(page, "context")).to_contain_text("4 assets over")
        open_view(page, "Data")
        press_button(ready(page, "sources"), "A003 ×")
        expect(ready(page, "context")).to_contain_text("3 assets over")


def test_holdings_are_priced_from_yahoo_once_it_answers(browser, url, yahoo):
    for name, closes in PRICES.items():
        yahoo.list(name, closes)
    with visit(browser, f"{url}/?view=portfolio") as page:
        drop(page, holdings=HOLDINGS)
        yahoo.offline = True
        press_button(ready(page, "context"), "Get 3 tickers from Yahoo")
        expect(notice(page)).to_contain_text("Nothing was downloaded")
        expect(ready(page, "context")).to_contain_text("Sample data")
        yahoo.offline = False
        press_button(ready(page, "context"), "Get 3 tickers from Yahoo")
        volatility = portdep.diversification(RETURNS[list(BOOK)], BOOK).volatility
        expect(ready(page, "figures")).to_contain_text(f"{volatility:.1%}")


def tab_to(page, target, most=120):
    for _ in range(most):
        page.keyboard.press("Tab")
        if target.evaluate("one => one.contains(document.activeElement)"):
            return
    pytest.fail("Tab does not reach it.")


def test_a_book_is_brought_edited_and_traded_by_keyboard_alone(browser, url, tmp_path):
    (tmp_path / "prices.csv").write_text(PRICES.to_csv())
    (tmp_path / "holdings.csv").write_text(HOLDINGS)
    with visit(browser, f"{url}/?view=leads") as page:
        expect(ready(page, "leads")).to_be_visible()
        with page.expect_file_chooser() as chooser:
            tab_to(page, ready(page, "context").get_by_role("button", name="Add files"))
            page.keyboard.press("Enter")
        chooser.value.set_files(list(tmp_path.glob("*.csv")))
        expect(ready(page, "context")).to_contain_text("holdings.csv")
        tab_to(page, page.locator("nav").get_by_text("Portfolio"))
        page.keyboard.press("Enter")
        expect(weight_cell(page, "A000")).to_have_text("50.00")
        tab_to(page, panel(page, "weights").locator(".ag-header"))
        for key in ["ArrowDown", "ArrowRight", "ArrowRight", "Enter", "4", "Enter", "9", "Enter"]:
            page.keyboard.press(key, delay=80)
        edited = BOOK | {"A000": 0.04, "A001": 0.09}
        expect_book(page, edited)
        tab_to(page, ready(page, "trades").locator(".ag-header").first)
        page.keyboard.press("ArrowDown", delay=80)
        page.keyboard.press("Enter")
        best = portdep.add_or_drop(RETURNS, edited).suggestion("add")
        expect(ready(page, "context")).to_contain_text(f"into {best.asset}")


@pytest.mark.parametrize("on_disk", [False, True])
def test_a_full_store_refuses_and_evicts_nothing(on_disk, tmp_path):
    store = FolderStore(tmp_path) if on_disk else Store()
    store.most_bytes = 150

    def work(digit):
        spec = portdep.Spec.of(source=Upload.of("a.csv", digit.encode() * 100))
        return Work(digit * 16, digit, spec, "")

    store.save("me", work("1"))
    with pytest.raises(InputError, match="Delete one"):
        store.save("me", work("2"))
    assert [entry.name for entry in store.entries("me")] == ["1"]
    assert (store.entries("you"), store.get("you", "1" * 16)) == ([], None)


def test_version_1_of_the_store_opens_whole():
    store = FolderStore(Path(__file__).parent / "stored" / "dashboard_v1")
    (entry,) = store.entries("0" * 32)
    work = store.get("0" * 32, entry.key)
    assert (work.name, work.steps, len(work.edits)) == ("Growth fund", ["B at 10%"], 3)
    assert work.trial == {"A": 0.6, "B": 0.1}
    study = portdep.Study(**work.spec.to_dict())
    assert study.holdings["weight"].to_dict() == {"A": 0.6, "B": 0.4}
    assert study.spec.measure == "kendall"
    pd.testing.assert_index_equal(
        study.returns.index,
        pd.DatetimeIndex(["2024-02-02", "2024-02-05", "2024-02-06"]),
        exact=False,
        check_names=False,
    )
