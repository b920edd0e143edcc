"""Rolling distances from the previous window and from a reference period, with noise bands."""

from concurrent.futures import Executor
from itertools import chain as flattened

import numpy as np
import pandas as pd
from numpy.polynomial import Polynomial

from portdep._core.arrays import Floats, Ints
from portdep._core.errors import InputError
from portdep._core.options import whole_number
from portdep._core.parallel import spread
from portdep.data.frequency import periods_per_year
from portdep.data.period import When, between
from portdep.data.timeline import Timeline
from portdep.regimes.windows import FIGURES, chain, noise

DISTANCES = ["kl_previous", "norm_previous", "kl_reference", "norm_reference"]

_MIN_WINDOW = 12
_MOST_PER_WINDOW = 12  # Windows that end within one window's length.
_MOST_WINDOWS = 600  # More would not show on a chart.
_DEALS = 200
# Beyond this many assets, time counts for more: there are fewer windows, in single precision.
_WIDE = 200
_MOST_WIDE_WINDOWS = 80
_WIDE_DEALS = 40
_BAND = 0.95
_DEALS_PER_TASK = 10
_LEAST_DISTANCE = 1e-12  # Keeps the log of a distance between copies finite.
_DEGREE = 2  # A distance grows fast while there are more rows than assets, and then levels off.


def _sizes(values: Floats, n_rows: int) -> Ints:
    """The number of assets with no gap in the stretch of `n_rows` that starts on each row."""
    gaps = np.pad(np.isnan(values).cumsum(axis=0, dtype=np.int32), [(1, 0), (0, 0)])
    return np.asarray(np.sum(gaps[n_rows:] == gaps[:-n_rows], axis=1))


def _default_window(timeline: Timeline) -> int:
    """Half a year, unless the history is short, or many assets' histories are."""
    half_year = round(min(periods_per_year(timeline.returns.index), 365) / 2)
    window = min(max(half_year, 24), len(timeline.returns) // 4)
    return max(timeline.affordable(2 * window) // 2, _MIN_WINDOW)


def plan(
    timeline: Timeline, *, window: int | None, reference: tuple[When, When] | None
) -> tuple[Timeline, int, pd.DataFrame]:
    """The rows, the length of a window and the reference period, if they allow a comparison."""
    rows = timeline.returns
    if len(rows) < 2 * _MIN_WINDOW:
        raise InputError(
            f"Two windows need at least {2 * _MIN_WINDOW} complete rows, and there are {len(rows)}."
        )
    if window is None:
        window = _default_window(timeline)
    window = whole_number(window, "window", _MIN_WINDOW, len(rows) // 2)
    base = between(rows, *reference) if reference else rows.iloc[:window]
    whole_number(
        len(base), "The number of rows in the reference period", _MIN_WINDOW, len(rows) - window
    )
    values = rows.to_numpy()
    longest = window + max(window, len(base))
    has_pair = _sizes(values, 2 * window)[::-window].max() >= 2  # These are always on the grid.
    if not has_pair or _sizes(values, longest).max() < 2:
        raise InputError(
            f"No two assets have {longest:,} rows in common with no gap. Shorten the window."
        )
    return timeline, window, base


def _rolling(values: Floats, window: int, base: Floats, executor: Executor | None) -> pd.DataFrame:
    """Windows by the row after their last, on a grid that holds the one just before each."""
    most = _MOST_WIDE_WINDOWS if values.shape[1] > _WIDE else _MOST_WINDOWS
    per_window = max(2, min(_MOST_PER_WINDOW, most * window // len(values)))
    ends = [len(values) - shift * window // per_window for shift in range(per_window)]
    tasks = [(values, slice(end % window, end), window, base) for end in ends]
    stops = np.concatenate([np.arange(end % window + window, end + 1, window) for end in ends])
    rows = flattened(*spread(chain, tasks, "Rolling windows", executor))
    table = pd.DataFrame(rows, stops, columns=FIGURES).sort_index()
    return table[table["n_assets"] >= 2]


def _noise(
    values: Floats, window: int, other: int, n_deals: int, executor: Executor | None
) -> pd.DataFrame:
    """The distances in stretches that are spread evenly over time and over numbers of assets."""
    n_rows = window + other
    sizes = _sizes(values, n_rows)
    usable = np.flatnonzero(sizes >= 2)
    by_size = usable[np.argsort(sizes[usable], kind="stable")]
    starts = by_size[np.linspace(0, len(usable) - 1, n_deals).round().astype(int)]
    tasks = [
        (values, starts[deals], n_rows, deals.tolist(), window)
        for deals in np.array_split(np.arange(n_deals), n_deals // _DEALS_PER_TASK)
    ]
    return pd.DataFrame(flattened(*spread(noise, tasks, "Measuring noise", executor)))


def _rescaling(null: pd.DataFrame, kind: str, sizes: "pd.Series[float]") -> Floats:
    """How many times larger the noise is with the most assets than with each of `sizes`."""
    n_sizes = null["n_noise"].nunique()
    if n_sizes < 2:
        return np.ones(len(sizes))
    seen = np.log(null["n_noise"].to_numpy())
    logs = np.log(null[f"{kind}_noise"].to_numpy() + _LEAST_DISTANCE)
    fit = Polynomial.fit(seen, logs, min(_DEGREE, n_sizes - 1))
    # The fit is not trusted beyond the sizes that it saw.
    own = np.log(sizes.to_numpy()).clip(seen.min(), seen.max())
    return np.asarray(np.exp(fit(seen.max()) - fit(own)))


def curves(
    values: Floats, window: int, base: Floats, n_deals: int | None, executor: Executor | None
) -> tuple[pd.DataFrame, "pd.Series[float]"]:
    """The windows' figures, rescaled to the most assets, and the band of each distance."""
    is_wide = values.shape[1] > _WIDE
    if is_wide:
        values = values.astype(np.float32)
        base = base.astype(np.float32, order="C")
    n_deals = n_deals or (_WIDE_DEALS if is_wide else _DEALS)
    table = _rolling(values, window, base, executor)
    lengths = {"previous": window, "reference": len(base)}
    nulls = {n: _noise(values, window, n, n_deals, executor) for n in set(lengths.values())}
    band = {}
    for distance in DISTANCES:
        kind, name = distance.split("_")
        null = nulls[lengths[name]]
        table[distance] *= _rescaling(null, kind, table[f"n_{name}"])
        rescaled = null[f"{kind}_noise"] * _rescaling(null, kind, null["n_noise"])
        band[distance] = rescaled.quantile(_BAND)
    return table, pd.Series(band, name="band")
