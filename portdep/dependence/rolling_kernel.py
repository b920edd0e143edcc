"""Pearson correlations on overlapping windows, at a cost that does not grow with their length.

A running sum that adds a row and subtracts another keeps the rounding of every wild day that has
passed through it. Here nothing is subtracted. The windows all reach one pivot row, so each is the
rows before the pivot joined to the rows from it on. Both parts are grown a row at a time by
Welford's update, in which a constant has a variance of exactly zero.
"""

import numpy as np

from portdep._core.arrays import Floats, Ints
from portdep._core.jit import helper, inline, kernel

# The moments of one asset, x, with each of some others, y, on the rows that both have.
_COUNT, _MEAN_X, _MEAN_Y, _XX, _YY, _XY = range(6)
_N_MOMENTS = 6


@inline
def _add_row(moments: Floats, x: float, others: Floats) -> None:
    if np.isnan(x):
        return
    for j in range(len(others)):
        y = others[j]
        present = not np.isnan(y)
        n = moments[_COUNT, j] + present
        step_x = x - moments[_MEAN_X, j] if present else 0.0
        step_y = y - moments[_MEAN_Y, j] if present else 0.0
        share = 1 / max(n, 1.0)
        moments[_COUNT, j] = n
        moments[_MEAN_X, j] += share * step_x
        moments[_MEAN_Y, j] += share * step_y
        moments[_XX, j] += (1 - share) * step_x * step_x
        moments[_YY, j] += (1 - share) * step_y * step_y
        moments[_XY, j] += (1 - share) * step_x * step_y


@inline
def _join(early: Floats, late: Floats, min_overlap: int, correlations: Floats) -> None:
    for j in range(len(correlations)):
        n = early[_COUNT, j] + late[_COUNT, j]
        weight = early[_COUNT, j] * late[_COUNT, j] / n
        gap_x = early[_MEAN_X, j] - late[_MEAN_X, j]
        gap_y = early[_MEAN_Y, j] - late[_MEAN_Y, j]
        xx = early[_XX, j] + late[_XX, j] + weight * gap_x * gap_x
        yy = early[_YY, j] + late[_YY, j] + weight * gap_y * gap_y
        xy = early[_XY, j] + late[_XY, j] + weight * gap_x * gap_y
        scale = np.sqrt(xx * yy)
        known = n >= min_overlap and scale > 0
        correlations[j] = min(max(xy / scale, -1.0), 1.0) if known else np.nan


@helper
def _around_pivot(
    rows: Floats, starts: Ints, window: int, min_overlap: int, matrices: Floats
) -> None:
    """Fill the lower triangles. No window starts after the first one ends."""
    pivot = starts[-1]
    for asset in range(rows.shape[1]):
        width = asset + 1
        early = np.zeros((len(starts), _N_MOMENTS, width))
        moments = np.zeros((_N_MOMENTS, width))
        for number in range(len(starts) - 2, -1, -1):
            for row in range(starts[number], starts[number + 1]):
                _add_row(moments, rows[row, asset], rows[row, :width])
            for moment in range(_N_MOMENTS):
                for j in range(width):
                    early[number, moment, j] = moments[moment, j]
        moments = np.zeros((_N_MOMENTS, width))
        reached = pivot
        for number in range(len(starts)):
            stop = starts[number] + window
            for row in range(reached, stop):
                _add_row(moments, rows[row, asset], rows[row, :width])
            reached = stop
            _join(early[number], moments, min_overlap, matrices[number, asset, :width])


@kernel
def rolling_pearson(
    rows: Floats, starts: Ints, window: int, min_overlap: int, per_pivot: int, matrices: Floats
) -> None:
    """Fill in the matrix of the window from each start. Each `per_pivot` of them must meet."""
    for first in range(0, len(starts), per_pivot):
        last = first + per_pivot
        _around_pivot(rows, starts[first:last], window, min_overlap, matrices[first:last])
    for number in range(len(starts)):
        for i in range(rows.shape[1]):
            for j in range(i):
                matrices[number, j, i] = matrices[number, i, j]
