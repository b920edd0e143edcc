"""What the spanning tree and the planar graph share: links, and each asset's place among them."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from portdep._core.arrays import Floats, Ints
from portdep._core.errors import InputError
from portdep._core.results import Result
from portdep._core.text import count, listing
from portdep.data.checks import name_order
from portdep.data.ragged import full_matrix
from portdep.dependence.matrix import Codependence

_HUBS_NAMED = 3  # Few enough for one sentence.


@dataclass(frozen=True)
class Nodes:
    """The assets whose pairs are all known, sorted by name so that column order breaks no tie."""

    codependence: Codependence
    places: Ints
    set_aside: dict[Hashable, str]

    @classmethod
    def of(cls, codependence: Codependence, caller: str) -> "Nodes":
        """Set aside as few assets as possible."""
        if not isinstance(codependence, Codependence):
            raise InputError(f"{caller} needs the result of codependence(returns).")
        known, set_aside = full_matrix(codependence.distance)
        places = name_order(known.columns)
        if set_aside:
            places = codependence.distance.columns.get_indexer(known.columns[places])
        return cls(codependence, places, set_aside)

    def among(self, matrix: pd.DataFrame) -> Floats:
        """Their rows and columns of one of the codependence's matrices."""
        return np.asarray(matrix.to_numpy()[np.ix_(self.places, self.places)])


class Paths(NamedTuple):
    """For each asset: the ordered pairs whose shortest paths cross it, and its links to all."""

    crossings: Floats
    total_links: Floats


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Network(Result):
    """Some links between assets, and each asset's place among them.

    Attributes
    ----------
    edges : DataFrame
        ``asset``, ``other`` and their ``distance``, in the order that they were linked.
    centrality : DataFrame
        By asset, the most central first: its ``degree``, the share of all other pairs' shortest
        paths that run through it (``betweenness``), and the inverse of its mean number of links to
        the others (``closeness``). A path's length is its number of links.
    """

    edges: pd.DataFrame
    centrality: pd.DataFrame

    @classmethod
    def of(cls, nodes: Nodes, links: Ints, paths: Paths) -> Self:
        """Label the links, of which each is a row of two positions among the nodes."""
        distance = nodes.codependence.distance
        assets, others = nodes.places[links].T
        edges = {
            "asset": distance.columns.take(assets),
            "other": distance.columns.take(others),
            "distance": distance.to_numpy()[assets, others],
        }
        n = len(nodes.places)
        degree = np.bincount(links.ravel())
        betweenness = paths.crossings / max((n - 1) * (n - 2), 1)
        order = np.lexsort((-degree, -betweenness))
        centrality = {
            "degree": degree[order],
            "betweenness": betweenness[order],
            "closeness": (n - 1) / paths.total_links[order],
        }
        names = distance.columns.take(nodes.places[order]).rename("asset")
        return cls(
            edges=pd.DataFrame(edges, copy=False),
            centrality=pd.DataFrame(centrality, names, copy=False),
            set_aside={**nodes.codependence.set_aside, **nodes.set_aside},
            notes=nodes.codependence.notes,
        )

    @property
    def summary(self) -> str:
        """The hubs."""
        degrees = self.centrality["degree"].head(_HUBS_NAMED)
        hubs = [f"{name} ({count(int(degree), 'link')})" for name, degree in degrees.items()]
        assets = count(len(self.centrality), "asset")
        return f"The most central of the {assets} are {listing(hubs)}."

    def to_frame(self) -> pd.DataFrame:
        """The centrality of each asset."""
        return self.centrality
