"""The forecast without its denoising, which is quick enough to replay many times.

Denoising matters to weights that are chosen from the matrix, and little to given ones.
"""

import numpy as np

from portdep._core.arrays import TINY, Floats
from portdep._stats.moments import standardise_gapped
from portdep.forecasting.baskets import with_baskets
from portdep.forecasting.correlation import devolatised, window_shares
from portdep.forecasting.forecast import deviations_of
from portdep.forecasting.memory import Memory
from portdep.forecasting.volatility import Volatilities, forecast_volatilities

_POWER_STEPS = 12  # A close second eigenvalue slows this down, but then either direction serves.


def _deviations(values: Floats) -> Floats:
    return deviations_of(values[~np.isnan(values).all(axis=1)])


def _parts(deviations: Floats, memory: Memory) -> tuple[Floats, Volatilities]:
    """Rows whose product rowsᵀ·rows is the correlation, and the volatilities."""
    scores = devolatised(deviations, memory)
    windows = []
    for length, share in window_shares(memory, len(scores)).items():
        standardised, _ = standardise_gapped(scores[-length:])
        norms = np.maximum(np.linalg.norm(standardised, axis=0), TINY)
        windows.append(np.sqrt(share) * standardised / norms)
    rows = np.concatenate(windows)
    rows /= np.maximum(np.linalg.norm(rows, axis=0), TINY)
    direction = rows[np.einsum("ti,ti->t", rows, rows).argmax()]
    for _ in range(_POWER_STEPS):
        direction = rows.T @ (rows @ direction)
        direction /= np.linalg.norm(direction)
    component = rows @ direction
    loadings = rows.T @ component / np.linalg.norm(component)
    return rows, forecast_volatilities(deviations, scores, loadings, memory)


def undenoised_variance(values: Floats, weights: Floats, memory: Memory) -> float:
    """The variance of one book, without forming a matrix."""
    rows, volatilities = _parts(_deviations(values), memory)
    exposures = volatilities.residual * weights
    of_market = (volatilities.loadings @ exposures) ** 2
    residual_variance = np.sum(np.square(rows @ exposures)) - of_market
    return float((volatilities.market @ weights) ** 2 + max(residual_variance, 0))


def undenoised_covariance(values: Floats, memory: Memory) -> Floats:
    """The whole matrix."""
    deviations = _deviations(values)
    rows, volatilities = _parts(deviations, memory)
    return with_baskets(volatilities.covariance(rows.T @ rows), deviations, memory)
