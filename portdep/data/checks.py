"""The door: every table is checked here once, and the code behind trusts it."""

from collections.abc import Hashable
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from portdep._core.arrays import Bools, Floats, Ints, TableLike
from portdep._core.errors import InputError
from portdep._core.text import count, day, listing, set_aside_notes
from portdep.data.foreign import is_foreign, with_dates_as_index
from portdep.data.frequency import row_name
from portdep.data.matrices import NEEDS_ROWS, WithoutRows, matrix_kind

# These bound the memory: a matrix of this many assets, or a table of this many cells, is near 1 GB.
MAX_ASSETS = 10_000
MAX_ROWS = 1_000_000
MAX_CELLS = 130_000_000

# Von Neumann's ratio is about 2 for noise and about 6/T for a random walk. These lie between.
_WANDERING_RATIO = 0.5
_WANDERING_RATIO_TIMES_ROWS = 25
_ROWS_TO_SHOW_WANDERING = 30  # A shorter series is judged by the size of its steps.
_PERCENT_FROM = 0.2  # No asset's median month moves it by a fifth, though its year may.
_ROWS_FOR_UNITS = 250
CONSTANT = "constant"  # As a reason for setting an asset aside.
_PRICE_STEPS = (1e-4, 0.2)  # Relative. A constant's are smaller, and a return's larger.
_LOWEST_PRICE = 0.5  # As a mean return, it would be 50% a row.

# A deposit that compounds at a fixed rate has returns that differ only by the rounding of 1 + r.
DEPOSIT_ROUNDING = 1e-15
# Returns that are tiny only by their units also differ that little, so these must hold as well.
_LOWEST_RATE = 1e-9
_RELATIVE_ROUNDING = 1e-8

_MATRIX_HINTS = dict.fromkeys(
    ["correlation", "covariance"], " Where a matrix is enough, pass from_matrix(matrix, n_obs=...)."
)


def _numbers(frame: pd.DataFrame, what: str) -> Floats:
    """The values as float64, or an error that names the first column that holds something else."""
    for position in np.flatnonzero([dtype.kind not in "fiub" for dtype in frame.dtypes]):
        wrong = frame.iloc[:, int(position)].dropna()
        if wrong.dtype.kind == "O":
            wrong = wrong[pd.to_numeric(wrong, errors="coerce").isna()]
        if len(wrong):
            raise InputError(
                f"Column {wrong.name!r} of the {what} holds text or dates, not numbers (such as "
                f"{day(wrong.iloc[0])!r}). Drop it, or make it the index if it labels the rows."
            )
    return frame.to_numpy(dtype=float, na_value=np.nan)


def _in_order(clock: pd.DatetimeIndex, instants: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """Local times, with those that recur when the clocks go back moved just past the latest yet.

    That keeps the order of the rows and their local dates, and changes no other row's time.
    """
    if instants.hasnans or instants.has_duplicates:
        return clock
    order = instants.argsort()
    in_order = clock[order]
    if in_order.is_monotonic_increasing and in_order.is_unique:
        return clock
    ticks = np.arange(len(clock)) * np.timedelta64(1, "us")
    times = np.maximum.accumulate(in_order.to_numpy() - ticks) + ticks
    return pd.DatetimeIndex(times[order.argsort()], name=clock.name)


def _local_dates(index: pd.Index) -> pd.Index:
    """Periods, dates and ISO text as timestamps by their own clock. Other labels stay."""
    if isinstance(index, pd.PeriodIndex):
        return index.to_timestamp()
    if isinstance(index, pd.DatetimeIndex):
        return index if index.tz is None else _in_order(index.tz_localize(None), index)
    if len(index) and index.dtype.kind in "OM" and isinstance(index[0], date | str):
        text = index.astype(str)
        instants = pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True)
        if not instants.hasnans:
            without_zone = text.str[: len("2020-01-31 16:00:00")]
            return _in_order(pd.to_datetime(without_zone, format="ISO8601"), instants)
    return index


def as_numbers(data: "TableLike | pd.Series[Any] | WithoutRows", what: str) -> pd.DataFrame:
    """A float64 table with unique names and no infinities."""
    if isinstance(data, WithoutRows):
        data = data.to_frame()
    if is_foreign(data):
        data = with_dates_as_index(data)
    try:
        frame = pd.DataFrame(data, copy=False)
    except (TypeError, ValueError):
        raise InputError(
            f"The {what} must be a table with a row per date and a column per asset, not this "
            f"{type(data).__name__}. To read a file, use read_prices or read_returns."
        ) from None
    n_rows, n_assets = frame.shape
    if n_assets > MAX_ASSETS or n_rows > MAX_ROWS or frame.size > MAX_CELLS:
        raise InputError(
            f"The {what} have {count(n_rows, 'row')} and {count(n_assets, 'asset')}. The limits "
            f"are {MAX_ROWS:,} rows, {MAX_ASSETS:,} assets and {MAX_CELLS:,} cells. "
            "Is the table transposed?"
        )
    if frame.columns.nlevels > 1 or frame.index.nlevels > 1:
        raise InputError(
            f"The {what} have several levels of labels. "
            "Select one, as in prices['Close'], or unstack them."
        )
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()].unique()
        raise InputError(
            f"Duplicate asset names: {listing(repeated)}. Give each column a name of its own."
        )
    values = _numbers(frame, what)
    infinite = np.isinf(values)
    if infinite.any():
        row, column = np.argwhere(infinite)[0]
        raise InputError(
            f"{frame.columns[column]} has an infinite value at row {day(frame.index[row])}, as a "
            "price of zero gives. Replace infinities with NaN, or let to_returns compute the "
            "returns."
        )
    return pd.DataFrame(np.asfortranarray(values), frame.index, frame.columns, copy=False)


