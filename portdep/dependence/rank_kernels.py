"""Compiled statistics of ranks.

With gaps, each pair is ranked again on its overlap, in one pass over the sorted days. A day's
*doubled rank* is ``below + up_to``: it runs from 0 to 2n, and equal values share it.
"""

from typing import NamedTuple

import numpy as np

from portdep._core.arrays import Bools, Floats, Ints
from portdep._core.jit import helper, inline, kernel
from portdep.dependence.simd import count_bits, load, store
from portdep.dependence.tail import TAIL_SHARE

SPEARMAN, KENDALL, INFORMATION, TAIL = range(4)
_NUDGE = 1e-9  # Keeps a product that should be a whole number from rounding to the wrong side.

# Inversions are counted in words of 64 bits, under a tree whose nodes are vectors of 8 children.
_WORD_SHIFT = 6
_WORD = 1 << _WORD_SHIFT
_NODE_SHIFT = 3
_NODE = 1 << _NODE_SHIFT
_AFTER = np.triu(np.ones((_NODE, _NODE)), 1)  # Row c has a 1 for each child after c.


class Sorted(NamedTuple):
    """A block of assets, sorted once."""

    days: Ints  # (asset, place), ascending, with gaps last
    run_ends: Ints  # (asset, place): the place after the run of equal values
    counts: Ints  # (asset,)
    present: Bools  # (asset, day)


class Ranking(NamedTuple):
    """One asset on one set of days."""

    days: Ints  # ascending
    below: Ints  # by day: the number of smaller values
    up_to: Ints  # by day: the number of values that are not larger


@kernel
def find_runs(series: Floats, block: Sorted) -> None:
    """Fill ``block.run_ends``."""
    for asset in range(len(series)):
        x = series[asset]
        days = block.days[asset]
        end = block.counts[asset]
        for place in range(end - 1, -1, -1):
            block.run_ends[asset, place] = end
            if place and x[days[place - 1]] != x[days[place]]:
                end = place


@helper
def _rank(block: Sorted, asset: int, keep: Bools, out: Ranking) -> int:
    """Rank an asset on the days to keep. Gives the number of tied pairs."""
    days = block.days[asset]
    run_ends = block.run_ends[asset]
    place = n = tied = 0
    while place < block.counts[asset]:
        first = n
        end = run_ends[place]
        for k in range(place, end):
            out.days[n] = days[k]
            n += keep[days[k]]  # With no branch: the next day overwrites one that is not kept.
        for k in range(place, end):
            out.below[days[k]] = first
            out.up_to[days[k]] = n
        tied += (n - first) * (n - first - 1) // 2
        place = end
    return tied


@helper
def _inversions(places: Ints, words: Ints, tree: Floats) -> int:
    """The pairs that are out of order in a permutation.

    A bit marks each place that was seen. Above the words, an eight-way tree holds for each child
    the count in the children before it, so that a level is one read and one vector addition.
    """
    words[:] = 0
    tree[:] = 0
    in_words = 0
    in_tree = 0.0
    for place in places:
        word = place >> _WORD_SHIFT
        bit = np.uint64(1) << np.uint64(place & (_WORD - 1))
        in_words += count_bits(words[word] & (bit - np.uint64(1)))
        words[word] |= bit
    for level in range(len(tree)):
        counts = tree[level]
        for place in places:
            child = place >> (_WORD_SHIFT + _NODE_SHIFT * level)
            in_tree += counts[np.uint64(child)]
            node = child & ~(_NODE - 1)
            later_siblings = load(_AFTER, _NODE * (child & (_NODE - 1)), _NODE)
            store(counts, node, load(counts, node, _NODE) + later_siblings)
    return len(places) * (len(places) - 1) // 2 - in_words - int(in_tree)


@helper
def _concordance(x: Ranking, y: Ranking, n: int, tied_x: int, tied_y: int) -> int:
    """Concordant less discordant pairs, by Knight's method.

    The days are sorted by x and then by y, and y's inversions are counted.
    """
    places = np.empty(n, np.uint32)
    filled = np.zeros(n, np.uint32)
    tied_both = 0
    for day in y.days[:n]:
        start = np.uint64(x.below[day])
        places[start + filled[start]] = y.below[day]
        filled[start] += 1
    if tied_y:
        filled[:] = 0
        run = 0
        previous = -1
        for k in range(n):
            low = places[k]
            run = run + 1 if low == previous and x.below[x.days[k]] < k else 0
            tied_both += run
            previous = low
            # Equal values take rising places, so they are never out of order.
            places[k] = low + filled[low]
            filled[low] += 1
    depth = 0
    while _WORD << (_NODE_SHIFT * depth) < n:
        depth += 1
    n_words = n // _WORD + 1
    inversions = _inversions(
        places, np.empty(n_words, np.uint64), np.empty((depth, n_words + _NODE))
    )
    return n * (n - 1) // 2 - tied_x - tied_y + tied_both - 2 * inversions


