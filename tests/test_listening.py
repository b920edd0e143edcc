"""How the dashboard takes its port and types its files, with Windows' behaviour simulated."""

import errno
import mimetypes
import re
import socket

import pytest
from dash import Dash, html
from waitress.server import TcpWSGIServer

from portdep import PortdepError
from portdep_dashboard import serve

EXCLUSIVE = -5  # Any number that is no socket option here.


class WindowsSocket(socket.socket):
    """SO_REUSEADDR binds a port that is in use, and cannot be added to SO_EXCLUSIVEADDRUSE."""

    exclusive = False

    def setsockopt(self, level, option, value):
        if option == EXCLUSIVE:
            self.exclusive = True
        elif option != socket.SO_REUSEADDR:
            super().setsockopt(level, option, value)
        elif self.exclusive:
            raise OSError(errno.EINVAL, "Invalid argument")
        else:
            super().setsockopt(level, socket.SO_REUSEPORT, value)


@pytest.fixture
def app(tmp_path):
    (tmp_path / "own.js").write_text("// A script.")
    (tmp_path / "own.css").write_text("/* A style. */")
    app = Dash(__name__, assets_folder=str(tmp_path))
    app.layout = html.Div()
    app.server.config["TRUSTED_HOSTS"] = ["localhost"]
    return app


@pytest.fixture
def servers(monkeypatch):
    """The servers that `serve` starts. Each listens, but `serve` returns at once."""
    started = []
    monkeypatch.setattr(TcpWSGIServer, "run", lambda server: started.append(server))
    yield started
    for server in started:
        server.task_dispatcher.shutdown()
        server.close()


@pytest.mark.parametrize("system", ["this one", "Windows"])
def test_a_second_dashboard_never_shares_the_port_of_the_first(app, servers, monkeypatch, system):
    if system == "Windows" and not hasattr(socket, "SO_EXCLUSIVEADDRUSE"):
        monkeypatch.setattr(socket, "SO_EXCLUSIVEADDRUSE", EXCLUSIVE, raising=False)
        monkeypatch.setattr(socket, "socket", WindowsSocket)
    serve(app, port=0, browser=False)
    taken = int(servers[0].effective_port)
    with pytest.raises(PortdepError, match="Choose another with --port"):
        serve(app, port=taken, browser=False)
    monkeypatch.setattr("portdep_dashboard.server._DEFAULT_PORT", taken)
    serve(app, browser=False)
    assert int(servers[1].effective_port) != taken


def test_a_port_that_cannot_exist_is_refused(app):
    with pytest.raises(PortdepError, match="Cannot listen"):
        serve(app, port=70_000, browser=False)


def test_scripts_and_styles_keep_their_types_where_the_system_calls_them_text(
    app, servers, monkeypatch
):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")
    monkeypatch.setitem(mimetypes.types_map, ".css", "text/plain")
    serve(app, port=0, browser=False)
    client = app.server.test_client()
    types = set()
    for path, ending in re.findall(r'"(/[^"?]+\.(js|css))[?"]', client.get("/").text):
        with client.get(path) as response:
            types.add((ending, response.mimetype))
    assert types == {("js", "text/javascript"), ("css", "text/css")}
