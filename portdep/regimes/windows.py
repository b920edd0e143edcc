"""Distances between the correlation matrices of windows, and their sampling noise.

With more assets than rows no N × N matrix is formed, since the rows' own products hold it all.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import eigh

from portdep._core.arrays import Floats, Ints
from portdep._stats.moments import mean_correlation, standardise
from portdep._stats.scaling import day_scaled
from portdep.data.timeline import columns_of, complete_assets
from portdep.denoising.distances import Definite

# What `chain` gives for a window. One with too few assets, or no window before it, lacks some.
FIGURES = [
    *("n_assets", "mean_correlation", "first_share"),
    *(f"{kind}_{name}" for name in ("previous", "reference") for kind in ("kl", "norm", "n")),
]

# A comparison needs volatility gone entirely. The bias of that is the same in every window.
_PRIOR = 1e-6
_GOLDEN = (5**0.5 - 1) / 2  # Its multiples spread evenly around a circle, and never repeat.


def _squares(matrix: Floats) -> float:
    return float(np.square(matrix).sum(dtype=float))


@dataclass(frozen=True)
class Structure:
    """One window's correlation, RᵀR. Days are scaled first, so volatility alone changes nothing.

    For KL it is pulled towards the identity, to (1 − s)·RᵀR + s·I with s = N / (N + T), which
    keeps the distance finite. R has no more rows than columns.
    """

    root: Floats
    pull: float

    @classmethod
    def of(cls, values: Floats) -> "Structure":
        """Measure a window."""
        n_rows, n_assets = values.shape
        # Twice, because the first standardisation is itself at the mercy of the wildest days.
        root = day_scaled(day_scaled(standardise(values)[0], prior=_PRIOR), prior=_PRIOR)
        root /= n_rows**0.5
        if n_rows > n_assets:
            root = np.asarray(np.linalg.qr(root, mode="r"))
        return cls(root, n_assets / (n_assets + n_rows))

    @cached_property
    def gram(self) -> Floats:
        """RRᵀ, which has the correlation's non-zero eigenvalues."""
        return self.root @ self.root.T

    @cached_property
    def core(self) -> Definite:
        """I + RRᵀ·(1 − s)/s. Woodbury's identity gives the pulled matrix's inverse from it."""
        matrix = np.eye(len(self.gram)) + self.gram * (1 / self.pull - 1)
        return Definite(matrix, np.asarray(np.linalg.cholesky(matrix), dtype=float))

    @property
    def log_determinant(self) -> float:
        """That of the pulled matrix."""
        return float(self.root.shape[1] * np.log(self.pull)) + self.core.log_determinant

    def distances(self, other: "Structure", name: str) -> dict[str, float]:
        """KL and norm distance from another window."""
        n_assets = self.root.shape[1]
        cross = other.root @ self.root.T
        # The other's root times this pulled matrix times that root again.
        seen = (1 - self.pull) * (cross @ cross.T) + self.pull * other.gram
        own_trace = (1 - self.pull) * self.gram.trace(dtype=float) + self.pull * n_assets
        explained = (1 / other.pull - 1) * np.vdot(other.core.inverse, seen)
        trace = (own_trace - explained) / other.pull
        kl = (other.log_determinant - self.log_determinant + trace - n_assets) / 2
        squares = _squares(self.gram) + _squares(other.gram) - 2 * _squares(cross)
        return {
            f"kl_{name}": max(float(kl), 0),
            f"norm_{name}": float(np.sqrt(max(squares, 0))),
            f"n_{name}": n_assets,
        }


class _Window:
    """Rows in which some assets have gaps. Its latest structure is kept for the next use."""

    def __init__(self, values: Floats) -> None:
        self.values = values
        self.assets = complete_assets(values)
        self._latest: dict[bytes, Structure] = {}

    def structure(self, assets: Ints) -> Structure:
        key = assets.tobytes()
        if key not in self._latest:
            self._latest = {key: Structure.of(columns_of(self.values, assets))}
        return self._latest[key]

    def distances(self, other: "_Window", name: str) -> dict[str, float]:
        """Those on the assets that both have in full, if there are two."""
        shared = np.intersect1d(self.assets, other.assets, assume_unique=True)
        if len(shared) < 2:
            return {}
        return self.structure(shared).distances(other.structure(shared), name)


def _describe(values: Floats) -> dict[str, float]:
    standardised = standardise(values)[0]
    thin = standardised if len(values) > values.shape[1] else standardised.T
    last = thin.shape[1] - 1
    largest = eigh(thin.T @ thin, eigvals_only=True, subset_by_index=(last, last))[0]
    return {
        "mean_correlation": mean_correlation(standardised),
        "first_share": float(largest) / values.size,
    }


def chain(values: Floats, span: slice, window: int, reference: Floats) -> list[dict[str, float]]:
    """The figures of consecutive windows."""
    base = _Window(reference)
    rows = []
    previous = None
    for rows_in in values[span].reshape(-1, window, values.shape[1]):
        current = _Window(rows_in)
        row: dict[str, float] = {"n_assets": len(current.assets)}
        if len(current.assets) >= 2:
            row |= _describe(columns_of(rows_in, current.assets))
        row |= current.distances(base, "reference")
        if previous is not None:
            row |= current.distances(previous, "previous")
        rows.append(row)
        previous = current
    return rows


def _dealt(n_rows: int, deal: int) -> Ints:
    """Every row once, with blocks of T^⅓ rows in an order that only the deal's number fixes."""
    blocks = (np.arange(n_rows) + deal) // round(n_rows ** (1 / 3))
    return np.argsort(blocks**2 * (deal + 1) * _GOLDEN % 1, kind="stable")


def noise(
    values: Floats, starts: Ints, n_rows: int, deals: list[int], window: int
) -> list[dict[str, float]]:
    """The distances between two windows when the days of a stretch are dealt between them.

    A stretch is short, so the noise is that of one regime. Dealing the whole history would count
    every real change as noise.
    """
    rows = []
    for start, deal in zip(starts, deals, strict=True):
        stretch = values[start : start + n_rows]
        complete = columns_of(stretch, complete_assets(stretch))
        order = _dealt(len(stretch), deal)
        first = Structure.of(complete[order[:window]])
        rows.append(first.distances(Structure.of(complete[order[window:]]), "noise"))
    return rows
