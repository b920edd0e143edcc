"""Set groups beside the user's sectors: name the groups, and find the assets that are misfiled."""

from collections import Counter

import numpy as np
import pandas as pd

from portdep._core.arrays import Floats, Ints
from portdep.groups.partition import beyond_market
from portdep.groups.placing import affinities

_NO_SECTOR = 0
_NAMING_SHARE = 0.6  # More than a bare majority, so that a mixed group is not called a sector.
_NAMING_SHARE_OF_TWO = 0.8
# A holdings file gives the sectors of the book alone, which may be a part of each group.
_FEWEST_KNOWN = 2
_LEAST_KNOWN = 1 / 3
NAMING_MEMBERS = 3  # Enough to recognise a group by, and short enough for a label.
_TIE_DECIMALS = 9  # The two members of a pair tie, and rounding must not decide their order.
_MISFIT_SHARE = 0.9  # Of resamples. An asset that sits between two sectors is not misfiled.


def sector_codes(sectors: "pd.Series[str]") -> tuple[Ints, pd.Index]:
    """Each asset's sector as a number, and the name for each number. 0 is for no sector."""
    codes, names = pd.factorize(sectors, sort=True)
    return codes + 1, names.insert(_NO_SECTOR, "")


def _shares(members: "pd.Series[str]") -> "pd.Series[float]":
    """Each sector's share of the members that have one, unless too few have to tell."""
    counts = members.value_counts()
    is_telling = counts.sum() >= max(_FEWEST_KNOWN, _LEAST_KNOWN * len(members))
    return counts / counts.sum() if is_telling else pd.Series(dtype=float)


def group_sectors(labels: Ints, sectors: "pd.Series[str]") -> list[str]:
    """For each group, the sector of most of its members, or an empty text."""
    shares = [_shares(sectors[labels == group]) for group in range(labels.max() + 1)]
    return [str(one.index[0]) if one.max() > _NAMING_SHARE else "" for one in shares]


def _two_sectors(members: "pd.Series[str]") -> str:
    """The two sectors that make up nearly all of a group, if two do."""
    two = members.value_counts().head(2) / len(members)  # A mixed group's unknown could be any.
    if len(members) <= NAMING_MEMBERS or two.sum() < _NAMING_SHARE_OF_TWO:
        return ""
    return " and ".join(two.index)


def group_names(labels: Ints, similarity: Floats, sectors: "pd.Series[str]") -> list[str]:
    """The sector or two of most members, or else the most central, or both to tell two apart."""
    if not labels.any():
        return ["All assets"]
    affinity = affinities(similarity - np.eye(len(labels)), labels)
    descriptions = []
    for group, sector in enumerate(group_sectors(labels, sectors)):
        members = np.flatnonzero(labels == group)
        centrality = affinity[members, group].round(_TIE_DECIMALS)
        central = members[np.argsort(-centrality, kind="stable")[:NAMING_MEMBERS]]
        sector = sector or _two_sectors(sectors.iloc[members])
        descriptions.append((sector, ", ".join(map(str, sectors.index[central]))))

    uses = Counter(sector for sector, _ in descriptions)
    names = []
    for sector, examples in descriptions:
        if not sector:
            names.append(examples)
        elif uses[sector] == 1:
            names.append(sector)
        else:
            names.append(f"{sector} ({examples})")
    return names


def misfits(sectors: "pd.Series[str]", similarity: Floats, resampled: list[Floats]) -> pd.DataFrame:
    """The assets that, beyond the market, are reliably closer to another sector than to their own.

    `resampled` has each resample's affinities of assets to sectors. Without any, none is a misfit.
    """
    own, names = sector_codes(sectors)
    assets = np.arange(len(sectors))
    affinity = affinities(beyond_market(similarity), own)
    candidates = np.nan_to_num(affinity, nan=-np.inf)
    candidates[:, _NO_SECTOR] = -np.inf
    closest = candidates.argmax(axis=1)
    wins = sum(draw[assets, closest] > draw[assets, own] for draw in resampled)
    columns = {
        "sector": sectors,
        "trades_with": names[closest],
        "own_affinity": affinity[assets, own],
        "other_affinity": affinity[assets, closest],
        "strength": wins / max(len(resampled), 1),
    }
    table = pd.DataFrame(columns).rename_axis("asset")
    is_closer = (table["strength"] >= _MISFIT_SHARE) & (table["other_affinity"] > 0)
    found: pd.DataFrame = table[is_closer & (own != _NO_SECTOR)]
    return found.sort_values("other_affinity", ascending=False)
