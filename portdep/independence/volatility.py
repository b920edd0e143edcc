"""Whether assets have their wild days together, beyond what their correlation implies.

Under a Gaussian copula, the size of one normal score says nothing of the size of the other's
residual. Two things are tested: a link on the same row, as shared fat tails make, and a link with
the rows around it, as shared spells of volatility make.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import convolve1d
from scipy.special import stdtr

from portdep._core.arrays import MIN_OVERLAP, TINY, Bools, Floats, Ints
from portdep._stats.moments import standardise
from portdep.independence.statistics import mean_ranks, normal_scores

# The null hypotheses allow these correlations. On the same row, a linear market whose shocks are
# all independent t(4) gives 0.05. Nearby, two unrelated series' slow swings can line up by chance
# for longer than the blocks of the standard error.
_ORDINARY_SAME_ROW = 0.055
_ORDINARY_NEARBY = 0.03
_NEARBY_ROWS = 5  # On each side: a week of trading days.
_LEAST_RESIDUAL = 1e-6  # Of a normal score. Less is left only when two assets rank all days alike.


class SizeLink(NamedTuple):
    """The mean rank correlation of sizes: with nearby rows if it `lasts`, or on the same row."""

    correlation: float
    pvalue: float
    lasts: bool


def _is_fresh(values: Floats) -> Bools:
    """Returns that are no gap, no unchanged price, and not the catching up after one."""
    moved = values != 0
    fresh = moved & ~np.isnan(values)
    fresh[1:] &= moved[:-1]
    return np.asarray(fresh)


def _ranks(sizes: Floats) -> Floats:
    """Standardised ranks, so that one crisis does not swell the standard error."""
    return standardise(mean_ranks(sizes))[0]


def _size_products(pair: Floats) -> Floats | None:
    """Each row's part in the two correlations, as the mean of the pair's two directions."""
    scores, _ = standardise(normal_scores(pair))
    correlation = np.mean(scores[:, 0] * scores[:, 1])
    residuals = scores[:, ::-1] - correlation * scores
    if residuals.std(axis=0).min() < _LEAST_RESIDUAL:
        return None
    sizes = np.abs(scores)
    window = np.ones(2 * _NEARBY_ROWS + 1)
    window[_NEARBY_ROWS] = 0
    nearby_sizes = convolve1d(sizes - sizes.mean(axis=0), window, axis=0, mode="constant")
    residual_ranks = _ranks(np.abs(residuals))
    return np.array([(_ranks(one) * residual_ranks).mean(axis=1) for one in (sizes, nearby_sizes)])


def _mean_and_pvalue(sums: Floats, counts: Floats, ordinary: float) -> tuple[float, float]:
    """Pairs share dates and volatility lasts, so the error comes from √T blocks of whole dates."""
    mean = sums.sum() / counts.sum()
    deviations = (sums - mean * counts)[counts > 0]
    n_blocks = int(np.sqrt(len(deviations)))
    blocks = [block.sum() for block in np.array_split(deviations, n_blocks)]
    error = np.sqrt(n_blocks) * np.std(blocks, ddof=1) / counts.sum()
    t = (mean - ordinary) / (error + TINY)
    return float(mean), float(stdtr(n_blocks - 1, -t))


def size_link(values: Floats, pairs: Ints) -> SizeLink:
    """The clearer link, over some pairs of columns together. It is NaN if none can be measured."""
    sums = np.zeros((2, len(values)))
    counts = np.zeros(len(values))
    for pair in pairs:
        both = np.asfortranarray(values[:, pair])
        rows = _is_fresh(both).all(axis=1)
        if rows.sum() < MIN_OVERLAP:
            continue
        products = _size_products(np.asfortranarray(both[rows]))
        if products is not None:
            sums[:, np.flatnonzero(rows)] += products
            counts += rows
    if not counts.any():
        return SizeLink(np.nan, np.nan, lasts=False)
    same_row = SizeLink(*_mean_and_pvalue(sums[0], counts, _ORDINARY_SAME_ROW), lasts=False)
    nearby = SizeLink(*_mean_and_pvalue(sums[1], counts, _ORDINARY_NEARBY), lasts=True)
    clearer = same_row if same_row.pvalue < nearby.pvalue else nearby
    return clearer._replace(pvalue=min(2 * clearer.pvalue, 1.0))
