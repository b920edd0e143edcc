"""The Gerber statistic, the name "pearson", and a user's own function as the measure."""

from concurrent.futures import ProcessPoolExecutor

import builders
import numpy as np
import pandas as pd
import pytest
import reference
from numpy.testing import assert_allclose
from scipy import stats
from skfolio.distance import CovarianceDistance

import portdep
from portdep import MEASURES, InputError, codependence


def correlation(x, y):
    return np.corrcoef(x, y)[0, 1]


@pytest.mark.parametrize("shape", [(500, 12), (30, 50)])
def test_gerber_equals_skfolio_s(shape):
    table = builders.returns(*shape) + 0.002
    peer = CovarianceDistance().fit(table)
    result = codependence(table, "gerber")
    assert_allclose(result.dependence, peer.codependence_, rtol=0, atol=1e-10)
    assert_allclose(result.distance, peer.distance_, rtol=0, atol=1e-7)


def test_gerber_with_gaps_equals_skfolio_s_on_each_overlap():
    table = builders.returns(200, 4, gaps=0.2)

    def peer(x, y):
        return CovarianceDistance().fit(np.column_stack([x, y])).codependence_[0, 1]

    expected = reference.pairwise(peer, table)
    assert_allclose(codependence(table, "gerber").dependence, expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize("rho", [-0.5, 0.2, 0.5, 0.9])
def test_gerber_s_similarity_is_near_the_correlation_of_gaussian_returns(rho):
    values = np.random.default_rng(0).multivariate_normal([0, 0], [[1, rho], [rho, 1]], 50_000)
    gerber = codependence(values, "gerber").dependence.iloc[0, 1]
    assert MEASURES["gerber"].similarity(gerber) == pytest.approx(rho, abs=0.06)


def test_pearson_is_angular_and_is_listed_once():
    table = builders.returns(60, 4)
    result = codependence(table, "pearson")
    assert result.measure == "angular"
    assert_allclose(result.dependence, table.corr())
    assert "pearson" not in list(MEASURES)


def test_a_function_sees_the_rows_that_both_assets_have():
    table = builders.returns(80, 20, gaps=0.1)
    result = codependence(table, correlation)
    assert_allclose(result.dependence, table.corr(), atol=1e-12)
    assert_allclose(result.distance, codependence(table).distance, atol=1e-12)
    assert result.measure is correlation
    assert "dependence by correlation" in result.summary


def test_a_function_is_not_called_on_short_or_constant_overlaps():
    table = builders.returns(100, 4)
    table.iloc[:50, 0] = table.iloc[69:, 1] = np.nan
    table.iloc[50:, 2] = 0.013

    def strict(x, y):
        assert len(x) >= 20
        assert min(np.ptp(x), np.ptp(y)) > 0
        return 0.5

    assert codependence(table, strict).distance.iloc[0].isna().tolist() == [0, 1, 1, 0]


def test_a_function_may_change_its_arguments():
    def careless(x, y):
        value = correlation(x, y)
        x.sort()
        return value

    table = builders.returns(50, 4)
    assert_allclose(codependence(table, careless).dependence, table.corr())


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x, y: 1 / 0, "failed on a pair with 50 rows in common: ZeroDivisionError"),
        (lambda x: 0.5, r"called as f\(x, y\)"),
        (stats.pearsonr, r"\(pearsonr\) must return one number"),
        (np.corrcoef, "must return one number"),
        (lambda x, y: "0.5", "must return one number"),
        (lambda x, y: None, "must return one number"),
        (lambda x, y: 1.5, "returned 1.5"),
        (lambda x, y: -np.inf, "returned -inf"),
        (lambda x, y: np.sign(x[0] - y[0]), "not symmetric"),
    ],
)
def test_a_faulty_function_is_refused(function, message):
    with pytest.raises(InputError, match=message):
        codependence(builders.returns(50, 3), function)


def test_a_process_pool_says_that_it_cannot_take_a_lambda():
    with ProcessPoolExecutor(1) as pool, pytest.raises(InputError, match="top level"):
        codependence(builders.returns(50, 3), lambda x, y: 0.5, pool)


def test_a_function_goes_through_trees_and_allocations():
    table = builders.returns(300, 5)
    own = codependence(table, lambda x, y: correlation(x, y))
    built_in = codependence(table)
    assert portdep.cluster(own, "ward").order == portdep.cluster(built_in, "ward").order
    pd.testing.assert_frame_equal(
        portdep.spanning_tree(own).edges, portdep.spanning_tree(built_in).edges
    )
    pd.testing.assert_frame_equal(
        portdep.allocation(table, measure=correlation, method="sample").table,
        portdep.allocation(table, measure="pearson", method="sample").table,
    )
