"""A measure's matrix on each of many windows, as one table."""

from collections.abc import Iterator
from concurrent.futures import Executor
from typing import Any

import numpy as np
import pandas as pd

from portdep._core.arrays import MIN_OVERLAP, Floats, Ints
from portdep._core.errors import InputError
from portdep._core.options import choose, whole_number
from portdep._core.parallel import Tasks, spread
from portdep._core.text import count
from portdep.data.checks import MAX_CELLS, MAX_ROWS, is_constant, unusable
from portdep.data.dataset import Dataset, Returns
from portdep.data.notes import with_notes
from portdep.dependence.fixed_rates import blank_deposit, steady_rows
from portdep.dependence.matrix import codependence
from portdep.dependence.measures import DEFAULT_MEASURE, Measure, MeasureLike, measure_of
from portdep.dependence.pearson import Pearson

_ON_DIAGONAL = {"dependence": 1.0, "distance": 0.0}

# Enough work to outweigh handing it to another thread, and a bound on the memory of one task.
_CELLS_PER_TASK = (2**20, 2**24)
# Past both of these, a matrix product for each window was measured to be as fast as the kernel.
_LONGEST_KERNEL_STEP = 21
_FEW_ASSETS = 20


def _one_window(rows: pd.DataFrame, measure: MeasureLike, min_overlap: int, values: str) -> Floats:
    """What `codependence` gives on these rows, with NaN for the assets that it sets aside."""
    kept = ~rows.columns.isin(list(unusable(rows, min_overlap)))
    matrix = np.full((len(kept), len(kept)), np.nan)
    if kept.sum() >= 2:
        result = codependence(Dataset(rows, []), measure, min_overlap=min_overlap)
        matrix[np.ix_(kept, kept)] = result.distance if values == "distance" else result.dependence
    else:
        matrix[kept, kept] = _ON_DIAGONAL[values]
    return matrix


def _blank_deposits(
    matrices: Floats, rows: Floats, starts: Ints, window: int, min_overlap: int
) -> None:
    """A deposit's returns vary only by rounding, which the kernel would take for variation."""
    stops = starts + window
    has_gaps = np.isnan(rows).any()
    for asset, steady in steady_rows(rows.T, min_overlap).items():
        rolling = pd.Series(rows[:, asset]).rolling(window, min_periods=1)
        constant = is_constant(rolling.min().to_numpy(), rolling.max().to_numpy())[stops - 1]
        matrices[constant, asset, :] = np.nan
        matrices[constant, :, asset] = np.nan
        if has_gaps:
            so_far = np.append(0, np.cumsum(steady))
            for number in np.flatnonzero(
                ~constant & (so_far[stops] - so_far[starts] >= min_overlap)
            ):
                span = slice(starts[number], stops[number])
                blank_deposit(matrices[number], rows[span].T, asset, steady[span])


def _pearson_windows(rows: Floats, window: int, step: int, min_overlap: int) -> Floats:
    """The correlations of every window in these rows, the first of which starts at row 0."""
    from portdep.dependence.rolling_kernel import rolling_pearson  # numba is slow to import.

    starts = np.arange(0, len(rows) - window + 1, step)
    matrices = np.empty((len(starts), rows.shape[1], rows.shape[1]))
    # A power of two brings each asset into range, and changes none of its digits.
    _, exponents = np.frexp(np.fmax.reduce(np.abs(rows), initial=0.0))
    scaled = np.ascontiguousarray(np.ldexp(rows, -exponents))
    rolling_pearson(scaled, starts, window, min_overlap, _per_pivot(window, step), matrices)
    _blank_deposits(matrices, rows, starts, window, min_overlap)
    return matrices


def _per_pivot(window: int, step: int) -> int:
    """How many windows in a row all reach the same point."""
    return window // step + 1


