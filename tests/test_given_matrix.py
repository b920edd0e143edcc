"""A matrix in place of returns gives what the returns give, and never guesses its units."""

import pickle

import builders
import numpy as np
import pandas as pd
import pytest
import reference
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal, assert_series_equal

import portdep
from portdep import DENOISERS, InputError, from_matrix

RETURNS = builders.returns(400, 8)
COVARIANCE = RETURNS.cov()
CORRELATION = RETURNS.corr()
GIVEN = from_matrix(COVARIANCE, n_obs=400, frequency="daily")
BOOK = {"A000": 0.5, "A003": 0.4, "A005": -0.2, "CASH": 0.3}
LOWER = np.tri(8, dtype=bool)


def volatility_of(given):
    return portdep.diversification(given, BOOK).volatility


def with_cell(matrix, i, j, value, mirrored=True):
    matrix = matrix.copy()
    matrix.iloc[i, j] = value
    if mirrored:
        matrix.iloc[j, i] = value
    return matrix


@pytest.mark.parametrize("measure", ["pearson", "absolute_angular", "squared_angular"])
def test_distances_trees_and_graphs_are_those_of_the_returns(measure):
    ours = portdep.codependence(GIVEN, measure)
    theirs = portdep.codependence(RETURNS, measure)
    assert_frame_equal(ours.distance, theirs.distance, atol=1e-12)
    assert ours.summary == theirs.summary
    assert_series_equal(portdep.cluster(ours).labels, portdep.cluster(theirs).labels)
    for graph in (portdep.spanning_tree, portdep.planar_graph):
        assert_frame_equal(graph(ours).edges, graph(theirs).edges)


@pytest.mark.parametrize("shape", [(400, 8), (25, 40)])
@pytest.mark.parametrize("method", [name for name, one in DENOISERS.items() if not one.needs_rows])
def test_denoisers_give_what_they_give_on_the_returns(method, shape):
    returns = builders.returns(*shape).iloc[:, ::-1]
    given = from_matrix(returns.cov(), n_obs=len(returns))
    for function in (portdep.denoise, portdep.denoise_covariance):
        assert_frame_equal(function(given, method), function(returns, method), rtol=1e-8, atol=0)


def test_the_default_denoiser_of_a_matrix_is_named():
    denoised = portdep.denoise(GIVEN)
    assert_allclose(denoised, portdep.denoise(RETURNS, "clip"))
    assert "Denoised by clip" in denoised.attrs["notes"][0]


@pytest.mark.parametrize("shape", [(500, 100), (60, 100)])
def test_the_spectrum_of_gaussian_returns_is_that_of_their_rows(shape):
    rng = np.random.default_rng(0)
    returns = rng.normal(size=shape) + rng.normal(size=(shape[0], 3)) @ rng.normal(size=(3, 100))
    ours = portdep.spectrum(from_matrix(np.cov(returns.T), n_obs=len(returns)))
    theirs = portdep.spectrum(returns)
    assert_allclose(ours.eigenvalues, theirs.eigenvalues, atol=1e-10)
    assert ours.n_signal == theirs.n_signal == 3
    assert ours.edge == pytest.approx(theirs.edge, rel=0.05)
    assert len(ours.to_frame()) == 100


def test_the_edge_of_pure_noise_is_marchenko_and_pastur_s():
    correlation = np.corrcoef(np.random.default_rng(0).normal(size=(100, 400)))
    edge = portdep.spectrum(from_matrix(correlation, n_obs=400)).edge
    assert edge == pytest.approx((1 + np.sqrt(100 / 400)) ** 2, rel=0.03)


