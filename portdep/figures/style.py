"""One visual language. The colours suit colour-blind readers, and light and dark pages alike."""

from collections.abc import Iterable, Iterator
from html import escape
from importlib.resources import files
from itertools import chain, repeat
from textwrap import wrap
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from portdep._core.labels import short_names
from portdep._core.text import day
from portdep.clustering.partition import GROUP, NO_GROUP, Partition

Part: TypeAlias = dict[str, Any]  # A trace, an axis or a shape, as plotly takes it.

CONFIG = {
    "showSendToCloud": False,
    "displaylogo": False,
    "responsive": True,
    "doubleClick": "reset",
    "doubleClickDelay": 400,  # Milliseconds. The dashboard waits as long to act on a click.
    "showTips": False,
    "modeBarButtonsToRemove": ["select2d", "lasso2d", "autoScale2d"],
    "toImageButtonOptions": {"filename": "portdep", "scale": 2},
}

BLUE = "#2f7fc1"
ORANGE = "#d9730d"
GREEN = "#009e73"
GREY = "#8a93a0"
FAINT = "rgba(138,147,160,0.18)"
# The first six are Okabe and Ito's colours. From the ninth, each is the furthest in OKLab from all
# before it and from grey, among the colours that show on both white and near-black.
_GROUPS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#999933", "#aa4499"]
_GROUPS += ["#72602a", "#30d878", "#8a72f6", "#b4122a", "#6642c0", "#c6a2fc", "#007800", "#fc9690"]
_GROUPS += ["#a8c08a", "#0090fc", "#a2666c", "#00786c", "#d8426c", "#fc7ede", "#6c5a8a", "#1ed2c6"]
_GROUPS += ["#c68a6c", "#a2c000", "#0096ba", "#42b43c", "#c672ea", "#9072b4"]
# Paler, and none of them a group's, as a book's risk stays by group when the tree is cut.
_CLUSTERS = ["#6cc5c9", "#f2a184", "#b9a0e8", "#9ccb7a", "#ee9bbd", "#e3c567"]
_CLUSTERS += ["#b47832", "#649650", "#be6987", "#b9cdfa", "#00aaa5", "#c3a04b"]
_CLUSTERS += ["#9678c3", "#69a5e6", "#78e6c3", "#3291be", "#c88c87", "#87af87"]
_CLUSTERS += ["#f0b4fa", "#f0bec3", "#c882b9", "#69dcff", "#c3b991", "#82beff"]

_HOVER_LETTERS = 70  # In a line.

_AXIS = {
    "gridcolor": FAINT,
    "zerolinecolor": GREY,
    "zeroline": False,
    "automargin": True,
    "title": {"standoff": 8},
}
_TEMPLATE = {
    "layout": {
        "font": {
            "family": "Inter, system-ui, -apple-system, 'Segoe UI', sans-serif",
            "size": 12,
            "color": "#39414d",
        },
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "colorway": _GROUPS,
        "margin": {"l": 10, "r": 10, "t": 28, "b": 10},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        "hoverlabel": {
            "bgcolor": "#1f2630",
            "bordercolor": "#1f2630",
            "font": {"color": "#fff"},
            "namelength": -1,
        },
        "modebar": {"bgcolor": "rgba(0,0,0,0)", "color": GREY, "activecolor": BLUE},
        "xaxis": _AXIS,
        "yaxis": _AXIS,
    }
}


def zoom_script() -> str:
    """JavaScript that fits names and values to the size and zoom of each figure on a page.

    Returns
    -------
    str
        For a ``<script>``, or the ``post_script`` of plotly's ``write_html``.
    """
    return (files("portdep.figures") / "zoom.js").read_text(encoding="utf-8")


def group_colour(group: int) -> str:
    """The colour of a group, the same in every figure. Group 0 is no group."""
    return _GROUPS[(group - 1) % len(_GROUPS)] if group > 0 else GREY


