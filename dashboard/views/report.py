"""The whole study as one HTML file."""

from typing import Any

from portdep.report.page import render

from .. import parts
from ..controls import BETWEEN_NAMES
from ..panels import Panel, View
from ..workspace import Workspace


def report_of(workspace: Workspace) -> str:
    """The report's text. One on trial weights says so in its title."""
    work = workspace.work
    title = workspace.text("title") or None
    if work.trial is not None:
        title = f"{title or work.name} (trial weights)"
    chosen = workspace.text("chapters")
    chapters = tuple(chosen.split(BETWEEN_NAMES)) if chosen else None
    return render(workspace.study, title=title, sections=chapters)


def _ready(workspace: Workspace) -> list[Any]:
    megabytes = len(report_of(workspace)) / 2**20
    about = f"One file of {megabytes:.0f} MB that opens offline, and prints on A4 or Letter."
    file = parts.download("Download the report", "report", workspace.settings, "button primary")
    return [parts.finding(about), file]


VIEW = View(
    "report",
    "Report",
    [Panel("report", "The report", _ready, controls=("title", "chapters"))],
    controls=("risk", "by", "measure", "linkage", "k", "market", "method"),
)
