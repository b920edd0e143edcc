from dataclasses import replace

import builders
import numpy as np
import pandas as pd
import pytest

import portdep
from portdep import codependence, planar_graph


def links(graph):
    return {frozenset(pair) for pair in graph.edges[["asset", "other"]].to_numpy()}


def market(n_assets, seed=0):
    rng = np.random.default_rng(seed)
    loadings = rng.uniform(0.1, 1, (4, n_assets))
    values = rng.normal(size=(300, 4)) @ loadings + rng.normal(size=(300, n_assets))
    return pd.DataFrame(values / 100).rename(columns="A{:03}".format)


def plain_tmfg(weights):
    """Try every waiting asset in every face, at every step."""
    strength = weights.where(weights > weights.to_numpy().mean()).sum()
    start = frozenset(strength.nlargest(4).index)
    faces = {start - {corner} for corner in start}
    found = {frozenset([a, b]) for a in start for b in start - {a}}
    waiting = set(weights) - start
    weight = weights.to_dict()
    while waiting:
        choices = [(asset, face) for asset in waiting for face in faces]
        asset, face = max(choices, key=lambda pick: sum(weight[pick[0]][c] for c in pick[1]))
        waiting.remove(asset)
        faces.remove(face)
        faces |= {face - {corner} | {asset} for corner in face}
        found |= {frozenset([asset, corner]) for corner in face}
    return found


@pytest.mark.parametrize("n_assets", [12, 20, 90])
@pytest.mark.parametrize(
    ("measure", "power"), [("angular", 1), ("squared_angular", 2), ("spearman", 1)]
)
def test_the_links_are_those_of_fast_tmfg(n_assets, measure, power):
    fast_tmfg = pytest.importorskip("fast_tmfg")
    table = market(n_assets, seed=n_assets)
    weights = table.corr("spearman" if measure == "spearman" else "pearson") ** power
    *_, linked = fast_tmfg.TMFG().fit_transform(weights, "unweighted_sparse_W_matrix")
    expected = {frozenset(table.columns[pair]) for pair in np.argwhere(linked)}
    assert links(planar_graph(codependence(table, measure))) == expected


@pytest.mark.parametrize(
    ("measure", "weigh"),
    [("angular", np.positive), ("absolute_angular", np.abs), ("squared_angular", np.square)],
)
def test_hedges_are_far_or_near_as_the_measure_says(measure, weigh):
    table = market(25)
    table.iloc[:, ::4] *= -1
    assert links(planar_graph(codependence(table, measure))) == plain_tmfg(weigh(table.corr()))


def test_it_is_planar_and_its_centrality_is_that_of_networkx():
    networkx = pytest.importorskip("networkx")
    matrix = codependence(market(60))
    result = planar_graph(matrix)
    graph = networkx.from_pandas_edgelist(result.edges, "asset", "other")
    assert networkx.is_planar(graph)
    assert graph.number_of_edges() == len(result.edges) == 3 * 60 - 6
    expected = {
        "degree": dict(graph.degree),
        "betweenness": networkx.betweenness_centrality(graph),
        "closeness": networkx.closeness_centrality(graph),
    }
    for column, values in expected.items():
        assert result.centrality[column].to_dict() == pytest.approx(values)
    assert result.centrality["betweenness"].is_monotonic_decreasing
    for asset, other, distance in result.edges.to_numpy():
        assert distance == matrix.distance.loc[asset, other]
    assert result.summary.startswith("The planar graph links 174 of 1,770 pairs. The most central")


def test_column_order_breaks_no_tie():
    matrix = codependence(market(12))
    tied = replace(matrix, dependence=matrix.dependence.round(0))
    backwards = replace(
        tied, dependence=tied.dependence.iloc[::-1, ::-1], distance=tied.distance.iloc[::-1, ::-1]
    )
    assert len(links(planar_graph(tied))) == 30
    pd.testing.assert_frame_equal(planar_graph(tied).edges, planar_graph(backwards).edges)


@pytest.mark.parametrize(("n_assets", "n_links"), [(2, 1), (3, 3), (4, 6)])
def test_a_few_assets_are_all_linked(n_assets, n_links):
    graph = planar_graph(codependence(builders.returns(50, n_assets)))
    assert len(links(graph)) == n_links
    assert graph.centrality.to_numpy().tolist() == [[n_assets - 1, 0, 1]] * n_assets
    assert "no hub" in graph.summary


def test_an_asset_with_unknown_pairs_is_set_aside():
    table = market(9)
    table.iloc[150:, 2] = np.nan
    table.iloc[:150, 5:7] = np.nan
    graph = planar_graph(codependence(table))
    assert list(graph.set_aside) == ["A002"]
    assert links(graph) == plain_tmfg(table.drop(columns="A002").corr())


def test_returns_are_refused():
    with pytest.raises(portdep.InputError, match="planar_graph needs the result of codependence"):
        planar_graph(market(5))


def test_total_weight_breaks_a_tie_for_the_first_four():
    table = market(5, seed=5)
    weights = table.corr()
    alone = weights.columns[(weights > weights.to_numpy().mean()).sum() == 1]
    assert len(alone) == 3
    last_placed = planar_graph(codependence(table)).edges["other"].iloc[-1]
    assert last_placed == weights[alone].sum().idxmin()
