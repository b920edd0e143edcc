"""The frame around the views: navigation, notices, the toolbar, and their link to the URL."""

import secrets
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

import dash_mantine_components as dmc
from dash import ALL, ClientsideFunction, Dash, Input, Output, State, dcc, html
from flask import Flask, redirect, request
from werkzeug.wrappers import Response

from portdep import PortdepError

from . import parts
from .access import MAX_FILES, MAX_UPLOAD_BYTES
from .controls import SETTINGS
from .filling import poller
from .panels import View, view_named
from .site import Site

_PRESETS = {"YTD": "ytd", "1Y": "1y", "3Y": "3y", "5Y": "5y", "10Y": "10y", "All": ""}


def layout(views: Sequence[View], defaults: Mapping[str, str]) -> Any:
    """The page, with no view in it yet. actions.js fills the notices."""
    links = [parts.link(view.title, f"to-{view.name}", view=view.name) for view in views]
    theme = html.Button("Light / dark", id="theme", className="quiet")
    limits: dict[str, Any] = {"data-bytes": MAX_UPLOAD_BYTES, "data-files": MAX_FILES}
    return dmc.MantineProvider(
        [
            dcc.Location(id="url", refresh=False),
            dcc.Store("defaults", data=dict(defaults)),
            *(dcc.Store(name) for name in ("revision", "filled", "frame")),
            html.Nav([html.H1("portdep"), *links, theme]),
            html.Div(id="view"),
            html.Div(dcc.Graph(), hidden=True),  # plotly then loads while the server computes.
            html.Div(id="notices", role="status"),
            html.Div("Drop prices, holdings or sectors", id="drop", **limits),
        ],
        id="provider",
        theme={
            "fontFamily": "Inter, system-ui, -apple-system, 'Segoe UI', sans-serif",
            "defaultRadius": "sm",
        },
    )


def _page(view: View, settings: Mapping[str, str]) -> html.Div:
    def controls(*names: str) -> list[Any]:
        return [SETTINGS[name].control(settings[name]) for name in names]

    presets = [parts.link(text, start=start, end="") for text, start in _PRESETS.items()]
    label: dict[str, Any] = {"aria-label": "Period"}
    period = [
        html.Div(presets, className="presets", role="group", **label),
        *controls("start", "end", "frequency"),
    ]
    tools = [*period, html.Span(className="gap"), *controls(*view.controls)]
    cards = [panel.frame(controls(*panel.controls)) for panel in view.panels]
    toolbar = html.Div(tools, className="toolbar")
    # A view can be built twice running, as by a quick Back. Under the same key, its empty cards
    # would keep their stamps, and pass for current.
    key = secrets.token_hex(8)
    return html.Div([toolbar, html.Main(cards, className=view.name), *poller()], key=key)


def register(app: Dash, views: Sequence[View], site: Site) -> None:
    """Keep the view, the theme and the controls in step with the URL."""
    url = Input("url", "search")
    defaults = State("defaults", "data")

    def in_browser(function: str, *dependencies: Any) -> None:
        app.clientside_callback(ClientsideFunction("portdep", function), *dependencies)

    in_browser(
        "frame",
        Output("frame", "data"),
        Output("provider", "forceColorScheme"),
        url,
        State("frame", "data"),
        defaults,
    )
    built = Input("view", "children")  # A setting can change while its view is being built.
    in_browser("showSettings", url, built, State({"setting": ALL}, "value"), defaults)
    in_browser("takeSetting", Input({"setting": ALL}, "value"), defaults)
    in_browser("takeDate", Input({"calendar": ALL}, "value"))
    # Dash calls back on a newly added component only if the callback has an output.
    in_browser("fill", Output("filled", "data"), Input({"fill": ALL}, "data"))
    in_browser("clicked", Input({"graph": ALL, "panel": ALL}, "clickData"))
    in_browser("zoomed", Input({"graph": "map", "panel": ALL}, "relayoutData"))

    @app.callback(Output("view", "children"), Input("frame", "data"))
    def show(frame: dict[str, Any]) -> html.Div:
        settings = site.workspace(frame["settings"]).settings
        return _page(view_named(views, settings["view"]), settings)

    server: Flask = app.server

    @server.before_request
    def resume() -> Response | None:
        """The bare address opens the study that this browser was last at work on."""
        key = site.latest() if request.path == "/" and not request.args else None
        with suppress(PortdepError):  # The list under Data says what is wrong with it.
            return redirect("/?" + urlencode(site.settings_for(key))) if key else None
        return None
