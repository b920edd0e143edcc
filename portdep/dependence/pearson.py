"""Pearson correlation on a tile of pairs, as matrix products."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from portdep._core.arrays import Floats
from portdep._stats.moments import centred
from portdep.dependence.tiles import Block, Statistic, checked_correlation


def overlap_sums(x: Floats, other: Block[Any]) -> tuple[Floats, Floats]:
    """Σx and Σx² over the days that each asset of `other` has. Gaps in `x` are zeros."""
    if other.complete:
        return x.sum(axis=1)[:, None], np.einsum("it,it->i", x, x)[:, None]
    present = other.present.T.astype(float)
    return x @ present, np.square(x) @ present


@dataclass(frozen=True)
class Pearson(Statistic[Floats]):
    """The signed linear correlation."""

    def block_size(self, n_days: int) -> int:
        """Large enough for BLAS to run at full speed."""
        return 256

    def prepare(self, series: Floats) -> Floats:
        """Centre each asset, scale it into range and turn its gaps into zeros."""
        deviations = centred(series.T).T
        spans = np.ptp(deviations, axis=1, keepdims=True)
        deviations /= np.where(spans > 0, spans, 1.0)
        return deviations

    def tile(self, x: Block[Floats], y: Block[Floats], n: Floats, same: bool) -> Floats:
        """(Σxy − ΣxΣy/n) over the root of the two variances."""
        sum_x, squares_x = overlap_sums(x.data, y)
        by_y = (sum_x, squares_x) if same else overlap_sums(y.data, x)
        sum_y, squares_y = (sums.T for sums in by_y)
        return checked_correlation(
            x.data @ y.data.T - sum_x * sum_y / n,
            (squares_x - sum_x**2 / n, squares_x),
            (squares_y - sum_y**2 / n, squares_y),
        )
