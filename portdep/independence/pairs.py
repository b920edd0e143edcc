"""Run a function on many pairs of assets, each on its own overlap."""

from collections.abc import Callable
from concurrent.futures import Executor
from itertools import chain
from typing import TypeVar

import numpy as np

from portdep._core.arrays import Floats, Ints
from portdep._core.parallel import spread

T = TypeVar("T")
PairFunction = Callable[[Floats, Floats, np.random.Generator], T]

# A task should outweigh its own cost, and there should be enough tasks to share among the cores.
_ROWS_PER_TASK = 40_000
_WANTED_TASKS = 8
_STRIP = 16  # Assets. A task needs two strips, which is little to send even with every task.


def _batch(
    function: PairFunction[T], first: Floats, second: Floats, pairs: Ints, seeds: Ints
) -> list[T]:
    results = []
    for (i, j), seed in zip(pairs, seeds, strict=True):
        both = np.array([first[i], second[j]])
        x, y = both[:, ~np.isnan(both).any(axis=0)]
        results.append(function(x, y, np.random.default_rng(seed)))
    return results


def over_pairs(
    function: PairFunction[T], series: Floats, pairs: Ints, seed: int, executor: Executor | None
) -> list[T]:
    """``function(x, y, rng)`` for each pair of rows of `series`. Each pair has its own seed."""
    n_assets, n_rows = series.shape
    size = int(np.clip(_ROWS_PER_TASK // n_rows, 1, len(pairs) // _WANTED_TASKS + 1))
    seeds = seed + pairs[:, 0] * n_assets + pairs[:, 1]
    strips = np.split(series, range(_STRIP, n_assets, _STRIP))
    strip_of, within = np.divmod(pairs, _STRIP)
    patch_of = strip_of[:, 0] * len(strips) + strip_of[:, 1]
    order = np.argsort(patch_of, kind="stable")

    tasks = []
    for patch in np.split(order, np.flatnonzero(np.diff(patch_of[order])) + 1):
        i, j = strip_of[patch[0]]
        for batch in np.split(patch, range(size, len(patch), size)):
            tasks.append((function, strips[i], strips[j], within[batch], seeds[batch]))
    results = list(chain.from_iterable(spread(_batch, tasks, "Testing pairs", executor)))
    return [results[place] for place in np.argsort(order)]
