"""Hierarchical clustering of a distance matrix."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from portdep._core.arrays import Floats, TableLike
from portdep._core.errors import InputError
from portdep._core.options import choose, whole_number
from portdep._core.results import Result
from portdep._core.text import count
from portdep.clustering import leaves
from portdep.clustering.cuts import default_cut
from portdep.clustering.grouped import grouped_linkage
from portdep.clustering.partition import NO_GROUP
from portdep.data.checks import as_numbers, name_order
from portdep.data.ragged import full_matrix
from portdep.dependence.matrix import Codependence
from portdep.dependence.measures import MEASURES, MeasureLike

LINKAGES = {
    "single": "Joins by the closest pair, so it follows chains.",
    "average": "Joins by the mean distance, which keeps closest to the matrix.",
    "complete": "Joins by the furthest pair, so groups are tight.",
    "weighted": "Joins by the mean of the two halves, whatever their sizes.",
    "ward": "Joins what adds the least variance, so groups have similar sizes.",
}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Tree(Result):
    """A tree of assets, and one cut through it.

    Attributes
    ----------
    labels : Series
        Each asset's cluster, numbered from 1 along `order`. With `shows_groups`, it is the number
        of its group, or 0 if it has none.
    linkage : ndarray
        scipy's linkage matrix. Leaf i is ``labels.index[i]``.
    order : list
        The assets from the left of the dendrogram to its right.
    cophenetic_correlation : float
        How closely the merge heights follow the distances. NaN when all distances are equal.
    method : str
        The key of `LINKAGES` that the tree was built by, or "grouped" if it keeps groups whole.
    measure : str, callable or None
        The measure behind the distances, or None if they were given as a matrix.
    shows_groups : bool
        Whether `labels` are the groups that the tree was built around, and not a cut.
    """

    labels: "pd.Series[int]"
    linkage: Floats
    order: list[Any]
    cophenetic_correlation: float
    method: str
    measure: MeasureLike | None
    shows_groups: bool = False

    @property
    def n_clusters(self) -> int:
        """The number of clusters in the cut."""
        return int(self.labels.max())

    def cut(self, n_clusters: int) -> "Tree":
        """Cut the same tree elsewhere.

        Parameters
        ----------
        n_clusters : int
            The cut has exactly this many, also where merges tie.

        Returns
        -------
        Tree
        """
        k = whole_number(n_clusters, "The number of clusters", 1, len(self.labels))
        labels = leaves.Spans.of(self.linkage).cut(k)
        clusters = pd.Series(labels, self.labels.index, name="cluster")
        return replace(self, labels=clusters, shows_groups=False)

    def to_newick(self) -> str:
        """The tree in Newick format, with quoted names."""
        return leaves.newick(self.linkage, list(self.labels.index))

    @property
    def summary(self) -> str:
        """The cut, and how well the tree fits."""
        tree = f"The {self.method}-linkage tree of {count(len(self.labels), 'asset')}"
        largest = self.labels.value_counts().max()
        cut = f"is cut into {count(self.n_clusters, 'cluster')}, the largest with {largest:,}"
        if self.shows_groups:
            tree = f"The tree of {count(len(self.labels), 'asset')}"
            cut = f"has a branch for each of {count(self.n_clusters, 'group')}"
        fit = f"follows the distances with a correlation of {self.cophenetic_correlation:.2f}"
        if np.isnan(self.cophenetic_correlation):
            return f"{tree} {cut}."
        if self.n_clusters == 1:
            return f"{tree} {fit}."
        return f"{tree} {cut}, and {fit}."

    def to_frame(self) -> pd.DataFrame:
        """Each asset's cluster, in the order of the leaves."""
        return self.labels.loc[self.order].rename_axis("asset").to_frame()


def _distance_matrix(data: TableLike) -> pd.DataFrame:
    matrix = as_numbers(data, "distances")
    values = matrix.to_numpy()
    is_square = values.shape[0] == values.shape[1]
    is_symmetric = is_square and np.allclose(values, values.T, equal_nan=True)
    if not is_symmetric or values.diagonal().any() or (values < 0).any():
        raise InputError(
            "cluster needs the result of codependence(returns), or a symmetric matrix of distances."
        )
    return matrix


