import json
from dataclasses import replace
from xml.etree import ElementTree

import builders
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import portdep
from portdep import Study, sections
from portdep.figures.risk import risk_picture
from portdep.portfolio import paths
from portdep.sections.blocks import Table
from portdep.sections.news import since_last_check

WEIGHTS = {"XOM": 0.3, "CVX": 0.2, "KO": 0.2, "PEP": 0.1, "JPM": 0.15, "NOPRICES": 0.05}


@pytest.fixture(scope="module")
def study():
    limits = {"max_volatility": 0.05, "min_bets": 1}
    return Study(weights=WEIGHTS, benchmark="MSFT", start=2019, end=2021, limits=limits)


def tiles(study):
    return {tile.name: tile for tile in sections.at_a_glance(study).blocks[0].tiles}


def table(section, title):
    return next(block for block in section.blocks if getattr(block, "title", "") == title)


def test_a_path_is_the_headline_as_it_stood_on_each_date(study):
    found = tiles(study)
    groups = study.find_groups().labels
    members = [name for name in WEIGHTS if groups.get(name) == groups["XOM"]]
    for place in (0, -2, -1):
        date = found["volatility"].path.index[place]
        then = portdep.diversification(study.returns[:date], WEIGHTS, benchmark="MSFT")
        expected = [then.volatility, then.tracking_error, then.effective_bets]
        expected.append(then.by_asset["risk_share"][members].sum())
        assert_allclose([tile.path.iloc[place] for tile in found.values()], expected)
    assert found["volatility"].value == f"{then.volatility:.1%}"
    assert study.find_groups().names[groups["XOM"]] in found["largest_group"].detail
    assert ElementTree.fromstring(found["bets"].sparkline).tag.endswith("svg")


def test_a_month_ago_is_the_one_of_the_check(study, tmp_path):
    saved = study.replace()
    saved.save(tmp_path)
    before = portdep.check(saved, record=False).before
    assert f"{before.figures.volatility:.1%} a month ago" in tiles(study)["volatility"].detail
    assert f"Since {before.date}" in sections.recent_changes(study).finding


def test_the_quick_path_of_a_large_universe_stays_near_the_full_one(study, monkeypatch):
    full = pd.DataFrame({name: tile.path for name, tile in tiles(study).items()})
    monkeypatch.setattr(paths, "_MOST_IN_FULL", 5)
    model = study.risk_model()
    quick = paths.paths(model, model.book(WEIGHTS), "MSFT", 0).figures
    assert_allclose(quick.iloc[-2:], full.iloc[-2:, :3])
    assert_allclose(quick, full.iloc[:, :3], rtol=0.08)
    assert not np.allclose(quick, full.iloc[:, :3])


def test_a_path_has_a_gap_where_a_holding_was_not_yet_listed():
    returns = builders.returns(400, 4)
    returns.iloc[:-100, 0] = np.nan
    found = tiles(Study(returns))
    assert found["volatility"].path.isna().tolist()[::12] == [True, False]
    assert (found["tracking_error"].value, found["tracking_error"].sparkline) == ("–", "")


def test_the_last_check_is_compared_with_and_nothing_is_recorded(study, tmp_path):
    earlier = study.replace(end="2021-06")
    earlier.save(tmp_path)
    assert since_last_check(earlier) == []
    first = portdep.check(earlier)
    later = earlier.replace(end=2021, weights=WEIGHTS | {"XOM": 0.1, "AAPL": 0.2})
    line = since_last_check(later)[0]
    assert line.startswith("Since the check of 2021-06-30")
    assert f"from {first.now.figures.volatility:.1%}" in line
    assert "bought AAPL" in line
    assert list(first.record.parent.iterdir()) == [first.record]


@pytest.mark.parametrize("n_groups", [1, 3, 20])
def test_the_picture_stacks_every_share_on_its_own_side(n_groups):
    returns = builders.planted([20, 20], 200)[0]
    weights = pd.Series(np.random.default_rng(0).normal(0.03, 0.05, 40), returns.columns)
    groups = pd.Series(np.arange(40) % n_groups, returns.columns).map("Sector {}".format)
    book = portdep.diversification(returns, weights, groups=groups, method="sample")
    segments, capital = risk_picture(book).to_dict()["data"]
    drawn = pd.DataFrame({key: segments[key] for key in ("x", "base", "y")})
    exact = weights * (returns.cov() @ weights) / (weights @ returns.cov() @ weights)
    assert drawn["x"].clip(lower=0).sum() == pytest.approx(exact.clip(lower=0).sum())
    assert drawn["x"].sum() == pytest.approx(1)
    assert sum(capital["x"]) == pytest.approx(1)
    assert drawn["y"].nunique() <= 12
    for _, side in drawn.groupby(["y", drawn["x"] < 0]):
        assert_allclose(side["base"], side["x"].cumsum().shift(fill_value=0), atol=1e-12)


def test_limits_and_holdings_without_prices_are_named(study):
    assert table(sections.limits(study), "Limits").frame["status"].tolist() == ["breached", "kept"]
    assert "NOPRICES (5.0%)" in sections.not_covered(study).finding
    assert set(table(sections.holdings(study), "Holdings").frame.index) == set(WEIGHTS)


