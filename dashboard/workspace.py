"""From the settings in a URL to the Study that a panel asks."""

import json
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any

import pandas as pd

from portdep import InputError, PortdepError, Study
from portdep.data.names import matched
from portdep.portfolio.weights import fractions_of_capital
from portdep.sections import Section
from portdep.study.inputs import READING
from portdep.study.recording import record, recording

from .controls import SETTINGS, whole
from .uploads import FILES, Uploads

_OWN = "?"  # Marks a setting that a panel reads itself, apart from the Spec's choices.


def _mapping(text: str, kind: Any) -> dict[str, Any]:
    """A JSON object from the URL, whose values are of one kind."""
    try:
        values = json.loads(text or "{}")
    except ValueError:
        values = None
    if not isinstance(values, dict) or not all(isinstance(one, kind) for one in values.values()):
        raise InputError("The link is damaged. Press Reset under Data.")
    return values


def editable_weights(study: Study) -> "pd.Series[float]":
    """A fraction of capital for every asset, held or not, and then for cash and other holdings."""
    assets = study.history.assets
    given, _ = fractions_of_capital(study.weights, assets, study.spec.nav)
    known, unknown = matched(given, assets)
    return known.reindex([*assets, *unknown]).fillna(given).fillna(0.0)


def _edited(study: Study, edits: dict[str, float]) -> Study:
    """With the grid's edits, which are in percent. That of "*" multiplies all the other weights."""
    weights = editable_weights(study) * edits.pop("*", 1)
    for name in weights.index:
        if str(name) in edits:
            weights[name] = edits[str(name)] / 100
    if study.holdings is not None and "sector" in study.holdings and study.spec.sectors is None:
        study = study.replace(sectors=study.sectors)
    return study.replace(weights=weights[weights != 0].to_frame("weight"))


@dataclass(frozen=True)
class Card:
    """A section, and the call that made it from ``study``."""

    section: Section
    call: str


@dataclass(frozen=True, eq=False)
class Workspace:
    """One browser's view of the data under one set of settings.

    Attributes
    ----------
    base : Study
        What the server was started with. All browsers share its results.
    """

    base: Study
    uploads: Uploads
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
        """Such a setting that names an asset, or None if it names none of this data's."""
        text = self.text(name)
        return next((asset for asset in self.study.history.assets if str(asset) == text), None)

    def uploaded(self, key: str, overrides: Mapping[str, str]) -> Study:
        """A study of files or tickers that this browser sent, in place of the server's own."""
        reading = {name: overrides.get(name) for name in READING}
        source = self.uploads.get(self.owner, "source", key)
        return self.base.replace(source=source, weights=None, **reading)

    @cached_property
    def unedited(self) -> Study:
        """The study that the settings describe, before the edits of its weights."""
        settings = self.settings
        study = self.base
        with recording(set(), alone=True):  # A panel depends on what it reads, not on this.
            if settings["data"]:
                study = self.uploaded(settings["data"], _mapping(settings["read"], str))
            choices = {
                setting.choice: setting.parse(settings[name])
                for name, setting in SETTINGS.items()
                if setting.choice and settings[name] != setting.default(self.base.spec)
            }
            for name, choice in FILES.items():
                if settings[name]:
                    choices[choice] = self.uploads.get(self.owner, name, settings[name])
            return study.replace(**choices)

    @cached_property
    def study(self) -> Study:
        """The study that the settings describe."""
        with recording(set(), alone=True):
            edits = _mapping(self.settings["edits"], int | float)
            return _edited(self.unedited, edits) if edits else self.unedited

    def show(self, section: Callable[..., Section], **arguments: Any) -> Card:
        """One of `portdep.sections`, for this study."""
        given = {name: value for name, value in arguments.items() if value is not None}
        written = ["study", *(f"{name}={value!r}" for name, value in given.items())]
        call = f"portdep.sections.{section.__name__}({', '.join(written)})"
        return Card(section(self.study, **given), call)

    def script(self, card: Card, names_read: set[str]) -> str:
        """The Python that prints a card again. It has just the choices that the card read."""
        return (
            f"import portdep\n\nstudy = {self.study.spec.python(names_read)}\n"
            f"card = {card.call}\nprint(card)  # card.result and card.blocks have the rest\n"
        )

    def stamp(self, names: Iterable[str]) -> dict[str, str]:
        """A digest of each of some settings and choices. Equal stamps mean equal content."""

        def value(name: str) -> str:
            if name.startswith(_OWN):
                return self.settings[name.removeprefix(_OWN)]
            return self.study.spec.token(name)

        return {name: sha256(value(name).encode()).hexdigest()[:16] for name in names}

    def matches(self, stamp: Mapping[str, str] | None) -> bool:
        """Whether content with this stamp is right for these settings."""
        try:
            return stamp is not None and stamp == self.stamp(stamp)
        except (PortdepError, KeyError):  # The panel's own job will say what is wrong.
            return False
