"""From the settings in a URL, and the saved work that they name, to the Study that a panel asks."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Any

import pandas as pd

# That of Python 3.11 has one lock for all instances, which can deadlock with the store's.
from werkzeug.utils import cached_property

from portdep import InputError, PortdepError, Study
from portdep.data.names import matched
from portdep.portfolio.weights import fractions_of_capital
from portdep.sections import Section
from portdep.study.recording import record, recording

from .controls import choices_of, whole
from .desk import Desk
from .store import NOT_HERE, Store
from .work import Work

_OWN = "?"  # Marks a setting that a panel reads itself, apart from the Spec's choices.


def editable_weights(study: Study) -> "pd.Series[float]":
    """A fraction of capital for every asset, held or not, and then for cash and other holdings."""
    assets = study.history.assets
    given, _ = fractions_of_capital(study.weights, assets, study.spec.nav)
    known, unknown = matched(given, assets)
    weights = known.reindex([*assets, *unknown]).fillna(given).fillna(0.0)
    return weights.rename(str)


@dataclass(frozen=True)
class Card:
    """A section, and the call that made it from `study`. `beside` are components to go with it."""

    section: Section
    call: str
    study: Study
    beside: Sequence[Any] = ()


@dataclass(frozen=True, eq=False)
class Workspace:
    """One browser's view of one study under one set of settings.

    Attributes
    ----------
    base, own
        What the server was started with, as a Study and as Work. All browsers share its results.
    settings : mapping
        Those of the URL, the ``revision`` of the browser's desk, and the server's ``boot``.
    """

    base: Study
    own: Work
    store: Store
    desk: Desk
    owner: str
    settings: Mapping[str, str]

    def text(self, name: str) -> str:
        """A setting that is no choice of the Spec."""
        record([_OWN + name])
        return self.settings[name]

    def number(self, name: str) -> int | None:
        """Such a setting that is a whole number, or None if it is blank."""
        return whole(self.text(name))

    def asset(self, name: str) -> Hashable | None:
        """Such a setting that names an asset, or None if it is blank."""
        text = self.text(name)
        if not text:
            return None
        for asset in self.study.history.assets:
            if str(asset) == text:
                found: Hashable = asset
                return found
        raise InputError(f"{text} is not among the assets. Choose another.")

    @property
    def saved(self) -> Work:
        """The work as it is kept, whatever the settings."""
        key = self.settings["work"]
        saved = self.store.get(self.owner, key) if key else self.own
        if saved is None:
            raise InputError(NOT_HERE)
        return saved

    @cached_property
    def _work(self) -> Work:
        with recording(set(), alone=True):  # A panel depends on what it reads, not on this.
            saved = self.saved
            return saved.choosing(**choices_of(self.settings, saved.spec))

    @property
    def work(self) -> Work:
        """The saved work under these settings. A panel that reads it follows every action."""
        record([_OWN + "work", _OWN + "revision"])
        return self._work

    def study_of(self, work: Work) -> Study:
        """A study of some work's book as it was given, which shares the server's results."""
        study = copy(self.base)
        study.spec = work.spec
        if work.key:
            study.path = None  # The records of the server's study are not this one's.
        return study

    @property
    def unedited(self) -> Study:
        """The study before any trial of other weights."""
        return self.study_of(self.work)

    def rescaling(self, work: Work) -> float:
        """The capital that a trial was made on, over today's. It keeps its amounts of money."""
        if work.trial is None or work.edits[-1].nav == work.spec.nav:
            return 1.0
        study = self.study_of(work)
        then, now = (
            fractions_of_capital(study.weights, study.history.assets, nav)[1].value
            for nav in (work.edits[-1].nav, work.spec.nav)
        )
        return then / now

    def trial_weights(self, work: Work) -> "pd.Series[float]":
        """Some work's trial, as fractions of the capital that is set now."""
        return pd.Series(work.trial, dtype=float) * self.rescaling(work)

    def trial_of(self, work: Work) -> Study:
        """A study of some work's book with its edits."""
        study = self.study_of(work)
        if work.trial is None:
            return study
        with recording(set(), alone=True):
            holdings = study.holdings
            if holdings is not None and "sector" in holdings and study.spec.sectors is None:
                study = study.replace(sectors=holdings["sector"].dropna())
            return study.replace(weights=self.trial_weights(work).to_frame("weight"))

    @cached_property
    def study(self) -> Study:
        """The study that the page shows."""
        return self.trial_of(self._work)

    def at(self, **settings: str) -> "Workspace":
        """The same with other settings, and the saved work as it is now."""
        return replace(self, settings={**self.settings, **settings})

    def show(
        self, section: Callable[..., Section], study: Study | None = None, **arguments: Any
    ) -> Card:
        """One of `portdep.sections`, for this study or another."""
        study = study or self.study
        given = {name: value for name, value in arguments.items() if value is not None}
        written = ["study", *(f"{name}={value!r}" for name, value in given.items())]
        call = f"portdep.sections.{section.__name__}({', '.join(written)})"
        return Card(section(study, **given), call, study)

    def has_read(self, name: str, names_read: set[str]) -> bool:
        """Whether a record of what was read has this setting of a panel's own."""
        return _OWN + name in names_read

    def stamp(self, names: Iterable[str]) -> dict[str, str]:
        """A digest of each of some settings and choices. Equal stamps mean equal content."""

        def value(name: str) -> str:
            if name.startswith(_OWN):
                return self.settings[name.removeprefix(_OWN)]
            return self.study.spec.token(name)

        # A card's links hold the study's key, so it depends on that whatever it read.
        names = [*names, _OWN + "boot", _OWN + "work"]
        return {name: sha256(value(name).encode()).hexdigest()[:16] for name in names}

    def matches(self, stamp: Mapping[str, str] | None) -> bool:
        """Whether content with this stamp is right for these settings."""
        try:
            return stamp is not None and stamp == self.stamp(stamp)
        except (PortdepError, KeyError):  # The panel's own job will say what is wrong.
            return False


def script(card: Card, names_read: set[str]) -> str:
    """The Python that prints a card again. It has just the choices that the card read."""
    return (
        f"import portdep\n\nstudy = {card.study.spec.python(names_read)}\n"
        f"card = {card.call}\nprint(card)  # card.result and card.blocks have the rest\n"
    )
