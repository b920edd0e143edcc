"""The triangulated maximally filtered graph (TMFG): strong links that need not cross on a page."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from portdep._core.arrays import Floats, Ints
from portdep._core.text import count
from portdep.clustering.network import Network, Nodes, Paths
from portdep.dependence.matrix import Codependence

_CORNERS = 4  # Of a tetrahedron, the largest graph that links every pair with no crossing.
_CROSSING_DECIMALS = 9  # Equally central assets differ by less, which must not rank them.

# These measures report the signed correlation, but count a hedge as close.
_UNSIGNED: dict[str, Callable[[Floats], Floats]] = {
    "absolute_angular": np.abs,
    "squared_angular": np.square,
}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class PlanarGraph(Network):
    """The links of a planar filtered graph, and each asset's place in it.

    Attributes
    ----------
    edges : DataFrame
        ``asset``, ``other`` and their ``distance``, in the order that they were linked.
    centrality : DataFrame
        By asset, the most central first: its ``degree``, ``betweenness`` and ``closeness``, as for
        a `SpanningTree`. Paths are counted in links, and equally short ones share their pair.
    """

    @property
    def summary(self) -> str:
        """How many links are kept, and the hubs."""
        n_assets = len(self.centrality)
        if n_assets <= _CORNERS:
            return f"With only {n_assets} assets the planar graph links every pair, so has no hub."
        pairs = count(n_assets * (n_assets - 1) // 2, "pair")
        return f"The planar graph links {len(self.edges):,} of {pairs}. {super().summary}"


def _links(weights: Floats) -> Ints:
    """Start from the four assets with the most weight in entries above the mean, and grow."""
    from portdep.clustering.planar_kernels import fill_faces  # numba is slow to import.

    n = len(weights)
    strength = np.sum(weights, axis=1, where=weights > weights.mean())
    # Among a few assets, several have only their diagonal above the mean. All their weight decides.
    corners = np.lexsort((-weights.sum(axis=1), -strength))[:_CORNERS].tolist()
    first_links = np.array(list(combinations(corners, 2)))
    if n <= _CORNERS:
        return first_links
    faces = np.empty((2 * n - 4, 3), int)
    faces[:_CORNERS] = list(combinations(corners, 3))
    placed = np.zeros(n, bool)
    placed[corners] = True
    later_links = np.empty((3 * (n - _CORNERS), 2), int)
    fill_faces(weights, faces, placed, later_links)
    return np.vstack([first_links, later_links])


def _paths(links: Ints) -> Paths:
    from portdep.clustering.planar_kernels import count_paths

    ends = links.ravel()
    neighbours = links[:, ::-1].ravel()[np.argsort(ends, kind="stable")]
    starts = np.append(0, np.bincount(ends).cumsum())
    crossings, total_links = count_paths(starts, neighbours)
    return Paths(crossings.round(_CROSSING_DECIMALS), total_links)


def planar_graph(codependence: Codependence) -> PlanarGraph:
    """Keep 3N − 6 strong links that can be drawn with no crossing: the TMFG.

    It starts from four strongly linked assets. Each step puts one more inside a triangle and links
    it to the corners, choosing the asset and the triangle with the most dependence between them.
    Unlike a spanning tree it has loops, so it shows cliques. It need not contain that tree.

    Parameters
    ----------
    codependence : Codependence
        The result of `codependence`. A link weighs its ``dependence``, with the sign, or |ρ| for
        ``absolute_angular`` and ρ² for ``squared_angular``. Where some pairs are unknown, as few
        assets as possible are set aside. Names break ties.

    Returns
    -------
    PlanarGraph
        The links, and how central each asset is among them. Up to four assets are all linked.

    Examples
    --------
    >>> import portdep
    >>> returns = portdep.to_returns(portdep.sample_prices())
    >>> len(planar_graph(portdep.codependence(returns)).edges)
    54
    """
    nodes = Nodes.of(codependence, "planar_graph")
    measure = codependence.measure
    weigh = _UNSIGNED.get(measure, np.asarray) if isinstance(measure, str) else np.asarray
    links = _links(np.ascontiguousarray(weigh(nodes.among(codependence.dependence))))
    return PlanarGraph.of(nodes, links, _paths(links))
