"""A real server and a headless Chromium, for the tests and benchmarks of the dashboard."""

import os
import shutil
from contextlib import contextmanager
from threading import Thread

import pytest
from playwright.sync_api import expect, sync_playwright
from waitress.server import create_server

expect.set_options(timeout=int(os.environ.get("PORTDEP_WAIT", 90_000)))


@contextmanager
def chromium():
    path = os.environ.get("PORTDEP_BROWSER") or next(
        filter(None, map(shutil.which, ["chromium", "google-chrome"])), None
    )
    if path is None:
        stop = pytest.fail if os.environ.get("PORTDEP_REQUIRE_BROWSER") else pytest.skip
        stop("No Chromium is on the PATH. Install it, or name a browser in PORTDEP_BROWSER.")
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=path, args=flags)


@contextmanager
def serving(app):
    server = create_server(app.server, host="127.0.0.1", port=0, threads=16)
    Thread(target=server.run, daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.effective_port}"
    finally:
        server.task_dispatcher.shutdown()


@contextmanager
def visit(browser, url):
    """A page in a browser profile of its own. Any console error, or request to another origin, fails."""
    problems, origin = [], "/".join(url.split("/")[:3])
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        page = context.new_page()
        page.on(
            "console", lambda message: message.type == "error" and problems.append(message.text)
        )
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on(
            "request",
            lambda sent: (
                sent.url.startswith((origin, "data:", "blob:")) or problems.append(sent.url)
            ),
        )
        page.goto(url)
        yield page
    assert problems == []


def panel(page, name):
    return page.locator(f'[data-panel="{name}"]')


def point_at(page, plot, x, y, yaxis="yaxis", xaxis="xaxis"):
    """Move the mouse to a point given in a figure's own coordinates."""
    script = "({_fullLayout: l}, [x, y, across, up]) => [[l[across], x], [l[up], y]].map(([a, v]) => a._offset + a.l2p(v))"
    left, top = plot.evaluate(script, [x, y, xaxis, yaxis])
    plot.hover(position={"x": left, "y": top}, force=True)
    page.locator(".hoverlayer .hovertext").first.wait_for()


def press(page):
    page.mouse.down()
    page.mouse.up()
