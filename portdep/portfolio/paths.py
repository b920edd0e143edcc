"""Today's book as it would have been measured on earlier dates, from the rows known by then."""

from collections.abc import Callable
from concurrent.futures import Executor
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
from portdep.forecasting.undenoised import Undenoised
from portdep.portfolio.benchmark import Benchmark, GivenBenchmark, with_benchmark
from portdep.portfolio.bets import count_bets
from portdep.portfolio.book import Book
from portdep.portfolio.diversification import risk_shares
from portdep.portfolio.model import RiskModel

_MONTHS = 12
# Each date costs a whole estimate. Past this many assets, only a month ago gets one. Earlier
# forecasts then leave out the denoising, and are scaled to agree with it on that date.
_MOST_IN_FULL = 150
# Past this many, a month ago is estimated like the rest, and all are scaled to agree with today.
_MOST_FOR_MONTH_AGO = 1000
# Scaling mends a bias of this many times. A larger one comes from a basket that is held against
# its members, and only the whole matrix of each date ties those together.
_MOST_BIAS = 1.15
# For figures of the whole period, which have no shortcut and move little.
_MONTHS_IF_SLOW = (12, 1)
_LEAST_COVERED = 0.98  # Of the gross weight. With less, an earlier figure is of another book.
_FIGURES = ["volatility", "tracking_error", "effective_bets"]

# The figures, and each holding's share of the risk. Both are empty if too much is unknown.
_Point = tuple[dict[str, float], dict[object, float]]
_Method = Callable[[RiskModel, Book, GivenBenchmark, int, int], _Point]


@dataclass(frozen=True)
class Paths:
    """A row per date, oldest first and ending today, with NaN where the book had too little data.

    Attributes
    ----------
    figures : DataFrame
        ``volatility``, ``tracking_error`` and ``effective_bets``.
    risk_shares : DataFrame
        A column per holding.
    is_month_ago_exact : bool
        Whether the row before the last is what a study that ended then would have given.
    """

    figures: pd.DataFrame
    risk_shares: pd.DataFrame
    is_month_ago_exact: bool = True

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


def _covered(book: Book, assets: pd.Index) -> "pd.Series[float]":
    weights = book.weights[assets.get_indexer(book.weights.index) >= 0]
    if weights.abs().sum() < _LEAST_COVERED * book.weights.abs().sum():
        raise InputError("Too little of the book has a history.")
    return weights


def _measured(model: RiskModel, book: Book) -> _Point:
    weights = _covered(book, model.assets)
    risk = model.risk(replace(book, weights=weights))
    shares = risk_shares(model.among(weights.index), weights.to_numpy())
    figures = {name: getattr(risk, name) for name in _FIGURES}
    return figures, dict(zip(weights.index, shares, strict=True))


def _in_full(
    model: RiskModel, book: Book, benchmark: GivenBenchmark, stop: int, seed: int
) -> _Point:
    return _measured(model.as_of(stop, benchmark, seed), book)


def _undenoised(
    model: RiskModel, benchmark: GivenBenchmark, stop: int
) -> tuple[Undenoised, pd.Index, Benchmark | None]:
    """The quick forecast of an earlier date, its assets, and the benchmark among those."""
    data, against = with_benchmark(model.universe, benchmark)
    memory = Memory(data.per_year)
    past = data.returns.iloc[:stop].tail(round(memory.rows(LONGEST)))
    past, set_aside = usable(past, MIN_OVERLAP)
    within = against.within(past.columns, set_aside) if against else None
    return Undenoised.of(past.to_numpy(), memory), past.columns, within


def _with_matrix(
    model: RiskModel, book: Book, benchmark: GivenBenchmark, stop: int, seed: int
) -> _Point:
    coming, assets, against = _undenoised(model, benchmark, stop)
    then = replace(model, assets=assets, covariance=coming.matrix(), benchmark=against)
    return _measured(then, book)