def _pearson(
    rows: Floats, starts: Ints, window: int, step: int, min_overlap: int, executor: Executor | None
) -> Iterator[Floats]:
    """Runs of windows. Each reads its first window whole, so a short run repeats more work."""
    fewest, most = np.maximum(np.array(_CELLS_PER_TASK) // rows.shape[1] ** 2, 1)
    per_task = int(np.clip(_per_pivot(window, step), fewest, most))
    runs = np.split(starts, range(per_task, len(starts), per_task))
    tasks = [(rows[run[0] : run[-1] + window], window, step, min_overlap) for run in runs]
    return spread(_pearson_windows, tasks, "Rolling windows", executor)


def _as_values(correlations: Floats, record: Measure, values: str) -> Floats:
    return np.sqrt(record.squared_distance(correlations)) if values == "distance" else correlations


def _require_room(n_windows: int, n_assets: int, n_spare_rows: int) -> None:
    most = MAX_CELLS // n_assets**2
    if n_windows > most:
        raise InputError(
            f"{count(n_windows, 'window')} of {count(n_assets, 'asset')} make "
            f"{n_windows * n_assets**2:,} cells, and the limit is {MAX_CELLS:,}. Use a step of "
            f"{n_spare_rows // most + 1:,} or more, fewer assets or a shorter period."
        )


def _labelled(matrices: Floats, dates: pd.Index, assets: pd.Index) -> pd.DataFrame:
    rows = pd.MultiIndex.from_product([dates, assets], names=["date", "asset"])
    return pd.DataFrame(matrices.reshape(-1, len(assets)), rows, assets, copy=False)


def rolling_codependence(
    returns: Returns,
    measure: MeasureLike = DEFAULT_MEASURE,
    *,
    window: int | None = None,
    step: int = 1,
    values: str = "dependence",
    min_overlap: int | None = None,
    executor: Executor | None = None,
) -> pd.DataFrame:
    """Measure every pair of assets on each of many windows of rows.

    Parameters
    ----------
    returns : DataFrame, ndarray or Dataset
        A row per date and a column per asset, with NaN for gaps.
    measure : str or callable
        As in `codependence`.
    window : int, optional
        The rows in each window. The default is a year, but at least 20 rows and at most all.
    step : int
        The rows from one window to the next. They are counted back from the last row, so the
        latest window is always there. Only whole windows are given.
    values : {"dependence", "distance"}
        Which of the two matrices to give.
    min_overlap : int, optional
        A pair with fewer shared rows in a window is NaN there. The default is 20, or the whole
        window if that is shorter. To allow no gap, as pandas does, set it to `window`.
    executor : concurrent.futures.Executor, optional
        Runs the windows. The default is a thread per core.

    Returns
    -------
    DataFrame
        Rows by ``date`` and ``asset``, and a column per asset, so that ``.loc[date]`` is the matrix
        of the window that ends on that date. An asset that is constant or too short in a window is
        NaN there. The limit is 130 million cells, which take about 1 GB.

    Examples
    --------
    >>> import portdep
    >>> returns = portdep.to_returns(portdep.sample_prices())
    >>> matrices = rolling_codependence(returns, window=252, step=21)
    >>> matrices.loc[returns.index[-1]].shape
    (20, 20)
    >>> len(matrices["XOM"].xs("CVX", level="asset"))
    204
    """
    data = Dataset.of(returns)
    record = measure_of(measure)
    choose(_ON_DIAGONAL, values, "kind of values")
    table = data.returns
    n_rows, n_assets = table.shape
    if window is None:
        window = min(max(round(data.per_year), MIN_OVERLAP), n_rows)
    window = whole_number(window, "window", record.min_rows, n_rows)
    step = whole_number(step, "step", 1, MAX_ROWS)
    overlap = min(MIN_OVERLAP, window) if min_overlap is None else min_overlap
    overlap = max(whole_number(overlap, "min_overlap", 1, window), record.min_rows)
    starts = np.arange(n_rows - window, -1, -step)[::-1]
    _require_room(len(starts), n_assets, n_rows - window)

    def window_task(number: int) -> tuple[Any, ...]:
        return table.iloc[starts[number] : starts[number] + window], measure, overlap, values

    if record.statistic is Pearson and (step <= _LONGEST_KERNEL_STEP or n_assets <= _FEW_ASSETS):
        runs = _pearson(table.to_numpy(), starts, window, step, overlap, executor)
        parts = (_as_values(run, record, values) for run in runs)
    else:
        each = spread(_one_window, Tasks(window_task, len(starts)), "Rolling windows", executor)
        parts = (matrix[None] for matrix in each)
    matrices = np.empty((len(starts), n_assets, n_assets))
    filled = 0
    for part in parts:
        matrices[filled : filled + len(part)] = part
        filled += len(part)
    dates = table.index[starts + window - 1]
    return with_notes(_labelled(matrices, dates, table.columns), data.notes)
