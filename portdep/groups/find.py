"""The search for groups: measure, test, divide, and resample."""

from collections.abc import Mapping
from concurrent.futures import Executor
from typing import Any

import numpy as np
import pandas as pd

from portdep._core.arrays import MIN_OVERLAP, Floats, Ints, Seed, seed_of
from portdep._core.budget import require_affordable
from portdep._core.errors import InputError
from portdep._core.options import probability, whole_number
from portdep._core.parallel import CORES, single_blas, spread
from portdep._stats.resampling import MAX_RESAMPLES, batch_sizes
from portdep.data.checks import MAX_ASSETS, name_order, usable
from portdep.data.dataset import Dataset, Returns
from portdep.data.names import matched
from portdep.data.ragged import full_matrix
from portdep.dependence.measures import MeasureLike, measure_of
from portdep.groups.evidence import (
    Bootstrap,
    confidence_and_strength,
    resample,
    rows_in_common,
    similarity_of,
)
from portdep.groups.gate import effective_sample_sizes, first_factor_split, second_factor_pvalue
from portdep.groups.partition import partition
from portdep.groups.placing import too_short_to_place
from portdep.groups.result import Groups
from portdep.groups.sectors import group_names, group_sectors, misfits, sector_codes
from portdep.groups.steady import steadied

__all__ = ["Groups", "find_groups"]

# Two tests share the level. The split's p-value can be as small as it likes and the other's cannot,
# so the split needs little of it.
_SPLIT_SHARE = 0.1
_BATCHES = 10  # Also the fewest resamples, so that no batch is empty.
# By the most assets. Larger groups overlap more steadily, so their confidence needs fewer.
_RESAMPLES = {200: 100, 1000: 50, MAX_ASSETS: 30}
# The cost of a resample for each cell of the matrix, and the matrices that are held at once.
_SECONDS_A_PAIR = 1e-7
_MATRICES = 7
_MATRICES_A_CORE = 6


def _by_size(labels: Ints) -> Ints:
    """Renumber from the largest group down. A tie goes to the group with the earliest asset."""
    _, first_members, groups, sizes = np.unique(
        labels, return_index=True, return_inverse=True, return_counts=True
    )
    largest_first = np.lexsort([first_members, -sizes])
    return np.argsort(largest_first)[groups]


def _has_groups(labels: Ints) -> bool:
    """Whether some assets are together, and not all of them."""
    return 1 < len(np.unique(labels)) < len(labels)


