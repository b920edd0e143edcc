"""The line on every view that says what the data and the book are, and how to bring others."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from dash import html

from portdep import PortdepError
from portdep._core.text import count, day, listing
from portdep.sections.data import describe
from portdep.study.inputs import Location, file_name

from .. import parts
from ..actions.tickers import without_prices
from ..controls import SETTINGS
from ..panels import Panel, View
from ..work import Work
from ..workspace import Workspace
from .studies import opening

_STEPS_NAMED = 3


def _book(work: Work) -> str:
    weights = work.spec.weights
    if weights is None:
        return (
            "All are held equally." if work.trial is None else "The trial began from equal weights."
        )
    return f"The book is {file_name(weights)}." if isinstance(weights, Location) else ""


def _data(workspace: Workspace) -> html.Div:
    work = workspace.work
    is_sample = work.spec.source is None
    try:
        about = f"{describe(workspace.study.data)}."
    except PortdepError:  # The other panels say why.
        about = ""
    name = "Sample data" if is_sample else work.name or "Your data"
    words: list[Any] = [html.B(name), f" {about} {_book(work)}"]
    if is_sample:
        words.append(" Drop your own files anywhere.")
    buttons: list[Any] = [parts.file_button("Add files", className="primary" if is_sample else "")]
    if is_sample:
        buttons.append(parts.link("Type tickers", "button", view="data"))
    return html.Div([html.P(words), *buttons], className="line sample" if is_sample else "line")


def _gaps(workspace: Workspace) -> list[Any]:
    symbols = without_prices(workspace)
    if not symbols:
        return []
    said = f"The figures leave out {listing(symbols, 4)}, for want of prices."
    if workspace.work.spec.source is None:
        said = "Your holdings are being measured on the sample, which is old and has few assets."
    offer = parts.button(f"Get {count(len(symbols), 'ticker')} from Yahoo", "price_holdings")
    return [html.Div([html.P(said), offer], className="line caution")]


def _trial(workspace: Workspace) -> list[Any]:
    work = workspace.work
    if work.trial is None:
        return []
    steps = work.steps[-_STEPS_NAMED:]
    n_earlier = len(work.steps) - len(steps)
    earlier = [count(n_earlier, "earlier change")] if n_earlier else []
    changes = listing([*earlier, *steps])
    text = f" Every figure is after these changes: {changes}."
    with suppress(PortdepError):  # The other panels say why.
        if workspace.rescaling(work) != 1:
            text += " Capital has changed since, and the trial keeps its amounts of money."
    if not work.trial:
        text += " Type the weights of a book under Portfolio."
    said = html.P([html.B("Trial"), text])
    buttons = [parts.button("Undo", "undo"), parts.button("Start again", "start_again")]
    return [html.Div([said, *buttons], className="line caution")]


def _offers(workspace: Workspace, controls: Sequence[str]) -> Any:
    """The assets for a view's lists, and the dates for its calendars."""
    names = [str(asset) for asset in workspace.study.history.assets]
    dates = workspace.study.all_rows.index
    first, last = (day(date)[:10] for date in dates[[0, -1]])
    lists = [{"setting": name} for name in controls if SETTINGS[name].lists_assets]
    properties: list[tuple[Any, dict[str, Any]]] = [(one, {"data": names}) for one in lists]
    if dates.dtype.kind == "M":
        for name in ("start", "end", *{"split"}.intersection(controls)):
            chosen = workspace.settings[name]
            shown = chosen if len(chosen) == len(last) else last
            span = {"minDate": first, "maxDate": last, "defaultDate": shown}
            properties.append(({"calendar": name}, span))
    return parts.fill("context", properties)


def _content(controls: Sequence[str], workspace: Workspace) -> list[Any]:
    try:
        _ = workspace.work
    except PortdepError as error:
        for name in SETTINGS:  # Any of them may be the cause.
            workspace.text(name)
        keys = [entry.key for entry in workspace.store.entries(workspace.owner)]
        key = workspace.text("work")
        usable = opening(workspace, "") | {"work": key if key in keys else ""}
        way_out = parts.link("Clear the link's settings", "button primary", **usable)
        return [html.Div([html.P(str(error)), way_out], className="line caution")]
    lines = [_data(workspace), *_trial(workspace)]
    try:
        return [*lines, *_gaps(workspace), _offers(workspace, controls)]
    except PortdepError:  # The other panels say why.
        return lines


def heading(view: View) -> View:
    """A view with this line first."""
    controls = [*view.controls, *(name for panel in view.panels for name in panel.controls)]
    line = Panel("context", "The data and the book", partial(_content, controls), is_bare=True)
    return replace(view, panels=[line, *view.panels], turns=f"context {view.turns}")
