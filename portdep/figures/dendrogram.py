"""The branches of a tree. It lies on its side, with its leaves at the rows of a matrix."""

from collections.abc import Sequence

import numpy as np

from portdep._core.arrays import Floats, Ints
from portdep.clustering.leaves import Spans
from portdep.figures.style import GREY, Part, line, points

_MOST_HANDLES = 150  # Only the largest branches can be clicked, until a focus shows the others.
_MANY_LEAVES = 150  # Past this, thick lines would run together.
_CUT_OFF_SHARE = 0.03  # A few near-duplicates would squeeze the rest of a tree against its root.
_ON_TREE: Part = {"xaxis": "x2", "showlegend": False}
# An annotation, because plotly can draw the title of an axis with no margin over its ticks.
DISTANCE_TITLE: Part = {
    "text": "Distance",
    "font": {"size": 11},
    "showarrow": False,
    "xref": "x2 domain",
    "x": 0.5,
    "yref": "y domain",
    "y": 0,
    "yanchor": "top",
    "yshift": -16,
}


def dendrogram(
    linkage: Floats, numbers: Ints, colours: Sequence[str], first: int, stop: int
) -> tuple[list[Part], Part]:
    """The traces of the merges over the leaves from `first` to `stop`, and an axis that fits them.

    `numbers` and `colours` are those of each leaf's group, in the order of the leaves. Nodes are
    numbered as in scipy: leaves, then merges.
    """
    spans = Spans.of(linkage)
    n_leaves = len(linkage) + 1
    x = np.r_[np.zeros(n_leaves), linkage[:, 2]]
    y = spans.start.astype(float) - first
    for node, (left, right) in enumerate(spans.children.tolist(), n_leaves):
        y[node] = (y[left] + y[right]) / 2

    merges = np.arange(n_leaves, len(x))
    in_view = merges[(spans.stop[merges] > first) & (spans.start[merges] < stop)]
    inside = merges[(spans.start[merges] >= first) & (spans.stop[merges] <= stop)]

    # A node's line goes to its parent's height, and along to the parent. It has the colour of the
    # group that holds all of the node's leaves, so even a group of one has its colour.
    nodes = spans.children[in_view - n_leaves].ravel()
    parents = in_view.repeat(2)
    pen_up = np.full(len(nodes), np.nan)
    xs = np.column_stack([x[nodes], x[parents], x[parents], pen_up]).astype(np.float32)
    ys = np.column_stack([y[nodes], y[nodes], y[parents], pen_up]).astype(np.float32)
    runs = np.r_[0, np.cumsum(np.diff(numbers) != 0)]
    is_whole = runs[spans.start[nodes]] == runs[spans.stop[nodes] - 1]
    node_colours = np.where(is_whole, np.array(colours)[spans.start[nodes]], GREY)
    width = 1.5 if stop - first <= _MANY_LEAVES else 0.5
    traces = []
    for colour in np.unique(node_colours).tolist():
        these = node_colours == colour
        style = {"line": line(colour, width), "hoverinfo": "skip", **_ON_TREE}
        traces.append(points("lines", xs[these].ravel(), ys[these].ravel(), **style))
    traces.append(_handles(spans, inside, x, y))
    return traces, _distance_axis(x[inside if len(inside) else in_view])


def _handles(spans: Spans, merges: Ints, x: Floats, y: Floats) -> Part:
    """Invisible marks on the largest merges. A click on one gives the span of its leaves."""
    sizes = spans.stop - spans.start
    largest = merges[np.argsort(-sizes[merges], kind="stable")[:_MOST_HANDLES]]
    return points(
        "markers",
        x[largest],
        y[largest],
        name="branches",
        marker={"size": 8, "opacity": 0},
        customdata=np.column_stack([spans.start[largest], spans.stop[largest]]).tolist(),
        text=sizes[largest].astype(str).tolist(),
        hovertemplate="%{text} assets, joined at %{x:.3f}<extra></extra>",
        **_ON_TREE,
    )


def _distance_axis(heights: Floats) -> Part:
    lowest = np.quantile(heights, _CUT_OFF_SHARE, method="lower")
    highest = heights.max()
    margin = 0.05 * (highest - lowest) + 0.005  # Never zero, even for a single merge.
    return {
        "range": [highest + margin, max(lowest - 2 * margin, 0)],
        "ticks": "",
        "ticklabeloverflow": "hide past domain",
        "fixedrange": True,
        "showgrid": False,
        "automargin": False,
        "nticks": 4,
        "tickangle": 0,
        "tickfont": {"size": 10},
    }
