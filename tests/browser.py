"""A real server and a headless Chromium, for the tests and benchmarks of the dashboard."""

import os
import re
import shutil
from contextlib import contextmanager
from threading import Thread

import pytest
from playwright.sync_api import expect, sync_playwright
from waitress.server import create_server
from waitress.wasyncore import close_all

NO_SERVER = re.compile("Failed to load resource|Callback failed|Failed to fetch")

expect.set_options(timeout=int(os.environ.get("PORTDEP_WAIT", 90_000)))


def program(*names):
    """The first of some programs that is on the PATH."""
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        stop = pytest.fail if os.environ.get("PORTDEP_REQUIRE_BROWSER") else pytest.skip
        stop(f"Install {names[0]}, and put it on the PATH.")
    return path


@contextmanager
def chromium():
    path = os.environ.get("PORTDEP_BROWSER") or program("chromium", "google-chrome")
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=path, args=flags)


@contextmanager
def serving(app, port=0):
    """On leaving, the port and all of its connections are closed, as if the process had ended."""
    sockets = {}
    server = create_server(app.server, sockets, host="127.0.0.1", port=port, threads=16)
    thread = Thread(target=server.run, daemon=True)
    thread.start()
    try:
        yield f"http://127.0.0.1:{server.effective_port}"
    finally:
        server.task_dispatcher.shutdown(timeout=2)
        server.trigger.pull_trigger(lambda: close_all(sockets))
        thread.join(10)


@contextmanager
def visit(browser, url, may_fail=False):
    """A page in a browser profile of its own. Any console error, or request to another origin, fails.

    With `may_fail`, the server is to be stopped, so failed requests are expected.
    """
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
    assert [one for one in problems if not (may_fail and NO_SERVER.search(one))] == []


def panel(page, name):
    return page.locator(f'[data-panel="{name}"]')


def ready(page, name):
    """A panel, while its content is that of the page's settings."""
    return page.locator(f'.ready[data-panel="{name}"]')


def open_view(page, title):
    page.locator("nav").get_by_text(title, exact=True).click()


def drop(page, **texts):
    """Drop files on the page, as from the desktop. A keyword is a CSV file's name."""
    expect(ready(page, "context")).to_be_attached()
    script = """texts => {
        const dataTransfer = new DataTransfer();
        for (const [name, text] of Object.entries(texts)) dataTransfer.items.add(new File([text], `${name}.csv`));
        document.querySelector("main").dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
    }"""
    page.evaluate(script, texts)


def press_button(place, name):
    place.get_by_role("button", name=name, exact=True).first.click()


def choose(page, label, option):
    page.get_by_role("textbox", name=label, exact=True).click()
    page.get_by_role("option", name=option, exact=True).click()


def type_in(page, label, text):
    page.get_by_role("textbox", name=label, exact=True).click()
    page.keyboard.press("Control+a")
    page.keyboard.type(text)
    page.keyboard.press("Enter")


def downloaded(page, link):
    """The name and the path of the file that a link gives."""
    with page.expect_download() as download:
        link.click()
    return download.value.suggested_filename, download.value.path()


def point_at(page, plot, x, y, yaxis="yaxis", xaxis="xaxis"):
    """Move the mouse to a point given in a figure's own coordinates."""
    script = "({_fullLayout: l}, [x, y, across, up]) => [[l[across], x], [l[up], y]].map(([a, v]) => a._offset + a.l2p(v))"
    left, top = plot.evaluate(script, [x, y, xaxis, yaxis])
    plot.hover(position={"x": left, "y": top}, force=True)
    page.locator(".hoverlayer .hovertext").first.wait_for()


def press(page):
    page.mouse.down()
    page.mouse.up()
