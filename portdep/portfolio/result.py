"""A book's figures, and the sentences in which a manager would give them to a committee."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from portdep._core.arrays import Floats
from portdep._core.parallel import single_blas
from portdep._core.results import Result
from portdep.forecasting.forecast import stopped_text
from portdep.portfolio import bets
from portdep.portfolio.model import Risk, volatility_text
from portdep.portfolio.stress import Stress

_RIDGE = 1e-10  # Of each variance. It keeps rounding from making an eigenvalue negative.
_ROUNDS_AWAY = 0.005  # In a whole percentage.
_NOTABLY_HEDGED = 0.1  # Less comes from the noise of unrelated holdings.


def _is_grouped(by_group: pd.DataFrame) -> bool:
    return int(np.sum(by_group.index > 0)) > 1


def _largest(by_asset: pd.DataFrame, by_group: pd.DataFrame, risk: str) -> str:
    """The clause on the group, or else the holding, with the largest share of a kind of risk."""
    column = f"{risk.replace(' ', '_')}_share"
    if _is_grouped(by_group) and by_group["holdings"].iloc[0] > 1:
        part, name, share = "group", by_group["name"].iloc[0], by_group[column].iloc[0]
    else:
        part, name, share = "holding", by_asset.index[0], by_asset[column].iloc[0]
    if share > 1 + _ROUNDS_AWAY:  # Others have negative shares.
        return f"the {risk} comes from one {part}, which the rest offsets in part: {name}."
    return f"{share:.0%} of the {risk} is in one {part}: {name}."


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Diversification(Result):
    """A book's risk. Figures are for the coming month, unless another `method` was chosen.

    Attributes
    ----------
    volatility : float
        Annualised, on the fund's capital.
    effective_bets : float
        How many equal, independent risks would diversify as much: from 1 to the number of holdings.
    interval : (float, float)
        Its 95% interval. NaN for a given matrix.
    hedged : float
        The share of the holdings' own variances that they cancel among themselves.
    tracking_error, beta : float
        Against the benchmark, or NaN without one.
    whole_period : Risk
        The same five figures by the sample covariance of all the rows.
    net, gross : float
        Longs less shorts, and both added up, as fractions of capital. Cash is in neither.
    by_asset, by_group : DataFrame
        ``weight``, ``capital_share`` (of the gross, with cash), ``risk_share``, and that share over
        the whole period and on the worst days.
    active_by_asset, active_by_group : DataFrame
        ``active_weight`` and ``active_risk_share``. They are empty without a benchmark.
    twins : DataFrame
        The pairs with a correlation beyond ±0.85, and whether each is one bet or a hedge.
    stress : Stress
        The market's worst days against the rest.
    covariance : DataFrame
        Of the holdings, per row.
    stopped : Series
        The last date of each holding, or part of the benchmark, whose prices stopped over a month
        before the data's.
    left_out : float
        The share of the gross weight that could not be measured.
    is_annual : bool
        False for a matrix whose frequency was not stated. Volatilities and the tracking error are
        then in its own units.
    """

    volatility: float
    effective_bets: float
    interval: tuple[float, float]
    hedged: float
    tracking_error: float
    beta: float
    whole_period: Risk
    net: float
    gross: float
    by_asset: pd.DataFrame
    by_group: pd.DataFrame
    active_by_asset: pd.DataFrame
    active_by_group: pd.DataFrame
    twins: pd.DataFrame
    stress: Stress
    covariance: pd.DataFrame
    stopped: "pd.Series[Any]"
    left_out: float
    benchmark: str | None
    horizon: str
    is_forecast: bool
    is_annual: bool
    assumed_capital: str

    @property
    def is_grouped(self) -> bool:
        """Whether the holdings fall into more than one group."""
        return _is_grouped(self.by_group)

    @property
    def _definite(self) -> tuple[Floats, Floats]:
        covariance = self.covariance.to_numpy()
        weights = self.by_asset["weight"][self.covariance.index].to_numpy()
        return covariance + _RIDGE * np.diag(covariance.diagonal()), weights

    @cached_property
    def torsion_bets(self) -> float:
        """Another count, over the uncorrelated factors nearest the assets. It is slow to find."""
        with single_blas:
            return bets.torsion_bets(*self._definite)

    @cached_property
    def principal_bets(self) -> float:
        """Another count, over principal components. It is near 1 for most equity books."""
        return bets.principal_bets(*self._definite)

    @property
    def summary(self) -> str:
        """The volatility, the bets, the largest risk, and the same against any benchmark."""
        sentences = [self._volatility_sentence, self._bets_sentence]
        if self.hedged >= _NOTABLY_HEDGED and self.whole_period.hedged < 1:
            hedged = min(self.hedged, 0.99)
            sentences.append(
                f"Hedges cancel {'over ' if hedged < self.hedged else ''}{hedged:.0%} of the "
                "variance that they would have if independent."
            )
        if self.benchmark is not None:
            sentences.append(self.active_summary)
        if len(self.stopped):
            sentences.append(f"Prices have stopped for {stopped_text(self.stopped)}.")
        return " ".join(sentences)

    @property
    def active_summary(self) -> str:
        """The tracking error, the beta and the largest active risk."""
        if self.benchmark is None:
            return "No benchmark was given."
        tracking_error = volatility_text(self.tracking_error, self.is_annual, 1)
        sentence = (
            f"Against {self.benchmark} the tracking error is {tracking_error} and the "
            f"beta {self.beta:.2f}"
        )
        if self.active_by_asset["active_risk_share"].isna().all():
            return f"{sentence}."
        largest = _largest(self.active_by_asset, self.active_by_group, "active risk")
        return f"{sentence}; {largest}"

    @property
    def _volatility_sentence(self) -> str:
        n_holdings = len(self.covariance)
        subject = "Your one holding" if n_holdings == 1 else f"Your {n_holdings:,} holdings"
        if self.left_out > _ROUNDS_AWAY:
            subject += f" with data ({1 - self.left_out:.0%} of the portfolio)"
        if max(abs(self.net - 1), abs(self.gross - 1)) > _ROUNDS_AWAY:
            capital = (
                f"a capital taken as {self.assumed_capital}" if self.assumed_capital else "capital"
            )
            whose = "in a book at" if self.left_out > _ROUNDS_AWAY else "at"
            subject += f", {whose} {self.net:.0%} net and {self.gross:.0%} gross of {capital},"
        verb = "has" if n_holdings == 1 else "have"
        past = self.whole_period.volatility
        beside = f", against {past:.1%} over the whole period" if self.is_forecast else ""
        volatility = volatility_text(self.volatility, self.is_annual, 1)
        period = " a year" if self.is_annual else ""
        return f"{subject} {verb} a volatility of {volatility}{period} {self.horizon}{beside}."

    @property
    def _bets_sentence(self) -> str:
        if len(self.covariance) == 1:
            return "That is one bet."
        if self.whole_period.hedged == 1:
            return "They hedge each other exactly, so there is no risk to divide."
        low, high = self.interval
        bets = f"{self.effective_bets:.1f} independent bets"
        if not np.isnan(low):
            bets += f" (95% interval {low:.1f} to {high:.1f})"
        largest = _largest(self.by_asset, self.by_group, "risk")
        return f"They amount to {bets}; {largest}"

    def to_frame(self) -> pd.DataFrame:
        """Each holding's share of the capital and of the risk."""
        return self.by_asset
