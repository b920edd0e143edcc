"""Name the clusters of a cut by the rule that names groups."""

import pandas as pd

from portdep.clustering.partition import CLUSTER, Partition
from portdep.clustering.tree import Tree
from portdep.data.names import matched
from portdep.dependence.matrix import Codependence
from portdep.groups.sectors import group_names


def named_clusters(tree: Tree, matrix: Codependence, sectors: "pd.Series[str] | None") -> Partition:
    """A tree's clusters, each named by its sector or its most central members."""
    assets = pd.Index(tree.order)
    sector_of, _ = matched(pd.Series(sectors, dtype="str"), assets)
    similarity = 1 - matrix.distance.loc[assets, assets].to_numpy()
    names = group_names(tree.labels[assets].to_numpy() - 1, similarity, sector_of.reindex(assets))
    numbers = pd.RangeIndex(1, len(names) + 1, name=CLUSTER)
    return Partition(tree.labels, pd.Series(names, numbers, name="name"), CLUSTER)
