import pickle

import numpy as np
import pytest

import portdep

pytest.importorskip("skfolio")

from skfolio import optimization
from skfolio.distance import CovarianceDistance, PearsonDistance, SpearmanDistance
from skfolio.moments import GerberCovariance
from sklearn.base import clone

from portdep.skfolio import Distance


def rank_correlation(x, y):
    return np.corrcoef(x.argsort().argsort(), y.argsort().argsort())[0, 1]


@pytest.fixture(scope="module")
def returns():
    """Real returns, with a jitter that leaves no tied ranks."""
    table = portdep.to_returns(portdep.sample_prices()).iloc[-500:, :12]
    return table + np.random.default_rng(0).normal(0, 1e-9, table.shape)


@pytest.mark.parametrize(
    "optimiser",
    [
        optimization.HierarchicalRiskParity,
        optimization.HierarchicalEqualRiskContribution,
        optimization.NestedClustersOptimization,
    ],
)
@pytest.mark.parametrize(
    ("measure", "peer"),
    [
        ("pearson", PearsonDistance()),
        ("gerber", CovarianceDistance(GerberCovariance(nearest=False))),
        (rank_correlation, SpearmanDistance()),
    ],
)
def test_a_cloned_optimiser_gives_the_weights_of_skfolios_own_distance(
    returns, optimiser, measure, peer
):
    ours = clone(optimiser(distance_estimator=Distance(measure))).fit(returns)
    theirs = optimiser(distance_estimator=peer).fit(returns)
    np.testing.assert_allclose(
        ours.distance_estimator_.distance_, theirs.distance_estimator_.distance_, atol=1e-7
    )
    np.testing.assert_allclose(ours.weights_, theirs.weights_, atol=1e-6)


def test_a_function_can_be_set_as_a_parameter_and_pickled(returns):
    model = optimization.HierarchicalRiskParity(distance_estimator=Distance())
    model.set_params(distance_estimator__measure=rank_correlation)
    restored = pickle.loads(pickle.dumps(model.fit(returns)))
    assert restored.distance_estimator_.measure is rank_correlation
    np.testing.assert_allclose(restored.distance_estimator_.codependence_, returns.corr("spearman"))
