"""How the forecast has done on a book, and the range that this gives for the coming month."""

from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import gammaincinv, ndtri

from portdep._core.arrays import Floats
from portdep._core.parallel import spread
from portdep._core.results import Result
from portdep._core.text import count
from portdep.data.dataset import Dataset
from portdep.data.timeline import columns_of
from portdep.forecasting.correlation import LONGEST
from portdep.forecasting.forecast import FEWEST_ROWS
from portdep.forecasting.memory import Memory
from portdep.forecasting.sums import Sums
from portdep.forecasting.undenoised import Undenoised

LEVEL = 0.9
_FIRST_AFTER = 126  # Days of history before the first forecast that is scored.
_MOST_MONTHS = 240
_MOST_CELLS = 30_000  # Months times holdings, which bounds the time. 500 holdings get five years.
_FEWEST_SCORED = 4  # Rows. One monthly return shows no volatility, so half a year is scored then.
_SCORED_IF_COARSE = 6
_LEAST_COVERED = 0.8  # A month is scored if this share of the gross weight has a history.

# Until a book has a record of its own, the range rests on a prior that counts as this many months:
# the sampling error of a month's volatility, times a lognormal error of the forecast as on stocks.
_PRIOR_MONTHS = 24
_PRIOR_LOG_ERROR = 0.3
_PRIOR_POINTS = 40


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class TrackRecord(Result):
    """Past forecasts of today's book, each from the rows before it, against what followed.

    Attributes
    ----------
    table : DataFrame
        By the last row before each month: the ``forecast`` volatility, the ``realised`` one, and
        the ``low`` and ``high`` ends of the range that earlier months gave. All are annualised.
    range : (float, float)
        The range for the coming month's realised volatility.
    level : float
        The share of months in which a range is meant to hold.
    stretch : str
        What is scored: "month", or on monthly or coarser rows such as "6 months".
    """

    table: pd.DataFrame
    range: tuple[float, float]
    level: float
    stretch: str
    caveat: str = ""

    @property
    def held(self) -> float:
        """The share of past months in which the range held."""
        table = self.table
        return float(table["realised"].between(table["low"], table["high"]).mean())

    @property
    def miss(self) -> float:
        """The median error of the forecast, as a share of the realised volatility."""
        return float((self.table["forecast"] / self.table["realised"] - 1).abs().median())

    @property
    def summary(self) -> str:
        """The range, and how often such ranges have held."""
        low, high = self.range
        is_month = self.stretch == "month"
        subject = (
            "Next month's volatility" if is_month else f"Over the next {self.stretch}, volatility"
        )
        past = count(len(self.table), "past month" if is_month else "past period")
        claim = (
            f"{subject} should be between {low:.1%} and {high:.1%} a year, "
            f"{10 * self.level:g} times in 10."
        )
        if self.table.empty:
            return f"{claim} The history is too short to check that on this book.{self.caveat}"
        return (
            f"{claim} On this book such ranges held in {self.held:.0%} of "
            f"{past}, and the forecast's median miss was "
            f"{self.miss:.0%}.{self.caveat}"
        )

    def to_frame(self) -> pd.DataFrame:
        """The months."""
        return self.table


def _month(
    values: Floats, stop: int, month: int, weights: Floats, memory: Memory
) -> tuple[float, float]:
    """The forecast and realised variance of the holdings that had a history, or NaN if too few."""
    past = values[max(stop - round(memory.rows(LONGEST)), 0) : stop]
    future = values[stop : stop + month]
    sums = Sums.of(past)
    varies = np.fmax.reduce(past) > np.fmin.reduce(past)
    known = (sums.weights >= FEWEST_ROWS) & varies & (np.isnan(future).mean(axis=0) < 0.5)
    if np.abs(weights[known]).sum() < _LEAST_COVERED * np.abs(weights).sum():
        return np.nan, np.nan
    surprises = future[:, known] - sums.mean[known]
    realised = np.mean(np.square(np.nan_to_num(surprises) @ weights[known]))
    coming = Undenoised.of(columns_of(past, np.flatnonzero(known)), memory)
    return coming.variance(weights[known]), float(realised)


def _ratio_range(ratios: Floats, rows_per_month: int) -> tuple[float, float]:
    """Quantiles of realised over forecast volatility: of the past months, and of the prior."""
    grid = (np.arange(_PRIOR_POINTS) + 0.5) / _PRIOR_POINTS
    sampling = np.sqrt(2 * gammaincinv(rows_per_month / 2, grid) / rows_per_month)
    error = np.exp(_PRIOR_LOG_ERROR * ndtri(grid) - _PRIOR_LOG_ERROR**2)
    prior = np.outer(sampling, error).ravel()
    weights = np.r_[np.ones(len(ratios)), np.full(len(prior), _PRIOR_MONTHS / len(prior))]
    tail = (1 - LEVEL) / 2
    points = np.r_[ratios, prior]
    low, high = np.quantile(points, [tail, 1 - tail], weights=weights, method="inverted_cdf")
    return float(low), float(high)


def walked_forward(
    holdings: Dataset, weights: Floats, volatility: float, executor: Executor | None
) -> TrackRecord:
    """Walk a book forward month by month, and put a range about today's forecast `volatility`."""
    values = np.array(holdings.returns, order="C")
    memory = Memory(holdings.per_year)
    is_coarse = memory.month < _FEWEST_SCORED
    month = _SCORED_IF_COARSE if is_coarse else memory.month
    n_months = min(_MOST_MONTHS, max(_MOST_CELLS // len(weights), _PRIOR_MONTHS))
    latest_first = np.arange(len(values) - month, memory.rows(_FIRST_AFTER), -month, dtype=int)
    stops = latest_first[:n_months][::-1]
    tasks = [(values, stop, month, weights, memory) for stop in stops]
    months = spread(_month, tasks, "Checking past forecasts", executor)
    variances = np.reshape(list(months), (-1, 2))
    dates = holdings.returns.index[stops - 1].rename("date")
    table = pd.DataFrame(np.sqrt(variances * holdings.per_year), dates, ["forecast", "realised"])
    table = table[table["forecast"] > 0]
    ratios = (table["realised"] / table["forecast"]).to_numpy()
    ranges = np.array([_ratio_range(ratios[:past], month) for past in range(len(ratios) + 1)])
    low, high = volatility * ranges[-1]
    return TrackRecord(
        table=table.assign(
            low=table["forecast"] * ranges[:-1, 0], high=table["forecast"] * ranges[:-1, 1]
        ),
        range=(float(low), float(high)),
        level=LEVEL,
        stretch=count(month, holdings.row_name) if is_coarse else "month",
        notes=[
            "Past forecasts are of today's weights, each from the holdings' rows before it and "
            "without the denoising step."
        ],
    )
