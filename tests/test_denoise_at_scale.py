"""The shortcuts that the denoisers and allocations take on many assets, against the long way."""

import builders
import numpy as np
import pandas as pd
import pytest
import reference
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import portdep
from portdep import InputError, allocation, denoise, stability
from portdep.denoising import precision
from portdep.denoising.attach import regressions
from portdep.denoising.ridge import nested_ridges
from portdep.portfolio.minimum_variance import long_only_minimum_variance
from portdep.portfolio.quick_forecast import quick_covariance

METHODS = ["sample", "ledoit_wolf", "clip"]


@pytest.mark.parametrize("n_rows", [80, 300])
@pytest.mark.parametrize("method", ["blend", "bahc", "cross_validated"])
def test_single_precision_does_not_show(method, n_rows, monkeypatch):
    table = builders.planted([35] * 4, n_rows)[0]
    table["twin"] = table["A000"] + 1e-4 * builders.returns(n_rows, 2)["A000"]
    table["copy"] = table["A001"]
    single = denoise(table, method)
    monkeypatch.setattr(precision, "_LEAST_ASSETS", np.inf)
    assert_allclose(single, denoise(table, method), atol=1e-3)
    assert np.linalg.eigvalsh(single)[0] > 0


def slow_ridge(x, y):
    fits = []
    for penalty in len(y) * np.logspace(-4, 3, 29):
        solver = np.linalg.solve(x.T @ x + penalty * np.eye(x.shape[1]), x.T)
        freedom = len(y) - 1 - np.trace(solver @ x)
        squares = np.sum((y - x @ solver @ y) ** 2)
        if freedom > 0.2 * len(y):
            fits.append((squares / freedom**2, solver @ y, squares / freedom))
    return min(fits, key=lambda fit: fit[0])[1:]


@pytest.mark.parametrize("n_rows", [25, 200])
def test_nested_ridges_match_one_ridge_at_a_time(n_rows):
    table = builders.returns(n_rows, 40)
    columns = ((table - table.mean()) / table.std(ddof=0)).to_numpy()
    places = np.array([30, 31, 35, 39])
    coefficients, variances = nested_ridges(columns, columns[:, places], places, 0 * places)
    for place, ours, variance in zip(places, coefficients, variances, strict=True):
        expected, expected_variance = slow_ridge(columns[:, :place], columns[:, place])
        assert_allclose(ours, np.pad(expected, (0, 39 - place)), atol=1e-9)
        assert variance == pytest.approx(expected_variance)


def test_listings_give_up_a_few_old_rows_and_never_the_newest():
    table = builders.returns(400, 134)
    for asset, rows in {130: np.s_[:100], 131: np.s_[:130], 132: np.s_[:200]}.items():
        table.iloc[rows, asset] = np.nan
    table.iloc[:200, 133] = table.iloc[-10:, 133] = np.nan
    _, fits = regressions(table, table.columns, 130)
    for asset, rows in enumerate([np.s_[130:], np.s_[130:], np.s_[200:], np.s_[200:-10]], 130):
        used = table.iloc[rows, : asset + 1]
        scale = used.std(ddof=0).to_numpy()
        columns = (used - used.mean()).to_numpy() / scale
        slopes, _ = slow_ridge(columns[:, :-1], columns[:, -1])
        assert_allclose(fits[asset - 130].coefficients, slopes * scale[-1] / scale[:-1], atol=1e-9)


@pytest.mark.parametrize("n_rows", [59, 60, 61, 62, 63])
def test_qis_beats_linear_shrinkage_on_as_many_rows_as_assets(n_rows):
    truth = np.kron(np.eye(3), np.full((20, 20), 0.3)) + 0.2 + 0.5 * np.eye(60)
    for seed in range(5):
        table = builders.planted([20] * 3, n_rows, seed=seed, tails=False)[0]
        linear = reference.kl(truth, denoise(table, "ledoit_wolf"))
        assert reference.kl(truth, denoise(table, "qis")) < linear


def test_a_sample_of_assets_is_compared_as_if_alone_and_says_so():
    table = builders.returns(300, 30)
    result = stability(table, METHODS, max_assets=12)
    assert len(result.coverage.assets) == 12
    assert_frame_equal(result.table, stability(table[result.coverage.assets], METHODS).table)
    assert set(result.set_aside) == set(table.columns) - set(result.coverage.assets)
    assert "A random sample of 12 of the 30 assets" in result.notes[0]
    assert "Used 12 of 30 assets" in str(result.coverage)
    assert_frame_equal(stability(table.iloc[:, ::-1], METHODS, max_assets=12).table, result.table)
    assert not stability(table, METHODS, max_assets=30).set_aside
    with pytest.raises(InputError, match="max_assets"):
        stability(table, METHODS, max_assets=1)


def test_work_that_could_not_finish_is_refused(monkeypatch):
    monkeypatch.setattr("portdep._core.budget.CORES", 2)
    table = builders.returns(1500, 400)
    slow = portdep.bahc(50, 10_000)
    with pytest.raises(InputError, match=r"Comparing denoisers on .* hours"):
        stability(table, slow)
    with pytest.raises(InputError, match=r"Denoising 1,200 assets .* hours"):
        denoise(builders.returns(100, 1200), slow)


def test_minimum_variance_among_many_meets_the_conditions_of_an_optimum():
    rng = np.random.default_rng(0)
    loadings = rng.normal(0.1, 0.3, (700, 3))
    covariance = loadings @ loadings.T + np.diag(rng.uniform(0.5, 2, 700))
    weights = long_only_minimum_variance(covariance)
    marginal = covariance @ weights / (weights @ covariance @ weights)
    assert weights.min() >= 0
    assert weights.sum() == pytest.approx(1)
    assert np.count_nonzero(weights) > 256  # More than one round of candidates.
    assert_allclose(marginal[weights > 0], 1)
    assert marginal.min() > 1 - 1e-8


def test_the_quick_forecast_is_near_the_full_one_and_keeps_a_hedge():
    table = builders.planted([12] * 3, 500)[0]
    table["inverse"] = -table["A000"] + 0.05 * builders.returns(500, 2, seed=1)["A000"]
    quick = quick_covariance(table.to_numpy(), 252)
    full = portdep.forecast(table).covariance.to_numpy()
    assert np.linalg.norm(quick - full) < 0.1 * np.linalg.norm(full)
    weights = long_only_minimum_variance(quick)
    assert_allclose(weights[[0, -1]], 0.5, atol=0.05)


def test_many_holdings_are_walked_with_copies_and_a_frozen_price():
    table = builders.returns(150, 70)
    table["copy"] = table["A000"]
    table.iloc[:100, 1] = 0
    result = allocation(table)
    assert pd.notna(result.table["realised_risk"]).all()
    assert result.table["realised_risk"].idxmin() == "minimum_variance"
    assert any("quicker version" in note for note in result.notes)
