"""How far back the forecast looks, at any frequency.

Every length in this package is in trading days. They were tuned on S&P 500 stocks up to 2016, by
the protocol of tests/benchmarks/forecasts.py, and the scores are flat around them.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from portdep._core.arrays import TINY, Floats
from portdep.forecasting.sums import running_means

_DAYS_PER_YEAR = 252

Mix = Mapping[int, float]  # The share of each half-life.


@dataclass(frozen=True)
class Memory:
    """Lengths and weights for rows of which a year has `per_year`.

    A row of k days shortens each length by √k rows, not by k. Fewer rows are noisier and older
    ones are staler, and for a level that wanders like a random walk the two balance there.
    """

    per_year: float

    @property
    def month(self) -> int:
        """The rows that a forecast is for."""
        return max(round(self.per_year / 12), 1)

    def rows(self, days: float) -> float:
        """A length in rows."""
        return days * float(np.sqrt(self.per_year / _DAYS_PER_YEAR))

    def weights(self, mix: Mix, n_rows: int) -> Floats:
        """Exponential weights that add up to 1, oldest first."""
        ages = np.arange(n_rows)[::-1]
        weights = np.zeros(n_rows)
        for half_life, share in mix.items():
            decay = 0.5 ** (ages / self.rows(half_life))
            weights += share * decay / decay.sum()
        return weights / float(weights.sum())

    def running_mean(self, values: Floats, half_life: float) -> Floats:
        """On each row, the exponentially weighted mean of the rows before it. Gaps are skipped."""
        return running_means(values, 0.5 ** (1 / self.rows(half_life)))

    def in_usual_sizes(self, values: Floats, half_life: float) -> Floats:
        """Each row over the running mean of the absolute values before it."""
        sizes = self.running_mean(np.abs(values), half_life)
        np.maximum(sizes, TINY, out=sizes)
        return np.asarray(np.divide(values, sizes, out=sizes))
