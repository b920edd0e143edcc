"""Write tables and files safely."""

import gzip
import os
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd

from portdep._core.errors import PortdepError
from portdep.io.drafts import draft_in


def _inert(cell: object) -> object:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    if isinstance(cell, tuple):  # A label of several levels.
        return tuple(map(_inert, cell))
    if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{cell}"
    return cell


def has_labels(table: pd.DataFrame) -> bool:
    """Whether the index is more than a count of the rows."""
    return not (isinstance(table.index, pd.RangeIndex) and table.index.name is None)


def to_csv(table: pd.DataFrame) -> str:
    """A table as CSV, at full precision, in which no text can become a formula."""
    safe = table.copy(deep=False)
    is_text = [dtype.kind == "O" for dtype in table.dtypes]
    for name in table.columns[is_text]:
        safe[name] = table[name].map(_inert)
    safe.columns = table.columns.map(_inert)
    safe.index = table.index.map(_inert)
    safe = safe.rename_axis([_inert(name) for name in table.index.names])
    safe = safe.rename_axis([_inert(name) for name in table.columns.names], axis="columns")
    return safe.to_csv(index=has_labels(table), lineterminator="\n")


def _write_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> Any:
    """Text stays text: xlsxwriter would make formulas and links of some.

    pandas hands over a gap as empty text. Excel's arithmetic fails on that, so it is left blank.
    """
    if not text:
        return sheet.write_blank(row, column, None, *style)
    return sheet.write_string(row, column, text, *style)


def _to_excel(table: pd.DataFrame) -> bytes:
    file = BytesIO()
    with pd.ExcelWriter(file, engine="xlsxwriter") as writer:
        worksheet = writer.book.add_worksheet("Sheet1")
        worksheet.add_write_handler(str, _write_text)
        table.to_excel(writer, index=has_labels(table))
    return file.getvalue()


def to_bytes(table: pd.DataFrame, suffix: str) -> bytes:
    """A table in the format that a file's ending names: Excel, Parquet, gzipped CSV, else CSV."""
    suffix = suffix.lower()
    if suffix == ".parquet":
        return table.rename(columns=str).to_parquet()
    if suffix == ".xlsx":
        return _to_excel(table)
    text = to_csv(table).encode()
    return gzip.compress(text) if suffix == ".gz" else text


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a file that replaces `path` only once it is whole. A failure leaves `path` untouched."""
    given = Path(path)
    target = given.resolve()
    try:
        if given.exists() and not given.is_file():  # A pipe or a device cannot be replaced.
            with given.open("wb") as file:
                yield file
            return
        with draft_in(target.parent) as draft:
            with draft.open("xb") as file:
                if target.exists():
                    draft.chmod(target.stat().st_mode)
                yield file
            draft.replace(target)
    except OSError as error:
        raise PortdepError(f"Cannot write {path}: {error.strerror}.") from None
