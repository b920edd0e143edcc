"""Time the command and the dashboard as a user meets them. It needs Linux, and Chromium."""

import os
import platform
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import portdep
from portdep._core.parallel import CORES

sys.path.append(str(Path(__file__).parents[1]))

_PATIENCE = 900_000  # Milliseconds.
_FILLED = """([view, names]) => {
    const all = [...document.querySelectorAll(`main.${view} [data-panel]`)];
    const cards = all.filter(card => !names || names.includes(card.dataset.panel));
    const isDrawn = plot => plot.querySelector(".main-svg");
    const isFilled = card => card.matches(".failed, .stopped")
        || card.matches(".ready") && [...card.querySelectorAll(".dash-graph")].every(isDrawn);
    return cards.length >= (names?.length ?? 1) && cards.every(isFilled);
}"""


def machine():
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    vectors = ", AVX-512" if any("avx512f" in line for line in lines) else ""
    return f"{names[0] if names else platform.machine()}{vectors}, {CORES} cores"


def short(seconds):
    if seconds < 0.0995:
        return f"{seconds * 1000:.2g} ms"
    return f"{seconds:.2g} s" if seconds < 9.95 else f"{seconds:,.0f} s"


class Tables:
    """Markdown, printed and saved a line at a time, so that a run that is cut short is not lost."""

    def __init__(self, path):
        self._path = path
        if path:
            path.write_text("", encoding="utf-8")

    def line(self, text):
        print(text, flush=True)
        if self._path:
            with self._path.open("a", encoding="utf-8") as file:
                print(text, file=file)

    def row(self, *cells):
        self.line(f"| {' | '.join(cells)} |")

    def start(self, caption, *headings):
        self.line(f"\n{caption}\n")
        self.row(*headings)
        self.line("|---" * len(headings) + "|")


@contextmanager
def empty_cache():
    """No saved results, here or in a command. Compiled kernels are kept elsewhere, and stay."""
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, PORTDEP_CACHE=folder):
        yield


class Usage(NamedTuple):
    clock: float
    processor: float
    peak_bytes: int


# A child's peak memory starts at its parent's, so a small process stands between.
_MEASURE = """import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run([sys.executable, *sys.argv[1:]], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, 1024 * used.ru_maxrss)"""


def python(*arguments, folder=None):
    """What one run of Python uses."""
    line = [sys.executable, "-c", _MEASURE, *map(str, arguments)]
    done = subprocess.run(line, capture_output=True, text=True, cwd=folder, check=False)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return Usage(*map(float, done.stdout.split()))


def command(*arguments, folder=None):
    return python("-m", "portdep", *arguments, folder=folder)


@contextmanager
def dashboard(prices, weights=None):
    """The address of a new dashboard that has read its files, and starts as `serve` does."""
    from browser import serving

    from portdep_dashboard import create_app
    from portdep_dashboard.server import PREPARE

    app = create_app(portdep.Study(prices, weights), store=False)
    with empty_cache(), serving(app) as url:
        threading.Thread(target=app.server.extensions[PREPARE], daemon=True).start()
        yield url


@contextmanager
def new_page():
    from browser import chromium

    with chromium() as browser:
        yield browser.new_page(viewport={"width": 1366, "height": 768})


def wait_until_filled(page, view, panels=None):
    """Wait for some panels or all, with their figures. It gives the names of those that failed."""
    page.wait_for_function(_FILLED, arg=[view, panels], timeout=_PATIENCE, polling=50)
    failed = page.locator(f"main.{view} [data-panel]:is(.failed, .stopped)")
    return failed.evaluate_all("cards => cards.map(card => card.dataset.panel)")


def view_times(page, url):
    """Each view's title and the time to fill it, in the order of the menu and in one visit."""
    from portdep_dashboard.views import VIEWS

    for view in VIEWS:
        start = time.perf_counter()
        if view is VIEWS[0]:
            page.goto(url)
        else:
            page.locator(f"nav .to-{view.name}").click(timeout=_PATIENCE)
        failed = wait_until_filled(page, view.name)
        took = short(time.perf_counter() - start)
        yield view.title, f"{took} (failed: {', '.join(failed)})" if failed else took
