"""Where each browser's studies are kept. Nothing is ever dropped to make room.

docs/dashboard.md describes the folder, which every later release must open.
"""

import json
import re
import shutil
from dataclasses import asdict
from datetime import datetime
from hashlib import sha256
from pathlib import Path
from threading import RLock
from typing import NamedTuple

from platformdirs import user_data_path

from portdep import InputError, PortdepError
from portdep.io.saving import replacing
from portdep.study.file import FILE_NAME, read_spec
from portdep.study.inputs import Upload
from portdep.study.saving import file_name_for, write_spec

from .work import Edit, Work

VERSION = 1
KEY = re.compile("[0-9a-f]{16}")
_WORK_FILE = "work.json"
_UPLOADS = "uploads"
_DIGEST_KEPT = 16  # Hexadecimal digits. A changed file gets a new path, and so new results.
_FOLDER_MODE = 0o700
_FILE_MODE = 0o600

NOT_HERE = "This link names a study that this browser does not have."


def default_folder() -> Path:
    """The dashboard's place in the user's data folder."""
    return user_data_path("portdep", appauthor=False) / "dashboard"


class Entry(NamedTuple):
    """A line of the list of studies."""

    key: str
    name: str
    origin: str
    changed: datetime


class Store:
    """Studies in memory, each under its owner, so that no other browser can name it.

    Hold `lock` from getting a study until its changed form is saved.
    """

    most_bytes = 2**29  # Of uploads, over all browsers.
    place = "in memory only, and are gone when the dashboard stops"

    def __init__(self) -> None:
        self.lock = RLock()
        self._works: dict[tuple[str, str], tuple[Work, datetime]] = {}

    def get(self, owner: str, key: str) -> Work | None:
        """A study, if this browser has it."""
        work, _ = self._works.get((owner, key), (None, None))
        return work

    def entries(self, owner: str) -> list[Entry]:
        """A browser's studies, the last changed first."""
        with self.lock:
            return sorted(self._entries(owner), key=lambda entry: entry.changed, reverse=True)

    def save(self, owner: str, work: Work) -> Work:
        """Keep a study, and give it as it is kept."""
        with self.lock:
            self._check_room(work)
            self._works[owner, work.key] = work, datetime.now()
            return work

    def delete(self, owner: str, key: str) -> None:
        """Forget a study and its uploads."""
        with self.lock:
            self._works.pop((owner, key), None)

    def portable(self, owner: str, work: Work) -> Work:
        """The same study with its uploads in memory, to be written elsewhere."""
        return work

    def _entries(self, owner: str) -> list[Entry]:
        return [
            Entry(key, work.name, work.origin, changed)
            for (whose, key), (work, changed) in self._works.items()
            if whose == owner
        ]

    def _bytes_with(self, uploads: set[Upload]) -> int:
        held = {file for work, _ in self._works.values() for file in _uploads(work)}
        return sum(len(file.content) for file in held | uploads)

    def _check_room(self, work: Work) -> None:
        uploads = _uploads(work)
        if uploads and self._bytes_with(uploads) > self.most_bytes:
            raise InputError(
                f"The saved studies would hold more than {self.most_bytes >> 20:,} MB of uploads. "
                "Delete one under Data."
            )


def _uploads(work: Work) -> set[Upload]:
    return {file for file in work.files if isinstance(file, Upload)}


def _changed(folder: Path) -> datetime:
    return datetime.fromtimestamp((folder / _WORK_FILE).stat().st_mtime)


