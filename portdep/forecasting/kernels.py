"""Compiled passes over a table with gaps. A track record makes hundreds of them.

Each takes rows in C order, with NaN for gaps.
"""

import numpy as np

from portdep._core.arrays import Floats
from portdep._core.jit import kernel

_PRIOR_ROWS = 5  # A running mean starts from the overall one, which counts as this many rows.
_LEAST_PRIOR = 0.01  # The share of that weight which never fades.


@kernel
def add_down_columns(values: Floats, weights: Floats, sums: Floats) -> None:
    """Add each column's Σw, Σwx and Σwx² to the three rows of `sums`. A weight is a row's."""
    for row in range(values.shape[0]):
        weight = weights[row]
        for column in range(values.shape[1]):
            value = values[row, column]
            is_gap = np.isnan(value)
            known = 0.0 if is_gap else value
            sums[0, column] += 0.0 if is_gap else weight
            sums[1, column] += weight * known
            sums[2, column] += weight * known * known


@kernel
def ratios_along_rows(values: Floats, weights: Floats, worths: Floats, out: Floats) -> None:
    """Each row's Σ(weight·x) over its Σworth, among the columns that it has, or else 0."""
    for row in range(values.shape[0]):
        total = 0.0
        worth = 0.0
        for column in range(values.shape[1]):
            value = values[row, column]
            if not np.isnan(value):
                total += weights[column] * value
                worth += worths[column]
        out[row] = total / worth if worth > 0 else 0.0


@kernel
def running_means(values: Floats, overall: Floats, decay: float, sums: Floats, out: Floats) -> None:
    """The decaying mean of the rows before each. `sums` is two rows of zeros to work in."""
    for row in range(values.shape[0]):
        for column in range(values.shape[1]):
            count = sums[0, column]
            total = sums[1, column]
            # The prior fades as rows come in, and comes back in a long gap.
            share = 1 - count * (1 - decay)
            prior = _PRIOR_ROWS * (share if share > _LEAST_PRIOR else _LEAST_PRIOR)
            out[row, column] = (total + prior * overall[column]) / (count + prior)
            value = values[row, column]
            is_gap = np.isnan(value)
            sums[0, column] = decay * count + (0.0 if is_gap else 1.0)
            sums[1, column] = decay * total + (0.0 if is_gap else value)
