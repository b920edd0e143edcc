"""Today's book as it would have been measured on earlier dates, from the rows known by then."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from portdep._core.arrays import MIN_OVERLAP
from portdep._core.errors import InputError
from portdep._core.parallel import spread
from portdep.data.checks import usable
from portdep.data.dataset import Dataset
from portdep.data.period import months_before
from portdep.forecasting.correlation import LONGEST
from portdep.forecasting.memory import Memory
from portdep.forecasting.undenoised import undenoised_covariance
from portdep.portfolio.benchmark import GivenBenchmark, with_benchmark
from portdep.portfolio.book import Book
from portdep.portfolio.diversification import risk_shares
from portdep.portfolio.model import RiskModel

_MONTHS = 12
# Each date costs a whole estimate: about 0.1 s for 60 assets, and 1.5 s for 500. Past this many,
# only a month ago gets one. Earlier forecasts then leave out the denoising.
_MOST_IN_FULL = 150
_MONTHS_IF_SLOW = (
    12,
    1,
)  # For figures of the whole period, which have no shortcut and move little.
_LEAST_COVERED = 0.98  # Of the gross weight. With less, an earlier figure is of another book.
_FIGURES = ["volatility", "tracking_error", "effective_bets"]


@dataclass(frozen=True)
class Paths:
    """A row per date, oldest first and ending today, with NaN where the book had too little data.

    Attributes
    ----------
    figures : DataFrame
        ``volatility``, ``tracking_error`` and ``effective_bets``.
    risk_shares : DataFrame
        A column per holding.
    """

    figures: pd.DataFrame
    risk_shares: pd.DataFrame

    @property
    def has_month_ago(self) -> bool:
        """Whether the row before the last has figures."""
        return bool(len(self.figures) > 1 and self.figures["volatility"].notna().iloc[-2])


def _stops(data: Dataset, months: list[int]) -> list[int]:
    """How many rows were known so many months ago. Too few to measure are left out."""
    index = data.returns.index
    if isinstance(index, pd.DatetimeIndex):
        days = [pd.Timestamp(months_before(index[-1].date(), n)) for n in months]
        stops = [int((index.tz_localize(None).normalize() <= day).sum()) for day in days]
    else:
        stops = [len(index) - n * Memory(data.per_year).month for n in months]
    return [stop for stop in dict.fromkeys(stops) if MIN_OVERLAP <= stop < len(index)]


def _in_full(model: RiskModel, benchmark: GivenBenchmark, stop: int, seed: int) -> RiskModel:
    returns = model.universe.returns
    if isinstance(benchmark, pd.Series | pd.DataFrame) and benchmark.index.equals(returns.index):
        benchmark = benchmark.iloc[:stop]
    return RiskModel.of(Dataset(returns.iloc[:stop], []), benchmark, model.method, seed)


def _undenoised(model: RiskModel, benchmark: GivenBenchmark, stop: int, seed: int) -> RiskModel:
    """A model of which only the covariance and the benchmark are of the earlier date."""
    data, against = with_benchmark(model.universe, benchmark)
    memory = Memory(data.per_year)
    past = data.returns.iloc[:stop].tail(round(memory.rows(LONGEST)))
    past, set_aside = usable(past, MIN_OVERLAP)
    return replace(
        model,
        assets=past.columns,
        covariance=undenoised_covariance(past.to_numpy(), memory),
        benchmark=against.within(past.columns, set_aside) if against else None,
    )


def _measured(model: RiskModel, book: Book) -> tuple[dict[str, float], dict[object, float]]:
    """The figures, and each holding's share of the risk. Both are empty if too much is unknown."""
    weights = book.weights[book.weights.index.isin(model.assets)]
    if weights.abs().sum() < _LEAST_COVERED * book.weights.abs().sum():
        return {}, {}
    risk = model.risk(replace(book, weights=weights))
    shares = risk_shares(model.among(weights.index), weights.to_numpy())
    figures = {name: getattr(risk, name) for name in _FIGURES}
    return figures, dict(zip(weights.index, shares, strict=True))


def _as_of(
    model: RiskModel, book: Book, benchmark: GivenBenchmark, stop: int, seed: int, in_full: bool
) -> tuple[dict[str, float], dict[object, float]]:
    estimate = _in_full if in_full else _undenoised
    try:
        return _measured(estimate(model, benchmark, stop, seed), book)
    except InputError:
        return {}, {}


def paths(model: RiskModel, book: Book, benchmark: GivenBenchmark, seed: int) -> Paths:
    """Measure a book month by month over the last year. `model` is today's, of that benchmark."""
    is_small = len(model.assets) <= _MOST_IN_FULL
    is_quick = is_small or model.is_forecast
    stops = _stops(model.universe, list(range(_MONTHS, 0, -1) if is_quick else _MONTHS_IF_SLOW))
    is_in_full = is_small or not model.is_forecast
    tasks = [
        (model, book, benchmark, stop, seed, is_in_full or stop == stops[-1]) for stop in stops
    ]
    rows = [*spread(_as_of, tasks, "Measuring earlier months"), _measured(model, book)]
    index = model.universe.returns.index
    dates = index[np.array([*stops, len(index)]) - 1].rename("date")
    return Paths(
        pd.DataFrame([figures for figures, _ in rows], dates, _FIGURES, dtype=float),
        pd.DataFrame([shares for _, shares in rows], dates, book.weights.index, dtype=float),
    )
