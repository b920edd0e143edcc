"""Results on disk, so that a saved study reopens at once. The folder can be deleted at any time.

A result is keyed on the version, its step and arguments, and the choices that it read. A file
counts by what was read from it, so a result never outlives a change of the data.
"""

import os
import pickle
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, wraps
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from time import perf_counter
from typing import Any, cast

from platformdirs import user_cache_path

import portdep
from portdep._core.errors import PortdepError
from portdep.study.memo import Step, remembered
from portdep.study.recording import record, recording

MOST_BYTES = 2**31
_WORTH_KEEPING = 0.1  # Seconds. Anything quicker is as soon computed as read.
_CHECKSUM = sha256().digest_size  # It shows a file that was cut short, or is being written.
_BETWEEN_NAMES = "+"
_MISSING = object()


def digest_of(value: object) -> str:
    """Text that only an equal value can have."""
    digest = sha256()
    stream = pickle.dumps(value, protocol=5, buffer_callback=lambda part: digest.update(part.raw()))
    digest.update(stream)
    return digest.hexdigest()


@cache
def _release() -> str:
    """The code that made a result. A checkout changes without a new version, so its files count."""
    files = sorted(Path(portdep.__file__).parent.rglob("*.py"))
    changes = [file.stat().st_mtime_ns for file in files]
    return repr([changes, *map(version, ["portdep", "numpy", "pandas", "scipy"])])


class Shelf:
    """A folder that only its owner can enter. The results used longest ago make room for new."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @classmethod
    def usual(cls) -> "Shelf | None":
        """In the user's cache folder, unless PORTDEP_CACHE names another or is "off"."""
        chosen = os.environ.get("PORTDEP_CACHE")
        if chosen == "off":
            return None
        root = Path(chosen).expanduser() if chosen else user_cache_path("portdep")
        return cls(root / "results")

    def get(self, step: str, key: Callable[[Iterable[str]], str | None]) -> tuple[Any, list[str]]:
        """A step's result with the choices that it read. A damaged one counts as missing."""
        for place in self.folder.glob(f"{step}/*"):
            names = place.name.split(_BETWEEN_NAMES)
            with suppress(Exception):  # Unpickling can raise anything.
                file = place / str(key(names))
                content = file.read_bytes()
                if sha256(content[_CHECKSUM:]).digest() == content[:_CHECKSUM]:
                    file.touch()
                    return pickle.loads(content[_CHECKSUM:]), names
        return _MISSING, []

    def put(self, step: str, names: list[str], key: str, result: Any) -> None:
        """Keep a result behind its checksum, if the disk allows."""
        content = pickle.dumps(result, protocol=5)
        if len(content) > MOST_BYTES // 4:
            return
        with suppress(OSError):
            self.folder.parent.mkdir(parents=True, exist_ok=True)
            self.folder.mkdir(0o700, exist_ok=True)
            self._make_room(len(content))
            place = self.folder / step / _BETWEEN_NAMES.join(names)
            place.mkdir(parents=True, exist_ok=True)
            with (place / key).open("wb") as file:
                file.writelines([sha256(content).digest(), content])

    def _make_room(self, n_bytes: int) -> None:
        files = {file: file.stat() for file in self.folder.glob("*/*/*")}
        for file in sorted(files, key=lambda file: files[file].st_mtime, reverse=True):
            n_bytes += files[file].st_size
            if n_bytes > MOST_BYTES:
                file.unlink()

    def clear(self) -> None:
        """Forget every result."""
        shutil.rmtree(self.folder, ignore_errors=True)


def shelved(step: Step) -> Step:
    """As `remembered`, and on disk too for a study that has a shelf.

    The step must not depend on the date, or on anything else outside its arguments and the Spec.
    """
    name = step.__name__

    @wraps(step)
    def recall(study: Any, /, *args: Any, **kwargs: Any) -> Any:
        shelf = study.shelf
        given = sorted((key, value) for key, value in kwargs.items() if value is not None)
        try:
            hash((args, tuple(given)))  # The repr of a table or an array is not all of it.
        except TypeError:
            shelf = None
        if shelf is None:
            return step(study, *args, **kwargs)

        def key(names: Iterable[str]) -> str | None:
            with recording(set(), alone=True), suppress(PortdepError):
                text = repr([_release(), args, given, [study.content_of(one) for one in names]])
                has_function = " at 0x" in text  # Its code is in no key.
                return None if has_function else sha256(text.encode()).hexdigest()
            return None

        result, names = shelf.get(name, key)
        if result is not _MISSING:
            record(names)
            return result
        start = perf_counter()
        with recording(set()) as names_read:
            result = step(study, *args, **kwargs)
        names = sorted(names_read)
        place = key(names) if perf_counter() - start >= _WORTH_KEEPING else None
        if place is not None:
            shelf.put(name, names, place, result)
        return result

    return remembered(cast(Step, recall))
