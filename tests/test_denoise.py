import bahc as bahc_package
import builders
import numpy as np
import pandas as pd
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from sklearn.covariance import ledoit_wolf

import portdep
from portdep import DENOISERS, denoise, denoise_covariance, simulate_market
from portdep.denoising.blend import blend
from portdep.denoising.hierarchical import bootstrap_average
from portdep.denoising.sample import Sample
from portdep.skfolio import Covariance

PLAIN = {"crisis": False, "late_share": 0, "nonlinear_share": 0}
STOCKS = simulate_market(30, 120, **PLAIN).returns
Z = ((STOCKS - STOCKS.mean()) / STOCKS.std(ddof=0)).to_numpy()
C = STOCKS.corr().to_numpy()


def rescaled(matrix):
    return matrix / np.sqrt(np.outer(matrix.diagonal(), matrix.diagonal()))


@pytest.mark.parametrize(
    "method", [*(name for name in DENOISERS if name != "sample"), portdep.bahc(3, 10)]
)
@given(
    st.integers(0, 999),
    st.sampled_from([(3, 2), (4, 9), (12, 30), (20, 20), (21, 20), (80, 6)]),
    st.integers(0, 3),
)
def test_always_a_definite_correlation_whatever_the_column_order(method, seed, shape, kind):
    table = builders.returns(*shape, seed)
    if kind == 1:
        table = builders.frame(np.random.default_rng(seed).normal(0, 0.01, shape))
    if kind >= 2:
        table.iloc[:, 1 : 2 if kind == 2 else None] = table.iloc[:, :1].to_numpy()
    matrix = denoise(table, method)
    assert_array_equal(matrix, matrix.T)
    assert_array_equal(np.diag(matrix), 1)
    assert np.linalg.eigvalsh(matrix)[0] > 1e-8
    assert_array_equal(denoise(table.iloc[:, ::-1], method).iloc[::-1, ::-1], matrix)


def test_sample_and_ledoit_wolf_match_pandas_and_scikit_learn():
    assert_allclose(denoise_covariance(STOCKS, "sample"), STOCKS.cov(), atol=1e-15)
    assert_allclose(denoise(STOCKS, "ledoit_wolf"), ledoit_wolf(Z)[0], atol=1e-12)


def test_constant_correlation_shrinkage_matches_its_entrywise_formula():
    off = ~np.eye(30, dtype=bool)
    target = np.where(off, C[off].mean(), 1)
    errors = Z[:, :, None] * Z[:, None, :] - C
    pi = (errors**2).mean(axis=0)
    theta = ((Z**2 - 1)[:, :, None] * errors).mean(axis=0)
    rho = np.trace(pi) + C[off].mean() * theta[off].sum()
    gamma = ((target - C) ** 2).sum()
    weight = (pi.sum() - rho) / gamma / len(Z)
    assert 0 < weight < 1
    assert_allclose(
        denoise(STOCKS, "ledoit_wolf_constant"), weight * target + (1 - weight) * C, atol=1e-12
    )


@pytest.mark.parametrize("n_rows", [120, 20])
def test_spectral_filters_match_their_formulas(n_rows):
    table = STOCKS.iloc[:n_rows]
    values, vectors = np.linalg.eigh(table.corr())
    noise = values < values[:-1].mean() * (1 + (30**0.5 + 0.3) / n_rows**0.5) ** 2
    assert_allclose(
        denoise(table, "clip"),
        rescaled(vectors * np.where(noise, values[noise].mean(), values) @ vectors.T),
    )
    zeroed = vectors * np.where(noise, 0, values) @ vectors.T
    assert_allclose(denoise(table, "zero"), np.where(np.eye(30), 1, zeroed), atol=1e-12)

    c = 30 / (n_rows - 1)
    x = 1 / values[-min(30, n_rows - 1) :]
    h = min(c**2, c**-2) ** 0.35 / 30**0.35
    theta = np.array([np.mean(x * (x - own) / ((x - own) ** 2 + h**2 * x**2)) for own in x])
    conjugate = np.array([np.mean(h * x**2 / ((x - own) ** 2 + h**2 * x**2)) for own in x])
    size = theta**2 + conjugate**2
    inverse = x * ((1 - c) ** 2 + 2 * c * (1 - c) * theta + c**2 * size if c < 1 else size)
    shrunk = 1 / np.r_[np.full(30 - len(x), (c - 1) * x.mean()), inverse]
    assert_allclose(denoise(table, "qis"), rescaled(vectors * shrunk @ vectors.T), atol=1e-10)


