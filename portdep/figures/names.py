"""Text that has the names of assets or of groups in it."""

import re
from collections import Counter
from collections.abc import Iterable

import pandas as pd

from portdep._core.labels import short_names
from portdep.portfolio.grouping import CASH_GROUP, HELD

_LONGEST_NAME = 22  # Enough to recognise a fund by, and short enough for a list of three.


def shortened(text: str, assets: Iterable[object]) -> str:
    """A text with the long names of assets in it cut down to what tells them apart."""
    names = [str(asset) for asset in assets]
    if all(len(name) <= _LONGEST_NAME for name in names):
        return text
    short = dict(zip(names, short_names(names, _LONGEST_NAME), strict=True))
    found = [name for name in short if short[name] != name and name in text]
    if not found:
        return text
    longest_first = sorted(found, key=len, reverse=True)
    return re.sub("|".join(map(re.escape, longest_first)), lambda name: short[name[0]], text)


def _without_members(name: str, members: pd.Index) -> str:
    if HELD in name:
        return name.partition(HELD)[0]
    starts = [name.find(f" ({member}") for member in members]
    found = [start for start in starts if start > 0]
    is_list = name.startswith(tuple(f"{member}, " for member in members))
    return name[: min(found)] if found and not is_list else name


def group_titles(by_asset: pd.DataFrame) -> dict[str, str]:
    """A brief title for each ``name`` of a group, for where its holdings are shown beside it.

    A sector loses its list of members, unless that is what tells two groups apart.
    """
    members = by_asset.groupby("name").groups
    titles = {str(name): _without_members(str(name), held) for name, held in members.items()}
    uses = Counter(titles.values())
    assets = by_asset.index[by_asset["group"] != CASH_GROUP]
    return {
        name: shortened(title if uses[title] == 1 else name, assets)
        for name, title in titles.items()
    }
