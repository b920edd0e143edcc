"""The table of denoisers. The library, the command line, the dashboard and the tests read it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from portdep._core.arrays import TINY, Floats, TableLike
from portdep._core.errors import InputError
from portdep._core.options import choose, whole_number
from portdep._stats.moments import unit_diagonal
from portdep.denoising import hierarchical, shrinkage, spectral
from portdep.denoising.blend import blend
from portdep.denoising.distances import ROUNDING, Definite
from portdep.denoising.sample import Eigen, Sample

DEFAULT = "blend"
# The blend needs rows. Unlike qis, clip ignores the smallest eigenvalues, which rounding spoils.
DEFAULT_FOR_MATRIX = "clip"

# An estimate with an eigenvalue near the first of these is too close to singular to invert safely.
# Its eigenvalues are lifted to the second, which moves a correlation by about as little.
_REPAIR_BELOW = 1e-7
_REPAIRED_EIGENVALUE = 1e-4
# These only catch a mistyped option, which would otherwise run for a very long time.
_HIGHEST_ORDER = 50
_MOST_BOOTSTRAPS = 10_000
_EIGENDECOMPOSITION_IN_TREES = 8  # At 450 assets and 940 rows.
# A correlation that was filtered and not rescaled has a diagonal near 1: within this factor.
_NEAR_UNIT = 2.0


@dataclass(frozen=True)
class Denoiser:
    """An estimator of the correlation matrix.

    Attributes
    ----------
    repair : bool
        Whether to lift the eigenvalues of a result that is not positive definite, as duplicate
        assets or negative correlations can make it.
    own_variances : bool
        Whether the function may give a covariance, whose variances are then kept.
    needs_rows : bool
        Whether it needs more than the correlation and the number of rows.
    cost_in_trees : int
        Roughly how many bootstraps of `bahc` take as long.
    """

    name: str
    purpose: str
    function: Callable[[Sample], Floats]
    repair: bool = True
    own_variances: bool = False
    needs_rows: bool = True
    cost_in_trees: int = 2

    def fit(self, sample: Sample) -> tuple[Floats, Definite | None]:
        """The symmetric, unit-diagonal estimate, and its factor unless it is singular."""
        # `volatility` needs the same result, and a user's function may be slow or random.
        result = sample.result_of(self.function) if self.own_variances else self.function(sample)
        matrix = _as_correlation(result)
        definite = Definite.of(matrix, _REPAIR_BELOW if self.repair else ROUNDING)
        if definite is None and self.repair:
            eigen = Eigen(*np.linalg.eigh(matrix))
            lifted = np.maximum(eigen.values, _REPAIRED_EIGENVALUE)
            matrix = _as_correlation(eigen.rebuild(lifted))
            definite = Definite.of(matrix)
        return matrix, definite

    def volatility(self, sample: Sample) -> Floats:
        """The function's own volatilities if it gives a covariance, and else the sample's."""
        if not self.own_variances:
            return sample.volatility
        diagonal = sample.result_of(self.function).diagonal()
        return sample.volatility if _is_of_correlation(diagonal, sample) else np.sqrt(diagonal)

    def covariance(self, sample: Sample) -> Floats:
        """The estimate, scaled by `volatility`."""
        correlation, _ = self.fit(sample)
        volatility = self.volatility(sample)
        return correlation * np.outer(volatility, volatility)


UsersFunction = Callable[[pd.DataFrame], TableLike]
Method = str | Denoiser | UsersFunction


def _as_correlation(matrix: Floats) -> Floats:
    scaled = unit_diagonal(matrix)
    return np.clip((scaled + scaled.T) / 2, -1, 1)


def _is_of_correlation(diagonal: Floats, sample: Sample) -> bool:
    """Whether a diagonal is near 1, and nearer to that than to the sample's variances."""
    moving = sample.volatility > 0
    logs = np.log(np.maximum(diagonal[moving], TINY))
    from_unit = np.abs(logs)
    from_variances = np.abs(logs - 2 * np.log(sample.volatility[moving]))
    return bool((from_unit < np.log(_NEAR_UNIT)).all() and from_unit.sum() <= from_variances.sum())


