"""The dashboard in a real browser. `visit` fails a test on any console error, or any request to another origin."""

import re
from threading import Event

import builders
import pandas as pd
import pytest
from browser import (
    choose,
    downloaded,
    open_view,
    panel,
    point_at,
    press,
    press_button,
    ready,
    serving,
    type_in,
    visit,
)
from playwright.sync_api import expect

import portdep
from portdep._core.parallel import checkpoint
from portdep_dashboard import create_app
from portdep_dashboard.views import VIEWS

JARGON = re.compile(r"\b[a-z]+_[a-z_]+\b|held-out loss|\(--[a-z]|\bbahc\b")


@pytest.fixture(scope="module")
def returns(sample):
    return sample.loc["2019":"2021"]


@pytest.fixture(scope="module")
def url(returns):
    with serving(create_app(returns, sectors=portdep.sample_sectors())) as url:
        yield url


def test_every_view_fills_with_no_click_and_speaks_no_code(browser, url, returns):
    with visit(browser, url) as page:
        expect(panel(page, "answer-same")).to_contain_text(portdep.codependence(returns).summary)
        book = portdep.diversification(returns)
        expect(page.locator(".tile.volatility strong")).to_have_text(f"{book.volatility:.1%}")
        expect(page.locator(".tile img")).to_have_count(4)  # There is no benchmark.
        for view in VIEWS[:-1]:
            open_view(page, view.title)
            expect(page.locator(f"main.{view.name} .panel.ready")).to_have_count(len(view.panels))
            assert JARGON.findall(page.locator("main").inner_text()) == [], view.name
        page.set_viewport_size({"width": 768, "height": 1024})
        expect(page.locator("nav a").last).to_be_in_viewport(ratio=1)


def test_settings_live_in_the_url_and_the_python_reproduces_the_view(browser, url, returns):
    with visit(browser, f"{url}/?view=map") as page:
        choose(page, "Measure", "Kendall")
        type_in(page, "Cut", "12")
        type_in(page, "From", "2020")
        matrix = portdep.codependence(returns["2020":], "kendall")
        expect(ready(page, "map")).to_contain_text(portdep.cluster(matrix, n_clusters=12).summary)
        page.reload()
        name, path = downloaded(page, ready(page, "map").get_by_text("Distance matrix (CSV)"))
        pd.testing.assert_frame_equal(pd.read_csv(path, index_col=0), matrix.distance)
        assert name == "portdep_distance-matrix_measure-kendall_k-12_2020-01-02_2021-12-31.csv"
        script = {"your_data": returns}
        exec(panel(page, "map").locator("pre").text_content(), script)
        assert script["card"].finding in panel(page, "map").text_content()
        page.go_back()
        expect(page.get_by_label("From", exact=True)).to_have_value("")
        page.go_back()  # The 1 of 12 is no step.
        expect(page.get_by_label("Cut", exact=True)).to_have_value("")


def test_the_period_has_presets_and_a_calendar(browser, url):
    with visit(browser, f"{url}/?view=leads") as page:
        page.get_by_role("link", name="1Y").click()
        expect(ready(page, "context")).to_contain_text("2021-01-04 to 2021-12-31")
        press_button(page, "Pick the end date")
        press_button(page, "15 December 2021")
        expect(ready(page, "context")).to_contain_text("2020-12-16 to 2021-12-15")
        type_in(page, "From", "2021-12-20")
        expect(panel(page, "leads")).to_contain_text("is after the end")
        expect(panel(page, "leads").locator(".finding")).to_be_hidden()


def test_tables_are_whole_and_sort_search_and_explain(browser, url, returns):
    pairs = portdep.codependence(returns).closest_pairs(100)
    with visit(browser, f"{url}/?view=pair") as page:
        table = ready(page, "closest")
        expect(table).to_contain_text("100 rows")
        first = table.locator('.ag-row[row-index="0"]')
        heading = table.get_by_role("columnheader", name="Dependence")
        expect(page.locator(".panel.running")).to_have_count(0)  # Nothing moves any more.
        heading.hover()
        expect(page.locator(".ag-tooltip")).to_contain_text("1 is the closest")
        heading.click()
        expect(first).to_contain_text(f"{pairs['dependence'].min():.3f}")
        table.get_by_placeholder("Search").fill("xom cvx")
        expect(table.locator(".ag-row")).to_have_count(1)
        first.get_by_role("gridcell").last.click()
        expect(ready(page, "pair")).to_contain_text("CVX and XOM")


