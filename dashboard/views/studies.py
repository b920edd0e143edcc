"""The browser's saved studies."""

from typing import Any

import dash_mantine_components as dmc
from dash import html

from portdep import PortdepError
from portdep.study.recording import recording

from .. import parts
from ..controls import SETTINGS, settings_of
from ..panels import Panel
from ..store import Entry
from ..workspace import Workspace


def opening(workspace: Workspace, key: str) -> dict[str, str]:
    """The settings that open a study as it was left. With no key, it is the server's own."""
    work = workspace.store.get(workspace.owner, key) if key else None
    blank = {name: "" for name in SETTINGS if name not in ("view", "theme")}
    with recording(set(), alone=True):  # These are not the choices of the page's own study.
        return blank | settings_of((work or workspace.own).as_left().spec) | {"work": key}


def _entry(workspace: Workspace, entry: Entry) -> html.Li:
    label: dict[str, Any] = {"aria-label": f"Name of {entry.name}"}
    name = dmc.TextInput(name="name", value=entry.name, size="xs", className="grows", **label)
    about = f"Last used {entry.changed:%Y-%m-%d %H:%M}."
    buttons: list[Any] = []
    if entry.key == workspace.text("work"):
        about = "Open now."
    else:
        try:
            buttons.append(parts.link("Open", "button", **opening(workspace, entry.key)))
        except PortdepError as error:
            about = str(error)
    buttons.append(parts.download("Download", "study", {"work": entry.key}, "button"))
    question = f"Delete “{entry.name}”, with its uploads and trial weights?"
    buttons.append(parts.button("Delete", "delete_study", ask=question, study=entry.key))
    return html.Li(
        [
            parts.form([name], "Rename", "rename_study", study=entry.key),
            html.Div([html.P(about), *buttons], className="line"),
        ],
        key=f"{entry.key} {entry.name}",
    )


def _content(workspace: Workspace) -> list[Any]:
    workspace.text("revision")
    entries = workspace.store.entries(workspace.owner)
    said = f"Uploads, tickers and trial weights are kept as you go, {workspace.store.place}."
    shown: list[Any] = [
        parts.notes([said]),
        html.Ul([_entry(workspace, one) for one in entries], className="rows"),
    ]
    if workspace.text("work"):
        shown.append(parts.link("Start a new study", "button", **opening(workspace, "")))
    return shown


PANEL = Panel("studies", "Saved studies", _content, span=5)
