"""Results go to standard output. Notices and progress go to standard error."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields
from importlib.metadata import version
from pathlib import Path
from time import monotonic
from typing import BinaryIO

import click
import pandas as pd

import portdep
from portdep._core.parallel import watch
from portdep._core.results import Result
from portdep._core.text import day, printable
from portdep.cli.answer import Answer
from portdep.data.notes import notes_of
from portdep.io.saving import has_labels, to_bytes
from portdep.study.saving import settings_of
from portdep.study.study import Study

_PATIENCE = 0.3  # Seconds of work before a progress bar is worth its flicker.
_TABLE_FORMS = (".csv", ".gz", ".xlsx", ".parquet")
_PROPERTIES = [
    "summary",
    "n_groups",
    "n_clusters",
    "torsion_bets",
    "principal_bets",
    "held",
    "miss",
]


def notify(notes: Iterable[str]) -> None:
    """Print notices."""
    for note in notes:
        click.echo(printable(note), err=True)


@contextmanager
def progress_bar() -> Iterator[None]:
    """Draw the progress of long work, when there is a terminal to draw on."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = bar.add_task("")
    began = monotonic()

    def update(label: str, done: int, total: int) -> None:
        bar.update(task, description=escape(label), completed=done, total=total)
        if monotonic() - began > _PATIENCE:
            bar.start()

    try:
        with watch(update):
            yield
    finally:
        if bar.live.is_started:
            bar.stop()


def read_aloud(study: Study) -> list[str]:
    """Read a study's files, and say how before any long work starts. Gives what was said."""
    with progress_bar():
        notes = study.reading_notes
    notify(notes)
    return notes


def _plain_fields(result: Result) -> dict[str, object]:
    names = [field.name for field in fields(result)] + _PROPERTIES
    values = {name: getattr(result, name, None) for name in names if name != "verdicts"}
    plain: dict[str, object] = {
        name: value
        for name, value in values.items()
        if isinstance(value, str | int | float | list | tuple)
    }
    if isinstance(result, portdep.Diversification):
        plain["whole_period"] = asdict(result.whole_period)
    return plain | {"set_aside": {str(name): why for name, why in result.set_aside.items()}}


def envelope(study: Study, command: str, options: dict[str, object]) -> dict[str, object]:
    """What all JSON output carries, so that a saved answer says what it is an answer to."""
    last_row = None if study.matrix else study.to_returns().index[-1]
    own = {name: str(one) if isinstance(one, Path) else one for name, one in options.items()}
    return {
        "version": version("portdep"),
        "command": command,
        "options": own,
        "settings": settings_of(study.spec),
        "last_date": day(last_row) if isinstance(last_row, pd.Timestamp) else None,
    }


def _as_json(answer: Answer, table: pd.DataFrame | None, notes: list[str]) -> str:
    """The table, and the result's plain fields. JSON has no NaN or infinity: both become null."""
    head = _plain_fields(answer.result) if answer.result else {}
    head |= answer.fields | {"notes": notes}
    if answer.text is not None:
        head["text"] = answer.text
    head_text = pd.Series(head).to_json(double_precision=15, date_format="iso")
    if table is None:
        return f"{head_text}\n"
    if isinstance(table.index, pd.DatetimeIndex):
        table = table.set_axis(table.index.map(day))
    table_text = table.to_json(orient="split", double_precision=15, date_format="iso")
    return f'{head_text[:-1]}, "table": {table_text}}}\n'


def _readable(table: pd.DataFrame) -> str:
    shown = table.drop(columns=[name for name in table.columns if str(name).endswith("_se")])
    if shown.empty:
        return ""
    shown = shown.rename(index=lambda label: printable(day(label)), columns=printable)
    shown = shown.map(lambda cell: printable(cell) if isinstance(cell, str) else cell)
    return shown.to_string(float_format="{:.4g}".format, index=has_labels(table)) + "\n"


def _encoded(answer: Answer, notes: list[str], form: str) -> bytes:
    result = answer.result
    table = answer.table
    if result and table is None and answer.text is None:
        table = result.to_frame()
    if form == ".json":
        return _as_json(answer, table, notes).encode()
    if answer.text is not None and (table is None or form.lower() not in _TABLE_FORMS):
        return answer.text.encode()
    assert table is not None
    if form == "terminal" and result:
        return f"\n{printable(result.summary)}\n\n{_readable(table)}".encode()
    return to_bytes(table, form)


def emit(answer: Answer, said: list[str], file: BinaryIO | None, form: str) -> None:
    """Show an answer in the `form` of a file ending, or else readably on a terminal.

    The notes that were `said` already are not printed again.
    """
    result = answer.result
    is_for_reading = answer.table is None or answer.is_finding
    if not form and file is None and sys.stdout.isatty() and is_for_reading:
        form = "terminal"
    own_notes = result.notes if result else notes_of(answer.table)
    notes = list(dict.fromkeys([*said, *own_notes, *answer.notes]))
    notify(note for note in notes if note not in said)
    if result and form != "terminal" and answer.text is None:
        notify([result.summary])
    if file is not None or form == ".json":
        notify(answer.alerts)
    content = _encoded(answer, notes, form)
    if file is None:
        click.echo(content, nl=False)
    else:
        file.write(content)
