"""Serve the dashboard with waitress."""

import logging
import sys
import webbrowser
from threading import Thread
from typing import Any

import pandas as pd
from waitress.server import create_server

from portdep.errors import PortdepError

from .app import create_app

_DEFAULT_PORT = 8050


def _listen(app: Any, port: int | None) -> Any:
    try:
        return create_server(app, host="127.0.0.1", port=_DEFAULT_PORT if port is None else port, threads=32)
    except OSError as error:
        if port is None:
            return _listen(app, 0)
        raise PortdepError(f"Cannot listen on port {port}: {error.strerror}. Choose another with --port.") from None


def serve(returns: pd.DataFrame, *, port: int | None = None, browser: bool = True) -> None:
    """Serve the dashboard on the loopback address until the process is interrupted."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server = _listen(create_app(returns).server, port)
    url = f"http://127.0.0.1:{server.effective_port}/"
    print(f"The dashboard is at {url} (Ctrl-C stops it)", file=sys.stderr, flush=True)
    if browser:
        Thread(target=webbrowser.open, args=[url], daemon=True).start()
    server.run()
