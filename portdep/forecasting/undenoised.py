"""The forecast without its denoising, which is quick enough to replay many times.

Denoising matters to weights that are chosen from the matrix, and little to given ones.
"""

from dataclasses import dataclass

import numpy as np

from portdep._core.arrays import TINY, Floats
from portdep.forecasting.baskets import with_baskets
from portdep.forecasting.correlation import devolatised, window_shares
from portdep.forecasting.memory import Memory
from portdep.forecasting.sums import deviations_of
from portdep.forecasting.volatility import Volatilities, forecast_volatilities

_POWER_STEPS = 12  # A close second eigenvalue slows this down, but then either direction serves.
_SETTLED = 1e-4  # A step that turns the direction by less than this is the last.


def _root(scores: Floats, memory: Memory) -> Floats:
    """Rows whose product rowsᵀ·rows is the mix of the windows' correlations."""
    shares = window_shares(memory, len(scores))
    windows = []
    share_with_moves = np.zeros(scores.shape[1])
    for length, share in shares.items():
        window = deviations_of(scores[-length:])
        window[np.isnan(window)] = 0
        squares = np.einsum("ti,ti->i", window, window)
        window *= np.sqrt(share / np.maximum(squares, TINY))
        share_with_moves[squares > 0] += share
        windows.append(window)
    rows = np.concatenate(windows)
    rows *= 1 / np.sqrt(np.maximum(share_with_moves, TINY))
    return rows


def _first_loadings(rows: Floats) -> Floats:
    direction = rows[np.einsum("ti,ti->t", rows, rows).argmax()]
    for _ in range(_POWER_STEPS):
        previous = direction
        direction = rows.T @ (rows @ direction)
        direction /= np.linalg.norm(direction)
        if np.linalg.norm(direction - previous) < _SETTLED:
            break
    component = rows @ direction
    return np.asarray(rows.T @ component / np.linalg.norm(component))


@dataclass(frozen=True)
class Undenoised:
    """A covariance that is kept as rows, so that a book is measured without forming a matrix.

    Only `matrix` ties baskets to their members.
    """

    deviations: Floats
    root: Floats
    volatilities: Volatilities
    memory: Memory

    @classmethod
    def of(cls, values: Floats, memory: Memory) -> "Undenoised":
        """From returns, which may have gaps."""
        is_empty = np.isnan(values).all(axis=1)
        deviations = deviations_of(values[~is_empty] if is_empty.any() else values)
        scores = devolatised(deviations, memory)
        root = _root(scores, memory)
        volatilities = forecast_volatilities(deviations, scores, _first_loadings(root), memory)
        return cls(deviations, root, volatilities, memory)

    def variance(self, weights: Floats) -> float:
        """That of one book."""
        exposures = self.volatilities.residual * weights
        of_market = (self.volatilities.loadings @ exposures) ** 2
        residual_variance = np.sum(np.square(self.root @ exposures)) - of_market
        return float((self.volatilities.market @ weights) ** 2 + max(residual_variance, 0))

    def with_book(self, weights: Floats) -> Floats:
        """Each asset's covariance with one book."""
        parts = self.volatilities
        exposures = parts.residual * weights
        remainder = self.root.T @ (self.root @ exposures)
        remainder -= parts.loadings * (parts.loadings @ exposures)
        return np.asarray(parts.market * (parts.market @ weights) + parts.residual * remainder)

    def asset_variances(self) -> Floats:
        """The diagonal."""
        parts = self.volatilities
        remainder = np.einsum("ti,ti->i", self.root, self.root) - parts.loadings**2
        return np.asarray(parts.market**2 + parts.residual**2 * remainder.clip(0))

    def matrix(self) -> Floats:
        """The whole covariance."""
        covariance = self.volatilities.covariance(self.root.T @ self.root)
        return with_baskets(covariance, self.deviations, self.memory)
