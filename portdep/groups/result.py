"""Groups of assets, as they are reported."""

from collections.abc import Hashable
from dataclasses import dataclass, field

import pandas as pd

from portdep._core.arrays import Ints
from portdep._core.results import Result
from portdep._core.text import count, listing, p_text
from portdep.data.checks import name_order
from portdep.dependence.measures import MeasureLike
from portdep.groups.gate import FEWEST_TESTABLE
from portdep.groups.sectors import NAMING_MEMBERS

STABLE = 0.75  # A group of three that gains a stranger in every resample just reaches this.


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Groups(Result):
    """Groups of assets that move together.

    Attributes
    ----------
    labels : Series
        Each asset's group, numbered from 1 by size. With no groups, every asset is in group 1.
    pvalue : float
        For the hypothesis that one common factor, or none, explains all co-movement. It is 1 if
        that is rejected and yet no set of assets stands out.
    sectors : Series
        By group: the sector of over 60% of its members, or an empty text.
    names, confidence : Series
        By group. Confidence is the mean Jaccard overlap with the best match in a block bootstrap,
        and is NaN when there are no groups. From 0.75 a group counts as stable.
    strength : Series
        By asset: the share of resamples in which it stays with its group.
    misfits : DataFrame
        With sectors known, the assets that trade with another sector than their own.
    replicas : ndarray
        The labels in each resample.
    measure : str or callable
        The key of `MEASURES`, or the function, that the groups were found by.
    level : float
        There are groups if, and only if, `pvalue` is at most this.
    too_short : list
        The assets that are set aside because their history is too short to place them.
    """

    labels: "pd.Series[int]"
    pvalue: float
    names: "pd.Series[str]"
    sectors: "pd.Series[str]"
    confidence: "pd.Series[float]"
    strength: "pd.Series[float]"
    misfits: pd.DataFrame
    replicas: Ints
    measure: MeasureLike
    level: float
    too_short: list[Hashable] = field(default_factory=list)

    @property
    def n_groups(self) -> int:
        """The number of groups, where a lone asset counts as one. 1 means that there are none."""
        return len(self.names)

    @property
    def summary(self) -> str:
        """Whether there are groups, how many can be relied on, and who could not be placed."""
        finding = self._no_groups() if self.n_groups == 1 else self._groups()
        if not self.too_short:
            return finding
        has = "has a history" if len(self.too_short) == 1 else "have histories"
        return f"{finding} {listing(self.too_short)} {has} too short to place."

    def _no_groups(self) -> str:
        assets = count(len(self.labels), "asset")
        if len(self.labels) < FEWEST_TESTABLE:
            return f"{assets} are too few to test for groups: one common factor always fits them."
        if self.pvalue == 1:
            cause = "no set of them stands out"
        else:
            cause = f"one common factor, or none, explains how they move ({p_text(self.pvalue)})"
        return f"There is no evidence of groups among the {assets}: {cause}."

    def _groups(self) -> str:
        assets = count(len(self.labels), "asset")
        if self.too_short:
            assets += " that can be placed"
        found = f"The {assets} form {self.n_groups:,} groups ({p_text(self.pvalue)})"
        sizes = self.labels.value_counts().sort_index()
        n_lone = int((sizes == 1).sum())
        n_shared = self.n_groups - n_lone
        n_stable = int((self.confidence[sizes > 1] >= STABLE).sum())
        stable = {n_shared: "all", 0: "none"}.get(n_stable, f"{n_stable} of them")
        if not n_lone:
            found += f", {stable} stable under resampling."
        elif n_shared == 1:
            verdict = "stable" if n_stable else "not stable"
            found += f": {n_lone:,} of a single asset, and 1 that is {verdict} under resampling."
        else:
            found += f": {n_lone:,} of a single asset, and {n_shared:,} larger"
            found += f", {stable} stable under resampling."
        return f"{found} The largest has {sizes.iloc[0]:,}{self._largest()}."

    def _largest(self) -> str:
        """The largest group's name, worded so that a few members are not taken for all."""
        name = self.names.iloc[0]
        members = self.labels.index[self.labels == 1]
        if len(members) <= NAMING_MEMBERS:
            return f": {listing(members)}"
        if any(name.startswith(f"{member}, ") for member in members):
            return f", among them {name}"
        return f", mostly {name}"

    def by_group(self) -> pd.DataFrame:
        """Each group's name, size, confidence and members, the firmest members first."""
        members = self.to_frame().reset_index().groupby("cluster")["asset"]
        columns = {
            "name": self.names,
            "size": members.size(),
            "confidence": self.confidence,
            "members": members.agg(lambda names: ", ".join(map(str, names))),
        }
        return pd.DataFrame(columns).rename_axis("group")

    def to_frame(self) -> pd.DataFrame:
        """Each asset's group and strength of membership."""
        columns = {
            "cluster": self.labels,
            "name": self.labels.map(self.names),
            "confidence": self.labels.map(self.confidence),
            "strength": self.strength,
        }
        table = pd.DataFrame(columns).rename_axis("asset")
        by_name = table.iloc[name_order(table.index)]
        return by_name.sort_values(["cluster", "strength"], ascending=[True, False], kind="stable")
