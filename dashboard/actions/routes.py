"""The routes by which a page asks for an action, and hears back."""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from flask import Flask, abort, request

from portdep import PortdepError
from portdep.study.inputs import Upload

from ..access import visitor
from ..desk import Notice
from ..site import Site
from ..store import KEY
from . import book, files, studies, tickers
from .asking import Request

Action = Callable[[Request], Notice]

_PATIENCE = 0.5  # Seconds to wait for a slow action before the page is told to show progress.

_SLOW: list[Action] = [
    files.add_files,
    files.retry_file,
    files.correct_file,
    files.remove_file,
    tickers.add_tickers,
    tickers.price_holdings,
    tickers.remove_ticker,
]
_QUICK: list[Action] = [
    files.refuse,
    files.forget_file,
    book.set_weight,
    book.clear_weights,
    book.try_trade,
    book.try_allocation,
    book.undo,
    book.start_again,
    book.keep_weights,
    studies.rename_study,
    studies.delete_study,
]


def _posted(site: Site) -> Request:
    try:
        settings = dict(json.loads(request.form["settings"]))
        arguments = dict(json.loads(request.form["arguments"]))
    except (ValueError, TypeError):
        abort(400)
    key = request.form["work"]
    if not KEY.fullmatch(key):
        abort(400)
    sent = request.files.getlist("file")
    uploads = [Upload.of(file.filename or "data", file.read()) for file in sent]
    return Request(site.workspace(settings), key, arguments, uploads)


def register(server: Flask, site: Site) -> None:
    """Add the routes. Each gives the browser's status."""
    actions = {action.__name__: action for action in _SLOW + _QUICK}

    @server.get("/status")
    def status() -> dict[str, Any]:
        owner = visitor()
        keys = [entry.key for entry in site.store.entries(owner)]
        return site.desks[owner].status() | {"boot": site.boot, "studies": keys}

    @server.post("/act/<name>")
    def act(name: str) -> dict[str, Any]:
        asked = _posted(site)
        desk = asked.page.desk
        if name == "cancel":
            desk.cancel()
        elif name == "dismiss":
            desk.dismiss()
        elif name == "keep_settings":
            with suppress(PortdepError):  # The page shows what is wrong with them.
                studies.keep_settings(asked)
        elif name not in actions:
            abort(404)
        elif actions[name] in _SLOW:
            desk.dismiss()
            desk.start(partial(actions[name], asked), asked.key).join(_PATIENCE)
        else:
            desk.dismiss()
            desk.run(partial(actions[name], asked), asked.key)
        return status()
