"""How the similarities, and the groups made from them, vary under a block bootstrap."""

from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from portdep._core.arrays import Bools, Floats, Ints
from portdep._stats.resampling import bootstrap_counts
from portdep.dependence.measures import Measure
from portdep.dependence.tiles import pairwise
from portdep.groups.noise import Noise
from portdep.groups.partition import beyond_market, partition
from portdep.groups.placing import affinities

# More blocks give a steadier spread, but each holds a matrix and needs rows to measure it on.
_FEWEST_BLOCKS = 4
_MOST_BLOCKS = 16
_ROWS_PER_BLOCK = 15
_MOST_CELLS = 200_000_000  # 800 MB in single precision.

# The noise is a median over pairs, so a few draws and a sample of the assets are enough.
_NOISE_DRAWS = 8
_NOISE_ASSETS = 300
_LEAST_NOISE = 1e-9  # Exact copies have none, and it is a divisor.


def similarity_of(
    values: Floats, measure: Measure, min_overlap: int, executor: Executor | None
) -> Floats:
    """The measure on the scale of a correlation, where higher is closer."""
    gaps_last = np.argsort(np.isnan(values).any(axis=0), kind="stable")
    statistic = measure.statistic()
    matrix, _ = pairwise(statistic, values.T, gaps_last, min_overlap, measure.title, executor)
    return measure.similarity(matrix)


def rows_in_common(values: Floats) -> Floats:
    """The number of rows that each two assets both have."""
    present = ~np.isnan(values)
    if present.all():
        return np.broadcast_to(float(len(values)), (values.shape[1], values.shape[1]))
    mask = present.astype(np.float32)
    return np.asarray(mask.T @ mask, float)


@dataclass(frozen=True)
class Bootstrap:
    """A matrix, and how each block of time departs from it.

    A resample's matrix is taken as the whole one plus the mean departure of the blocks drawn. Any
    number of resamples then costs about one more matrix, whatever the measure.
    """

    similarity: Floats
    departures: Floats  # (block, asset, asset), in single precision

    @classmethod
    def of(
        cls, values: Floats, similarity: Floats, measure: Measure, executor: Executor | None
    ) -> "Bootstrap":
        """Measure each of some consecutive blocks of rows."""
        affordable = min(len(values) // _ROWS_PER_BLOCK, _MOST_CELLS // similarity.size)
        n_blocks = int(np.clip(affordable, _FEWEST_BLOCKS, _MOST_BLOCKS))
        departures = np.full((n_blocks, *similarity.shape), np.nan, np.float32)
        for block, rows in zip(departures, np.array_split(values, n_blocks), strict=True):
            min_overlap = max(len(rows) // 2, measure.min_rows)
            assets = np.flatnonzero((~np.isnan(rows)).sum(axis=0) >= min_overlap)
            if len(assets) > 1:
                measured = similarity_of(rows[:, assets], measure, min_overlap, executor)
                block[np.ix_(assets, assets)] = measured
        # Each pair is centred on the blocks that it has, and scaled so that the variance of its
        # draws is that of their mean.
        counts = np.maximum((~np.isnan(departures)).sum(axis=0, dtype=np.int8), 1)
        departures -= np.nansum(departures, axis=0) / counts
        departures /= np.sqrt(counts * np.maximum(counts - np.float32(1), 1))
        return cls(similarity, np.nan_to_num(departures, copy=False))

    def draw(self, rng: np.random.Generator) -> Floats:
        """One resample's matrix."""
        extra_counts = bootstrap_counts(len(self.departures), rng) - 1
        departure = np.tensordot(extra_counts.astype(np.float32), self.departures, 1)
        return np.asarray(np.clip(self.similarity + departure, -1, 1))

    def noise(self, shared_rows: Floats, rng: np.random.Generator) -> Noise:
        """The standard errors beyond the market, given each pair's number of rows."""
        step = len(self.similarity) // _NOISE_ASSETS + 1
        centre = beyond_market(self.similarity)[::step, ::step]
        errors = [
            beyond_market(self.draw(rng))[::step, ::step] - centre for _ in range(_NOISE_DRAWS)
        ]
        standard_errors = np.sqrt(np.mean(np.square(errors), axis=0))
        pairs = np.triu_indices_from(standard_errors, 1)
        n_rows = shared_rows[::step, ::step][pairs]
        one_row = standard_errors[pairs] * np.sqrt(n_rows)
        is_long = n_rows >= np.median(n_rows)  # A short pair has too few blocks to show its error.
        return Noise.of(max(float(np.median(one_row[is_long])), _LEAST_NOISE), shared_rows)


def resample(
    bootstrap: Bootstrap, apart: Bools, noise: Noise, sectors: Ints, seed: int, count: int
) -> list[tuple[Ints, Floats]]:
    """For each of some resamples: its groups, and each asset's affinity to each sector."""
    rng = np.random.default_rng(seed)
    resamples = []
    for _ in range(count):
        similarity = bootstrap.draw(rng)
        labels = partition(similarity, apart, noise, resampled=True)
        # With no sectors there is one column, which nothing reads.
        beyond = beyond_market(similarity) if sectors.any() else similarity
        resamples.append((labels, affinities(beyond, sectors)))
    return resamples


def overlaps(labels: Ints, others: Ints) -> Ints:
    """The contingency table: the number of assets in each group of one partition and of another."""
    height = labels.max() + 1
    width = others.max() + 1
    return np.bincount(labels * width + others, minlength=height * width).reshape(height, width)


def confidence_and_strength(labels: Ints, replicas: Ints) -> tuple[Floats, Floats]:
    """Each group's mean Jaccard overlap with its best match, and how often each asset is in it."""
    best_overlaps = []
    stays = []
    for replica in replicas:
        shared = overlaps(labels, replica)
        union = shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared
        jaccard = shared / np.maximum(union, 1)
        best_overlaps.append(jaccard.max(axis=1))
        stays.append(jaccard.argmax(axis=1)[labels] == replica)
    return np.mean(best_overlaps, axis=0), np.mean(stays, axis=0)
