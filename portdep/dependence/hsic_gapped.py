"""Normalised HSIC of pairs that each have their own overlap, and so their own two bandwidths.

A Gaussian kernel is smooth, so its matrix is WKWᵀ to within a tolerance. K is its
matrix on a few *landmark* values, and W interpolates each day from them. A W that serves one
bandwidth serves somewhat wider ones too, so it is found once for each asset, with zeros in its
gaps. For a pair, C is WₓᵀWᵧ, centred on the overlap, and HSIC is tr(KₓCKᵧCᵀ). So the days enter
only through one matrix product for the whole tile, as they do when there are no gaps.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from portdep._core.arrays import Bools, Floats, Ints
from portdep._core.jit import helper, kernel
from portdep.dependence.gaussian import interpolation, median_squared_gap
from portdep.dependence.overlap_median import Middle, medians_on, middle_of

# The squared bandwidths that the weights serve, as multiples of the asset's own. They are fitted at
# the narrowest, so a lower one costs more landmarks. Towards the widest they lose accuracy.
_NARROWEST = 0.8
_WIDEST = 1.4
# In an entry of the kernel at the narrowest. With this, the statistic's errors over the range
# were measured to be like those of features that are fitted on the overlap itself.
_TOLERANCE = 1e-8
_NEGLIGIBLE = 40  # exp(−40) is lost in rounding beside 1.


class _Weights(NamedTuple):
    """The W of some assets, side by side."""

    weights: Floats  # (day, landmark)
    landmarks: Floats  # (landmark,)
    starts: Ints  # (asset + 1,): the first landmark of each
    totals: Floats  # (landmark,): the sum over all days
    squares: Floats  # (landmark, landmark of the same asset): WᵀW
    present: Bools  # (asset, day)


@dataclass(frozen=True)
class Interpolated:
    """A block of assets, ready for any overlap on which their bandwidths change little."""

    stack: _Weights
    middles: list[Middle]
    medians: Floats  # The squared bandwidth on each asset's own days.

    @classmethod
    def of(cls, series: Floats) -> "Interpolated":
        """Find each row's landmarks and weights."""
        present = ~np.isnan(series)
        middles = []
        medians = []
        landmarks = []
        weights = []
        for one, has in zip(series, present, strict=True):
            # A power of two brings the values into range, and changes none of their digits.
            _, exponent = np.frexp(np.abs(one[has]).max())
            values = np.ldexp(one[has], -exponent)
            order = np.argsort(values)
            median = median_squared_gap(values[order])
            points = (values - values[order[len(order) // 2]]) / np.sqrt(_NARROWEST * median)
            chosen, part = interpolation(points, _TOLERANCE)
            middles.append(middle_of(values[order], np.flatnonzero(has)[order], np.sqrt(median)))
            medians.append(median)
            landmarks.append(values[chosen])
            weights.append(part)
        stack = _side_by_side(weights, np.concatenate(landmarks), present)
        return cls(stack, middles, np.array(medians))

    def medians_with(self, other: "Interpolated") -> Floats:
        """(asset, other's asset): the squared bandwidth on each overlap, or NaN if not served."""
        medians = np.empty((len(self.middles), len(other.middles)))
        for middle, row in zip(self.middles, medians, strict=True):
            medians_on(middle, other.stack.present, row)
        ratios = medians / self.medians[:, None]
        return np.where((ratios >= _NARROWEST) & (ratios <= _WIDEST), medians, np.nan)

    def against(self, other: "Interpolated", same: bool) -> Floats:
        """The statistic, or NaN for a pair whose bandwidths are not served."""
        x_medians = self.medians_with(other)
        y_medians = x_medians if same else other.medians_with(self)
        products = self.stack.weights.T @ other.stack.weights
        values = np.full(x_medians.shape, np.nan)
        _fill(self.stack, other.stack, products, x_medians, y_medians, same, values)
        return values


def _side_by_side(parts: list[Floats], landmarks: Floats, present: Bools) -> _Weights:
    sizes = [part.shape[1] for part in parts]
    starts = np.cumsum([0, *sizes])
    weights = np.zeros((present.shape[1], len(landmarks)))
    squares = np.zeros((len(landmarks), max(sizes)))
    for asset, part in enumerate(parts):
        own = slice(starts[asset], starts[asset + 1])
        weights[present[asset], own] = part
        squares[own, : sizes[asset]] = part.T @ part
    return _Weights(weights, landmarks, starts, weights.sum(axis=0), squares, present)


@helper
def _kernel_matrix(landmarks: Floats, median: float) -> Floats:
    matrix = np.empty((len(landmarks), len(landmarks)))
    for a in range(len(landmarks)):
        for b in range(a + 1):
            exponent = (landmarks[a] - landmarks[b]) ** 2 / median
            matrix[a, b] = matrix[b, a] = np.exp(-exponent) if exponent < _NEGLIGIBLE else 0.0
    return matrix


@helper
def _centred(products: Floats, top: int, left: int, x_sums: Floats, y_sums: Floats) -> Floats:
    """The block of `products` with this corner, centred. The sums are each over √n."""
    block = np.empty((len(x_sums), len(y_sums)))
    for a in range(len(x_sums)):
        row = products[top + a, left:]
        for b in range(len(y_sums)):
            block[a, b] = row[b] - x_sums[a] * y_sums[b]
    return block


@helper
def _on_overlap(x: _Weights, i: int, others: Bools, median: float) -> tuple[Floats, Floats, float]:
    """Asset i's K, its sums of weights over √n, and its HSIC with itself."""
    first = x.starts[i]
    size = x.starts[i + 1] - first
    own = x.present[i]
    n_shared = n_dropped = 0
    for day in range(len(own)):
        n_shared += own[day] & others[day]
        n_dropped += own[day] > others[day]
    # What the overlap lacks is taken off WᵀW. The sums are one more row, whose square centres it.
    dropped = np.empty((n_dropped + 1, size))
    sums = x.totals[first : first + size].copy()
    filled = 0
    for day in range(len(own)):
        if own[day] > others[day]:
            weights = x.weights[day, first:]
            for a in range(size):
                dropped[filled, a] = weights[a]
                sums[a] -= weights[a]
            filled += 1
    for a in range(size):
        sums[a] /= np.sqrt(n_shared)
        dropped[filled, a] = sums[a]
    centred = np.dot(dropped.T, dropped)
    for a in range(size):
        for b in range(size):
            centred[a, b] = x.squares[first + a, b] - centred[a, b]
    matrix = _kernel_matrix(x.landmarks[first : first + size], median)
    product = np.dot(matrix, centred)
    trace = 0.0
    for a in range(size):
        for b in range(size):
            trace += product[a, b] * product[b, a]
    return matrix, sums, trace


@kernel
def _fill(
    x: _Weights,
    y: _Weights,
    products: Floats,
    x_medians: Floats,
    y_medians: Floats,
    same: bool,
    values: Floats,
) -> None:
    for i in range(len(x.present)):
        for j in range(i if same else 0, len(y.present)):
            if np.isnan(x_medians[i, j] + y_medians[j, i]):
                continue
            x_matrix, x_sums, xx = _on_overlap(x, i, y.present[j], x_medians[i, j])
            y_matrix, y_sums, yy = _on_overlap(y, j, x.present[i], y_medians[j, i])
            cross = _centred(products, x.starts[i], y.starts[j], x_sums, y_sums)
            xy = np.dot(np.dot(x_matrix, cross).ravel(), np.dot(cross, y_matrix).ravel())
            values[i, j] = xy / np.sqrt(xx * yy)
