"""The regimes through time."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from portdep._core.arrays import Ints
from portdep._core.text import day
from portdep.figures.style import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    Part,
    axis_labels,
    curve,
    figure,
    group_colour,
    horizontal_rule,
    line,
    points,
    steps,
    titled,
    vertical_rule,
)
from portdep.regimes.explain import from_to
from portdep.regimes.result import HIGH, LOW, USUAL, Changes

_PURPLE = group_colour(8)
_FILLS = {HIGH: "rgba(217,115,13,0.16)", USUAL: "rgba(0,0,0,0)", LOW: "rgba(47,127,193,0.14)"}
_DIVIDE = 0.3  # Of the height. The two plots touch, since a click in a gap would do nothing.
_LABELLED_FROM = 0.05  # Of the width. A narrower band has no room for a word.
_NEAR = 0.008  # Of the width, so some eight pixels: a click this far before a line is meant for it.
_TARGETS = 300  # Across the width, so that the label under the pointer follows it.


def _bounds(result: Changes) -> Ints:
    """The first row of each regime, and then the number of rows."""
    starts = result.returns.index.get_indexer(pd.Index(result.regimes["start"]))
    return np.asarray(np.r_[starts, len(result.returns)])


def _bands(result: Changes, chosen: Any) -> tuple[list[Part], list[Part]]:
    """A shape for each regime, and a label for each that has room."""
    bounds = _bounds(result)
    dates = result.returns.index
    shapes = []
    labels = []
    for standing, first, stop in zip(result.standing, bounds, bounds[1:], strict=False):
        x0, middle, x1 = axis_labels(dates[[first, (first + stop) // 2, min(stop, len(dates) - 1)]])
        place = {"xref": "x", "x0": x0, "x1": x1, "yref": "paper", "y0": 0, "y1": 1}
        style = {"fillcolor": _FILLS[standing], "line": {"width": 0}, "layer": "below"}
        shapes.append({"type": "rect", **place, **style})
        if first:
            is_chosen = chosen is not None and dates[first] == chosen
            rule = line(ORANGE, 2.5) if is_chosen else line(GREY, 0.8)
            shapes.append(vertical_rule(x0) | {"line": rule})
        if stop - first >= _LABELLED_FROM * len(dates) and len(result.changes):
            above = {"x": middle, "yref": "paper", "y": 1, "yanchor": "bottom"}
            labels.append({"text": standing, "showarrow": False, "font": {"size": 10}, **above})
    return shapes, labels


def _targets(result: Changes) -> Part:
    """Unseen points along the whole axis, each with the date of the change that a click means.

    Each change owns its regime, and the few rows just before it. The first also owns the rest of
    the regime that it ended. A point on both sides of each border keeps that true at any zoom.
    """
    bounds = _bounds(result)
    n_rows = int(bounds[-1])
    reach = np.minimum(round(_NEAR * n_rows), np.diff(bounds)[:-1] // 3)
    borders = bounds[1:-1] - reach
    evenly = np.linspace(0, n_rows - 1, _TARGETS).astype(int)
    rows = np.unique(np.r_[evenly, borders - 1, borders, bounds[1:-1]])
    owners = np.maximum(np.searchsorted(borders, rows, side="right") - 1, 0)
    dates = np.array([day(date) for date in result.changes.index])
    texts = np.array(
        [
            f"<b>Change of {day(date)}</b>: {change['kind']}<br>Mean correlation went "
            f"{from_to(change['before'], change['after'])}"
            for date, change in result.changes.iterrows()
        ]
    )
    regimes = np.searchsorted(bounds, rows, side="right") - 1
    return points(
        "markers",
        axis_labels(result.returns.index[rows]),
        result.regimes["mean_correlation"].fillna(0).to_numpy()[regimes],
        name="Changes",
        marker={"opacity": 0},
        customdata=dates[owners].tolist(),
        hovertext=texts[owners].tolist(),
        hoverinfo="text",
        showlegend=False,
    )


def kl_through_time(result: Changes, height: int = 420, *, chosen: Any = None) -> go.Figure:
    """Draw the regimes as bands with the level of correlation, over KL distances and their noise.

    A distance from the previous window is drawn where the two meet, and the rest where one ends.

    Parameters
    ----------
    result : Changes
        From `through_time`.
    height : int
        In pixels.
    chosen : label, optional
        The date of a change to mark.

    Returns
    -------
    plotly.graph_objects.Figure
    """
    table = result.table
    starts = table["start"]
    ends = table.index
    overlaps_reference = (starts <= result.reference[-1]) & (ends >= result.reference[0])
    from_reference = table["kl_reference"].mask(overlaps_reference)
    band = result.band["kl_previous"]
    reference = "Distance from the reference period"
    if result.against_reference is None:
        reference = "Distance from the first window"
    traces = [
        steps("Mean correlation of the regime", result.regimes, "mean_correlation", ORANGE),
        curve("In a moving window", ends, table["mean_correlation"], GREY),
        curve("Largest factor's share", ends, table["first_share"], GREEN, "dot", width=1),
        curve("Distance from the window before", starts, table["kl_previous"], BLUE, yaxis="y2"),
        curve(reference, ends, from_reference, _PURPLE, yaxis="y2"),
        curve("What noise explains", ends[[0, -1]], [band, band], BLUE, "dot", yaxis="y2"),
    ]
    if len(result.changes):
        traces = [trace | {"hovertemplate": None, "hoverinfo": "skip"} for trace in traces]
        targets = _targets(result)
        traces += [targets, targets | {"yaxis": "y2", "y": np.full(len(targets["x"]), band)}]
    shapes, labels = _bands(result, chosen)
    span = axis_labels(result.returns.index[[0, -1]])
    return figure(
        traces,
        height,
        xaxis={"anchor": "y2", "showgrid": False, "range": span},
        yaxis=titled("Correlation", domain=[_DIVIDE, 1]),
        yaxis2=titled("KL distance", domain=[0, _DIVIDE], nticks=3, rangemode="tozero"),
        shapes=[
            *shapes,
            horizontal_rule(_DIVIDE, "solid", "paper"),
            horizontal_rule(result.band["kl_reference"], "dot", "y2"),
        ],
        annotations=labels,
        legend={"y": -0.07, "yanchor": "top", "font": {"size": 11}},
        margin={"t": 20},
        hovermode="x",
        hoverdistance=-1,
    )