class FolderStore(Store):
    """Studies on disk, as study files, in a folder that only its owner can enter."""

    most_bytes = 2**33
    place = "on the dashboard's machine, for this browser only"

    def __init__(self, root: Path) -> None:
        super().__init__()
        self.root = root.expanduser().resolve()

    def _home(self, owner: str) -> Path:
        """By a digest, so that a folder's name is no key to it."""
        return self.root / sha256(owner.encode()).hexdigest()[:32]

    def _folder(self, owner: str, key: str) -> Path:
        if not KEY.fullmatch(key):
            raise InputError(NOT_HERE)
        return self._home(owner) / key

    def get(self, owner: str, key: str) -> Work | None:
        """A study, read again only if another dashboard has changed it."""
        folder = self._folder(owner, key)
        with self.lock:
            if not (folder / _WORK_FILE).is_file():
                return None
            work, changed = self._works.get((owner, key), (None, None))
            if changed != _changed(folder):
                work = _opened(folder)
                self._works[owner, key] = work, _changed(folder)
            return work

    def _entries(self, owner: str) -> list[Entry]:
        entries = []
        for file in self._home(owner).glob(f"*/{_WORK_FILE}"):
            try:
                name, origin, *_ = _read_work_file(file)
            except InputError:
                name, origin = "A study that cannot be opened", ""
            entries.append(Entry(file.parent.name, name, origin, _changed(file.parent)))
        return entries

    def _bytes_with(self, uploads: set[Upload]) -> int:
        stored = sum(file.stat().st_size for file in self.root.glob(f"*/*/{_UPLOADS}/*/*"))
        return stored + sum(len(file.content) for file in uploads)

    def save(self, owner: str, work: Work) -> Work:
        """Write a study. Its uploads become files, which are written before they are named."""
        folder = self._folder(owner, work.key)
        with self.lock:
            self._check_room(work)
            try:
                self.root.parent.mkdir(parents=True, exist_ok=True)
                for private in (self.root, folder.parent, folder):
                    private.mkdir(_FOLDER_MODE, exist_ok=True)
                work = work.moved({file: _written(file, folder) for file in _uploads(work)})
                write_spec(work.spec, folder / FILE_NAME, overwrite=True)
                write_work_file(work, folder)
                _tidy(work, folder)
            except OSError as error:
                raise PortdepError(
                    f"The study could not be saved: {error.strerror}. To work without saving, "
                    "start the dashboard with --no-store."
                ) from None
            self._works[owner, work.key] = work, _changed(folder)
            return work

    def delete(self, owner: str, key: str) -> None:
        """Remove a study's folder. Files that it only names stay where they are."""
        folder = self._folder(owner, key)
        with self.lock:
            super().delete(owner, key)
            if folder.is_dir():
                shutil.rmtree(folder)

    def portable(self, owner: str, work: Work) -> Work:
        """The same study with its uploads in memory, to be written elsewhere."""
        paths = [Path(file) for file in work.files if isinstance(file, str)]
        own = [path for path in paths if path.is_relative_to(self._home(owner))]
        return work.moved({str(path): Upload.of(path.name, path.read_bytes()) for path in own})


def _written(upload: Upload, folder: Path) -> str:
    path = folder / _UPLOADS / upload.digest[:_DIGEST_KEPT] / file_name_for(upload)
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        file.write(upload.content)
    return str(path)


def _tidy(work: Work, folder: Path) -> None:
    """Remove the uploads that the user has taken out, and close the rest to other users."""
    used = {Path(file).parent for file in work.files if isinstance(file, str)}
    for place in set(folder.glob(f"{_UPLOADS}/*")) - used:
        shutil.rmtree(place)
    for path in folder.rglob("*"):
        path.chmod(_FOLDER_MODE if path.is_dir() else _FILE_MODE)


def write_work_file(work: Work, folder: Path) -> None:
    """Write what a study file has no keys for."""
    edits = [asdict(edit) for edit in work.edits]
    document = {"version": VERSION, "name": work.name, "origin": work.origin, "edits": edits}
    document["named"] = work.named
    with replacing(folder / _WORK_FILE) as file:
        file.write(json.dumps(document).encode())


def _read_work_file(file: Path) -> tuple[str, str, tuple[Edit, ...], dict[str, list[str]]]:
    try:
        document = json.loads(file.read_bytes())
        if document["version"] > VERSION:
            raise InputError("This study was saved by a later release. Upgrade portdep.")
        edits = tuple(Edit(**edit) for edit in document["edits"])
        return document["name"], document["origin"], edits, document.get("named", {})
    except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError):
        raise InputError(f"This study's {_WORK_FILE} is damaged.") from None


def _opened(folder: Path) -> Work:
    name, origin, edits, named = _read_work_file(folder / _WORK_FILE)
    return Work(folder.name, name, read_spec(folder / FILE_NAME, {}), origin, edits, named)
