"""A correlation matrix from unequal histories whose noise is known, for the spectrum.

Correlations taken pair by pair will not do. They need not make a valid matrix, and the market's
strength differs from one overlap to the next, which looks like further factors. So the market is
measured on each asset's own rows. What it leaves counts as zero in the gaps, which weights each
pair by its overlap. With no gaps, the result is the sample correlation.
"""

from functools import cached_property

import numpy as np

from portdep._core.arrays import TINY, Bools, Floats
from portdep._stats.market import without_index
from portdep._stats.moments import components, eigenpairs, standardise_gapped
from portdep.denoising.noise import Noise
from portdep.denoising.sample import Eigen, Sample

# An echo is raised by this multiple, because a factor's strength also varies between the overlaps.
_ECHO_MARGIN = 1.5
_OVERLAP_RANK = 6  # Components of the overlaps that make echoes. Later ones make fainter echoes.
_LEAST_FREEDOM = 0.1  # Keeps an asset that is a day's whole index from dividing by zero.


def _leading_loadings(rows: Floats, count: int) -> Floats:
    """The leading eigenvectors of XᵀX, each times the root of its eigenvalue."""
    return np.asarray(rows.T @ components(rows, min(count, *rows.shape)) / np.sqrt(len(rows)))


def effective_rows(present: Bools) -> int:
    """The rows of a complete table whose noise has as large a top eigenvalue.

    N/T becomes the sum of 1/Tᵢ over the assets of a row, on the row where that is largest.
    """
    histories = present.sum(axis=0)
    # Chance correlation takes two assets, so the shortest history counts as the second shortest.
    histories = np.maximum(histories, np.sort(histories)[1])
    ratio = float((present @ (1 / histories)).max())
    return round(len(histories) / ratio)


class GappedSample(Sample):
    """Stands in for a sample where only its eigenvalues, its size and its noise are needed.

    `rows` are what `Noise` is measured on: the residuals if there is a market, else the returns.
    """

    def __init__(self, values: Floats) -> None:
        present = ~np.isnan(values)
        self.n_rows = effective_rows(present)
        self.n_assets = values.shape[1]
        self.standardised, self.volatility = standardise_gapped(values)
        self.rows = self.standardised / np.sqrt(present.sum(axis=0))
        self._present = present
        loadings = _leading_loadings(self.rows, 1)
        first_eigenvalue = float(np.square(loadings).sum())
        self.has_market = first_eigenvalue > Noise.beyond(self.rows, loadings[:, :0]).edge()
        self._root = self.rows  # The correlation is RᵀR, so its rank is at most R's rows.
        # Without a market, its loadings would be noise that the edge does not allow for.
        if self.has_market:
            self._make_market_whole(loadings[:, 0] / np.sqrt(first_eigenvalue))

    def _make_market_whole(self, weights: Floats) -> None:
        residuals = without_index(self.standardised, self._present, weights)
        residuals /= np.sqrt(self._present.sum(axis=0))
        explained_variance = np.maximum(1 - np.einsum("ti,ti->i", residuals, residuals), 0)
        self._root = np.vstack([np.sign(weights) * np.sqrt(explained_variance), residuals])
        # On a day with fewer assets, the index takes more of each one's own noise.
        squares = np.square(weights)
        freedom = 1 - squares / np.maximum(self._present @ squares, TINY)[:, None]
        residuals /= np.sqrt(np.maximum(freedom, _LEAST_FREEDOM, out=freedom), out=freedom)
        residuals *= np.sqrt(np.maximum(1 - squares, 0))
        self.rows = residuals

    @cached_property
    def _overlap_loadings(self) -> Floats:
        """Columns whose outer products add up to about each pair's weight."""
        # Days with the same assets count as one heavier day.
        packed, n_days = np.unique(np.packbits(self._present, axis=1), axis=0, return_counts=True)
        patterns = np.unpackbits(packed, axis=1, count=self.n_assets)
        weighted = patterns * np.sqrt(n_days[:, None] / self._present.sum(axis=0))
        return _leading_loadings(weighted, _OVERLAP_RANK)

    def echo(self, n_factors: int, noise: Noise) -> float:
        """The largest false factor that the gaps make out of the real ones after the market.

        Weighting each pair by its overlap splits a factor between the old assets and the young.
        """
        if n_factors < 2:
            return 0.0
        factors = self.eigen.vectors[:, :n_factors]
        later = factors[:, 1:]
        strengths = self.eigen.values[1:n_factors] - noise.variances @ np.square(later)
        # The share of each factor that the weighting left in its own eigenvalue.
        kept = np.square(self._overlap_loadings.T @ np.square(later)).sum(axis=0)
        loadings = later * np.sqrt(np.maximum(strengths, 0) / np.maximum(kept, TINY))
        parts = np.einsum("ik,ir->ikr", loadings, self._overlap_loadings).reshape(self.n_assets, -1)
        parts -= factors @ (factors.T @ parts)
        return _ECHO_MARGIN * float(np.linalg.eigvalsh(parts.T @ parts)[-1])

    @cached_property
    def eigen(self) -> Eigen:
        """The eigendecomposition, the largest eigenvalue first."""
        return Eigen(*eigenpairs(self._root))
