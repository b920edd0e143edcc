"""Spearman, Kendall, mutual information and tail dependence on a tile of pairs."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from portdep._core.arrays import Floats
from portdep.dependence import rank_kernels as kernels
from portdep.dependence.rank_kernels import Sorted
from portdep.dependence.tiles import Block, Statistic, ascending

_KINDS = {
    "spearman": kernels.SPEARMAN,
    "kendall": kernels.KENDALL,
    "information": kernels.INFORMATION,
    "tail": kernels.TAIL,
}


class Prepared(NamedTuple):
    """A sorted block. With no gaps, two of the statistics are dot products of `features`."""

    sorted: Sorted
    features: Floats | None


@dataclass(frozen=True)
class RankStatistic(Statistic[Prepared]):
    """One of `_KINDS`."""

    kind: str

    def block_size(self, n_days: int) -> int:
        """Some tens of milliseconds a tile."""
        return int(np.clip(2500 / np.sqrt(n_days), 4, 128))

    def prepare(self, series: Floats) -> Prepared:
        """Sort each asset."""
        present = ~np.isnan(series)
        block = Sorted(
            days=ascending(series).astype(np.uint32),
            run_ends=np.empty(series.shape, np.int32),
            counts=present.sum(axis=1),
            present=present,
        )
        kernels.find_runs(series, block)
        if self.kind in ("spearman", "tail") and present.all():
            features = np.empty(series.shape)
            kernels.rank_features(block, self.kind == "tail", features)
            return Prepared(block, features)
        return Prepared(block, None)

    def tile(self, x: Block[Prepared], y: Block[Prepared], n: Floats, same: bool) -> Floats:
        """The statistic on each pair's overlap."""
        if x.data.features is not None and y.data.features is not None:
            return x.data.features @ y.data.features.T
        values = np.full(n.shape, np.nan)
        kernels.rank_tile(x.data.sorted, y.data.sorted, n, _KINDS[self.kind], same, values)
        return values
