"""Squared distance correlation on a tile of pairs: exact, in O(T log T) a pair.

For a series centred on its median, let k(s, t) be the smaller of |x_s| and |x_t| when they have the
same sign, and zero otherwise. Then |x_s − x_t| = |x_s| + |x_t| − 2k(s, t), and double centring
removes the first two terms, so distance covariance is the centred product of k with y's matrix l.
This form has three uses:

- Days on opposite sides of either median never meet, which halves the ranks in a tree.
- Every sum has only positive terms, so offsets and outliers cancel nothing.
- A zero meets no other day, so a missing value is simply a zero.

Σ k·l comes from a tree over y's ranks, and from visiting the pairs inside each of its leaves.
"""

from dataclasses import dataclass
from math import ceil

import numpy as np

from portdep._core.arrays import Floats, Ints
from portdep.dependence import dcor_kernels as kernels
from portdep.dependence.dcor_kernels import LANES, Overlap, Ranked
from portdep.dependence.dcor_tree import LARGEST_LEAF, forest, leaf_paths, leaves_per_side
from portdep.dependence.simd import aligned_zeros
from portdep.dependence.tiles import Block, Statistic, ascending, checked_correlation


def _leaf_memory() -> Floats:
    """Room for one leaf, and for the four rows of zeros that pad its last step."""
    return aligned_zeros(LARGEST_LEAF + 4, LANES)


def _overlap(block: Block[Ranked], other: Block[Ranked]) -> Overlap:
    present = np.zeros(block.data.values.shape[:2], np.uint8)
    for lane in range(LANES):
        assets = block.present[lane::LANES]
        present[: len(assets)] |= assets.view(np.uint8) << lane
    sums = np.zeros((len(block.data.days), len(other.data.values), 4, LANES))
    return Overlap(block.data, present, sums)


@dataclass(frozen=True)
class DistanceCorrelation(Statistic[Ranked]):
    """The V-statistic dCor², or the U-centred one, which leaves the diagonal out."""

    unbiased: bool

    @property
    def _diagonal(self) -> float:
        return 0.0 if self.unbiased else 1.0

    def block_size(self, n_days: int) -> int:
        """Up to 20 ms a tile: long beside the cost of a task, yet short enough to share evenly."""
        return 8 * int(np.clip(300 / np.sqrt(n_days), 1, 8))

    def prepare(self, series: Floats) -> Ranked:
        """Centre, sort and rank each asset."""
        n_days = series.shape[1]
        groups = ceil(len(series) / LANES)
        n_padded = LANES * groups
        index_type = np.uint16 if n_days < 2**16 else np.uint32
        ranked = Ranked(
            days=np.zeros((n_padded, n_days), index_type),
            sizes=np.zeros((n_padded, n_days)),
            sides=np.zeros((n_padded, 3), np.int64),
            values=aligned_zeros(groups, n_days, LANES),
            leaves=np.zeros((groups, n_days, LANES), index_type),
            row_sums=np.zeros((n_padded, n_days)),
            moments=np.zeros((n_padded, 3)),
        )
        kernels.rank(series, ascending(series), leaf_paths(n_days), self._diagonal, ranked)
        return ranked

    def tile(self, x: Block[Ranked], y: Block[Ranked], n: Floats, same: bool) -> Floats:
        """dCov²(x, y) / √(dCov²(x, x) · dCov²(y, y)) for each pair."""
        used = np.s_[..., : n.shape[0], : n.shape[1]]  # Without the padding.
        kernel_products = self._kernel_products(x.data, y.data, same)[used]
        row_products, x_moments, y_moments = (sums[used] for sums in self._row_sums(x, y, same))
        x_squares, x_row_squares, x_total = x_moments
        y_squares, y_row_squares, y_total = y_moments
        row_divisor = n - 2 if self.unbiased else n
        total_divisor = (n - 1) * (n - 2) if self.unbiased else n**2

        def centred(products: Floats, rows: Floats, totals: Floats) -> Floats:
            return products - 2 * rows / row_divisor + totals / total_divisor

        return checked_correlation(
            centred(kernel_products, row_products, x_total * y_total),
            (centred(x_squares, x_row_squares, x_total**2), x_squares),
            (centred(y_squares, y_row_squares, y_total**2), y_squares),
        )

    def _kernel_products(self, x: Ranked, y: Ranked, same: bool) -> Floats:
        n_days = x.days.shape[1]
        n_leaves = leaves_per_side(n_days)
        halves = np.zeros((len(x.days), len(y.days)))
        kernels.across_leaves(x, y, forest(n_days), same, halves)
        kernels.within_leaves(x, y, n_leaves, self._diagonal, same, _leaf_memory(), halves)
        return 2 * halves

    def _row_sums(
        self, x: Block[Ranked], y: Block[Ranked], same: bool
    ) -> tuple[Floats, Floats, Floats]:
        """Σ r·q for each pair, and each asset's three moments, along the first axis."""
        shape = len(x.data.days), len(y.data.days)
        if x.complete and y.complete:
            products: Floats = np.zeros(shape)
            kernels.row_products(x.data.row_sums, y.data.row_sums, same, products)
            return products, x.data.moments.T[:, :, None], y.data.moments.T[:, None, :]
        of_x = _overlap(x, y)
        of_y = _overlap(y, x)
        rows = aligned_zeros(x.present.shape[1], LANES * LANES)
        kernels.overlap_sums(of_x, of_y, self._diagonal, same, rows)
        x_sums = of_x.sums.transpose(2, 0, 1, 3).reshape(4, *shape)
        y_sums = of_y.sums.transpose(2, 1, 3, 0).reshape(4, *shape)
        return y_sums[3], x_sums[:3], y_sums[:3]