def test_distances_between_matrices():
    other = builders.returns(400, 8, seed=5).cov()
    reversed_order = from_matrix(other.iloc[::-1, ::-1], frequency="daily")
    assert portdep.kl_distance(GIVEN, reversed_order) == pytest.approx(
        reference.kl(COVARIANCE, other)
    )
    assert portdep.norm_distance(GIVEN, other) == pytest.approx(np.linalg.norm(COVARIANCE - other))
    for unlike in (from_matrix(CORRELATION), from_matrix(other, frequency="annual")):
        with pytest.raises(InputError, match="correlation"):
            portdep.kl_distance(GIVEN, unlike)


@pytest.mark.parametrize("method", ["sample", "qis"])
@pytest.mark.parametrize("benchmark", [None, "A001", pd.Series({"A001": 0.5, "A002": 0.5})])
def test_a_book_s_risk_is_that_of_the_returns(method, benchmark):
    options = {"method": method, "benchmark": benchmark}
    ours, theirs = (
        portdep.what_if(data, BOOK, {"A000": 0.5, "A007": 0.5}, groups={}, **options)
        for data in (GIVEN, RETURNS)
    )
    assert_frame_equal(ours.to_frame(), theirs.to_frame())
    columns = ["weight", "risk_share", "volatility"]
    assert_frame_equal(ours.before.by_asset[columns], theirs.before.by_asset[columns])
    assert_frame_equal(ours.before.active_by_asset, theirs.before.active_by_asset)
    assert "nan" not in ours.summary + ours.before.summary + ours.before.stress.summary
    trades = [portdep.add_or_drop(data, BOOK, **options).to_frame() for data in (GIVEN, RETURNS)]
    assert_frame_equal(*trades)


def test_allocations_are_those_of_the_returns():
    ours = portdep.allocation(GIVEN, BOOK)
    assert_frame_equal(ours.weights, portdep.allocation(RETURNS, BOOK, method="sample").weights)
    assert ours.table.loc["current", "volatility"] == pytest.approx(volatility_of(GIVEN))
    assert ours.table["volatility"].drop("current").idxmin() == "minimum_variance"


def test_representatives_explain_what_a_regression_does():
    result = portdep.representatives(from_matrix(CORRELATION), 2)
    predictors = np.column_stack([np.ones(400), RETURNS[result.assets]])
    residuals = RETURNS - predictors @ np.linalg.lstsq(predictors, RETURNS)[0]
    explained = 1 - (residuals.var() / RETURNS.var()).mean()
    assert result.table["explained"].iloc[-1] == pytest.approx(explained)
    assert "denoised by clip" in portdep.representatives(GIVEN, 2).notes[0]


@pytest.mark.parametrize(
    ("matrix", "units"),
    [
        (COVARIANCE, {"frequency": 252}),
        (COVARIANCE * 21, {"frequency": "monthly"}),
        (COVARIANCE * 252, {"frequency": "annual"}),
        (COVARIANCE * 252e4, {"frequency": "yearly", "percent": True}),
        (CORRELATION * 100, {"frequency": "daily", "volatility": RETURNS.std()[::-1]}),
        (
            CORRELATION,
            {"frequency": "daily", "volatility": [*RETURNS.std() * 100], "percent": True},
        ),
    ],
)
def test_any_stated_units_give_the_same_volatility(matrix, units):
    daily = RETURNS[["A000", "A003", "A005"]] @ [0.5, 0.4, -0.2]
    assert volatility_of(from_matrix(matrix, **units)) == pytest.approx(daily.std() * 252**0.5)


def test_unstated_units_are_neither_annualised_nor_called_percent():
    given = from_matrix(COVARIANCE)
    result = portdep.diversification(given, BOOK)
    assert not result.is_annual
    assert result.volatility == pytest.approx(volatility_of(GIVEN) / 252**0.5)
    assert f"volatility of {result.volatility:.3g} by the given matrix (in its" in result.summary
    trades = portdep.add_or_drop(given, BOOK)
    assert f"not annualised) from {result.volatility:.4g} to" in trades.summary
    assert trades.suggestions[0].asset == portdep.add_or_drop(GIVEN, BOOK).suggestions[0].asset
    assert f"from {result.volatility:.4g} to" in portdep.what_if(given, BOOK, None).summary


