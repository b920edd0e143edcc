"""A section as Dash components. Users' text only ever becomes text nodes."""

import json
from collections.abc import Iterable, Mapping
from copy import deepcopy
from typing import Any
from urllib.parse import quote, urlencode

import dash_mantine_components as dmc
from dash import dcc, html

from portdep._core.text import count
from portdep.figures import CONFIG
from portdep.sections.blocks import Chart, Section, Table, Tile, Tiles

from . import grids
from .wording import in_page_words

_HINTS = {
    "map": " Click a cell for its pair, or a branch to focus on it.",
    "time": " Click a regime to see the change that began it.",
}
_TILE_VIEWS = {"regime": "time"}  # Where a tile leads. All others lead to the portfolio.
_FEWEST_SEARCHED = 8  # Rows. Fewer can be read at a glance.


def _commanding(command: Mapping[str, Any]) -> dict[str, Any]:
    return {"data-command": json.dumps(command)}


def link(text: Any, className: str = "", show: str = "", **changes: str) -> html.A:
    """A link that changes some settings and keeps the rest, then scrolls to the panel to `show`."""
    command = _commanding({"go": changes, "show": show})
    return html.A(text, href="?" + urlencode(changes), className=className, **command)


def button(
    text: str, action: str, className: str = "", *, ask: str = "", **arguments: str
) -> html.Button:
    """A button for one of the actions. With `ask`, that question must be answered first."""
    command = _commanding({"act": action, "with": arguments, "ask": ask})
    return html.Button(text, type="button", className=f"button {className}", **command)


def file_button(text: str, role: str = "", className: str = "") -> html.Button:
    """A button that asks for files. With no role, each is whatever it can be read as."""
    command = _commanding({"choose": role})
    return html.Button(text, type="button", className=f"button {className}", **command)


def form(fields: list[Any], text: str, action: str, **arguments: str) -> html.Form:
    """Named fields, which become further arguments of an action."""
    submit = html.Button(text, type="submit", className="button primary")
    command: dict[str, Any] = {"data-submit": json.dumps({"act": action, "with": arguments})}
    return html.Form([*fields, submit], className="controls", **command)


def fill(name: str, properties: list[tuple[Any, dict[str, Any]]]) -> dcc.Store:
    """Properties for components that outlast a panel's content, and so keep their focus."""
    return dcc.Store({"fill": name}, data=properties)


def download(text: str, path: str, settings: Mapping[str, str], className: str = "") -> html.A:
    """A link to a file. Its address holds the settings, so it works after a reload."""
    query = urlencode({name: value for name, value in settings.items() if name != "boot"})
    return html.A(text, href=f"/download/{path}?{query}", download="", className=className)


def finding(sentence: str) -> html.P:
    """The answer, in the library's words."""
    return html.P(in_page_words(sentence), className="finding")


def notes(sentences: Iterable[str]) -> html.Ul:
    """What was set aside, and other cautions."""
    return html.Ul([html.Li(in_page_words(sentence)) for sentence in sentences], className="notes")


def _tile(tile: Tile) -> Any:
    figure: list[Any] = [html.Strong(tile.value)]
    if tile.sparkline:
        figure.append(html.Img(src=f"data:image/svg+xml,{quote(tile.sparkline)}", alt=""))
    body = [html.H3(tile.label), html.Div(figure), html.P(tile.detail)]
    show = "active" if tile.name == "tracking_error" else ""
    target = link(body, f"tile {tile.name}", show, view=_TILE_VIEWS.get(tile.name, "portfolio"))
    return dmc.Tooltip(
        target,
        label=tile.meaning,
        multiline=True,
        w=280,
        position="bottom",
        events={"hover": True, "focus": True, "touch": False},
        boxWrapperProps={"w": "auto", "className": "tile-frame"},
    )


def _chart(block: Chart, panel: str, place: int) -> html.Figure:
    config: Any = deepcopy(CONFIG)
    config["toImageButtonOptions"]["filename"] = f"portdep-{panel}-{place + 1}"
    options: dict[str, Any] = {"config": config, "style": {"height": block.figure.layout.height}}
    if block.kind:
        options["id"] = {"graph": block.kind, "panel": panel}
    graph = dcc.Graph(figure=block.figure, **options)
    caption = html.Figcaption(block.caption + _HINTS.get(block.kind, ""))
    return html.Figure([graph, caption], className="half" if block.half else "")


def search_box(title: str, grid: str) -> Any:
    """It filters the grid of that id."""
    label: dict[str, Any] = {"aria-label": f"Search {title}", "data-filters": grid}
    return dmc.TextInput(placeholder="Search", size="xs", w=110, className="search", **label)


def _table(block: Table, name: str, file: html.A) -> html.Div:
    n_rows = len(block.frame)
    header: list[Any] = [html.H3(block.title)]
    if n_rows >= _FEWEST_SEARCHED:
        extent = count(n_rows, "row")
        if n_rows > grids.MOST_ROWS:
            extent = f"the first {grids.MOST_ROWS:,} of {extent}"
        header += [html.Small(extent), search_box(block.title, name)]
    grid = grids.grid(block, name)
    return html.Div(
        [html.Header([*header, file]), grid],
        style=grids.widths(grid),
        className="table",
    )


def blocks(content: Section, panel: str, settings: Mapping[str, str]) -> list[Any]:
    """A section's tiles, figures and tables."""
    shown: list[Any] = []
    for place, block in enumerate(content.blocks):
        if isinstance(block, Tiles):
            shown.append(html.Div([_tile(tile) for tile in block.tiles], className="tiles"))
        elif isinstance(block, Chart):
            shown.append(_chart(block, panel, place))
        elif block.most and len(block.frame):
            file = download("CSV", f"{panel}/{place}", settings, "download")
            shown.append(_table(block, f"{panel}-grid-{place}", file))
    return [html.Div(shown, className="blocks")]


def section(
    content: Section, panel: str, settings: Mapping[str, str], script: str, folds_notes: bool
) -> list[Any]:
    """The finding, its figures and tables, its notes, its other downloads and its Python."""
    footer: list[Any] = [
        download(f"{block.title} (CSV)", f"{panel}/{place}", settings)
        for place, block in enumerate(content.blocks)
        if isinstance(block, Table) and not block.most
    ]
    cautions = content.notes
    if folds_notes and cautions:
        footer.append(html.Details([html.Summary(count(len(cautions), "note")), notes(cautions)]))
        cautions = []
    footer.append(html.Details([html.Summary("Python"), html.Pre(script, tabIndex=0)]))
    return [
        finding(content.finding),
        *blocks(content, panel, settings),
        notes(cautions),
        html.Footer(footer),
    ]
