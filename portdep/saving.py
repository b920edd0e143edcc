"""Write tables and files safely."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex
from typing import BinaryIO

import pandas as pd

from portdep.errors import PortdepError


def _inert(cell: object) -> object:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def to_csv(table: pd.DataFrame) -> str:
    """A table as CSV, at full precision, in which no text can become a formula."""
    safe = table.copy(deep=False)
    for name in table.columns[[dtype.kind == "O" for dtype in table.dtypes]]:
        safe[name] = table[name].map(_inert)
    safe = safe.set_axis(table.index.map(_inert)).set_axis(table.columns.map(_inert), axis=1)
    labels = [_inert(name) for name in table.index.names]
    is_counter = isinstance(table.index, pd.RangeIndex) and table.index.name is None
    return safe.rename_axis(labels).to_csv(index=not is_counter, lineterminator="\n")


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` only once it is whole. A failure leaves `path` untouched."""
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name}.{token_hex(4)}.part")
    try:
        if Path(path).exists() and not Path(path).is_file():  # A pipe or a device cannot be replaced.
            with Path(path).open("wb") as file:
                yield file
            return
        try:
            with draft.open("xb") as file:
                if target.exists():
                    draft.chmod(target.stat().st_mode)
                yield file
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise PortdepError(f"Cannot write {path}: {error.strerror}.") from None
