"""A page asks for all of its panels in one poll, and gets each as soon as it is made."""

from collections.abc import Sequence
from typing import Any

from dash import ALL, ClientsideFunction, Dash, Input, Output, State, ctx, dcc, no_update
from dash.exceptions import PreventUpdate
from flask import Flask, request

from .access import visitor
from .jobs import Job, Queues, Status
from .panels import Rendering, View, view_named
from .site import Site

_PATIENCE = 0.6  # Seconds to wait for any result before the page is told of the progress instead.
_LINGER = 0.1  # Seconds to wait for all, so that quick panels arrive together.
_PAUSE = 20  # Milliseconds between an answer and the next poll.

# What an answer can change in a card: each part, with its property.
_PARTS = {
    "card": "className",
    "content": "children",
    "stamp": "data",
    "error": "children",
    "label": "children",
    "bar": "value",
}
_RUNNING = "panel running"
_READY = {"card": "panel ready", "error": None}


def poller() -> list[Any]:
    """What a view needs beside its panels."""
    return [dcc.Store("request"), dcc.Interval(id="poll", interval=_PAUSE, max_intervals=0)]


def _changes(job: Job | None, wanted: Rendering) -> dict[str, Any]:
    """What a card should show of its job."""
    waiting = {"card": _RUNNING, "error": None}
    if job is None or job.status == Status.QUEUED:
        return waiting | {"label": "Waiting its turn", "bar": 0}
    if job.status == Status.RUNNING:
        label, done, total = job.progress
        return waiting | {"label": label, "bar": 100 * done / total if total else 100}
    if job.status != Status.DONE:
        state = "failed" if job.status == Status.FAILED else "stopped"
        return {"card": f"panel {state}", "error": job.error}
    content, stamp = job.result
    if not wanted.workspace.matches(stamp):  # It went on to read a setting that has changed.
        return waiting
    return _READY | {"content": content, "stamp": stamp}


def _every(part: str) -> dict[str, Any]:
    return {"panel": ALL, "part": part}


def register(app: Dash, views: Sequence[View], site: Site) -> None:
    """Connect the panels to the URL and to their page's queue."""
    queues = Queues()
    server: Flask = app.server
    app.clientside_callback(
        ClientsideFunction("portdep", "request"),
        Output("request", "data"),
        Input("url", "search"),
        Input("revision", "data"),
        State("request", "data"),
        State("defaults", "data"),
    )
    outputs: dict[str, Any] = {part: Output(_every(part), name) for part, name in _PARTS.items()}
    outputs["poll"] = Output("poll", "max_intervals")
    inputs = {
        "asked": Input("request", "data"),
        "polls": Input("poll", "n_intervals"),
        "buttons": [Input(_every(part), "n_clicks") for part in ("cancel", "retry")],
        "shown": {part: State(_every(part), _PARTS[part]) for part in _PARTS if part != "content"},
    }

    @server.post("/act/leave")
    def leave() -> dict[str, Any]:
        """Stop the work of a page that is being closed."""
        queues.of((visitor(), request.form["page"])).clear()
        return {}

    @app.callback(output=outputs, inputs=inputs)
    def update(
        asked: dict[str, Any], polls: int | None, buttons: Any, shown: dict[str, list[Any]]
    ) -> dict[str, Any]:
        workspace = site.workspace(asked["settings"])
        view = view_named(views, workspace.settings["view"])
        names = [card["id"]["panel"] for card in ctx.outputs_grouping["card"]]
        if names != [panel.name for panel in view.panels]:  # The page is between two views.
            raise PreventUpdate
        stamps = dict(zip(names, shown["stamp"], strict=True))
        wanted = {
            panel.name: Rendering(panel, workspace)
            for panel in view.in_turn()
            if not workspace.matches(stamps[panel.name])
        }
        pressed = [one for one in ctx.triggered_prop_ids.values() if isinstance(one, dict)]
        queue = queues.of((workspace.owner, str(asked["page"])))
        for button in pressed:
            if button["part"] == "retry":
                queue.forget(button["panel"])
        if not queue.update(int(asked["serial"]), wanted):
            raise PreventUpdate
        for button in pressed:
            if button["part"] == "cancel":
                queue.cancel(button["panel"])

        # A panel that stands is confirmed at once, so that it never looks stale for long.
        running = [
            name for name, card in zip(names, shown["card"], strict=True) if card == _RUNNING
        ]
        has_news = pressed or not set(running) <= set(wanted)
        queue.wait(running, _LINGER, all)
        jobs = queue.wait(running, 0 if has_news else _PATIENCE, any)
        cards = [
            _changes(jobs.get(name), wanted[name]) if name in wanted else _READY for name in names
        ]
        answer: dict[str, Any] = {
            part: [card.get(part, no_update) for card in cards] for part in _PARTS
        }
        for part, values in shown.items():  # The page draws again whatever it is sent.
            pairs = zip(answer[part], values, strict=True)
            answer[part] = [no_update if new == old else new for new, old in pairs]
        # Only this answer allows the next poll, so none overtakes it.
        is_running = any(card["card"] == _RUNNING for card in cards)
        return answer | {"poll": (polls or 0) + 1 if is_running else 0}
