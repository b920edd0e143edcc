"""Refuse at once the work that this machine could not finish."""

from concurrent.futures import Executor

import psutil

from portdep._core.errors import InputError
from portdep._core.parallel import CORES

_HOUR = 3600  # Nobody waits longer for an answer without having planned to.
_LESS_DATA = "Use fewer assets, a shorter period or weekly returns"


def require_affordable(
    work: str,
    seconds: float,
    peak_bytes: float,
    executor: Executor | None = None,
    *,
    spreads: bool = True,
) -> None:
    """Raise unless some work fits in this machine's memory, and in an hour on its cores.

    `work` is the subject of a sentence, such as "Testing 4,950 pairs". `seconds` is its time on one
    ordinary core. An executor lifts the limit on time, since whoever passes one has planned for
    long work. Work that takes no executor, and runs on one core, has `spreads` false.
    """
    memory = psutil.virtual_memory().total
    if peak_bytes > memory:
        raise InputError(
            f"{work} would need about {peak_bytes / 1e9:,.1f} GB of memory, and this machine has "
            f"{memory / 1e9:,.1f} GB. {_LESS_DATA}."
        )
    hours = seconds / (CORES if spreads else 1) / _HOUR
    if executor is not None or hours <= 1:
        return
    refusal = f"{work} would take about {hours:,.1f} hours on this machine. {_LESS_DATA}"
    if spreads:
        refusal += ", or pass an executor (--scheduler in a command), which lifts this limit"
    raise InputError(f"{refusal}.")
