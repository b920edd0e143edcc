"""The compiled search for a few assets that replicate another: forward stepwise regression."""

import numpy as np

from portdep._core.arrays import Bools, Floats, Ints
from portdep._core.jit import kernel

_EXACT = 1e-8  # A residual this small, as a share of the variance, is not worth another predictor.
_COLLINEAR = 1e-9  # A predictor with less of its variance left has only rounding to add.
_COEFFICIENT_COST = 2.0  # Akaike's price of one coefficient, in twice the log likelihood.
# A fund of many holdings fits well only once nearly all are in. So when less than this share of
# the variance is left, the search goes on until it is this far behind its best score.
_PROMISING = 0.1
_PATIENCE = 30.0
_LEAST_DEPLETION = 0.1  # More lets chance fits through, and less misses funds of many holdings.


@kernel
def forward_selection(
    correlation: Floats, target: int, allowed: Bools, n_rows: int, most: int
) -> tuple[Ints, float]:
    """Up to `most` of the `allowed` predictors of `target`, and its likely residual on new rows.

    Each step adds the predictor that explains most of what is left. It gains twice the log
    likelihood, and pays for a coefficient and for the choice among so many subsets. The residual is
    a share of the target's variance, and is raised by what the steps paid.
    """
    n = len(correlation)
    n_allowed = 0
    for j in range(n):  # Loops compile sooner than NumPy's sum and ones.
        n_allowed += allowed[j]
    # With many rows, each step uses up the best chance fit, so the next has less selection to
    # pay for. With few, chance fits arise anew at each step, and the search could fit anything.
    depletion = max(1 - n_allowed / n_rows, _LEAST_DEPLETION)
    # Given the chosen predictors: each column's variance, and its covariance with the target.
    variances = np.empty(n)
    covariances = np.empty(n)
    for j in range(n):
        variances[j] = 1.0
        covariances[j] = correlation[target, j]
    cholesky = np.empty((most, n))
    chosen = np.empty(most, np.int64)
    residual = 1.0
    paid = 0.0
    score = 0.0
    best_score = 0.0
    best_count = 0
    best_residual = 1.0

    for step in range(most):
        pick = -1
        explained = 0.0
        for j in range(n):
            usable = allowed[j] and variances[j] > _COLLINEAR
            if usable and covariances[j] ** 2 > explained * variances[j]:
                pick = j
                explained = covariances[j] ** 2 / variances[j]
        if pick < 0:
            break
        chosen[step] = pick

        left = max(residual - explained, _EXACT)
        freedom = n_rows - 2 - step
        choices = (n_allowed - step) / (1 + step * depletion)
        cost = _COEFFICIENT_COST + 2 * max(np.log(choices), 0.0)
        score += freedom * np.log(residual / left) - cost
        paid += cost / freedom
        residual = left
        if score > best_score:
            best_score = score
            best_count = step + 1
            best_residual = residual * np.exp(paid)
        elif residual > _PROMISING or score < best_score - _PATIENCE:
            break

        row = cholesky[step]
        for j in range(n):
            row[j] = correlation[pick, j]
        for earlier in range(step):
            weight = cholesky[earlier, pick]
            for j in range(n):
                row[j] -= weight * cholesky[earlier, j]
        scale = 1 / np.sqrt(variances[pick])
        target_loading = covariances[pick] * scale
        for j in range(n):
            row[j] *= scale
            variances[j] -= row[j] ** 2
            covariances[j] -= row[j] * target_loading
    return chosen[:best_count], best_residual