@pytest.mark.parametrize("scale", [252, 1e4])
def test_units_that_cannot_be_right_are_refused(scale):
    with pytest.raises(InputError, match=r"frequency='annual'.*percent=True"):
        volatility_of(from_matrix(COVARIANCE * scale, frequency="daily"))
    insisted = from_matrix(COVARIANCE * scale, frequency="daily", percent=False)
    assert volatility_of(insisted) == pytest.approx(volatility_of(GIVEN) * scale**0.5)


def test_only_what_needs_the_volatilities_or_n_obs_is_refused():
    bare = from_matrix(CORRELATION)
    assert "row" not in portdep.codependence(bare).summary
    assert_allclose(portdep.denoise(bare, "sample"), CORRELATION)
    for needs_n_obs in (portdep.spectrum, portdep.denoise):
        with pytest.raises(InputError, match="--n-obs"):
            needs_n_obs(bare)
    for needs_volatility in (portdep.diversification, portdep.denoise_covariance):
        with pytest.raises(InputError, match="needs each asset's volatility"):
            needs_volatility(bare)


@pytest.mark.parametrize(
    "analysis",
    [
        portdep.find_groups,
        portdep.stability,
        portdep.forecast,
        portdep.through_time,
        portdep.lead_lag,
        portdep.nonlinear_pairs,
        portdep.pairwise_tests,
        portdep.track_record,
        portdep.replay,
        portdep.remove_market,
        portdep.to_returns,
        portdep.rolling_codependence,
        lambda given: portdep.exposures(given, None, factors=["A000"]),
        lambda given: portdep.examine_pair(given, "A000", "A001"),
        lambda given: portdep.codependence(given, "dcor"),
        lambda given: portdep.codependence(given, lambda x, y: 0),
        lambda given: portdep.denoise(given, "ledoit_wolf"),
        lambda given: portdep.diversification(given, method="blend"),
        lambda given: portdep.diversification(given, benchmark=RETURNS["A000"]),
        lambda given: portdep.allocation(given, window=100),
    ],
)
def test_what_needs_rows_says_so(analysis):
    with pytest.raises(InputError, match="needs the returns themselves"):
        analysis(GIVEN)


@pytest.mark.parametrize(
    "matrix",
    [
        CORRELATION.where(LOWER),
        CORRELATION.where(LOWER.T, 0),
        CORRELATION.mask(LOWER.T),
        CORRELATION.where(LOWER).iloc[::-1] * 100,
        CORRELATION.reset_index(drop=True),
        COVARIANCE.where(LOWER, 0).iloc[[3, 1, 2, 0, 7, 6, 5, 4]],
        with_cell(CORRELATION, 0, 1, np.nan, mirrored=False),
    ],
)
def test_the_forms_that_vendors_send(matrix):
    assert_frame_equal(from_matrix(matrix).correlation, CORRELATION)


def test_blank_pairs_and_assets_are_never_filled():
    matrix = with_cell(COVARIANCE, 2, 3, np.nan)
    matrix.iloc[6] = matrix.iloc[:, 6] = np.nan
    matrix.iloc[7] = matrix.iloc[:, 7] = 0
    given = from_matrix(matrix, n_obs=400, frequency="daily")
    assert np.isnan(portdep.codependence(given).distance.loc["A002", "A003"])
    assert list(portdep.denoise(given)) == ["A000", "A001", "A002", "A004", "A005"]
    result = portdep.diversification(given, {"A000": 0.5, "A003": 0.2, "A006": 0.1, "A007": 0.2})
    assert set(result.set_aside) == {"A003", "A006"}
    assert result.by_asset.loc["A007", "name"] == "Cash"
    assert result.volatility == pytest.approx(0.5 * RETURNS["A000"].std() * 252**0.5)