def _group_numbers(groups: "pd.Series[int]", assets: pd.Index, linkage: str) -> "pd.Series[int]":
    if linkage != "average":
        raise InputError("A tree that keeps groups whole is built by average linkage.")
    is_numbered = isinstance(groups, pd.Series) and groups.dtype.kind in "iu"
    if not is_numbered or not groups.index.is_unique or (groups < 0).any():
        raise InputError("groups must be each asset's group number, as in find_groups(...).labels.")
    if not assets.isin(groups.index).any():
        raise InputError("The groups name none of the matrix's assets.")
    return groups.reindex(assets, fill_value=NO_GROUP).rename("cluster")


def cluster(
    codependence: Codependence | TableLike,
    linkage: str = "average",
    n_clusters: int | None = None,
    *,
    groups: "pd.Series[int] | None" = None,
) -> Tree:
    """Build a tree of the assets and cut it.

    Parameters
    ----------
    codependence : Codependence or DataFrame
        The result of `codependence`, or a matrix of distances. Where some pairs are unknown, as few
        assets as possible are set aside.
    linkage : {"single", "average", "complete", "weighted", "ward"}
        How the distance between two branches is measured. `LINKAGES` describes each.
    n_clusters : int, optional
        The default is the cut that best explains which assets are close, with a preference for few
        clusters and against one that holds nearly all. Any tree can be cut, so a cut is no evidence
        that groups exist.
    groups : Series, optional
        Each asset's group number, such as ``find_groups(returns).labels``. Every group is then one
        branch, and unless `n_clusters` is given, the groups are the tree's labels.

    Returns
    -------
    Tree
        The merges, the order of the leaves, and each asset's cluster.

    Examples
    --------
    >>> import portdep
    >>> returns = portdep.to_returns(portdep.sample_prices())
    >>> tree = cluster(portdep.codependence(returns), n_clusters=8)
    >>> bool(tree.labels["BAC"] == tree.labels["JPM"] != tree.labels["XOM"])
    True
    """
    choose(LINKAGES, linkage, "linkage")
    measure = None
    notes = []
    if isinstance(codependence, Codependence):
        matrix, set_aside = full_matrix(codependence.distance)
        set_aside = {**codependence.set_aside, **set_aside}
        measure = codependence.measure
        if linkage == "ward" and not MEASURES[measure].euclidean:
            name = MEASURES[measure].name
            notes.append(f"Ward linkage assumes a Euclidean distance, which {name} is not.")
        notes += codependence.notes
    else:
        matrix, set_aside = full_matrix(_distance_matrix(codependence))

    # The tree is built on the assets sorted by name, so that their given order breaks no tie.
    n_assets = len(matrix)
    by_name = name_order(matrix.columns)
    distance = matrix.to_numpy()[np.ix_(by_name, by_name)]
    pairs = squareform(distance, checks=False)
    merges: Floats
    if groups is None:
        merges = hierarchy.linkage(pairs, linkage)  # type: ignore[arg-type]
    else:
        groups = _group_numbers(groups, matrix.columns, linkage)
        merges = grouped_linkage(distance, groups.to_numpy()[by_name])
    merges = leaves.arranged(merges, distance)
    with np.errstate(invalid="ignore", divide="ignore"):
        cophenetic_correlation = float(hierarchy.cophenet(merges, pairs)[0])
    if n_clusters is None and groups is None:
        n_clusters = default_cut(merges, distance)
    nodes_as_given = np.r_[by_name, n_assets : 2 * n_assets]
    merges[:, :2] = nodes_as_given[merges[:, :2].astype(int)]
    tree = Tree(
        labels=pd.Series(1, matrix.columns) if groups is None else groups,
        linkage=merges,
        order=list(matrix.columns[leaves.Spans.of(merges).order]),
        cophenetic_correlation=cophenetic_correlation,
        method=linkage if groups is None else "grouped",
        shows_groups=groups is not None,
        measure=measure,
        set_aside=set_aside,
        notes=notes,
    )
    return tree if n_clusters is None else tree.cut(n_clusters)
