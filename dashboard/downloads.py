"""Tables as CSV, the weights, the report and whole studies, each under a name that says which."""

import re
import shutil
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from flask import Flask, Response, abort, request, send_file

from portdep import InputError, PortdepError
from portdep._core.text import day
from portdep.io.saving import to_csv
from portdep.sections.blocks import Table
from portdep.study.file import FILE_NAME
from portdep.study.recording import recording
from portdep.study.saving import write_spec

from .actions.book import current_weights, weights_file
from .controls import SETTINGS
from .panels import View
from .site import Site
from .store import NOT_HERE
from .views.report import report_of
from .wording import in_page_words
from .workspace import Card, Workspace

_LONGEST_NAME = 150


def _file(content: bytes, words: Sequence[str], ending: str) -> Response:
    slugs = [re.sub(r"[^\w.]+", "-", word).strip("-.") for word in words]
    name = "_".join(filter(None, slugs))[:_LONGEST_NAME] + ending
    return send_file(BytesIO(content), as_attachment=True, download_name=name, max_age=0)


def _name(site: Site, page: Workspace, title: str, names_read: set[str]) -> list[str]:
    """The study, the title, the settings that it read and that are unusual, and the dates."""
    words = [page.work.name or "portdep", title.lower()]
    if page.work.trial is not None and "weights" in names_read:
        words.append("trial")
    for name, setting in SETTINGS.items():
        is_read = setting.choice in names_read or page.has_read(name, names_read)
        is_said = name in ("work", "start", "end")
        if is_read and not is_said and page.settings[name] != site.defaults[name]:
            words.append(f"{name}-{page.settings[name]}")
    dates = page.study.native.returns.index
    return [*words, day(dates[0]), day(dates[-1])]


def _zipped(page: Workspace, key: str) -> Response:
    """A study file with its uploads, for the command line or another machine."""
    work = page.store.get(page.owner, key)
    if work is None:
        raise InputError(NOT_HERE)
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "study")
        spec = page.store.portable(page.owner, work.as_left()).spec
        write_spec(spec, folder / FILE_NAME, overwrite=False)
        if work.trial:
            trial = weights_file(page.trial_weights(work))
            (folder / "trial-weights.csv").write_text(trial, encoding="utf-8")
        archive = shutil.make_archive(str(folder), "zip", folder)
        return _file(Path(archive).read_bytes(), [work.name], ".zip")


def register(server: Flask, views: Sequence[View], site: Site) -> None:
    """Add the routes."""
    panels = {panel.name: panel for view in views for panel in view.panels}

    @server.get("/download/<name>/<int:place>")
    def table(name: str, place: int) -> Response:
        page = site.workspace(request.args)
        with recording(set()) as names_read:
            card = panels[name].content(page) if name in panels else None
        blocks = card.section.blocks if isinstance(card, Card) else []
        block = blocks[place] if place < len(blocks) else None
        if not isinstance(block, Table):
            abort(404)
        panel = panels[name]
        title = f"{panel.title} {block.title}" if panel.names_downloads else block.title
        words = _name(site, page, title, names_read)
        return _file(to_csv(block.frame).encode(), words, ".csv")

    @server.get("/download/weights")
    def weights() -> Response:
        page = site.workspace(request.args)
        title = "weights" if page.work.trial is None else f"trial weights {len(page.work.edits)}"
        content = weights_file(current_weights(page, page.work)).encode()
        return _file(content, [page.work.name or "portdep", title], ".csv")

    @server.get("/download/report")
    def report() -> Response:
        page = site.workspace(request.args)
        with recording(set()) as names_read:
            text = report_of(page)
        return _file(text.encode(), _name(site, page, "report", names_read), ".html")

    @server.get("/download/study")
    def study() -> Response:
        page = site.workspace(request.args)
        return _zipped(page, page.settings["work"])

    @server.errorhandler(PortdepError)
    def refuse(error: PortdepError) -> Response:
        return Response(in_page_words(str(error)), 400, mimetype="text/plain")
