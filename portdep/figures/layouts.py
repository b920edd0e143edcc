"""Where the nodes of a graph are drawn."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import breadth_first_order, shortest_path
from scipy.spatial.distance import cdist

from portdep._core.arrays import Floats, Ints

_BRANCH_STRETCH = 0.35  # A link grows with the log of its branch's size, to make room for it.
_STAGGER = 0.3  # Links come in three lengths, so that a hub's leaves do not sit on one arc.
_THINNEST = 0.2  # A graph thinner than this share of its length is not stretched any further.
_NO_GAP = 1e-9  # Two nodes in one place have no distance to divide by.
_MOST_STEPS = 150
_MOST_PAIR_STEPS = 3e7  # Pairs times steps, which bounds the time that a large graph takes.


def _graph(links: Ints, lengths: Floats, n_nodes: int) -> coo_array:
    return coo_array((lengths, tuple(links.T.astype(np.int32))), shape=(n_nodes, n_nodes))


def _equal_angles(links: Ints, n_nodes: int) -> Floats:
    """Places about node 0, where each branch gets a wedge in proportion to its size."""
    graph = _graph(links, np.ones(len(links)), n_nodes)
    order, parents = breadth_first_order(graph, 0, directed=False)
    sizes = np.ones(n_nodes)
    for node in reversed(order[1:]):
        sizes[parents[node]] += sizes[node]

    places = np.zeros(n_nodes, complex)
    free_angle = np.zeros(n_nodes)  # Where the wedge of each node's next child starts.
    for node in order[1:]:
        parent = parents[node]
        start = free_angle[parent]
        wedge = 2 * np.pi * sizes[node] / (n_nodes - 1)
        free_angle[parent] += wedge
        free_angle[node] = start + np.pi / (n_nodes - 1)
        length = 1 + _BRANCH_STRETCH * np.log(sizes[node]) + _STAGGER * (node % 3)
        places[node] = places[parent] + length * np.exp(1j * (start + wedge / 2))
    return np.column_stack([places.real, places.imag])


def _relaxed(places: Floats, links: Ints) -> Floats:
    """Move nodes until they lie about as far apart as the path between them is long.

    This is stress majorisation. A link is longer between nodes with many links, to give them room.
    """
    n_nodes = len(places)
    degrees = np.bincount(links.ravel(), minlength=n_nodes)
    lengths = np.sqrt(degrees[links].sum(axis=1))
    paths = shortest_path(_graph(links, lengths, n_nodes).tocsr(), directed=False)
    np.fill_diagonal(paths, np.inf)
    weights = paths**-2
    laplacian = np.diag(weights.sum(axis=1)) - weights
    # Only differences of places matter. The constant fixes their mean, so there is an inverse.
    inverse = np.linalg.inv(laplacian + 1 / n_nodes)
    for _ in range(min(_MOST_STEPS, int(_MOST_PAIR_STEPS / n_nodes**2))):
        pushes = 1 / (paths * np.maximum(cdist(places, places), _NO_GAP))
        places = inverse @ (pushes.sum(axis=1)[:, None] * places - pushes @ places)
    return places


def layout(links: Ints, n_nodes: int) -> Floats:
    """The places of a graph's nodes, the longest way across. Node 0 is the most central."""
    places = _relaxed(_equal_angles(links, n_nodes), links)
    _, principal_axes = np.linalg.eigh(np.cov(places.T))
    return np.asarray(places @ principal_axes[:, ::-1])


def fitted(places: Floats, angle: float) -> Floats:
    """Turned by an angle, and stretched to fill the unit square. A line lies along its middle."""
    turned = places @ np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    middle = (turned.min(axis=0) + turned.max(axis=0)) / 2
    extent = np.ptp(turned, axis=0)
    return np.asarray(0.5 + (turned - middle) / np.maximum(extent, _THINNEST * extent.max()))
