"""Hierarchical risk parity."""

import numpy as np
import pandas as pd

from portdep._core.arrays import Floats, Ints, TableLike
from portdep._core.errors import InputError
from portdep._core.text import count, listing
from portdep.clustering.tree import Tree
from portdep.data.given import GivenMatrix


def recursive_bisection(covariance: Floats, order: Ints) -> Floats:
    """The weights, for assets whose leaves stand in this order."""
    ordered = covariance[np.ix_(order, order)]
    inverses = 1 / ordered.diagonal()

    def variance_of(run: slice) -> float:
        """That of some neighbours, held in inverse proportion to their own variances."""
        held = inverses[run]
        return float(held @ ordered[run, run] @ held / held.sum() ** 2)

    shares = np.ones(len(order))
    waiting = [slice(0, len(order))]
    while waiting:
        run = waiting.pop()
        middle = (run.start + run.stop) // 2
        left = slice(run.start, middle)
        right = slice(middle, run.stop)
        left_variance = variance_of(left)
        right_variance = variance_of(right)
        shares[left] *= right_variance / (left_variance + right_variance)
        shares[right] *= left_variance / (left_variance + right_variance)
        waiting += [half for half in (left, right) if half.stop - half.start > 1]
    return shares[np.argsort(order)]


def hrp_weights(covariance: TableLike | GivenMatrix, tree: Tree) -> "pd.Series[float]":
    """López de Prado's hierarchical risk parity, on a tree of your choice.

    The tree's leaves are halved again and again, and each two halves share their weight by inverse
    variance. That step is his. His tree differs from `cluster`'s, and so do his weights: he takes
    single linkage on the distances between columns of the distance matrix, and leaves the branches
    as scipy gives them, where `cluster` turns them so that neighbours are close.

    Parameters
    ----------
    covariance : DataFrame, ndarray or GivenMatrix
        It must cover the tree's assets, and may have others. An array has just those, in the order
        of ``tree.labels``.
    tree : Tree
        From `cluster`. Only the order of its leaves is used.

    Returns
    -------
    Series
        A positive weight for each of the tree's assets. They sum to 1.

    Examples
    --------
    >>> import portdep
    >>> returns = portdep.to_returns(portdep.sample_prices())
    >>> tree = portdep.cluster(portdep.codependence(returns, "dcor"))
    >>> round(float(hrp_weights(returns.cov(), tree).sum()), 9)
    1.0
    """
    if isinstance(covariance, GivenMatrix):
        covariance = covariance.covariance
    assets = tree.labels.index
    if not isinstance(covariance, pd.DataFrame):
        if np.shape(covariance) != (len(assets), len(assets)):
            raise InputError(
                f"The tree has {count(len(assets), 'asset')}, so a covariance without names must "
                f"be {len(assets)} × {len(assets)}, not {np.shape(covariance)}."
            )
        covariance = pd.DataFrame(covariance, assets, assets)
    missing = assets.difference(covariance.columns.intersection(covariance.index))
    if len(missing):
        raise InputError(f"The covariance lacks {listing(missing)}.")
    order = assets.get_indexer(pd.Index(tree.order))
    values = covariance.loc[assets, assets].to_numpy(float)
    if not np.isfinite(values).all() or (values.diagonal() <= 0).any():
        raise InputError("The covariance has unknown entries, or an asset without variance.")
    weights = recursive_bisection(values, order)
    return pd.Series(weights, assets, name="hrp")
