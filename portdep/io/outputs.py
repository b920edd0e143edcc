"""A record of the results that were written into a folder of inputs, so that they are not read.

The record is a hidden file in that folder, with a line for each result: its SHA-256 and its name.
Both must match, so data that later takes a result's name is read like any other.
"""

import os
from collections.abc import Iterable
from hashlib import file_digest, sha256
from pathlib import Path

from portdep._core.errors import InputError

_RECORD = ".portdep-outputs"
_SEPARATOR = b"  "


def _recorded(folder: Path) -> set[tuple[bytes, bytes]]:
    try:
        lines = (folder / _RECORD).read_bytes().splitlines()
    except FileNotFoundError:
        return set()
    fields = [line.partition(_SEPARATOR) for line in lines]
    return {(digest, name) for digest, _, name in fields}


def record(path: Path, content: bytes) -> None:
    """Note that `content`, under this path, is a result."""
    entry = (sha256(content).hexdigest().encode(), os.fsencode(path.name))
    if entry not in _recorded(path.parent):
        with (path.parent / _RECORD).open("ab") as file:  # Appending suits commands run at once.
            file.write(_SEPARATOR.join(entry) + b"\n")


def without_outputs(folder: Path, files: Iterable[Path]) -> list[Path]:
    """Those of a folder's files that are not recorded results."""
    try:
        recorded = _recorded(folder)
        # File systems differ on whether case matters, so it does not here.
        entries = {(digest, name.lower()) for digest, name in recorded}
        names = {name for _, name in entries}
        inputs = []
        for path in files:
            name = os.fsencode(path.name).lower()
            if name not in names or (_digest_of(path), name) not in entries:
                inputs.append(path)
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from None
    return inputs


def _digest_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file_digest(file, sha256).hexdigest().encode()
