"""The noise that some factors leave, and the largest eigenvalue that it explains.

The Marchenko-Pastur law gives every asset one residual variance and every day one size. Unequal
betas, fat tails and gaps each break that, and noise then passes its edge. Here the residuals keep
their sizes, and only their signs are left to chance.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import brentq, minimize_scalar

from portdep._core.arrays import Floats

# The largest eigenvalue of a finite sample often passes the edge of the law. For even noise, the
# root of the edge is raised by this over √T. More would miss weak factors.
_MARGIN = 0.3
_ROUNDING = 1e-10  # On a correlation's scale, a variance under this is no variance.
_DRAWN_EIGENVALUES = 500  # About this many are drawn for a smooth curve, so small tables repeat.


def _own_variances(mixed: Floats, factors: Floats) -> Floats:
    """Each asset's own noise variance, from that of its residual over one less its leverage.

    Taking out components mixes some of the others' noise into each residual, which hides how
    unequal they are. This undoes the mixing to first order.
    """
    leverages = np.square(factors).sum(axis=1)
    from_all = np.sum(factors @ ((factors.T * mixed) @ factors) * factors, axis=1)
    excess = (leverages * mixed - from_all) / np.maximum(1 - leverages, _ROUNDING)
    return np.asarray(np.maximum(mixed + excess, 0))


@dataclass(frozen=True, eq=False)
class Noise:
    """Residuals that are unrelated but for their sizes.

    Attributes
    ----------
    variances : ndarray
        Each asset's residual variance.
    day_weights : ndarray
        The norm of what each day adds to the residual covariance, off its diagonal.
    shares : ndarray
        Each asset's share of the sampling variance of those entries.
    n_factors : int
        How many principal components were taken out.
    """

    variances: Floats
    day_weights: Floats
    shares: Floats
    n_factors: int

    @classmethod
    def beyond(cls, rows: Floats, factors: Floats) -> "Noise":
        """What is left of `rows` without the eigenvectors in the columns of `factors`.

        `rows` is scaled so that its cross products are on the scale of the correlation.
        """
        n_rows, n_assets = rows.shape
        n_factors = factors.shape[1]
        scores = rows @ factors
        squares = scores @ factors.T
        squares -= rows
        squares *= squares
        # The components take some noise with them, from each asset and each day: its leverage.
        squares /= np.maximum(1 - np.square(factors).sum(axis=1), _ROUNDING)
        day_leverages = np.square(scores) @ (1 / np.square(scores).sum(axis=0).clip(_ROUNDING))
        day_freedom = np.maximum(1 - day_leverages - 1 / n_rows, 1 / n_rows)
        day_totals = squares.sum(axis=1)
        by_day = np.maximum(day_totals**2 - np.einsum("ti,ti->t", squares, squares), 0)
        by_asset = day_totals @ squares - np.einsum("ti,ti->i", squares, squares)
        by_asset = np.maximum(by_asset, _ROUNDING**2)
        return cls(
            variances=_own_variances(squares.sum(axis=0), factors),
            day_weights=np.sqrt(by_day * (1 - n_factors / n_assets)) / day_freedom,
            shares=by_asset / by_asset.sum(),
            n_factors=n_factors,
        )

    @classmethod
    def even(cls, residual_variances: Floats, factors: Floats, n_rows: int) -> "Noise":
        """What `beyond` expects of Gaussian rows, for when only their correlation is known."""
        n_assets, n_factors = factors.shape
        leverages = np.square(factors).sum(axis=1)
        variances = np.maximum(residual_variances, 0) / np.maximum(1 - leverages, _ROUNDING)
        by_asset = np.maximum(variances * (variances.sum() - variances), _ROUNDING**2)
        freedom = max(n_rows - n_factors - 1, 1)
        day_weight = np.sqrt(by_asset.sum() * (1 - n_factors / n_assets)) / freedom
        return cls(
            variances=_own_variances(variances, factors),
            day_weights=np.full(n_rows, day_weight),
            shares=by_asset / by_asset.sum(),
            n_factors=n_factors,
        )

    def edge(self, spike: float = 0.0) -> float:
        """The largest eigenvalue that this noise explains, with a factor of size `spike` added."""
        if self.day_weights.max() < _ROUNDING:
            return max(float(self.variances.max()) + spike, _ROUNDING)
        # A spike shows at the λ whose transform is its inverse, unless the noise drowns it.
        eigenvalue = self._eigenvalue_at(1 / max(1 / self._transform_at_edge, spike))
        # For even noise of variance σ², these are σ²/√T and σ².
        standard_error = np.linalg.norm(self.day_weights) * np.square(self.shares).sum()
        variance = max(float(self.variances @ self.shares), _ROUNDING)
        return float((np.sqrt(eigenvalue) + _MARGIN * standard_error / np.sqrt(variance)) ** 2)

    @cached_property
    def _transform_at_edge(self) -> float:
        heaviest = float(self.day_weights.max())
        lowest = minimize_scalar(
            lambda part: self._eigenvalue_at(part / heaviest), bounds=(0, 1), method="bounded"
        )
        return float(lowest.x / heaviest)

    def _eigenvalue_at(self, transform: float) -> float:
        """The λ at which the law's Stieltjes transform g has a value. Its minimum is the edge.

        With variances ψ, shares c and day weights w, g = Σᵢ cᵢ / (λ − ψᵢ − cᵢ Σₜ wₜ²g / (1 − wₜg)).
        """
        weights = self.day_weights
        chance = np.sum(weights**2 * transform / (1 - weights * transform))
        poles = self.variances + self.shares * chance
        top = poles.argmax()
        gaps = poles[top] - poles
        # At the first bound the top pole alone gives 2g. At the second, all give under g/2.
        distance = brentq(
            lambda above: np.sum(self.shares / (above + gaps)) - transform,
            self.shares[top] / transform / 2,
            2 / transform,
        )
        return float(poles[top] + distance)

    @cached_property
    def eigenvalues(self) -> Floats:
        """The mean eigenvalues of such noise with seeded random signs, the largest first."""
        n_left = len(self.variances) - self.n_factors
        if n_left == 0:
            return np.zeros(1)
        # Each factor costs an asset and a row, and the mean costs a row.
        variances = np.quantile(self.variances, (np.arange(n_left) + 0.5) / n_left)
        n_rows = max(len(self.day_weights) - self.n_factors - 1, 1)
        weights = np.sort(self.day_weights)[-n_rows:] + _ROUNDING
        sizes = np.outer(np.sqrt(weights / weights.sum()), np.sqrt(variances))
        rng = np.random.default_rng(0)
        n_draws = max(_DRAWN_EIGENVALUES // n_left, 1)
        total = np.zeros(n_left)
        for _ in range(n_draws):
            rows = sizes * rng.choice([-1.0, 1.0], sizes.shape)
            gram = rows @ rows.T if n_left > len(rows) else rows.T @ rows
            total[: len(gram)] += np.linalg.eigvalsh(gram)[::-1].clip(0)
        return total / n_draws
