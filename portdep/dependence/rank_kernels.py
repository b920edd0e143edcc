"""Compiled statistics of ranks. With gaps, each pair is ranked again on its overlap, in one pass over sorted days."""

from typing import NamedTuple

import numpy as np

from portdep.arrays import Bools, Floats, Ints
from portdep.dependence.simd import count_bits
from portdep.jit import inline, kernel

SPEARMAN, KENDALL, INFORMATION, TAIL = range(4)
TAIL_SHARE = 0.1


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
        x, days, end = series[asset], block.days[asset], block.counts[asset]
        for place in range(end - 1, -1, -1):
            block.run_ends[asset, place] = end
            if place and x[days[place - 1]] != x[days[place]]:
                end = place


@kernel
def _rank(block: Sorted, asset: int, keep: Bools, out: Ranking) -> int:
    """Rank an asset on the days to keep. Gives the number of tied pairs."""
    days, run_ends = block.days[asset], block.run_ends[asset]
    place = n = tied = 0
    while place < block.counts[asset]:
        first, end = n, run_ends[place]
        for k in range(place, end):
            out.days[n] = days[k]
            n += keep[days[k]]
        for k in range(place, end):
            out.below[days[k]], out.up_to[days[k]] = first, n
        tied += (n - first) * (n - first - 1) // 2
        place = end
    return tied


@inline
def _inserted_below(words: Ints, tree: Ints, depth: int, place: int) -> int:
    """A bit per place, and above the words a binary tree of counts, walked without a branch."""
    word = place >> 6
    total: int = count_bits(words[np.uint64(word)] & ((np.uint64(1) << np.uint64(place & 63)) - np.uint64(1)))
    node = word + (1 << depth)
    for _ in range(depth):
        total += tree[np.uint64(node ^ 1)] * (node & 1)
        node >>= 1
    return total


@kernel
def _concordance(x: Ranking, y: Ranking, n: int) -> int:
    """Concordant less discordant pairs. A run of equal x is inserted only after all of it has been counted."""
    depth = 0
    while 64 << depth <= n:
        depth += 1
    words, tree, filled = np.zeros(1 << depth, np.uint64), np.zeros(2 << depth, np.int32), np.zeros(n, np.int32)
    total = start = 0
    while start < n:
        stop = x.up_to[x.days[start]]
        for k in range(start, stop):
            low, high = y.below[x.days[k]], y.up_to[x.days[k]]
            total += 2 * _inserted_below(words, tree, depth, low) + (filled[low] if high > low + 1 else 0) - start
        for k in range(start, stop):
            low = y.below[x.days[k]]
            place = low + filled[low]
            filled[low] += 1
            words[np.uint64(place >> 6)] |= np.uint64(1) << np.uint64(place & 63)
            node = (place >> 6) + (1 << depth)
            for _ in range(depth):
                tree[np.uint64(node)] += 1
                node >>= 1
        start = stop
    return total


@kernel
def _entropy(counts: Floats, n: int) -> float:
    total = 0.0
    for count in counts.ravel():
        total -= count / n * np.log(count / n) if count else 0.0
    return total


@kernel
def _information(x: Ranking, y: Ranking, n: int) -> float:
    """I(x, y) / H(x, y), on about n^⅓ bins of equal rank. Equal values share a bin."""
    bins = max(2, round(n ** (1 / 3)))
    joint, width = np.zeros((bins, bins)), bins / (2 * n)
    for day in x.days[:n]:
        # The small addend keeps a rank that falls exactly on a border from rounding down.
        joint[int((x.below[day] + x.up_to[day]) * width + 1e-9), int((y.below[day] + y.up_to[day]) * width + 1e-9)] += 1
    return (_entropy(joint.sum(axis=0), n) + _entropy(joint.sum(axis=1), n)) / _entropy(joint, n) - 1


@kernel
def _cosine(x: Ranking, y: Ranking, n: int, tail: bool) -> float:
    """Of the centred mid-ranks, or of the indicators of the worst days."""
    xy = xx = yy = 0.0
    cut = 2 * np.ceil(TAIL_SHARE * n - 1e-9)
    for day in x.days[:n]:
        a, b = float(x.below[day] + x.up_to[day]), float(y.below[day] + y.up_to[day])
        a, b = (1.0 * (a < cut), 1.0 * (b < cut)) if tail else (a - n, b - n)
        xy, xx, yy = xy + a * b, xx + a * a, yy + b * b
    return float(xy / np.sqrt(xx * yy))


@kernel
def _ranking(n_days: int) -> Ranking:
    return Ranking(np.empty(n_days + 1, np.uint32), np.empty(n_days, np.int32), np.empty(n_days, np.int32))


@kernel
def rank_tile(x: Sorted, y: Sorted, n: Floats, kind: int, same: bool) -> Floats:
    """One of the four statistics for each pair. An asset is ranked again only where the overlap shortens it."""
    n_days, values = x.days.shape[1], np.full(n.shape, np.nan)
    own_x, own_y, cut_x, cut_y = (
        _ranking(n_days),
        [_ranking(n_days) for _ in y.counts],
        _ranking(n_days),
        _ranking(n_days),
    )
    ties_y = [_rank(y, j, y.present[j], own_y[j]) for j in range(len(y.counts))]
    for i in range(len(x.counts)):
        ties_x = _rank(x, i, x.present[i], own_x)
        for j in range(i if same else 0, len(y.counts)):
            shared, pairs = int(n[i, j]), int(n[i, j]) * (int(n[i, j]) - 1) // 2
            a, tied_a = (own_x, ties_x) if shared == x.counts[i] else (cut_x, _rank(x, i, y.present[j], cut_x))
            b, tied_b = (own_y[j], ties_y[j]) if shared == y.counts[j] else (cut_y, _rank(y, j, x.present[i], cut_y))
            if pairs in (tied_a, tied_b):
                continue
            if kind == KENDALL:
                values[i, j] = _concordance(a, b, shared) / np.sqrt(float(pairs - tied_a) * float(pairs - tied_b))
            else:
                values[i, j] = (
                    _information(a, b, shared) if kind == INFORMATION else _cosine(a, b, shared, kind == TAIL)
                )
    return values


@kernel
def rank_features(block: Sorted, tail: bool) -> Floats:
    """Vectors of unit length whose dot products are `_cosine`, for assets with no gap."""
    n = block.days.shape[1]
    features, ranking = np.empty(block.days.shape), _ranking(n)
    for asset in range(len(features)):
        _rank(block, asset, block.present[asset], ranking)
        doubled = (ranking.below + ranking.up_to).astype(np.float64)
        features[asset] = (doubled < 2 * np.ceil(TAIL_SHARE * n - 1e-9)) * 1.0 if tail else doubled - n
        features[asset] /= np.sqrt(np.sum(features[asset] ** 2))
    return features
