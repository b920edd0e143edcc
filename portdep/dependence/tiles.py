"""Compute a statistic for all pairs of assets, one tile of pairs at a time."""

import pickle
from abc import ABC, abstractmethod
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import combinations_with_replacement, product
from math import ceil
from typing import Generic, NamedTuple, Self, TypeVar

import numpy as np

from portdep._core.arrays import Bools, Floats, Ints
from portdep._core.errors import InputError
from portdep._core.parallel import spread

Data = TypeVar("Data")

_UNSURE = np.inf  # Marks a pair to compute again. No statistic is infinite, and NaN means unknown.
_LEAST_SHARE_LEFT = 1e-4  # Of a variance, by centring. With less, it has lost over four digits.
_ROUNDING = 2e-14  # A value that is this near to 0 or ±1 is taken to be exactly that.

# A patch is a square of tiles. Several along each side of the matrix keep the workers busy, and the
# limit on its own side bounds what one task is sent.
_PATCHES_PER_SIDE = 4
_LARGEST_PATCH = 10


@dataclass(frozen=True)
class Block(Generic[Data]):
    """Some assets, prepared once for all the tiles that they appear in."""

    data: Data
    present: Bools  # (asset, day)
    counts: Floats  # (asset,)
    complete: bool


class _Tile(NamedTuple):
    """The pairs between two runs of assets."""

    rows: slice
    columns: slice
    values: Floats
    n_obs: Floats | Ints


class Statistic(ABC, Generic[Data]):
    """A symmetric statistic of two series, between −1 and 1."""

    def from_overlap(self, min_overlap: int) -> Self:
        """The same statistic, free to skip the pairs that share fewer rows."""
        return self

    @abstractmethod
    def block_size(self, n_days: int) -> int:
        """The number of assets along a side of a tile."""

    @abstractmethod
    def prepare(self, series: Floats) -> Data:
        """Do the work that depends on one asset alone. `series` has a row per asset, with gaps."""

    @abstractmethod
    def tile(self, x: Block[Data], y: Block[Data], n: Floats, same: bool) -> Floats:
        """The statistic on each overlap of `n` days. If `same`, only the upper triangle is read."""


def ascending(series: Floats) -> Ints:
    """The order of each row, with gaps last."""
    # NumPy's vectorised sort gives up on NaN, but not on infinity.
    return np.argsort(np.fmin(series, np.inf), axis=1)


def checked_correlation(covariance: Floats, *variances: tuple[Floats, Floats]) -> Floats:
    """Divide a covariance by the root of two variances, each given with its sum before centring.

    Assets are centred over their whole history. Where a pair's overlap lies far from that centre,
    or is constant, subtraction leaves a variance with few true digits. Such pairs are marked, and
    `pairwise` computes them again from the overlap alone.
    """
    (x, raw_x), (y, raw_y) = variances
    unsure = (x < _LEAST_SHARE_LEFT * raw_x) | (y < _LEAST_SHARE_LEFT * raw_y)
    ratio = covariance / (np.sqrt(x) * np.sqrt(y))
    correlation = np.where((x > 0) & (y > 0), ratio, np.nan)
    return np.where(unsure, _UNSURE, correlation)


def _block(statistic: Statistic[Data], table: Floats, assets: Ints) -> Block[Data]:
    series = np.ascontiguousarray(table[assets])
    present = ~np.isnan(series)
    counts = np.count_nonzero(present, axis=1).astype(float)
    return Block(statistic.prepare(series), present, counts, bool(present.all()))


def _tile(
    statistic: Statistic[Data], x: Block[Data], y: Block[Data], same: bool
) -> tuple[Floats, Floats]:
    if x.complete or y.complete:
        n = np.minimum.outer(x.counts, y.counts)
    else:
        n = (x.present.astype(np.float32) @ y.present.T.astype(np.float32)).astype(float)
    with np.errstate(divide="ignore", invalid="ignore"):
        values = statistic.tile(x, y, n, same)
    # A square root follows, which would turn rounding of 1e-16 at an end of the range into 1e-8.
    sizes = np.abs(values)
    np.clip(values, -1, 1, out=values, where=sizes != _UNSURE)
    np.rint(values, out=values, where=(sizes < _ROUNDING) | (sizes > 1 - _ROUNDING))
    if same:
        values = np.where(np.tri(len(n), dtype=bool), values.T, values)
    return values, n


def dense(statistic: Statistic[Data], series: Floats) -> Floats:
    """The statistic for all pairs of a few series with no gap, as one tile on this thread."""
    block = _block(statistic, series, np.arange(len(series)))
    values, _ = _tile(statistic, block, block, same=True)
    np.fill_diagonal(values, 1.0)
    return np.where(values == _UNSURE, np.nan, values)


def _on_overlap(statistic: Statistic[Data], table: Floats, assets: Ints) -> float:
    pair = table[assets]
    return float(dense(statistic, pair[:, ~np.isnan(pair).any(axis=0)])[0, 1])


