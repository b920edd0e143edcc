"""Ridge regressions on nested sets of predictors, with the penalty chosen by cross-validation.

The predictors that all the regressions have are the base. One eigendecomposition of the base
serves every penalty and every regression. What the base leaves of the few later predictors is a
small matrix, the Schur complement S = LLᵀ. A leading block of L is the factor for the first so many
of them, so one Cholesky factor for each penalty serves every regression too.
"""

import numpy as np

from portdep._core.arrays import Floats, Ints
from portdep._stats.moments import eigenpairs

_PENALTIES = np.logspace(-4, 3, 29)  # Per row, from almost least squares to almost no fit.
_LEAST_RESIDUAL = 1e-6  # As a share of the variance. An exact fit would make the result singular.
# Cross-validation is erratic for a fit that nearly interpolates, so a fit must leave this share of
# the rows as degrees of freedom.
_LEAST_FREEDOM_SHARE = 0.2
_ZERO_FREEDOM = 1e-9  # Keeps a fit that leaves none from dividing by zero.


def _best_penalties(squares: Floats, n_fitted: Floats, n_rows: int) -> tuple[Ints, Floats]:
    """For each column, the row that generalised cross-validation prefers, and the variance left."""
    squares = np.maximum(squares, _LEAST_RESIDUAL * n_rows)
    freedom = np.maximum(n_rows - 1 - n_fitted, _ZERO_FREEDOM)
    allowed = freedom > _LEAST_FREEDOM_SHARE * n_rows
    best = np.argmin(np.where(allowed, squares / freedom**2, np.inf), axis=0)
    return best, (squares / freedom)[best, np.arange(len(best))]


def nested_ridges(
    columns: Floats, targets: Floats, n_predictors: Ints, n_unpenalised: Ints
) -> tuple[Floats, Floats]:
    """Regress each target on its own number of the first standardised columns.

    A target is a standardised asset, less its fit on `n_unpenalised` predictors. Gives a row of
    coefficients for each, with zeros past its predictors, and its residual variance.
    """
    n_rows = len(columns)
    n_base = n_predictors.min()
    base = columns[:, :n_base]
    later = columns[:, n_base : n_predictors.max()]
    is_used = np.arange(later.shape[1])[:, None] < n_predictors - n_base
    values, vectors = eigenpairs(base)
    later_on_base = vectors.T @ (base.T @ later)
    targets_on_base = vectors.T @ (base.T @ targets)

    # From here, the first axis is the penalty's. Slopes on the base are along its eigenvectors.
    penalties = n_rows * _PENALTIES[:, None, None]
    inverses = 1 / (values[:, None] + penalties)
    later_slopes = inverses * later_on_base
    schur = later.T @ later - later_on_base.T @ later_slopes + penalties * np.eye(later.shape[1])
    whitener = np.linalg.inv(np.linalg.cholesky(schur))
    whitened = is_used * (whitener @ (later.T @ targets - later_slopes.mT @ targets_on_base))
    on_later = is_used * (whitener.mT @ whitened)
    on_base_alone = inverses * targets_on_base
    on_base = on_base_alone - later_slopes @ on_later

    # The least penalised sum of squares, less the penalty, is the residuals' sum of squares.
    explained = (on_base_alone * targets_on_base).sum(axis=1) + np.square(whitened).sum(axis=1)
    sizes = np.square(on_base).sum(axis=1) + np.square(on_later).sum(axis=1)
    squares = np.square(targets).sum(axis=0) - explained - penalties[:, 0] * sizes

    # The degrees of freedom are the predictors less λ·tr(XᵀX + λI)⁻¹. Each later predictor adds to
    # that trace the squares of its row in the inverse of the whole Cholesky factor.
    traces = np.square(whitener).sum(axis=2) + np.square(later_slopes @ whitener.mT).sum(axis=1)
    n_fitted = values @ inverses + (1 - penalties[:, 0] * traces) @ is_used + n_unpenalised

    best, variances = _best_penalties(squares, n_fitted, n_rows)
    each = np.arange(len(best))
    return np.hstack([on_base[best, :, each] @ vectors.T, on_later[best, :, each]]), variances
