"""Normalised HSIC on a tile of pairs. Without gaps, they are block norms of one matrix product."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from portdep._core.arrays import Bools, Floats, Ints
from portdep.dependence.gaussian import features, in_bandwidths
from portdep.dependence.hsic_gapped import Interpolated
from portdep.dependence.tiles import Block, Statistic

# Each cohort of a block makes the other block's assets find new features. Past this many,
# interpolation is cheaper.
_FEW_COHORTS = 3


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


@dataclass(frozen=True)
class _Cohort:
    """Assets with the same gaps."""

    members: Ints
    series: Floats
    days: Bools
    whole: _Stack | None  # Their features on those days, if they are likely to be needed.

    def on(self, days: Bools, chosen: Bools) -> _Stack:
        """The bandwidth belongs to the overlap too, so a shorter one needs new features."""
        if self.whole and chosen.all() and np.array_equal(days, self.days):
            return self.whole
        return _Stack.of(self.series[chosen][:, days])


class _Assets:
    """A block, in cohorts."""

    def __init__(self, series: Floats) -> None:
        by_gaps = defaultdict(list)
        for asset, missing in enumerate(np.isnan(series)):
            by_gaps[missing.tobytes()].append(asset)
        self.has_few_cohorts = len(by_gaps) <= _FEW_COHORTS
        self.cohorts = []
        for members in by_gaps.values():
            rows = series[members]
            days = ~np.isnan(rows[0])
            with np.errstate(invalid="ignore"):  # A constant has no HSIC to be scaled by.
                whole = _Stack.of(rows[:, days]) if self.has_few_cohorts else None
            self.cohorts.append(_Cohort(np.array(members), rows, days, whole))
        self._series = series
        self._interpolated = None if self.has_few_cohorts else Interpolated.of(series)

    def interpolated(self) -> Interpolated:
        # Two threads may both compute it, which costs only time.
        self._interpolated = self._interpolated or Interpolated.of(self._series)
        return self._interpolated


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
        """By interpolation if there are many overlaps, and any other pairs by cohorts."""
        if x.data.has_few_cohorts and y.data.has_few_cohorts:
            values = np.full(n.shape, np.nan)
        else:
            values = x.data.interpolated().against(y.data.interpolated(), same)
            if same:
                values = np.fmax(values, values.T)
        waiting = np.isnan(values) & (n >= self.min_overlap)
        for place, a in enumerate(x.data.cohorts):
            if waiting[a.members].any():
                for b in y.data.cohorts[place if same else 0 :]:
                    _fill_cohorts(a, b, waiting, values)
        return np.where(np.isnan(values), values.T, values) if same else values


def _fill_cohorts(a: _Cohort, b: _Cohort, waiting: Bools, values: Floats) -> None:
    """The `waiting` pairs between two cohorts, as one product of features on their overlap."""
    pairs = waiting[a.members][:, b.members]
    if pairs.any():
        rows = np.asarray(pairs.any(axis=1))
        columns = np.asarray(pairs.any(axis=0))
        days = a.days & b.days
        block = np.ix_(a.members[rows], b.members[columns])
        values[block] = a.on(days, rows).against(b.on(days, columns))