def _spans(n_assets: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, n_assets, size)]


def _patch(
    statistic: Statistic[Data], first: Floats, second: Floats, same: bool
) -> tuple[Floats, Ints]:
    """All the tiles between two strips of assets, as one."""
    size = statistic.block_size(first.shape[1])

    def blocks(strip: Floats) -> list[tuple[slice, Block[Data]]]:
        assets = np.arange(len(strip))
        return [(span, _block(statistic, strip, assets[span])) for span in _spans(len(strip), size)]

    left = blocks(first)
    pairs = combinations_with_replacement(left, 2) if same else product(left, blocks(second))
    values = np.empty((len(first), len(second)))
    n_obs = np.empty(values.shape, np.min_scalar_type(first.shape[1]))  # The least to send back.
    for (rows, x), (columns, y) in pairs:
        values[rows, columns], n_obs[rows, columns] = _tile(statistic, x, y, x is y)
        if same:
            values[columns, rows] = values[rows, columns].T
            n_obs[columns, rows] = n_obs[rows, columns].T
    return values, n_obs


def _on_threads(
    statistic: Statistic[Data], series: Floats, order: Ints, label: str, executor: Executor | None
) -> Iterator[_Tile]:
    """Every tile on or above the diagonal. Threads share blocks that are prepared once."""
    spans = _spans(len(order), statistic.block_size(series.shape[1]))
    block_tasks = [(statistic, series, order[span]) for span in spans]
    blocks = list(spread(_block, block_tasks, "Preparing assets", executor))
    corners = list(combinations_with_replacement(range(len(spans)), 2))
    tile_tasks = [(statistic, blocks[i], blocks[j], i == j) for i, j in corners]
    for tile, (i, j) in zip(spread(_tile, tile_tasks, label, executor), corners, strict=True):
        yield _Tile(spans[i], spans[j], *tile)


def _require_sendable(statistic: Statistic[Data]) -> None:
    try:
        pickle.dumps(statistic)
    except (pickle.PicklingError, AttributeError, TypeError):
        raise InputError(
            "A process pool cannot be sent this measure. Define the function at the top level of "
            "a module, not as a lambda or inside another function, or leave the executor out."
        ) from None


def _in_patches(
    statistic: Statistic[Data], series: Floats, order: Ints, label: str, executor: Executor
) -> Iterator[_Tile]:
    """The same tiles, for other processes.

    A task is a patch, and needs the raw series of two strips of assets. They are a quarter of the
    size of prepared blocks, and are enough work to outweigh the sending.
    """
    if isinstance(executor, ProcessPoolExecutor):
        _require_sendable(statistic)
    size = statistic.block_size(series.shape[1])
    side = int(np.clip(ceil(len(order) / size) // _PATCHES_PER_SIDE, 1, _LARGEST_PATCH))
    spans = _spans(len(order), side * size)
    strips = [series[order[span]] for span in spans]
    corners = list(combinations_with_replacement(range(len(spans)), 2))
    tasks = [(statistic, strips[i], strips[j], i == j) for i, j in corners]
    for patch, (i, j) in zip(spread(_patch, tasks, label, executor), corners, strict=True):
        yield _Tile(spans[i], spans[j], *patch)


def pairwise(
    statistic: Statistic[Data],
    series: Floats,
    order: Ints,
    min_overlap: int,
    label: str,
    executor: Executor | None,
) -> tuple[Floats, Ints]:
    """The statistic and the overlap's length for all pairs of rows, tiled in the given order."""
    n_assets = len(series)
    statistic = statistic.from_overlap(min_overlap)
    if executor is None or isinstance(executor, ThreadPoolExecutor):
        tiles = _on_threads(statistic, series, order, label, executor)
    else:
        tiles = _in_patches(statistic, series, order, label, executor)

    values = np.empty((n_assets, n_assets))
    n_obs = np.empty((n_assets, n_assets), np.int32)
    unsure = []
    # Rows go straight to their assets' places. Columns are in the order of the tiles until the end.
    for tile in tiles:
        rows = order[tile.rows]
        columns = order[tile.columns]
        known = np.where(tile.n_obs < min_overlap, np.nan, tile.values)
        values[rows, tile.columns] = known
        values[columns, tile.rows] = known.T
        n_obs[rows, tile.columns] = tile.n_obs
        n_obs[columns, tile.rows] = tile.n_obs.T
        marked = known == _UNSURE
        if marked.any():
            places = np.argwhere(marked) + np.array([tile.rows.start, tile.columns.start])
            unsure += [order[[a, b]] for a, b in places if a < b]
    back = np.argsort(order)
    for asset in range(n_assets):
        values[asset] = values[asset].take(back)
        n_obs[asset] = n_obs[asset].take(back)
    np.fill_diagonal(values, 1.0)

    if unsure:
        redone = spread(_on_overlap, [(statistic, series, pair) for pair in unsure], label)
        for value, (a, b) in zip(redone, unsure, strict=True):
            values[a, b] = values[b, a] = value
    return values, n_obs
