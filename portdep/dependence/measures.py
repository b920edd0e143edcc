"""The table of measures, which the library, the command line and the dashboard all read."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from portdep._core.arrays import Floats
from portdep._core.options import choose
from portdep.dependence.function import FunctionStatistic, PairFunction, name_of
from portdep.dependence.gerber import Gerber
from portdep.dependence.pearson import Pearson
from portdep.dependence.tail import TAIL_SHARE
from portdep.dependence.tiles import Statistic

DEFAULT_MEASURE = "angular"
ALIASES = {"pearson": "angular"}

MeasureLike: TypeAlias = str | PairFunction


@dataclass(frozen=True)
class Measure:
    """How a measure is computed, and what it is for.

    Attributes
    ----------
    statistic : callable
        Makes the tile kernel. It is called on first use, as compiled kernels are slow to import.
    squared_distance, dependence : callable
        Functions of the kernel's value.
    similarity : callable
        The same on the scale of a correlation, where 1 is the closest. Groups are found from it.
    quantity : str
        What ``.dependence`` holds.
    signed : bool
        Whether ``.dependence`` runs from −1 to 1.
    euclidean : bool
        Whether points in space can have these distances, as Ward linkage assumes.
    function : callable or None
        The user's function, if that is the measure.
    """

    name: str
    title: str
    purpose: str
    quantity: str
    statistic: Callable[[], Statistic[Any]]
    squared_distance: Callable[[Floats], Floats]
    dependence: Callable[[Floats], Floats] = np.asarray
    similarity: Callable[[Floats], Floats] = np.asarray
    signed: bool = False
    euclidean: bool = True
    min_rows: int = 3
    function: PairFunction | None = None

    @property
    def key(self) -> MeasureLike:
        """What a result keeps as its ``measure``: the name in `MEASURES`, or the function."""
        return self.name if self.function is None else self.function


def _root(squared: Floats) -> Floats:
    return np.sqrt(np.maximum(squared, 0))


def _dcor(unbiased: bool) -> Statistic[Any]:
    from portdep.dependence.dcor import DistanceCorrelation

    return DistanceCorrelation(unbiased)


def _ranks(kind: str) -> Statistic[Any]:
    from portdep.dependence.ranks import RankStatistic

    return RankStatistic(kind)


def _hsic() -> Statistic[Any]:
    from portdep.dependence.hsic import Hsic

    return Hsic()


def _angular(rho: Floats) -> Floats:
    return (1 - rho) / 2


def _correlation_of_concordance(share: Floats) -> Floats:
    """The correlation of Gaussian returns: exact for Kendall's tau, and near for Gerber's."""
    return np.asarray(np.sin(np.pi / 2 * share))


def _of_function(function: PairFunction) -> Measure:
    name = name_of(function)
    return Measure(
        name,
        name[0].upper() + name[1:],
        "Your own measure of two series.",
        f"dependence by {name}",
        partial(FunctionStatistic, function),
        _angular,
        signed=True,
        euclidean=False,
        function=function,
    )


class _Measures(dict[Any, Measure]):
    """It lists each measure once, and can also be indexed by an alias or a function."""

    def __missing__(self, key: MeasureLike) -> Measure:
        return _of_function(key) if callable(key) else self[ALIASES[key]]


MEASURES: dict[Any, Measure] = _Measures(
    (measure.name, measure)
    for measure in [
        Measure(
            "angular",
            "Angular",
            "Linear, for long-only books: a hedge is far away.",
            "correlation",
            Pearson,
            _angular,
            signed=True,
        ),
        Measure(
            "absolute_angular",
            "Absolute angular",
            "Linear, for long-short books: a hedge is the same bet.",
            "correlation",
            Pearson,
            lambda rho: 1 - np.abs(rho),
            similarity=np.abs,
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
            similarity=np.abs,
            signed=True,
        ),
        Measure(
            "dcor",
            "Distance correlation",
            "Any dependence, linear or not: zero only for independent assets.",
            "distance correlation",
            lambda: _dcor(unbiased=False),
            lambda squared: 1 - squared,
            dependence=_root,
            similarity=_root,
        ),
        Measure(
            "dcor_unbiased",
            "Unbiased distance correlation",
            "Any dependence, without flattering short histories. On the squared scale.",
            "unbiased squared distance correlation",
            lambda: _dcor(unbiased=True),
            lambda r: 1 - np.maximum(r, 0),
            similarity=_root,
            euclidean=False,
            min_rows=4,
        ),
        Measure(
            "spearman",
            "Spearman",
            "Any rising or falling link, by ranks, so outliers count for little.",
            "rank correlation",
            lambda: _ranks("spearman"),
            _angular,
            signed=True,
        ),
        Measure(
            "kendall",
            "Kendall",
            "How often two days are ordered alike by both assets.",
            "Kendall's tau",
            lambda: _ranks("kendall"),
            _angular,
            similarity=_correlation_of_concordance,
            signed=True,
        ),
        Measure(
            "gerber",
            "Gerber",
            "Whether large moves agree in direction. Small ones are ignored, and a wild day counts "
            "only once.",
            "Gerber statistic",
            Gerber,
            _angular,
            similarity=_correlation_of_concordance,
            signed=True,
        ),
        Measure(
            "hsic",
            "HSIC",
            "Any dependence, by Gaussian kernels: more alert to local patterns than distance "
            "correlation.",
            "normalised HSIC",
            _hsic,
            lambda hsic: 1 - hsic,
            similarity=_root,
        ),
        Measure(
            "mutual_information",
            "Mutual information",
            "Any dependence, by binned ranks. It needs long histories.",
            "share of information in common",
            lambda: _ranks("information"),
            lambda shared: (1 - shared) ** 2,
            similarity=_root,
            euclidean=False,
        ),
        Measure(
            "tail",
            "Lower tail",
            f"Who falls together: the share of each one's worst {TAIL_SHARE:.0%} of days that are "
            "the other's too.",
            "share of worst days in common",
            lambda: _ranks("tail"),
            lambda share: 1 - share,
            similarity=lambda share: (share - TAIL_SHARE) / (1 - TAIL_SHARE),
        ),
    ]
)


def measure_of(measure: MeasureLike) -> Measure:
    """The record of a name, an alias or a function, and so of any result's ``measure``."""
    if callable(measure) or (isinstance(measure, str) and measure in ALIASES):
        return MEASURES[measure]
    return choose(MEASURES, measure, "measure")
