"""The application factory."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dash import Dash

from portdep import InputError, Study
from portdep.data.dataset import Returns
from portdep.figures import zoom_script
from portdep.study.shelf import Shelf

from . import access, downloads, filling, shell
from .actions import routes
from .server import PREPARE
from .site import Site
from .store import FolderStore, Store, default_folder
from .views import VIEWS

_CACHE_BYTES = 2**31


def _store_of(store: bool | str | os.PathLike[str]) -> Store:
    if store is False:
        return Store()
    return FolderStore(default_folder() if store is True else Path(store))


def create_app(
    returns: Returns | Study,
    weights: Any = None,
    sectors: Any = None,
    *,
    settings: Mapping[str, str | None] | None = None,
    token: str | None = None,
    store: bool | str | os.PathLike[str] = True,
) -> Dash:
    """Make a dashboard, to pass to `serve`.

    Parameters
    ----------
    returns : DataFrame, Dataset or Study
        What every browser sees until it brings its own. A Study's choices become the defaults.
    weights, sectors : optional
        As for `Study`.
    settings : mapping, optional
        Other defaults for settings in the URL, such as ``{"view": "map"}``.
    token : str, optional
        A secret that a browser must bring once, as ``?token=``. Without one, only this machine is
        served.
    store : bool or path
        Where each browser's uploads and edits are kept: by default in the user's data folder, and
        with False in memory only.

    Returns
    -------
    Dash
    """
    labels = {"weights": weights, "sectors": sectors}
    base = returns if isinstance(returns, Study) else Study(returns)
    base = base.replace(**{name: value for name, value in labels.items() if value is not None})
    if callable(base.spec.measure):
        raise InputError("The dashboard takes a measure by its name, and not a function.")
    # Bad data fails here and not in a browser. What is read now is never evicted, so a file that
    # changes on disk cannot come to differ between two cards.
    _ = base.reading_notes, base.native
    base.memo = base.memo.bounded(_CACHE_BYTES)
    chosen = {name: value for name, value in (settings or {}).items() if value}
    base.shelf = Shelf.usual() if store else None
    site = Site(base, _store_of(store), {"view": VIEWS[0].name} | chosen)

    app = Dash(
        __name__,
        title="portdep",
        update_title="",
        assets_folder=str(Path(__file__).with_name("assets")),
        suppress_callback_exceptions=True,
        enable_mcp=False,
        external_scripts=["/zoom.js"],
    )
    script = (zoom_script(), {"Content-Type": "text/javascript"})
    app.server.add_url_rule("/zoom.js", "zoom", lambda: script)
    app.server.extensions[PREPARE] = site.prepare
    app.layout = shell.layout(VIEWS, site.defaults)
    access.protect(app, token)
    shell.register(app, VIEWS, site)
    filling.register(app, VIEWS, site)
    routes.register(app.server, site)
    downloads.register(app.server, VIEWS, site)
    return app
