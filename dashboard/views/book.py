"""The grid of weights, in which a book is edited."""

from typing import Any

import dash_ag_grid
from dash import html

from portdep.data.notes import notes_of

from .. import grids, parts
from ..actions.book import current_weights
from ..panels import Panel
from ..workspace import Workspace, editable_weights

_GRID = "weights-grid"
_PERCENT = {
    "flex": 1,
    "minWidth": 76,
    "cellClass": "ag-right-aligned-cell",
    "headerClass": ["explained", "ag-right-aligned-header"],
    "valueFormatter": {"function": "percent(params.value)"},
}
_COLUMNS = [
    {"field": "asset", "headerName": "Asset", "flex": 2, "tooltipField": "asset"},
    _PERCENT
    | {
        "field": "given",
        "headerName": "Book, %",
        "headerTooltip": "Percent of capital, as it was given.",
    },
    _PERCENT
    | {
        "field": "weight",
        "headerName": "Trial, %",
        "headerTooltip": (
            "Click a weight, or press Enter on it, to try another. Negative is short, and what "
            "is not invested is cash."
        ),
        "editable": True,
        "cellClass": "ag-right-aligned-cell editable",
        "cellClassRules": {"changed": "params.data.given != params.data.weight"},
    },
]
# An edit goes to the server as text, and the grid shows only what comes back.
_OPTIONS = {
    "readOnlyEdit": True,
    "singleClickEdit": True,
    "stopEditingWhenCellsLoseFocus": True,
    "enterNavigatesVerticallyAfterEdit": True,
    "enableCellTextSelection": False,
}
_DECIMALS = 4


def _grid() -> list[Any]:
    grid = dash_ag_grid.AgGrid(
        id=_GRID,
        rowData=[],
        getRowId="params.data.asset",
        columnDefs=_COLUMNS,
        defaultColDef={"cellDataType": False},
        dashGridOptions=grids.OPTIONS | _OPTIONS,
        eventListeners={"cellEditRequest": ["setWeight(params)"]},
        style={"height": 14.5 * grids.ROW_HEIGHT},
    )
    header = [parts.file_button("Holdings file", "weights"), parts.search_box("the weights", _GRID)]
    return [html.Div([html.Header(header), grid], className="table")]


def _content(workspace: Workspace) -> list[Any]:
    work = workspace.work
    tried = 100 * current_weights(workspace, work)
    given = 100 * editable_weights(workspace.unedited)
    table = given.to_frame("given").join(tried.rename("weight"), how="outer").fillna(0)
    # The order is the book's, so no row moves while it is being edited.
    table = table.sort_values("given", key=abs, ascending=False, kind="stable").round(_DECIMALS)
    rows = table.reset_index(names="asset").to_dict("records")

    buttons: list[Any] = []
    if work.edits:
        buttons.append(parts.button("Undo", "undo"))
    if work.trial is not None:
        buttons.append(parts.button("Start again", "start_again"))
    if work.trial and work.spec.weights is None:
        buttons.append(parts.button("Make this the book", "keep_weights"))
    buttons.append(parts.button("Set all to zero", "clear_weights"))
    buttons.append(parts.download("Download the weights", "weights", workspace.settings, "button"))
    totals = f"The weights add up to {tried.sum():.1f}% of capital."
    return [
        parts.fill("weights", [(_GRID, {"rowData": rows})]),
        html.Div(buttons, className="buttons"),
        parts.notes([totals, *notes_of(workspace.unedited.holdings)]),
    ]


PANEL = Panel("weights", "Weights", _content, extras=_grid, span=4)
