"""The compiled sums behind distance correlation. `dcor` explains what they add up to.

Each series is centred on its median, and a missing value is a zero. A *side* is the negative or the
positive values. "Outer" means further from zero. Kernels take one asset's order of days and serve a
*group* of `LANES` other assets with it, one per vector lane.
"""

import math
from typing import NamedTuple

import numpy as np

from portdep._core.arrays import Floats, Ints
from portdep._core.jit import inline, kernel
from portdep.dependence.dcor_tree import TREES, Forest, visit
from portdep.dependence.simd import (
    WIDTH,
    add_up,
    keep,
    load,
    minimum,
    prefetch,
    repeat,
    store,
    transpose,
)

LANES = WIDTH
_SQUARE = LANES * LANES  # The pairs between two groups.
_STEP = 4 * LANES  # Four vectors, for loops that keep four sums going at once.
_AHEAD = np.uint64(6)  # Days are visited out of order, so each is fetched this many steps early.
_LEAST_EXPONENT = -1000  # Keeps the scale of a tiny series finite. Doubles end at 2¹⁰²⁴.


class Ranked(NamedTuple):
    """A block of assets, sorted once, and padded with zeros to a multiple of `LANES` assets."""

    days: Ints  # (asset, rank): the negative side from outer to inner, the positive, the rest
    sizes: Floats  # (asset, rank): the absolute values in that order
    sides: Ints  # (asset, 3): the ranks at which the two sides start and end
    values: Floats  # (group, day, lane)
    leaves: Ints  # (group, day, lane): the path to the day's leaf
    row_sums: Floats  # (asset, day): r_t = Σ_s k(s, t)
    moments: Floats  # (asset, 3): Σk², Σr², Σr


class Overlap(NamedTuple):
    """A block with gaps, and its sums on the days that each asset of another block has."""

    ranked: Ranked
    present: Ints  # (group, day): a bit for each lane
    sums: Floats  # (asset, other's group, 4, other's lane): the moments, and for y, Σ r·q


