"""The folder of a study's runs. A record is created once, whole, and never changed."""

import os
import re
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from portdep._core.errors import InputError
from portdep.io.drafts import draft_in
from portdep.monitor.run import Run

_NAME = re.compile(r"(?i)(?P<date>\d{4}-\d\d-\d\d)\.(?P<number>\d+)\.json")


@dataclass(frozen=True)
class Store:
    """A folder as it was when read.

    Attributes
    ----------
    runs : dict
        By file name, in the order of their dates, and within a date as they were made.
    unreadable : dict
        What is wrong with each of the other records.
    """

    folder: Path
    runs: dict[str, Run]
    unreadable: dict[str, str]

    @classmethod
    def beside(cls, study: Path) -> "Store":
        """Read the runs of a study file: those of study.toml are in study.runs."""
        folder = study.with_suffix(".runs")
        try:
            names = [path.name for path in folder.iterdir()]
        except (FileNotFoundError, NotADirectoryError):
            names = []
        except OSError as error:
            raise InputError(f"Cannot read {folder}: {error.strerror}.") from None
        found = [match for match in map(_NAME.fullmatch, names) if match]
        runs = {}
        unreadable = {}
        for match in sorted(found, key=lambda match: (match["date"], int(match["number"]))):
            name = match[0]
            try:
                run = Run.from_bytes((folder / name).read_bytes())
                if run.date.isoformat() != match["date"]:
                    raise InputError("is damaged: its date is not that of its name")
                runs[name] = run
            except InputError as error:
                unreadable[name] = str(error)
            except OSError as error:
                unreadable[name] = f"cannot be read: {error.strerror}"
        return cls(folder, runs, unreadable)

    def next_name(self, day: date) -> str:
        """The name after the last of that date, whether that one can be read or not."""
        names = [name for name in [*self.runs, *self.unreadable] if name.startswith(str(day))]
        last = max((int(name.split(".")[1]) for name in names), default=0)
        return f"{day}.{last + 1}.json"

    def add(self, run: Run) -> Path:
        """Keep a run. Raises FileExistsError if another of its date was kept since the reading."""
        path = self.folder / self.next_name(run.date)
        if not os.path.lexists(self.folder):
            self.folder.mkdir(exist_ok=True)
        with draft_in(self.folder) as draft:
            with draft.open("xb") as file:
                file.write(run.to_bytes())
                file.flush()
                os.fsync(file.fileno())
            _publish(draft, path)
        return path


def _publish(draft: Path, path: Path) -> None:
    """Give a finished file its name, unless that is taken. A link does both in one step."""
    try:
        os.link(draft, path)
    except FileExistsError:
        raise
    except OSError:  # FAT and some network drives have no links. There, claim the name first.
        path.touch(exist_ok=False)
        draft.replace(path)
