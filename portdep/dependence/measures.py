"""The table of measures. The library, the command line, the dashboard and the tests all read it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from portdep.arrays import Floats
from portdep.dependence.pearson import Pearson
from portdep.dependence.tiles import Statistic


@dataclass(frozen=True)
class Measure:
    """How a measure is computed, and what it is for.

    Attributes
    ----------
    statistic : callable
        Makes the tile kernel. It is called on first use, because compiled kernels are slow to import.
    squared_distance, dependence : callable
        Functions of the kernel's value.
    quantity : str
        What ``.dependence`` holds.
    euclidean : bool
        Whether points in space can have these distances, as Ward linkage assumes.
    """

    name: str
    title: str
    purpose: str
    quantity: str
    statistic: Callable[[], Statistic[Any]]
    squared_distance: Callable[[Floats], Floats]
    dependence: Callable[[Floats], Floats] = np.asarray
    signed: bool = False
    euclidean: bool = True
    min_rows: int = 3


def _dcor(unbiased: bool) -> Statistic[Any]:
    from portdep.dependence.dcor import DistanceCorrelation

    return DistanceCorrelation(unbiased)


MEASURES = {
    measure.name: measure
    for measure in [
        Measure(
            "angular",
            "Angular",
            "Linear, for long-only books: a hedge is far away.",
            "correlation",
            Pearson,
            lambda rho: (1 - rho) / 2,
            signed=True,
        ),
        Measure(
            "absolute_angular",
            "Absolute angular",
            "Linear, for long-short books: a hedge is the same bet.",
            "correlation",
            Pearson,
            lambda rho: 1 - np.abs(rho),
            signed=True,
            euclidean=False,
        ),
        Measure(
            "squared_angular",
            "Squared angular",
            "Linear, by shared variance: weak correlations count for little.",
            "correlation",
            Pearson,
            lambda rho: 1 - rho**2,
            signed=True,
        ),
        Measure(
            "dcor",
            "Distance correlation",
            "Any dependence, linear or not: zero only for independent assets.",
            "distance correlation",
            lambda: _dcor(unbiased=False),
            lambda squared: 1 - squared,
            dependence=lambda squared: np.sqrt(np.maximum(squared, 0)),
        ),
        Measure(
            "dcor_unbiased",
            "Unbiased distance correlation",
            "Any dependence, without flattering short histories. On the squared scale.",
            "unbiased squared distance correlation",
            lambda: _dcor(unbiased=True),
            lambda r: 1 - np.maximum(r, 0),
            euclidean=False,
            min_rows=4,
        ),
    ]
}
