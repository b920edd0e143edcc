"""The engines behind the statistics. Each takes one pair under many orders of y's rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy import fft
from scipy.spatial.distance import cdist

from portdep._core.arrays import Floats, Ints
from portdep._core.errors import InputError
from portdep._stats.moments import eigenpairs
from portdep.dependence.dcor import Reordered
from portdep.dependence.gaussian import features

MOST_FOR_MATRICES = 10_000  # Rows. Two such matrices take 1.6 GB.
_DIAGONALS_AT_ONCE = 64  # Bounds the memory of their FFTs.

# One FFT gives every shift, and is worth its cost only when more than this many are asked for.
_FFT_FROM_FOR_MATRICES = 8
_FFT_FROM_FOR_FEATURES = 48
_MOST_STORED_PRODUCTS = 3e7  # For all shifts of the features together, which is 240 MB.

_MOST_FEATURES = 200  # A side. The cost of a resample is the product of the two sides' counts.
_MOST_CANDIDATES = 1000  # The features from which a weighted statistic takes its leading ones.
_FEATURE_TOLERANCE = 1e-11  # Tight, because a weight can magnify a small eigenvalue.
_LEAST_WEIGHT = 1e-4  # As a share of the largest. Statistics are quadratic in the weights.
_PRODUCTS_PER_ROW = 30  # With more pairs of features than this for each row, matrices are cheaper.

# What a resample costs on one core.
_SECONDS_PER_CELL = 4e-9  # Of a matrix that is reordered.
_SECONDS_PER_PRODUCT = 2e-10  # Of two features on one row.
_SECONDS_PER_RANKED_ROW = 6e-8


class Engine(Protocol):
    """A statistic of x and y."""

    def under(self, orders: Ints) -> Floats:
        """Its value with y's rows taken in each of these orders."""

    def seconds(self, shifts: bool) -> float:
        """About what one of many orders costs on one core, if they are `shifts` or are not."""


def _are_shifts(orders: Ints) -> bool:
    """A shift counts up by one, except where it wraps around."""
    breaks = np.count_nonzero(np.diff(orders, axis=1) != 1, axis=1)
    return bool(breaks.max() <= 1)