def _raw(sample: Sample) -> Floats:
    return sample.correlation


DENOISERS = {
    denoiser.name: denoiser
    for denoiser in [
        Denoiser(
            "blend",
            "Mixes a factor model, and a tree of what it leaves, with cross-validated shrinkage.",
            blend,
            cost_in_trees=120,
        ),
        Denoiser(
            "sample", "The raw correlation: the baseline.", _raw, repair=False, needs_rows=False
        ),
        Denoiser(
            "clip", "Averages the eigenvalues that noise explains.", spectral.clip, needs_rows=False
        ),
        Denoiser(
            "zero", "Drops the eigenvalues that noise explains.", spectral.zero, needs_rows=False
        ),
        Denoiser("ledoit_wolf", "Shrinks towards no correlation.", shrinkage.ledoit_wolf),
        Denoiser(
            "ledoit_wolf_constant",
            "Shrinks towards the mean correlation.",
            shrinkage.ledoit_wolf_constant,
        ),
        Denoiser(
            "qis", "Shrinks each eigenvalue by its own amount.", spectral.qis, needs_rows=False
        ),
        Denoiser(
            "cross_validated",
            "Measures each eigenvalue on days that were kept aside.",
            spectral.cross_validated,
            cost_in_trees=30,
        ),
        Denoiser(
            "single_linkage",
            "Keeps only the single-linkage tree.",
            hierarchical.single_linkage,
            needs_rows=False,
        ),
        Denoiser(
            "average_linkage",
            "Keeps only the average-linkage tree.",
            hierarchical.average_linkage,
            needs_rows=False,
        ),
        Denoiser(
            "bahc",
            "Averages the average-linkage tree over 100 bootstraps.",
            hierarchical.bahc,
            cost_in_trees=100,
        ),
    ]
}


def bahc(order: int = 1, n_resamples: int = 100) -> Denoiser:
    """BAHC of a higher order, or with more bootstraps.

    Parameters
    ----------
    order : int
        How many trees are added up. Each filters what the earlier ones left out.
    n_resamples : int
        The number of bootstraps to average over.

    Returns
    -------
    Denoiser
        To pass wherever a method is taken.

    Examples
    --------
    >>> bahc(order=3).name
    'bahc_3'
    """
    order = whole_number(order, "order", 1, _HIGHEST_ORDER)
    n_resamples = whole_number(n_resamples, "n_resamples", 1, _MOST_BOOTSTRAPS)
    purpose = f"BAHC, repeated on its residual up to order {order}."
    function = partial(hierarchical.bahc, order=order, n_resamples=n_resamples)
    trees_each = 1 if order == 1 else order + _EIGENDECOMPOSITION_IN_TREES
    return Denoiser(f"bahc_{order}", purpose, function, cost_in_trees=n_resamples * trees_each)


def _users_matrix(function: UsersFunction, name: str, sample: Sample) -> Floats:
    returns = pd.DataFrame(sample.returns, copy=True)
    result = function(returns)
    assets = returns.columns
    if isinstance(result, pd.DataFrame) and set(result.columns) == set(result.index) == set(assets):
        result = result.loc[assets, assets]
    matrix = np.asarray(result, dtype=float)
    n = sample.n_assets
    if matrix.shape != (n, n) or not np.allclose(matrix, matrix.T) or not np.isfinite(matrix).all():
        raise InputError(
            f"The method {name} must return a finite, symmetric {n} × {n} correlation or "
            "covariance."
        )
    if (matrix.diagonal() < 0).any():
        raise InputError(f"The method {name} returned a negative variance.")
    return matrix


def denoiser_of(method: Method, name: str | None = None) -> Denoiser:
    """The record for a name, or for a user's function, whose result is judged as it is."""
    if callable(method):
        name = name or str(getattr(method, "__name__", type(method).__name__))
        function = partial(_users_matrix, method, name)
        return Denoiser(name, "Your own function.", function, repair=False, own_variances=True)
    denoiser = method if isinstance(method, Denoiser) else choose(DENOISERS, method, "method")
    return replace(denoiser, name=name or denoiser.name)
