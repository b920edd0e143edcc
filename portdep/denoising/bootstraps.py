"""Bootstraps of the whole sample, the replicas of Tumminello, Lillo and Mantegna's protocol."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from portdep._core.arrays import Ints
from portdep._core.options import whole_number
from portdep._core.text import count
from portdep._stats.resampling import bootstrap_rows
from portdep.data.dataset import Dataset
from portdep.data.ragged import Coverage, full_block, in_one_layout
from portdep.data.timeline import Timeline
from portdep.denoising.distances import Definite, divergence
from portdep.denoising.folds import Window
from portdep.denoising.plan import replicas_in_memory, without_copies
from portdep.denoising.sample import Sample

_MOST_DRAWS = 1000  # Every pair of them is compared, so the cost grows with their square.


def drawn_window(days: Ints, rows: pd.DataFrame) -> Window:
    """One draw, under the sample's own dates, since a user's method may refuse repeats."""
    drawn = rows.iloc[days].set_axis(rows.index)
    assets = np.arange(rows.shape[1])
    return Window(drawn, rows.to_numpy()[:0], assets, len(assets), assets)


@dataclass(frozen=True)
class Bootstraps:
    """Draws from the largest complete block, since a draw mixes rows from all of it."""

    rows: pd.DataFrame
    draws: Ints
    coverage: Coverage
    set_aside: dict[Hashable, str]

    @classmethod
    def of(
        cls, data: Dataset, n_draws: int | None, default: int, n_denoisers: int, seed: int
    ) -> "Bootstraps":
        """The default number of draws gives way to the memory that their matrices take."""
        block = full_block(data)
        timeline = Timeline(block.returns, block.set_aside, block.given)
        timeline = without_copies(timeline, len(block.returns))
        rows = in_one_layout(timeline.returns)
        most = min(replicas_in_memory(n_denoisers, rows.shape[1]), _MOST_DRAWS)
        if n_draws is None:
            n_draws = min(default, most)
        name = f"n_replicas, for {count(n_denoisers, 'method')} on {count(rows.shape[1], 'asset')},"
        n_draws = whole_number(n_draws, name, 2, most)
        draws = bootstrap_rows(len(rows), n_draws, np.random.default_rng(seed))
        # With a row's repeats side by side, a method that holds out stretches of rows does not
        # test itself on copies of the rows that it was fitted on.
        draws.sort(axis=1)
        coverage = Coverage.of(block.given, rows.columns, rows.index)
        return cls(rows, draws, coverage, timeline.set_aside)

    @property
    def fewest_distinct_rows(self) -> int:
        """In any draw. A sample matrix is singular unless they outnumber the assets."""
        return 1 + int(np.count_nonzero(np.diff(self.draws, axis=1), axis=1).min())

    def added_noise(self) -> float:
        """The mean K(Cᵢ, C) from a draw's matrix to the whole sample's.

        The draws' covariances average to the sample's, so for any fixed Σ the mean K(Cᵢ, Σ) is
        this plus K(C, Σ). For correlations that holds nearly.
        """
        values = self.rows.to_numpy()
        whole = Definite.of(Sample(values).correlation)
        drawn = (Definite.of(Sample(values[days]).correlation) for days in self.draws)
        return float(np.mean([divergence(matrix, whole) for matrix in drawn]))
