"""Dependence and distance matrices."""

from collections.abc import Hashable
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np
import pandas as pd

from portdep._core.arrays import MIN_OVERLAP, Floats, Ints
from portdep._core.errors import InputError
from portdep._core.options import whole_number
from portdep._core.results import Result
from portdep._core.text import count, listing
from portdep.data.checks import MAX_ROWS, name_order, usable
from portdep.data.dataset import Dataset, Returns
from portdep.data.given import GivenMatrix
from portdep.dependence.cost import require_affordable_matrix
from portdep.dependence.fixed_rates import blank_deposit, steady_rows
from portdep.dependence.measures import DEFAULT_MEASURE, MEASURES, Measure, MeasureLike, measure_of
from portdep.dependence.pearson import Pearson
from portdep.dependence.tiles import pairwise


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Codependence(Result):
    """A measure for every pair of assets.

    Attributes
    ----------
    dependence, distance : DataFrame
        NaN where the overlap is shorter than `min_overlap`, or an asset does not vary on it.
    n_obs : DataFrame
        The length of each pair's overlap. NaN for a given matrix that does not say it.
    measure : str or callable
        The key of `MEASURES`, or the function that was given.
    """

    dependence: pd.DataFrame
    distance: pd.DataFrame
    n_obs: pd.DataFrame
    measure: MeasureLike
    min_overlap: int

    def closest_pairs(self, n: int = 10) -> pd.DataFrame:
        """The pairs at the smallest distance.

        Parameters
        ----------
        n : int
            The most pairs to give.

        Returns
        -------
        DataFrame
            Closest first: ``asset``, ``other``, ``dependence``, ``distance`` and ``n_obs``.
        """
        distance = self.distance.to_numpy()
        skipped = np.tri(len(distance), dtype=bool) | np.isnan(distance)
        candidates = np.where(skipped, np.inf, distance).ravel()
        places = np.argpartition(candidates, min(n, candidates.size - 1))[:n]
        places = places[np.argsort(candidates[places], kind="stable")]
        places = places[np.isfinite(candidates[places])]
        rows, columns = np.divmod(places, len(distance))
        return pd.DataFrame(
            {
                "asset": self.distance.index[rows],
                "other": self.distance.columns[columns],
                "dependence": self.dependence.to_numpy()[rows, columns],
                "distance": distance[rows, columns],
                "n_obs": self.n_obs.to_numpy()[rows, columns],
            }
        )

    @property
    def summary(self) -> str:
        """The closest pair."""
        pairs = self.closest_pairs(1)
        assets = count(len(self.distance), "asset")
        if pairs.empty:
            return f"No two of the {assets} overlap for {self.min_overlap} rows."
        first = pairs.iloc[0]
        rows = "" if pd.isna(first["n_obs"]) else f" over {count(first['n_obs'], 'row')}"
        return (
            f"Of {assets}, {first['asset']} and {first['other']} are the closest: their "
            f"{measure_of(self.measure).quantity} is {first['dependence']:.2f}{rows}."
        )

    def to_frame(self) -> pd.DataFrame:
        """The distance matrix."""
        return self.distance


def _unknown_notes(values: Floats, reason: str) -> list[str]:
    n_unknown = int(np.count_nonzero(np.isnan(values))) // 2
    return [f"Unknown for {count(n_unknown, 'pair')}: {reason}."] if n_unknown else []


def _result(
    record: Measure,
    values: Floats,
    n_obs: Ints | Floats,
    names: pd.Index,
    min_overlap: int,
    set_aside: dict[Hashable, str],
    notes: list[str],
) -> Codependence:
    distance = record.squared_distance(values)
    np.sqrt(distance, out=distance)
    return Codependence(
        dependence=pd.DataFrame(record.dependence(values), names, names, copy=False),
        distance=pd.DataFrame(distance, names, names, copy=False),
        n_obs=pd.DataFrame(n_obs, names, names, copy=False),
        measure=record.key,
        min_overlap=min_overlap,
        set_aside=set_aside,
        notes=notes,
    )


