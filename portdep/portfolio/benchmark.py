"""A benchmark as weights on assets. A series of returns becomes one more asset."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import pandas as pd

from portdep._core.errors import InputError
from portdep._core.text import listing
from portdep.data.dataset import Dataset
from portdep.data.given import GivenMatrix
from portdep.data.joining import as_outside_returns, on_rows_of
from portdep.data.names import matched
from portdep.portfolio.book import Book

GivenBenchmark: TypeAlias = "str | pd.Series[Any] | pd.DataFrame | Mapping[Any, float] | None"

_LEAST_COVERED = 0.5  # With prices for less of a benchmark, the rest cannot stand in for it.
_NAME = "the benchmark"


@dataclass(frozen=True)
class Benchmark:
    """What a book is measured against.

    Attributes
    ----------
    weights : Series
        On the assets of the returns that `with_benchmark` gives.
    """

    name: str
    weights: "pd.Series[float]"

    @classmethod
    def of_asset(cls, name: Any) -> "Benchmark":
        """All in one asset."""
        return cls(str(name), pd.Series(1.0, [name]))

    def within(self, assets: pd.Index, set_aside: Mapping[Any, str]) -> "Benchmark":
        """On the assets that can be measured. They stand in for the rest, as its name then says."""
        kept = self.weights[self.weights.index.isin(assets)]
        covered = float(kept.abs().sum() / self.weights.abs().sum())
        if covered < _LEAST_COVERED:
            missing = self.weights.index.drop(kept.index)
            reasons = listing(f"{name} ({set_aside.get(name, 'no prices')})" for name in missing)
            raise InputError(f"Too much of the benchmark cannot be measured: {reasons}.")
        name = (
            self.name if round(covered, 2) == 1 else f"the {covered:.0%} of {self.name} with prices"
        )
        return Benchmark(name, kept / covered)


def _is_series(given: Any, data: Dataset) -> bool:
    if not isinstance(given, pd.Series | pd.DataFrame):
        return False
    is_dated = isinstance(given.index, pd.DatetimeIndex | pd.PeriodIndex)
    if isinstance(data, GivenMatrix):
        return is_dated
    return is_dated or given.index.equals(data.returns.index)


def _with_series(data: Dataset, given: Any) -> tuple[Dataset, Benchmark]:
    series = as_outside_returns(given, _NAME)
    if series.shape[1] != 1:
        raise InputError(f"A benchmark is one series of returns, not {listing(series.columns)}.")
    column = on_rows_of(data.returns, series, "benchmark").iloc[:, 0]
    name = column.name
    if name in data.assets:
        if column.equals(data.returns[name]):
            return data, Benchmark.of_asset(name)
        name = f"{name} (benchmark)"
    returns = pd.concat([data.returns, column.to_frame(name)], axis=1)
    return Dataset(returns, data.notes), Benchmark.of_asset(name)


def _fully_invested(weights: "pd.Series[float]") -> Benchmark:
    """An index holds no cash unless it lists some, so a short list is of its largest members."""
    listed = float(weights.sum())
    if (weights < 0).any() or round(listed, 2) >= 1:
        return Benchmark(_NAME, weights)
    if listed < _LEAST_COVERED:
        raise InputError(
            f"The benchmark's weights add up to {listed:.0%}. List the rest of it, as holdings or "
            "as cash, or scale them to 100%."
        )
    return Benchmark(f"the {listed:.0%} of {_NAME} that is listed", weights / listed)


def with_benchmark(data: Dataset, given: GivenBenchmark) -> tuple[Dataset, Benchmark | None]:
    """The returns with any that the benchmark brings, and the benchmark on those."""
    if given is None:
        return data, None
    if _is_series(given, data):
        return _with_series(data, given)
    if isinstance(given, pd.Series | pd.DataFrame | Mapping):
        book = Book.of(data, given)
        weights = pd.concat([book.weights, book.uncovered]) if book.left_out else book.weights
        return data, Benchmark(_NAME, weights) if len(book.cash) else _fully_invested(weights)
    found, _ = matched(pd.Series(1.0, [given]), data.assets)
    if found.empty:
        raise InputError(
            f"The benchmark {given} is not among the assets, which are {listing(data.assets)}. "
            "Add its prices, or give its returns."
        )
    return data, Benchmark.of_asset(found.index[0])
