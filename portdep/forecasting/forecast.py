"""The coming month's covariance."""

from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from portdep._core.arrays import MIN_OVERLAP, Seed, seed_of
from portdep._core.errors import InputError
from portdep._core.parallel import single_blas
from portdep._core.results import Result
from portdep._core.text import count, day, listing
from portdep._stats.moments import unit_diagonal
from portdep.data.checks import name_order, usable
from portdep.data.dataset import Dataset, Returns
from portdep.forecasting.baskets import with_baskets
from portdep.forecasting.correlation import LONGEST, devolatised, forecast_correlation
from portdep.forecasting.cost import require_affordable_forecast
from portdep.forecasting.memory import Memory
from portdep.forecasting.sums import deviations_of
from portdep.forecasting.volatility import first_loadings, forecast_volatilities

FEWEST_ROWS = 12  # With fewer, the volatilities come out far too low.
# Of each variance, and too little to show in a figure. With less, an optimiser bets many times its
# capital on the rounding that tells two copies of a price apart.
_RIDGE = 1e-5
_STOPPED_AFTER_MONTHS = 1  # No holiday is this long.


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Forecast(Result):
    """The forecast for the month after the last row.

    Attributes
    ----------
    covariance : DataFrame
        Per row of the returns, so not annualised. It is positive definite.
    correlation : DataFrame
        The same, with a unit diagonal.
    volatility, past_volatility : Series
        Annualised: the forecast, and that of each asset's whole history.
    date : label
        That of the last row.
    """

    covariance: pd.DataFrame
    correlation: pd.DataFrame
    volatility: "pd.Series[float]"
    past_volatility: "pd.Series[float]"
    date: object

    @property
    def summary(self) -> str:
        """The typical volatility and correlation, beside the past."""
        n = len(self.volatility)
        mean_correlation = (self.correlation.to_numpy().sum() - n) / (n * (n - 1))
        return (
            f"For the month after {day(self.date)}, the median volatility of the "
            f"{count(n, 'asset')} is {self.volatility.median():.1%} a year, against "
            f"{self.past_volatility.median():.1%} over the whole period, and their mean "
            f"correlation is {mean_correlation:.2f}."
        )

    def to_frame(self) -> pd.DataFrame:
        """Each asset's volatility, coming and past."""
        columns = {"volatility": self.volatility, "past_volatility": self.past_volatility}
        return pd.DataFrame(columns).rename_axis("asset")


def stopped(data: Dataset) -> "pd.Series[Any]":
    """The last row of each asset whose returns ended over a month before the data does."""
    present = data.returns.notna().to_numpy()
    rows_since = present[::-1].argmax(axis=0)
    has_stopped = rows_since > _STOPPED_AFTER_MONTHS * Memory(data.per_year).month
    last_rows = data.returns.index[len(present) - 1 - rows_since[has_stopped]]
    return pd.Series(last_rows, data.assets[has_stopped], dtype=object)


def stopped_text(last_rows: "pd.Series[Any]") -> str:
    """Assets with the dates on which their prices stopped."""
    return listing(f"{name} ({day(last)})" for name, last in last_rows.items())


def forecast(returns: Returns, *, rng: Seed = 0, executor: Executor | None = None) -> Forecast:
    """Forecast the covariance of the coming month. There is nothing to tune.

    Correlations are denoised over three windows, after each return is divided by its volatility
    at the time. The market's volatility and each asset's own are then forecast apart.

    Parameters
    ----------
    returns : DataFrame, ndarray or Dataset
        At least 12 daily, weekly or monthly rows. Rows without dates count as days. Gaps, young
        assets, twins and more assets than rows are all allowed.
    rng : int or Generator
        The seed of the denoiser's bootstraps.
    executor : concurrent.futures.Executor, optional
        Runs the three windows.

    Returns
    -------
    Forecast

    Examples
    --------
    >>> import portdep
    >>> returns = portdep.to_returns(portdep.sample_prices())
    >>> calm, crash = (forecast(returns[:day]).volatility["JPM"] for day in ["2019", "2020-03"])
    >>> bool(calm < 0.25 < 0.5 < crash)
    True
    """
    data = Dataset.of(returns)
    if len(data.returns) < FEWEST_ROWS:
        raise InputError(
            f"A forecast needs at least {FEWEST_ROWS} rows, and there are {len(data.returns)}."
        )
    memory = Memory(data.per_year)
    window = data.returns.iloc[-round(memory.rows(LONGEST)) :, name_order(data.assets)]
    window, set_aside = usable(window, min(MIN_OVERLAP, len(window)))
    if len(window) < len(data.returns):
        set_aside = {name: f"{why} since {day(window.index[0])}" for name, why in set_aside.items()}
    window = window.dropna(how="all")
    require_affordable_forecast(*window.shape, executor)
    deviations = deviations_of(window.to_numpy())
    scores = pd.DataFrame(devolatised(deviations, memory), window.index, window.columns)
    with single_blas:
        correlation, unattached = forecast_correlation(scores, memory, seed_of(rng), executor)
        columns = window.columns.get_indexer(correlation.columns)
        rows = np.flatnonzero(~np.isnan(deviations[:, columns]).all(axis=1))
        kept = np.ix_(rows, columns)
        loadings = first_loadings(correlation.to_numpy())
        volatilities = forecast_volatilities(
            deviations[kept], scores.to_numpy()[kept], loadings, memory
        )
        matrix = volatilities.covariance(correlation.to_numpy())
        matrix = with_baskets(matrix, deviations[kept], memory)
    matrix = (matrix + matrix.T) / 2 + _RIDGE * np.diag(matrix.diagonal())

    assets = data.assets[data.assets.isin(correlation.columns)]
    order = correlation.columns.get_indexer(assets)
    matrix = matrix[np.ix_(order, order)]
    notes = [
        f"The forecast rests on {count(len(window), data.row_name)}, {day(window.index[0])} to "
        f"{day(window.index[-1])}, and most on the latest."
    ]
    last_rows = stopped(data.select(assets))
    if len(last_rows):
        notes.append(f"Prices have stopped, so the forecast is stale: {stopped_text(last_rows)}.")
    return Forecast(
        covariance=pd.DataFrame(matrix, assets, assets, copy=False),
        correlation=pd.DataFrame(unit_diagonal(matrix).clip(-1, 1), assets, assets, copy=False),
        volatility=pd.Series(np.sqrt(matrix.diagonal() * data.per_year), assets, name="volatility"),
        past_volatility=data.returns[assets].std() * np.sqrt(data.per_year),
        date=data.returns.index[-1],
        set_aside=set_aside | unattached,
        notes=[*notes, *data.notes],
    )