@pytest.mark.parametrize("n_rows", [40, 63, 200])
def test_rounding_to_two_decimals_changes_little(n_rows):
    rng = np.random.default_rng(0)
    factors = rng.normal(size=(n_rows, 2)) @ [np.ones(60), np.resize([0.7, -0.7], 60)]
    returns = pd.DataFrame(factors + rng.normal(size=(n_rows, 60))) / 100
    given = from_matrix(
        returns.corr().round(2), n_rows, volatility=returns.std(), frequency="daily"
    )
    exact = portdep.denoise(returns, "clip")
    assert_allclose(portdep.denoise(given), exact, atol=0.01)
    assert np.linalg.eigvalsh(portdep.denoise(given))[0] > np.linalg.eigvalsh(exact)[0] / 2
    result = portdep.diversification(given)
    assert np.linalg.eigvalsh(result.covariance)[0] > -1e-15
    assert result.volatility == pytest.approx(returns.mean(axis=1).std() * 252**0.5, rel=0.005)
    assert ("not positive semi-definite" in str(result.notes)) == (n_rows < 200)


def test_a_matrix_that_so_few_rows_cannot_give():
    given = from_matrix(CORRELATION, n_obs=5)
    assert "No sample of 5 rows" in portdep.spectrum(given).notes[0]
    with pytest.raises(InputError, match="No sample of 5 rows"):
        portdep.denoise(given, "qis")


def test_qis_is_refused_where_rounding_has_spoilt_what_it_inverts():
    returns = builders.returns(63, 60)
    with pytest.raises(InputError, match="Use clip"):
        portdep.denoise(from_matrix(returns.corr().round(2), 63), "qis")
    rounded = from_matrix(returns[:20].corr().round(2), 20)
    assert_allclose(
        portdep.denoise(rounded, "qis"), portdep.denoise(returns[:20], "qis"), atol=0.02
    )


def test_correlations_that_contradict_each_other_are_not_mended():
    given = from_matrix([[1, 0.9, -0.9], [0.9, 1, 0.9], [-0.9, 0.9, 1]], volatility=0.2)
    with pytest.raises(InputError, match="contradict"):
        portdep.diversification(given)


@pytest.mark.parametrize(
    ("matrix", "options", "message"),
    [
        (RETURNS, {}, "400 rows and 8 columns"),
        ("corr.csv", {}, "read_matrix"),
        (1 - CORRELATION, {}, "This is a distance matrix"),
        (CORRELATION.rename(index={"A000": "X"}), {}, "only one side: A000 and X"),
        (with_cell(CORRELATION, 0, 1, 0.99, mirrored=False), {}, "not symmetric: A000 with A001"),
        (with_cell(CORRELATION, 0, 1, 1.2), {}, "beyond ±1"),
        (with_cell(COVARIANCE, 1, 1, 0), {}, "beyond ±1"),
        (with_cell(COVARIANCE, 1, 1, -1), {}, "negative for A001"),
        (CORRELATION * np.nan, {}, "no numbers"),
        (CORRELATION, {"n_obs": 2}, "n_obs must be"),
        (CORRELATION, {"frequency": "anual"}, "Did you mean 'annual'"),
        (CORRELATION, {"volatility": {"A000": 0.2}}, "missing.*A001"),
        (CORRELATION, {"volatility": [0.2, 0.1]}, "each of the 8"),
        (COVARIANCE, {"volatility": 0.2}, "its own volatilities"),
    ],
)
def test_bad_matrices_are_refused(matrix, options, message):
    with pytest.raises(InputError, match=message):
        from_matrix(matrix, **options)


def test_it_can_be_printed_and_pickled():
    again = pickle.loads(pickle.dumps(GIVEN))
    assert "correlations and volatilities of 8 assets, from 400 rows" in repr(again)
    assert_frame_equal(again.covariance, COVARIANCE)