def _alone(block: Ranked, asset: int) -> Ranked:
    """The block, with only one asset's order of days."""
    rows = slice(asset, asset + 1)
    return block._replace(days=block.days[rows], sizes=block.sizes[rows], sides=block.sides[rows])


class Reordered:
    """dCov² of one pair under many reorderings of y.

    Both are ranked once, and the reorderings fill the lanes. Dividing by `norm` gives dCor².
    """

    def __init__(self, x: Floats, y: Floats) -> None:
        self._both = DistanceCorrelation(unbiased=False).prepare(np.array([x, y]))
        n = len(x)
        # Each of the kernel's matrices is half the distances, and each series was rescaled.
        rescaled_ranges = np.ptp(self._both.values[0, :, :2], axis=0)
        self._unit = 4 * float(np.ptp(x) * np.ptp(y) / np.prod(rescaled_ranges)) / n**2
        squares, row_squares, totals = self._both.moments[:2].T
        variances = squares - 2 * row_squares / n + (totals / n) ** 2
        self.norm = self._unit * float(np.sqrt(np.prod(variances)))
        self._total_product = np.prod(totals)

    def under(self, orders: Ints) -> Floats:
        """dCov² with y's rows taken in each of these orders."""
        both = self._both
        n_orders, n = orders.shape
        groups = ceil(n_orders / LANES)
        moved_x = both._replace(values=aligned_zeros(groups, n, LANES))
        moved_y = both._replace(
            values=aligned_zeros(groups, n, LANES),
            leaves=np.zeros((groups, n, LANES), both.leaves.dtype),
        )
        row_products = np.zeros(n_orders)
        orders = np.ascontiguousarray(orders, np.uint32)
        kernels.reorder(both, orders, moved_x, moved_y, row_products)

        x = _alone(both, 0)
        y = _alone(both, 1)
        halves = np.zeros(groups * LANES)
        kernels.across_leaves(x, moved_y, forest(n), False, halves[None])
        column = halves.reshape(-1, 1)
        kernels.within_leaves(moved_x, y, leaves_per_side(n), 1.0, False, _leaf_memory(), column)
        centred = 2 * halves[:n_orders] - 2 * row_products / n + self._total_product / n**2
        return np.asarray(self._unit * centred)
