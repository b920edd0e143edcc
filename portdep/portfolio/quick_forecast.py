"""A stand-in for `forecast` at a tenth of its cost, for walking many holdings forward.

The volatilities and the windows are the forecast's. One tree takes the place of its bootstraps,
which is enough for weights that cannot go short.
"""

import numpy as np

from portdep._core.arrays import TINY, Floats
from portdep._stats.moments import unit_diagonal
from portdep.denoising.hierarchical import filtered
from portdep.forecasting.correlation import LONGEST
from portdep.forecasting.memory import Memory
from portdep.forecasting.undenoised import Undenoised
from portdep.forecasting.volatility import first_loadings

# Chosen on S&P 500 stocks, to match the forecast's minimum-variance risk and turnover. From 0.5 up,
# both are flat.
_TREE_SHARE = 0.75
_RIDGE = 1e-5  # Of each variance. Copies of one asset would otherwise make the matrix singular.


def _without_book(tree: Floats, book: Floats) -> Floats:
    """The tree, made positive semi-definite, with no variance left in the market's own book.

    A tree with negative levels can be indefinite. Raising all levels cures that by adding a common
    factor, which regressing on the book takes out again.
    """
    raised = tree.clip(-1, 1)
    raised -= min(raised.min(), 0)
    covariances = raised @ book
    return unit_diagonal(raised - np.outer(covariances, covariances / (book @ covariances + TINY)))


def _with_tree(correlation: Floats) -> Floats:
    """Keep the market, and move what it leaves towards its average-linkage tree."""
    loadings = first_loadings(correlation)
    residual = correlation - np.outer(loadings, loadings)
    # Turned over, an inverse fund is the twin of what it hedges, and the tree keeps twins.
    signs = np.where(loadings < 0, -1.0, 1.0)
    tree = filtered(unit_diagonal(residual * np.outer(signs, signs)))
    residual_volatility = np.sqrt(residual.diagonal().clip(0))
    tree = _without_book(tree, np.abs(loadings) * residual_volatility)
    scales = signs * residual_volatility
    return np.asarray(correlation + _TREE_SHARE * (tree * np.outer(scales, scales) - residual))


def quick_covariance(values: Floats, per_year: float) -> Floats:
    """From complete rows. An asset that did not move has no variance."""
    memory = Memory(per_year)
    recent = values[-round(memory.rows(LONGEST)) :]
    moved = np.flatnonzero(np.ptp(recent, axis=0) > 0)
    if len(moved) < 2:
        return np.diag(recent.var(axis=0))
    undenoised = Undenoised.of(recent[:, moved], memory).matrix()
    correlation = _with_tree(unit_diagonal(undenoised))
    correlation[np.diag_indices_from(correlation)] += _RIDGE
    volatility = np.sqrt(undenoised.diagonal())
    covariance = np.zeros((values.shape[1], values.shape[1]))
    covariance[np.ix_(moved, moved)] = correlation * np.outer(volatility, volatility)
    return covariance
