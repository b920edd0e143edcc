"""The books that single trades give, and their figures, without a table of books by assets."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from portdep._core.arrays import Floats, Ints
from portdep.portfolio.bets import count_bets
from portdep.portfolio.model import RiskModel


@dataclass(frozen=True)
class Books:
    """Each book scales a few parts of today's, and then sets the weight of one asset.

    Attributes
    ----------
    parts : ndarray
        A row of weights per part. No asset is in two parts.
    scales : ndarray
        A row per book, and a column per part. None is negative.
    assets, new_weights : ndarray
        The asset that each book sets, and its weight there.
    """

    parts: Floats
    scales: Floats
    assets: Ints
    new_weights: Floats

    @classmethod
    def unchanged(cls, weights: Floats) -> "Books":
        """Today's book alone."""
        return cls(weights[None], np.ones((1, 1)), np.array([0]), weights[:1])

    @classmethod
    def resized(cls, weights: Floats, assets: Ints, sizes: Floats) -> "Books":
        """A book for each asset, at a new size and with the rest of its side making up for that.

        So neither the net nor the gross changes. Where that cannot be done, there is no book.
        """
        signs = np.where(weights[assets] < 0, -1, 1)
        longs = weights.clip(min=0)
        shorts = weights.clip(max=0)
        totals = np.where(signs > 0, longs.sum(), -shorts.sum())
        n_on_side = np.where(signs > 0, np.count_nonzero(longs), np.count_nonzero(shorts))
        possible = (n_on_side > (weights[assets] != 0)) & (sizes <= totals)
        rest = np.where(possible, totals - np.abs(weights[assets]), 1)
        factors = (totals - sizes) / rest

        # A side's largest holding is a part of its own. It may be nearly all of the side, and to
        # scale it up with the rest and then take it off would leave only rounding.
        parts = []
        scales = []
        for sign, side in ((1, longs), (-1, shorts)):
            is_largest = np.arange(len(side)) == np.abs(side).argmax()
            scale = np.where(signs == sign, factors, 1)
            parts += [np.where(is_largest, 0, side), np.where(is_largest, side, 0)]
            scales += [scale, np.where(is_largest[assets], 0, scale)]
        new_weights = signs * sizes
        return cls(
            np.array(parts),
            np.column_stack(scales)[possible],
            assets[possible],
            new_weights[possible],
        )

    @classmethod
    def swapped(cls, weights: Floats, assets: Ints, into: int, size: float) -> "Books":
        """A book for each long holding, with `size` of it, or all of it, moved into one asset.

        That asset is not held short.
        """
        sold = assets[(weights[assets] > 0) & (assets != into)]
        amounts = np.minimum(weights[sold], size)
        is_bought = np.arange(len(weights)) == into
        parts = np.array([np.where(is_bought, 0, weights), is_bought])
        scales = np.column_stack([np.ones(len(sold)), weights[into] + amounts])
        return cls(parts, scales, sold, weights[sold] - amounts)

    def weights(self, book: int) -> Floats:
        """Those of one book."""
        weights: Floats = self.scales[book] @ self.parts
        weights[self.assets[book]] = self.new_weights[book]
        return weights

    @property
    def _replaced(self) -> Floats:
        """The weight that the scaled parts give each book's own asset."""
        return np.asarray(np.einsum("bp,pb->b", self.scales, self.parts[:, self.assets]))

    def _variances(self, covariance: Floats, benchmark: Floats) -> Floats:
        """Of each book less a benchmark."""
        parts = np.vstack([self.parts, benchmark])
        scales = np.column_stack([self.scales, -np.ones(len(self.scales))])
        with_assets = parts @ covariance
        of_parts = np.einsum("bp,bp->b", scales @ (with_assets @ parts.T), scales)
        with_own = np.einsum("bp,pb->b", scales, with_assets[:, self.assets])
        steps = self.new_weights - self._replaced
        own_variances = covariance.diagonal()[self.assets]
        return np.asarray(of_parts + 2 * steps * with_own + steps**2 * own_variances)

    def _risk_sums(self, volatilities: Floats, power: int) -> Floats:
        """Each book's Σ(|w|σ) to a power."""
        of_parts = np.sum(np.abs(self.parts * volatilities) ** power, axis=1)
        steps = np.abs(self.new_weights) ** power - np.abs(self._replaced) ** power
        sums = self.scales**power @ of_parts + steps * volatilities[self.assets] ** power
        return np.asarray(sums.clip(0))

    def figures(self, model: RiskModel) -> pd.DataFrame:
        """A row per book: its bets, its volatility and any tracking error."""
        covariance = model.covariance
        variances = self._variances(covariance, np.zeros(len(covariance)))
        volatilities = np.sqrt(covariance.diagonal())
        standalone = self._risk_sums(volatilities, 1)
        bets = count_bets(standalone, self._risk_sums(volatilities, 2), variances)
        table = pd.DataFrame({"effective_bets": bets, "volatility": model.annualised(variances)})
        if model.benchmark is not None:
            active_variances = self._variances(covariance, model.vector(model.benchmark.weights))
            table["tracking_error"] = model.annualised(active_variances)
        return table
