"""Bring data in, see how it was read, and correct that."""

import json
from typing import Any

import dash_mantine_components as dmc
from dash import dcc, html

import portdep
from portdep import sections
from portdep.study.inputs import READING
from portdep.study.recording import recording

from .. import parts
from ..access import MAX_UPLOAD_BYTES
from ..panels import Panel, View, showing
from ..uploads import FILES, drop_zone
from ..workspace import Workspace

_LISTS = {"dow30": "Dow 30", "sector_etfs": "US sector ETFs", "multi_asset": "Multi-asset ETFs"}


def _sources() -> list[Any]:
    def part(name: str) -> dict[str, Any]:
        return {"id": {"tickers": "yahoo", "part": name}, "size": "xs"}

    lists = [{"value": name, "label": _LISTS.get(name, name)} for name in portdep.ticker_lists()]
    tickers = [
        dmc.TextInput(
            label="Yahoo tickers", placeholder="AAPL MSFT 7203.T", w="100%", **part("text")
        ),
        dmc.Select(label="Or a list", data=lists, clearable=True, w=150, **part("list")),
        dmc.TextInput(label="Convert to", placeholder="USD", w=70, **part("currency")),
        dmc.Button("Download", **part("button")),
    ]
    invitation = f"Drop prices or returns: CSV, Excel or Parquet, up to {MAX_UPLOAD_BYTES >> 20} MB"
    zones = [
        drop_zone("source", invitation),
        html.Div(tickers, className="controls"),
        drop_zone("sectors", "Drop a file of sectors"),
    ]
    return [html.Div(zones, className="sources")]


def _load(workspace: Workspace) -> list[Any]:
    """Read what was sent. Only if that works does it become the data in use."""
    cleared = dict.fromkeys(["data", "read", "source", "edits", "benchmark", "factors", *FILES], "")
    reset = html.Footer(parts.link("Reset", **cleared))
    key = workspace.text("source")
    if not key:
        return [parts.notes(["The options above correct how an uploaded file is read."]), reset]
    overrides = {name: workspace.text(name) for name in READING if workspace.text(name)}
    with recording(set(), alone=True):  # This is not the study in use, whose choices do not matter.
        sent = workspace.uploaded(key, overrides).replace(start=None, end=None, frequency=None)
        _ = sent.native
        notes = sent.history.notes
    in_use = {"data": key, "read": json.dumps(overrides) if overrides else ""}
    return [*map(parts.finding, notes), dcc.Store({"redirect": "data"}, data=in_use), reset]


VIEW = View(
    "data",
    "Data",
    [
        Panel("load", "Bring your own data", _load, controls=READING, extras=_sources),
        Panel("in-use", "The data in use", showing(sections.about_data), has_data_notes=True),
    ],
    controls=("clean",),
)
