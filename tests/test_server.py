"""The dashboard's server, without a browser."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from io import StringIO
from threading import Barrier

import builders
import numpy as np
import pandas as pd
import pytest
import requests
from browser import serving

import portdep
from portdep_dashboard import create_app, serve

TOKEN = "a-long-enough-secret"
KEY = "0123456789abcdef"  # Every user picks the same.


def test_only_this_machine_is_answered_and_no_debugging_is_exposed(sample, monkeypatch):
    monkeypatch.setenv("DASH_MCP_ENABLED", "true")
    monkeypatch.setenv("DASH_DEBUG", "true")
    app = create_app(sample)
    client = app.server.test_client()
    assert [
        client.get("/", headers={"Host": host}).status_code
        for host in ("localhost:80", "evil.test")
    ] == [200, 400]
    assert "default-src 'self'" in client.get("/").headers["Content-Security-Policy"]
    assert (
        app.server.debug,
        [rule for rule in app.server.url_map.iter_rules() if "mcp" in rule.rule],
    ) == (False, [])
    with pytest.raises(portdep.InputError, match="needs a secret"):
        serve(app, host="0.0.0.0")


def test_a_token_guards_every_route(sample):
    client = create_app(sample, token=TOKEN).server.test_client()
    paths = ["/", "/_dash-layout", "/download/in-use/3", "/status", "/?token=wrong"]
    assert [client.get(path).status_code for path in paths] == [403] * 5
    assert client.get(f"/?token={TOKEN}&view=map").headers["Location"] == "/?view=map"
    assert [client.get(path).status_code for path in paths] == [200] * 5


@pytest.mark.parametrize(
    "query",
    ["work=../../etc", "measure=x", "work=0123456789abcdef", "k=-1", "start=soon", "linkage=%00"],
)
def test_a_damaged_link_gets_a_message(sample, query):
    response = create_app(sample.tail(100)).server.test_client().get(f"/download/map/2?{query}")
    assert (response.status_code, response.mimetype) == (400, "text/plain")


def send_file(session, url, text):
    """What the page sends when a file is dropped."""
    form = {"settings": "{}", "arguments": json.dumps({}), "work": KEY}
    files = {"file": ("../mine.csv", text)}
    assert session.post(f"{url}/act/add_files", form, files=files).status_code == 403
    session.post(f"{url}/act/add_files", form, files=files, headers={"X-Portdep": "1"})
    while session.get(f"{url}/status").json()["busy"]:
        time.sleep(0.05)


def test_eight_users_at_once_get_their_own_results(sample):
    together = Barrier(8)

    def user(url, seed):
        prices, session = builders.prices(400, 30, seed), requests.Session()
        session.trust_env = False
        session.get(url)
        send_file(session, url, prices.to_csv())
        together.wait(60)
        table = pd.read_csv(
            StringIO(session.get(f"{url}/download/map/2?work={KEY}&k=2&measure=dcor").text),
            index_col=0,
        )
        return np.abs(
            table - portdep.codependence(portdep.to_returns(prices), "dcor").distance
        ).max(axis=None)

    with serving(create_app(sample)) as url, ThreadPoolExecutor(8) as pool:
        assert max(pool.map(user, [url] * 8, range(8))) < 1e-12


def test_a_new_cut_or_linkage_does_not_recompute_the_matrix(sample, monkeypatch):
    calls, real = [], portdep.codependence
    monkeypatch.setattr(
        portdep, "codependence", lambda *arguments: calls.append(1) or real(*arguments)
    )
    client = create_app(sample).server.test_client()
    tables = {
        client.get(f"/download/map/3?{query}").text for query in ("k=2", "k=5", "k=5&linkage=ward")
    }
    assert (len(tables), len(calls)) == (3, 1)
