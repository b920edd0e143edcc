"""Refuse a matrix that would not finish. Measures differ too much for a formula."""

from concurrent.futures import Executor
from time import thread_time

import numpy as np

from portdep._core.arrays import Floats
from portdep._core.budget import require_affordable
from portdep.dependence.measures import Measure
from portdep.dependence.tiles import dense

_SURELY_AFFORDABLE = 1e10  # Pairs times rows. The slowest built-in measure takes minutes over it.
_FUNCTION_ROWS = 1e5  # A call of a user's function may cost as much as this many rows.
_TIMED_ASSETS = 32
_BYTES_A_CELL = 41  # Of the returns and of the matrix: the most that was measured.


def require_affordable_matrix(record: Measure, series: Floats, executor: Executor | None) -> None:
    """Time a few pairs of a large table, and scale that up. `series` has a row per asset."""
    n_assets, n_rows = series.shape
    n_pairs = n_assets * (n_assets - 1) / 2
    pair_rows = n_rows if record.function is None else _FUNCTION_ROWS
    if n_pairs * pair_rows < _SURELY_AFFORDABLE:
        return
    statistic = record.statistic()
    few = np.nan_to_num(series[:_TIMED_ASSETS])
    dense(statistic, few[:2])  # This compiles it.
    start = thread_time()
    dense(statistic, few)
    seconds = (thread_time() - start) * n_assets**2 / len(few) ** 2
    peak_bytes = _BYTES_A_CELL * n_assets * (n_rows + n_assets)
    work = f"The matrix of {n_assets:,} assets by the measure {record.name}"
    require_affordable(work, seconds, peak_bytes, executor)