@pytest.mark.parametrize("linkage", ["single", "average"])
def test_linkage_filters_match_scipy(linkage):
    tree = hierarchy.linkage(squareform(1 - C, checks=False), linkage)
    expected = 1 - squareform(hierarchy.cophenet(tree))
    assert_allclose(denoise(STOCKS, f"{linkage}_linkage"), expected, atol=1e-12)


@pytest.mark.parametrize("order", [1, 3])
def test_bahc_matches_the_bahc_package_on_the_same_draws(order):
    expected = bahc_package.BAHC(
        Z.T, K=order, Nboot=5, method="no-neg", filter_type="correlation", seed=1
    ).filter_matrix()
    rng = np.random.default_rng(1)
    rng.normal(size=Z.shape)  # The package draws a jitter first.
    draws = np.array([rng.choice(120, 120) for _ in range(5)])
    assert_allclose(bootstrap_average(Z, draws, order), expected, atol=1e-8)


@pytest.mark.parametrize("n_rows", [40, 60, 61, 250])
def test_the_default_is_nearer_the_truth_than_the_others(n_rows):
    markets = [simulate_market(60, n_rows, rng=seed, **PLAIN) for seed in range(4)]
    losses = {
        method: sum(
            reference.kl(market.correlation, denoise(market.returns, method)) for market in markets
        )
        for method in ["blend", "clip", "ledoit_wolf", "qis", "cross_validated", "average_linkage"]
    }
    assert min(losses, key=losses.get) == "blend"
    assert losses["cross_validated"] < losses["ledoit_wolf"]


@pytest.mark.parametrize("n_assets", [2, 5, 20])
def test_the_default_converges_where_the_truth_is_no_tree(n_assets):
    rng = np.random.default_rng(n_assets)
    mixing = rng.normal(size=(n_assets + 3, n_assets))
    table = rng.normal(size=(20_000, n_assets + 3)) @ mixing
    assert_allclose(denoise(table), rescaled(mixing.T @ mixing), atol=0.03)


def with_funds(stocks, holdings, correlation, seed=0):
    """The stocks beside a fund for each row of `holdings`, and the book that hedges each fund."""
    exact = stocks @ holdings.T
    noise = np.random.default_rng(seed).normal(size=exact.shape)
    funds = exact + noise * exact.std(axis=0) * np.sqrt(correlation**-2 - 1)
    return np.c_[stocks, funds], np.c_[-holdings, np.eye(len(holdings))]


def assert_hedges_hold(table, books):
    variances = np.diag(books @ denoise_covariance(table).to_numpy() @ books.T)
    assert_allclose(np.sqrt(variances), (table @ books.T).std(axis=0), rtol=0.25)


@pytest.mark.parametrize("correlation", [0.95, 0.99, 0.9999])
@pytest.mark.parametrize("shape", [(20, 500), (120, 100)])
@pytest.mark.parametrize("fund", ["inverse", "share classes", "five stocks", "trackers"])
def test_the_default_keeps_a_hedge(fund, shape, correlation):
    n = shape[0]
    holdings = {
        "inverse": -2 * np.eye(1, n),
        "share classes": np.eye(5, n),
        "five stocks": np.eye(5, n).sum(axis=0, keepdims=True),
        "trackers": np.outer([1, 1, -1, 3], np.ones(n) / n),
    }[fund]
    if fund == "five stocks" and shape == (120, 100):
        correlation = max(correlation, 0.99)  # So few rows cannot single out a looser fund's five.
    stocks = simulate_market(*shape, **PLAIN).returns.to_numpy()
    assert_hedges_hold(*with_funds(stocks, holdings, correlation))


