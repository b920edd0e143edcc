"""Everything about one pair of assets."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from portdep._core.arrays import MIN_OVERLAP, Seed
from portdep._core.errors import InputError
from portdep._core.results import Result
from portdep._core.text import count, day, listing, p_text
from portdep.data.dataset import Dataset, Returns
from portdep.data.frequency import periods_per_year
from portdep.data.names import matched
from portdep.data.series import WALK, random_walks, refuse_levels
from portdep.dependence.matrix import codependence
from portdep.dependence.measures import MEASURES
from portdep.dependence.tiles import dense
from portdep.independence.nonlinear import SHAPE, VOLATILITY, nonlinear_pairs
from portdep.independence.single import independence_test
from portdep.independence.statistics import STATISTICS
from portdep.regimes.detect import find_breaks, volatility_scaled
from portdep.regimes.result import largest_changes
from portdep.regimes.stretches import change_table, regime_table
from portdep.serial.correlogram import Correlogram
from portdep.serial.leads import lead_correlogram

_LEVEL = 0.05
_MOST_LAGS = 10  # Two weeks of trading days.
_ROLLING_POINTS = 120  # Enough to draw a line. Each costs a distance correlation.
_FEWEST_WANTED = 24  # Rows in a rolling window, since half a year of months is too few.
_SHORTEST_WINDOW = 10  # However short the history.


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Pair(Result):
    """Two assets, by every measure and test.

    Attributes
    ----------
    returns : DataFrame
        The rows that both have.
    measures, tests : DataFrame
        ``dependence`` and ``distance`` by measure, and ``statistic`` and ``pvalue`` by test. The
        tests are NaN if an asset is `untestable`.
    untestable : tuple
        Those of the two that drift like a random walk, as a cash return does.
    rolling : DataFrame
        Correlation and distance correlation over the `window` rows up to each date.
    regimes, changes : DataFrame
        Each stretch's ``start``, ``end`` and ``correlation``, and the changes between them, found
        as `through_time` finds them. An `untestable` pair has one stretch.
    correlogram : Correlogram
        Their cross-correlation, once each one's own past is taken out.
    explanation : str
        "a non-linear shape" or "shared volatility", as `nonlinear_pairs` finds for these two alone,
        or "" if a straight line explains them.
    unit : str
        What a row of `returns` is, such as "week". The correlogram's may be finer.
    """

    returns: pd.DataFrame
    measures: pd.DataFrame
    tests: pd.DataFrame
    untestable: tuple[Hashable, ...] = ()
    rolling: pd.DataFrame
    window: int
    regimes: pd.DataFrame
    changes: pd.DataFrame
    correlogram: Correlogram
    explanation: str
    unit: str

    @property
    def why_untested(self) -> str:
        """Why the tests were not run, or "" if they were."""
        if not self.untestable:
            return ""
        subject = self.untestable[0] if len(self.untestable) == 1 else "Each"
        return f"{subject} {WALK}."

    @property
    def summary(self) -> str:
        """How dependent they are, and in what way."""
        dependence = self.measures["dependence"]
        sizes = (
            f"a correlation of {dependence['angular']:.2f} and a distance correlation of "
            f"{dependence['dcor']:.2f}"
        )
        names = listing(self.returns.columns)
        if self.untestable:
            basis = "" if self.correlogram.unit == self.unit else f", on {_returns_by(self.unit)}"
            return f"{names} have {sizes}{basis}. That may be chance. {self.why_untested}"
        pvalue = float(self.tests["pvalue"]["dcor"])
        verdict = "are dependent" if pvalue <= _LEVEL else "show no evidence of dependence"
        strength = f"{names} {verdict} ({p_text(pvalue)}), with {sizes}"
        lead = self.correlogram.summary.removesuffix(".")
        if self.correlogram.unit != self.unit:
            strength += f", on {_returns_by(self.unit)}"
            lead += f", on {_returns_by(self.correlogram.unit)}"
        if self.explanation:
            strength += f". A straight line does not explain all of it: there is {self.explanation}"
        return f"{strength}. {self._history}{lead}."

    @property
    def _history(self) -> str:
        """When the correlation changed, if it did."""
        if self.changes.empty:
            return ""
        now = self.regimes.to_dict("records")[-1]
        present = f"Since {day(now['start'])} the correlation has been {now['correlation']:z.2f}"
        if len(self.changes) == 1:
            before = f"{self.changes['before'].iloc[0]:z.2f}"
            return "" if present.endswith(f" {before}") else f"{present}, against {before} before. "
        return f"{present}. It {largest_changes(self.changes)}. "

    def to_frame(self) -> pd.DataFrame:
        """The measures and the tests in one table."""
        measures = self.measures.rename(columns={"dependence": "value"})
        tests = self.tests.rename(columns={"statistic": "value"})
        table = pd.concat([measures.assign(kind="measure"), tests.assign(kind="test")])
        return table[["kind", "value", "distance", "pvalue"]].rename_axis("name")


def _returns_by(unit: str) -> str:
    adjective = {"day": "daily", "row": "intraday or undated"}.get(unit, f"{unit}ly")
    return f"{adjective} returns"


def _two_assets(data: Dataset, a: Hashable, b: Hashable, source: str) -> Dataset:
    """The columns of two assets, whose names may differ in case and punctuation."""
    found, unknown = matched(pd.Series(0, [a, b]), data.assets)
    if unknown:
        assets = listing(data.assets, most=12)
        raise InputError(f"There is no asset {listing(unknown)}. {source} has {assets}.")
    pair = data.select(found.index)
    n_shared = len(pair.returns.dropna())
    if n_shared < MIN_OVERLAP:
        raise InputError(
            f"{a} and {b} have {count(n_shared, 'row')} in common, and {MIN_OVERLAP} are needed."
        )
    return pair


def _measures(overlap: Dataset) -> pd.DataFrame:
    matrices = [codependence(overlap, measure) for measure in MEASURES]
    rows = [(matrix.dependence.iloc[0, 1], matrix.distance.iloc[0, 1]) for matrix in matrices]
    return pd.DataFrame(rows, pd.Index(MEASURES, name="measure"), ["dependence", "distance"])


def _window(both: pd.DataFrame) -> int:
    """Half a year, but at most a third of the history, so that the window has room to move."""
    wanted = max(round(periods_per_year(both.index) / 2), _FEWEST_WANTED)
    return max(min(wanted, len(both) // 3), _SHORTEST_WINDOW)


def _rolling(both: pd.DataFrame, window: int) -> pd.DataFrame:
    series = both.to_numpy().T
    stops = np.unique(np.linspace(window, len(both), _ROLLING_POINTS).astype(int))
    windows = [series[:, stop - window : stop] for stop in stops]
    paths = {}
    for column, measure in [("correlation", MEASURES["angular"]), ("dcor", MEASURES["dcor"])]:
        values = [dense(measure.statistic(), rows)[0, 1] for rows in windows]
        paths[column] = measure.dependence(np.array(values))
    return pd.DataFrame(paths, both.index[stops - 1])


def _correlogram(pair: Dataset) -> Correlogram:
    x, y = (pair.returns[name] for name in pair.assets)
    max_lag = min(_MOST_LAGS, len(pair.returns.dropna()) // 4)
    return replace(lead_correlogram(x, y, max_lag), unit=pair.row_name)


def _explanation(overlap: Dataset) -> str:
    beyond = nonlinear_pairs(overlap)
    if len(beyond.pairs):
        return f"a {SHAPE}"
    return VOLATILITY if beyond.shared_volatility else ""


def examine_pair(
    returns: Returns,
    a: Hashable,
    b: Hashable,
    *,
    lag_returns: Returns | None = None,
    all_tests: bool = True,
    n_resamples: int = 999,
    rng: Seed = 0,
) -> Pair:
    """Give every measure and test for two assets.

    Parameters
    ----------
    returns : DataFrame, ndarray or Dataset
        A row per date and a column per asset, with NaN for gaps.
    a, b : hashable
        The names of the two assets. Case and punctuation may differ from the columns'.
    lag_returns : DataFrame, ndarray or Dataset, optional
        Finer returns of the same assets, for the correlogram alone. Markets that close at different
        hours are best measured by the week, but a lead of one day shows only in daily returns.
    all_tests : bool
        Run every test in `STATISTICS`, and not only ``dcor``.
    n_resamples : int
        The most circular shifts for each test.
    rng : int, Generator or None
        The seed of the shifts.

    Returns
    -------
    Pair

    Examples
    --------
    >>> import portdep
    >>> returns = portdep.to_returns(portdep.sample_prices()).tail(1000)
    >>> print(examine_pair(returns, "KO", "PEP").summary)
    KO and PEP are dependent (p = 0.001), with a correlation of 0.7...
    """
    data = Dataset.of(returns)
    if a == b:
        raise InputError(f"Choose two different assets, not {a} twice.")
    pair = _two_assets(data, a, b, "The data")
    lag_pair = pair
    if lag_returns is not None:
        lag_pair = _two_assets(Dataset.of(lag_returns, compare_hours=False), a, b, "lag_returns")

    both = pair.returns.dropna()
    overlap = Dataset(both, pair.notes)
    measures = _measures(overlap)
    x, y = (both[name] for name in pair.assets)
    statistics = list(STATISTICS) if all_tests else ["dcor"]
    untestable = tuple(both.columns[random_walks(both.to_numpy())])
    if untestable:
        refuse_levels(data.returns)
        tests = pd.DataFrame(np.nan, pd.Index(statistics, name="test"), ["statistic", "pvalue"])
        explanation = ""
    else:
        results = [independence_test(x, y, name, n_resamples, rng=rng) for name in statistics]
        tests = pd.concat([result.to_frame() for result in results])
        explanation = _explanation(overlap)
    window = _window(both)
    scaled = volatility_scaled(both, pair.per_year)
    breaks = {} if untestable else find_breaks(scaled, pair.per_year, _LEVEL)
    regimes = regime_table(both, list(breaks), pair.per_year).drop(columns="volatility")

    span = f"{count(len(both), 'row')}, {day(both.index[0])} to {day(both.index[-1])}"
    notes = [f"On {span}." if untestable else f"On {span}. The tests use circular shifts."]
    if lag_pair.row_name != pair.row_name:
        notes.append(
            f"The measures and tests are on {_returns_by(pair.row_name)}, and the lags are on "
            f"{_returns_by(lag_pair.row_name)}."
        )
    return Pair(
        returns=both,
        measures=measures,
        tests=tests,
        untestable=untestable,
        rolling=_rolling(both, window),
        window=window,
        regimes=regimes.rename(columns={"mean_correlation": "correlation"}),
        changes=change_table(both, breaks),
        correlogram=_correlogram(lag_pair),
        explanation=explanation,
        unit=pair.row_name,
        notes=[*notes, *pair.notes],
    )
