"""Bring data in, see how it was read, and keep it."""

from typing import Any

import dash_mantine_components as dmc
from dash import html

from portdep import sections
from portdep.io.download import ticker_list_dates

from .. import parts
from ..access import MAX_UPLOAD_BYTES
from ..controls import select
from ..panels import Panel, View, showing
from ..work import ROLES
from . import sources, studies

_LISTS = {"dow30": "Dow 30", "sector_etfs": "US sector ETFs", "multi_asset": "Multi-asset ETFs"}


def _files() -> list[Any]:
    about = (
        "Drop files anywhere, on any view: prices, returns, a broker's positions or sectors, as "
        f"CSV, Excel or Parquet, up to {MAX_UPLOAD_BYTES >> 20} MB at a time. Or choose one as:"
    )
    buttons = [parts.file_button(title, role) for role, title in ROLES.items()]
    return [html.Div([html.P(about), html.Div(buttons, className="buttons")], className="zone")]


def _tickers() -> list[Any]:
    dates = ticker_list_dates()
    lists = {
        name: f"{title}, as of {dates[name]}" if dates.get(name) else title
        for name, title in _LISTS.items()
    }
    fields = [
        dmc.TextInput(
            name="symbols",
            label="Yahoo tickers",
            placeholder="AAPL MSFT 7203.T",
            size="xs",
            w="100%",
        ),
        select(lists, 200, "None")(name="list", label="Or a list", size="xs"),
        dmc.TextInput(name="currency", label="Convert to", placeholder="USD", size="xs", w=76),
    ]
    return [parts.form(fields, "Download", "add_tickers")]


VIEW = View(
    "data",
    "Data",
    [
        Panel("files", "Add files", lambda _: [], extras=_files, span=7),
        Panel("tickers", "Add tickers", lambda _: [], extras=_tickers, span=5),
        sources.PANEL,
        studies.PANEL,
        Panel(
            "in-use",
            "The data in use",
            showing(sections.about_data),
            has_data_notes=True,
            folds_notes=False,
        ),
    ],
    controls=("clean",),
    turns="files tickers studies",
)