@dataclass(frozen=True)
class Matrices:
    """The mean product of two doubly centred T × T matrices."""

    a: Floats
    b: Floats

    @classmethod
    def of(cls, x: Floats, y: Floats, entry: Callable[[Floats], Floats]) -> "Matrices":
        """From a function of the squared distance between two rows."""
        if len(x) > MOST_FOR_MATRICES:
            raise InputError(
                f"This test compares every two rows, so it takes up to {MOST_FOR_MATRICES:,}, "
                f"not {len(x):,}."
            )

        def centred(points: Floats) -> Floats:
            matrix = entry(cdist(points, points, "sqeuclidean"))
            matrix -= matrix.mean(axis=0)
            matrix -= matrix.mean(axis=1, keepdims=True)
            return matrix

        return cls(centred(x), centred(y))

    @cached_property
    def _by_shift(self) -> Floats:
        """A shift slides each wrapped diagonal along itself, so their FFTs give every shift."""
        n = len(self.a)
        rows = np.arange(n)
        spectrum = np.zeros(n // 2 + 1, complex)
        for offsets in np.array_split(rows, n // _DIAGONALS_AT_ONCE + 1):
            columns = (rows + offsets[:, None]) % n
            a = fft.rfft(self.a[rows, columns])
            b = fft.rfft(self.b[rows, columns])
            spectrum += (a.conj() * b).sum(axis=0)
        return np.asarray(fft.irfft(spectrum, n) / n**2)

    def under(self, orders: Ints) -> Floats:
        """See `Engine`."""
        if len(orders) > _FFT_FROM_FOR_MATRICES and _are_shifts(orders):
            return self._by_shift[orders[:, 0]]
        sums = [np.vdot(self.a, self.b.take(order, 0).take(order, 1)) for order in orders]
        return np.asarray(np.divide(sums, self.a.size))

    def seconds(self, shifts: bool) -> float:
        """See `Engine`. All shifts come from one pass."""
        return 0.0 if shifts else _SECONDS_PER_CELL * self.a.size


@dataclass
class Features:
    """A norm of FGᵀ: its largest singular value if `spectral`, or else its sum of squares."""

    f: Floats
    g: Floats  # transposed, so that reordering takes whole rows
    spectral: bool
    _made: int = 0

    @property
    def _all_shifts_fit(self) -> bool:
        return bool(self.f.size * self.g.shape[1] < _MOST_STORED_PRODUCTS)

    @cached_property
    def _by_shift(self) -> Floats:
        """FGᵀ under every circular shift, as cross-correlations."""
        n = len(self.g)
        size = n
        g = self.g.T
        if fft.next_fast_len(n) != n:
            # Padding keeps the FFT fast, and a second copy of g keeps the shifts circular.
            size = fft.next_fast_len(2 * n, real=True)
            g = np.tile(g, 2)
        g_spectra = fft.rfft(np.ascontiguousarray(g), size)
        f_spectra = fft.rfft(self.f, size)
        return np.array([fft.irfft(f.conj() * g_spectra, size)[:, :n] for f in f_spectra])

    def under(self, orders: Ints) -> Floats:
        """See `Engine`. All shifts together cost about as much as a hundred alone."""
        self._made += len(orders)
        if self._made > _FFT_FROM_FOR_FEATURES and self._all_shifts_fit and _are_shifts(orders):
            products = np.ascontiguousarray(self._by_shift[:, :, orders[:, 0]].transpose(2, 0, 1))
        else:
            products = np.array([self.f @ self.g.take(order, axis=0) for order in orders])
        if self.spectral:
            eigenvalues = np.linalg.eigvalsh(products @ products.transpose(0, 2, 1))
            return np.asarray(np.sqrt(eigenvalues[:, -1].clip(0)))
        return np.asarray(np.einsum("rab,rab->r", products, products))

    def seconds(self, shifts: bool) -> float:
        """See `Engine`."""
        if shifts and self._all_shifts_fit:
            return 0.0
        return float(_SECONDS_PER_PRODUCT * self.f.size * self.g.shape[1])


class _Ranked(Reordered):
    """The O(T log T) distance covariance of two single series."""

    def __init__(self, x: Floats, y: Floats) -> None:
        super().__init__(x, y)
        self._n_rows = len(x)

    def seconds(self, shifts: bool) -> float:
        """See `Engine`."""
        return _SECONDS_PER_RANKED_ROW * self._n_rows


@dataclass(frozen=True)
class Scaled:
    """Another engine times a constant, under a square root if `root`."""

    engine: Engine
    factor: float
    root: bool = False

    def under(self, orders: Ints) -> Floats:
        """See `Engine`."""
        values = np.maximum(self.engine.under(orders), 0) * self.factor
        return np.sqrt(values) if self.root else values

    def seconds(self, shifts: bool) -> float:
        """See `Engine`."""
        return self.engine.seconds(shifts)


def distance_engine(x: Floats, y: Floats, exponent: float) -> tuple[Engine, float]:
    """dCov²(x, y), and the √(dCov²(x, x) · dCov²(y, y)) that normalises it."""
    if x.shape[1] == y.shape[1] == exponent == 1:
        fast = _Ranked(x[:, 0], y[:, 0])
        return fast, fast.norm
    matrices = Matrices.of(x - x[0], y - y[0], lambda squares: squares ** (exponent / 2))
    return matrices, float(np.linalg.norm(matrices.a) * np.linalg.norm(matrices.b) / len(x) ** 2)


def gram_matrices(x: Floats, y: Floats) -> Matrices:
    """The centred matrices of exp(−|xₛ − xₜ|²)."""
    return Matrices.of(x, y, lambda squares: np.exp(-squares))


def kernel_engine(
    x: Floats, y: Floats, weight: Callable[[Floats], Floats] | None, spectral: bool
) -> Engine:
    """A norm of the product of two centred Gram matrices, with weight(λ) for each eigenvalue λ.

    Without a weight this is HSIC, and exact. With one, only the leading directions are used.
    """
    n = len(x)
    most = _MOST_FEATURES if weight is None else _MOST_CANDIDATES
    f = features(x, _FEATURE_TOLERANCE, most)
    g = features(y, _FEATURE_TOLERANCE, most)
    truncated = max(len(f), len(g)) == most
    matrices_are_cheaper = len(f) * len(g) > _PRODUCTS_PER_ROW * n and n <= MOST_FOR_MATRICES
    if weight is None and (truncated or matrices_are_cheaper):
        return gram_matrices(x, y)

    def weighted(rows: Floats) -> Floats:
        values, vectors = eigenpairs(rows.T)
        values = values[:_MOST_FEATURES]
        weights = np.sqrt(values / n) if weight is None else weight(values)
        directions = vectors[:, :_MOST_FEATURES] * weights / np.sqrt(values)
        kept = weights >= _LEAST_WEIGHT * weights[0]
        return np.asarray(directions[:, kept].T @ rows)

    return Features(weighted(f), np.array(weighted(g).T, order="C"), spectral)
