"""Diversification on the market's worst days, beside what picking those days would show anyway."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from portdep.arrays import Floats
from portdep.portfolio.bets import effective_bets

WORST_SHARE = 0.1
_RESAMPLES = 199


@dataclass(frozen=True)
class Stress:
    """The figures on the worst days and on the rest.

    Attributes
    ----------
    table : DataFrame
        ``effective_bets`` and ``volatility`` for both sets of days, and what is expected of each when the
        assets' links to the market and to each other are the same on all days.
    pvalue : float
        The chance, in that case, of so few bets on the worst days.
    risk_share : Series
        Each holding's share of the risk on the worst days.
    """

    table: pd.DataFrame
    pvalue: float
    risk_share: "pd.Series[float]"

    @property
    def summary(self) -> str:
        """Whether diversification fails when it is needed."""
        bets, expected = self.table["effective_bets"], self.table["expected_bets"].iloc[0]
        verdict = "it is worse than" if self.pvalue <= 0.05 else "that is no worse than"
        return (
            f"On the market's worst {WORST_SHARE:.0%} of days there are {bets.iloc[0]:.2f} bets, against "
            f"{bets.iloc[1]:.2f} on the rest; {verdict} the {expected:.2f} that picking those days shows anyway."
        )


def _figures(squares: Floats, variance: float, weights: Floats) -> tuple[float, float]:
    return float(effective_bets(np.sqrt(np.maximum(squares, 0)) @ np.abs(weights), variance)), variance**0.5


def stress(returns: pd.DataFrame, weights: Floats, market: Floats, per_year: float, rng: np.random.Generator) -> Stress:
    """Moments are taken about the mean of all days, so that falling together counts as moving together.

    For the benchmark, each day keeps its market move and its residual size, and takes the direction of its
    residuals from a random day.
    """
    values, move = returns.to_numpy() - returns.to_numpy().mean(axis=0), market - market.mean()
    worst = np.sort(np.argsort(move, kind="stable")[: max(round(WORST_SHARE * len(move)), 2)])
    rest = np.delete(np.arange(len(move)), worst)
    fit = np.outer(move, move @ values / max(move @ move, 1e-300))
    size = np.sqrt(np.mean(((values - fit) / values.std(axis=0)) ** 2, axis=1, keepdims=True))
    directions = (values - fit) / np.maximum(size, 1e-300)

    def measured(rows: Floats) -> tuple[float, float]:
        return _figures(np.einsum("ti,ti->i", rows, rows) / len(rows), float(np.mean((rows @ weights) ** 2)), weights)

    def dealt(days: np.ndarray, repeats: int) -> Floats:
        own_fit, own_size = fit[days], size[days]
        draws = (rng.choice(len(move), len(days), replace=False) for _ in range(repeats))
        return np.array([measured(own_fit + own_size * directions[draw]) for draw in draws])

    null, observed = dealt(worst, _RESAMPLES), [measured(values[worst]), measured(values[rest])]
    figures = np.hstack([observed, [np.median(null, axis=0), np.median(dealt(rest, 9), axis=0)]])
    columns = ["effective_bets", "volatility", "expected_bets", "expected_volatility"]
    table = pd.DataFrame(
        figures * [1, per_year**0.5, 1, per_year**0.5], pd.Index(["worst", "other"], name="days"), columns
    )
    contributions = weights * (values[worst] @ weights @ values[worst])
    pvalue = float((1 + np.sum(null[:, 0] <= observed[0][0] * (1 + 1e-9))) / (1 + _RESAMPLES))
    return Stress(table, pvalue, pd.Series(contributions / (contributions.sum() or np.nan), returns.columns))
