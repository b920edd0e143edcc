import numpy as np
import pandas as pd
import pytest

import portdep
from portdep import InputError, detone


@pytest.fixture(scope="module")
def returns():
    return portdep.to_returns(portdep.sample_prices())["2018":]


@pytest.mark.parametrize("n_components", [1, 3])
def test_a_covariance_is_that_of_skfolio(returns, n_components):
    moments = pytest.importorskip("skfolio.moments")
    peer = moments.DetoneCovariance(n_markets=n_components, nearest=False).fit(returns)
    ours = detone(returns.cov(), n_components)
    np.testing.assert_allclose(ours, peer.covariance_, rtol=1e-9, atol=1e-16)
    assert np.linalg.matrix_rank(ours) == 20 - n_components
    assert "singular" in ours.attrs["notes"][0]


def test_a_correlation_is_that_of_returns_without_the_market(returns):
    expected = portdep.remove_market(returns).corr()
    pd.testing.assert_frame_equal(detone(returns.corr()), expected, atol=1e-12)
    np.testing.assert_allclose(detone(returns.corr().to_numpy()), expected, atol=1e-12)


def test_a_given_matrix_keeps_its_order_and_loses_only_the_asset_with_blanks(returns):
    covariance = returns.iloc[:, ::-1].cov()
    expected = detone(covariance.drop(index="KO", columns="KO"))
    covariance.loc["KO", ["PG", "XOM"]] = covariance.loc[["PG", "XOM"], "KO"] = np.nan
    detoned = detone(portdep.from_matrix(covariance))
    assert list(detoned) == list(covariance.columns.drop("KO"))
    pd.testing.assert_frame_equal(detoned, expected)
    assert detoned.attrs["notes"][-1].endswith(": KO.")


def test_rows_are_matched_to_columns_by_name(returns):
    pd.testing.assert_frame_equal(detone(returns.corr().iloc[::-1]), detone(returns.corr()))


def test_assets_that_are_the_market_are_unrelated_to_what_is_left():
    correlation = np.eye(5)
    correlation[:3, :3] = 1
    correlation[3, 4] = correlation[4, 3] = 0.5
    expected = np.eye(5)
    expected[3:, 3:] = correlation[3:, 3:]
    detoned = detone(correlation)
    np.testing.assert_allclose(detoned, expected, atol=1e-12)
    assert "unrelated to the rest: 0, 1 and 2" in detoned.attrs["notes"][1]


@pytest.mark.parametrize(
    ("matrix", "n_components", "message"),
    [
        (np.eye(3), 1, "Eigenvalues 1 and 2 of the matrix are equal"),
        (np.eye(3), 3, "n_components must be a whole number from 1 to 2"),
        ([[1, 0.5], [0.1, 1]], 1, "symmetric"),
        ([[1, np.nan], [np.nan, 1]], 1, "two usable assets"),
        ([[0, 0.5], [0.5, 0]], 1, "distance matrix"),
        ([[1, 0.9, -0.8], [0.9, 1, 0.7], [-0.8, 0.7, 1]], 1, "not positive semi-definite"),
    ],
)
def test_what_cannot_be_detoned_is_refused(matrix, n_components, message):
    with pytest.raises(InputError, match=message):
        detone(np.array(matrix), n_components)


def test_returns_are_refused(returns):
    with pytest.raises(InputError, match="matrix"):
        detone(returns)
