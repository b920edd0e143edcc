"""Read the parts that a Spec names: files with their corrections, downloads and tables."""

import inspect
import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import TypeVar

import portdep
from portdep._core.errors import DownloadWarning, InputError
from portdep._core.text import listing
from portdep.data.checks import price_levels
from portdep.data.dataset import Dataset
from portdep.data.history import History
from portdep.io.files.options import Options
from portdep.study.inputs import (
    Corrected,
    InMemory,
    Location,
    Part,
    Tickers,
    overrides_of,
    readable,
)

T = TypeVar("T")


def _history_in_memory(data: Dataset, values: str | None) -> History:
    if values == "yields":
        return History(data.returns, None, data.notes, frozenset(data.assets))
    if values not in (None, "prices", "returns"):
        raise InputError(f"A table must hold prices or decimal returns. Convert the {values} ones.")
    is_prices = values == "prices" if values else price_levels(data.returns.to_numpy()).all()
    if is_prices:
        return History(data.returns, None, data.notes)
    return History(None, data.returns, data.notes)


def _downloaded(tickers: Tickers) -> History:
    with warnings.catch_warnings(action="ignore", category=DownloadWarning):  # In the notes.
        prices = portdep.download_prices(tickers.symbols, tickers.since, currency=tickers.currency)
    return History.of_prices(prices)


def history_of(parts: Sequence[Part], reading: Options) -> History:
    """Files, downloads and tables, side by side."""
    files = [part for part in parts if isinstance(part, Location)]
    others = []
    for part in parts:
        if isinstance(part, InMemory):
            others.append(("the table", _history_in_memory(part.data, reading.values)))
        elif isinstance(part, Tickers):
            others.append(("the download", _downloaded(part)))
    if not files and len(others) == 1:
        return others[0][1]
    from portdep.io.files.reading import read_history  # Slow to import.
    from portdep.io.files.sources import expand, name_of

    corrections = {
        name_of(one): file.options
        for file in files
        if isinstance(file, Corrected)
        for one in expand(readable(file))
    }
    return read_history([readable(file) for file in files], corrections, others, **asdict(reading))


def read_corrected(reader: Callable[..., T], file: Location) -> T:
    """A file of holdings or sectors, with its own corrections."""
    overrides = overrides_of(file)
    unfit = [name for name in overrides if name not in inspect.signature(reader).parameters]
    if unfit:
        raise InputError(f"A file of holdings or sectors has no {listing(unfit)} to correct.")
    return reader(readable(file), **overrides)


def without_flags(error: InputError) -> str:
    """The --weights options are for the book's own file."""
    return re.sub(r" \(--weights-[a-z-]+\)", "", str(error))
