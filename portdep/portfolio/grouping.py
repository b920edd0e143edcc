"""Divide a book into groups, named by what it holds."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import pandas as pd

from portdep._core.arrays import MIN_OVERLAP
from portdep.data.dataset import Dataset
from portdep.data.given import GivenMatrix
from portdep.data.names import matched
from portdep.groups.find import Groups, find_groups

Grouping: TypeAlias = "Groups | pd.Series[Any] | Mapping[Any, Any] | None"

NO_GROUP = 0
CASH_GROUP = -1
HELD = " (held: "
_NAMED = 3  # Holdings in a group's name.
_RESAMPLES = 10  # The fewest allowed. Only the labels are used, and not their confidence.


def groups_among(data: Dataset, groups: Grouping, seed: int) -> Grouping:
    """The groups that were given, or else those that can be found among some assets."""
    if groups is not None:
        return groups
    if isinstance(data, GivenMatrix):  # Only rows can show that groups are real.
        return {}
    shared = data.returns.notna().sum(axis=1) >= 2
    if shared.sum() < MIN_OVERLAP:
        return {}
    return find_groups(data, n_resamples=_RESAMPLES, rng=seed)


def _largest(held: "pd.Series[float]") -> str:
    largest = held.abs().sort_values(ascending=False, kind="stable").index
    examples = ", ".join(map(str, largest[:_NAMED]))
    return f"{examples} and {len(held) - _NAMED:,} more" if len(held) > _NAMED else examples


def _name(groups: Groups, number: int, held: "pd.Series[float]") -> str:
    """A group's own name, and its largest holdings if only some of it is held."""
    name = str(groups.names[number])
    if groups.n_groups > 1 and len(held) == (groups.labels == number).sum():
        return name
    examples = _largest(held)
    sector = groups.sectors[number]
    if sector:
        return f"{sector} ({examples})"
    return f"{name}{HELD}{examples})" if groups.n_groups > 1 else examples


def membership(weights: "pd.Series[float]", groups: Grouping) -> pd.DataFrame:
    """Each holding's ``group`` by number, and that group's ``name``."""
    assets = weights.index
    if isinstance(groups, Groups):
        numbers = groups.labels.reindex(assets, fill_value=NO_GROUP)
        held = numbers[numbers != NO_GROUP].unique().tolist()
        names = numbers.map({n: _name(groups, n, weights[numbers == n]) for n in held})
    else:
        known, _ = matched(pd.Series(groups, dtype=object), assets)
        names = known.reindex(assets).astype("str")
        numbers = pd.Series(pd.factorize(names, sort=True)[0] + 1, assets)
    ungrouped = f"No group ({_largest(weights[numbers == NO_GROUP])})"
    return pd.DataFrame({"group": numbers, "name": names.astype("str").fillna(ungrouped)})


def by_group(by_asset: pd.DataFrame) -> pd.DataFrame:
    """The sums of a table that has the columns of `membership`, with the number of holdings."""
    grouped = by_asset.groupby(["group", "name"])
    return grouped.sum(min_count=1).assign(holdings=grouped.size()).reset_index("name")
