"""Tests of whether x is independent of y, and of whether several series are of each other."""

from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np
import pandas as pd

from portdep._core.arrays import Floats, Seed
from portdep._core.budget import require_affordable
from portdep._core.errors import InputError
from portdep._core.options import choose, probability, whole_number
from portdep._core.parallel import checkpoint, single_blas, spread
from portdep._core.results import Result
from portdep._core.text import count, listing, p_text
from portdep._stats.pvalues import resampling_pvalue
from portdep._stats.resampling import MAX_RESAMPLES
from portdep.data.checks import name_order
from portdep.data.series import SeriesLike, as_columns, refuse_walks, side_by_side
from portdep.independence import nulls
from portdep.independence.engines import Engine
from portdep.independence.statistics import STATISTICS, studentised

# These bound the work of the mutual test, where one resample costs series × rows².
_MOST_SERIES = 100
_MOST_ROWS = 25_000
_STRIP_CELLS = 50_000  # Of a kernel matrix at a time, which keeps them in the processor's cache.
_SECONDS_PER_CELL = 1.5e-9  # Of a kernel matrix, on one core.
_SECONDS_PER_PRODUCT = 5e-11  # Each series adds one to each cell.


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class IndependenceTest(Result):
    """A test of independence.

    Attributes
    ----------
    pvalue : float
        (1 + the resamples at least as extreme) / (1 + the resamples).
    hypothesis : str
        The null hypothesis, in words.
    n_resamples : int
        Those actually made. T rows have only T − 1 circular shifts.
    """

    statistic: float
    pvalue: float
    hypothesis: str
    name: str
    null: str
    n_obs: int
    n_resamples: int
    level: float

    @property
    def summary(self) -> str:
        """The null hypothesis and the conclusion."""
        verdict = "rejected" if self.pvalue <= self.level else "not rejected"
        return (
            f"The null hypothesis that {self.hypothesis} is {verdict} at the {100 * self.level:g}% "
            f"level ({self.name} = {self.statistic:.3g}, {p_text(self.pvalue)})."
        )

    def to_frame(self) -> pd.DataFrame:
        """The statistic and its p-value."""
        return pd.DataFrame(
            {"statistic": self.statistic, "pvalue": self.pvalue}, pd.Index([self.name], name="test")
        )


def _complete(*tables: pd.DataFrame) -> list[Floats]:
    """The rows that all the tables have, once none of them is a random walk."""
    rows = np.logical_and.reduce([table.notna().to_numpy().all(axis=1) for table in tables])
    if rows.sum() < nulls.MIN_ROWS or not all(table.shape[1] for table in tables):
        raise InputError(
            f"A test needs at least {nulls.MIN_ROWS} rows with no gap, and there are {rows.sum()}."
        )
    for table in tables:
        refuse_walks(table[rows])
    return [table.to_numpy()[rows] for table in tables]


def _side_name(side: pd.DataFrame) -> str:
    return str(side.columns[0]) if side.shape[1] == 1 else f"({listing(side.columns, 3)})"


def _null_note(null: str, n_rows: int) -> str:
    return f"On {count(n_rows, 'row')}, by {nulls.NULLS[null]}."


def _resampling(n_resamples: int, n_rows: int) -> str:
    return f"Making {count(n_resamples, 'resample')} (n_resamples) of {count(n_rows, 'row')}"


def _null_values(
    engine: Engine, null: str, n_rows: int, n_resamples: int, rng: Seed
) -> list[float]:
    """The statistic under each resample, with a checkpoint between batches."""
    drawn = nulls.draws(null, n_rows, n_resamples, np.random.default_rng(rng))
    seconds = len(drawn) * engine.seconds(shifts=null == "shift")
    require_affordable(_resampling(len(drawn), n_rows), seconds, 0, spreads=False)
    values: list[float] = []
    for batch in nulls.batches(drawn, n_rows):
        checkpoint("Resampling", len(values), len(drawn))
        values.extend(engine.under(nulls.orders(null, n_rows, batch)))
    return values


def independence_test(
    x: SeriesLike,
    y: SeriesLike,
    statistic: str = "dcor",
    n_resamples: int = 999,
    *,
    null: str = "shift",
    exponent: float = 1.0,
    level: float = 0.05,
    rng: Seed = 0,
) -> IndependenceTest:
    """Test whether x and y are independent, on the rows that both have.

    Parameters
    ----------
    x, y : Series, DataFrame or ndarray
        Each is one series or several, such as a sleeve of a portfolio. Random walks are refused.
    statistic : str
        A key of `STATISTICS`.
    n_resamples : int
        The number of shifts or permutations. T rows have only T − 1 circular shifts.
    null : {"shift", "permutation", "gamma"}
        Circular shifts keep their level under autocorrelation and volatility clusters. The other
        two do not, and "gamma" is for ``hsic`` and ``kankainen`` only.
    exponent : float
        Of the distance, between 0 and 2, for ``dcor`` and ``feuerverger``.
    level : float
        Independence is rejected at a p-value of this or less.
    rng : int, Generator or None
        The seed of the resamples.

    Returns
    -------
    IndependenceTest

    Examples
    --------
    >>> x = np.random.default_rng(0).normal(size=1000)
    >>> print(independence_test(x, x**2).summary)  # doctest: +NORMALIZE_WHITESPACE
    The null hypothesis that x and y are independent is rejected at the 5% level
    (dcor = 0.5..., p = 0.001).
    """
    record = choose(STATISTICS, statistic, "statistic")
    choose(nulls.NULLS, null, "null")
    whole_number(n_resamples, "n_resamples", 1, MAX_RESAMPLES)
    probability(level, "level")
    if null == "gamma" and not record.has_gamma:
        raise InputError(f"The gamma approximation is for hsic and kankainen, not for {statistic}.")
    if not 0 < exponent < 2:
        raise InputError(f"The exponent must be between 0 and 2, not {exponent!r}.")
    first, second = side_by_side(x, y)
    a, b = _complete(first, second)
    n_rows = len(a)

    # A constant is independent of anything.
    value = 0.0
    pvalue = 1.0
    null_values = []
    if np.ptp(a, axis=0).any() and np.ptp(b, axis=0).any():
        with single_blas:
            a = record.transform(a)
            b = record.transform(b)
            engine = record.engine(a, b, exponent)
            value = nulls.observed(engine, n_rows)
            if null == "gamma":
                pvalue = nulls.gamma_pvalue(a, b, value)
            else:
                null_values = _null_values(engine, null, n_rows, n_resamples, rng)
                pvalue = resampling_pvalue(null_values, value)
    return IndependenceTest(
        statistic=value,
        pvalue=pvalue,
        hypothesis=f"{_side_name(first)} and {_side_name(second)} are independent",
        name=statistic,
        null=null,
        n_obs=n_rows,
        n_resamples=len(null_values),
        level=level,
        notes=[_null_note(null, n_rows)],
    )


