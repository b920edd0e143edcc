"""The mean silhouette of every cut of a tree, in one pass up its merges."""

import numpy as np

from portdep.arrays import Floats


def silhouettes(linkage: Floats, distance: Floats) -> Floats:
    """Element k is the mean silhouette of the cut into k clusters, and NaN where that is undefined.

    A merged cluster is never nearer to a leaf than the nearer of its halves, so only the leaves whose
    nearest neighbour was one of the halves must look again.
    """
    n = len(distance)
    mean = distance.copy()  # (cluster, leaf), where a cluster keeps the row of its first leaf
    np.fill_diagonal(mean, np.inf)  # A leaf's own cluster is never its neighbour.
    nearest, cluster, sizes = mean.argmin(axis=0), np.arange(n), np.ones(n)
    leaves, row_of, within = np.arange(n), list(range(n)), np.zeros(n)
    scores = np.full(n + 1, np.nan)
    for merge, (left, right) in enumerate(linkage[:-1, :2].astype(int).tolist()):
        a, b = row_of[left], row_of[right]
        row_of.append(a)
        in_a, in_b = cluster == a, cluster == b
        within[in_a] += sizes[b] * mean[b, in_a]
        within[in_b] += sizes[a] * mean[a, in_b]
        mean[a] = (sizes[a] * mean[a] + sizes[b] * mean[b]) / (sizes[a] + sizes[b])
        cluster[in_b], sizes[a], sizes[b] = a, sizes[a] + sizes[b], 0
        alive, moved = np.flatnonzero(sizes), np.flatnonzero((nearest == a) | (nearest == b))
        nearest[moved] = alive[mean[np.ix_(alive, moved)].argmin(axis=0)]
        others = sizes[cluster] - 1
        own, other = within / np.maximum(others, 1), mean[nearest, leaves]
        scores[n - 1 - merge] = np.mean((others > 0) * (other - own) / np.maximum(np.maximum(own, other), 1e-300))
    return scores
