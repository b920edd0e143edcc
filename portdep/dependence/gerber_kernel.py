"""The Gerber statistic of pairs that each have their own thresholds."""

import numpy as np

from portdep._core.arrays import Floats
from portdep._core.jit import inline, kernel


@inline
def _gerber(x: Floats, y: Floats, threshold_x: float, threshold_y: float) -> float:
    """The loop has no branch, so that it compiles to vector instructions."""
    agree = 0
    disagree = 0
    either_moves = 0
    for day in range(len(x)):
        # Every comparison with a gap is false.
        x_up = x[day] >= threshold_x
        y_up = y[day] >= threshold_y
        x_down = x[day] <= -threshold_x
        y_down = y[day] <= -threshold_y
        shared = (x[day] == x[day]) & (y[day] == y[day])
        agree += (x_up & y_up) | (x_down & y_down)
        disagree += (x_up & y_down) | (x_down & y_up)
        either_moves += shared & (x_up | x_down | y_up | y_down)
    return (agree - disagree) / either_moves


@kernel
def gerber_tile(
    x: Floats, y: Floats, thresholds_x: Floats, thresholds_y: Floats, same: bool
) -> Floats:
    """The statistic of each row of `x` with each of `y`. If `same`, only the upper triangle."""
    values = np.zeros((len(x), len(y)))
    for i in range(len(x)):
        for j in range(i if same else 0, len(y)):
            values[i, j] = _gerber(x[i], y[j], thresholds_x[i, j], thresholds_y[i, j])
    return values