def _of_matrix(given: GivenMatrix, record: Measure, min_overlap: int | None) -> Codependence:
    if record.statistic is not Pearson:
        linear = [name for name, other in MEASURES.items() if other.statistic is Pearson]
        raise InputError(
            f"The measure ({record.name}) needs the returns themselves, with a row per date, and "
            f"only a matrix was given. A matrix is enough for {listing(linear)}."
        )
    if min_overlap is not None:
        raise InputError("A matrix does not say how its pairs overlap. Leave min_overlap out.")
    correlation = given.usable
    values = correlation.to_numpy(copy=True)
    n_obs = np.full(values.shape, given.n_obs or np.nan)
    notes = [*_unknown_notes(values, "blank in the matrix"), *given.notes]
    return _result(record, values, n_obs, correlation.columns, 0, given.unusable, notes)


def codependence(
    returns: Returns,
    measure: MeasureLike = DEFAULT_MEASURE,
    executor: Executor | None = None,
    *,
    min_overlap: int | None = None,
) -> Codependence:
    """Measure every pair of assets, each on the rows that both have.

    Parameters
    ----------
    returns : DataFrame, ndarray, Dataset or GivenMatrix
        A row per date and a column per asset, with NaN for gaps. A matrix is enough for the three
        angular measures.
    measure : str or callable
        A key of `MEASURES`. The distances are √(½(1−ρ)) for ``angular`` (or ``pearson``), √(1−|ρ|)
        for ``absolute_angular``, √(1−ρ²) for ``squared_angular``, √(1−dCor²) for ``dcor`` and
        √(1−max(0, R)) for ``dcor_unbiased``, where R is the U-centred dCor².

        Or a symmetric function ``f(x, y)`` of two arrays with no gap. It gives a number from −1
        to 1, where 1 is the closest, or NaN for unknown. Its distance is √(½(1−f)).
    executor : concurrent.futures.Executor, optional
        Runs the tiles. The default is a thread per core.
    min_overlap : int, optional
        A pair with fewer shared rows is NaN, and an asset with fewer rows is set aside.
        The default is 20, or the whole table if that is shorter.

    Returns
    -------
    Codependence

    Examples
    --------
    >>> import portdep
    >>> result = codependence(portdep.to_returns(portdep.sample_prices()), "dcor")
    >>> print(result.summary)
    Of 20 assets, CVX and XOM are the closest: their distance correlation is 0.81 over 4,528 rows.
    """
    record = measure_of(measure)
    if isinstance(returns, GivenMatrix):
        return _of_matrix(returns, record, min_overlap)
    data = Dataset.of(returns)
    n_rows = len(data.returns)
    if n_rows < record.min_rows:
        raise InputError(
            f"{record.name} needs at least {record.min_rows} rows of returns, and there are "
            f"{n_rows}."
        )
    overlap = min(MIN_OVERLAP, n_rows) if min_overlap is None else min_overlap
    overlap = max(whole_number(overlap, "min_overlap", 1, MAX_ROWS), record.min_rows)
    table, set_aside = usable(data.returns, overlap)

    series = table.to_numpy().T
    require_affordable_matrix(record, series, executor)
    by_name = name_order(table.columns)
    # Assets with gaps go last, so that the tiles of the others take the faster path.
    has_gaps = np.isnan(series).any(axis=1)
    order = by_name[np.argsort(has_gaps[by_name], kind="stable")]
    values, n_obs = pairwise(record.statistic(), series, order, overlap, record.title, executor)
    if has_gaps.any():
        for asset, steady in steady_rows(series, overlap).items():
            blank_deposit(values, series, asset, steady)
    unknown = _unknown_notes(values, f"under {overlap} shared rows, or no variation on them")
    return _result(record, values, n_obs, table.columns, overlap, set_aside, unknown + data.notes)