def as_table(data: "TableLike | pd.Series[Any]", what: str) -> pd.DataFrame:
    """`as_numbers`, for rows that are dates. They come back oldest first."""
    if isinstance(data, WithoutRows):
        raise InputError(NEEDS_ROWS)
    table = as_numbers(data, what)
    dates = _local_dates(table.index)
    if not isinstance(dates, pd.DatetimeIndex):
        kind = matrix_kind(table)
        if kind is not None:
            raise InputError(
                f"This is a {kind} matrix, not a table of {what}. Give the {what} themselves, "
                f"with a row per date and a column per asset.{_MATRIX_HINTS.get(kind, '')}"
            )
        return table
    if dates.hasnans:
        raise InputError(f"A row of the {what} has no date. Give it one, or drop it.")
    if dates.has_duplicates:
        repeated = listing(map(day, dates[dates.duplicated()].unique()))
        raise InputError(f"The {what} have more than one row for {repeated}. Keep one of each.")
    table.index = dates
    return table if dates.is_monotonic_increasing else table.sort_index()


def wanders(series: Floats) -> bool:
    """Whether a series stays near its last value, as prices do and returns do not."""
    if len(series) < 3:
        return False
    largest_ratio = max(_WANDERING_RATIO, _WANDERING_RATIO_TIMES_ROWS / len(series))
    return bool(np.mean(np.diff(series) ** 2) < largest_ratio * series.var())


def price_levels(values: Floats) -> Bools:
    """Which columns are prices. Size alone does not tell, because an offset changes no measure."""
    prices = np.zeros(values.shape[1], bool)
    wandering = np.zeros(values.shape[1], bool)
    for column in np.flatnonzero(~(values <= 0).any(axis=0)):
        series = values[:, column]
        series = series[~np.isnan(series)]
        if len(series) >= _ROWS_TO_SHOW_WANDERING:
            wandering[column] = wanders(series)
            prices[column] = wandering[column] and series.mean() > _LOWEST_PRICE
        elif len(series) > 2 and series.mean() > _LOWEST_PRICE:
            relative_step = np.abs(np.diff(series)).mean() / series.mean()
            prices[column] = _PRICE_STEPS[0] < relative_step < _PRICE_STEPS[1]
    # A cash return is small, positive and wanders too, so small values count only if most are so.
    return wandering if wandering.mean() > 0.5 else prices


def as_returns(data: TableLike) -> pd.DataFrame:
    """`as_table`, with price levels refused. Analyses come through `Dataset.of`."""
    returns = as_table(data, "returns")
    prices = price_levels(returns.to_numpy())
    if prices.any():
        raise InputError(
            f"These look like price levels, not returns: {listing(returns.columns[prices])}. "
            "Prices that trend look related when they are not. "
            "Convert them with to_returns(prices)."
        )
    return returns


def is_constant(lowest: Floats, highest: Floats) -> Bools:
    """Whether returns with these extremes are all the same, or are those of a deposit."""
    spread = highest - lowest
    rate = np.abs(highest)
    fixed_rate = (rate > _LOWEST_RATE) & (spread < _RELATIVE_ROUNDING * rate)
    return spread <= np.where(fixed_rate, DEPOSIT_ROUNDING, 0.0)


def unusable(returns: pd.DataFrame, min_rows: int) -> dict[Hashable, str]:
    """The assets that are constant or too short, with the reason for each."""
    values = returns.to_numpy()
    short = np.count_nonzero(~np.isnan(values), axis=0) < min_rows
    constant = is_constant(np.fmin.reduce(values), np.fmax.reduce(values))
    return {
        returns.columns[asset]: f"fewer than {min_rows} returns" if short[asset] else CONSTANT
        for asset in np.flatnonzero(short | constant).tolist()
    }


def usable(returns: pd.DataFrame, min_rows: int) -> tuple[pd.DataFrame, dict[Hashable, str]]:
    """The returns without the `unusable` assets, and the reason for each of those."""
    set_aside = unusable(returns, min_rows)
    require_two(returns.shape[1], set_aside)
    if set_aside:
        returns = returns.drop(columns=list(set_aside))
    return returns, set_aside


def require_two(n_assets: int, set_aside: dict[Hashable, str]) -> None:
    """Stop when setting assets aside has left fewer than two."""
    if n_assets - len(set_aside) < 2:
        reasons = set_aside_notes(set_aside, most=6)
        raise InputError(" ".join(["At least two usable assets are needed.", *reasons]))


def name_order(names: "pd.Index[Any]") -> Ints:
    """The order for breaking ties and dealing random draws, so that column order never matters."""
    return np.argsort(np.array([str(name) for name in names]), kind="stable")


def look_like_percent(returns: pd.DataFrame) -> bool:
    """Whether the latest returns are too large to be decimals."""
    sizes = np.abs(returns.to_numpy()[-_ROWS_FOR_UNITS:])
    sizes = sizes[sizes > 0]
    least = 1 if row_name(returns.index) in ("quarter", "year") else _PERCENT_FROM
    return bool(len(sizes) and np.median(sizes) > least)
