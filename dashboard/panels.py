"""A panel is a card that a job fills. It shows progress, can be cancelled, and keeps its last good content."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import dash_mantine_components as dmc
from dash import MATCH, ClientsideFunction, Dash, Input, Output, State, ctx, dcc, html, no_update

from .controls import SETTINGS
from .jobs import Job, Jobs
from .study import Study

_PATIENCE = 0.6  # Seconds to wait for a result before the page is told to show progress instead.


@dataclass(frozen=True)
class Panel:
    """A card on a view. It is made again only when one of its `settings` changes."""

    name: str
    title: str
    settings: tuple[str, ...]
    render: Callable[[Study], list[Any]]

    def frame(self) -> html.Section:
        """The empty card."""

        def part(role: str) -> dict[str, str]:
            return {"panel": self.name, "part": role}

        work = [
            html.Span(id=part("label")),
            dmc.Progress(id=part("bar"), value=0, w=140, size="sm", animated=True),
            dmc.Button("Cancel", id=part("cancel"), size="compact-xs", variant="default"),
        ]
        retry = dmc.Button("Run again", id=part("retry"), size="compact-xs", variant="default", className="retry")
        return html.Section(
            [
                html.Header([html.H2(self.title), html.Div(work, className="work"), retry]),
                html.Div(id=part("error"), className="error", role="alert"),
                html.Div(id=part("content"), className="content"),
                dcc.Store(part("needs"), data={name: SETTINGS[name].default for name in self.settings}),
                dcc.Store(part("request")),
                dcc.Interval(id=part("poll"), interval=50, max_intervals=0),
            ],
            id=part("card"),
            className="panel running",
        )


def _part(role: str) -> dict[str, Any]:
    return {"panel": MATCH, "part": role}


def _status(job: Job, polls: int) -> dict[str, Any]:
    """What changes in the card. The next poll is allowed only by this answer, so polls never overtake it."""
    if not job.finished.wait(_PATIENCE):
        label, done, total = job.progress
        return {"state": "running", "label": label, "bar": 100 * done / total if total else 100, "poll": polls + 1}
    if job.cancel.is_set():
        return {"state": "stopped", "error": "Cancelled."}
    return {"state": "failed", "error": job.error} if job.error else {"state": "ready", "content": job.result}


def register(app: Dash, panels: Mapping[str, Panel], study: Callable[[Mapping[str, str]], Study]) -> None:
    """Connect every panel to the URL and to its jobs."""
    jobs = Jobs()
    app.clientside_callback(
        ClientsideFunction("portdep", "request"),
        Output(_part("request"), "data"),
        Input("url", "search"),
        State(_part("needs"), "data"),
        State(_part("request"), "data"),
    )
    outputs = {
        "state": Output(_part("card"), "className"),
        "content": Output(_part("content"), "children"),
        "error": Output(_part("error"), "children"),
        "label": Output(_part("label"), "children"),
        "bar": Output(_part("bar"), "value"),
        "poll": Output(_part("poll"), "max_intervals"),
    }
    inputs = [
        Input(_part("request"), "data"),
        Input(_part("poll"), "n_intervals"),
        Input(_part("cancel"), "n_clicks"),
        Input(_part("retry"), "n_clicks"),
    ]

    @app.callback(output=outputs, inputs=inputs)
    def update(request: dict[str, Any], polls: int | None, *_: int | None) -> dict[str, Any]:
        panel = panels[ctx.inputs_list[0]["id"]["panel"]]
        slot = str(request["page"]), panel.name
        if ctx.triggered_id and ctx.triggered_id["part"] == "cancel":
            jobs.drop(slot)
            changes: dict[str, Any] = {"state": "stopped", "error": "Cancelled."}
        else:
            chosen = study({name: str(request["settings"][name]) for name in panel.settings})
            job = jobs.current(slot, json.dumps(request), lambda: panel.render(chosen))
            changes = _status(job, polls or 0)
            if changes["state"] != "running":
                jobs.drop(slot, job)
        changes["state"] = f"panel {changes['state']}"
        return dict.fromkeys(outputs, no_update) | {"error": None, "poll": 0} | changes
