"""Bring assets with short histories into a covariance that was estimated without them.

This is Stambaugh's method with a ridge: each is regressed on the longer histories over its own rows, and
inherits their covariance through its coefficients. Nobody's history is cut, and the result stays definite.
"""

import numpy as np

from portdep.arrays import Floats
from portdep.parallel import checkpoint
from portdep.prices.checks import MIN_OVERLAP
from portdep.prices.factors import eigenpairs

_PENALTIES = np.logspace(-4, 3, 29)
_MOST_ROWS = 2520


def _ridge(x: Floats, y: Floats) -> tuple[Floats, float]:
    """Coefficients and residual variance, at the penalty that generalised cross-validation prefers."""
    values, vectors = eigenpairs(x)
    along = vectors.T @ (x.T @ y)
    kept = values / (values + len(y) * _PENALTIES[:, None])
    squares = np.maximum(y @ y - (kept * (2 - kept)) @ (along**2 / values), 1e-6 * (y @ y))
    freedom = np.maximum(len(y) - 1 - kept.sum(axis=1), 1e-9)
    best = np.argmin(np.where(freedom > 0.2 * len(y), squares / freedom**2, np.inf))
    return vectors @ (kept[best] * along / values), float(squares[best] / freedom[best])


def attached(covariance: Floats, returns: Floats) -> tuple[Floats, list[int]]:
    """Extend the covariance of the first columns of `returns` to the others, and say which columns it covers."""
    n_known, n_assets = len(covariance), returns.shape[1]
    whole, covered = np.zeros((n_assets, n_assets)), list(range(n_known))
    whole[:n_known, :n_known] = covariance
    present = ~np.isnan(returns)
    for done, asset in enumerate(n_known + np.argsort(-present[:, n_known:].sum(axis=0), kind="stable")):
        checkpoint("Adding short histories", done, n_assets - n_known)
        rows = np.flatnonzero(present[:, asset] & present[:, :n_known].any(axis=1))[-_MOST_ROWS:]
        if len(rows) < MIN_OVERLAP:
            continue
        predictors = np.array(covered)[present[rows][:, covered].mean(axis=0) >= 0.5]
        y = returns[rows, asset] - returns[rows, asset].mean()
        if not len(predictors) or not y.any():
            continue
        x, scale = returns[np.ix_(rows, predictors)], np.sqrt(whole.diagonal()[predictors])
        # A predictor's few holidays tell nothing about the asset on those days.
        coefficients, noise = _ridge(np.nan_to_num(x - np.nanmean(x, axis=0)) / scale, y)
        whole[asset] = whole[:, asset] = (coefficients / scale) @ whole[predictors]
        whole[asset, asset] = (coefficients / scale) @ whole[asset, predictors] + noise
        covered.append(int(asset))
    return whole[np.ix_(covered, covered)], covered
