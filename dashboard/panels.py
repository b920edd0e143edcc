"""A panel is a card that a job fills. It shows progress, and never content for other settings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import dash_mantine_components as dmc
from dash import dcc, html

from portdep.sections import Section
from portdep.study.recording import recording

from . import parts
from .workspace import Card, Workspace, script

Content = Callable[[Workspace], Card | list[Any]]


def showing(section: Callable[..., Section]) -> Content:
    """The content of a panel that is one section, with no settings of its own."""
    return lambda workspace: workspace.show(section)


@dataclass(frozen=True)
class Panel:
    """A card on a view. It is made again only when a setting that it read has changed.

    Attributes
    ----------
    content : callable
        Gives a section, or components of its own.
    controls, extras
        The settings offered inside the card, and other components that outlast its content.
    span : int
        Its width, in twelfths of the page.
    has_finding : bool
        Whether to show the section's sentence, which another card may have already.
    is_bare : bool
        Whether its title is only for screen readers, and it has no notes or footer.
    has_data_notes : bool
        Whether to show the notes on all the data, which would otherwise stand on every card.
    folds_notes : bool
        Whether its notes wait behind a click, as most repeat those of another card.
    names_downloads : bool
        Whether its title is in the names of its downloads, as another card has tables alike.
    """

    name: str
    title: str
    content: Content
    controls: tuple[str, ...] = ()
    extras: Callable[[], list[Any]] = list
    span: int = 12
    has_finding: bool = True
    is_bare: bool = False
    has_data_notes: bool = False
    folds_notes: bool = True
    names_downloads: bool = False

    def frame(self, controls: list[Any]) -> html.Section:
        """The empty card."""

        def part(role: str) -> dict[str, str]:
            return {"panel": self.name, "part": role}

        button = {"size": "compact-xs", "variant": "default"}
        work = [
            html.Span("Computing", id=part("label")),
            dmc.Progress(id=part("bar"), value=0, w=70, size="sm"),
            dmc.Button("Cancel", id=part("cancel"), **button),
        ]
        retry = dmc.Button("Run again", id=part("retry"), className="retry", **button)
        data: dict[str, Any] = {
            "data-panel": self.name,
            "data-bare": self.is_bare,
            "aria-label": self.title,
        }
        return html.Section(
            [
                html.Header([html.H2(self.title), html.Div(work, className="work"), retry]),
                *self.extras(),
                html.Div(controls, className="controls"),
                html.Div(id=part("error"), className="error", role="alert"),
                html.Div(id=part("content"), className="content"),
                dcc.Store(part("stamp")),
            ],
            id=part("card"),
            className="panel running",
            style={"--span": self.span},
            **data,
        )


@dataclass(frozen=True)
class View:
    """A page: its panels in reading order, and the names of any that are computed first."""

    name: str
    title: str
    panels: Sequence[Panel]
    controls: tuple[str, ...] = ()
    turns: str = ""

    def in_turn(self) -> list[Panel]:
        """The panels in the order in which they are computed."""
        by_name = {panel.name: panel for panel in self.panels}
        first = [by_name.pop(name) for name in self.turns.split()]
        return [*first, *by_name.values()]


def view_named(views: Sequence[View], name: str) -> View:
    """The view of a name in the URL, or else the first."""
    return next((view for view in views if view.name == name), views[0])


@dataclass(frozen=True)
class Rendering:
    """The work of filling a panel, which records the settings that it reads as it goes."""

    panel: Panel
    workspace: Workspace
    names_read: set[str] = field(default_factory=set)

    def run(self) -> tuple[list[Any], dict[str, str]]:
        """The panel's content as components, and its stamp."""
        with recording(self.names_read):
            content = self.panel.content(self.workspace)
            components = self._components(content) if isinstance(content, Card) else content
        return components, self.stamp()

    def _components(self, content: Card) -> list[Any]:
        general = [] if self.panel.has_data_notes else self.workspace.study.native.notes
        section = content.section
        section = replace(
            section,
            finding=section.finding if self.panel.has_finding else "",
            notes=[note for note in section.notes if note not in general],
        )
        if self.panel.is_bare:
            return parts.blocks(section, self.panel.name, self.workspace.settings)
        python = script(content, self.names_read)
        shown = parts.section(
            section, self.panel.name, self.workspace.settings, python, self.panel.folds_notes
        )
        return [*content.beside, *shown]

    def stamp(self) -> dict[str, str]:
        """The values of what it has read so far."""
        return self.workspace.stamp(list(self.names_read))

    def serves(self, other: "Rendering") -> bool:
        """Whether the two agree on what this one has read so far."""
        is_same = self.workspace.settings == other.workspace.settings
        return is_same or other.workspace.matches(self.stamp())