def find_groups(
    returns: Returns,
    measure: MeasureLike = "angular",
    *,
    sectors: "pd.Series[str] | Mapping[Any, str] | None" = None,
    level: float = 0.05,
    n_resamples: int | None = None,
    rng: Seed = 0,
    executor: Executor | None = None,
) -> Groups:
    """Test whether there are groups, find them, and say how far each can be relied on.

    Parameters
    ----------
    returns : DataFrame, ndarray or Dataset
        A row per date and a column per asset. Each pair is measured on its own overlap, and an
        asset whose history is too short to choose between groups is set aside.
    measure : str or callable
        A key of `MEASURES`, or a function of two arrays that gives their dependence.
    sectors : Series or mapping, optional
        Each asset's sector. Used only to name groups and to find `Groups.misfits`.
    level : float
        The chance of claiming groups where there are none.
    n_resamples : int, optional
        Block bootstraps behind the confidence and strength. The default is 100, or 50 above 200
        assets and 30 above 1,000.
    rng : int, Generator or None
        The seed of the test and the bootstraps.
    executor : concurrent.futures.Executor, optional
        Runs the matrices and the resamples. The default is a thread per core.

    Returns
    -------
    Groups
        Each asset's group, the p-value for there being any, and each group's confidence.

    Examples
    --------
    >>> import portdep
    >>> returns = portdep.to_returns(portdep.sample_prices())
    >>> groups = find_groups(returns, sectors=portdep.sample_sectors())
    >>> groups.names[groups.labels["XOM"]]
    'Energy'
    """
    data = Dataset.of(returns)
    record = measure_of(measure)
    probability(level, "level")
    n_assets = len(data.assets)
    if n_resamples is None:
        n_resamples = next(count for most, count in _RESAMPLES.items() if n_assets <= most)
    whole_number(n_resamples, "n_resamples", _BATCHES, MAX_RESAMPLES)
    seconds = n_resamples * _SECONDS_A_PAIR * n_assets**2
    peak_bytes = (_MATRICES + CORES * _MATRICES_A_CORE) * 8 * n_assets**2
    require_affordable(f"Finding groups among {n_assets:,} assets", seconds, peak_bytes, executor)
    if len(data.returns) < MIN_OVERLAP:
        raise InputError(
            f"Finding groups needs at least {MIN_OVERLAP} rows, and there are "
            f"{len(data.returns)}. Give a number of clusters."
        )
    table, unusable = usable(data.returns.iloc[:, name_order(data.assets)], MIN_OVERLAP)
    random = np.random.default_rng(rng)

    with single_blas:
        steady = steadied(np.asfortranarray(table))
        measured = similarity_of(steady, record, MIN_OVERLAP, executor)
        matrix, unknown = full_matrix(
            pd.DataFrame(measured, table.columns, table.columns, copy=False)
        )
        assets = matrix.columns
        similarity = matrix.to_numpy()
        data_used = data.select(assets)
        sector_of, _ = matched(pd.Series(sectors, dtype="str"), assets)
        sector_of = sector_of.reindex(assets)

        values = steady[:, table.columns.get_indexer(assets)]
        shared_rows = rows_in_common(values)
        sample_sizes = effective_sample_sizes(values, shared_rows)
        apart, split_pvalue = first_factor_split(similarity, sample_sizes)
        factor_pvalue = second_factor_pvalue(table[assets].to_numpy(), record.key, random, executor)
        pvalue = min(1.0, factor_pvalue / (1 - _SPLIT_SHARE), split_pvalue / _SPLIT_SHARE)

        labels = np.zeros(len(assets), int)
        placed = np.ones(len(assets), bool)
        resamples: list[tuple[Ints, Floats]] = []
        if pvalue <= level:
            apart &= split_pvalue <= level
            bootstrap = Bootstrap.of(values, similarity, record, executor)
            noise = bootstrap.noise(shared_rows, random)
            found = partition(similarity, apart, noise)
            sure = ~too_short_to_place(similarity, found, noise, shared_rows.diagonal())
            if _has_groups(found[sure]):
                placed = sure
                labels = _by_size(found[placed])
            else:
                pvalue = 1.0  # Groups need both a rejection and a set that stands out.
            codes, _ = sector_codes(sector_of)
            tasks = [
                (bootstrap, apart, noise, codes, seed_of(random), size)
                for size in batch_sizes(n_resamples, _BATCHES)
            ]
            for batch in spread(resample, tasks, "Resampling groups", executor):
                resamples += batch
        misfiled = misfits(sector_of, similarity, [affinity for _, affinity in resamples])

    unplaced = dict.fromkeys(assets[~placed], "too short to place")
    few_rows = data.assets[data.returns.count() < MIN_OVERLAP]
    assets = assets[placed]
    names = group_names(labels, similarity[np.ix_(placed, placed)], sector_of[placed])
    replicas = np.array([replica[placed] for replica, _ in resamples] or [labels])
    confidence, strength = confidence_and_strength(labels, replicas)
    if not labels.any():
        confidence.fill(np.nan)
        strength.fill(np.nan)
    numbers = pd.RangeIndex(1, labels.max() + 2, name="group")
    given_order = data.assets[data.assets.isin(assets)]
    return Groups(
        labels=pd.Series(labels + 1, assets, name="cluster")[given_order],
        pvalue=pvalue,
        names=pd.Series(names, numbers, name="name"),
        sectors=pd.Series(group_sectors(labels, sector_of[placed]), numbers, name="sector"),
        confidence=pd.Series(confidence, numbers, name="confidence"),
        strength=pd.Series(strength, assets, name="strength")[given_order],
        misfits=misfiled[misfiled.index.isin(assets)],
        replicas=replicas[:, assets.get_indexer(given_order)],
        measure=record.key,
        level=level,
        too_short=list(data.assets[data.assets.isin([*unplaced, *unknown, *few_rows])]),
        set_aside=unusable | unknown | unplaced,
        notes=data_used.notes,
    )