def colours_of(partition: Partition) -> dict[int, str]:
    """The colour for each number. A fine cut leaves many clusters, so its smallest are grey."""
    sizes = partition.labels.value_counts().sort_index()
    colours = dict.fromkeys([NO_GROUP, *sizes.index], GREY)
    if partition.word == GROUP:
        return colours | {number: group_colour(number) for number in sizes.index}
    largest_first = sizes.sort_values(ascending=False, kind="stable")
    if len(sizes) > len(_CLUSTERS):
        largest_first = largest_first[largest_first > 1]
    return colours | dict(zip(largest_first.index, _CLUSTERS, strict=False))


def spare_colours(partition: Partition) -> Iterator[str]:
    """Colours of the same kind as a partition's, which it does not use."""
    used = set(colours_of(partition).values())
    palette = _GROUPS if partition.word == GROUP else _CLUSTERS
    return chain((colour for colour in palette if colour not in used), repeat(GREY))


def plain(name: object, longest: int = 28) -> str:
    """A name as plotly must be given it, or it would interpret tags in it."""
    text = str(name)
    return escape(text if len(text) <= longest else text[: longest - 1] + "…", quote=False)


def in_full(name: object) -> str:
    """A whole name for a hover label, in lines that fit on the screen."""
    return "<br>".join(escape(part, quote=False) for part in wrap(str(name), _HOVER_LETTERS))


def plain_names(names: Iterable[object], longest: int = 28) -> list[str]:
    """Names that are read together, shortened by what differs, as plotly must be given them."""
    return [escape(name, quote=False) for name in short_names(names, longest)]


def figure(traces: list[Part], height: int, **layout: Any) -> go.Figure:
    """A figure in the house style. Validating a large one would take longer than drawing it."""
    layout = {"template": _TEMPLATE, "height": height, **layout}
    return go.Figure({"data": traces, "layout": layout}, _validate=False)


def titled(text: str, **axis: Any) -> Part:
    """An axis with a title."""
    return {"title": {"text": text}, **axis}


def axis_suffix(number: int) -> str:
    """What follows "x" or "xaxis" in plotly's name for an axis. The first has no number."""
    return str(number) if number > 1 else ""


def line(colour: str, width: float = 1.5, dash: str = "solid") -> Part:
    """The style of a line."""
    return {"color": colour, "width": width, "dash": dash}


def horizontal_rule(y: float, dash: str = "dash", axis: str = "y") -> Part:
    """A line across the whole plot."""
    place = {"xref": "paper", "x0": 0, "x1": 1, "yref": axis, "y0": y, "y1": y}
    return {"type": "line", "line": line(GREY, 1, dash), **place}


def vertical_rule(x: Any) -> Part:
    """A line down the whole plot."""
    place = {"yref": "paper", "y0": 0, "y1": 1, "xref": "x", "x0": x, "x1": x}
    return {"type": "line", "line": line(GREY, 1, "dash"), **place}


def axis_labels(labels: Any) -> list[Any]:
    """Row labels for an axis: dates as short text, and numbers as they are."""
    given = pd.Index(labels).tolist()
    texts = plain_names(map(day, given))
    return [
        label if isinstance(label, int | float) else text
        for label, text in zip(given, texts, strict=True)
    ]


def points(mode: str, x: Any, y: Any, **options: Any) -> Part:
    """A scatter trace, which `mode` draws as lines, markers or text."""
    return {"type": "scatter", "mode": mode, "x": x, "y": y, **options}


def steps(name: str, regimes: pd.DataFrame, column: str, colour: str) -> Part:
    """A level line over each regime, from its ``start`` to its ``end``."""
    dates = regimes[["start", "end"]].to_numpy().ravel()
    return curve(name, dates, regimes[column].repeat(2), colour, width=2.6)


def curve(
    name: str, x: Any, y: Any, colour: str, dash: str = "solid", width: float = 1.6, **options: Any
) -> Part:
    """A line through values by row label."""
    return points(
        "lines",
        axis_labels(x),
        np.asarray(y, dtype=float),
        name=name,
        line=line(colour, width, dash),
        hovertemplate="%{y:.3g}",
        **options,
    )