def test_what_if_shows_each_figure_in_its_own_form(study):
    new = WEIGHTS | {"XOM": 0.1, "WMT": 0.2}
    section = sections.what_if(study, new)
    old, after = (study.replace(weights=one).diversification() for one in (WEIGHTS, new))
    rows = {row[0]: row[1:3] for row in table(section, "Before and after").rows}
    assert rows["Volatility"] == [f"{old.volatility:.2%}", f"{after.volatility:.2%}"]
    assert rows["Bets"] == [f"{old.effective_bets:.2f}", f"{after.effective_bets:.2f}"]
    changes = table(section, "Changed weights").frame["change"]
    assert changes.to_dict() == pytest.approx({"XOM": -0.2, "WMT": 0.2})
    totals = [sum(trace["x"]) for trace in section.blocks[-1].figure.to_dict()["data"]]
    assert_allclose(totals, [old.volatility, after.volatility])


def test_cells_show_titles_and_sort_by_their_values():
    frame = pd.DataFrame(
        {
            "weight": [-1e-5, np.nan],
            "instability": [np.inf, 2.0],
            "start": [pd.NaT, pd.Timestamp(0)],
        },
        pd.Index(["ledoit_wolf", "mine"], name="method"),
    )
    shown = Table("", frame)
    assert shown.rows == [["Ledoit-Wolf", "0.0%", "∞", "–"], ["mine", "–", "2", "1970-01-01"]]
    first, second = json.loads(json.dumps(shown.keys, allow_nan=False))
    assert (first[1], first[3], second[1]) == (-1e-5, None, None)
    assert first[2] > second[2]
    assert len(replace(shown, most=1).keys) == 1


def test_a_click_in_a_band_or_just_before_it_gives_its_change(study):
    dates = study.through_time().changes.index
    rows = study.returns.index
    figure = sections.changes(study).blocks[0].figure.to_dict()
    targets = next(trace for trace in figure["data"] if "customdata" in trace)
    places = rows.get_indexer(pd.to_datetime(targets["x"]))
    starts = rows.get_indexer(dates)
    assert len(dates) > 1
    for date, start, stop in zip(dates, starts, [*starts[1:], len(rows)], strict=True):
        for row in (start - 2, start, (start + stop) // 2):
            clicked = targets["customdata"][np.abs(places - row).argmin()]
            assert sections.what_changed(study, clicked).result.date == date


@pytest.mark.parametrize("build", [sections.what_changed, sections.window_map])
def test_a_date_outside_the_period_is_ignored(study, build):
    assert build(study, "2008-09-15").finding == build(study).finding


def test_the_denoised_download_covers_the_period():
    returns = builders.planted([3, 3], 300)[0]
    section = sections.before_and_after(Study(returns, denoiser="clip"), window=80)
    assert_allclose(section.blocks[1].frame, portdep.denoise(returns, "clip"))
    assert_allclose(section.blocks[2].frame, portdep.denoise(returns.tail(80), "clip"))


def test_the_data_is_described_when_no_two_assets_overlap():
    returns = builders.returns(200, 2)
    returns.iloc[:100, 0] = returns.iloc[100:, 1] = np.nan
    section = sections.about_data(Study(returns))
    assert "too few dates in common" in section.finding
    assert table(section, "Shortest histories").frame["rows"].tolist() == [100, 100]


@pytest.mark.parametrize("chosen", [("A000", None), (None, "A000"), ("A000", "A001"), ("X", None)])
def test_no_other_pair_stands_in_for_an_asset_without_data(chosen):
    returns = builders.returns(200, 4).set_axis(["A000", "A001", "A002", "A003"], axis=1)
    returns.iloc[100:, 0] = np.nan
    with pytest.raises(portdep.InputError, match=r"A000 has fewer|no asset X"):
        sections.pair(Study(returns, start=returns.index[120]), *chosen)


def test_the_table_of_groups_lists_every_member():
    returns = builders.planted([15, 15], 200)[0]
    members = table(sections.groups(Study(returns)), "Groups").frame["members"]
    assert sorted(", ".join(members).split(", ")) == sorted(returns)


def test_a_lead_has_one_value_wherever_it_is_shown():
    random = np.random.default_rng(0)
    returns = builders.returns(400, 2).set_axis(["A", "B"], axis=1)
    returns["B"] += returns["A"].shift(fill_value=0)
    returns = returns.mask(random.random(returns.shape) < 0.2)
    study = Study(returns, frequency="native")
    listed, bars, plots = sections.leads(study).blocks
    value = listed.frame["correlation"].iloc[0]
    drawn = bars.figure.data[-1]
    assert dict(zip(drawn.x, drawn.y, strict=True))[1] == pytest.approx(value)
    assert f"r = {value:.2f}" in plots.figure.to_dict()["layout"]["xaxis"]["title"]["text"]
    assert study.examine_pair("B", "A", all_tests=False).correlogram.values[1] == pytest.approx(
        value
    )
    assert value == pytest.approx(returns["B"].corr(returns["A"].shift()), abs=0.02)
