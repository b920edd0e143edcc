"""The trees in which distance correlation counts and adds up the days seen so far.

A tree has a root for each side of the median. Its leaves are runs of ranks, outermost first. A node
is one vector, with two numbers for each boundary between its children: the count of all the days
outside the boundary, and the sum of the sizes in the child just inside it. So four lanes serve
three children, and eight serve five.

A day adds its child's *role* times (1, |y|, 1, |y|, …) to each node on its way down. The same role
picks what the day meets there, once counts and sums have swapped places: the count of the outer
children, and the sums of the inner ones.

The *path* to a leaf is its side and then a digit for each level, in base `WIDTH`. So a path's first
digits are a node's place in its level. The digits that are no child have a role that does nothing.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from portdep._core.arrays import Floats, Ints
from portdep._core.jit import inline
from portdep.dependence.simd import (
    WIDTH,
    aligned_zeros,
    keep,
    load,
    ones_and_sizes,
    repeat,
    store,
    swap_pairs,
)

TREES = 4  # They are walked together, so that one's additions need not wait for its own last ones.
# Past this, one more level of the tree is cheaper than visiting a leaf's pairs.
LARGEST_LEAF = 44 if WIDTH == 8 else 24

_CHILDREN = WIDTH // 2 + 1
_DIGIT_BITS = WIDTH.bit_length() - 1


def _roles() -> Floats:
    """A row for each digit."""
    roles = np.zeros((WIDTH, WIDTH))
    for boundary in range(_CHILDREN - 1):
        roles[: boundary + 1, 2 * boundary] = 1
        roles[boundary + 1, 2 * boundary + 1] = 1
    return roles.ravel()


_ROLES = _roles()
_ROLE_BITS = sum(1 << int(place) for place in np.flatnonzero(_ROLES))


class Forest(NamedTuple):
    """Room for `TREES` trees."""

    # Only its length is read. That is a part of its type, so each depth is compiled with its loop
    # unrolled and its offsets constant.
    levels: tuple[int, ...]
    memory: Floats  # `_ROLES` and then the trees, so that one register addresses it all.
    nodes: Ints  # The places of all nodes.


def _depth(n_days: int) -> int:
    """The levels that a tree needs for one side, which is half of the days."""
    depth = 1
    while n_days // 2 >= LARGEST_LEAF * _CHILDREN**depth:
        depth += 1
    return depth


def leaves_per_side(n_days: int) -> int:
    """The number of runs that a side's ranks are cut into."""
    return int(_CHILDREN ** _depth(n_days))


@cache
def _paths(depth: int) -> Ints:
    paths = np.arange(2)
    for _ in range(depth):
        paths = np.add.outer(WIDTH * paths, np.arange(_CHILDREN)).ravel()
    return paths


def leaf_paths(n_days: int) -> Ints:
    """The path to each leaf of the two sides, and then one for zeros, which meets nothing."""
    depth = _depth(n_days)
    return np.append(_paths(depth), WIDTH**depth - 1)


@inline
def _level_start(level: int) -> int:
    """The first level has a node a side, and each next one has room for `WIDTH` times as many."""
    return 2 * WIDTH * (((1 << _DIGIT_BITS * level) - 1) // (WIDTH - 1))


def forest(n_days: int) -> Forest:
    """Trees for series of this length."""
    depth = _depth(n_days)
    tree_size = _level_start(depth)
    memory = aligned_zeros(len(_ROLES) + TREES * tree_size)
    memory[: len(_ROLES)] = _ROLES
    in_tree = np.concatenate([_level_start(k) + WIDTH * _paths(k) for k in range(depth)])
    nodes = np.add.outer(len(_ROLES) + tree_size * np.arange(TREES), in_tree)
    return Forest(tuple(range(depth)), memory, nodes.ravel())


@inline
def _in_role(vector: Floats, child: int, memory: Floats) -> Floats:
    """Reads from memory limit the speed, and AVX-512 can mask lanes without one."""
    if WIDTH == 8:
        picked: Floats = keep(vector, _ROLE_BITS >> WIDTH * child)
    else:
        picked = vector * load(memory, WIDTH * child, WIDTH)
    return picked


@inline
def visit(trees: Forest, tree: int, path: int, y: float) -> Floats:
    """Add a day t to a tree. The result sums to Σ l(s, t) over earlier days in other leaves."""
    depth = len(trees.levels)
    memory = trees.memory
    unit = ones_and_sizes(y)
    found = repeat(0.0, WIDTH)
    for level in range(depth):
        digits = path >> _DIGIT_BITS * (depth - 1 - level)
        child = digits & (WIDTH - 1)
        place = len(_ROLES) + tree * _level_start(depth) + _level_start(level) + (digits - child)
        node = load(memory, place, WIDTH)
        found += _in_role(swap_pairs(node), child, memory)
        store(memory, place, node + _in_role(unit, child, memory))
    product: Floats = found * unit
    return product
