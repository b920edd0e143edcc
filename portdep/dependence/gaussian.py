"""The Gaussian kernel as a few features per series, in place of a T × T matrix."""

import numpy as np
from scipy.linalg import solve_triangular
from scipy.spatial.distance import pdist

from portdep._core.arrays import Floats, Ints
from portdep._core.jit import kernel

_TOLERANCE = 1e-6  # The largest error in an entry of the kernel. A smaller one costs more features.
_MOST_FOR_MEDIAN = 5000  # Rows, when a point has several columns. Their distances take 100 MB.
_FIRST_CAPACITY = 64  # Features. The room for them doubles whenever it runs out.


@kernel
def _count_gaps(ordered: Floats, limit: float) -> tuple[int, float, float]:
    """The number of gaps of at most `limit`, the widest of them, and the narrowest of the rest."""
    count = 0
    widest = 0.0
    narrowest = np.inf
    low = 0
    for high in range(len(ordered)):
        while ordered[high] - ordered[low] > limit:
            low += 1
        count += high - low
        widest = max(widest, ordered[high] - ordered[low])
        if low:
            narrowest = min(narrowest, ordered[high] - ordered[low - 1])
    return count, widest, narrowest


@kernel
def median_squared_gap(ordered: Floats) -> float:
    """Exact, in O(T log T), by closing in on the gap of the middle rank."""
    n = len(ordered)
    ties, _, low = _count_gaps(ordered, 0.0)
    high = ordered[-1] - ordered[0]
    if high == 0:
        return 1.0
    positive = n * (n - 1) // 2 - ties
    rank = ties + (positive + 1) // 2
    below = ties  # The number of gaps under `low`.
    above = ties + positive  # The number of gaps up to `high`.
    step = 0
    while low < high:
        # Interpolate, but halve at every third step, which bounds the worst case.
        share = (rank - below) / (above - below + 1) if step % 3 < 2 else 0.5
        guess = low + share * (high - low)
        count, widest, narrowest = _count_gaps(ordered, guess if guess < high else low)
        if count >= rank:
            high = widest
            above = count
        else:
            low = narrowest
            below = count
        step += 1
    count, _, narrowest = _count_gaps(ordered, high)
    # The median of an even number of gaps is the mean of the middle two.
    following = high if positive % 2 or count > rank else narrowest
    return float((high**2 + following**2) / 2)


def in_bandwidths(points: Floats) -> Floats:
    """Rows of points, scaled so that their median positive squared distance is 1."""
    points = points - points[0]
    points /= np.abs(points).max() or 1
    if points.shape[1] == 1:
        return np.asarray(points / np.sqrt(median_squared_gap(np.sort(points[:, 0]))))
    step = len(points) // (_MOST_FOR_MEDIAN + 1) + 1
    squares = pdist(points[::step], "sqeuclidean")
    median = np.median(squares[squares > 0]) if squares.any() else 1
    return np.asarray(points / np.sqrt(median))


@kernel
def _extend_factor(
    columns: Floats, tolerance: float, rank: int, factor: Floats, left: Floats, pivots: Ints
) -> int:
    """Add rows from `rank` on, until they are enough or `factor` is full. Gives the new rank."""
    n = columns.shape[1]
    while rank < len(factor):
        pivot = 0
        worst = left[0]
        for t in range(n):
            if left[t] > worst:
                pivot = t
                worst = left[t]
        if worst <= tolerance:
            break
        row = factor[rank]
        for dimension in range(len(columns)):
            column = columns[dimension]
            centre = columns[dimension, pivot]
            for t in range(n):
                row[t] -= (column[t] - centre) ** 2
        for t in range(n):
            row[t] = np.exp(row[t])
        for previous in range(rank):
            earlier = factor[previous]
            weight = factor[previous, pivot]
            for t in range(n):
                row[t] -= weight * earlier[t]
        scale = 1 / np.sqrt(worst)
        for t in range(n):
            row[t] *= scale
            left[t] -= row[t] ** 2
        pivots[rank] = pivot
        rank += 1
    return rank


def _pivoted_cholesky(points: Floats, tolerance: float, most: int) -> tuple[Floats, Ints]:
    """Factor the kernel matrix a row at a time, each at the day that is worst explained so far."""
    columns = np.array(points.T, order="C")
    left = np.ones(len(points))  # The diagonal that is still unexplained.
    pivots = np.empty(most, np.int64)
    factor = np.zeros((min(_FIRST_CAPACITY, most), len(points)))
    rank = _extend_factor(columns, tolerance, 0, factor, left, pivots)
    while rank == len(factor) < most:
        factor = np.concatenate([factor, np.zeros((min(rank, most - rank), len(points)))])
        rank = _extend_factor(columns, tolerance, rank, factor, left, pivots)
    return factor[:rank], pivots[:rank]


def features(points: Floats, tolerance: float = _TOLERANCE, most: int | None = None) -> Floats:
    """Centred rows F with FᵀF within `tolerance` of the centred matrix of exp(−|xₛ − xₜ|²)."""
    factor, _ = _pivoted_cholesky(points, tolerance, most or len(points))
    return np.asarray(factor - factor.mean(axis=1, keepdims=True))


def interpolation(values: Floats, tolerance: float) -> tuple[Ints, Floats]:
    """A few days, and weights W such that the kernel's matrix is WKWᵀ, where K is theirs."""
    factor, pivots = _pivoted_cholesky(values[:, None], tolerance, len(values))
    return pivots, solve_triangular(factor[:, pivots], factor, check_finite=False).T
