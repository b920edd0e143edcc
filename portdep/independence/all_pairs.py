"""Test every pair of assets, and control the share of false discoveries.

A single test makes all of its resamples and takes `resampling_pvalue`. Here most pairs are settled
long before that, so each stops at its h-th resample that is as extreme as the data. If that took m
resamples, Besag and Clifford's p-value is h / m. The number of resamples is then itself random,
which is why the usual formula does not apply.
"""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from portdep._core.arrays import MIN_OVERLAP, Floats, Seed, seed_of
from portdep._core.budget import require_affordable
from portdep._core.options import choose, probability, whole_number
from portdep._core.results import Result
from portdep._core.text import count
from portdep._stats.pvalues import as_extreme, qvalues, resampling_pvalue
from portdep._stats.resampling import MAX_RESAMPLES
from portdep.data.checks import name_order
from portdep.data.dataset import Dataset, Returns
from portdep.data.series import without_walks
from portdep.independence import nulls
from portdep.independence.pairs import over_pairs
from portdep.independence.statistics import STATISTICS

_ENOUGH = 5  # This is h: a pair stops once so many resamples were as extreme as the data.
_FIRST_BATCH = 16  # Resamples. Batches then double, so that few are made after a pair could stop.
# With no extreme resample, h / level of them bring p under the level. The margin is for the
# adjustment, which raises p unless every pair is dependent.
_BUDGET_MARGIN = 1.12
_BUDGET_GROWTH = 4  # Each round starts a pair afresh, so it must dwarf the round before.
_SECONDS_PER_PAIR = 1.5e-3  # On one core, beside its resamples.
_BYTES_PER_PAIR = 600  # Its outcome, in Python objects and then in tables.


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class PairwiseTests(Result):
    """A test of independence for every pair.

    Attributes
    ----------
    pairs : DataFrame
        A row per tested pair, the strongest first. A pair that was settled early has an upper bound
        as its ``pvalue``. ``qvalue`` is Benjamini and Hochberg's adjustment.
    pvalues, qvalues : DataFrame
        The same as matrices, with NaN for what was not tested.
    """

    pairs: pd.DataFrame
    pvalues: pd.DataFrame
    qvalues: pd.DataFrame
    name: str
    level: float
    smallest_pvalue: float

    @property
    def summary(self) -> str:
        """How many pairs are dependent."""
        n_dependent = int(self.pairs["dependent"].sum())
        return (
            f"By {self.name}, {n_dependent:,} of {count(len(self.pairs), 'pair')} are dependent, "
            f"at a false-discovery rate of {100 * self.level:g}%."
        )

    def to_frame(self) -> pd.DataFrame:
        """The pairs."""
        return self.pairs


class _Outcome(NamedTuple):
    """One pair's test. Unless it is `final`, the budget ran out and `pvalue` is an upper bound."""

    statistic: float
    pvalue: float
    n_obs: int
    n_resamples: int
    final: bool = True


def _sequential(
    x: Floats,
    y: Floats,
    rng: np.random.Generator,
    *,
    statistic: str,
    null: str,
    n_resamples: int,
    budget: int,
) -> _Outcome:
    """Besag and Clifford's test of `n_resamples`, of which at most `budget` are made."""
    n_rows = len(x)
    if n_rows < MIN_OVERLAP:
        return _Outcome(np.nan, np.nan, n_rows, 0)
    if not np.ptp(x) or not np.ptp(y):
        return _Outcome(0.0, 1.0, n_rows, 0)
    record = STATISTICS[statistic]
    engine = record.engine(record.transform(x[:, None]), record.transform(y[:, None]), 1.0)
    value = nulls.observed(engine, n_rows)
    drawn = nulls.draws(null, n_rows, n_resamples, rng)
    null_values = np.empty(0)
    made = 0
    while made < min(budget, len(drawn)):
        batch = drawn[made : min(max(2 * made, _FIRST_BATCH), budget)]
        null_values = np.append(null_values, nulls.resampled(engine, null, n_rows, batch))
        made += len(batch)
        hits = np.flatnonzero(as_extreme(null_values, value))
        if len(hits) >= _ENOUGH:
            return _Outcome(value, _ENOUGH / (hits[_ENOUGH - 1] + 1), n_rows, made)
    if made == len(drawn):
        return _Outcome(value, resampling_pvalue(null_values, value), n_rows, made)
    earliest_stop = made + _ENOUGH - len(hits)
    return _Outcome(value, _ENOUGH / earliest_stop, n_rows, made, final=False)


def _first_budget(level: float) -> int:
    return int(_BUDGET_MARGIN * _ENOUGH / level)


def _require_affordable(
    shape: tuple[int, int], statistic: str, n_resamples: int, executor: Executor | None
) -> None:
    n_rows, n_assets = shape
    n_pairs = n_assets * (n_assets - 1) // 2
    seconds = _SECONDS_PER_PAIR + n_resamples * n_rows * STATISTICS[statistic].seconds_per_row
    work = f"Testing {count(n_pairs, 'pair')} by {statistic}"
    require_affordable(work, n_pairs * seconds, n_pairs * _BYTES_PER_PAIR, executor)


