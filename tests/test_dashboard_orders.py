"""Everyday steps in odd orders, through the routes that a page uses."""

import json
import time
from io import BytesIO

import builders
import pandas as pd
import pytest
from browser import drop, open_view, ready, serving, visit
from playwright.sync_api import expect

import portdep
from portdep_dashboard import create_app
from portdep_dashboard.actions.files import identity
from portdep_dashboard.store import FolderStore

PRICES = builders.prices(120, 4)
VALUES = "Ticker,Market Value\nA000,600000\nA001,400000"
KEY = "0123456789abcdef"


class Page:
    """What the page's script does: it sends its settings, and takes those that come back."""

    def __init__(self, store):
        self.store = store
        self.client = create_app(portdep.Study(start=2022), store=store).server.test_client()
        self.client.get("/")
        self.settings = {}

    def act(self, name, files=None, **arguments):
        form = {
            "settings": json.dumps(self.settings),
            "arguments": json.dumps(arguments),
            "work": KEY,
            "file": [
                (BytesIO(text.encode()), f"{stem}.csv") for stem, text in (files or {}).items()
            ],
        }
        status = self.client.post(f"/act/{name}", data=form, headers={"X-Portdep": "1"}).json
        while status["busy"]:
            time.sleep(0.02)
            status = self.client.get("/status").json
        self.settings["work"] = KEY
        for notice in status["notices"]:
            if notice["is_problem"]:
                raise portdep.InputError(notice["text"])
        if name != "keep_settings":
            self.settings |= status["notices"][-1]["go"]

    def choose(self, **settings):
        self.settings |= settings
        self.act("keep_settings")

    def weights(self):
        content = self.client.get("/download/weights", query_string=self.settings).data
        return portdep.read_holdings(BytesIO(content))["weight"].to_dict()

    def saved(self):
        """The study as a restart would find it."""
        (file,) = self.store.glob(f"*/{KEY}/study.toml")
        store = FolderStore(self.store)
        store._home = lambda _: file.parent.parent
        return store.get("", KEY)


@pytest.fixture
def page(tmp_path):
    return Page(tmp_path)


def test_a_named_benchmark_does_not_discard_the_file(page):
    page.act("add_files", {"prices": PRICES.iloc[:, :3].to_csv()})
    page.act("add_files", {"index": PRICES.iloc[:, 3:].to_csv()}, role="benchmark")
    page.choose(benchmark="A001")
    page.act("set_weight", asset="A000", weight="5")
    assert "benchmark=A001" in page.client.get("/").location
    assert page.saved().as_left().spec.benchmark.names == ("A001",)
    page.choose(benchmark="")
    assert "benchmark" not in page.client.get("/").location
    assert list(pd.read_csv(page.saved().spec.benchmark, index_col=0)) == ["A003"]


def test_a_trial_keeps_its_money_when_the_capital_changes(page):
    page.act("add_files", {"prices": PRICES.to_csv(), "book": VALUES})
    page.act("set_weight", asset="A000", weight="50")
    page.choose(nav="2000000")
    assert page.weights() == pytest.approx({"A000": 0.25, "A001": 0.2})
    page.act("set_weight", asset="A002", weight="10")
    assert page.weights() == pytest.approx({"A000": 0.25, "A001": 0.2, "A002": 0.1})
    page.choose(nav="")
    assert page.weights() == pytest.approx({"A000": 0.5, "A001": 0.4, "A002": 0.2})


def test_the_capital_does_not_outlive_its_book(page):
    page.act("add_files", {"prices": PRICES.to_csv(), "book": VALUES})
    page.choose(nav="2000000")
    page.act("add_files", {"book": VALUES})
    assert page.weights() == pytest.approx({"A000": 0.3, "A001": 0.2})
    page.act("add_files", {"other": "Ticker,Market Value\nA002,30000\nA003,10000"})
    assert page.weights() == pytest.approx({"A002": 0.75, "A003": 0.25})


def test_a_trial_ends_with_what_it_was_made_on_and_undo_brings_it_back(page):
    equal = dict.fromkeys(PRICES, 0.25)
    page.act("set_weight", asset="AAPL", weight="20")
    page.act("add_files", {"prices": PRICES.to_csv()})
    assert page.weights() == pytest.approx(equal)
    page.act("add_files", {"book": VALUES})
    page.act("set_weight", asset="A000", weight="50")
    page.act("remove_file", role="weights", item=identity(page.saved().spec.weights))
    assert page.weights() == pytest.approx(equal)
    page.act("undo")
    assert page.weights() == pytest.approx({"A000": 0.5, "A001": 0.4})


@pytest.mark.parametrize(
    "percents",
    [
        (0.5, 0.5),
        (60, 40),
        (150, 149),
        (200, 100),
        (200, 150),
        (-200, -150),
        (600, -390),
        (600, 400),
    ],
)
def test_a_typed_book_is_the_same_once_it_is_made_the_book(page, percents):
    page.act("add_files", {"prices": PRICES.to_csv()})
    page.act("clear_weights")
    typed = dict(zip(["A000", "A001"], percents, strict=True))
    for asset, percent in typed.items():
        page.act("set_weight", asset=asset, weight=percent)
    page.act("keep_weights")
    study = portdep.Study(**page.saved().spec.to_dict())
    expected = {asset: percent / 100 for asset, percent in typed.items()}
    assert study.holdings["weight"].to_dict() == pytest.approx(expected)
    assert page.weights() == pytest.approx(expected)


def test_a_benchmark_or_factors_that_do_not_fit_the_prices_are_refused(page):
    page.act("add_files", {"prices": PRICES.iloc[:, :3].to_csv()})
    page.act("add_files", {"index": PRICES.iloc[:, 3:].to_csv()}, role="benchmark")
    page.act("add_files", {"index": PRICES.iloc[:, 3:].to_csv()}, role="factors")
    before = page.saved().spec
    with pytest.raises(portdep.InputError, match="one series"):
        page.act("add_files", {"many": PRICES.to_csv()}, role="benchmark")
    earlier = PRICES.iloc[:, 3:].shift(-1400, freq="D").to_csv()
    for role in ("benchmark", "factors"):
        with pytest.raises(portdep.InputError, match="Nothing was changed"):
            page.act("add_files", {"old": earlier}, role=role)
    assert page.saved().spec == before


def test_back_after_the_first_upload_stays_in_the_study(browser):
    app = create_app(portdep.Study(start=2022), store=False)
    with serving(app) as url, visit(browser, f"{url}/?view=leads") as tab:
        expect(ready(tab, "context")).to_contain_text("Sample data")
        open_view(tab, "Data")
        expect(ready(tab, "sources")).to_be_visible()
        drop(tab, prices=PRICES.to_csv())
        expect(ready(tab, "context")).to_contain_text("4 assets")
        tab.go_back()
        expect(ready(tab, "leads")).to_be_visible()
        expect(ready(tab, "context")).to_contain_text("4 assets")


def test_a_setting_that_changes_while_its_view_is_built_reaches_its_control(browser):
    app = create_app(portdep.Study(start=2022), store=False)
    with serving(app) as url, visit(browser, f"{url}/?view=data") as tab:
        expect(ready(tab, "sources")).to_be_visible()
        tab.evaluate("""() => {
            dash_clientside.portdep.go({view: "leads"});
            setTimeout(() => dash_clientside.portdep.go({start: "2021"}));
        }""")
        expect(ready(tab, "leads")).to_be_visible()
        expect(tab.get_by_role("textbox", name="From")).to_have_value("2021")
