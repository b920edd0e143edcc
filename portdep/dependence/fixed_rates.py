"""Pairs in which one asset is a deposit on the rows that they share, though not on all of its own.

A deposit's returns differ only by rounding, which every measure would take for variation.
"""

import numpy as np

from portdep._core.arrays import Bools, Floats
from portdep.data.checks import DEPOSIT_ROUNDING, is_constant


def steady_rows(series: Floats, min_overlap: int) -> dict[int, Bools]:
    """For each asset that could be such a deposit, the rows whose returns nearly recur."""
    ordered = np.fmin(series, np.inf)  # NumPy's vectorised sort gives up on NaN.
    ordered.sort(axis=1)
    with np.errstate(invalid="ignore"):
        steps = np.diff(ordered, axis=1)
    is_tiny = steps <= DEPOSIT_ROUNDING
    found = {}
    for asset in np.flatnonzero((is_tiny & (steps > 0)).any(axis=1)).tolist():
        lower = ordered[asset, :-1][is_tiny[asset]]
        upper = ordered[asset, 1:][is_tiny[asset]]
        # Returns that are tiny only by their units are not a rate.
        rounded = (upper > lower) & is_constant(lower, upper)
        recurring = np.concatenate([lower[rounded], upper[rounded]])
        steady = np.isin(series[asset], recurring)
        if np.count_nonzero(steady) >= min_overlap:
            found[asset] = steady
    return found


def blank_deposit(matrix: Floats, series: Floats, asset: int, steady: Bools) -> None:
    """Make the asset's pairs unknown where it is constant on the overlap."""
    own = series[asset]
    moving = ~steady & ~np.isnan(own)
    suspects = np.flatnonzero(np.isnan(series[:, moving]).all(axis=1))
    shared = np.where(np.isnan(series[suspects]), np.nan, own)
    constant = is_constant(np.fmin.reduce(shared, axis=1), np.fmax.reduce(shared, axis=1))
    others = suspects[constant & (suspects != asset)]
    matrix[asset, others] = np.nan
    matrix[others, asset] = np.nan
