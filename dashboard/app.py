"""The application factory."""

from pathlib import Path

import dash_mantine_components as dmc
import pandas as pd
from dash import ALL, ClientsideFunction, Dash, Input, Output, State, dcc, html

from portdep.prices.checks import as_returns

from . import panels
from .cache import Cache
from .controls import SETTINGS
from .study import Study
from .views import overview

_CACHE_BYTES = 2**30


def create_app(returns: pd.DataFrame) -> Dash:
    """A dashboard on these returns. It answers only requests that are addressed to this machine."""
    data, cache = as_returns(returns), Cache(_CACHE_BYTES)
    app = Dash(
        __name__,
        title="portdep",
        update_title="",
        assets_folder=str(Path(__file__).with_name("assets")),
        enable_mcp=False,
    )
    app.server.config["TRUSTED_HOSTS"] = ["127.0.0.1", "localhost"]
    app.layout = dmc.MantineProvider(
        [
            dcc.Location(id="url", refresh=False),
            dcc.Store(id="defaults", data={name: setting.default for name, setting in SETTINGS.items()}),
            html.Div([html.H1("portdep"), *(setting.control() for setting in SETTINGS.values())], className="toolbar"),
            html.Main([panel.frame() for panel in overview.PANELS]),
        ]
    )
    app.clientside_callback(
        ClientsideFunction("portdep", "synchronise"),
        Output("url", "search"),
        Output({"setting": ALL}, "value"),
        Input("url", "search"),
        Input({"setting": ALL}, "value"),
        State("defaults", "data"),
    )
    panels.register(app, {panel.name: panel for panel in overview.PANELS}, lambda chosen: Study(data, chosen, cache))
    return app
