"""Turn one method's replicas and held-out folds into a row of figures with standard errors."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import pdist, squareform

from portdep._core.arrays import Floats
from portdep._stats.walking import Estimate, mean_and_error, realised_risk, turnover
from portdep.denoising.distances import Definite
from portdep.denoising.folds import HeldOut, Replica


def _mean_over_pairs(distances: Floats) -> Estimate:
    """The mean off the diagonal. Pairs share replicas, so its error is a jackknife's."""
    n = len(distances)
    by_replica = distances.sum(axis=0) + distances.sum(axis=1) - 2 * distances.diagonal()
    total = by_replica.sum() / 2
    mean = float(total / (n * (n - 1)))
    if n <= 2:
        return mean, np.nan
    leave_one_out = (total - by_replica) / ((n - 1) * (n - 2))
    return mean, float(np.std(leave_one_out) * np.sqrt(n - 1))


def _instability(matrices: Floats) -> Estimate:
    """The mean K(Fᵢ, Fⱼ). Both orders of a pair count, so the determinants cancel."""
    n_replicas, n_assets, _ = matrices.shape
    flat = matrices.reshape(n_replicas, -1)
    traces = np.empty((n_replicas, n_replicas))  # tr(Fᵢ⁻¹Fⱼ)
    for i, matrix in enumerate(matrices):
        definite = Definite.of(matrix)
        if definite is None:
            return np.inf, np.nan
        traces[i] = flat @ definite.inverse.ravel()
    both_ways = (traces + traces.T) / 2
    return _mean_over_pairs(np.maximum(both_ways - n_assets, 0) / 2)


def _on_replicas(replicas: Sequence[Replica]) -> dict[str, Estimate]:
    matrices = np.array([replica.matrix for replica in replicas])
    norms = squareform(pdist(matrices.reshape(len(matrices), -1)))
    return {
        "instability": _instability(matrices),
        "information_lost": mean_and_error([replica.information_lost for replica in replicas]),
        "norm_distance": _mean_over_pairs(norms),
        "condition_number": mean_and_error([replica.condition_number for replica in replicas]),
    }


def score(
    replicas: Sequence[Replica], folds: Sequence[HeldOut], per_year: float
) -> dict[str, float]:
    """One row of the stability table. With no folds, it has no held-out figures."""
    estimates = _on_replicas(replicas)
    if folds:
        estimates = {
            "held_out_loss": mean_and_error([fold.loss for fold in folds]),
            **estimates,
            "min_variance_risk": realised_risk([fold.variance for fold in folds], per_year),
            "turnover": turnover([fold.weights for fold in folds]),
        }
    values = {name: value for name, (value, _) in estimates.items()}
    errors = {f"{name}_se": error for name, (_, error) in estimates.items()}
    return values | errors
