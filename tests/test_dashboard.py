"""The dashboard in a real browser. `visit` fails a test on any console error, or any request to another origin."""

import re
from io import StringIO
from threading import Event

import builders
import pandas as pd
import pytest
from browser import chromium, panel, point_at, press, serving, visit
from playwright.sync_api import expect

import portdep
from portdep._core.parallel import checkpoint
from portdep_dashboard import create_app
from portdep_dashboard.views import VIEWS

HOSTILE = ["<b>bold</b>", "=1+1", "7203.T", "<img src=x onerror=alert(1)>"]


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def returns(sample):
    return sample.loc["2019":"2021"]


@pytest.fixture(scope="module")
def url(returns):
    with serving(create_app(returns, sectors=portdep.sample_sectors())) as url:
        yield url


def upload(page, kind, text, name="mine.csv"):
    file = {"name": name, "mimeType": "text/csv", "buffer": text.encode()}
    page.locator(f"[data-upload={kind}] input[type=file]").set_input_files(file)


def choose(page, label, option):
    page.get_by_role("textbox", name=label, exact=True).click()
    page.get_by_role("option", name=option, exact=True).click()


def downloaded(page, link):
    with page.expect_download() as download:
        link.click()
    return download.value.path().read_text(encoding="utf-8")


def test_every_view_fills_with_no_click(browser, url, returns):
    with visit(browser, url) as page:
        expect(panel(page, "answer-same")).to_contain_text(portdep.codependence(returns).summary)
        for view in VIEWS[:-1]:
            page.locator("nav").get_by_text(view.title, exact=True).click()
            expect(page.locator(f"main.{view.name} .panel.ready")).to_have_count(len(view.panels))


def test_settings_live_in_the_url_and_the_python_reproduces_the_view(browser, url, returns):
    with visit(browser, f"{url}/?view=map") as page:
        choose(page, "Measure", "Kendall")
        page.get_by_label("Cut", exact=True).fill("4")
        page.get_by_label("From", exact=True).fill("2020")
        page.keyboard.press("Enter")
        matrix = portdep.codependence(returns["2020":], "kendall")
        expect(panel(page, "map")).to_contain_text(portdep.cluster(matrix, n_clusters=4).summary)
        page.reload()
        saved = pd.read_csv(
            StringIO(downloaded(page, page.get_by_text("Distance matrix (CSV)"))), index_col=0
        )
        pd.testing.assert_frame_equal(saved, matrix.distance)
        script = {"your_data": returns}
        exec(panel(page, "map").locator("pre").text_content(), script)
        assert script["card"].finding in panel(page, "map").text_content()
        page.go_back()
        expect(page.get_by_label("From", exact=True)).to_have_value("")
        expect(panel(page, "map")).to_contain_text(
            portdep.cluster(portdep.codependence(returns, "kendall"), n_clusters=4).summary
        )


def test_a_branch_focuses_and_a_cell_opens_its_pair(browser, url, returns):
    tree = portdep.cluster(portdep.codependence(returns))
    with visit(browser, f"{url}/?view=map&k=3") as page:
        plot = panel(page, "map").locator(".js-plotly-plot")
        expect(plot).to_be_visible()
        x, y, (first, stop) = plot.evaluate(
            "p => (t => [t.x[3], t.y[3], t.customdata[3]])(p._fullData.at(-1))"
        )
        point_at(page, plot, x, y, xaxis="xaxis2")
        press(page)
        expect(plot.locator(".xtick text")).to_have_text(tree.order[first:stop])
        page.get_by_text("Show all assets").click()
        expect(plot.locator(".xtick text")).to_have_count(20)
        point_at(page, plot, 2, 11)
        press(page)
        a, b = tree.order[11], tree.order[2]
        expect(panel(page, "pair")).to_contain_text(f"{a} and {b} are dependent")
        expect(panel(page, "pair")).to_contain_text(
            f"correlation of {returns[a].corr(returns[b]):.2f}"
        )


def test_editing_and_uploading_weights(browser, url, returns):
    with visit(browser, f"{url}/?view=portfolio") as page:
        page.locator('.ag-row[row-index="0"] [col-id=weight]').click()
        page.keyboard.type("95\n")
        expected = portdep.diversification(returns, [95] + [5] * 19).effective_bets
        expect(panel(page, "bets")).to_contain_text(f"amount to {expected:.1f} independent bets")
        expect(panel(page, "trades")).to_contain_text("moving 2% from AAPL into")
        expect(panel(page, "edits")).to_contain_text("Trading 90.0% of capital")
        page.go_back()
        expect(page.locator('.ag-row[row-index="0"] [col-id=weight]')).to_have_text("5")
        upload(page, "holdings", "Ticker,Weight\nXOM,50%\nKO,40%\nGONE,10%")
        expect(panel(page, "bets")).to_contain_text(
            "Your 2 holdings with data (90% of the portfolio)"
        )
        expect(panel(page, "bets")).to_contain_text("has no prices): GONE")
        upload(page, "index", "Ticker,Weight\nXOM,50%\nPEP,50%")
        active = portdep.diversification(
            returns, {"XOM": 50, "KO": 40}, benchmark={"XOM": 50, "PEP": 50}
        )
        expect(panel(page, "active")).to_contain_text(f"error is {active.tracking_error:.1%}")


