import re
from html import escape

import builders
import numpy as np
import pytest
from browser import chromium

import portdep
from portdep import figures
from portdep.report.page import render


def body_of(text):
    return text[text.index("<body>") : text.index("<script>")]


def test_the_book_comes_first_the_method_last_and_names_stay_text(tmp_path):
    table = builders.planted([4, 4], 300)[0].rename(
        columns={"A000": "</script><script>alert(1)</script>", "A001": "<b>x"}
    )
    weights = {"<b>x": 2, "A005": 1, "A006": 1}
    portdep.write_report(table, tmp_path / "r.html", weights, title="<i>Fund", rng=7)
    text = (tmp_path / "r.html").read_text(encoding="utf-8")
    body = body_of(text)
    assert (
        body.index("&lt;i&gt;Fund")
        < body.index("Where the risk is")
        < body.index("Your 3 holdings")
        < body.index(escape(portdep.stability(table, rng=7).summary))
        < body.index("Seed</dt><dd>7")
    )
    assert "<b>x" not in body
    assert "<script>alert" not in text
    assert "Not available" not in body


def test_without_a_book_the_findings_come_first():
    study = portdep.Study(builders.planted([4, 4], 200)[0])
    body = body_of(render(study, sections="summary"))
    assert escape(study.find_groups().summary) in body
    assert "<main>" not in body


def test_the_denoising_report_computes_nothing_else(monkeypatch):
    for name in ("codependence", "find_groups", "through_time", "lead_lag", "diversification"):
        monkeypatch.setattr(portdep, name, lambda *_, name=name, **__: pytest.fail(name))
    study = portdep.Study(builders.returns(200, 5), weights=[0.2] * 5)
    body = body_of(render(study, sections=("denoising",)))
    assert "Denoising stability report" in body
    assert escape(study.stability().summary) in body
    assert "<dt>Prediction error</dt>" in body


@pytest.mark.parametrize(
    "options", [{"sections": "summary,noise"}, {"sections": []}, {"title": "x" * 201}]
)
def test_a_wrong_section_or_title_is_refused_before_any_file_is_read(options):
    with pytest.raises(portdep.InputError, match=r"section|title"):
        render(portdep.Study("no such file.csv"), **options)


def test_a_crowded_first_page_fits_and_every_holding_is_printed(tmp_path):
    returns = builders.planted([10, 10, 10], 300)[0]
    returns = returns.rename(columns="Global Advisors Accumulating Index Fund {}".format)
    weights = dict(zip(returns, np.linspace(-0.03, 0.09, 30), strict=True))
    weights |= {f"Private Partnership {letter}": 0.03 for letter in "UVWXYZ"}
    limits = {"max_volatility": 0.001, "max_tracking_error": 0.9, "min_bets": 30}
    limits |= {"max_group_share": 0.01, "max_price_age_days": 0, "max_unmeasured": 0.01}
    portdep.write_report(
        returns,
        tmp_path / "r.html",
        weights,
        title="Pension Scheme of the Company, " * 4,
        sections=["summary", "holdings"],
        benchmark=returns.columns[0],
        sectors={name: f"Sector {place % 20}" for place, name in enumerate(returns)},
        group_by="sectors",
        limits=limits,
    )
    with chromium() as browser:
        page = browser.new_page()
        page.goto((tmp_path / "r.html").as_uri())
        page.locator(".first .bars").first.wait_for()
        page.emulate_media(media="print")
        first = page.locator(".first")
        for words in ("Tracking error", "What changed", "Breached", "Private Partnership U"):
            assert words in first.inner_text()
        assert first.evaluate("page => page.scrollHeight <= page.clientHeight + 1")
        assert page.locator(".first .plot").bounding_box()["height"] > 280
        assert set(weights) <= set(page.locator("td:first-child").all_inner_texts())
        page.locator("main").evaluate("rest => rest.remove()")
        for paper in ("A4", "Letter"):
            assert len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) == 1


@pytest.mark.parametrize("shape", [(10, 2), (30, 3), (25, 40)])
def test_small_and_odd_tables_get_what_can_be_said(tmp_path, shape):
    table = builders.returns(*shape).to_numpy()
    portdep.write_report(table, tmp_path / "r.html")
    assert escape(portdep.codependence(table).summary) in (tmp_path / "r.html").read_text(
        encoding="utf-8"
    )


def test_a_failed_run_leaves_the_old_file(tmp_path):
    (tmp_path / "r.html").write_text("old")
    with pytest.raises(portdep.InputError, match="none for X"):
        portdep.write_report(builders.returns(), tmp_path / "r.html", {"X": 1, "Y": 1})
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("r.html", "old")]


def test_the_heatmap_and_dendrogram_share_scipys_order(sample):
    from scipy.cluster.hierarchy import dendrogram

    matrix = portdep.codependence(sample)
    tree = portdep.cluster(matrix, n_clusters=4)
    figure, drawn = figures.tree_map(matrix, tree), dendrogram(tree.linkage, no_plot=True)
    np.testing.assert_allclose(
        figure.data[0].z, sample.corr().iloc[drawn["leaves"], drawn["leaves"]], atol=1e-7
    )
    # Each child's line runs to its parent's height, on a tree that lies on its side.
    lines = [trace for trace in figure.data if trace.type == "scatter" and trace.mode == "lines"]
    ours = np.vstack(
        [np.c_[np.reshape(t.y, (-1, 4))[:, 0], np.reshape(t.x, (-1, 4))[:, :2]] for t in lines]
    )
    places, heights = (np.array(drawn["icoord"]) - 5) / 10, np.array(drawn["dcoord"])
    theirs = np.r_[np.c_[places[:, 0], heights[:, :2]], np.c_[places[:, 3], heights[:, :1:-1]]]
    np.testing.assert_allclose(sorted(ours.tolist()), sorted(theirs.tolist()), atol=1e-6)


def test_a_large_heatmap_is_a_small_picture():
    matrix = portdep.codependence(builders.returns(60, 700))
    figure = figures.tree_map(matrix, portdep.cluster(matrix, n_clusters=3))
    assert (figure.data[0].type, len(figure.to_json()) < 700**2 * 3) == ("image", True)
