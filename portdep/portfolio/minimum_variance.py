"""The long-only portfolio of least variance."""

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import nnls

from portdep._core.arrays import Floats
from portdep._core.errors import SingularMatrixError
from portdep._stats.moments import unit_diagonal

_CANDIDATES = 256  # Added in each round. Few of many assets get a weight, and the cost is cubic.
_TOLERANCE = 1e-9  # An asset that lowers the variance at a smaller rate does so only by rounding.


def _among_all(covariance: Floats) -> Floats:
    """Minimising |Lᵀv − L⁻¹1|² over v ≥ 0 gives the same direction as the constrained problem.

    It is solved for risks, v·σ, on the correlation, which is better conditioned.
    """
    volatilities = np.sqrt(covariance.diagonal())
    try:
        factor = np.linalg.cholesky(unit_diagonal(covariance))
    except np.linalg.LinAlgError:
        raise SingularMatrixError(
            "The covariance is singular, so it has no minimum variance. Use a denoiser."
        ) from None
    target = solve_triangular(factor, volatilities.min() / volatilities, lower=True)
    risks, _ = nnls(factor.T, target)
    weights = risks / volatilities
    return np.asarray(weights / weights.sum())


def long_only_minimum_variance(covariance: Floats) -> Floats:
    """Weights that sum to 1.

    They are found among some candidates. Another asset would lower the variance only if its
    covariance with the portfolio were below that variance, so such assets join until none is left.
    """
    weights = np.zeros(len(covariance))
    candidates = np.sort(np.argsort(covariance.sum(axis=1))[:_CANDIDATES])
    while True:
        weights[candidates] = _among_all(covariance[np.ix_(candidates, candidates)])
        with_portfolio = covariance @ weights
        variance = weights @ with_portfolio
        with_portfolio[candidates] = np.inf
        lowest = np.argsort(with_portfolio)[:_CANDIDATES]
        joining = lowest[with_portfolio[lowest] < (1 - _TOLERANCE) * variance]
        if not len(joining):
            return weights
        candidates = np.union1d(candidates, joining)
