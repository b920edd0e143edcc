"""What moved at one change: the groups, the pairs, and the assets that changed sides."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from portdep._core.arrays import Floats, Ints
from portdep._core.errors import InputError
from portdep._core.results import Result
from portdep._core.text import count, day, listing
from portdep._stats.moments import centred, correlation_of, standardise_gapped
from portdep.data.dataset import Dataset
from portdep.regimes.stretches import PATTERN, measurable

if TYPE_CHECKING:
    from portdep.portfolio.grouping import Grouping

_MOST_PAIRS = 100  # In the table. All of them are in the two matrices.
_MOVERS_NAMED = 4
_FEWEST_ROWS = 8  # For the correlation of a pair with gaps.
# An asset has changed sides if each group in turn is the closer by this many standard errors.
_CLEAR_LEAD = 2.0
# A loner is closest to some group without being one of it. A member's correlation with its group
# is at least this share of the group's own.
_MEMBERSHIP = 0.75
_ROUNDING = 1e-12  # Of a sum of squares. With less left about its mean, an asset did not move.


def from_to(before: float, after: float) -> str:
    """Two correlations, as a sentence quotes a move."""
    return f"from {before:z.2f} to {after:z.2f}"


def _named(group: object) -> str:
    """A group's name in a sentence, where a bare list of members would run into the next."""
    name = str(group)
    return f"({name})" if ", " in name and "(" not in name else name


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Explanation(Result):
    """One change, from the regime before it to the regime after it.

    Attributes
    ----------
    date : label
        The first row of the new regime.
    kind : str
        As in `Changes.changes`.
    before, after : DataFrame
        The correlation matrices of the two regimes, on the assets that both have.
    groups : DataFrame
        The mean correlation of each ``group`` with each ``other`` and with itself, ``before`` and
        ``after``, by the size of the ``change``.
    pairs : DataFrame
        The same for the 100 pairs of an ``asset`` and an ``other`` that moved most.
    movers : DataFrame
        A row per asset that ``left`` one group and ``joined`` another, with its mean correlation
        with each, before and after. Only a new pattern has any.
    """

    date: object
    kind: str
    before: pd.DataFrame
    after: pd.DataFrame
    groups: pd.DataFrame
    pairs: pd.DataFrame
    movers: pd.DataFrame

    @property
    def summary(self) -> str:
        """The mean correlation, then what moved most."""
        pair = self.pairs.head(1).to_dict("records")[0]
        names = f"{pair['asset']} and {pair['other']}"
        move = from_to(pair["before"], pair["after"])
        if len(self.before) == 2:
            return f"On {day(self.date)} the correlation of {names} went {move}."
        means = from_to(_mean(self.before), _mean(self.after))
        sentences = [f"On {day(self.date)} the mean correlation went {means}."]
        if PATTERN in self.kind:
            sentences = [
                f"On {day(self.date)} the pattern changed, and the mean correlation went {means}."
            ]
        sentences += self._moves()
        if len(self.groups) > 1:
            sentences.append(self._groups_sentence)
        return " ".join([*sentences, self._pair_sentence])

    @property
    def who_moved(self) -> str:
        """One sentence: the clearest change of group, or else the largest move."""
        if len(self.movers):
            return self._moves()[0]
        return self._groups_sentence if len(self.groups) > 1 else self._pair_sentence

    @property
    def _groups_sentence(self) -> str:
        top = self.groups.iloc[0]
        where = f"between {_named(top['group'])} and {_named(top['other'])}"
        if top["group"] == top["other"]:
            where = f"within {_named(top['group'])}"
        return f"Among groups it moved most {where}, {from_to(top['before'], top['after'])}."

    @property
    def _pair_sentence(self) -> str:
        pair = self.pairs.head(1).to_dict("records")[0]
        move = from_to(pair["before"], pair["after"])
        return f"The pair that moved most is {pair['asset']} and {pair['other']}, {move}."

    def _moves(self) -> list[str]:
        routes = list(self.movers.groupby(["left", "joined"], sort=False))[:_MOVERS_NAMED]
        return [
            f"{listing(rows.index, _MOVERS_NAMED)} moved from {_named(left)} to {_named(joined)}."
            for (left, joined), rows in routes
        ]

    def to_frame(self) -> pd.DataFrame:
        """The groups, or the pairs if there is only one group."""
        return self.groups if len(self.groups) > 1 else self.pairs


def _mean(matrix: pd.DataFrame) -> float:
    return float(np.nanmean(matrix.to_numpy()[np.triu_indices(len(matrix), 1)]))


def _on_shared_rows(first: Floats, second: Floats) -> Floats:
    """The correlation of each column of one table with each of another. NaN if it is unknown."""
    x = centred(first)
    y = centred(second)
    has_x = (~np.isnan(first)).astype(float)
    has_y = (~np.isnan(second)).astype(float)
    counts = has_x.T @ has_y
    is_known = counts >= min(_FEWEST_ROWS, len(first))
    counts = np.maximum(counts, 1)
    sums = [x.T @ has_y, has_x.T @ y]
    scales = np.ones(counts.shape)
    for own_sums, squares in zip(
        sums, [np.square(x).T @ has_y, has_x.T @ np.square(y)], strict=True
    ):
        variances = squares - own_sums**2 / counts
        is_known &= variances > _ROUNDING * squares
        scales *= np.sqrt(np.where(is_known, variances, np.nan))
    return np.asarray((x.T @ y - sums[0] * sums[1] / counts) / scales)


