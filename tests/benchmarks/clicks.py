"""The time from a click to a drawn figure in the dashboard: python tests/benchmarks/clicks.py."""

import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import plotly.graph_objects as go

import portdep
from portdep_dashboard import create_app

sys.path.append(str(Path(__file__).parents[1]))
from browser import chromium, panel, point_at, press, serving, visit

PAINTED = "await new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)));"
ZOOM = f"""async plot => {{
    const times = [];
    for (const size of [1900, 1700, 1500, 1300, 1100]) {{
        const start = performance.now();
        await Plotly.relayout(plot, {{"xaxis.range": [0, size], "yaxis.range": [size, 0]}}); {PAINTED}
        times.push(performance.now() - start);
    }}
    return times.sort((a, b) => a - b)[2];
}}"""


def until_drawn(page, act, name, text):
    """Milliseconds from an action until a panel holds a text and its figure is painted."""
    start = time.perf_counter()
    act()
    drawn = f"""() => {{
        const card = document.querySelector("[data-panel={name}].ready");
        return card?.textContent.includes({text!r}) && card.querySelector(".main-svg");
    }}"""
    page.wait_for_function(drawn, timeout=600_000)
    page.evaluate(f"async () => {{ {PAINTED} }}")
    return 1000 * (time.perf_counter() - start)


def enter(field, text):
    field.fill(text)
    field.press("Enter")


def settled(page):
    page.wait_for_function(
        "() => document.querySelector('.panel') && !document.querySelector('.panel.running')",
        timeout=600_000,
    )
    page.wait_for_timeout(1000)


def at_500(browser):
    returns = portdep.simulate_market(500, 2520).returns
    portdep.examine_pair(returns, "SIM001", "SIM002")
    with (
        serving(create_app(returns, store=False)) as url,
        visit(browser, f"{url}/?view=map&k=5") as page,
    ):
        settled(page)
        cut = page.get_by_label("Cut", exact=True)
        times = {
            "cut": [
                until_drawn(page, partial(enter, cut, str(k)), "map", f"into {k} clusters")
                for k in range(6, 11)
            ]
        }
        for linkage in ("Ward", "Complete", "Weighted"):
            page.get_by_role("textbox", name="Linkage").click()
            option = page.get_by_role("option", name=linkage)
            option.hover()
            times.setdefault("linkage", []).append(
                until_drawn(page, partial(press, page), "map", linkage.lower())
            )
        for x in (30, 200, 420):
            plot = panel(page, "map").locator(".js-plotly-plot")
            point_at(page, plot, x, 100)
            times.setdefault("cell", []).append(
                until_drawn(page, partial(press, page), "pair", "distance corr")
            )
            page.go_back()
            settled(page)
    for name, found in times.items():
        print(f"500 assets, a new {name}: {np.median(found):.0f} ms")


def at_2000(browser):
    matrix = portdep.codependence(portdep.simulate_market(2000, 1000).returns)
    tree = portdep.cluster(matrix, n_clusters=6)
    figures = {
        "portdep": portdep.figures.tree_map(matrix, tree),
        "float64": go.Figure(go.Heatmap(z=matrix.dependence.to_numpy())),
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, figure in figures.items():
            figure.update_layout(height=640).write_html(
                Path(folder, f"{name}.html"), config=portdep.figures.CONFIG
            )
            with visit(browser, Path(folder, f"{name}.html").as_uri()) as page:
                redraw = page.locator(".js-plotly-plot").evaluate(ZOOM)
            print(
                f"2,000 assets, {name}: {len(figure.to_json()) / 1e6:.1f} MB, redrawn in {redraw:.0f} ms"
            )


if __name__ == "__main__":
    with chromium() as browser:
        at_500(browser)
        at_2000(browser)
