"""Serve the dashboard with waitress."""

import logging
import mimetypes
import socket
import sys
import webbrowser
from contextlib import ExitStack
from threading import Thread
from typing import Any

from dash import Dash
from waitress.server import create_server

from portdep._core.errors import InputError, PortdepError

from .access import LOOPBACK, MAX_REQUEST_BYTES

_DEFAULT_PORT = 8050
PREPARE = "portdep.prepare"  # An app's work to do while the browser starts, if it has any.


def set_media_types() -> None:
    """Serve scripts and styles as such, whatever this machine's table of file types says.

    Windows' registry can call them plain text. A browser then refuses them, and the page is blank.
    """
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")


def _bound_socket(host: str, port: int) -> socket.socket:
    """A socket that shares its port with no other server.

    waitress's own would have SO_REUSEADDR. On Unix that only allows a quick restart. On Windows it
    binds a port that is in use, and the browser may then reach another dashboard.
    """
    family, *_ = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)[0]
    option = getattr(socket, "SO_EXCLUSIVEADDRUSE", socket.SO_REUSEADDR)  # Only Windows has it.
    with ExitStack() as on_failure:
        listener = on_failure.enter_context(socket.socket(family, socket.SOCK_STREAM))
        listener.setsockopt(socket.SOL_SOCKET, option, 1)
        listener.bind((host, port))
        listener.listen()
        on_failure.pop_all()
    return listener


def _listen(app: Dash, host: str, port: int | None) -> Any:
    try:
        listener = _bound_socket(host, _DEFAULT_PORT if port is None else port)
    except (OSError, OverflowError, ValueError) as error:
        if port is None:
            return _listen(app, host, 0)
        raise PortdepError(
            f"Cannot listen on {host}, port {port}: {error}. Choose another with --port."
        ) from None
    return create_server(
        app.server, sockets=[listener], threads=64, max_request_body_size=MAX_REQUEST_BYTES
    )


def serve(
    app: Dash, *, host: str = "127.0.0.1", port: int | None = None, browser: bool = True
) -> None:
    """Serve a dashboard until the process is interrupted.

    Parameters
    ----------
    app : Dash
        From `create_app`.
    host : str
        Any address but loopback needs an app with a token.
    port : int, optional
        The default is 8050, or any free port if that is taken.
    browser : bool
        Whether to open a browser.

    Returns
    -------
    None
    """
    has_token = app.server.config["TRUSTED_HOSTS"] is None
    if host not in LOOPBACK and not has_token:
        raise InputError(
            f"Others could reach {host}, so it needs a secret. Set PORTDEP_TOKEN, or pass --token."
        )
    set_media_types()
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server = _listen(app, "127.0.0.1" if host in LOOPBACK else host, port)
    url = f"http://{server.effective_host}:{server.effective_port}/"
    query = "?token=YOUR_TOKEN" if has_token else ""
    print(
        f"The dashboard is at {url}{query} (Ctrl-C stops it)",
        file=sys.stderr,
        flush=True,
    )
    if browser and not has_token:
        Thread(target=webbrowser.open, args=[url], daemon=True).start()
    Thread(target=app.server.extensions.get(PREPARE), daemon=True).start()
    server.run()
