"""Tell a file's format by its first bytes, because names are often wrong, and unpack it."""

import csv
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import PurePosixPath

import pandas as pd
import pyarrow as pa

from portdep._core.errors import InputError
from portdep._core.text import listing
from portdep.io.files.delimited import decoded, text_grid
from portdep.io.files.grid import Grid, check_cells, rectangle
from portdep.io.files.markup import is_markup, markup_grids
from portdep.io.files.options import Options
from portdep.io.files.workbooks import OLD_EXCEL, sheets

MAX_BYTES = 2**30  # An Arrow array of text holds at most twice this.
_CHUNK_BYTES = 2**24  # Unpacked at a time, so the limit is passed by at most this much.

# The first bytes of each format.
_GZIP = b"\x1f\x8b"
_ZIP = b"PK\x03\x04"
_PARQUET = b"PAR1"
# What is given by mistake, by a pattern for its first bytes.
_NOT_TABLES = {
    "a PDF": rb"\s*%PDF-",
    "an image": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|....ftyp(hei|avif)",
    "a Word document": rb"\{\\rtf",
    "a JSON file": rb'\s*(\[\s*)?\{\s*"',
    "an OFX statement": rb"\s*OFXHEADER",
    "a database": rb"SQLite format",
    "a Python pickle": rb"\x80[\x04\x05]\x95",
    "an archive that is neither zip nor gzip": rb"7z\xbc\xaf|Rar!\x1a|\xfd7zXZ|BZh\d1AY",
}
# The same for the formats that are zips, by a member's name.
_ZIPPED_DOCUMENTS = {
    "word/document.xml": "a Word document",
    "ppt/presentation.xml": "a PowerPoint presentation",
    "Index/Document.iwa": "a Numbers or Pages document",
}
_WORKBOOK_MEMBERS = {"[Content_Types].xml", "content.xml"}  # Excel's, and OpenDocument's.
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
    with gzip.open(io.BytesIO(data)) as file, io.BytesIO() as unpacked:  # A refusal frees it.
        for chunk in iter(lambda: file.read(_CHUNK_BYTES), b""):
            unpacked.write(chunk)
            check_size(file.tell())
        return unpacked.getvalue()


def _not_a_table(what: str) -> InputError:
    return InputError(f"It is {what}, not a table. Download or save the data as CSV or Excel.")


def _is_clutter(member: zipfile.ZipInfo) -> bool:
    """Whether it is a folder, or one of the hidden files that Finder adds."""
    path = PurePosixPath(member.filename)
    return member.is_dir() or path.name.startswith(".") or "__MACOSX" in path.parts


def _unzipped(data: bytes) -> bytes:
    """The one file in a zip. A workbook is a zip too, and is left whole."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = [member for member in archive.infolist() if not _is_clutter(member)]
        check_size(sum(member.file_size for member in members))
        names = [member.filename for member in members]
        for name, what in _ZIPPED_DOCUMENTS.items():
            if name in names:
                raise _not_a_table(what)
        if _WORKBOOK_MEMBERS.intersection(names):
            return data
        if len(members) > 1:
            raise InputError(
                f"It is a zip of {len(names)} files: {listing(names, 3)}. Unpack it, and give the "
                "folder or one of the files."
            )
        return archive.read(members[0]) if members else b""


def _unpacked(data: bytes) -> bytes:
    if data.startswith(_ZIP):
        data = _unzipped(data)
    return _gunzipped(data) if data.startswith(_GZIP) else data


def _text_grids(data: bytes, options: Options) -> Iterator[Grid]:
    for what, first_bytes in _NOT_TABLES.items():
        if re.match(first_bytes, data, re.DOTALL):
            raise _not_a_table(what)
    text = decoded(data, options.encoding)
    if is_markup(text):
        yield from markup_grids(text, options.sheet)
    else:
        yield text_grid(text, options)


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
            yield from _text_grids(data, options)
    except InputError:  # It is a ValueError too.
        raise
    except _DAMAGE as error:
        raise InputError(f"It is damaged or cut short ({error}).") from None
