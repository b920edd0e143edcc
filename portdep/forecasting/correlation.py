"""The coming month's correlation: denoised estimates from a long, a middle and a short window."""

from collections.abc import Hashable
from concurrent.futures import Executor

import numpy as np
import pandas as pd

from portdep._core.arrays import MIN_OVERLAP, Floats
from portdep._core.parallel import spread
from portdep._stats.moments import standardise_gapped, unit_diagonal
from portdep.data.checks import unusable
from portdep.data.dataset import Dataset
from portdep.denoising.estimate import RaggedSample
from portdep.denoising.methods import DEFAULT
from portdep.forecasting.memory import Memory

LONGEST = 1260
WINDOWS = {LONGEST: 0.4, 378: 0.3, 126: 0.3}  # The share of each.
_VOLATILITY_HALF_LIFE = 40
_LARGEST_MOVE = 5.5  # In mean absolute returns, so about 4.4 standard deviations.
_MOST_HOLES = 0.1  # An asset that lacks more of a window is added by regression, and not patched.


def devolatised(deviations: Floats, memory: Memory) -> Floats:
    """Each return over its asset's volatility up to the day before, clipped. Gaps stay gaps."""
    scores = memory.in_usual_sizes(deviations, _VOLATILITY_HALF_LIFE)
    return np.asarray(np.clip(scores, -_LARGEST_MOVE, _LARGEST_MOVE, out=scores))


def window_shares(memory: Memory, n_rows: int) -> dict[int, float]:
    """The share of each window by its rows, longest first. A short history merges some."""
    shares: dict[int, float] = {}
    for days, share in WINDOWS.items():
        length = min(max(round(memory.rows(days)), MIN_OVERLAP), n_rows)
        shares[length] = shares.get(length, 0) + share
    return shares


def _patched(window: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Patch scattered holes, such as holidays, each of which would cost all assets a row.

    A hole gets the regression on the closest asset that has that row, plus the residual of a
    random row. All holes in a row borrow from the same one, so twins stay twins.
    """
    present = window.notna().to_numpy()
    missing_share = 1 - present.mean(axis=0)
    holed = np.flatnonzero((missing_share > 0) & (missing_share <= _MOST_HOLES))
    if not len(holed):
        return window
    scores, _ = standardise_gapped(window.to_numpy())
    mask = present.astype(float)
    correlations = scores[:, holed].T @ scores / np.maximum(mask[:, holed].T @ mask, MIN_OVERLAP)
    donors = np.random.default_rng(seed).integers(len(window), size=len(window))
    patched = np.where(present, scores, np.nan)
    for asset, correlation in zip(holed, correlations, strict=True):
        rows = np.flatnonzero(~present[:, asset])
        closest = np.where(present[rows], np.abs(correlation), -1).argmax(axis=1)
        slopes = correlation[closest]
        has_both = present[donors[rows], asset] & present[donors[rows], closest]
        residuals = scores[donors[rows], asset] - slopes * scores[donors[rows], closest]
        patched[rows, asset] = slopes * scores[rows, closest] + np.where(has_both, residuals, 0)
    return pd.DataFrame(patched, window.index, window.columns)


def _prepared(window: pd.DataFrame, seed: int) -> RaggedSample:
    return RaggedSample.of(Dataset(_patched(window, seed), []))


def _denoised(window: pd.DataFrame | RaggedSample, seed: int) -> pd.DataFrame:
    ragged = window if isinstance(window, RaggedSample) else _prepared(window, seed)
    correlation = unit_diagonal(ragged.covariance(DEFAULT, seed).to_numpy())
    return pd.DataFrame(correlation, ragged.assets, ragged.assets, copy=False)


def _extended(recent: pd.DataFrame, long: pd.DataFrame) -> Floats:
    """A short window's matrix, with the assets that it lacks regressed on it as in the long one."""
    places = recent.columns.get_indexer(long.columns)
    known = places >= 0
    in_order = recent.to_numpy()[np.ix_(places[known], places[known])]
    if known.all():
        return in_order
    matrix = long.to_numpy(copy=True)
    known_part = matrix[np.ix_(known, known)]
    slopes = np.linalg.solve(known_part, matrix[np.ix_(known, ~known)])
    change = (in_order - known_part) @ slopes
    matrix[np.ix_(known, known)] = in_order
    matrix[np.ix_(known, ~known)] += change
    matrix[np.ix_(~known, known)] += change.T
    matrix[np.ix_(~known, ~known)] += slopes.T @ change
    return unit_diagonal(matrix)


def forecast_correlation(
    scores: pd.DataFrame, memory: Memory, seed: int, executor: Executor | None
) -> tuple[pd.DataFrame, dict[Hashable, str]]:
    """The correlation of devolatised returns, and the assets that had to be set aside."""
    whole = _prepared(scores, seed)
    long_share = 0.0
    shares = []
    windows = []
    for length, share in window_shares(memory, len(scores)).items():
        window = scores.iloc[-length:][whole.assets]
        n_usable = len(whole.assets) - len(unusable(window, MIN_OVERLAP))
        if length == len(scores) or n_usable < 2:
            long_share += share
        else:
            shares.append(share)
            windows.append(window)
    tasks = [(window, seed) for window in [whole, *windows]]
    long, *recent = spread(_denoised, tasks, "Forecasting correlations", executor)
    total = long_share * long.to_numpy()
    for share, correlation in zip(shares, recent, strict=True):
        total += share * _extended(correlation, long)
    return pd.DataFrame(total, long.index, long.columns, copy=False), whole.set_aside
