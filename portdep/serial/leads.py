"""Who leads whom."""

from concurrent.futures import Executor
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from portdep._core.arrays import MIN_OVERLAP, TINY
from portdep._core.budget import require_affordable
from portdep._core.options import probability, whole_number
from portdep._core.parallel import CORES
from portdep._core.results import Result
from portdep._core.text import count
from portdep._stats.lags import significant_leads
from portdep._stats.moments import centred
from portdep.data.checks import name_order
from portdep.data.dataset import Dataset, Returns
from portdep.data.series import without_walks
from portdep.serial.correlogram import Correlogram, ccf
from portdep.serial.covariance import two_series
from portdep.serial.whitening import prewhiten

_DEFAULT_LAG = 5  # A week of trading days.
_LONGEST_LAG = 1000  # Bounds the work, since each lag costs several products of the whole table.

# The cost of a lag on one core, for each ordered pair.
_SECONDS_PER_ROW = 1e-10
_SECONDS_PER_PAIR = 3e-8
_BYTES_WHILE_SCANNED = 20
_BYTES_IF_KEPT = 50  # About `level` of the pairs are kept by chance, until all lags are done.
_BYTES_PER_CELL = 50  # Of the table, for its residuals and their copies.


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class LeadLag(Result):
    """The significant leads.

    Attributes
    ----------
    pairs : DataFrame
        A row per ``leader`` and ``follower``, at their most significant ``lag``. It has the
        ``correlation`` there after each series' own past is taken out, and its robust ``t``,
        ``pvalue`` and ``qvalue``.
    """

    pairs: pd.DataFrame
    n_assets: int
    max_lag: int
    level: float
    unit: str

    @property
    def summary(self) -> str:
        """The clearest lead, and how many there are."""
        reach = count(self.max_lag, self.unit)
        scope = f"up to {reach}, allowing {100 * self.level:g}% of the finds to be false"
        if self.pairs.empty:
            assets = count(self.n_assets, "asset")
            return f"None of the {assets} leads another by up to {reach}, beyond what chance gives."
        first = self.pairs.iloc[0]
        return (
            f"{first['leader']} leads {first['follower']} by {count(first['lag'], self.unit)}, "
            f"with a correlation of {first['correlation']:.2f}. There is a lead in "
            f"{len(self.pairs):,} of {self.n_assets * (self.n_assets - 1):,} ordered pairs, "
            f"by {scope}."
        )

    def to_frame(self) -> pd.DataFrame:
        """The pairs."""
        return self.pairs


def lead_correlogram(
    follower: "pd.Series[float]", leader: "pd.Series[float]", max_lag: int
) -> Correlogram:
    """The cross-correlation of two whitened series, with the values that `lead_lag` reports.

    `ccf` divides by the size of all the rows, which shrinks a lag that gaps take rows from. Here
    each lag is divided by the size of its own rows, and so is its band.
    """
    x = prewhiten(follower)
    y = prewhiten(leader)
    result = ccf(x, y, max_lag)
    lags = result.values.index
    sums = np.zeros(len(lags))
    norms = np.zeros(len(lags))
    for place, lag in enumerate(lags):
        later, earlier = pd.concat([x, y.shift(lag)], axis=1).dropna().to_numpy().T
        sums[place] = later @ earlier
        norms[place] = np.maximum(np.linalg.norm(later) * np.linalg.norm(earlier), TINY)
    whole_norm = np.linalg.norm(centred(two_series(x, y).to_numpy()), axis=0).prod()
    values = pd.Series(sums / norms, lags, name=result.values.name)
    return replace(result, values=values, band=(result.band * whole_norm / norms).clip(upper=1))


def _require_affordable(
    shape: tuple[int, int], max_lag: int, level: float, executor: Executor | None
) -> None:
    n_rows, n_assets = shape
    seconds = max_lag * n_assets**2 * (_SECONDS_PER_PAIR + _SECONDS_PER_ROW * n_rows)
    per_pair = min(max_lag, CORES) * _BYTES_WHILE_SCANNED + max_lag * level * _BYTES_IF_KEPT
    peak_bytes = per_pair * n_assets**2 + _BYTES_PER_CELL * n_rows * n_assets
    work = f"Scanning {count(n_assets, 'asset')} at {count(max_lag, 'lag')} (max_lag)"
    require_affordable(work, seconds, peak_bytes, executor)


def lead_lag(
    returns: Returns,
    max_lag: int | None = None,
    *,
    level: float = 0.05,
    executor: Executor | None = None,
) -> LeadLag:
    """Scan all pairs and lags for one asset's return predicting another's.

    Each series is first whitened by its own autoregression, and the errors allow for shared
    volatility.

    Parameters
    ----------
    returns : DataFrame, ndarray or Dataset
        A row per date and a column per asset, with NaN for gaps. An asset that drifts like a
        random walk, as a cash return does, is set aside.
    max_lag : int, optional
        The longest lead to look for. The default is 5 rows.
    level : float
        The false-discovery rate, over all pairs and lags.
    executor : concurrent.futures.Executor, optional
        Runs the lags. The default is a thread per core.

    Returns
    -------
    LeadLag

    Examples
    --------
    >>> import portdep
    >>> a, b = (portdep.simulate_series("white_noise", rng=seed) for seed in (1, 2))
    >>> pairs = lead_lag(pd.DataFrame({"A": a, "B": b + a.shift(2)})).pairs
    >>> pairs.loc[0, ["leader", "follower", "lag"]].tolist()
    ['A', 'B', np.int64(2)]
    """
    data = Dataset.of(returns, compare_hours=False)  # Daily rows are what shows such a lead.
    probability(level, "level")
    table, set_aside = without_walks(data.returns, MIN_OVERLAP + 1)
    table = table.iloc[:, name_order(table.columns)]
    longest = min(len(table) - MIN_OVERLAP, _LONGEST_LAG)
    if max_lag is None:
        max_lag = min(_DEFAULT_LAG, longest)
    max_lag = whole_number(max_lag, "max_lag", 1, longest)
    _require_affordable(table.shape, max_lag, level, executor)
    return LeadLag(
        pairs=significant_leads(table, max_lag, level, executor),
        n_assets=table.shape[1],
        max_lag=max_lag,
        level=level,
        unit=data.row_name,
        set_aside=set_aside,
        notes=data.notes,
    )