def _without_matrix(
    model: RiskModel, book: Book, benchmark: GivenBenchmark, stop: int, seed: int
) -> _Point:
    coming, assets, against = _undenoised(model, benchmark, stop)
    held = _covered(book, assets)
    weights = held.reindex(assets, fill_value=0.0).to_numpy()
    variance = coming.variance(weights)
    risks = np.abs(weights) * np.sqrt(coming.asset_variances())
    figures = {
        "volatility": float(model.annualised(variance)),
        "effective_bets": float(count_bets(risks.sum(), risks @ risks, variance)),
    }
    if against is not None:
        active = weights - against.weights.reindex(assets, fill_value=0.0).to_numpy()
        figures["tracking_error"] = float(model.annualised(coming.variance(active)))
    shares = weights * coming.with_book(weights) / (variance or np.nan)
    return figures, dict(zip(held.index, shares[assets.get_indexer(held.index)], strict=True))


def _point(
    method: _Method, model: RiskModel, book: Book, benchmark: GivenBenchmark, stop: int, seed: int
) -> _Point:
    try:
        return method(model, book, benchmark, stop, seed)
    except InputError:
        return {}, {}


def _corrections(exact: _Point, quick: _Point) -> dict[str, float]:
    """What each quick figure is multiplied by to give the exact one, where both have one."""
    return {
        name: exact[0][name] / figure
        for name, figure in quick[0].items()
        if figure > 0 and exact[0].get(name, 0) > 0
    }


def _anchored(
    measure: Callable[[list[tuple[_Method, int]]], list[_Point]],
    stops: list[int],
    exact: _Point | None,
    most_bets: int,
) -> list[_Point]:
    """The last date in full, and the others by the quick forecast, scaled to agree with it.

    `exact` is the last date's point, if that is known already.
    """
    quickly: list[tuple[_Method, int]] = [(_without_matrix, stop) for stop in stops]
    if exact is None:
        exact, *quick = measure([(_in_full, stops[-1]), *quickly])
    else:
        quick = measure(quickly)
    corrections = _corrections(exact, quick[-1])
    if any(not 1 / _MOST_BIAS < factor < _MOST_BIAS for factor in corrections.values()):
        quick = measure([(_with_matrix, stop) for stop in stops])
        corrections = _corrections(exact, quick[-1])
    for figures, _ in quick:
        for name in figures:
            figures[name] *= corrections.get(name, 1)
        if figures:
            figures["effective_bets"] = float(np.clip(figures["effective_bets"], 1, most_bets))
    return [*quick[:-1], exact]


def paths(
    model: RiskModel,
    book: Book,
    benchmark: GivenBenchmark,
    seed: int,
    executor: Executor | None = None,
) -> Paths:
    """Measure a book month by month over the last year. `model` is today's, of that benchmark."""

    def measure(dates: list[tuple[_Method, int]]) -> list[_Point]:
        tasks = [(method, model, book, benchmark, stop, seed) for method, stop in dates]
        return list(spread(_point, tasks, "Measuring earlier months", executor))

    is_small = len(model.assets) <= _MOST_IN_FULL
    is_quick = is_small or model.is_forecast
    stops = _stops(model.universe, list(range(_MONTHS, 0, -1) if is_quick else _MONTHS_IF_SLOW))
    index = model.universe.returns.index
    today = _measured(model, book)
    is_month_ago_exact = not model.is_forecast or len(model.assets) <= _MOST_FOR_MONTH_AGO
    if is_small or not model.is_forecast or not stops:
        rows = [*measure([(_in_full, stop) for stop in stops]), today]
    elif is_month_ago_exact:
        rows = [*_anchored(measure, stops, None, len(book.weights)), today]
    else:
        rows = _anchored(measure, [*stops, len(index)], today, len(book.weights))
    dates = index[np.array([*stops, len(index)]) - 1].rename("date")
    return Paths(
        pd.DataFrame([figures for figures, _ in rows], dates, _FIGURES, dtype=float),
        pd.DataFrame([shares for _, shares in rows], dates, book.weights.index, dtype=float),
        is_month_ago_exact,
    )
