"""The structure through time."""

from portdep.report import noise
from portdep.report.blocks import Section

from ..panels import Panel, View
from ..workspace import Workspace


def _window(workspace: Workspace) -> Section:
    return noise.window_map(workspace.study, workspace.settings["date"])


VIEW = View(
    "time",
    "Through time",
    [
        Panel("changes", "When the structure changed", lambda workspace: noise.changes(workspace.study)),
        Panel("window", "One window", _window, ("date", "measure", "linkage")),
    ],
    controls=("measure",),
)
