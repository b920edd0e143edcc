"""The minimum spanning tree: the fewest, shortest links that connect all assets."""

from dataclasses import dataclass

import numpy as np

from portdep._core.arrays import Floats, Ints
from portdep.clustering.network import Network, Nodes, Paths
from portdep.dependence.matrix import Codependence


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class SpanningTree(Network):
    """The links of a minimum spanning tree, and each asset's place in it.

    Attributes
    ----------
    edges : DataFrame
        ``asset``, ``other`` and their ``distance``.
    centrality : DataFrame
        By asset, the most central first: its ``degree``, the share of all other pairs whose path
        runs through it (``betweenness``), and the inverse of its mean number of links to the others
        (``closeness``).
    """


def _prim(distance: Floats) -> tuple[list[int], Ints]:
    """Grow the tree from asset 0: the others in the order that they join, and the one each joins.

    This is Prim's algorithm. scipy's would take a distance of zero for no link.
    """
    joined = []
    parent = np.zeros(len(distance), int)
    to_tree = distance[0].copy()  # NaN once an asset is in the tree.
    to_tree[0] = np.nan
    for _ in range(len(distance) - 1):
        asset = int(np.nanargmin(to_tree))
        joined.append(asset)
        to_tree[asset] = np.nan
        closer = distance[asset] < to_tree
        to_tree[closer] = distance[asset, closer]
        parent[closer] = asset
    return joined, parent


def _paths(joined: list[int], parent: Ints) -> Paths:
    """Count the paths in O(N), from the sizes of the subtrees."""
    n = len(parent)
    subtree = np.ones(n)
    for asset in reversed(joined):
        subtree[parent[asset]] += subtree[asset]
    # A step down to a child brings its subtree one link nearer, and takes all others one further.
    total_links = np.zeros(n)
    total_links[0] = subtree[joined].sum()
    for asset in joined:
        total_links[asset] = total_links[parent[asset]] + n - 2 * subtree[asset]
    # Without an asset the tree falls into pieces. Only the pairs within a piece avoid that asset.
    avoiding = (n - subtree) ** 2 + np.bincount(parent[joined], subtree[joined] ** 2, n)
    return Paths((n - 1) ** 2 - avoiding, total_links)


def spanning_tree(codependence: Codependence) -> SpanningTree:
    """Link all assets with the least total distance.

    Parameters
    ----------
    codependence : Codependence
        The result of `codependence`. Where some pairs are unknown, as few assets as possible are
        set aside.

    Returns
    -------
    SpanningTree
        The links, and how central each asset is among them.

    Examples
    --------
    >>> import portdep
    >>> returns = portdep.to_returns(portdep.sample_prices())
    >>> len(spanning_tree(portdep.codependence(returns)).edges)
    19
    """
    nodes = Nodes.of(codependence, "spanning_tree")
    joined, parent = _prim(nodes.among(codependence.distance))
    links = np.column_stack([parent[joined], joined])
    return SpanningTree.of(nodes, links, _paths(joined, parent))
