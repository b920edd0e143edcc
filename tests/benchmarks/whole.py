"""The whole report and the dashboard's first screen, in units of `DataFrame.corr` on one panel.

python tests/benchmarks/whole.py PRICES [--large] [--only PART ...] [--save FILE]
"""

import argparse
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path
from unittest.mock import patch

import tomli_w
from interfaces import (
    Tables,
    command,
    dashboard,
    empty_cache,
    machine,
    new_page,
    short,
    view_times,
    wait_until_filled,
)
from timing import seconds

import portdep
from portdep.study.memo import Memo

PARTS = ["report", "shares", "dashboard"]
FIRST_SCREEN = ["first-map", "glance", "regime", "first-risk", "news"]
LEAST_SHARE = 0.01  # Smaller steps are added up.


def compile_kernels(prices, folder):
    """A few assets of the same length, some with gaps, leave nothing to compile."""
    by_length = prices.count().sort_values(kind="stable").index
    few = by_length[:: max(len(by_length) // 12, 1)]
    prices[few].to_csv(folder / "few.csv")
    with empty_cache():
        study = portdep.Study(folder / "few.csv")
        portdep.write_report(study, folder / "few.html")
        study.examine_pair()


def report(tables, title, path, folder, corr, also_from_file=True):
    """Only a saved study's results are kept between runs."""
    study = folder / "study.toml"
    study.write_text(tomli_w.dumps({"version": 1, "prices": str(path.resolve())}))
    runs = {"The file": path} if also_from_file else {}
    runs |= {"A saved study, empty cache": study, "The same, warm cache": study}
    tables.start(f"`portdep report` on {title}", "From", "Processor", "corr", "Clock", "Peak")
    with empty_cache():
        for name, source in runs.items():
            used = command("report", source, "-o", folder / "report.html")
            cost = [short(used.processor), f"{used.processor / corr:.1f}", short(used.clock)]
            tables.row(name, *cost, f"{used.peak_bytes / 1e9:.2f} GB")


def step_times(path, folder):
    """The processor time of each of a Study's steps, without that of the steps that it calls."""
    times = Counter()
    running = ["Outside any step"]
    last = time.process_time()
    real_get = Memo.get

    def charge():
        nonlocal last
        now = time.process_time()
        times[running[-1]] += now - last
        last = now

    def get(memo, step, *arguments, **options):
        if threading.current_thread() is not threading.main_thread():
            return real_get(memo, step, *arguments, **options)
        charge()
        running.append(getattr(step, "__name__", str(step)).lstrip("_"))
        try:
            return real_get(memo, step, *arguments, **options)
        finally:
            charge()
            running.pop()

    with empty_cache(), patch.object(Memo, "get", get):
        portdep.write_report(portdep.Study(path), folder / "report.html")
        charge()
    return times


def shares(tables, title, path, folder, corr):
    times = step_times(path, folder)
    total = times.total()
    large = {step: took for step, took in times.most_common() if took >= LEAST_SHARE * total}
    tables.start(f"Its steps on {title}, without start-up", "Step", "Processor", "corr", "Share")
    for step, took in (large | {"Other steps": total - sum(large.values()), "All": total}).items():
        tables.row(step, short(took), f"{took / corr:.2f}", f"{took / total:.0%}")


def first_screen(tables, path, corr):
    caption = "The dashboard, on the clock. The page is asked for once the file has been read."
    tables.start(caption, "Until", "Time", "corr")

    def row(name, start, failed=()):
        took = time.perf_counter() - start
        note = f" (failed: {', '.join(failed)})" if failed else ""
        tables.row(name + note, short(took), f"{took / corr:.1f}")

    with new_page() as page:
        start = time.perf_counter()
        with dashboard(path) as url:
            row("The server is up, from its start", start)
            start = time.perf_counter()
            page.goto(url)
            row("A map", start, wait_until_filled(page, "overview", ["first-map"]))
            row("The first screen", start, wait_until_filled(page, "overview", FIRST_SCREEN))
            row("The whole overview", start, wait_until_filled(page, "overview"))


def large(tables, shape, parts, folder, corr):
    title = f"{shape[0]:,} simulated assets × {shape[1]:,} days"
    prices = portdep.simulate_market(*shape, n_sectors=10).prices.round(4)
    prices.to_csv(folder / "large.csv")
    compile_kernels(prices, folder)
    if "report" in parts:
        report(tables, title, folder / "large.csv", folder, corr, also_from_file=False)
    if "dashboard" in parts:
        tables.start(f"Each view in turn, on {title}", "View", "Clock")
        with new_page() as page, dashboard(folder / "large.csv") as url:
            for cells in view_times(page, url):
                tables.row(*cells)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prices", type=Path)
    parser.add_argument("--large", action="store_true", help="Also run a simulated broad index.")
    parser.add_argument("--shape", type=int, nargs=2, default=[3000, 2500], help="Of that index.")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--save", type=Path)
    options = parser.parse_args()
    tables = Tables(options.save)
    path = options.prices

    prices = portdep.read_prices(path)
    returns = portdep.to_returns(prices)
    title = f"{returns.shape[1]:,} assets × {len(returns):,} days"
    corr = seconds(returns.corr, repeats=2)
    tables.line(f"{machine()}. One corr, `DataFrame.corr` on {title}, is {corr:.3g} s.")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        compile_kernels(prices, folder)
        if "report" in options.only:
            report(tables, title, path, folder, corr)
        if "shares" in options.only:
            shares(tables, title, path, folder, corr)
        if "dashboard" in options.only:
            first_screen(tables, path, corr)
        if options.large:
            large(tables, options.shape, options.only, folder, corr)


if __name__ == "__main__":
    main()
