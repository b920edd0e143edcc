"""One window of returns, with the work that the denoisers share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from portdep._core.arrays import Floats
from portdep._stats.moments import correlation_of, eigenpairs, standardise, unit_diagonal


@dataclass(frozen=True)
class Eigen:
    """The non-zero eigenvalues of a correlation matrix, and their eigenvectors as columns."""

    values: Floats
    vectors: Floats

    def rebuild(self, values: Floats, null_value: float = 0.0) -> Floats:
        """The correlation with new eigenvalues, and `null_value` in place of the zero ones."""
        changes = values - null_value
        # A matrix times its own transpose costs half as much as any other product.
        raised = self.vectors[:, changes > 0] * np.sqrt(changes[changes > 0])
        matrix = raised @ raised.T
        if (changes < 0).any():
            lowered = self.vectors[:, changes < 0] * np.sqrt(-changes[changes < 0])
            matrix -= lowered @ lowered.T
        matrix[np.diag_indices_from(matrix)] += null_value
        return unit_diagonal(matrix)


class Sample:
    """Returns with no gap. Whatever is derived from them is computed at most once."""

    def __init__(self, returns: pd.DataFrame | Floats, seed: int = 0) -> None:
        self.returns = returns
        self.seed = seed
        self.values: Floats = np.asarray(returns)
        self.n_rows, self.n_assets = self.values.shape
        self.standardised, self.volatility = standardise(self.values)
        self._results: dict[Callable[[Sample], Floats], Floats] = {}

    def result_of(self, function: Callable[["Sample"], Floats]) -> Floats:
        """What a function gives for this sample. It is called only the first time."""
        if function not in self._results:
            self._results[function] = function(self)
        return self._results[function]

    @cached_property
    def correlation(self) -> Floats:
        """The sample correlation."""
        return correlation_of(self.standardised)

    @cached_property
    def eigen(self) -> Eigen:
        """Its eigendecomposition, the largest eigenvalue first."""
        values, vectors = eigenpairs(self.standardised)
        return Eigen(values / self.n_rows, vectors)