def test_uploads_errors_and_who_sees_them(browser, url):
    prices = builders.prices(200, 4).set_axis(HOSTILE, axis=1)
    with visit(browser, f"{url}/?view=data") as page:
        upload(page, "source", prices.to_csv(sep=";", decimal=",", date_format="%d.%m.%Y"))
        expect(panel(page, "in-use")).to_contain_text("4 assets over 199 days")
        expect(panel(page, "load")).to_contain_text("dates day first, decimal comma, prices")
        upload(page, "source", "Date,A,B\n2024-01-15,1,2\n2024-01-16,1,oops", "bad.csv")
        expect(panel(page, "load").get_by_role("alert").last).to_contain_text(
            "Cannot read bad.csv. Line 3"
        )
        page.locator("nav").get_by_text("Map").click()
        expect(panel(page, "map").locator(".xtick text")).to_have_count(4)
        assert sorted(panel(page, "map").locator(".xtick text").all_text_contents()) == sorted(
            HOSTILE
        )
        assert "'=1+1" in downloaded(page, page.get_by_text("Distance matrix (CSV)"))
        with visit(browser, page.url) as other:
            expect(panel(other, "map")).to_contain_text("an upload that this browser did not make")
            link = page.get_by_text("Distance matrix (CSV)").get_attribute("href")
            assert other.request.get(url + link).status == 400


def test_a_reading_can_be_corrected_and_an_oversized_file_is_refused(browser, url):
    text = "Date,A,B\n" + "".join(
        f"{day:02}/02/2024,{10 + day % 3},{20 + day % 4}\n" for day in (1, 2, 5, 6, 7, 8)
    )
    with visit(browser, f"{url}/?view=data") as page:
        upload(page, "source", text)
        expect(panel(page, "load")).to_contain_text("could be day first or month first")
        choose(page, "Dates", "day first")
        expect(panel(page, "in-use")).to_contain_text("2024-02-02 to 2024-02-08")
        page.locator("[data-upload=source]").evaluate("zone => zone.dataset.limit = 10")
        upload(page, "source", text)
        expect(page.locator("[data-upload=source]")).to_contain_text(re.compile("the limit is"))


def test_tickers_are_downloaded(browser, url, yahoo):
    for name, closes in builders.prices(80, 2).items():
        yahoo.list(name, closes)
    with visit(browser, f"{url}/?view=data") as page:
        page.get_by_label("Yahoo tickers").fill("a000 a001 nope")
        page.get_by_role("button", name="Download").click()
        expect(panel(page, "in-use")).to_contain_text("2 assets over 79 days")
        expect(panel(page, "in-use")).to_contain_text("(unknown ticker): NOPE")


def test_long_work_shows_progress_can_be_cancelled_and_never_overwrites_newer(
    browser, returns, monkeypatch
):
    real, release, stopped = portdep.lead_lag, Event(), Event()

    def slow(table, max_lag=None, **options):
        try:
            while max_lag is None and not release.wait(0.02):
                checkpoint("Scanning slowly", 1, 4)
        except portdep.Cancelled:
            stopped.set()
            raise
        return real(table, max_lag, **options)

    monkeypatch.setattr(portdep, "lead_lag", slow)
    with serving(create_app(returns)) as url, visit(browser, f"{url}/?view=leads") as page:
        expect(panel(page, "leads")).to_contain_text("Scanning slowly")
        page.get_by_role("button", name="Cancel").click()
        expect(panel(page, "leads")).to_contain_text("Cancelled.")
        assert stopped.wait(30)
        page.get_by_role("button", name="Run again").click()
        expect(page.get_by_role("button", name="Cancel")).to_be_visible()
        page.get_by_label("Longest lag").fill("2")
        expect(panel(page, "leads")).to_contain_text("up to 2 days")
        release.set()
        page.wait_for_timeout(800)
        expect(panel(page, "leads")).to_contain_text("up to 2 days")


def test_the_report_downloads_and_opens_offline(browser, url, tmp_path):
    with visit(browser, f"{url}/?view=report&theme=dark") as page:
        expect(page.locator("html")).to_have_attribute("data-mantine-color-scheme", "dark")
        text = downloaded(page, page.get_by_text("Download the report"))
    (tmp_path / "report.html").write_text(text, encoding="utf-8")
    with visit(browser, (tmp_path / "report.html").as_uri()) as page:
        expect(page.locator(".answer")).to_have_count(5)
        expect(page.locator(".plot.js-plotly-plot")).to_have_count(text.count('class="plot"'))
        assert "Not available" not in page.locator("body").inner_text()
        assert page.locator("[data-title*=Share]").count() == 0
