"""Average linkage that finishes each group before it joins anything else."""

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from portdep._core.arrays import Floats, Ints
from portdep.clustering.partition import NO_GROUP

# A group is no taller than this share of the height at which it joins another. At the same height,
# its branch could not be told from the trunk.
_UNDER_JOIN = 0.97


def grouped_linkage(distance: Floats, groups: Ints) -> Floats:
    """The linkage matrix of a tree in which each group is one branch.

    A merge is as high as the mean distance between its two sides. Only a loose member is drawn
    nearer than it is: just under the height at which its group joins another. An asset with no
    group joins as a group of one would.
    """
    # A mean moves with its terms. So a penalty on every pair from two groups puts off their merges
    # until the groups are whole, changes nothing among those merges, and can be taken off again.
    penalty = 2 * distance.max() or 1.0
    is_apart = (groups[:, None] != groups) | (groups == NO_GROUP)
    pairs = squareform(distance + penalty * is_apart, checks=False)
    merges = hierarchy.linkage(pairs, "average")
    n_across = len(set(groups[groups != NO_GROUP])) + int((groups == NO_GROUP).sum()) - 1
    merges[len(merges) - n_across :, 2] -= penalty
    return _in_order_of_height(_capped(merges, n_across))


def _capped(merges: Floats, n_across: int) -> Floats:
    """Lower each merge that is above its parent. The last `n_across` are those between groups."""
    n_leaves = len(merges) + 1
    n_within = len(merges) - n_across
    heights = np.r_[np.zeros(n_leaves), merges[:, 2].clip(0)]
    for merge in reversed(range(len(merges))):
        for child in merges[merge, :2].astype(int).tolist():
            is_whole_group = child - n_leaves < n_within <= merge
            ceiling = heights[n_leaves + merge] * (_UNDER_JOIN if is_whole_group else 1)
            heights[child] = min(heights[child], ceiling)
    return np.column_stack([merges[:, :2], heights[n_leaves:], merges[:, 3]])


def _in_order_of_height(merges: Floats) -> Floats:
    n_leaves = len(merges) + 1
    # The sort is stable, so a child stays before a parent of the same height.
    order = np.argsort(merges[:, 2], kind="stable")
    renumbered = np.r_[:n_leaves, n_leaves + np.argsort(order)]
    return np.column_stack([renumbered[merges[:, :2].astype(int)], merges[:, 2:]])[order]
