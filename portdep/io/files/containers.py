"""Tell a file's format by its first bytes, because names are often wrong, and unpack it."""

import csv
import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator

import pandas as pd
import pyarrow as pa

from portdep._core.errors import InputError
from portdep.io.files.delimited import text_grid
from portdep.io.files.grid import Grid, check_cells, rectangle
from portdep.io.files.options import Options
from portdep.io.files.workbooks import OLD_EXCEL, sheets

MAX_BYTES = 2**30  # An Arrow array of text holds at most twice this.
_CHUNK_BYTES = 2**24  # Unpacked at a time, so the limit is passed by at most this much.

# The first bytes of each format.
_GZIP = b"\x1f\x8b"
_ZIP = b"PK\x03\x04"
_PARQUET = b"PAR1"
_DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
    zlib.error,
    zipfile.BadZipFile,
    csv.Error,
    pa.ArrowException,
)


def check_size(n_bytes: int) -> None:
    """Refuse a file that is too large, packed or unpacked."""
    if n_bytes > MAX_BYTES:
        raise InputError(
            f"It is larger than the limit of {MAX_BYTES >> 20:,} MB, unpacked. "
            "Split it into several files."
        )


def _parquet(data: bytes) -> Grid:
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(pa.BufferReader(data))
    check_cells(file.metadata.num_rows * file.metadata.num_columns)
    frame = file.read().to_pandas()
    if not isinstance(frame.index, pd.RangeIndex):
        frame = frame.reset_index(allow_duplicates=True)
    columns = []
    for name, values in frame.items():
        levels = name if isinstance(name, tuple) else [name]
        if values.dtype.kind not in "fiu":  # Numbers are left for Arrow to spell.
            values = values.astype("str")
        columns.append(pa.array(map(str, levels), pa.string()))
        columns.append(pa.array(values).cast(pa.string()))
    return rectangle(pa.chunked_array(columns).combine_chunks(), frame.shape[1], None)


def _gunzipped(data: bytes) -> bytes:
    # The size in the trailer covers one member only, and may lie, so each chunk is checked too.
    check_size(int.from_bytes(data[-4:], "little"))
    chunks = []
    with gzip.open(io.BytesIO(data)) as file:
        for chunk in iter(lambda: file.read(_CHUNK_BYTES), b""):
            chunks.append(chunk)
            check_size(file.tell())
    return b"".join(chunks)


def _unpacked(data: bytes) -> bytes:
    """The contents of a gzip, or of a zip that holds one file. A workbook is a zip of many."""
    if data.startswith(_GZIP):
        return _gunzipped(data)
    if data.startswith(_ZIP):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = archive.infolist()
            check_size(sum(member.file_size for member in members))
            if len(members) == 1:
                return archive.read(members[0])
    return data


def grids(data: bytes, options: Options) -> Iterator[Grid]:
    """A file's cells: one grid, or one for each visible sheet, which is read when it is reached."""
    try:
        data = _unpacked(data)
        check_size(len(data))
        if not data or data.isspace():
            raise InputError("It is empty.")
        if data.startswith((_ZIP, OLD_EXCEL)):
            yield from sheets(data, options.sheet)
        elif data.startswith(_PARQUET):
            yield _parquet(data)
        else:
            yield text_grid(data, options)
    except InputError:  # It is a ValueError too.
        raise
    except _DAMAGE as error:
        raise InputError(f"It is damaged or cut short ({error}).") from None
