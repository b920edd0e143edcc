"""A panel is a card that a job fills. It shows progress, and never content for other settings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import dash_mantine_components as dmc
from dash import (
    ALL,
    MATCH,
    ClientsideFunction,
    Dash,
    Input,
    Output,
    State,
    ctx,
    dcc,
    html,
    no_update,
)
from dash.exceptions import PreventUpdate
from flask import Flask
from flask import request as posted

from portdep.sections import Section
from portdep.study.recording import recording

from . import parts
from .access import visitor
from .jobs import Job, Queues, Status
from .site import Site
from .workspace import Card, Workspace, script

_PATIENCE = 0.6  # Seconds to wait for a result before the page is told to show progress instead.
# Milliseconds until the next poll. A browser has six connections, so a queued job holds none.
_PAUSE = 30
_PAUSE_WHILE_QUEUED = 250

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

    def frame(self, controls: list[Any]) -> html.Section:
        """The empty card."""

        def part(role: str) -> dict[str, str]:
            return {"panel": self.name, "part": role}

        button = {"size": "compact-xs", "variant": "default"}
        work = [
            html.Span("Computing", id=part("label")),
            dmc.Progress(id=part("bar"), value=0, w=70, size="sm", animated=True),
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
                dcc.Store(part("request")),
                dcc.Interval(id=part("poll"), interval=50, max_intervals=0),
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
        return parts.section(section, self.panel.name, self.workspace.settings, python)

    def stamp(self) -> dict[str, str]:
        """The values of what it has read so far."""
        return self.workspace.stamp(list(self.names_read))

    def serves(self, other: "Rendering") -> bool:
        """Whether the two agree on what this one has read so far."""
        is_same = self.workspace.settings == other.workspace.settings
        return is_same or other.workspace.matches(self.stamp())


def _status(job: Job | None, wanted: Rendering, polls: int) -> dict[str, Any]:
    """What changes in the card. Only this answer allows the next poll, so none overtakes it."""
    again = {"state": "running", "poll": polls + 1, "pause": _PAUSE}
    if job is None:
        return again
    if job.status == Status.QUEUED:
        return again | {"label": "Waiting its turn", "bar": 0, "pause": _PAUSE_WHILE_QUEUED}
    if job.status == Status.RUNNING:
        label, done, total = job.progress
        return again | {"label": label, "bar": 100 * done / total if total else 100}
    if job.status != Status.DONE:
        return {"state": "failed" if job.status == Status.FAILED else "stopped", "error": job.error}
    content, stamp = job.result
    if not wanted.workspace.matches(stamp):  # It went on to read a setting that has changed.
        return again
    return {"state": "ready", "content": content, "stamp": stamp}


def _part(role: str, panels: Any = MATCH) -> dict[str, Any]:
    return {"panel": panels, "part": role}


def register(app: Dash, views: Sequence[View], site: Site) -> None:
    """Connect every panel to the URL and to its page's queue."""
    queues = Queues()
    app.clientside_callback(
        ClientsideFunction("portdep", "request"),
        Output(_part("request"), "data"),
        Input("url", "search"),
        Input("revision", "data"),
        State(_part("request"), "data"),
        State("defaults", "data"),
    )
    outputs = {
        "state": Output(_part("card"), "className"),
        "content": Output(_part("content"), "children"),
        "stamp": Output(_part("stamp"), "data"),
        "error": Output(_part("error"), "children"),
        "label": Output(_part("label"), "children"),
        "bar": Output(_part("bar"), "value"),
        "poll": Output(_part("poll"), "max_intervals"),
        "pause": Output(_part("poll"), "interval"),
    }
    inputs = [
        Input(_part("request"), "data"),
        Input(_part("poll"), "n_intervals"),
        Input(_part("cancel"), "n_clicks"),
        Input(_part("retry"), "n_clicks"),
        State(_part("stamp", ALL), "data"),
    ]

    server: Flask = app.server

    @server.post("/act/leave")
    def leave() -> dict[str, Any]:
        """Stop the work of a page that is being closed."""
        queues.of((visitor(), posted.form["page"])).clear()
        return {}

    @app.callback(output=outputs, inputs=inputs)
    def update(request: dict[str, Any], polls: int | None, *_: Any) -> dict[str, Any]:
        name = ctx.inputs_list[0]["id"]["panel"]
        pressed = {trigger["part"] for trigger in ctx.triggered_prop_ids.values()}
        workspace = site.workspace(request["settings"])
        view = view_named(views, workspace.settings["view"])
        if name not in (panel.name for panel in view.panels):  # Its view has been left.
            raise PreventUpdate
        stamps = {store["id"]["panel"]: store.get("value") for store in ctx.states_list[0]}
        # Whichever panel asks first queues the work of all, so their order is the view's own.
        wanted = {
            panel.name: Rendering(panel, workspace)
            for panel in view.in_turn()
            if not workspace.matches(stamps.get(panel.name))
        }
        queue = queues.of((workspace.owner, str(request["page"])))
        if "retry" in pressed:
            queue.forget(name)
        if not queue.update(int(request["serial"]), wanted):
            raise PreventUpdate
        if "cancel" in pressed:
            queue.cancel(name)
        changes: dict[str, Any] = {"state": "ready"}
        if name in wanted:
            changes = _status(queue.wait(name, _PATIENCE), wanted[name], polls or 0)
        changes["state"] = f"panel {changes['state']}"
        return dict.fromkeys(outputs, no_update) | {"error": None, "poll": 0} | changes
