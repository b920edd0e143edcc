"""Find a run's place among the others, and what to compare it with."""

import math
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import pandas as pd

from portdep._core.errors import InputError
from portdep._core.text import listing
from portdep.data.period import months_before
from portdep.monitor.measuring import (
    holding,
    measure,
    rows_of,
    until,
)
from portdep.monitor.run import Run
from portdep.monitor.store import Store
from portdep.monitor.trades import is_same_book, weights_of
from portdep.study.inputs import READING
from portdep.study.study import Study

# The choices that change how a given book is measured on given data.
_METHOD = (
    "start",
    "frequency",
    "clean",
    "currency",
    "benchmark",
    "method",
    "group_by",
    "measure",
    "seed",
    *READING,
)
_ROUNDING = 1e-9  # Relative. Figures from another machine differ in their last digits.


@dataclass(frozen=True)
class Basis:
    """What a run is compared with, and the sentences that say so."""

    run: Run | None
    sentence: str
    remarks: list[str] = field(default_factory=list)


def _changed_settings(before: Run, now: Run) -> list[str]:
    def written(run: Run, key: str) -> str:
        value = run.settings.get(key, "the default")
        return "holdings" if isinstance(value, dict) and "table" not in value else str(value)

    changed = [key for key in _METHOD if before.settings.get(key) != now.settings.get(key)]
    return [f"{key} from {written(before, key)} to {written(now, key)}" for key in changed]


def _is_close(one: Any, other: Any) -> bool:
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_is_close(one[key], other[key]) for key in one)
    if isinstance(one, float) and isinstance(other, float):
        return math.isclose(one, other, rel_tol=_ROUNDING, abs_tol=_ROUNDING)
    return bool(one == other)


def _is_repeat(old: Run, new: Run) -> bool:
    """Whether a run of the same date and method found the same."""

    def findings(run: Run) -> dict[str, Any]:
        return {
            "figures": asdict(run.figures),
            "weights": run.weights,
            "groups": {name: group.number for name, group in run.group_of.items()},
        }

    return _is_close(findings(old), findings(new))


def _last_run(runs: dict[str, Run], now: Run) -> str | None:
    """The name of the last run up to this one's date. On its date, one of the same method leads."""
    earlier = {name: run for name, run in runs.items() if run.date <= now.date}
    if not earlier:
        return None
    latest = max(run.date for run in earlier.values())
    names = [name for name, run in earlier.items() if run.date == latest]
    alike = [name for name in names if not _changed_settings(earlier[name], now)]
    return (alike or names)[-1]


def _namesake(store: Store, now: Run) -> Run | None:
    """The run whose groups and twins today's carry on. Sectors do not carry on found groups."""
    kind = now.settings["group_by"]
    alike = {name: run for name, run in store.runs.items() if run.settings.get("group_by") == kind}
    last = _last_run(alike, now)
    if last is not None:
        return alike[last]
    later = list(alike.values())
    return replace(later[0], twins=[]) if later else None


def _last_number(runs: list[Run]) -> int:
    return max((group.number for run in runs for group in run.groups), default=0)


def _a_month_earlier(study: Study, now: Run, store: Store) -> Basis:
    opening = "There is no earlier run"
    day = months_before(now.date, 1)
    last_number = _last_number([now, *store.runs.values()])
    has_most_rows = (rows_of(study) <= pd.Timestamp(day)).mean() >= 1 / 2
    if has_most_rows:
        with suppress(InputError):
            before = measure(until(study, day), replace(now, twins=[]), last_number)
            sentence = f"{opening}, so this compares with the same holdings on {before.date}."
            return Basis(before, sentence)
    return Basis(None, f"{opening}, and too little data from a month ago to compare with.")


def _an_earlier_run(study: Study, before: Run, now: Run) -> Basis:
    sentence = f"This compares with the run of {before.date}."
    if before.date == now.date:
        sentence = "This compares with an earlier run of the same date."
    changed = _changed_settings(before, now)
    if not changed:
        return Basis(before, sentence)
    settings = f"The settings have changed: {listing(changed)}."
    recorded = f"a volatility of {before.figures.volatility:.1%}"
    try:
        then = holding(until(study, before.date), weights_of(before))
        again = measure(then, replace(now, twins=before.twins), _last_number([before, now]))
    except InputError:
        remark = f"It had {recorded}, and cannot be measured under the new ones."
        return Basis(None, f"{settings} So this is not compared with {before.date}.", [remark])
    remark = (
        f"{settings} So that run's book is measured again under the new ones. As recorded, it had "
        f"{recorded}."
    )
    return Basis(replace(before, **_measured_parts(again)), sentence, [remark])


def _measured_parts(run: Run) -> dict[str, Any]:
    names = ("figures", "groups", "regime", "twins", "stopped", "unmeasured")
    return {name: getattr(run, name) for name in names}


def placed(study: Study, store: Store) -> tuple[Run, str | None]:
    """Today's run in its place among the others, and its name if it is one of them."""
    alone = measure(study, None, 0)
    now = measure(study, _namesake(store, alone), _last_number(list(store.runs.values())))
    last = _last_run(store.runs, now)
    if last is None:
        return now, None
    before = store.runs[last]
    if before.date == now.date and not _changed_settings(before, now) and _is_repeat(before, now):
        earlier = list(store.runs)[: list(store.runs).index(last)]
        previous = before.previous
        if previous is not None and previous not in earlier:
            previous = earlier[-1] if earlier else None
        has_same_limits = before.settings.get("limits") == now.settings.get("limits")
        name = last if has_same_limits else None
        return replace(now, previous=previous, held_since=before.held_since), name
    held_since = before.held_since if is_same_book(before, now) else now.date
    return replace(now, previous=last, held_since=held_since), None


def basis_of(study: Study, now: Run, store: Store) -> Basis:
    """What a placed run is compared with."""
    if now.previous is None:
        return _a_month_earlier(study, now, store)
    return _an_earlier_run(study, store.runs[now.previous], now)
