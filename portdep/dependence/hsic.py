"""Normalised HSIC on a tile of pairs. Without gaps, they are block norms of one matrix product."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from portdep._core.arrays import Bools, Floats, Ints
from portdep.dependence.gaussian import features, in_bandwidths
from portdep.dependence.hsic_gapped import Interpolated
from portdep.dependence.tiles import Block, Statistic


@dataclass(frozen=True)
class _Stack:
    """The features of some assets on the same days, one under another, each with an HSIC of 1."""

    rows: Floats
    starts: Ints  # The first row of each asset.

    @classmethod
    def of(cls, series: Floats) -> "_Stack":
        parts = [features(in_bandwidths(one[:, None])) for one in series]
        rows = np.concatenate([part / np.linalg.norm(part @ part.T) ** 0.5 for part in parts])
        return cls(rows, np.cumsum([0] + [len(part) for part in parts[:-1]]))

    def against(self, other: "_Stack") -> Floats:
        squares = np.square(self.rows @ other.rows.T)
        return np.add.reduceat(np.add.reduceat(squares, self.starts, axis=0), other.starts, axis=1)


def _cohorts(series: Floats) -> list[Ints]:
    """The sets of assets with the same gaps."""
    by_gaps = defaultdict(list)
    for asset, missing in enumerate(np.isnan(series)):
        by_gaps[missing.tobytes()].append(asset)
    return [np.array(members) for members in by_gaps.values()]


class _Assets:
    """A block, prepared for others with the same days, or else for any overlap."""

    def __init__(self, series: Floats) -> None:
        self.series = series
        self.cohorts = _cohorts(series)
        self.days: Bools = ~np.isnan(series[0])
        self.stack = None
        self._interpolated = None
        if len(self.cohorts) == 1:
            with np.errstate(invalid="ignore"):  # A constant has no HSIC to be scaled by.
                self.stack = _Stack.of(series[:, self.days])
        else:
            self._interpolated = Interpolated.of(series)

    @cached_property
    def interpolated(self) -> Interpolated:
        return self._interpolated or Interpolated.of(self.series)


@dataclass(frozen=True)
class Hsic(Statistic[_Assets]):
    """HSIC(x, y) / √(HSIC(x, x) · HSIC(y, y)), with Gaussian kernels."""

    min_overlap: int = 1

    def from_overlap(self, min_overlap: int) -> "Hsic":
        """Shorter overlaps are not factored again."""
        return Hsic(min_overlap)

    def block_size(self, n_days: int) -> int:
        """Some tens of milliseconds a tile."""
        return int(np.clip(1200 / np.sqrt(n_days), 2, 48))

    def prepare(self, series: Floats) -> _Assets:
        """Factor each asset's kernel on its own days."""
        return _Assets(series)

    def tile(self, x: Block[_Assets], y: Block[_Assets], n: Floats, same: bool) -> Floats:
        """One matrix product, and one more for each overlap that changes a bandwidth by much."""
        if x.data.stack and y.data.stack and np.array_equal(x.data.days, y.data.days):
            return x.data.stack.against(y.data.stack)
        values = x.data.interpolated.against(y.data.interpolated, same)
        waiting = np.isnan(values) & (n >= self.min_overlap)
        if same:
            waiting = np.triu(waiting, 1)
        if waiting.any():
            _factor_again(x, y, waiting, values)
        return values


def _factor_again(x: Block[_Assets], y: Block[_Assets], waiting: Bools, values: Floats) -> None:
    """Fill in the `waiting` pairs from features on their overlaps, two cohorts at a time."""
    x_cohorts = [cohort for cohort in x.data.cohorts if waiting[cohort].any()]
    for x_cohort, y_cohort in product(x_cohorts, y.data.cohorts):
        pairs = waiting[x_cohort][:, y_cohort]
        if pairs.any():
            rows = x_cohort[pairs.any(axis=1)]
            columns = y_cohort[pairs.any(axis=0)]
            days = x.present[rows[0]] & y.present[columns[0]]
            x_stack = _Stack.of(x.data.series[rows][:, days])
            y_stack = _Stack.of(y.data.series[columns][:, days])
            values[np.ix_(rows, columns)] = x_stack.against(y_stack)
