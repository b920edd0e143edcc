"""The map: tree and matrix, groups, network, and two of them compared."""

import re
from typing import Any

from portdep import sections

from .. import parts
from ..panels import Panel, View, showing
from ..workspace import Card, Workspace


def _map(workspace: Workspace) -> Card:
    leaves = re.fullmatch(r"(\d{1,6})-(\d{1,6})", workspace.text("focus"))
    focus = (int(leaves[1]), int(leaves[2])) if leaves else None
    return workspace.show(sections.tree_map, focus=focus, find=workspace.asset("find"), height=700)


def _zoom_out() -> list[Any]:
    return [parts.link("← Show all assets", "zoom-out", focus="", find="")]


def _comparison(workspace: Workspace) -> Card:
    versus = workspace.text("versus") or None
    return workspace.show(sections.comparison, versus=versus, split=workspace.text("split") or None)


VIEW = View(
    "map",
    "Map",
    [
        Panel("map", "Tree and matrix", _map, extras=_zoom_out),
        Panel("groups", "Who belongs together", showing(sections.groups)),
        Panel("blocks", "Block by block", showing(sections.group_matrix), span=7),
        Panel("nonlinear", "Beyond linear correlation", showing(sections.nonlinear), span=5),
        Panel("network", "Spanning tree", showing(sections.network), span=6, names_downloads=True),
        Panel("planar", "Planar graph", showing(sections.planar), span=6, names_downloads=True),
        Panel("comparison", "Compare", _comparison, controls=("versus", "split")),
    ],
    controls=("measure", "linkage", "k", "market", "find"),
)
