"""What an action is given."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from portdep import InputError
from portdep._core.parallel import checkpoint
from portdep.study.inputs import Upload

from ..work import Work
from ..workspace import Workspace


@dataclass(frozen=True)
class Request:
    """An action's arguments, and the study that it is for.

    Attributes
    ----------
    key : str
        That of the page's study. A page of the server's own study sends a new one.
    """

    page: Workspace
    key: str
    arguments: Mapping[str, Any]
    files: Sequence[Upload] = ()

    def text(self, name: str) -> str:
        """An argument, or a blank."""
        value = self.arguments.get(name)
        return "" if value is None else str(value)

    def now(self) -> Workspace:
        """The page's workspace, with whatever other actions have done since it asked."""
        page = self.page
        is_saved = page.settings["work"] or page.store.get(page.owner, self.key)
        return page.at(work=self.key if is_saved else "")

    def save(self, change: Callable[[Work], Work], name: str = "") -> Work:
        """Change the study as it is now. One that is new gets a name."""
        checkpoint("Saving", 0, 0)  # A cancelled action changes nothing.
        store = self.page.store
        with store.lock:
            page = self.now()
            work = page.work
            if not work.key:
                name = self.free_name(name or f"Study of {date.today()}")
                work = replace(work, key=self.key, name=name)
            return store.save(self.page.owner, change(work).keeping_files_of(page.saved))

    def free_name(self, wanted: str) -> str:
        """A name that none of the browser's studies has."""
        taken = {entry.name for entry in self.page.store.entries(self.page.owner)}
        numbered = (f"{wanted} ({number})" for number in range(2, len(taken) + 3))
        return next(name for name in (wanted, *numbered) if name not in taken)

    def place(self, items: Sequence[Any], identity: Callable[[Any], str]) -> int:
        """Where the item is that the argument ``item`` names."""
        identities = [identity(item) for item in items]
        if self.text("item") not in identities:
            raise InputError("That is no longer there.")
        return identities.index(self.text("item"))
