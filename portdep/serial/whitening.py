"""Take out what a series' own past, trend or season predicts, so that cross-correlations can be read."""

from typing import Any

import numpy as np
import pandas as pd

from portdep.arrays import Floats
from portdep.errors import InputError, choose
from portdep.prices.checks import whole_number
from portdep.prices.series import Series, as_columns
from portdep.serial.covariance import centred

METHODS = dict.fromkeys(["ar", "difference", "trend", "harmonic"])
_LONGEST = 12


def _yule_walker(covariances: Floats, counts: Floats, order: int | None) -> Floats:
    """Levinson's recursion for all columns at once. Without an order, each gets the one with the lowest BIC."""
    current, best = np.zeros((2, len(covariances) - 1, covariances.shape[1]))
    variance = np.maximum(covariances[0], 1e-300)
    lowest = counts * np.log(variance)
    for p in range(1, len(covariances)):
        reflection = (covariances[p] - np.sum(current[: p - 1] * covariances[p - 1 : 0 : -1], axis=0)) / variance
        current[: p - 1] -= reflection * current[: p - 1][::-1]
        current[p - 1], variance = reflection, np.maximum(variance * (1 - reflection**2), 1e-300)
        criterion = counts * np.log(variance) + p * np.log(counts)
        better = (criterion < lowest) | (order is not None)
        best[:, better], lowest[better] = current[:, better], criterion[better]
    return np.asarray(best)


def ar_residuals(values: Floats, order: int | None = None) -> Floats:
    """Each column less its autoregression. Its first values, which have no past to be predicted from, become gaps."""
    x, present = centred(values), ~np.isnan(values)
    reach = min(_LONGEST, len(x) // 5) if order is None else order
    covariances = np.array([np.einsum("ti,ti->i", x[lag:], x[: len(x) - lag]) for lag in range(reach + 1)])
    coefficients, residuals = _yule_walker(covariances, present.sum(axis=0), order), x.copy()
    for lag, weights in enumerate(coefficients, 1):
        used = np.flatnonzero(weights)
        residuals[lag:, used] -= weights[used] * x[:-lag, used]
    return np.where(present & (present.cumsum(axis=0) > np.count_nonzero(coefficients, axis=0)), residuals, np.nan)


def _regression_residuals(values: Floats, regressors: Floats) -> Floats:
    residuals = values.copy()
    for column in residuals.T:
        known = ~np.isnan(column)
        column[known] -= regressors[known] @ np.linalg.lstsq(regressors[known], column[known])[0]
    return residuals


def prewhiten(x: Series, method: str = "ar", *, period: float | None = None, order: int | None = None) -> Any:
    """The part of a series, or of each column of a table, that is left after a model of it alone.

    Parameters
    ----------
    method : {"ar", "difference", "trend", "harmonic"}
        An autoregression, first differences, a straight line in time, or a sine and cosine of `period` rows.
    order : int, optional
        Of the autoregression (by default the lowest BIC up to 12), or the number of harmonics (by default 1).

    Returns
    -------
    Series or DataFrame
        On the same rows, with NaN where there is no residual.

    Examples
    --------
    >>> prewhiten([1, 3, 6, 10], "difference").tolist()
    [nan, 2.0, 3.0, 4.0]
    """
    choose(METHODS, method, "method")
    table = as_columns(x, "x")
    values, time = table.to_numpy(), np.arange(len(table))
    if table.empty or table.count().min() < 4:
        raise InputError("Each series needs at least 4 values.")
    if order is not None:
        whole_number(order, "order", 1, min(len(table) // 2, 500))
    if method == "ar":
        residuals = ar_residuals(values, order)
    elif method == "difference":
        residuals = table.diff().to_numpy()
    elif method == "trend":
        residuals = _regression_residuals(values, np.vander(time / len(time), 2))
    elif period is None or not period >= 2:
        raise InputError("Harmonic regression needs a period of at least 2 rows, such as period=12.")
    else:
        angles = 2 * np.pi * np.outer(time, np.arange(1, (order or 1) + 1)) / period
        residuals = _regression_residuals(values, np.column_stack([np.ones(len(time)), np.cos(angles), np.sin(angles)]))
    result = pd.DataFrame(residuals, table.index, table.columns)
    return result.iloc[:, 0] if np.ndim(x) == 1 else result
