"""Sums and means of a table whose gaps are NaN."""

from typing import NamedTuple

import numpy as np

from portdep._core.arrays import TINY, Floats
from portdep.forecasting import kernels


def _table(values: Floats) -> Floats:
    """The one type that the kernels are compiled for. A series is one column."""
    return np.require(values.reshape(len(values), -1), float, ["C", "W"])


class Sums(NamedTuple):
    """Of each column, on its own rows: the weights, and the weighted values and squares."""

    weights: Floats
    values: Floats
    squares: Floats

    @classmethod
    def of(cls, values: Floats, weights: Floats | None = None) -> "Sums":
        """By default each row has a weight of 1."""
        table = _table(values)
        sums = np.zeros((3, table.shape[1]))
        kernels.add_down_columns(table, np.ones(len(table)) if weights is None else weights, sums)
        return cls(*sums)

    @property
    def pooled(self) -> "Sums":
        """Of all the columns together."""
        return Sums(*(part.sum() for part in self))

    @property
    def mean(self) -> Floats:
        """Zero for a column with no value."""
        return np.asarray(self.values / np.maximum(self.weights, TINY))

    @property
    def rms(self) -> Floats:
        """The root of the mean square."""
        return np.asarray(np.sqrt(self.squares / np.maximum(self.weights, TINY)))


def row_ratios(values: Floats, weights: Floats, worths: Floats) -> Floats:
    """Each row's weighted sum, over the sum of the `worths` of the columns that it has."""
    ratios = np.empty(len(values))
    kernels.ratios_along_rows(_table(values), weights, worths, ratios)
    return ratios


def running_means(values: Floats, decay: float) -> Floats:
    """On each row, the exponentially weighted mean of the rows before it."""
    table = _table(values)
    means = np.empty_like(table)
    kernels.running_means(table, Sums.of(table).mean, decay, np.zeros((2, table.shape[1])), means)
    return means.reshape(values.shape)


def deviations_of(values: Floats) -> Floats:
    """Each column less its mean, with its gaps kept."""
    # Taking off one of its own values first makes a constant exactly zero, and an offset harmless.
    deviations: Floats = np.subtract(values, np.fmax.reduce(values), order="C")
    deviations -= Sums.of(deviations).mean
    return deviations
