"""Fit the curve of `fit_curve` to every ordered pair at once, to find those worth testing.

A fit needs the products of the spline's terms with the other asset, and with each other on the rows
that the other asset has. The first are one matrix product. The second depend only on where its gaps
are, so they are summed once for each run of rows in which no asset starts or stops.
"""

from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from portdep._core.arrays import Floats, Ints
from portdep._core.parallel import spread
from portdep._stats.gaps import GapPatterns
from portdep._stats.moments import standardise_gapped
from portdep.independence.curves import N_TERMS, inverse_norm, margins, spline

# Enough underlyings for the matrix product to run at full speed, unless their terms would be large.
_ASSETS_PER_TASK = 32
_CELLS_PER_TASK = 1_000_000
# Single precision doubles the speed of the product. It loses only a curve that is under about a
# thousandth of an asset's volatility, and the test that follows is in double precision.
_SINGLE_PRECISION_FROM = 100  # Assets. With fewer, the screen is quick either way.


@dataclass(frozen=True)
class _Payoffs:
    """All the assets, as the side of a fit that is explained."""

    scores: Floats  # (row, asset), with zeros in gaps
    squares: Floats
    run_starts: Ints  # (run,)
    present: Floats  # (run, pattern)
    pattern: Ints  # (asset,)

    @classmethod
    def of(cls, values: Floats, gaps: GapPatterns) -> "_Payoffs":
        scores, _ = standardise_gapped(values)
        if values.shape[1] >= _SINGLE_PRECISION_FROM:
            scores = scores.astype(np.float32)
        changes = (gaps.present[1:] != gaps.present[:-1]).any(axis=1)
        run_starts = np.flatnonzero(np.r_[True, changes])
        present = gaps.present[run_starts].astype(float)
        return cls(scores, scores**2, run_starts, present, gaps.of_asset)


def _gram(terms: Floats, payoffs: _Payoffs) -> Floats:
    """The lower triangle of the terms' products, for each pattern of gaps along the last axis."""
    by_run = [
        np.add.reduceat(term * terms[: number + 1], payoffs.run_starts, axis=1)
        for number, term in enumerate(terms)
    ]
    gram = np.zeros((N_TERMS, N_TERMS, payoffs.present.shape[1]))
    gram[np.tril_indices(N_TERMS)] = np.vstack(by_run) @ payoffs.present
    return gram


def _on_orthonormal_terms(gram: Floats, products: Floats, pattern: Ints) -> Floats:
    """Turn products with the terms into projections, in place, by Cholesky's elimination."""
    squares = gram[np.diag_indices(N_TERMS)]
    for term in range(N_TERMS):
        scale = inverse_norm(gram[term, term], squares[term])
        below = gram[term + 1 :, term] * scale
        products[term] *= scale.take(pattern, axis=-1)
        for later, weight in enumerate(below, term + 1):
            gram[later:, later] -= weight * below[later - term - 1 :]
            products[later] -= weight.take(pattern, axis=-1) * products[term]
    return products


def _margins_in(underlyings: Floats, payoffs: _Payoffs) -> Floats:
    """How far each payoff's curve exceeds the ordinary, with a row for each of some underlyings."""
    n_rows, n_underlyings = underlyings.shape
    weighted = np.empty((N_TERMS, n_underlyings, n_rows), payoffs.scores.dtype)
    grams = []
    for number, underlying in enumerate(underlyings.T):
        terms, scale = spline(underlying)
        np.multiply(terms, scale, out=weighted[:, number])
        grams.append(_gram(terms, payoffs))
    products = (weighted.reshape(-1, n_rows) @ payoffs.scores).astype(float)
    products = products.reshape(N_TERMS, n_underlyings, -1)
    weights = weighted[0]  # The first term is the constant.
    squares = (weights @ payoffs.squares).astype(float)
    projections = _on_orthonormal_terms(np.stack(grams, axis=2), products, payoffs.pattern)
    return np.asarray(np.maximum(*margins(projections, squares)))


def all_margins(values: Floats, gaps: GapPatterns, executor: Executor | None) -> Floats:
    """How far the curve of each asset (column) in each other (row) exceeds the ordinary."""
    n_rows, n_assets = values.shape
    payoffs = _Payoffs.of(values, gaps)
    size = int(np.clip(_CELLS_PER_TASK // n_rows, 1, _ASSETS_PER_TASK))
    tasks = [(values[:, start : start + size], payoffs) for start in range(0, n_assets, size)]
    return np.vstack(list(spread(_margins_in, tasks, "Screening pairs", executor)))