@helper
def _entropy(counts: Ints, n: int) -> float:
    total = 0.0
    for count in counts:
        if count:
            total -= count / n * np.log(count / n)
    return total


@helper
def _information(x: Ranking, y: Ranking, n: int) -> float:
    """I(x, y) / H(x, y), on about n^⅓ bins of equal rank. Equal values share a bin."""
    bins = max(2, round(n ** (1 / 3)))
    joint = np.zeros(bins * bins, np.uint32)
    bins_per_rank = bins / (2 * n)
    for day in x.days[:n]:
        row = int((x.below[day] + x.up_to[day]) * bins_per_rank + _NUDGE)
        column = int((y.below[day] + y.up_to[day]) * bins_per_rank + _NUDGE)
        joint[row * bins + column] += 1
    margins = np.zeros(2 * bins, np.uint32)  # The rows' counts, then the columns'.
    for cell in range(len(joint)):
        margins[cell // bins] += joint[cell]
        margins[bins + cell % bins] += joint[cell]
    return _entropy(margins, n) / _entropy(joint, n) - 1


@inline
def _tail_cut(n: int) -> float:
    """The doubled rank under which a day is among the worst."""
    return float(2 * np.ceil(TAIL_SHARE * n - _NUDGE))


@helper
def _cosine(x: Ranking, y: Ranking, n: int, tail: bool) -> float:
    """Of the centred mid-ranks, or of the indicators of the worst days."""
    xy = xx = yy = 0.0
    cut = _tail_cut(n)
    for day in x.days[:n]:
        rank_x = float(x.below[day] + x.up_to[day])
        rank_y = float(y.below[day] + y.up_to[day])
        a = np.float64(rank_x < cut) if tail else rank_x - n
        b = np.float64(rank_y < cut) if tail else rank_y - n
        xy += a * b
        xx += a * a
        yy += b * b
    return float(xy / np.sqrt(xx * yy))


@helper
def _ranking(n_days: int) -> Ranking:
    return Ranking(
        np.empty(n_days + 1, np.uint32), np.empty(n_days, np.int32), np.empty(n_days, np.int32)
    )


@kernel
def rank_tile(x: Sorted, y: Sorted, n: Floats, kind: int, same: bool, values: Floats) -> None:
    """Write each known statistic. An asset is ranked again only where the overlap shortens it."""
    n_days = x.days.shape[1]
    own_x = _ranking(n_days)
    own_y = [_ranking(n_days) for _ in y.counts]
    cut_x = _ranking(n_days)
    cut_y = _ranking(n_days)
    ties_y = [_rank(y, j, y.present[j], own_y[j]) for j in range(len(y.counts))]
    for i in range(len(x.counts)):
        ties_x = _rank(x, i, x.present[i], own_x)
        for j in range(i if same else 0, len(y.counts)):
            shared = int(n[i, j])
            x_is_whole = shared == x.counts[i]
            y_is_whole = shared == y.counts[j]
            a = own_x if x_is_whole else cut_x
            b = own_y[j] if y_is_whole else cut_y
            tied_a = ties_x if x_is_whole else _rank(x, i, y.present[j], cut_x)
            tied_b = ties_y[j] if y_is_whole else _rank(y, j, x.present[i], cut_y)
            pairs = shared * (shared - 1) // 2
            if pairs in (tied_a, tied_b):  # One of them is constant on the overlap.
                continue
            if kind == KENDALL:
                untied = np.sqrt(float(pairs - tied_a) * float(pairs - tied_b))
                values[i, j] = _concordance(a, b, shared, tied_a, tied_b) / untied
            elif kind == INFORMATION:
                values[i, j] = _information(a, b, shared)
            else:
                values[i, j] = _cosine(a, b, shared, kind == TAIL)


@kernel
def rank_features(block: Sorted, tail: bool, features: Floats) -> None:
    """Write vectors of unit length whose dot products are `_cosine`, for assets with no gap."""
    n = block.days.shape[1]
    cut = _tail_cut(n)
    ranking = _ranking(n)
    for asset in range(len(features)):
        _rank(block, asset, block.present[asset], ranking)
        row = features[asset]
        squares = 0.0
        for day in range(n):
            doubled = float(ranking.below[day] + ranking.up_to[day])
            row[day] = np.float64(doubled < cut) if tail else doubled - n
            squares += row[day] * row[day]
        length = np.sqrt(squares)
        for day in range(n):
            row[day] /= length
