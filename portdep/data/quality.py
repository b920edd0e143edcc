"""What cannot be right becomes a gap, and what is doubtful is named. Nothing is corrected."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations, pairwise

import numpy as np
import pandas as pd

from portdep._core.arrays import Bools, Floats, TableLike
from portdep._core.text import day, listing
from portdep.data.cases import MOST_NAMED, cases_where, dates_of
from portdep.data.checks import as_table
from portdep.data.notes import Case, note_on
from portdep.data.splits import SMALLEST_SPLIT, SPLITS, split_notes, splits_among
from portdep.data.ticks import TICKS, bad_ticks

_STALE_RUN = 10  # Two trading weeks. A thinly traded price repeats for a few days.

_LATEST_ROWS = 60  # Only these are compared, because two copies may begin on different dates.
_FEWEST_MOVES = 5  # Series that hardly move can agree by chance.
_DECIMALS = 9  # A change of units rounds the returns differently.
_MOST_COPIES_PAIRED = 30  # The pairs grow as the square, so more copies are chained in a row.


def _stale(prices: Floats) -> Bools:
    """The repeats in long runs of one price. An asset that never moves is left as a constant."""
    stale = np.zeros_like(prices, bool)
    repeats = prices[1:] == prices[:-1]
    three_repeats = repeats[2:] & repeats[1:-1] & repeats[:-2]
    for asset in np.flatnonzero(three_repeats.any(axis=0)):
        known = np.flatnonzero(~np.isnan(prices[:, asset]))
        is_new = np.r_[True, np.diff(prices[known, asset]) != 0]
        run = np.cumsum(is_new) - 1
        run_lengths = np.bincount(run)
        if len(run_lengths) > 1:
            stale[known, asset] = ~is_new & (run_lengths[run] >= _STALE_RUN)
    return stale


@dataclass(frozen=True)
class _Suspects:
    """What is wrong in a table of prices.

    Attributes
    ----------
    prices : ndarray
        The prices, with NaN for those that are `missing`.
    missing : dict of ndarray
        The prices to treat as missing, by reason.
    splits, doubtful : ndarray of bool
        The prices that are right, but the move to which is false, or may be.
    """

    prices: Floats
    missing: dict[str, Bools]
    splits: Bools
    doubtful: Bools


def _splits(prices: Floats, new_unit: Bools, dates: pd.Index) -> tuple[Bools, Bools]:
    """The first price after each split, and after each move that is in doubt."""
    splits = np.zeros_like(prices, bool)
    doubtful = np.zeros_like(prices, bool)
    for asset, series in enumerate(prices.T):
        known = np.flatnonzero(~np.isnan(series))
        steps = np.diff(np.log(series[known]))
        if (np.abs(steps) > SMALLEST_SPLIT).any() or new_unit[:, asset].any():
            rows = known[1:]
            spans = np.diff(known).astype(float)
            found = splits_among(steps, spans, new_unit[rows, asset], dates[rows])
            splits[rows, asset], doubtful[rows, asset] = found
    return splits, doubtful


def _suspects(table: pd.DataFrame, clean: bool) -> _Suspects:
    prices = table.to_numpy().copy(order="K")
    not_positive = prices <= 0
    prices[not_positive] = np.nan
    missing = {"at or below zero": not_positive}
    if not clean:
        nothing = np.zeros_like(prices, bool)
        return _Suspects(prices, missing, nothing, nothing)
    ticks, new_unit = bad_ticks(prices, table.index)
    prices[ticks] = np.nan
    stale = _stale(prices)
    prices[stale] = np.nan
    missing |= {TICKS: ticks, f"stale for {_STALE_RUN} rows or more": stale}
    return _Suspects(prices, missing, *_splits(prices, new_unit, table.index))


def cleaned(
    table: pd.DataFrame, clean: bool, yields: Collection[Hashable] = ()
) -> tuple[Floats, Bools, list[str]]:
    """The prices with gaps for the bad ones, the first price after each split, and notes.

    The columns of `yields` stay as they are. A yield can be negative, double, or stand still.
    """
    is_yield = table.columns.isin(yields)
    priced = table.mask(np.broadcast_to(is_yield, table.shape)) if is_yield.any() else table
    suspects = _suspects(priced, clean)
    suspects.prices[:, is_yield] = table.to_numpy()[:, is_yield]
    notes = []
    for reason, found in suspects.missing.items():
        cases = cases_where(found, table.columns, table.index)
        notes += note_on(cases, partial(_treated_as_missing, reason))

    def growth(row: int, asset: int) -> float:
        series = suspects.prices[: row + 1, asset]
        previous, price = series[~np.isnan(series)][-2:]
        return float(price / previous)

    notes += split_notes(suspects.splits, suspects.doubtful, table, growth)
    return suspects.prices, suspects.splits, notes


def _treated_as_missing(reason: str, cases: Sequence[Case]) -> str:
    named = []
    for case in sorted(cases, key=lambda case: -len(dates_of(case))):
        dates = dates_of(case)
        named.append(f"{case.assets[0]} ({len(dates):,} from {day(dates[0])})")
    return f"Treated as missing, {reason}: {listing(named, MOST_NAMED)}."


def suspect_prices(prices: TableLike) -> pd.DataFrame:
    """List every price that `to_returns` treats as missing, and the first one after each split.

    A split leaves a gap in the one return that runs across it.

    Parameters
    ----------
    prices : DataFrame or ndarray
        A row per date and a column per asset.

    Returns
    -------
    DataFrame
        A row for each, with its ``asset``, ``date``, ``price`` and ``reason``.

    Examples
    --------
    >>> suspect_prices(pd.DataFrame({"A": [10, 10.1, 1020, 10.2]}))
      asset  date   price                  reason
    0     A     2  1020.0  bad ticks that reverse
    """
    table = as_table(prices, "prices")
    parts = []
    suspects = _suspects(table, clean=True)
    for reason, found in (suspects.missing | {SPLITS: suspects.splits}).items():
        assets, rows = np.nonzero(found.T)
        columns = {
            "asset": table.columns[assets],
            "date": table.index[rows],
            "price": table.to_numpy()[rows, assets],
        }
        parts.append(pd.DataFrame(columns).assign(reason=reason))
    return pd.concat(parts, ignore_index=True)


def duplicate_warnings(returns: pd.DataFrame) -> list[str]:
    """Name the assets whose latest returns are the same, as when one is listed in two units."""
    copies = defaultdict(list)
    for name, series in zip(returns.columns, returns.to_numpy().T, strict=True):
        latest = series[~np.isnan(series)][-_LATEST_ROWS:]
        if np.count_nonzero(latest) >= _FEWEST_MOVES:
            rounded = np.round(latest, _DECIMALS) + 0.0  # Adding zero turns -0.0 into 0.0.
            copies[rounded.tobytes()].append(name)
    cases = []
    for group, names in enumerate(copies.values()):
        pairs = combinations(names, 2) if len(names) <= _MOST_COPIES_PAIRED else pairwise(names)
        cases += [Case(pair, detail=str(group)) for pair in pairs]
    return note_on(cases, _duplicates)


def _duplicates(pairs: Sequence[Case]) -> str:
    groups: dict[str, list[Hashable]] = defaultdict(list)
    for pair in pairs:
        groups[pair.detail] += pair.assets
    chains = [" = ".join(map(str, dict.fromkeys(names))) for names in groups.values()]
    return f"Duplicate assets, with the same returns: {listing(chains)}."
