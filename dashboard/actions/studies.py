"""Rename and delete saved studies, and keep their settings."""

from dataclasses import replace

from portdep import InputError

from ..desk import Notice
from ..store import NOT_HERE
from .asking import Request

_LONGEST_NAME = 120


def rename_study(request: Request) -> Notice:
    """Any of the browser's studies."""
    name = " ".join(request.text("name").split())
    if not 0 < len(name) <= _LONGEST_NAME:
        raise InputError(f"A name has from 1 to {_LONGEST_NAME} characters.")
    store = request.page.store
    with store.lock:
        work = store.get(request.page.owner, request.text("study"))
        if work is None:
            raise InputError(NOT_HERE)
        store.save(request.page.owner, replace(work, name=name))
    return Notice(f"Renamed to “{name}”.")


def delete_study(request: Request) -> Notice:
    """Any of the browser's studies, with its uploads. A page that showed it starts afresh."""
    key = request.text("study")
    request.page.store.delete(request.page.owner, key)
    if request.page.base.shelf:  # Its results are among those on disk.
        request.page.base.shelf.clear()
    return Notice("Deleted the study.", go={"work": ""} if key == request.key else {})


def keep_settings(request: Request) -> None:
    """Write the page's period, measure and so on into its study, if it has one."""
    page = request.page
    with page.store.lock:
        saved = page.store.get(page.owner, request.key)
        if saved is not None and saved.as_left().spec != request.now().work.spec:
            request.save(lambda work: work)
