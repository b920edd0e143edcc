"""The compiled filter behind the hierarchical denoisers.

It releases the GIL, which scipy's linkage does not. Unsigned indices spare numba's check for
negative ones in the inner loops.
"""

import numpy as np

from portdep._core.arrays import Floats, Ints
from portdep._core.jit import helper, kernel


@helper
def _merges(similarity: Floats, average: bool) -> tuple[Ints, Floats, Ints]:
    """Cluster by the nearest-neighbour chain, in O(N²). This overwrites `similarity`.

    Gives each merge's first leaf and the sizes of its two sides, the similarity at each merge, and
    each leaf's position in an order in which every cluster is a run.
    """
    n = len(similarity)
    merges = np.empty((n - 1, 3), np.int64)
    levels = np.empty(n - 1)
    # A cluster is named by its first leaf, and its members are a linked list.
    alive = np.empty(n, np.int64)
    next_leaf = np.empty(n, np.int64)
    last_leaf = np.empty(n, np.int64)
    sizes = np.empty(n)
    chain = np.empty(n, np.int64)
    length = 0
    for a in range(n):  # A loop compiles sooner than np.arange, np.full and np.ones.
        alive[a] = last_leaf[a] = a
        next_leaf[a] = -1
        sizes[a] = 1
        similarity[a, a] = -np.inf

    for merge in range(n - 1):
        clusters = alive[: n - merge]
        if length == 0:
            chain[0] = clusters[0]
            length = 1
        # Follow nearest neighbours until two clusters, a and b, are each other's.
        while True:
            a = chain[length - 1]
            previous = chain[length - 2] if length > 1 else a
            row = similarity[a]
            b = previous
            best = row[b]
            for c in clusters:
                if row[np.uint64(c)] > best:
                    b = c
                    best = row[c]
            if b == previous:
                break
            chain[length] = b
            length += 1
        length -= 2
        merges[merge, 0] = a
        merges[merge, 1] = sizes[a]
        merges[merge, 2] = sizes[b]
        levels[merge] = best

        # Cluster a takes in b. The same pass drops b from the living, without a branch.
        share = sizes[a] / (sizes[a] + sizes[b])
        other = similarity[b]
        n_kept = 0
        for c in clusters:
            i = np.uint64(c)
            joined = share * row[i] + (1 - share) * other[i] if average else max(row[i], other[i])
            row[i] = similarity[i, a] = joined
            alive[n_kept] = c
            n_kept += c != b
        row[a] = -np.inf
        next_leaf[last_leaf[a]] = b
        last_leaf[a] = last_leaf[b]
        sizes[a] += sizes[b]

    positions = np.empty(n, np.int64)
    leaf = alive[0]
    for position in range(n):
        positions[leaf] = position
        leaf = next_leaf[leaf]
    return merges, levels, positions


@kernel
def add_merge_levels(similarity: Floats, average: bool, out: Floats) -> None:
    """Add to each pair in `out` the similarity at which average or single linkage joins it.

    This overwrites `similarity`.
    """
    n = len(similarity)
    merges, levels, positions = _merges(similarity, average)
    # In the order of the positions, each merge fills two rectangles.
    ordered = similarity
    for p in range(n):
        ordered[p, p] = 0.0
    for merge in range(n - 1):
        start = positions[merges[merge, 0]]
        middle = start + merges[merge, 1]
        stop = middle + merges[merge, 2]
        for p in range(start, middle):
            ordered[p, middle:stop].fill(levels[merge])
        for p in range(middle, stop):
            ordered[p, start:middle].fill(levels[merge])
    for a in range(n):
        row = ordered[positions[a]]
        for b in range(n):
            out[a, b] += row[np.uint64(positions[b])]