def _correlation(returns: pd.DataFrame) -> pd.DataFrame:
    """Each pair on its own rows, as `DataFrame.corr` gives it but by matrix products."""
    values = returns.to_numpy()
    correlation = correlation_of(standardise_gapped(values)[0])
    gapped = np.isnan(values).any(axis=0)
    if gapped.any():
        correlation[gapped] = _on_shared_rows(values[:, gapped], values)
        correlation[:, gapped] = correlation[gapped].T
    correlation.clip(-1, 1, out=correlation)
    return pd.DataFrame(correlation, returns.columns, returns.columns, copy=False)


def _largest_moves(
    before: Floats, after: Floats, names: pd.Index, label: str, *, diagonal: bool
) -> pd.DataFrame:
    """The upper triangles of two matrices as rows, largest change first."""
    first, second = np.triu_indices(len(names), 0 if diagonal else 1)
    sizes = np.abs(after - before)[first, second]
    places = np.flatnonzero(~np.isnan(sizes))
    most = len(places) if diagonal else _MOST_PAIRS
    if len(places) > most:
        places = np.flatnonzero(sizes >= np.partition(sizes[places], -most)[-most])
    order = places[np.argsort(-sizes[places], kind="stable")[:most]]
    first = first[order]
    second = second[order]
    table = pd.DataFrame({label: names[first], "other": names[second]})
    table["before"] = before[first, second]
    table["after"] = after[first, second]
    return table.assign(change=table["after"] - table["before"])


def _with_groups(matrix: pd.DataFrame, members: Floats) -> tuple[Floats, Floats]:
    """The mean correlation of each asset with each group, and of each group with each group."""
    known = matrix.notna().to_numpy() & ~np.eye(len(matrix), dtype=bool)
    sums = np.where(known, matrix, 0) @ members
    counts = known @ members
    with np.errstate(invalid="ignore"):  # A group of one has no pair of its own.
        return sums / counts, members.T @ sums / (members.T @ counts)


def _movers(
    before: Floats, after: Floats, n_rows: Ints, assets: pd.Index, names: pd.Index
) -> pd.DataFrame:
    """The assets whose closest group was clearly one before, and clearly another after."""
    if not len(names):
        return pd.DataFrame(columns=["left", "joined"], index=assets[:0].rename("asset"))
    rows = np.arange(len(assets))
    left = np.nan_to_num(before, nan=-1).argmax(axis=1)
    joined = np.nan_to_num(after, nan=-1).argmax(axis=1)
    table = pd.DataFrame(
        {
            "left": names[left],
            "joined": names[joined],
            "left_before": before[rows, left],
            "left_after": after[rows, left],
            "joined_before": before[rows, joined],
            "joined_after": after[rows, joined],
        },
        assets.rename("asset"),
    )
    old_lead = (table["left_before"] - table["joined_before"]) * np.sqrt(n_rows[0])
    new_lead = (table["joined_after"] - table["left_after"]) * np.sqrt(n_rows[1])
    leads = pd.concat([old_lead, new_lead], axis=1).min(axis=1, skipna=False)
    clear = leads[leads > _CLEAR_LEAD].sort_values(ascending=False, kind="stable")
    return table.reindex(clear.index)


def explanation(old: pd.DataFrame, new: pd.DataFrame, kind: str, groups: "Grouping") -> Explanation:
    """Compare the returns of two regimes. Without `groups`, those of the older one are found."""
    # The search for groups takes longer to import than the regimes take to find.
    from portdep.portfolio.grouping import NO_GROUP, groups_among, membership

    assets = old.columns[measurable(old.to_numpy()) & measurable(new.to_numpy())]
    before = _correlation(old[assets])
    after = _correlation(new[assets])
    pairs = _largest_moves(before.to_numpy(), after.to_numpy(), assets, "asset", diagonal=False)
    if pairs.empty:
        raise InputError(f"No two assets have enough rows on both sides of {day(new.index[0])}.")

    groups = groups_among(Dataset(old[assets], []), groups, seed=0)
    places = membership(pd.Series(1.0, assets), groups)
    members = pd.get_dummies(places["name"].where(places["group"] != NO_GROUP), dtype=float)
    # A group of one is a single asset, which the pairs already show.
    members = members.loc[:, members.sum() >= 2]
    by_asset_before, by_group_before = _with_groups(before, members.to_numpy(float))
    by_asset_after, by_group_after = _with_groups(after, members.to_numpy(float))
    names = members.columns
    n_rows = np.array([len(old), len(new)])
    movers = _movers(by_asset_before, by_asset_after, n_rows, assets, names)
    if len(movers):
        within_left = by_group_before.diagonal()[names.get_indexer(pd.Index(movers["left"]))]
        within_joined = by_group_after.diagonal()[names.get_indexer(pd.Index(movers["joined"]))]
        was_member = movers["left_before"] >= _MEMBERSHIP * within_left
        is_member = movers["joined_after"] >= _MEMBERSHIP * within_joined
        movers = movers[was_member & is_member]
    spans = [
        f"{day(rows.index[0])} to {day(rows.index[-1])} ({count(len(rows), 'row')})"
        for rows in (old, new)
    ]
    return Explanation(
        date=new.index[0],
        kind=kind,
        before=before,
        after=after,
        groups=_largest_moves(by_group_before, by_group_after, names, "group", diagonal=True),
        pairs=pairs,
        movers=movers if PATTERN in kind else movers.iloc[:0],
        notes=[
            f"This compares {spans[0]} with {spans[1]}. The largest of many moves is partly "
            "chance, and more so in a short regime."
        ],
    )
