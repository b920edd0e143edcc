"""The actions that a browser has started, and what it is told of them.

They belong to the browser and not to a page, so a download goes on through a change of view, a
reload or a closed tab. It is announced when it ends, and nothing ever starts it again.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from threading import Lock, Thread
from typing import Any

from portdep import Cancelled, watch
from portdep.study.inputs import Location

from .jobs import Control, message_of
from .wording import in_page_words

_MOST_NOTICES = 5


@dataclass(frozen=True)
class Notice:
    """How an action ended.

    Attributes
    ----------
    go : mapping
        The settings that a page of that study must change.
    offer : tuple of str and mapping, optional
        The words of a link, and the settings that it leads to.
    """

    text: str = ""
    is_problem: bool = False
    go: Mapping[str, str] = field(default_factory=dict)
    offer: tuple[str, Mapping[str, str]] | None = None


@dataclass(frozen=True)
class Refused:
    """A file that could not be read, kept so that its reading can be corrected."""

    file: Location
    role: str
    reason: str


class Desk:
    """One browser's actions. Slow ones take turns, so that each adds to what the last one left."""

    def __init__(self) -> None:
        self.revision = 0  # Counts the actions that have ended.
        self.refused: list[Refused] = []
        self._notices: list[dict[str, Any]] = []
        self._pending: list[Control] = []
        self._turn = Lock()
        self._lock = Lock()

    def run(self, action: Callable[[], Notice], key: str) -> None:
        """Do something to the study of this key, and post how it ended."""
        try:
            notice = action()
        except Cancelled:
            notice = Notice("Cancelled. The data is as it was.")
        except Exception as error:
            notice = Notice(message_of(error), is_problem=True)
        with self._lock:
            self.revision += 1
            posted = vars(notice) | {"text": in_page_words(notice.text)}
            posted |= {"serial": self.revision, "work": key}
            self._notices = [*self._notices, posted][-_MOST_NOTICES:]

    def start(self, action: Callable[[], Notice], key: str) -> Thread:
        """The same on a thread of its own, once the earlier ones have ended."""
        control = Control()

        def work() -> None:
            with self._turn, watch(control.report, control.stop):
                self.run(action, key)
            with self._lock:
                self._pending.remove(control)

        with self._lock:
            self._pending.append(control)
        thread = Thread(target=work, daemon=True)
        thread.start()
        return thread

    def cancel(self) -> None:
        """Stop the action that is running."""
        with self._lock:
            for control in self._pending[:1]:
                control.stop.set()

    def dismiss(self) -> None:
        """Forget the notices."""
        with self._lock:
            self._notices = []

    def status(self) -> dict[str, Any]:
        """What a page shows of all this."""
        with self._lock:
            busy = self._pending[0].progress if self._pending else None
            if busy and self._pending[0].stop.is_set():
                busy = ("Cancelling", 0, 0)
            return {"revision": self.revision, "busy": busy, "notices": self._notices}