def _row_means(points: Floats) -> Floats:
    """Of the matrix of exp(−|xₛ − xₜ|²), a strip at a time."""
    squares = np.square(points).sum(axis=1, keepdims=True)
    ones = np.ones_like(squares)
    # −|s − t|² is 2s·t − |s|² − |t|², which two more columns turn into one matrix product.
    left = np.hstack([2 * points, -squares, -ones])
    right = np.hstack([points, ones, squares])
    means = []
    for strip in np.array_split(left, len(points) ** 2 // _STRIP_CELLS + 1):
        exponents = strip @ right.T
        means.append(np.exp(exponents, out=exponents).mean(axis=1))
    return np.concatenate(means)


def _joint(points: Floats, margins: Floats) -> float:
    """The distance between the joint characteristic function and the product of the margins."""
    joint = _row_means(points).mean()
    product = margins.mean(axis=0).prod()
    cross = margins.prod(axis=1).mean()
    return float(joint + product - 2 * cross)


def _joint_resampled(points: Floats, margins: Floats, null: str, seed: int) -> float:
    """Every series is reordered. Only the differences between shifts matter, so 0 is one too."""
    n_rows, n_series = points.shape
    n_choices = n_rows if null == "shift" else 2**32
    drawn = np.random.default_rng(seed).integers(n_choices, size=(n_series,))
    rows = nulls.orders(null, n_rows, drawn).T
    return _joint(np.take_along_axis(points, rows, 0), np.take_along_axis(margins, rows, 0))


def mutual_independence_test(
    series: SeriesLike,
    n_resamples: int = 199,
    *,
    null: str = "shift",
    level: float = 0.05,
    rng: Seed = 0,
    executor: Executor | None = None,
) -> IndependenceTest:
    """Test whether several series are jointly independent, with Kankainen's statistic.

    That is more than each pair being independent.

    Parameters
    ----------
    series : DataFrame or ndarray
        A column per series. Rows with a gap are dropped, and random walks are refused.
    n_resamples : int
        Each reorders every series in its own way, and costs O(T²).
    null : {"shift", "permutation"}
        Only circular shifts keep their level under autocorrelation and volatility clusters.
    level : float
        Independence is rejected at a p-value of this or less.
    rng : int, Generator or None
        The seed of the resamples.
    executor : concurrent.futures.Executor, optional
        Runs the resamples. The default is a thread per core.

    Returns
    -------
    IndependenceTest

    Examples
    --------
    >>> a, b, size = np.random.default_rng(0).normal(size=(3, 400))
    >>> mutual_independence_test(np.column_stack([a, b, np.sign(a * b) * np.abs(size)])).pvalue
    0.005
    """
    table = as_columns(series, "x")
    choose(nulls.RESAMPLING_NULLS, null, "null")
    whole_number(table.shape[1], "The number of series", 2, _MOST_SERIES)
    whole_number(len(table), "The number of rows", nulls.MIN_ROWS, _MOST_ROWS)
    whole_number(n_resamples, "n_resamples", 1, MAX_RESAMPLES)
    probability(level, "level")
    by_name = table.iloc[:, name_order(table.columns)]
    points = studentised(_complete(by_name)[0])
    per_cell = _SECONDS_PER_CELL + _SECONDS_PER_PRODUCT * points.shape[1]
    seconds = n_resamples * len(points) ** 2 * per_cell
    require_affordable(_resampling(n_resamples, len(points)), seconds, points.nbytes, executor)
    margins = np.column_stack([_row_means(column[:, None]) for column in points.T])
    value = max(_joint(points, margins), 0.0)
    seeds = np.random.default_rng(rng).integers(2**32, size=n_resamples)
    tasks = [(points, margins, null, seed) for seed in seeds]
    null_values = list(spread(_joint_resampled, tasks, "Resampling", executor))
    return IndependenceTest(
        statistic=value,
        pvalue=resampling_pvalue(null_values, value),
        hypothesis=f"{listing(table.columns)} are mutually independent",
        name="kankainen",
        null=null,
        n_obs=len(points),
        n_resamples=n_resamples,
        level=level,
        notes=[_null_note(null, len(points))],
    )
