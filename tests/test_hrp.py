"""Where hrp_weights agrees with López de Prado's published steps, and where it does not."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

import portdep


@pytest.fixture(scope="module")
def returns():
    return portdep.to_returns(portdep.sample_prices())


def distances_of_distances(returns):
    angular = np.sqrt((1 - returns.corr()) / 2)
    return pd.DataFrame(squareform(pdist(angular)), returns.columns, returns.columns)


def his_order(returns):
    merges = hierarchy.linkage(squareform(distances_of_distances(returns)), "single")
    return list(returns.columns[hierarchy.leaves_list(merges)])


def his_bisection(covariance, order):
    if len(order) == 1:
        return pd.Series(1.0, order)
    halves = order[: len(order) // 2], order[len(order) // 2 :]
    variances = []
    for half in halves:
        inverse = 1 / np.diag(covariance.loc[half, half])
        held = inverse / inverse.sum()
        variances.append(held @ covariance.loc[half, half].to_numpy() @ held)
    return pd.concat(
        (1 - variance / sum(variances)) * his_bisection(covariance, half)
        for half, variance in zip(halves, variances, strict=True)
    )


def branches(tree):
    _, nodes = hierarchy.to_tree(tree, rd=True)
    return {frozenset(node.pre_order()) for node in nodes}


@pytest.mark.parametrize("n_assets", [2, 7, 20])
def test_in_his_order_the_weights_are_his(returns, n_assets):
    table = returns.iloc[:, :n_assets]
    tree = replace(portdep.cluster(portdep.codependence(table), "single"), order=his_order(table))
    expected = his_bisection(table.cov(), his_order(table))
    assert portdep.hrp_weights(table.cov(), tree).to_dict() == pytest.approx(expected.to_dict())


def test_his_distances_give_his_branches_but_turned_so_the_weights_differ(returns):
    distances = distances_of_distances(returns)
    tree = portdep.cluster(distances, "single")
    assert branches(tree.linkage) == branches(hierarchy.linkage(squareform(distances), "single"))
    assert tree.order != his_order(returns)
    gaps = portdep.hrp_weights(returns.cov(), tree) - his_bisection(
        returns.cov(), his_order(returns)
    )
    assert gaps.abs().sum() / 2 == pytest.approx(0.11, abs=0.005)  # As the manual says.


def test_the_angular_distance_itself_gives_other_branches(returns):
    tree = portdep.cluster(portdep.codependence(returns), "single")
    his = hierarchy.linkage(squareform(distances_of_distances(returns)), "single")
    assert branches(tree.linkage) != branches(his)
    tree = portdep.cluster(portdep.codependence(returns), "average")
    gaps = portdep.hrp_weights(returns.cov(), tree) - his_bisection(
        returns.cov(), his_order(returns)
    )
    assert gaps.abs().sum() / 2 == pytest.approx(0.13, abs=0.005)
