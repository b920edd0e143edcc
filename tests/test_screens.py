"""The quick passes over all pairs, against plain loops, and the work that they refuse."""

import builders
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import portdep
from portdep._core import budget
from portdep._stats.gaps import GapPatterns
from portdep.independence.curves import margins, spline
from portdep.independence.screen import all_margins
from portdep.independence.statistics import mean_ranks


def ragged(n_rows, n_assets):
    rng = np.random.default_rng(3)
    values = (rng.standard_t(4, (n_rows, n_assets)) + rng.standard_t(4, (n_rows, 1))) / 100
    values[:, 1] = np.abs(values[:, 0]) + values[:, 1] / 4
    values[:150, 2:5] = np.nan
    values[-90:, 4:6] = np.nan
    values[rng.random(n_rows) < 0.05, 6] = np.nan
    return values


def test_overlaps_by_pattern_are_those_by_asset():
    present = ~np.isnan(ragged(400, 12))
    gaps = GapPatterns.of(present)
    assert gaps.present.shape == (400, 5)
    np.testing.assert_array_equal(gaps.overlaps(3), present[:-3].T.astype(int) @ present[3:])


def test_ranks_are_those_of_scipy():
    values = ragged(300, 12)[:, 8:].round(2)
    np.testing.assert_array_equal(mean_ranks(values), stats.rankdata(values, axis=0))


@pytest.mark.parametrize(("n_assets", "tolerance"), [(12, 1e-9), (110, 1e-4)])
def test_the_screen_for_curves_is_a_regression_on_each_overlap(n_assets, tolerance):
    values = ragged(1500, n_assets)
    found = all_margins(values, GapPatterns.of(~np.isnan(values)), None)
    for underlying, payoff in [(0, 1), (0, 4), (2, 5), (6, 3), (5, 6), (9, 10)]:
        terms, scale = spline(values[:, underlying])
        rows = ~np.isnan(values[:, payoff])
        y = ((values[:, payoff] - np.nanmean(values[:, payoff])) * scale)[rows]
        basis, triangle = np.linalg.qr(terms[:, rows].T)
        projections = y @ basis * np.sign(triangle.diagonal())
        expected = max(margins(projections, y @ y))
        assert found[underlying, payoff] == pytest.approx(expected, abs=tolerance)


def test_a_slight_curve_is_found_among_many_assets():
    values = ragged(600, 110)
    values[:, 1] = values[:, 0] + 0.01 * np.abs(values[:, 0])
    first = portdep.nonlinear_pairs(values).pairs.iloc[0]
    assert {first["asset"], first["other"]} == {0, 1}


def test_leads_are_those_of_a_loop_in_double_precision():
    table = pd.DataFrame(ragged(500, 12)) * np.logspace(-12, 0, 12)
    table[8] += table[7].shift(2).fillna(0) * 3
    white = portdep.prewhiten(table)
    rows = {}
    for leader in table:
        for follower in table.columns.drop(leader):
            for lag in (1, 2):
                products = (white[leader].shift(lag) * white[follower]).dropna()
                rows[leader, follower, lag] = products.sum() / np.linalg.norm(products)
    t = pd.Series(rows)
    q = pd.Series(stats.false_discovery_control(2 * stats.norm.sf(t.abs())), t.index)
    found = portdep.lead_lag(table, 2, level=0.9).pairs.set_index(["leader", "follower", "lag"])
    assert set(found.index.droplevel(2)) == set(q.index[q <= 0.9].droplevel(2)) >= {(7, 8)}
    np.testing.assert_allclose(found["t"], t[found.index], rtol=1e-9)
    np.testing.assert_allclose(found["qvalue"], q[found.index], rtol=1e-9)


def test_work_of_hours_is_refused_before_it_starts(monkeypatch):
    monkeypatch.setattr(budget, "CORES", 2)
    noise = np.random.default_rng(0).normal(size=(25_000, 2))
    with pytest.raises(portdep.InputError, match=r"7,998,000 pairs by hsic would .*fewer assets"):
        portdep.pairwise_tests(builders.returns(60, 4000), "hsic")
    with pytest.raises(portdep.InputError, match="hours"):
        portdep.mutual_independence_test(noise, 99_999)
    with pytest.raises(portdep.InputError, match=r"hours.*weekly returns\.$"):
        portdep.independence_test(*noise[:3500].T, "dcor", 99_999, null="permutation", exponent=0.5)


@pytest.mark.parametrize("analysis", [portdep.lead_lag, portdep.nonlinear_pairs])
def test_a_scan_that_would_not_fit_is_refused(analysis, monkeypatch):
    memory = budget.psutil.virtual_memory()._replace(total=100_000)
    monkeypatch.setattr(budget.psutil, "virtual_memory", lambda: memory)
    with pytest.raises(portdep.InputError, match=r"50 assets.*GB of memory"):
        analysis(builders.returns(200, 50))