def _in_rounds(
    test: Callable[..., _Outcome],
    table: pd.DataFrame,
    level: float,
    seed: int,
    executor: Executor | None,
) -> pd.DataFrame:
    """All pairs, with a larger budget each round for those that could still become discoveries."""
    series = np.ascontiguousarray(table.to_numpy().T)
    pairs = np.column_stack(np.triu_indices(len(series), 1))
    outcomes: dict[int, _Outcome] = {}
    waiting = np.arange(len(pairs))
    budget = _first_budget(level)
    while len(waiting):
        latest = over_pairs(partial(test, budget=budget), series, pairs[waiting], seed, executor)
        outcomes.update(zip(waiting.tolist(), latest, strict=True))
        found = pd.DataFrame(list(outcomes.values())).dropna(subset="pvalue")
        found.insert(2, "qvalue", qvalues(found["pvalue"].to_numpy()))
        waiting = found.index[~found["final"] & (found["qvalue"] > level)].to_numpy()
        budget *= _BUDGET_GROWTH
    found.insert(3, "dependent", found["qvalue"] <= level)
    found.insert(0, "asset", table.columns[pairs[found.index, 0]])
    found.insert(1, "other", table.columns[pairs[found.index, 1]])
    return found.drop(columns="final")


def _matrix(pairs: pd.DataFrame, column: str, assets: pd.Index) -> pd.DataFrame:
    rows = assets.get_indexer(pd.Index(pairs["asset"]))
    columns = assets.get_indexer(pd.Index(pairs["other"]))
    square = np.full((len(assets), len(assets)), np.nan)
    square[rows, columns] = square[columns, rows] = pairs[column]
    return pd.DataFrame(square, assets, assets)


def _floor_notes(smallest_pvalue: float, n_pairs: int, level: float) -> list[str]:
    """How many dependent pairs it takes for any to be found."""
    needed = int(np.ceil(smallest_pvalue * n_pairs / level))
    if needed <= 1:
        return []
    return [
        f"With no p-value below {smallest_pvalue:.2g}, fewer than {needed:,} dependent pairs go "
        "unseen."
    ]


def pairwise_tests(
    returns: Returns,
    statistic: str = "dcor",
    n_resamples: int = 9999,
    *,
    null: str = "shift",
    level: float = 0.05,
    rng: Seed = 0,
    executor: Executor | None = None,
) -> PairwiseTests:
    """Test each pair for independence, as `independence_test` does, on the rows that both have.

    Parameters
    ----------
    returns : DataFrame, ndarray or Dataset
        A row per date and a column per asset, with NaN for gaps. An asset that drifts like a
        random walk, as a cash return does, is set aside.
    statistic : str
        A key of `STATISTICS`.
    n_resamples : int
        The most for any pair. A pair stops once it is plainly independent, or once its p-value is
        already small enough.
    null : {"shift", "permutation"}
        Only circular shifts keep their level under autocorrelation and volatility clusters.
    level : float
        The false-discovery rate.
    rng : int, Generator or None
        The seed of the resamples.
    executor : concurrent.futures.Executor, optional
        Runs the pairs. The default is a thread per core.

    Returns
    -------
    PairwiseTests

    Examples
    --------
    >>> import portdep
    >>> returns = portdep.to_returns(portdep.sample_prices()).tail(500)
    >>> print(pairwise_tests(returns.iloc[:, :5]).summary)
    By dcor, 10 of 10 pairs are dependent, at a false-discovery rate of 5%.
    """
    data = Dataset.of(returns)
    choose(STATISTICS, statistic, "statistic")
    choose(nulls.RESAMPLING_NULLS, null, "null")
    n_resamples = whole_number(n_resamples, "n_resamples", 1, MAX_RESAMPLES)
    probability(level, "level")
    table, set_aside = without_walks(data.returns, MIN_OVERLAP)
    possible = min(n_resamples, len(table) - 1) if null == "shift" else n_resamples
    # Nearly all pairs of stocks are dependent, and so use the first round's budget and no more.
    _require_affordable(table.shape, statistic, min(possible, _first_budget(level)), executor)

    test = partial(_sequential, statistic=statistic, null=null, n_resamples=n_resamples)
    by_name = table.iloc[:, name_order(table.columns)]
    pairs = _in_rounds(test, by_name, level, seed_of(rng), executor)
    smallest_pvalue = 1 / (1 + possible)
    return PairwiseTests(
        pairs=pairs.sort_values("statistic", ascending=False, ignore_index=True, kind="stable"),
        pvalues=_matrix(pairs, "pvalue", table.columns),
        qvalues=_matrix(pairs, "qvalue", table.columns),
        name=statistic,
        level=level,
        smallest_pvalue=smallest_pvalue,
        set_aside=set_aside,
        notes=[*_floor_notes(smallest_pvalue, len(pairs), level), *data.notes],
    )
