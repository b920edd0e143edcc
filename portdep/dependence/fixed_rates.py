"""Pairs in which one asset is a deposit on the rows that they share, though not on all of its own.

A deposit's returns differ only by rounding, which every measure would take for variation.
"""

import numpy as np

from portdep._core.arrays import Bools, Floats, Ints
from portdep.data.checks import DEPOSIT_ROUNDING, is_constant


def _repeaters(series: Floats) -> Ints:
    """The assets that have nearly the same return twice in a row, other than zero."""
    present = ~np.isnan(series)
    returns = series[present]  # End to end, which can only name an asset too many.
    steps = np.diff(returns)
    places = np.flatnonzero(np.abs(steps, out=steps) <= DEPOSIT_ROUNDING)
    ends = np.cumsum(np.count_nonzero(present, axis=1))
    return np.unique(np.searchsorted(ends, places[returns[places] != 0], side="right"))


def steady_rows(series: Floats, min_overlap: int) -> dict[int, Bools]:
    """For each asset that could be such a deposit, the rows whose returns nearly recur."""
    found = {}
    for asset in _repeaters(series).tolist():
        distinct = np.unique(series[asset])
        rounded = is_constant(distinct[:-1], distinct[1:])
        recurring = np.concatenate([distinct[:-1][rounded], distinct[1:][rounded]])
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
