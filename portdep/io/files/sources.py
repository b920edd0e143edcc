"""Paths, folders and open files, as names and grids."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeVar

from portdep._core.errors import InputError
from portdep.io.files.containers import MAX_BYTES, check_size, grids
from portdep.io.files.grid import Grid
from portdep.io.files.options import Options
from portdep.io.outputs import without_outputs

File = str | os.PathLike[str] | IO[Any]
Files = File | Iterable[File]
_Found = TypeVar("_Found")

_ENDING = re.compile(r"(?i)(\.(csv|tsv|txt|xls[xmb]?|ods|parquet|pq|gz|zip))+$")


class NotHereError(InputError):
    """A sheet does not hold the kind of table that is sought, so the next one may."""


def name_of(source: File) -> str:
    """The name of a file, without its folder."""
    path = source if isinstance(source, str | os.PathLike) else str(getattr(source, "name", "data"))
    return Path(path).name


def stem_of(source: File) -> str:
    """The name without its format: 7203.T for 7203.T.csv.gz."""
    return _ENDING.sub("", name_of(source))


def _files_in(source: str | os.PathLike[str]) -> list[Path]:
    """A file itself, or a folder's data files, less the results that were written there."""
    folder = Path(source).expanduser()
    if not os.path.isdir(folder):  # noqa: PTH112  (Path.is_dir raises on a name that is too long)
        return [folder]
    visible = sorted(folder.glob("[!.~]*"))  # An open workbook's lock file starts with ~.
    files = [path for path in visible if _ENDING.search(path.name) and path.is_file()]
    files = without_outputs(folder, files)
    if not files:
        raise InputError(f"The folder {folder} has no CSV, Excel or Parquet file.")
    return files


def expand(sources: Files) -> list[File]:
    """One source or many, with each folder replaced by its files."""
    given: list[Any]
    if isinstance(sources, str | os.PathLike) or hasattr(sources, "read"):
        given = [sources]
    else:
        given = list(sources)
    if not given or hasattr(sources, "columns"):
        raise InputError(
            "Give the path of a file or folder, or a list of them. For a DataFrame, use to_returns."
        )
    files: list[File] = []
    for source in given:
        files += [source] if hasattr(source, "read") else _files_in(source)
    return files


def _contents(source: File) -> bytes:
    if not isinstance(source, str | os.PathLike):
        data = source.read()
        return data.encode("utf-8-sig") if isinstance(data, str) else bytes(data)
    try:
        with Path(source).open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            check_size(size)
            return file.read(size or MAX_BYTES + 1)  # A pipe has no size.
    except OSError as error:
        raise InputError(f"{error.strerror} ({source}).") from None


@contextmanager
def naming(source: File) -> Iterator[None]:
    """Give errors the file's name."""
    try:
        yield
    except InputError as error:
        raise InputError(f"Cannot read {name_of(source)}. {error}") from None


def read_each(
    source: File, options: Options, *readers: Callable[[Grid], _Found]
) -> Iterator[_Found]:
    """What a reader makes of a file, or of each visible sheet that holds what it seeks.

    A reader raises `NotHereError` to pass a sheet over, and the next reader is tried if it passes
    over all. Any other error is a fault in a right sheet, and ends the search.
    """
    refusals: list[NotHereError] = []
    data = _contents(source)
    for read in readers:
        is_found = False
        for grid in grids(data, options):
            try:
                yield read(grid)
                is_found = True
            except NotHereError as refusal:
                refusals.append(refusal)
        if is_found:
            return
    raise refusals[0]


def read_first(source: File, options: Options, *readers: Callable[[Grid], _Found]) -> _Found:
    """The first that `read_each` finds. Errors get the file's name."""
    with naming(source):
        return next(read_each(source, options, *readers))