@inline
def _leaf_size(first: int, last: int, n_leaves: int) -> int:
    """A multiple of four, large enough for a side to fit in its leaves."""
    return 4 * ((last - first) // (4 * n_leaves) + 1)


@kernel
def rank(series: Floats, ascending: Ints, paths: Ints, diagonal: float, out: Ranked) -> None:
    """Fill `out`, which is all zeros. `ascending` sorts each series, with its gaps last.

    `paths` are the `leaf_paths`. `diagonal` is 1 to count k(t, t), else 0.
    """
    n_days = series.shape[1]
    n_leaves = len(paths) // 2
    for asset in range(len(series)):
        x = series[asset]
        order = ascending[asset]
        days = out.days[asset]
        sizes = out.sizes[asset]
        values = out.values[asset // LANES, :, asset % LANES]
        leaves = out.leaves[asset // LANES, :, asset % LANES]
        n = n_days
        while np.isnan(x[order[n - 1]]):
            n -= 1
        median = x[order[n // 2]]
        # A power of two does not round, and keeps the squares of any unit in range.
        _, exponent = math.frexp(x[order[n - 1]] - x[order[0]])
        scale = math.ldexp(1.0, -max(exponent, _LEAST_EXPONENT))
        negative = positive = 0
        for t in range(n_days):
            values[t] = 0.0 if np.isnan(x[t]) else (x[t] - median) * scale
            leaves[t] = paths[-1]  # Only the zeros keep this one.
            negative += x[t] < median
            positive += x[t] > median
        out.sides[asset, 1] = negative
        out.sides[asset, 2] = negative + positive
        for k in range(n_days):
            days[k] = order[n - 1 - (k - negative) if negative <= k < n else k]
            sizes[k] = abs(values[days[k]])
        squares = row_squares = total = 0.0
        for side in range(2):
            first = out.sides[asset, side]
            last = out.sides[asset, side + 1]
            step = _leaf_size(first, last, n_leaves)
            inner = 0.0
            for k in range(last - 1, first - 1, -1):
                leaves[days[k]] = paths[side * n_leaves + (k - first) // step]
                row = inner + sizes[k] * (k - first + diagonal)
                out.row_sums[asset, days[k]] = row
                inner += sizes[k]
                squares += sizes[k] ** 2 * (2 * (k - first) + diagonal)
                row_squares += row * row
                total += row
        out.moments[asset, 0] = squares
        out.moments[asset, 1] = row_squares
        out.moments[asset, 2] = total


@kernel
def across_leaves(x: Ranked, y: Ranked, forest: Forest, same: bool, out: Floats) -> None:
    """Add Σ k(s, t) l(s, t) over the unordered pairs of days that lie in different leaves of y.

    The days are walked from x's outer values inward, so k(s, t) is the size of x on the later day.
    """
    last_day = np.uint64(x.days.shape[1] - 1)
    zero = repeat(0.0, LANES)
    for group in range(len(y.values)):
        all_values = y.values[group].reshape(-1)
        all_leaves = y.leaves[group].reshape(-1)
        for i in range(LANES * (group + 1) if same else len(x.days)):
            days = x.days[i]
            sizes = x.sizes[i]
            for first_lane in range(0, LANES, TREES):
                values = all_values[first_lane:]
                leaves = all_leaves[first_lane:]
                a = b = c = d = zero
                for side in range(2):
                    for place in forest.nodes:
                        store(forest.memory, place, zero)
                    for k in range(np.uint64(x.sides[i, side]), np.uint64(x.sides[i, side + 1])):
                        t = LANES * days[k]
                        size = repeat(sizes[k], LANES)
                        ahead = LANES * days[min(k + _AHEAD, last_day)]
                        prefetch(values, ahead)
                        prefetch(leaves, ahead)
                        a += size * visit(forest, 0, leaves[t], values[t])
                        b += size * visit(forest, 1, leaves[t + 1], values[t + 1])
                        c += size * visit(forest, 2, leaves[t + 2], values[t + 2])
                        d += size * visit(forest, 3, leaves[t + 3], values[t + 3])
                lane = LANES * group + first_lane
                out[i, lane] += add_up(a)
                out[i, lane + 1] += add_up(b)
                out[i, lane + 2] += add_up(c)
                out[i, lane + 3] += add_up(d)


@inline
def _leaf_sum(
    values: Floats, days: Ints, sizes: Floats, start: int, stop: int, diagonal: float, leaf: Floats
) -> Floats:
    """Visit every pair of days in a leaf, four inner days at a time.

    l(s, t) is the size of y on the inner day.
    k(s, t) is min(x_s, x_t) − min(x_s, 0) − min(x_t, 0).
    """
    zero = repeat(0.0, LANES)
    total = outer_negatives = zero
    for k in range(stop - start):
        store(leaf, LANES * k, load(values, LANES * days[np.uint64(start + k)], LANES))
    store(leaf, LANES * (stop - start), repeat(0.0, _STEP))
    for t in range(0, stop - start, 4):
        p = load(leaf, LANES * t, LANES)
        q = load(leaf, LANES * (t + 1), LANES)
        r = load(leaf, LANES * (t + 2), LANES)
        s = load(leaf, LANES * (t + 3), LANES)
        a = zero
        b = minimum(p, q)
        c = minimum(p, r) + minimum(q, r)
        d = minimum(p, s) + minimum(q, s) + minimum(r, s)
        for k in range(t):
            outer = load(leaf, LANES * k, LANES)
            a += minimum(outer, p)
            b += minimum(outer, q)
            c += minimum(outer, r)
            d += minimum(outer, s)
        k = t
        for own, minima in ((p, a), (q, b), (r, c), (s, d)):
            negative = minimum(own, zero)
            row = (
                minima
                - outer_negatives
                - negative * repeat(k + diagonal, LANES)
                + own * repeat(diagonal / 2, LANES)
            )
            total += row * repeat(sizes[np.uint64(min(start + k, stop - 1))], LANES)
            outer_negatives += negative
            k += 1
    result: Floats = total
    return result


@kernel
def within_leaves(
    x: Ranked, y: Ranked, n_leaves: int, diagonal: float, same: bool, leaf: Floats, out: Floats
) -> None:
    """Add the same sum over the pairs of days inside a leaf of y, and half of the diagonal."""
    for group in range(len(x.values)):
        values = x.values[group]
        for j in range(LANES * group if same else 0, len(y.days)):
            days = y.days[j]
            sizes = y.sizes[j]
            total = repeat(0.0, LANES)
            for side in range(2):
                first = y.sides[j, side]
                last = y.sides[j, side + 1]
                step = _leaf_size(first, last, n_leaves)
                for start in range(first, last, step):
                    stop = min(start + step, last)
                    total += _leaf_sum(values, days, sizes, start, stop, diagonal, leaf)
            store(leaf, 0, total)
            for lane in range(LANES):
                out[LANES * group + lane, j] += leaf[0, lane]


@kernel
def row_products(x_rows: Floats, y_rows: Floats, same: bool, out: Floats) -> None:
    """Write Σ_t r_t q_t, where r and q are the row sums of x and y over all of their days."""
    n_days = x_rows.shape[1]
    whole = n_days - n_days % _STEP
    for i in range(len(x_rows)):
        for j in range(i if same else 0, len(y_rows)):
            sums = repeat(0.0, _STEP)
            for t in range(0, whole, _STEP):
                sums += load(x_rows, i * n_days + t, _STEP) * load(y_rows, j * n_days + t, _STEP)
            total = add_up(sums)
            for t in range(whole, n_days):
                total += x_rows[i, t] * y_rows[j, t]
            out[i, j] = total


@inline
def _masked_rows(
    x: Ranked, i: int, present: Ints, diagonal: float, rows: Floats, write: bool, sums: Floats
) -> None:
    """Asset i's row sums on the days that each asset of a group has, and the sums of `Overlap`.

    The row sums are written to `rows`, or else multiplied with what is there.
    """
    zero = repeat(0.0, LANES)
    one = repeat(1.0, LANES)
    own = repeat(diagonal, LANES)
    squares = row_squares = total = products = zero
    offset = LANES * (i % LANES)
    days = x.days[i]
    sizes = x.sizes[i]
    for side in range(2):
        first = x.sides[i, side]
        last = x.sides[i, side + 1]
        outer = inner = zero
        for k in range(first, last):
            outer += keep(one, present[days[np.uint64(k)]])
        for k in range(last - 1, first - 1, -1):
            t = days[np.uint64(k)]
            here = keep(one, present[t])
            size = here * repeat(sizes[np.uint64(k)], LANES)
            outer -= here
            row = here * inner + size * (outer + own)
            if write:
                store(rows, _SQUARE * t + offset, row)
            else:
                products += row * load(rows, _SQUARE * t + offset, LANES)
            inner += size
            squares += size * size * (outer + outer + own)
            row_squares += row * row
            total += row
    if write:
        for k in range(x.sides[i, 2], len(present)):
            store(rows, _SQUARE * days[k] + offset, zero)
    store(sums, 0, squares)
    store(sums, LANES, row_squares)
    store(sums, 2 * LANES, total)
    store(sums, 3 * LANES, products)


@kernel
def overlap_sums(x: Overlap, y: Overlap, diagonal: float, same: bool, rows: Floats) -> None:
    """Fill the `sums` of both. `rows` is room for a day's row sums of two groups' pairs."""
    for g in range(len(x.present)):
        for h in range(g if same else 0, len(y.present)):
            for i in range(LANES * g, LANES * (g + 1)):
                _masked_rows(x.ranked, i, y.present[h], diagonal, rows, True, x.sums[i, h])
            for t in range(len(rows)):
                store(rows, _SQUARE * t, transpose(load(rows, _SQUARE * t, _SQUARE)))
            for j in range(LANES * h, LANES * (h + 1)):
                _masked_rows(y.ranked, j, x.present[g], diagonal, rows, False, y.sums[j, g])


@kernel
def reorder(pair: Ranked, orders: Ints, moved_x: Ranked, moved_y: Ranked, products: Floats) -> None:
    """For each order: y's days moved to meet x's, x's moved to meet y's, and Σ r·q."""
    values = pair.values[0]
    leaves = pair.leaves[0]
    rows = pair.row_sums
    for resample, order in enumerate(orders):
        group, lane = divmod(resample, LANES)
        x_values = moved_x.values[group]
        y_values = moved_y.values[group]
        y_leaves = moved_y.leaves[group]
        total = 0.0
        for t in range(len(order)):
            source = order[t]
            y_values[t, lane] = values[source, 1]
            y_leaves[t, lane] = leaves[source, 1]
            x_values[source, lane] = values[t, 0]
            total += rows[0, t] * rows[1, source]
        products[resample] = total
