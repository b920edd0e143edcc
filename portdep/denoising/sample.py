"""One window of returns, with the work that the denoisers share."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from portdep.arrays import Floats


def standardise(values: Floats) -> tuple[Floats, Floats]:
    """Each column with mean 0 and mean square 1, and its standard deviation. A constant becomes zeros."""
    centred = values - values[0]
    centred -= centred.mean(axis=0)
    spread = np.sqrt(np.einsum("ti,ti->i", centred, centred) / len(values))
    centred /= np.where(spread > 0, spread, 1)
    return centred, spread * np.sqrt(len(values) / (len(values) - 1))


def correlation_of(standardised: Floats) -> Floats:
    """The correlation of standardised columns. One that does not move is unrelated to the rest."""
    correlation = standardised.T @ standardised
    correlation /= len(standardised)
    np.fill_diagonal(correlation, 1.0)
    return correlation


class Sample:
    """Returns with no gap. Whatever is derived from them is computed at most once."""

    def __init__(self, values: Floats, seed: int = 0) -> None:
        self.values, self.seed = values, seed
        self.n_rows, self.n_assets = values.shape
        self.standardised, self.volatility = standardise(values)
        self._estimates: dict[object, Floats] = {}

    @cached_property
    def correlation(self) -> Floats:
        """The sample correlation."""
        return correlation_of(self.standardised)

    @cached_property
    def spectrum(self) -> tuple[Floats, Floats]:
        """Its eigenvalues in ascending order, and its eigenvectors as columns."""
        values, vectors = np.linalg.eigh(self.correlation)
        return np.maximum(values, 0), vectors

    def estimate(self, method: Callable[["Sample"], Floats]) -> Floats:
        """``method(self)``, remembered for the methods that build on others."""
        if method not in self._estimates:
            self._estimates[method] = method(self)
        return self._estimates[method]
