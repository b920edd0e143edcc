"""What one browser has done to one study: its data, its book and the weights that it has tried."""

from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Any

from portdep import Spec
from portdep.study.inputs import Corrected, Location, Names, Upload, uncorrected

# The Spec's choices that can be files, with what the page calls them.
ROLES = {
    "source": "Prices or returns",
    "weights": "Holdings",
    "sectors": "Sectors",
    "benchmark": "Benchmark",
    "factors": "Factors",
}
NAMED_ROLES = ("benchmark", "factors")  # Those that assets of the data can fill, by name.


@dataclass(frozen=True)
class Edit:
    """A change to the book in words, and the whole book after it as fractions of capital.

    With no weights, it is a return to the book as it was given. `nav` is the capital that was set
    when the change was made.
    """

    label: str
    weights: dict[str, float] | None
    nav: float | None = None


@dataclass(frozen=True)
class Work:
    """A study with a name. Its Spec keeps the book as it was given, whatever has been tried.

    Attributes
    ----------
    key : str
        Stands for it in the URL. It is blank for the server's own study.
    origin : str
        A digest of the data that the server was started with when the work began.
    named : dict
        In a saved study, the assets that stand in for the file of a role. The Spec keeps the file.
    """

    key: str
    name: str
    spec: Spec
    origin: str
    edits: tuple[Edit, ...] = ()
    named: dict[str, list[str]] = field(default_factory=dict)

    @property
    def trial(self) -> dict[str, float] | None:
        """The weights that are being tried, if any."""
        return self.edits[-1].weights if self.edits else None

    @property
    def steps(self) -> list[str]:
        """The edits that lead from the book to the trial."""
        latest_first = takewhile(lambda edit: edit.weights is not None, reversed(self.edits))
        return [edit.label for edit in latest_first][::-1]

    def starting_again(self) -> "Work":
        """The same with no trial. That is a step too, so it can be undone."""
        if self.trial is None:
            return self
        return replace(self, edits=(*self.edits, Edit("starting again", None)))

    def keeping_files_of(self, before: "Work") -> "Work":
        """The form to save, in which naming a benchmark or factors does not discard their file."""
        files = {}
        named = {}
        for role in NAMED_ROLES:
            old = getattr(before.spec, role)
            new = getattr(self.spec, role)
            if isinstance(new, Names) and old is not None and not isinstance(old, Names):
                files[role] = old
                named[role] = [str(name) for name in new.names]
        return replace(self.choosing(**files), named=named)

    def as_left(self) -> "Work":
        """A saved study as its page last showed it."""
        return self.choosing(**{role: Names(tuple(names)) for role, names in self.named.items()})

    def choosing(self, **choices: Any) -> "Work":
        """The same with other choices."""
        return replace(self, spec=self.spec.replace(**choices))

    def parts(self, role: str) -> list[Any]:
        """What stands in a role: files, tables, tickers or values."""
        value = getattr(self.spec, role)
        if value is None:
            return []
        return list(value) if role == "source" else [value]

    @property
    def files(self) -> list[str | Upload]:
        """The files of every role."""
        parts = [part for role in ROLES for part in self.parts(role)]
        return [uncorrected(part) for part in parts if isinstance(part, Location)]

    def with_parts(self, role: str, parts: list[Any]) -> "Work":
        """The same with other parts in a role."""
        if role == "source":
            return self.choosing(source=tuple(parts) or None)
        return self.choosing(**{role: parts[0] if parts else None})

    def moved(self, places: dict[Any, Any]) -> "Work":
        """The same with some files in other places. They keep their corrections."""

        def placed(part: Any) -> Any:
            if isinstance(part, Corrected):
                return replace(part, file=placed(part.file))
            return places.get(part, part) if isinstance(part, Location) else part

        work = self
        for role in ROLES:
            work = work.with_parts(role, [placed(part) for part in self.parts(role)])
        return work
