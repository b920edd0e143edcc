"""The Gaussian kernel's bandwidth on a pair's overlap, without a search from the start.

A *distance* here is between two days of one series. Leaving out a few days moves the median
distance only a little, so the distances near it are listed in order, once for each asset. The
median on an overlap is then found by counting the shorter distances and walking along that list.
"""

from typing import NamedTuple

import numpy as np

from portdep._core.arrays import Bools, Floats, Ints
from portdep._core.jit import helper, kernel
from portdep.dependence.gaussian import median_squared_gap

# The list reaches this far to each side of the median, as a share of it, times √T. Leaving out a
# share p of the days at random moves the median by about √(p/T) of itself.
_REACH = 0.7
_MOST_PER_DAY = 64  # Listed distances. Bounds the memory of a long series, or of one with ties.


class Middle(NamedTuple):
    """One series in ascending order, and the distances near their median."""

    values: Floats  # (rank,)
    days: Ints  # (rank,)
    first_tied: Ints  # (rank,): the lowest rank with the same value
    first_near: Ints  # (rank,): the lowest rank that is nearer than every listed distance
    lower: Ints  # The listed distances, shortest first, by the ranks at their two ends.
    upper: Ints


@kernel
def _first_within(values: Floats, limit: float, firsts: Ints) -> None:
    low = 0
    for high in range(len(values)):
        while values[high] - values[low] > limit:
            low += 1
        firsts[high] = low


def middle_of(values: Floats, days: Ints, median: float) -> Middle:
    """List the distances near the `median` one, between ascending `values` on these `days`."""
    n = len(values)
    reach = median * min(_REACH / np.sqrt(n), _MOST_PER_DAY / n)
    firsts = np.empty((3, n), np.uint32)
    for limit, row in zip((0.0, median - reach, median + reach), firsts, strict=True):
        _first_within(values, limit, row)
    first_tied, first_near, first_listed = firsts
    counts = (first_near - first_listed).astype(np.int64)
    if counts.sum() > _MOST_PER_DAY * n:
        counts[:] = 0
    upper = np.repeat(np.arange(n), counts)
    lower = np.arange(len(upper)) + np.repeat(first_near - np.cumsum(counts), counts)
    order = np.argsort(values[upper] - values[lower])
    ends = (ranks[order].astype(np.uint32) for ranks in (lower, upper))
    return Middle(values, days.astype(np.uint32), first_tied, first_near, *ends)


@helper
def _from_the_list(middle: Middle, kept: Bools, to_pass: int, is_odd: bool) -> float:
    """The median, given how many listed distances come before it. NaN if it is past the list."""
    previous = np.nan
    for place in range(len(middle.lower)):
        lower = middle.lower[place]
        upper = middle.upper[place]
        if kept[lower] & kept[upper]:
            if to_pass <= 0:
                square = float(middle.values[upper] - middle.values[lower]) ** 2
                if is_odd:
                    return square
                if to_pass < 0:  # The median of an even number is the mean of the middle two.
                    return (previous + square) / 2
                previous = square
            to_pass -= 1
    return np.nan


@kernel
def medians_on(middle: Middle, present: Bools, medians: Floats) -> None:
    """Write the median positive squared distance on each row's days, or NaN if there is none."""
    n_ranks = len(middle.values)
    kept = np.empty(n_ranks, np.bool_)
    before = np.empty(n_ranks, np.int64)
    ordered = np.empty(n_ranks)
    for other in range(len(present)):
        n = ties = near = 0
        for rank in range(n_ranks):
            kept[rank] = present[other, middle.days[rank]]
            before[rank] = n
            if kept[rank]:
                ties += n - before[middle.first_tied[rank]]
                near += n - before[middle.first_near[rank]]
                ordered[n] = middle.values[rank]
                n += 1
        positive = n * (n - 1) // 2 - ties
        to_pass = ties + (positive - 1) // 2 - near
        median = np.nan
        if to_pass >= 0:
            median = _from_the_list(middle, kept, to_pass, positive % 2 == 1)
        if positive and np.isnan(median):
            median = median_squared_gap(ordered[:n])
        medians[other] = median
