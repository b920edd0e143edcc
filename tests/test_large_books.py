"""The shortcuts that keep a large book quick give what the plain formulas give."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from types import SimpleNamespace

import builders
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import portdep
from portdep import InputError, Study, sections
from portdep._core import budget
from portdep.forecasting import baskets, undenoised
from portdep.forecasting.memory import Memory
from portdep.forecasting.volatility import first_loadings
from portdep.io.saving import to_csv
from portdep.portfolio import paths
from portdep.portfolio.model import RiskModel
from portdep.regimes import explain
from portdep.sections.today import book_paths

TABLE = builders.planted([5, 5], 400)[0]
TABLE.iloc[:60, 0] = np.nan
NAMES = TABLE.columns
WEIGHTS = dict(zip(NAMES[:4], [0.5, 0.4, 0.3, -0.2], strict=True))


@pytest.fixture(scope="module")
def processes():
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        yield pool


@pytest.mark.parametrize(
    "analysis",
    [
        lambda study: study.forecast().covariance,
        lambda study: study.diversification().by_asset,
        lambda study: study.track_record().table,
        lambda study: book_paths(study).figures,
    ],
    ids=["forecast", "diversification", "track_record", "paths"],
)
def test_another_process_gives_what_threads_give(analysis, processes, monkeypatch):
    monkeypatch.setattr(paths, "_MOST_IN_FULL", 5)
    sent = []

    def submit(*task):
        sent.append(task)
        return processes.submit(*task)

    sectors = dict.fromkeys(NAMES, "All")
    choices = {"benchmark": NAMES[9], "sectors": sectors, "group_by": "sectors"}
    there = analysis(Study(TABLE, WEIGHTS, executor=SimpleNamespace(submit=submit), **choices))
    pd.testing.assert_frame_equal(there, analysis(Study(TABLE, WEIGHTS, **choices)), rtol=1e-12)
    assert len(sent) > 1


def test_a_running_mean_is_the_weighted_mean_of_earlier_rows_and_a_prior():
    values = np.abs(builders.returns(60, 3, gaps=0.2).to_numpy())
    decay = 0.5 ** (1 / 10)
    found = Memory(252).running_mean(values, 10)
    for row in (0, 1, 30, 59):
        weights = decay ** np.arange(row)[::-1]
        counts = weights @ ~np.isnan(values[:row])
        prior = 5 * np.maximum(1 - counts * (1 - decay), 0.01)
        total = weights @ np.nan_to_num(values[:row]) + prior * np.nanmean(values, axis=0)
        assert_allclose(found[row], total / (counts + prior))


@pytest.mark.parametrize("n_rows", [12, 80])
def test_the_precision_is_the_inverse_with_few_rows_or_many(n_rows):
    scores = np.random.default_rng(0).normal(size=(n_rows, 30))
    expected = np.linalg.inv(scores.T @ scores / n_rows + 0.2 * np.eye(30))
    assert_allclose(baskets._precision(scores, 0.2), expected, atol=1e-12)


def test_the_first_loadings_of_many_assets():
    correlation = np.corrcoef(builders.planted([150, 100], 100)[0].T)
    values, vectors = np.linalg.eigh(correlation)
    expected = np.sqrt(values[-1]) * vectors[:, -1]
    assert_allclose(np.abs(first_loadings(correlation)), np.abs(expected), atol=1e-10)


def test_a_book_is_measured_alike_with_and_without_the_matrix():
    coming = undenoised.Undenoised.of(TABLE.to_numpy(), Memory(252))
    matrix = coming.matrix()
    weights = np.linspace(-1, 2, 10)
    assert_allclose(coming.with_book(weights), matrix @ weights)
    assert_allclose(coming.variance(weights), weights @ matrix @ weights)
    assert_allclose(coming.asset_variances(), matrix.diagonal())


def path_of(model, weights, benchmark):
    return paths.paths(model, model.book(weights), benchmark, 0).figures


def test_the_quick_path_of_a_tracker_stays_tied_to_its_index(monkeypatch):
    table = TABLE.iloc[60:].copy()
    table["Index"] = table.mean(axis=1) + np.random.default_rng(0).normal(0, 1e-4, len(table))
    weights = dict.fromkeys(NAMES, 0.1)
    model = RiskModel.of(table, "Index")
    monkeypatch.setattr(paths, "_MOST_IN_FULL", 5)
    tracking_error = path_of(model, weights, "Index")["tracking_error"]
    assert_allclose(tracking_error, 1e-4 * np.sqrt(252), rtol=0.25)


def test_a_steady_bias_of_the_quick_forecast_leaves_the_path(monkeypatch):
    model = RiskModel.of(TABLE, NAMES[9])
    monkeypatch.setattr(paths, "_MOST_IN_FULL", 5)
    expected = path_of(model, WEIGHTS, NAMES[9])
    variance = undenoised.Undenoised.variance
    monkeypatch.setattr(undenoised.Undenoised, "variance", lambda *given: 1.1 * variance(*given))
    found = path_of(model, WEIGHTS, NAMES[9])
    assert_allclose(found.iloc[:, :2], expected.iloc[:, :2])


def test_a_broad_index_estimates_its_month_ago_and_says_so(monkeypatch):
    monkeypatch.setattr(paths, "_MOST_IN_FULL", 5)
    exact = book_paths(Study(TABLE)).figures
    monkeypatch.setattr(paths, "_MOST_FOR_MONTH_AGO", 5)
    study = Study(TABLE)
    found = book_paths(study).figures
    assert_allclose(found.iloc[-1], exact.iloc[-1])
    assert_allclose(found, exact, rtol=0.03)
    assert "from about" in str(sections.at_a_glance(study))
    assert "approximate" in sections.recent_changes(study).finding


@pytest.mark.parametrize("weights", [WEIGHTS, {NAMES[1]: 1, NAMES[2]: 1e-7}])
def test_every_trade_has_the_figures_of_its_own_weights(weights):
    model = RiskModel.of(TABLE, NAMES[9], "sample")
    trades = portdep.add_or_drop(model, weights)
    for asset, row in trades.to_frame().iterrows():
        risk = model.risk(model.book(trades.suggestion(row["trade"], asset).weights))
        for name in ["volatility", "tracking_error", "effective_bets"]:
            assert row[name] == pytest.approx(getattr(risk, name), rel=1e-6)


def test_the_matrices_of_an_explanation_are_those_of_pandas():
    returns = builders.returns(40, 6)
    returns.iloc[:20, 0] = np.nan
    returns.iloc[25:, 1] = np.nan  # It shares too few rows with the first.
    returns.iloc[20:, 2] = 0.01  # It is constant on the rows of the first.
    expected = returns.corr(min_periods=8)
    pd.testing.assert_frame_equal(explain._correlation(returns), expected, atol=1e-12)


def test_a_replay_shows_a_few_absent_holdings_and_downloads_all():
    returns = builders.returns(200, 20)
    returns.iloc[:100, :8] = np.nan
    section = sections.replay(Study(returns), [(returns.index[10], returns.index[30])])
    table = section.blocks[0]
    assert table.rows[0][-1].endswith("and 5 more")
    assert "and 5 more" in section.finding
    download = to_csv(table.frame)
    assert all(name in download for name in returns.columns[:8])
    assert "more" not in download


@pytest.mark.parametrize(
    "analysis",
    [
        portdep.forecast,
        portdep.diversification,
        lambda table: portdep.representatives(table, 2),
        lambda table: Study(table).track_record(),
    ],
)
def test_what_would_not_fit_in_memory_is_refused(analysis, monkeypatch):
    monkeypatch.setattr(budget.psutil, "virtual_memory", lambda: SimpleNamespace(total=1000))
    with pytest.raises(InputError, match="GB of memory"):
        analysis(TABLE)
