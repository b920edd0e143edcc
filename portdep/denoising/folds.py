"""Fit denoisers on a window of history, and score each fit on the rows that follow it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.linalg import cho_solve

from portdep._core.arrays import Floats, Ints
from portdep._core.parallel import checkpoint
from portdep.denoising.distances import Definite, divergence
from portdep.denoising.methods import Denoiser
from portdep.denoising.sample import Sample


@dataclass(frozen=True)
class Window:
    """Complete rows to fit on, and the rows after them to score on, of which there may be none.

    Attributes
    ----------
    assets : ndarray
        The place of each column among the `n_assets` of all windows.
    shared : ndarray or None
        If this is a replica, the columns that every replica has.
    """

    rows: pd.DataFrame
    after: Floats
    assets: Ints
    n_assets: int
    shared: Ints | None = None


@dataclass(frozen=True)
class Replica:
    """One method's matrix on one replica of the data."""

    matrix: Floats
    information_lost: float
    condition_number: float


@dataclass(frozen=True)
class HeldOut:
    """How one method's fit did on the rows after its window. A singular fit has no portfolio."""

    loss: float
    weights: Floats
    variance: float


def _minimum_variance(correlation: Definite, volatility: Floats) -> Floats:
    """Fully invested weights, shorts allowed. An asset that did not move gets none."""
    scale = np.divide(1, volatility, out=np.zeros_like(volatility), where=volatility > 0)
    weights = scale * cho_solve((correlation.factor.T, False), scale, check_finite=False)
    if not weights.any():
        return np.full(len(weights), 1 / len(weights))
    return np.asarray(weights / weights.sum())


def _replica(matrix: Floats, fit: Definite | None, raw: Definite | None) -> Replica:
    if fit is None:
        return Replica(matrix, np.inf, np.inf)
    eigenvalues = np.linalg.eigvalsh(matrix)
    return Replica(matrix, divergence(raw, fit), eigenvalues[-1] / eigenvalues[0])


def _held_out(fit: Definite | None, volatility: Floats, future: Sample, window: Window) -> HeldOut:
    """The loss is scaled to all the assets, so that a fold with fewer counts as much as any."""
    if fit is None:
        return HeldOut(np.inf, np.full(window.n_assets, np.nan), np.nan)
    held = _minimum_variance(fit, volatility)
    variance = float(np.var(future.values @ held, ddof=1))
    weights = np.zeros(window.n_assets)
    weights[window.assets] = held
    scale = window.n_assets / future.n_assets
    return HeldOut(scale * fit.loss(future.correlation), weights, variance)


def fit_window(
    denoisers: Sequence[Denoiser],
    table: pd.DataFrame,
    cut: Callable[[pd.DataFrame], Window],
    seed: int,
) -> tuple[list[Replica], list[HeldOut]]:
    """Fit every denoiser on the rows of the window that `cut` takes from the table, and no others.

    The fits are kept if the window is a replica, and are scored if there are rows after it.
    """
    window = cut(table)
    past = Sample(window.rows, seed)
    future = Sample(window.after) if len(window.after) else None
    shared = None if window.shared is None else np.ix_(window.shared, window.shared)
    raw = None if shared is None else Definite.of(past.correlation[shared])
    replicas = []
    held_out = []
    for done, denoiser in enumerate(denoisers):
        checkpoint(denoiser.name, done, len(denoisers))
        matrix, fit = denoiser.fit(past)
        if shared is not None:
            part = matrix[shared]
            part_fit = fit if part.shape == matrix.shape else Definite.of(part)
            replicas.append(_replica(part, part_fit, raw))
        if future is not None:
            held_out.append(_held_out(fit, denoiser.volatility(past), future, window))
    return replicas, held_out