def test_the_default_keeps_a_fund_of_funds_hedged():
    stocks = simulate_market(30, 400, **PLAIN).returns.to_numpy()
    sectors = np.kron(np.eye(3), np.arange(1, 11) / 55)
    table, _ = with_funds(stocks, sectors, 0.999)
    index = np.r_[np.zeros(30), 0.5, 0.3, 0.2]
    table, by_sectors = with_funds(table, index[None], 0.9999, seed=1)
    by_stocks = np.r_[-index[30:] @ sectors, 0, 0, 0, 1]
    assert_hedges_hold(table, np.vstack([by_sectors, by_stocks]))


def test_exact_replicas_keep_their_hedges():
    stocks = STOCKS.to_numpy()[:, :6]
    table, books = with_funds(stocks, -np.eye(6), 1.0)  # All twelve together cancel.
    covariance = denoise_covariance(table).to_numpy()
    assert np.diag(books @ covariance @ books.T).max() < 1e-5 * covariance.max()
    table = np.c_[stocks, 0.01 * stocks[:, 1] - stocks[:, 0]]
    assert_hedges_hold(table, np.array([[1, 0, 0, 0, 0, 0, 1]]))


def test_an_inverse_fund_leaves_the_other_correlations_alone():
    table, _ = with_funds(STOCKS.to_numpy(), -np.ones((1, 30)), 0.9999)
    assert_allclose(blend(Sample(table))[:30, :30], blend(Sample(table[:, :30])), atol=0.06)


def test_the_order_of_the_columns_does_not_choose_between_twins():
    table, _ = with_funds(STOCKS.to_numpy(), np.eye(3, 30), 0.99)
    assert_allclose(blend(Sample(table[:, ::-1]))[::-1, ::-1], blend(Sample(table)), atol=1e-9)


def test_many_assets_on_few_rows_do_not_replicate_each_other_by_chance():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(60, 300)) + 2 * rng.normal(size=(60, 1))
    specific = 1 / np.linalg.inv(blend(Sample(table))).diagonal()
    assert specific.min() > 0.04  # The truth is 0.2.


def test_the_default_finds_little_in_noise():
    for seed in range(5):
        matrix = denoise(np.random.default_rng(seed).normal(0, 0.01, (400, 50))).to_numpy()
        assert np.abs(matrix[np.triu_indices(50, 1)]).mean() < 0.012


def test_a_users_covariance_keeps_its_variances():
    table = builders.returns(300, 4)
    scale = np.array([1, 2, 3, 4])
    calls = []

    def stressed(returns):
        calls.append(len(returns))
        return (returns * scale).cov()

    expected = (table * scale).cov()
    assert_allclose(denoise_covariance(table, stressed), expected)
    assert calls == [300]
    assert_allclose(Covariance(stressed).fit(table).covariance_, expected)
    weights = pd.Series(0.25, table.columns)
    plain = portdep.diversification(table * scale, weights, method="sample")
    assert_allclose(
        portdep.diversification(table, weights, method=stressed).volatility, plain.volatility
    )

    held = []
    for start in (0, 100):
        book = np.linalg.solve(stressed(table.iloc[start : start + 100]), np.ones(4))
        held.append((table.iloc[start + 100 : start + 200] @ book / book.sum()).var())
    risk = portdep.stability(table, stressed, window=100, hold=100).table["min_variance_risk"]
    assert_allclose(risk, np.sqrt(252 * np.mean(held)))


@pytest.mark.parametrize("diagonal", [1, 1.05])
@pytest.mark.parametrize("unit", [1, 100])
def test_a_users_correlation_gets_the_samples_variances(diagonal, unit):
    table = builders.returns(300, 4) * unit
    assert_allclose(denoise_covariance(table, lambda x: diagonal * x.corr()), table.cov())