def test_a_typed_name_is_taken_as_typed_and_evidence_is_of_the_closest_pair(browser):
    returns = builders.planted([2, 3], 200)[0].set_axis(["MSFT", "BAC", "AMS", "MS", "BA"], axis=1)
    returns.loc[: returns.index[100], "AMS"] = float("nan")
    closest = portdep.codependence(returns).closest_pairs(1).iloc[0]
    with serving(create_app(returns)) as url, visit(browser, f"{url}/?view=pair") as page:
        expect(ready(page, "context")).to_be_attached()
        type_in(page, "Asset", "ms")
        type_in(page, "Other asset", "BA")
        expect(ready(page, "pair")).to_contain_text("MS and BA ")
        open_view(page, "Overview")
        ready(page, "answer-same").get_by_text("Evidence").click()
        expect(ready(page, "pair")).to_contain_text(f"{closest['asset']} and {closest['other']} ")
        page.goto(f"{url}/?view=pair&a=AMS&end={returns.index[90].date()}")
        expect(panel(page, "pair").get_by_role("alert")).to_contain_text("AMS")


def test_a_click_on_a_change_shows_that_change(browser, sample):
    returns = sample.loc["2019":"2020"]
    date = portdep.through_time(returns).changes.index[0]
    with serving(create_app(returns)) as url, visit(browser, f"{url}/?view=time") as page:
        ready(page, "changes").get_by_role("link", name=str(date.date())).click()
        expect(ready(page, "explained")).to_contain_text(f"After: {date.date()}")
        page.get_by_role("link", name="YTD").click()
        assert "date=" not in page.url
        page.goto(f"{url}/?view=time")
        plot = ready(page, "changes").locator(".js-plotly-plot")
        point_at(page, plot, (date + pd.Timedelta(days=6)).timestamp() * 1000, 0.5)
        press(page)
        expect(page).to_have_url(re.compile(f"date={date.date()}"))


def test_the_denoising_window_can_be_chosen(browser, url, returns):
    with visit(browser, f"{url}/?view=denoising&start=2020&window=120&method=clip") as page:
        verdict = portdep.stability(returns["2020":], window=120)
        expect(ready(page, "denoisers")).to_contain_text(verdict.summary)
        _, path = downloaded(page, ready(page, "denoised").get_by_text("whole period (CSV)"))
        expected = portdep.denoise(returns["2020":], "clip")
        pd.testing.assert_frame_equal(pd.read_csv(path, index_col=0), expected)


def test_more_than_500_assets_are_mapped_and_listed(browser):
    returns = portdep.simulate_market(520, 130).returns
    with serving(create_app(returns)) as url, visit(browser, f"{url}/?view=map&k=5") as page:
        plot = ready(page, "map").locator(".js-plotly-plot")
        point_at(page, plot, 100, 300)
        names = plot.evaluate("plot => plot.layout.meta.names")
        hover = page.locator(".hoverlayer .hovertext").first.text_content()
        a, b = (name for name in names if name in hover)
        assert hover.replace("−", "-").endswith(f"{returns[a].corr(returns[b]):.0%}")
        open_view(page, "Data")
        expect(ready(page, "in-use")).to_contain_text("520 rows")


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
        cell = page.locator(".hoverlayer .hovertext").first.bounding_box()
        page.mouse.dblclick(cell["x"] + 30, cell["y"] + cell["height"] / 2)
        page.wait_for_timeout(1000)
        assert "view=map" in page.url  # A double-click only zooms out.
        point_at(page, plot, 2, 11)
        press(page)
        a, b = tree.order[11], tree.order[2]
        expect(panel(page, "pair")).to_contain_text(f"{a} and {b} are dependent")
        expect(panel(page, "pair")).to_contain_text(
            f"correlation of {returns[a].corr(returns[b]):.2f}"
        )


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
        type_in(page, "Longest lag", "2")
        expect(panel(page, "leads")).to_contain_text("up to 2 days")
        release.set()
        page.wait_for_timeout(800)
        expect(panel(page, "leads")).to_contain_text("up to 2 days")


def test_the_report_downloads_only_when_it_is_of_these_settings_and_stops_when_left(
    browser, returns, monkeypatch, tmp_path
):
    real, started, stopped = portdep.lead_lag, Event(), Event()

    def slow(table, **options):
        try:
            while len(table.returns) < len(returns):
                started.set()
                checkpoint("Scanning slowly", 1, 4)
                stopped.wait(0.02)
        finally:
            if started.is_set():
                stopped.set()
        return real(table, **options)

    monkeypatch.setattr(portdep, "lead_lag", slow)
    address = "/?view=report&theme=dark&title=For+the+board&chapters=leads"
    with serving(create_app(returns)) as url, visit(browser, url + address) as page:
        expect(page.locator("html")).to_have_attribute("data-mantine-color-scheme", "dark")
        link = page.get_by_text("Download the report")
        name, path = downloaded(page, ready(page, "report").locator(link))
        (tmp_path / name).write_bytes(path.read_bytes())
        downloads = []
        page.on("download", lambda download: downloads.append(download))
        page.get_by_role("link", name="1Y").click()
        expect(panel(page, "report")).to_contain_text("Scanning slowly")
        link.click()
        page.goto("about:blank")
        assert stopped.wait(30)
        assert downloads == []
    with visit(browser, (tmp_path / name).as_uri()) as page:
        expect(page.locator("h1")).to_have_text("For the board")
