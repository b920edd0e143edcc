"""Assets divided into named parts: the groups that were found, or the clusters of a cut."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from portdep._core.labels import short_names

GROUP = "group"
CLUSTER = "cluster"
NO_GROUP = 0
ASSET_LETTERS = 22  # An asset has one short name, in every figure and in the names of groups.


@dataclass(frozen=True, eq=False)
class Partition:
    """How a page divides the assets, so that all of its figures and tables agree.

    Attributes
    ----------
    labels : Series
        Each asset's number, from 1. An asset that has no group is left out.
    names : Series
        By number.
    word : {"group", "cluster"}
        Groups are tested. Clusters are a cut of a tree, and any tree can be cut.
    """

    labels: "pd.Series[int]"
    names: "pd.Series[str]"
    word: str

    @classmethod
    def numbered(cls, labels: "pd.Series[int]", word: str) -> "Partition":
        """Parts that are named by their numbers."""
        labels = labels[labels != NO_GROUP]
        names = {number: f"{word.capitalize()} {number}" for number in sorted(set(labels))}
        return cls(labels, pd.Series(names, dtype="str"), word)

    def numbers_of(self, assets: Sequence[Any] | pd.Index) -> "pd.Series[int]":
        """The numbers of some assets, with 0 for those that have none."""
        return self.labels.reindex(pd.Index(assets), fill_value=NO_GROUP)

    def name_of(self, number: int) -> str:
        """The full name of a part."""
        return str(self.names.get(number, f"No {self.word}"))

    def short_names(self, width: int) -> dict[int, str]:
        """Distinct names of at most `width` characters, by number."""
        assets = [str(asset) for asset in self.labels.index]
        short = pd.Series(short_names(assets, ASSET_LETTERS), assets)
        names = []
        for number, name in self.names.items():
            members = short[self.labels.to_numpy() == number]
            names.append(name if len(name) <= width else _by_one_member(name, members))
        if len(set(names)) < len(names):
            names = list(self.names)
        return dict(zip(self.names.index, short_names(names, width), strict=True))

    def means(self, matrix: pd.DataFrame) -> pd.DataFrame:
        """A matrix's mean over the pairs from each two parts, by number.

        No asset is paired with itself, so a part of one asset has NaN on the diagonal.
        """
        assets = matrix.columns.intersection(self.labels.index)
        values = matrix.loc[assets, assets].to_numpy(copy=True)
        np.fill_diagonal(values, np.nan)
        members = pd.get_dummies(self.labels[assets], dtype=float)
        totals = members.T @ np.nan_to_num(values) @ members.to_numpy()
        n_pairs = members.T @ np.isfinite(values) @ members.to_numpy()
        return pd.DataFrame(totals / n_pairs).set_axis(members.columns, axis=1)


def _by_one_member(name: str, members: "pd.Series[str]") -> str:
    """Write "A, B, C" as "A +5" and "Sector (A, B, C)" as "Sector (A…)", with A's short name."""
    for member in sorted(members.index, key=len, reverse=True):
        if name == member:
            return str(members[member])
        if name.startswith(f"{member}, "):
            return f"{members[member]} +{len(members) - 1}"
        sector, bracket, _ = name.partition(f" ({member}, ")
        if bracket:
            return f"{sector} ({members[member].removesuffix('…')}…)"
    return name
