"""The table of test statistics."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from portdep._core.arrays import Floats
from portdep._stats.moments import standardise
from portdep.dependence.gaussian import in_bandwidths
from portdep.independence.engines import Engine, Scaled, distance_engine, kernel_engine

# ε in R = K̃(K̃ + nεI)⁻¹. Without it, some functions of any two series would correlate perfectly.
_RIDGE = 1e-3
# For each row of a resample, as measured on 2,500 days of stocks.
_DISTANCE_SECONDS = 3e-8
_KERNEL_SECONDS = 1.6e-7


@dataclass(frozen=True)
class TestStatistic:
    """A statistic: how it transforms each side, and the engine that it runs on.

    Attributes
    ----------
    engine : callable
        Of the two transformed sides and the exponent of the distance.
    has_gamma : bool
        Whether it is an HSIC, whose null is close to a gamma law.
    seconds_per_row : float
        About what one resample of two series costs, on one core.
    """

    name: str
    purpose: str
    transform: Callable[[Floats], Floats]
    engine: Callable[[Floats, Floats, float], Engine]
    has_gamma: bool = False
    seconds_per_row: float = _KERNEL_SECONDS


def mean_ranks(values: Floats) -> Floats:
    """Each column's ranks from 1. Ties share their mean, so the quickest sort will do."""
    ranks = np.empty(values.shape, order="F")
    for column, its_ranks in zip(values.T, ranks.T, strict=True):
        order = np.argsort(column)
        ordered = column[order]
        edges = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1], [True]]))
        its_ranks[order] = np.repeat((edges[:-1] + edges[1:] + 1) / 2, np.diff(edges))
    return ranks


def normal_scores(values: Floats) -> Floats:
    """Blom's approximation to the expected order statistics of a normal sample."""
    ranks = mean_ranks(values)
    return np.asarray(ndtri((ranks - 3 / 8) / (len(values) + 1 / 4)))


def studentised(values: Floats) -> Floats:
    """Scaled so that exp(−d²) is Kankainen's kernel, exp(−z²/2) on standard scores."""
    return np.asarray(standardise(values)[0] / np.sqrt(2))


def _dcor(x: Floats, y: Floats, exponent: float) -> Engine:
    engine, norm = distance_engine(x, y, exponent)
    return Scaled(engine, 1 / norm, root=True)


def _feuerverger(x: Floats, y: Floats, exponent: float) -> Engine:
    engine, _ = distance_engine(x, y, exponent)
    return Scaled(engine, np.pi**2)


def _hsic(x: Floats, y: Floats, _: float) -> Engine:
    return kernel_engine(x, y, None, spectral=False)


def _coco(x: Floats, y: Floats, _: float) -> Engine:
    return kernel_engine(x, y, lambda values: np.sqrt(values / len(x)), spectral=True)


def _regularised(eigenvalues: Floats, n_rows: int) -> Floats:
    """The eigenvalues of R, from those of K̃."""
    return eigenvalues / (eigenvalues + n_rows * _RIDGE)


def _kcc(x: Floats, y: Floats, _: float) -> Engine:
    return kernel_engine(x, y, lambda values: _regularised(values, len(x)), spectral=True)


def _nocco(x: Floats, y: Floats, _: float) -> Engine:
    return kernel_engine(x, y, lambda values: np.sqrt(_regularised(values, len(x))), spectral=False)


STATISTICS = {
    statistic.name: statistic
    for statistic in [
        TestStatistic(
            "dcor",
            "Distance correlation: no tuning, and the fastest.",
            np.asarray,
            _dcor,
            seconds_per_row=_DISTANCE_SECONDS,
        ),
        TestStatistic(
            "feuerverger",
            "Distance covariance of normal scores: ignores outliers.",
            normal_scores,
            _feuerverger,
            seconds_per_row=_DISTANCE_SECONDS,
        ),
        TestStatistic(
            "kankainen",
            "HSIC with a fixed kernel on standard scores.",
            studentised,
            _hsic,
            has_gamma=True,
        ),
        TestStatistic(
            "hsic",
            "HSIC at the median bandwidth: better at local patterns.",
            in_bandwidths,
            _hsic,
            has_gamma=True,
        ),
        TestStatistic(
            "coco",
            "The largest covariance between smooth functions of the two.",
            in_bandwidths,
            _coco,
        ),
        TestStatistic(
            "kcc",
            "The largest correlation between smooth functions of the two.",
            in_bandwidths,
            _kcc,
        ),
        TestStatistic("nocco", "The sum of all such squared correlations.", in_bandwidths, _nocco),
    ]
}
