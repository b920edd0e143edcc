"""The dendrogram, aligned with the reordered matrix."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from portdep.arrays import Floats, Ints
from portdep.clustering.leaves import Spans
from portdep.clustering.tree import Tree
from portdep.dependence.matrix import Codependence
from portdep.dependence.measures import MEASURES
from portdep.figures.heatmap import Scale, cells, name_axis
from portdep.figures.style import GREY, figure, group_colour, line, plain, rule, titled

_MOST_HANDLES = 150


def _branches(linkage: Floats, groups: Ints, first: int, stop: int) -> tuple[list[dict[str, Any]], Floats]:
    """A trace per colour for the merges between two leaf positions, handles to click, and their heights."""
    spans, n = Spans.of(linkage), len(linkage) + 1
    x, height = spans.start.astype(float) - first, np.r_[np.zeros(n), linkage[:, 2]]
    for node, (left, right) in enumerate(spans.children.tolist(), n):
        x[node] = (x[left] + x[right]) / 2
    merges = n + np.flatnonzero((spans.stop[n:] > first) & (spans.start[n:] < stop))
    inside = merges[(spans.start[merges] >= first) & (spans.stop[merges] <= stop)]
    left, right = spans.children[merges - n].T
    gap = np.full(len(merges), np.nan)
    xs = np.column_stack([x[left], x[left], x[right], x[right], gap]).astype(np.float32)
    ys = np.column_stack([height[left], height[merges], height[merges], height[right], gap]).astype(np.float32)
    ends = groups[spans.start[merges]], groups[spans.stop[merges] - 1]
    colours = np.array([group_colour(a) if a == b else GREY for a, b in zip(*ends, strict=True)])
    common = {"type": "scatter", "yaxis": "y2", "showlegend": False}
    width = 1.5 if stop - first <= 150 else 0.8
    traces = [
        common
        | {"x": xs[colours == colour].ravel(), "y": ys[colours == colour].ravel(), "mode": "lines"}
        | {"line": line(colour, width), "hoverinfo": "skip"}
        for colour in np.unique(colours).tolist()
    ]
    handles = inside[np.argsort(spans.start[inside] - spans.stop[inside], kind="stable")[:_MOST_HANDLES]]
    traces.append(
        common
        | {"x": x[handles], "y": height[handles], "mode": "markers", "name": "branches"}
        | {"marker": {"size": 8, "opacity": 0}}
        | {"customdata": np.column_stack([spans.start[handles], spans.stop[handles]]).tolist()}
        | {"text": (spans.stop - spans.start)[handles].astype(str).tolist()}
        | {"hovertemplate": "%{text} assets, joined at %{y:.3f}<extra></extra>"}
    )
    return traces, height[inside if len(inside) else merges]


def _strip(row: int, labels: "pd.Series[Any]", colours: list[str]) -> dict[str, Any]:
    """A band of colour under the tree, one cell per asset."""
    codes, palette = pd.factorize(np.array(colours))
    stops = [[(i + edge) / len(palette), colour] for i, colour in enumerate(palette.tolist()) for edge in (0, 1)]
    return {
        "type": "heatmap",
        "z": codes[None].astype(np.int16),
        "y": [row - 0.45, row + 0.45],
        "yaxis": "y3",
        "zmin": -0.5,
        "zmax": len(palette) - 0.5,
        "colorscale": stops,
        "showscale": False,
        "text": [[plain(label, 60) for label in labels]],
        "hovertemplate": "%{x}: %{text}<extra></extra>",
    }


def tree_map(
    codependence: Codependence,
    tree: Tree,
    *,
    sectors: "pd.Series[str] | None" = None,
    focus: tuple[int, int] | None = None,
    height: int = 640,
) -> go.Figure:
    """The dendrogram over the dependence matrix, both in the order of the leaves.

    Parameters
    ----------
    sectors : Series, optional
        Adds a strip of sectors under the strip of clusters.
    focus : (int, int), optional
        Shows only this slice of ``tree.order``.
    """
    first, stop = focus or (0, len(tree.order))
    names, groups = tree.order[first:stop], tree.labels.loc[tree.order]
    measure = MEASURES[codependence.measure]
    positions = codependence.dependence.columns.get_indexer(pd.Index(names))
    whole = codependence.dependence.to_numpy()
    scale = Scale.of(whole, measure.signed)
    branches, heights = _branches(tree.linkage, groups.to_numpy(), first, stop)

    shown = groups.iloc[first:stop]
    strips = {"Group": _strip(0, shown.map("Group {}".format), [group_colour(group) for group in shown])}
    if sectors is not None and sectors.index.isin(names).any():
        numbers = {sector: number for number, sector in enumerate(sorted(sectors.dropna().unique()), 1)}
        known = sectors.reindex(names).fillna("No sector")
        strips["Sector"] = _strip(-1, known, [group_colour(numbers.get(sector, 0)) for sector in known])

    merge_heights, k = tree.linkage[:, 2], tree.n_clusters
    cut = [rule(y=float(merge_heights[-k:][:2].mean()), axes="2")] if 1 < k <= len(merge_heights) else []
    # A few near-duplicates would squeeze the rest of a large tree against the top.
    lowest = np.quantile(heights, 0.03, method="lower")
    margin = 0.06 * (heights.max() - lowest) + 0.005
    top = 0.76 - 0.022 * len(strips)
    return figure(
        [*cells(whole[np.ix_(positions, positions)], scale), *strips.values(), *branches],
        height,
        xaxis=name_axis(names, 60),
        yaxis=name_axis(names, int(height * top) // 14, reverse=True, domain=[0, top - 0.006]),
        yaxis2=titled("Distance", domain=[0.765, 1], fixedrange=True, nticks=4, tickfont={"size": 10})
        | {"range": [max(lowest - 2 * margin, 0), heights.max() + margin]},
        yaxis3={"domain": [top, 0.76], "fixedrange": True, "showgrid": False, "side": "right", "tickfont": {"size": 9}}
        | {"tickvals": [0, -1][: len(strips)], "ticktext": list(strips)},
        coloraxis=scale.axis(measure.quantity.capitalize(), top - 0.03),
        shapes=cut,
        hovermode="closest",
    )
