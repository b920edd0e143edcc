"""P-values from resampling, and false-discovery control."""

import numpy as np
from numpy.typing import ArrayLike

from portdep._core.arrays import Bools, Floats

# Ties count as extreme, also when rounding has broken them. The absolute part is for a tie at zero.
_RELATIVE_TIE = 1e-9
_ABSOLUTE_TIE = 1e-14


def as_extreme(null: ArrayLike, observed: float) -> Bools:
    """Which resamples are at least as large as what was observed. For a lower tail, negate both."""
    tolerance = _RELATIVE_TIE * abs(observed) + _ABSOLUTE_TIE if np.isfinite(observed) else 0
    return np.asarray(np.asarray(null) >= observed - tolerance)


def resampling_pvalue(null: ArrayLike, observed: float) -> float:
    """(1 + the resamples at least as extreme) / (1 + the resamples), since the data is one too."""
    extreme = as_extreme(null, observed)
    return (1 + int(extreme.sum())) / (1 + len(extreme))


def qvalues(pvalues: Floats, n_tests: int | None = None) -> Floats:
    """Benjamini and Hochberg's adjusted p-values. Those of `n_tests` not given count as 1."""
    order = np.argsort(pvalues)
    ranks = np.arange(1, len(pvalues) + 1)
    scaled = pvalues[order] * (n_tests or len(pvalues)) / ranks
    adjusted = np.empty(len(pvalues))
    adjusted[order] = np.minimum.accumulate(scaled[::-1])[::-1].clip(max=1)
    return adjusted


def largest_discovery(pvalues: Floats, n_tests: int, level: float) -> float:
    """The largest p-value whose `qvalues` is at most `level`, or −1. It needs no argsort."""
    ordered = np.sort(pvalues)
    passes = ordered * n_tests <= level * np.arange(1, len(ordered) + 1)
    return float(ordered[passes].max(initial=-1))
