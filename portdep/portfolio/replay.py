"""Today's book, replayed through the worst stretches of its history and through given dates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from portdep._core.arrays import Floats, Seed, seed_of
from portdep._core.options import whole_number
from portdep._core.results import Result
from portdep._core.text import day, listing
from portdep.data.checks import name_order
from portdep.data.dataset import Dataset, Returns
from portdep.data.period import When, between, span, spans
from portdep.portfolio.book import Book, partly_covered
from portdep.portfolio.grouping import NO_GROUP, Grouping, groups_among, membership
from portdep.portfolio.stress import fitted_and_residuals
from portdep.portfolio.weights import Weights

_NAMED = 3  # Absent holdings in a sentence, or in a table on a page.
_MOST_ESTIMATED = 0.5  # A row on which more of the gross weight has no prices is not searched.


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Replay(Result):
    """What today's weights would have returned, on the fund's capital.

    Attributes
    ----------
    table : DataFrame
        A row per stretch, the given ones first and then the worst: its ``first`` and
        ``last`` days, the book's ``result``, the share of the gross weight that was
        ``estimated``, and all the holdings that were ``absent``.
    by_group, by_asset : DataFrame
        A column per stretch, which adds up to its result.
    absent_in_brief : Series
        By stretch, the first few of those holdings and the number of the rest.
    """

    table: pd.DataFrame
    by_group: pd.DataFrame
    by_asset: pd.DataFrame
    absent_in_brief: "pd.Series[str]"
    is_grouped: bool
    left_out: float

    def _sentence(self, name: str) -> str:
        stretch = self.table.loc[name]
        result = float(stretch["result"])  # type: ignore[arg-type]
        verb = "lost" if result < 0 else "gained"
        text = f"from {name} today's book would have {verb} {abs(result):.1%}"
        if len(self.by_asset) > 1:
            parts = (self.by_group if self.is_grouped else self.by_asset)[name] * np.sign(result)
            text += f", {100 * parts.max():.1f} points of it in {parts.idxmax()}"
        if stretch["absent"]:
            share = format(stretch["estimated"], ".0%")
            share = "under 1%" if share == "0%" else share
            absent = self.absent_in_brief[name]
            text += f" ({share} of the book is estimated, for lack of prices: {absent})"
        return text

    @property
    def summary(self) -> str:
        """The worst stretch and the given ones, each with its largest part."""
        kinds = self.table["kind"]
        worst = [f"At its worst, {self._sentence(name)}." for name in kinds.index[kinds == "worst"]]
        given = [f"F{self._sentence(name)[1:]}." for name in kinds.index[kinds == "given"]]
        finding = " ".join(given + worst[:1]) or "Today's book would never have lost money."
        return finding + partly_covered(self.left_out)

    def to_frame(self) -> pd.DataFrame:
        """The stretches."""
        return self.table


def _drawdowns(returns: Floats, count: int) -> list[slice]:
    """The deepest falls from a peak to a later trough that do not overlap, the deepest first."""
    levels = np.r_[0, np.cumsum(np.log1p(np.maximum(returns, -0.999999)))]

    def deepest(start: int, stop: int) -> tuple[float, int, int]:
        part = levels[start : stop + 1]
        falls = part - np.maximum.accumulate(part)
        trough = int(falls.argmin())
        peak = trough - int(part[trough::-1].argmax())
        return float(falls[trough]), start + peak, start + trough

    free = [(0, len(returns))]
    found: list[slice] = []
    while len(found) < count:
        (fall, peak, trough), part = min((deepest(*part), part) for part in free)
        if fall >= 0:
            break
        found.append(slice(peak, trough))
        free.remove(part)
        free += [(part[0], peak), (trough, part[1])]
    return found


def _contributions(positions: Floats) -> Floats:
    """Each holding's part of the compounded result. A book that has lost everything stays there."""
    growth = np.cumprod(np.maximum(1 + positions.sum(axis=1), 0))
    return np.asarray(np.r_[1, growth[:-1]] @ positions)


