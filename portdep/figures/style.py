"""One visual language. The colours suit colour-blind readers, and light and dark pages alike."""

from collections.abc import Iterable
from html import escape
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from portdep._core.labels import short_names
from portdep._core.text import day

Part: TypeAlias = dict[str, Any]  # A trace, an axis or a shape, as plotly takes it.

CONFIG = {
    "showSendToCloud": False,
    "displaylogo": False,
    "responsive": True,
    "modeBarButtonsToRemove": ["select2d", "lasso2d", "autoScale2d"],
    "toImageButtonOptions": {"filename": "portdep", "scale": 2},
}

BLUE = "#2f7fc1"
ORANGE = "#d9730d"
GREEN = "#009e73"
GREY = "#8a93a0"
FAINT = "rgba(138,147,160,0.18)"
DIVERGING = ["#2166ac", "#67a9cf", "#d1e5f0", "#f7f7f7", "#fddbc7", "#ef8a62", "#b2182b"]
SEQUENTIAL = ["#f7fbf4", "#d3eecd", "#8fd3c0", "#41a9c4", "#2069ae", "#1c2c7c"]
# The first six are Okabe and Ito's colours.
_GROUPS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"]
_GROUPS += ["#999933", "#aa4499", "#44aa99", "#cc6677", "#7566c9", "#c9b458"]
_GROUPS += ["#a6513b", "#5f8f3a", "#3d5a99", "#e38fb0", "#8c6d31", "#6bb8c4"]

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


def group_colour(group: int) -> str:
    """The colour of a group, the same in every figure. Group 0 is no group."""
    return _GROUPS[(group - 1) % len(_GROUPS)] if group > 0 else GREY


def plain(name: object, longest: int = 28) -> str:
    """A name as plotly must be given it, or it would interpret tags in it."""
    text = str(name)
    return escape(text if len(text) <= longest else text[: longest - 1] + "…", quote=False)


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
