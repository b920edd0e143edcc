"""What the server holds for all browsers, and the way from a request to its Workspace."""

import secrets
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from typing import Any

from portdep import PortdepError, Study, sections

from .access import visitor
from .controls import SETTINGS, settings_of
from .desk import Desk
from .store import Store
from .work import ROLES, Work
from .workspace import Workspace


class Site:
    """The study that the server was started with, and every browser's work.

    Attributes
    ----------
    defaults : dict
        The settings of a URL that names none.
    boot : str
        Tells this run of the server from any other, whose files may have changed since.
    """

    def __init__(self, base: Study, store: Store, settings: Mapping[str, str]) -> None:
        self.base = base
        self.store = store
        self.defaults = dict.fromkeys(SETTINGS, "") | settings_of(base.spec) | dict(settings)
        self.boot = secrets.token_hex(8)
        self.desks: dict[str, Desk] = defaultdict(Desk)
        origin = sha256(repr([base.spec.token(role) for role in ROLES]).encode()).hexdigest()
        self.own = Work("", "", base.spec, origin[:16])

    def prepare(self) -> None:
        """Make the map of the server's own study, which the first browser will ask for."""
        with suppress(PortdepError):  # That browser will be told.
            sections.tree_map(self.base)

    def workspace(self, chosen: Mapping[str, Any]) -> Workspace:
        """That of this request's browser, under some settings."""
        settings = {name: str(chosen.get(name, usual)) for name, usual in self.defaults.items()}
        owner = visitor()
        desk = self.desks[owner]
        settings |= {"revision": str(desk.revision), "boot": self.boot}
        return Workspace(self.base, self.own, self.store, desk, owner, settings)

    def settings_for(self, key: str) -> dict[str, str]:
        """The settings that open one of this browser's studies as it was left."""
        work = self.store.get(visitor(), key)
        left = settings_of(work.as_left().spec) if work else {}
        return {"work": key} | {
            name: text for name, text in left.items() if text != self.defaults[name]
        }

    def latest(self) -> str | None:
        """The key of this browser's last study that began from the data now served."""
        entries = self.store.entries(visitor())
        return next((entry.key for entry in entries if entry.origin == self.own.origin), None)