def test_young_assets_are_added_without_touching_the_rest():
    market = simulate_market(20, 3000, volatility_clusters=False, **PLAIN)
    table = market.returns.assign(twin=lambda t: t["SIM02"] + 0.1 * t["SIM03"])
    table.iloc[:2000, [0, 1, 20]] = np.nan
    matrix = denoise(table)
    old = table.columns[2:20]
    assert_allclose(matrix.loc[old, old], denoise(table[old]), atol=1e-12)
    assert_allclose(matrix.iloc[:2, :20], market.correlation.iloc[:2], atol=0.1)
    assert matrix.loc["twin", "SIM02"] > 0.98
    assert_allclose(np.diag(denoise_covariance(table)), table.var(), rtol=0.2)
    assert "3 assets with fewer rows went in by regression" in matrix.attrs["notes"][0]


def test_the_notes_of_the_data_follow_the_coverage():
    prices = builders.prices(300)
    prices.iloc[100, 0] *= 100
    returns = portdep.to_returns(prices)
    for notes in [
        denoise(returns).attrs["notes"],
        portdep.spectrum(returns).notes,
        portdep.stability(returns, "clip").notes,
        portdep.representatives(returns, 2).notes,
        portdep.through_time(returns, n_resamples=20).notes,
    ]:
        assert notes[0].startswith("Used ")
        assert "bad ticks that reverse: A000" in notes[1]


def test_a_users_function_is_judged_beside_ours():
    def covariance(returns):
        return returns.cov().iloc[::-1, ::-1]

    table = portdep.stability(builders.returns(300, 4), ["sample", covariance]).table
    assert_allclose(table.loc["covariance"], table.loc["sample"], atol=1e-9)
    with pytest.raises(portdep.InputError, match="mine must return a finite, symmetric 4 × 4"):
        portdep.stability(builders.returns(300, 4), {"mine": lambda returns: np.eye(3)})


def test_bootstrap_replicas_leave_the_held_out_figures_alone():
    table = builders.returns(400, 10)
    blocks = portdep.stability(table, ["sample", "clip"], replicas="blocks")
    bootstrap = portdep.stability(table, ["sample", "clip"], replicas="bootstrap")
    pd.testing.assert_frame_equal(blocks.losses, bootstrap.losses)
    assert bootstrap.expected == portdep.expected_kl(10, 400)
    assert bootstrap.table.loc["sample", "instability"] < blocks.table.loc["sample", "instability"]


def test_no_fold_sees_the_future():
    table = builders.returns(400, 5)
    changed = table.copy()
    changed.iloc[300:] = builders.returns(100, 5, seed=9).to_numpy()
    before = portdep.stability(table, window=100, hold=50).losses
    after = portdep.stability(changed, window=100, hold=50).losses
    assert (before == after).all(axis=1).tolist() == [True] * 4 + [False] * 2


@pytest.mark.parametrize("shape", [(1000, 200), (100, 200)])
def test_the_spectrum_of_noise_follows_marchenko_pastur(shape):
    result = portdep.spectrum(np.random.default_rng(0).normal(size=shape))
    assert_allclose(result.eigenvalues, result.noise_eigenvalues(), rtol=0.06, atol=0.06)
    assert result.n_signal <= 1
    market = simulate_market(100, 1000, fat_tails=False, volatility_clusters=False, **PLAIN)
    assert portdep.spectrum(market.returns).n_signal in (5, 6)


@pytest.mark.parametrize("n_assets", [2, 5, 10])
def test_a_few_assets_have_no_signal_in_noise_and_one_under_one_factor(n_assets):
    for within, expected in [(0, 0), (0.4, 1)]:
        tables = (
            builders.planted([n_assets], 1000, within, seed=seed, tails=False)[0]
            for seed in range(20)
        )
        assert sum(portdep.spectrum(table).n_signal == expected for table in tables) >= 17


def test_a_broad_index_gets_no_riskless_direction_from_its_trees():
    from portdep.denoising.blend import _lift_negative_eigenvalue

    blocks = np.kron(np.eye(10), np.full((70, 70), 0.3))
    tree = blocks - 0.04 + 0.74 * np.eye(700)  # The eigenvalue along all assets is −6.26.
    values = np.linalg.eigvalsh(tree)
    _lift_negative_eigenvalue(tree)
    assert values[0] < -6
    assert np.linalg.eigvalsh(tree) == pytest.approx(np.maximum(values, 0), abs=1e-6)
