"""Which rows and assets each fold and replica of a comparison of denoisers gets."""

from collections.abc import Hashable
from dataclasses import dataclass
from math import ceil

import numpy as np
import pandas as pd

from portdep._core.arrays import MIN_OVERLAP, Floats, Ints
from portdep._core.errors import InputError
from portdep._stats.walking import Fold, fold_lengths, walk_forward
from portdep.data.frequency import periods_per_year
from portdep.data.ragged import Coverage, in_one_layout
from portdep.data.timeline import Timeline, columns_of, complete_assets
from portdep.denoising.folds import Window
from portdep.denoising.sample import Sample

_MOST_REPLICAS = 20  # Every pair of them is compared, so the cost grows with their square.
_KEPT_BYTES = 2**31  # Every method's matrix on every replica is kept until the end.
_COPY_CORRELATION = 1 - 1e-5  # Just short of 1, since a copy's prices may be rounded differently.


def _lengths(
    timeline: Timeline, per_year: float, window: int | None, hold: int | None
) -> tuple[int, int]:
    """The rows in a fit and after it. The defaults give way to many short histories."""
    shape = timeline.usual_shape
    if window is None:
        usual = sum(fold_lengths(shape, per_year, None, hold))
        affordable = timeline.affordable(usual)
        if affordable < usual:
            # A default hold is at most half a window. Whole halves and quarters, as by default.
            longest = 2 * affordable // 3 if hold is None else affordable - hold
            window = max(longest // 4 * 4, 4)
    return fold_lengths(shape, per_year, window, hold)


def without_copies(timeline: Timeline, window: int) -> Timeline:
    """Set aside an asset that copies another for a whole window, as share classes do at first.

    Every KL figure would measure that one pair, and nothing else.
    """
    if window < MIN_OVERLAP:
        return timeline
    values = timeline.returns.to_numpy()
    assets = timeline.returns.columns
    copies: dict[Hashable, str] = {}
    # Backwards, so that the earliest window and the first asset in it name the original.
    for fold in reversed(walk_forward(len(values), window, window // 2)):
        complete = complete_assets(values[fold.fit])
        correlation = Sample(columns_of(values[fold.fit], complete)).correlation
        is_copy = np.triu(correlation > _COPY_CORRELATION, 1)
        for original, copy in complete[np.argwhere(is_copy)[::-1]]:
            copies[assets[copy]] = f"a copy of {assets[original]} for a whole window"
    return timeline.without(copies) if len(assets) - len(copies) >= 2 else timeline


def replicas_in_memory(n_denoisers: int, n_assets: int) -> int:
    """As many as fit in memory, but at least the two that make a pair."""
    bytes_each = n_denoisers * n_assets**2 * np.dtype(float).itemsize
    return max(_KEPT_BYTES // bytes_each, 2)


def _folds(values: Floats, window: int, hold: int) -> list[tuple[Fold, Ints]]:
    """The folds that two or more assets have in full, with those assets."""
    folds = []
    for fold in walk_forward(len(values), window, hold):
        assets = complete_assets(values[fold.fit.start : fold.test.stop])
        if len(assets) >= 2:
            folds.append((fold, assets))
    return folds


def _disjoint(folds: list[tuple[Fold, Ints]], most: int) -> tuple[list[Fold], Ints]:
    """Evenly spaced folds whose windows share no row, from the latest back, and their assets.

    They go back as far as gives the most cells, since each older window may lack more assets.
    """
    disjoint: list[Fold] = []
    shared: list[Ints] = []
    for fold, assets in reversed(folds):
        if not disjoint or fold.fit.stop <= disjoint[-1].fit.start:
            common = np.intersect1d(assets, shared[-1]) if shared else assets
            if len(common) >= 2:
                disjoint.append(fold)
                shared.append(common)
    if len(disjoint) < 2:
        raise InputError("No two assets have two whole windows in common. Shorten the window.")
    cells = [n_windows * len(assets) for n_windows, assets in enumerate(shared, 1)]
    n_windows = 2 + int(np.argmax(cells[1:]))
    return disjoint[: n_windows : ceil(n_windows / most)], shared[n_windows - 1]


@dataclass(frozen=True)
class Stretch:
    """A fold and its assets. If it is a replica, `shared` has those that every replica has."""

    fold: Fold
    assets: Ints
    shared: Ints | None

    def window(self, rows: pd.DataFrame) -> Window:
        """Its part of a plan's rows. That is copied only now, since stretches overlap."""
        values = rows.to_numpy()
        before = columns_of(values[self.fold.fit], self.assets)
        after = columns_of(values[self.fold.test], self.assets)
        dates = rows.index[self.fold.fit]
        frame = pd.DataFrame(before, dates, rows.columns[self.assets], copy=False)
        return Window(frame, after, self.assets, rows.shape[1], self.shared)


@dataclass(frozen=True)
class Plan:
    """The windows of a walk forward, oldest first, and what they cover."""

    rows: pd.DataFrame
    stretches: list[Stretch]
    first_held_out: pd.Index
    window: int
    hold: int
    per_year: float
    coverage: Coverage
    set_aside: dict[Hashable, str]

    @classmethod
    def of(
        cls,
        timeline: Timeline,
        *,
        window: int | None,
        hold: int | None,
        n_denoisers: int,
        with_replicas: bool,
    ) -> "Plan":
        """Give each fold the assets that have all of its rows, to fit on and to score on."""
        per_year = periods_per_year(timeline.returns.index)
        window, hold = _lengths(timeline, per_year, window, hold)
        timeline = without_copies(timeline, window)
        rows = timeline.returns
        values = rows.to_numpy()

        folds = _folds(values, window, hold)
        scored = [(fold, assets) for fold, assets in folds if fold.test.start < len(rows)]
        if len(scored) < 2:
            raise InputError(
                f"Too few assets have the {window + hold:,} rows with no gap that a fold needs. "
                "Shorten the window."
            )
        tests = [fold.test for fold, _ in scored]
        asset_sets = [assets for _, assets in scored]
        coverage, set_aside = timeline.used(asset_sets, window + hold, tests[-1].stop)
        used = np.flatnonzero(rows.columns.isin(coverage.assets))
        folds = [(fold, np.intersect1d(assets, used)) for fold, assets in folds]

        most = min(replicas_in_memory(n_denoisers, len(used)), _MOST_REPLICAS)
        disjoint, shared = _disjoint(folds, most) if with_replicas else ([], used)
        stretches = [
            Stretch(
                fold,
                np.searchsorted(used, assets),
                np.searchsorted(assets, shared) if fold in disjoint else None,
            )
            for fold, assets in folds
            if fold.test.start < len(rows) or fold in disjoint
        ]
        first_held_out = rows.index[[test.start for test in tests]]
        rows = in_one_layout(rows.iloc[:, used])
        return cls(rows, stretches, first_held_out, window, hold, per_year, coverage, set_aside)

    @property
    def shapes(self) -> list[tuple[int, int]]:
        """The rows and assets of each fit."""
        return [(self.window, len(stretch.assets)) for stretch in self.stretches]

    @property
    def scored_sizes(self) -> list[int]:
        """The number of assets in each fit that has rows after it."""
        n_rows = len(self.rows)
        return [len(one.assets) for one in self.stretches if one.fold.test.start < n_rows]
