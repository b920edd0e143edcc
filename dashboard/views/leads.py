"""Who leads whom."""

from portdep import sections

from ..panels import Panel, View
from ..workspace import Card, Workspace


def _leads(workspace: Workspace) -> Card:
    return workspace.show(sections.leads, max_lag=workspace.number("max_lag"))


VIEW = View(
    "leads",
    "Lead and lag",
    [Panel("leads", "Who leads whom", _leads, folds_notes=False)],
    controls=("max_lag",),
)
