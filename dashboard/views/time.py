"""The structure through time."""

from portdep import sections

from ..panels import Panel, View
from ..workspace import Card, Workspace


def _changes(workspace: Workspace) -> Card:
    return workspace.show(sections.changes, date=workspace.text("date") or None)


def _explained(workspace: Workspace) -> Card:
    return workspace.show(sections.what_changed, date=workspace.text("date") or None)


def _window(workspace: Workspace) -> Card:
    return workspace.show(sections.window_map, date=workspace.text("date") or None)


VIEW = View(
    "time",
    "Through time",
    [
        Panel("changes", "When the structure changed", _changes),
        Panel("explained", "What changed", _explained),
        Panel("window", "One window", _window),
    ],
    controls=("measure", "linkage", "k", "market"),
)