def _listed(periods: Sequence[object]) -> Sequence[object]:
    """One period, as a text or as a start and an end, may come without a list around it."""
    is_pair = isinstance(periods, tuple) and len(periods) == 2
    is_pair = is_pair and not any(isinstance(one, tuple | list) for one in periods)
    return [periods] if is_pair or isinstance(periods, str) else periods


def replay(
    returns: Returns,
    weights: Weights = None,
    periods: Sequence[str | tuple[When, When]] = (),
    *,
    worst: int = 5,
    nav: float | None = None,
    groups: Grouping = None,
    rng: Seed = 0,
) -> Replay:
    """Replay today's book through its worst falls from peak to trough, and through given periods.

    The weights are the same on every row. Where a holding has no prices, its regression on the
    others and on the market stands in for it, and the result says for how much of the book. A
    `Study` has the prices, and so needs no estimate across a holiday or a short gap.

    Parameters
    ----------
    returns, weights, nav, groups, rng
        As for `diversification`.
    periods : sequence
        Each is a year, a month, a length such as "3m", or a pair of a start and an end. The returns
        of both ends are included.
    worst : int
        How many of the worst falls to find.

    Returns
    -------
    Replay

    Examples
    --------
    >>> import portdep
    >>> returns = portdep.to_returns(portdep.sample_prices())
    >>> table = replay(returns, {"JPM": 50, "KO": 50}, [("2020-02-20", "2020-03-23")]).table
    >>> table["result"].head(2).round(2).tolist()
    [-0.39, -0.49]
    """
    data = Dataset.of(returns)
    book = Book.of(data, weights, nav)
    whole_number(worst, "worst", 0, 100)
    market = data.returns.iloc[:, name_order(data.assets)].mean(axis=1).dropna()
    held = book.holdings.returns.loc[market.index]
    if data.row_name == "day":  # A lost price costs two returns, so a lone gap is a holiday.
        held = held.mask(held.isna() & held.shift(1).notna() & held.shift(-1).notna(), 0.0)
    gaps = held.isna()
    fitted, _ = fitted_and_residuals(held.to_numpy(), (market - market.mean()).to_numpy())
    positions = np.where(gaps, fitted, held) * book.weights.to_numpy()
    gross_shares = book.weights.abs() / book.weights.abs().sum()
    estimated = (gaps @ gross_shares).to_numpy()

    rows = pd.DataFrame({"row": np.arange(len(held))}, held.index)
    chosen = [between(rows, *span(period))["row"] for period in _listed(periods)]
    stretches = [("given", slice(row.iloc[0], row.iloc[-1] + 1)) for row in chosen]
    searched = np.where(estimated <= _MOST_ESTIMATED, positions.sum(axis=1), 0.0)
    stretches += [("worst", stretch) for stretch in _drawdowns(searched, worst)]

    is_dated = isinstance(held.index, pd.DatetimeIndex)
    opens, closes = spans(held.index) if is_dated else (held.index, held.index)
    table = {}
    parts = {}
    in_brief = {}
    for kind, stretch in stretches:
        first, last = opens[stretch][0], closes[stretch][-1]
        name = f"{day(first)} to {day(last)}"
        parts[name] = _contributions(positions[stretch])
        absent = held.columns[gaps.iloc[stretch].any()]
        row = [kind, first, last, parts[name].sum(), estimated[stretch].mean()]
        table[name] = [*row, listing(absent, len(absent))]
        in_brief[name] = listing(absent, _NAMED)
    columns = ["kind", "first", "last", "result", "estimated", "absent"]
    by_asset = pd.DataFrame(parts, held.columns.rename("asset"))
    members = membership(book.weights, groups_among(book.holdings, groups, seed_of(rng)))
    return Replay(
        table=pd.DataFrame(list(table.values()), pd.Index(table, name="stretch"), columns),
        by_group=by_asset.groupby(members["name"].rename("group")).sum(),
        by_asset=by_asset,
        absent_in_brief=pd.Series(in_brief, dtype="str"),
        is_grouped=members["group"][members["group"] != NO_GROUP].nunique() > 1,
        left_out=book.left_out,
        set_aside=book.set_aside,
        notes=["The weights are put back to today's on every row, without costs.", *book.notes],
    )
