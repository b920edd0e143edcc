"""A user's function of two series, on a tile of pairs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Real
from threading import RLock
from typing import Any, Self, TypeAlias

import numpy as np

from portdep._core.arrays import Bools, Floats
from portdep._core.errors import InputError
from portdep._core.text import count
from portdep.dependence.tiles import Block, Statistic

PairFunction: TypeAlias = Callable[[Floats, Floats], Any]

_OVERSHOOT = 1e-6  # Single precision can round a dependence of 1 to this much more.
_ASYMMETRY = 0.01  # It allows for an estimator that draws random numbers.

# Nothing says that the function is safe on two threads at once, so it is called on one at a time.
# Handing over after each call would cost more than a quick function does.
_one_tile_at_a_time = RLock()


def name_of(function: PairFunction) -> str:
    """What a function is called in a sentence. A wrapper goes by the function that it wraps."""
    if hasattr(function, "func"):
        return name_of(function.func)
    name = str(getattr(function, "__name__", type(function).__name__))
    return "your function" if name == "<lambda>" else name


def _is_constant(series: Floats) -> bool:
    """The two ends nearly always settle it."""
    return bool(series[0] == series[-1] and np.ptp(series) == 0)


@dataclass(frozen=True)
class FunctionStatistic(Statistic[Floats]):
    """Calls a function on the rows that each pair has, and checks what it gives."""

    function: PairFunction
    min_overlap: int = 2

    def from_overlap(self, min_overlap: int) -> Self:
        """The function may well fail on fewer rows than were asked for."""
        return replace(self, min_overlap=min_overlap)

    def block_size(self, n_days: int) -> int:
        """Small, so that a slow function shows progress and can be cancelled."""
        return 16

    def prepare(self, series: Floats) -> Floats:
        """The returns as they are."""
        return series

    def tile(self, x: Block[Floats], y: Block[Floats], n: Floats, same: bool) -> Floats:
        """The function on each overlap where both assets vary. The first is tried both ways."""
        with _one_tile_at_a_time:
            return self._tile(x, y, n >= self.min_overlap, same)

    def _tile(self, x: Block[Floats], y: Block[Floats], wanted: Bools, same: bool) -> Floats:
        values = np.full(wanted.shape, np.nan)
        tried_both_ways = False
        for i, j in np.argwhere(np.triu(wanted, 1) if same else wanted).tolist():
            first = x.data[i]
            second = y.data[j]
            if not (x.complete and y.complete):
                shared = x.present[i] & y.present[j]
                first = first[shared]
                second = second[shared]
            if _is_constant(first) or _is_constant(second):
                continue
            values[i, j] = self._value(first, second)
            if not tried_both_ways:
                self._require_symmetry(values[i, j], self._value(second, first))
                tried_both_ways = True
        return values

    @property
    def _subject(self) -> str:
        return f"The measure ({name_of(self.function)})"

    def _value(self, x: Floats, y: Floats) -> float:
        try:
            value = self.function(x.copy(), y.copy())  # It may change its arguments.
        except Exception as error:
            raise InputError(
                f"{self._subject} failed on a pair with {count(len(x), 'row')} in common: "
                f"{type(error).__name__}: {error}. It is called as f(x, y), on two arrays of "
                "returns with no gap."
            ) from error
        if isinstance(value, np.ndarray) and value.size == 1:
            value = value.item()
        if isinstance(value, bool) or not isinstance(value, Real):
            raise InputError(
                f"{self._subject} must return one number, and it returned {type(value).__name__}. "
                "Pick the number out, as in np.corrcoef(x, y)[0, 1] or pearsonr(x, y).statistic."
            )
        number = float(value)
        if abs(number) > 1 + _OVERSHOOT:
            raise InputError(
                f"{self._subject} returned {number:.6g}. A dependence lies between −1 and 1, "
                "where 1 is the closest, so scale it to that range."
            )
        return number

    def _require_symmetry(self, forward: float, backward: float) -> None:
        if abs(forward - backward) > _ASYMMETRY:
            raise InputError(
                f"{self._subject} is not symmetric: for one pair, f(x, y) is {forward:.3f} and "
                f"f(y, x) is {backward:.3f}. Return their mean, or the larger."
            )
