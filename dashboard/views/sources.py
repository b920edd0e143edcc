"""The files and tickers in use, each with its own corrections."""

from typing import Any

import dash_mantine_components as dmc
from dash import html

from portdep import PortdepError
from portdep._core.text import count
from portdep.data.notes import Note, notes_of
from portdep.study.inputs import InMemory, Location, Names, Tickers, file_name, overrides_of

from .. import parts
from ..actions.files import alone, identity, with_own_readings
from ..actions.tickers import symbols_in
from ..controls import select
from ..desk import Refused
from ..panels import Panel
from ..wording import CHOICES, CORRECTIONS, in_page_words
from ..work import ROLES
from ..workspace import Workspace

_OF_SERIES_ONLY = ("values", "layout", "date_order")


def _fields(file: Location, role: str) -> list[Any]:
    chosen = overrides_of(file)
    fields = []
    for name, label in CORRECTIONS.items():
        if role in ("weights", "sectors") and name in _OF_SERIES_ONLY:
            continue
        options = {"name": name, "label": label, "value": chosen.get(name, ""), "size": "xs"}
        if name in CHOICES:
            fields.append(select(CHOICES[name], 160, "Auto")(**options))
        else:
            fields.append(dmc.TextInput(placeholder="Auto", w=110, **options))
    return fields


def _row(name: str, role: str, about: str, buttons: list[Any], *rest: Any) -> html.Li:
    heading = html.P([html.B(name), html.Span(role, className="tag")])
    return html.Li([html.Div([heading, *buttons], className="line"), html.P(about), *rest])


def _refused(refused: Refused) -> html.Li:
    item = identity(refused.file)
    role = select(ROLES, 160, "Auto")(name="role", label="Read as", value=refused.role, size="xs")
    form = parts.form([role, *_fields(refused.file, "")], "Try again", "retry_file", item=item)
    forget = parts.button("Forget", "forget_file", item=item)
    reason = html.Div(in_page_words(refused.reason), className="error")
    return _row(file_name(refused.file), "Not in use", "", [forget], reason, form)


def _reading(workspace: Workspace, role: str, file: Location) -> str:
    """How one file is read, or why it no longer can be."""
    study = alone(workspace.base, role, file)
    try:
        if role == "source":
            notes = [note for note in study.history.notes if not isinstance(note, Note)]
        elif role == "weights":
            notes = notes_of(study.holdings)
        else:
            notes = [note for note in study.reading_notes if file_name(file) in note]
    except PortdepError as error:
        notes = [str(error)]
    return in_page_words(" ".join(notes))


def _file(workspace: Workspace, role: str, file: Location) -> html.Li:
    item = identity(file)
    buttons: list[Any] = [parts.button("Remove", "remove_file", role=role, item=item)]
    forms = []
    if workspace.text("file") == item:
        forms = [
            parts.form(_fields(file, role), "Read again", "correct_file", role=role, item=item)
        ]
    else:
        buttons.insert(0, parts.link("Correct", "button", file=item))
    return _row(file_name(file), ROLES[role], _reading(workspace, role, file), buttons, *forms)


def _tickers(workspace: Workspace, download: Tickers) -> html.Li:
    symbols = symbols_in(workspace.work)
    chips = [parts.button(symbol, "remove_ticker", "chip", symbol=symbol) for symbol in symbols]
    buttons = [parts.button("Update", "add_tickers"), parts.button("Remove all", "remove_ticker")]
    about = f"In {download.currency}. " if download.currency else ""
    about += "Click a ticker to remove it."
    name = f"{count(len(symbols), 'ticker')} from Yahoo"
    return _row(name, ROLES["source"], about, buttons, html.Div(chips, className="buttons"))


def _part(workspace: Workspace, role: str, part: Any) -> html.Li:
    if isinstance(part, Location):
        return _file(workspace, role, part)
    if isinstance(part, Tickers):
        return _tickers(workspace, part)
    name = "A table" if isinstance(part, InMemory) else "A list"
    remove = parts.button("Remove", "remove_file", role=role, item=identity(part))
    return _row(f"{name} that the dashboard was started with", ROLES[role], "", [remove])


def _content(workspace: Workspace) -> list[Any]:
    work = with_own_readings(workspace.work)
    rows = [_refused(refused) for refused in workspace.desk.refused]
    if work.spec.source is None:
        about = "Twenty US stocks, for trying things out. Your own prices will replace it."
        rows.append(_row("The sample", ROLES["source"], about, []))
    for role in ROLES:
        given = [part for part in work.parts(role) if not isinstance(part, Names)]
        rows += [_part(workspace, role, part) for part in given]
    return [html.Ul(rows, className="rows")]


PANEL = Panel("sources", "Files and tickers in use", _content, span=7)
