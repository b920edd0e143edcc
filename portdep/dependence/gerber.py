"""The Gerber statistic on a tile of pairs.

A day is up or down for an asset if its return is at least half a standard deviation from zero, and
is otherwise neutral. The statistic is the days on which two assets agree, less those on which they
disagree, over the days on which either is not neutral. This is the variant of 2022, which is
positive semi-definite on a table with no gap.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from portdep._core.arrays import Floats
from portdep._stats.moments import centred
from portdep.dependence.pearson import overlap_sums
from portdep.dependence.tiles import Block, Statistic, checked_correlation

_THRESHOLD = 0.5  # Standard deviations, as in skfolio's GerberCovariance.


@dataclass(frozen=True)
class Moves:
    """The returns of some assets, a row for each. Only tiles with no gap need their directions."""

    series: Floats

    @cached_property
    def volatilities(self) -> Floats:
        """Standard deviations. Taking off the first value makes a constant's exactly zero."""
        deviations = self.series - self.series[:, :1]
        deviations -= deviations.mean(axis=1, keepdims=True)
        return np.asarray(np.sqrt(np.vecdot(deviations, deviations) / deviations.shape[1]))

    @cached_property
    def directions(self) -> Floats:
        """1, −1 or 0 for up, down or neutral. Single precision counts days exactly."""
        thresholds = _THRESHOLD * self.volatilities[:, None]
        is_up = self.series >= thresholds
        is_down = self.series <= -thresholds
        return (is_up.view(np.int8) - is_down.view(np.int8)).astype(np.float32)

    @cached_property
    def neutral(self) -> Floats:
        """1 on the days that are neither up nor down."""
        return np.asarray(self.directions == 0, np.float32)

    @cached_property
    def deviations(self) -> Floats:
        """From each asset's mean, with zeros in its gaps."""
        return centred(self.series.T).T


def _complete_tile(x: Moves, y: Moves, n: Floats) -> Floats:
    net_agreements = x.directions @ y.directions.T
    both_neutral = x.neutral @ y.neutral.T
    values = net_agreements / (n - both_neutral)
    both_vary = np.outer(x.volatilities > 0, y.volatilities > 0)
    return np.where(both_vary, values, np.nan)


def _overlap_squares(x: Block[Moves], other: Block[Moves], n: Floats) -> tuple[Floats, Floats]:
    """The sum of squares of x on each overlap: about the overlap's mean, and about its own."""
    sums, squares = overlap_sums(x.data.deviations, other)
    return squares - sums**2 / n, squares


def _gapped_tile(x: Block[Moves], y: Block[Moves], n: Floats, same: bool) -> Floats:
    """Each pair has thresholds of its own, from the standard deviations on its overlap."""
    from portdep.dependence.gerber_kernel import gerber_tile  # numba is slow to import.

    squares_x, raw_x = _overlap_squares(x, y, n)
    squares_y, raw_y = (squares.T for squares in _overlap_squares(y, x, n.T))
    thresholds_x = np.ascontiguousarray(_THRESHOLD * np.sqrt(squares_x / n))
    thresholds_y = np.ascontiguousarray(_THRESHOLD * np.sqrt(squares_y / n))
    values = gerber_tile(x.data.series, y.data.series, thresholds_x, thresholds_y, same)
    # Where a correlation would be unknown, or would lack digits, so would the thresholds.
    checked = checked_correlation(np.zeros_like(n), (squares_x, raw_x), (squares_y, raw_y))
    return np.where(np.isfinite(checked), values, checked)


@dataclass(frozen=True)
class Gerber(Statistic[Moves]):
    """The share of large moves in the same direction, less the share in opposite directions."""

    def block_size(self, n_days: int) -> int:
        """Large enough for BLAS to run at full speed."""
        return 256

    def prepare(self, series: Floats) -> Moves:
        """The work waits until a tile needs it."""
        return Moves(series)

    def tile(self, x: Block[Moves], y: Block[Moves], n: Floats, same: bool) -> Floats:
        """The statistic on each pair's overlap."""
        if x.complete and y.complete:
            return _complete_tile(x.data, y.data, n)
        return _gapped_tile(x, y, n, same)
