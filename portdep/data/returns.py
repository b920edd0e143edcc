"""Returns on one calendar, from prices or from finer returns."""

import re
from collections.abc import Callable, Collection, Hashable

import numpy as np
import pandas as pd

from portdep._core.arrays import Bools, Floats, Ints, TableLike
from portdep._core.errors import InputError
from portdep._core.options import choose
from portdep._core.text import listing
from portdep.data.calendar import Calendar, calendar_of
from portdep.data.checks import as_table
from portdep.data.clocks import on_whole_days
from portdep.data.dataset import Dataset, Returns
from portdep.data.false_returns import false_returns
from portdep.data.notes import notes_of
from portdep.data.quality import cleaned, duplicate_warnings
from portdep.data.smoothing import without_smoothing

KINDS: dict[str, Callable[[Floats], Floats]] = {"simple": np.asarray, "log": np.log1p}

_WRITTEN_DATE = re.compile(r"\d+[-/.]\w+[-/.]\d+|\w+ \d+, \d+")  # 01/02/2020 or Feb 1, 2020.
# Returns change sign on about half of their rows. A price may dip below zero, and come back, once.
_SIGN_CHANGE_SHARE = 0.2
_SIGN_CHANGES_OF_A_DIP = 2


def to_returns(
    prices: TableLike, kind: str = "simple", frequency: str | None = None, *, clean: bool = True
) -> pd.DataFrame:
    """Turn prices into returns that cover the same interval in each row.

    Nothing is filled: a missing price leaves the returns on both of its sides missing. Weekends and
    the main market's holidays are left out, so beside stocks a coin's Monday runs from Friday.

    Parameters
    ----------
    prices : DataFrame or ndarray
        A row per date and a column per asset.
    kind : {"simple", "log"}
        The kind of return to give.
    frequency : {"daily", "weekly", "monthly", "quarterly", "yearly"}, optional
        The default is the coarsest that any asset has. A period is dated by its last trading day.
    clean : bool
        Treat bad ticks, stale prices and the return across an unadjusted split or a change of unit
        as missing. `suspect_prices` lists them.

    Returns
    -------
    DataFrame
        ``.attrs["notes"]`` says what was left out or looks wrong.

    Examples
    --------
    >>> import portdep
    >>> to_returns(portdep.sample_prices(), frequency="monthly").shape
    (215, 20)
    """
    return from_prices(prices, notes_of(prices), kind, frequency, clean).to_frame()


def compound(
    returns: Returns, kind: str = "simple", frequency: str | None = None, *, clean: bool = True
) -> pd.DataFrame:
    """Put simple returns on one calendar, as `to_returns` does for prices.

    Parameters
    ----------
    returns : DataFrame, ndarray or Dataset
        Decimal simple returns, with a row per date and a column per asset.
    kind : {"simple", "log"}
        The kind of return to give.
    frequency : {"daily", "weekly", "monthly", "quarterly", "yearly"}, optional
        The default is the coarsest that any asset has. A period with a gap in it is a gap.
    clean : bool
        Treat the returns of bad ticks, unadjusted splits and changes of unit as missing, and losses
        of more than 100%.

    Returns
    -------
    DataFrame
        ``.attrs["notes"]`` says what was left out or looks wrong.

    Examples
    --------
    >>> dates = pd.to_datetime(["2024-01-30", "2024-01-31", "2024-02-01"])
    >>> daily = pd.DataFrame({"A": [0.1, 0.1, -0.5]}, dates)
    >>> compound(daily, frequency="monthly")["A"].round(2).tolist()
    [0.21, -0.5]
    """
    if isinstance(returns, Dataset):
        return from_returns(returns.returns, returns.notes, kind, frequency, clean).to_frame()
    return from_returns(returns, notes_of(returns), kind, frequency, clean).to_frame()


def from_prices(
    prices: TableLike,
    notes: list[str],
    kind: str,
    frequency: str | None,
    clean: bool,
    yields: Collection[Hashable] = (),
) -> Dataset:
    """`to_returns` as a Dataset, whose notes begin with those given.

    The columns named in `yields` are in percent, and give their changes as decimals.
    """
    table = on_whole_days(as_table(prices, "prices"))
    is_yield = table.columns.isin(yields)
    _require_prices(table, is_yield)
    calendar = calendar_of(table, frequency)
    values, splits, cleaning_notes = cleaned(table, clean, yields)
    notes = [*notes, *calendar.notes, *cleaning_notes]

    closes = values.T.take(calendar.ends, axis=1).T  # Transposed, to keep columns contiguous.
    closes[calendar.ends < 0] = np.nan
    if calendar.coarse.any():
        closes[:, calendar.coarse] = _last_in_period(values[:, calendar.coarse], calendar)
    changes = np.diff(closes[:, is_yield], axis=0) / 100
    closes[:, is_yield] = np.nan
    simple = closes[1:] / closes[:-1] - 1
    # A change in yield is the same whatever the kind, so the logarithm to come is undone here.
    simple[:, is_yield] = np.expm1(changes) if kind == "log" else changes
    simple[_periods_with(splits, calendar)[1:]] = np.nan
    simple[:, calendar.too_coarse] = np.nan
    return _dataset(simple, calendar.ends[1:], table, kind, notes)


