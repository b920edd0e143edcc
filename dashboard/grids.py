"""A table as a grid that is whole, sorts and searches. Its headers explain themselves."""

import json
from dataclasses import replace
from typing import Any

import dash_ag_grid

from portdep._core.text import day
from portdep.sections.blocks import Table

MOST_ROWS = 20_000  # More would stall a browser. The CSV has them all.

ROW_HEIGHT = 28
_HEADER_HEIGHT = 46  # With two lines.
_FEWEST_IN_VIEW = 8  # Rows. The rest are reached by scrolling.
_MOST_IN_VIEW = 16
_CHARACTER = 7.2  # Pixels, for a digit in the grid's type.
_PADDING = 22
_SORT_ARROW = 16
_LONGEST_UNWRAPPED = 34  # Characters.
_WRAPPED_WIDTH = 170
_MOST_STRETCH = 1.8
_LEAST_WIDTH = 460
_HEADER_WIDTH = 310  # For the title, the search box and the link above a grid.
_SCROLLBAR = 18
_NARROWEST_TEXT = 130
_MOST_WRAPPED_ROWS = 100  # Rows of unequal height scroll badly, so more are cut short instead.

OPTIONS = {
    "rowHeight": ROW_HEIGHT,
    "headerHeight": 30,
    "tooltipShowDelay": 150,
    "enableCellTextSelection": True,
    "ensureDomOrder": True,
    "suppressMovableColumns": True,
    "animateRows": False,
    "suppressContentVisibilityAuto": True,  # Or a grid that is out of view prints blank.
    # Arrows move within a grid, so that Tab need not pass through every cell.
    "tabToNextCell": {"function": "leaveGrid()"},
    "tabToNextHeader": {"function": "leaveGrid()"},
}


def _commands(table: Table) -> list[dict[str, Any]] | None:
    """What choosing each row does: the settings to go to, or an action and its arguments."""
    frame = table.frame.head(table.most)
    if table.pairs:
        pairs = frame.iloc[:, :2].astype(str).to_numpy()
        return [{"go": {"view": "pair", "a": a, "b": b}} for a, b in pairs]
    if table.kind == "changes":
        return [{"go": {"date": day(start)}, "show": "explained"} for start in frame["start"]]
    names = map(str, frame.index)
    if table.kind == "allocations":
        return [_trial("try_allocation", allocation=name) for name in names]
    if table.kind.startswith("trade:"):
        trade = table.kind.removeprefix("trade:")
        return [_trial("try_trade", trade=trade, asset=name) for name in names]
    return None


def _trial(action: str, **arguments: str) -> dict[str, Any]:
    return {"act": action, "with": arguments, "show": "trial"}


def _column(place: int, table: Table, cells: list[str]) -> dict[str, Any]:
    term = table.terms[place]
    longest = max(map(len, cells))
    longest_word = max(map(len, term.heading.split()), default=0)
    width = max(longest * _CHARACTER, longest_word * _CHARACTER + _SORT_ARROW) + _PADDING
    column: dict[str, Any] = {
        "colId": str(place),
        "headerName": term.heading,
        "valueGetter": {"function": f"params.data.keys[{place}]"},
        "valueFormatter": {"function": f"params.data.cells[{place}]"},
        "getQuickFilterText": {"function": f"params.data.cells[{place}]"},
        "minWidth": round(width),
        "flex": round(width),
    }
    classes = []
    if term.meaning:
        column["headerTooltip"] = term.meaning
        classes.append("explained")
    if table.numeric[place]:
        column["cellClass"] = "ag-right-aligned-cell"
        classes.append("ag-right-aligned-header")
    elif longest > _LONGEST_UNWRAPPED:  # Long text must not push the numbers out of view.
        wraps = len(cells) <= _MOST_WRAPPED_ROWS
        column |= {"minWidth": _WRAPPED_WIDTH, "flex": 2 * _WRAPPED_WIDTH}
        column |= {"wrapText": wraps, "autoHeight": wraps}
        column["tooltipValueGetter"] = column["valueFormatter"]
    elif width > _NARROWEST_TEXT:
        column["minWidth"] = _NARROWEST_TEXT
        column["tooltipValueGetter"] = column["valueFormatter"]
    return column | {"headerClass": classes}


def widths(grid: dash_ag_grid.AgGrid) -> dict[str, int]:
    """The style that gives a grid room, without setting its numbers too far from their names."""
    needed = sum(column.get("flex", column["minWidth"]) for column in grid.columnDefs)
    return {
        "flexBasis": max(needed + _SCROLLBAR, _HEADER_WIDTH),
        "maxWidth": int(max(_MOST_STRETCH * needed, _LEAST_WIDTH)),
    }


def grid(table: Table, name: str) -> dash_ag_grid.AgGrid:
    """All of a table's rows. About as many as its `most` are in view at once."""
    in_view = min(max(table.most, _FEWEST_IN_VIEW), _MOST_IN_VIEW)
    table = replace(table, most=MOST_ROWS)
    cells = table.rows
    rows: list[dict[str, Any]] = [
        {"cells": texts, "keys": keys} for texts, keys in zip(cells, table.keys, strict=True)
    ]
    columns = [
        _column(place, table, list(texts)) for place, texts in enumerate(zip(*cells, strict=True))
    ]
    commands = _commands(table)
    if commands:
        for row, command in zip(rows, commands, strict=True):
            row["command"] = json.dumps(command)
        if "act" in commands[0]:
            button = {"colId": "try", "width": 56, "minWidth": 56, "sortable": False}
            columns.append(button | {"cellRenderer": "TryButton", "pinned": "right"})
        else:
            columns[0]["cellRenderer"] = "RowLink"
    fits = len(rows) <= in_view + 2
    return dash_ag_grid.AgGrid(
        id=name,
        rowData=rows,
        columnDefs=columns,
        defaultColDef={"cellDataType": False, "wrapHeaderText": True, "autoHeaderHeight": True},
        dashGridOptions=OPTIONS | {"domLayout": "autoHeight" if fits else "normal"},
        style={"height": None if fits else _HEADER_HEIGHT + (in_view + 0.5) * ROW_HEIGHT},
    )