def from_returns(
    returns: TableLike, notes: list[str], kind: str, frequency: str | None, clean: bool
) -> Dataset:
    """`compound` as a Dataset, whose notes begin with those given."""
    table = on_whole_days(as_table(returns, "returns"))
    false, cleaning_notes = false_returns(table, clean)
    return on_calendar(table, false, [*notes, *cleaning_notes], kind, frequency)


def on_calendar(
    table: pd.DataFrame, gaps: Bools, notes: list[str], kind: str, frequency: str | None
) -> Dataset:
    """Compound checked returns. A period with any of the `gaps` is a gap, and never a holiday."""
    if table.empty:
        raise InputError(f"There are no returns: the table's shape is {table.shape}.")
    values = table.to_numpy()
    calendar = calendar_of(table, frequency)
    has_row = calendar.ends >= 0
    if not has_row.any():
        raise InputError("The returns have no date on which the market was open.")

    simple = np.full((len(calendar.ends), table.shape[1]), np.nan)
    simple[has_row] = _compounded(values, calendar.ends[has_row], calendar)
    if calendar.coarse.any():
        simple[:, calendar.coarse] = _last_in_period(values[:, calendar.coarse], calendar)
    simple[_periods_with(gaps, calendar)] = np.nan
    simple[:, calendar.too_coarse] = np.nan
    return _dataset(simple, calendar.ends, table, kind, [*notes, *calendar.notes])


def _periods_with(found: Bools, calendar: Calendar) -> Bools:
    """For each period and asset, whether it takes in any cell that was `found`."""
    assets, rows = np.unravel_index(np.flatnonzero(found.T), found.T.shape)
    marked = np.zeros((len(calendar.ends) + 1, found.shape[1]), bool, order="F")
    marked[calendar.periods_of(rows, assets), assets] = True
    return marked[:-1]


def _require_prices(table: pd.DataFrame, is_yield: Bools) -> None:
    if len(table) < 2 or not table.shape[1]:
        raise InputError(
            f"A return needs prices on two dates, and the table's shape is {table.shape}."
        )
    if table.index.dtype.kind == "O" and _WRITTEN_DATE.match(str(table.index[0])):
        raise InputError(
            f"Dates such as {table.index[0]!r} are text, so their order is unknown. "
            "Use read_prices, or parse them."
        )
    values = table.to_numpy()
    sign_changes = (values[1:] * values[:-1] < 0).sum(axis=0)
    counts = (~np.isnan(values)).sum(axis=0)
    like_returns = sign_changes > np.maximum(_SIGN_CHANGE_SHARE * counts, _SIGN_CHANGES_OF_A_DIP)
    like_returns &= ~is_yield
    if like_returns.mean() > 0.5:
        raise InputError(
            f"These look like returns already, not prices: {listing(table.columns[like_returns])}. "
            "Use them as they are."
        )


def _last_in_period(values: Floats, calendar: Calendar) -> Floats:
    """The last value that each column has in each period."""
    last = pd.DataFrame(values).groupby(calendar.periods).last()
    return last.reindex(range(len(calendar.ends))).to_numpy()


def _compounded(returns: Floats, ends: Ints, calendar: Calendar) -> Floats:
    """The return from each of the rows `ends` to the next."""
    missing = np.isnan(returns)
    # An asset has no return on a day when its market is closed, and that is no gap.
    closed = ~calendar.open_days
    if calendar.coarse.any():
        closed |= missing[:, ~calendar.coarse].all(axis=1)
    growth = np.where(missing & closed[:, None], 1.0, 1 + returns)

    starts = np.r_[0, ends[:-1] + 1]
    compounded: Floats = np.multiply.reduceat(growth[: ends[-1] + 1], starts) - 1
    # A period of one row keeps its return exactly, where 1 + r - 1 would round it.
    as_given = (starts == ends)[:, None] | missing[ends]
    return np.where(as_given, returns[ends], compounded)


def _dataset(
    simple: Floats, ends: Ints, table: pd.DataFrame, kind: str, notes: list[str]
) -> Dataset:
    """Convert and label simple returns that end on the rows `ends` of the table."""
    convert = choose(KINDS, kind, "kind of return")
    has_row = ends >= 0
    if not has_row.all():
        simple = simple[has_row]
    with np.errstate(divide="ignore", invalid="ignore"):
        values = convert(simple)
    values[np.isinf(values)] = np.nan  # A total loss has no log return.
    returns = pd.DataFrame(values, table.index[ends[has_row]], table.columns, copy=False)
    notes = without_smoothing(notes) + duplicate_warnings(returns)
    return Dataset(returns, list(dict.fromkeys(notes)))
