"""Matrices in the order of a tree: beside its dendrogram, by group, or side by side."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from portdep.clustering.partition import CLUSTER, GROUP, NO_GROUP, Partition
from portdep.clustering.tree import Tree
from portdep.dependence.matrix import Codependence
from portdep.dependence.measures import MEASURES
from portdep.figures.blocks import GROUP_LETTERS, Blocks
from portdep.figures.dendrogram import DISTANCE_TITLE, dendrogram
from portdep.figures.heatmap import Names, cells, value_text
from portdep.figures.lettering import text_width
from portdep.figures.scale import BAR_MARGIN, Scale, bar_title
from portdep.figures.style import (
    ORANGE,
    Part,
    axis_suffix,
    colours_of,
    figure,
    in_full,
    line,
    plain,
    vertical_rule,
)
from portdep.groups.find import Groups

# As shares of the plot's width. From the left, it has the tree, the strips and the matrix.
_TREE_WIDTH = 0.22
_STRIP_WIDTH = 0.022
_SIDE_GAP = 0.025  # Between matrices that stand side by side.

# In pixels. Labels are placed for a figure as narrow as a printed page, and only gain in a wider.
_NARROWEST = 680
_LEAST_SIDE = 60
_HEADING_MARGIN = 22
_MOST_GROUP_PIXELS = 56  # For a row of the group matrix.
_LEAST_GROUP_PIXELS = 24

MOST_GROUPS = 30  # In the group matrix. With more, the values would not fit in the cells.


def as_partition(groups: "Groups | Partition | pd.Series[int]") -> Partition:
    """Groups in any of the forms that figures take."""
    if isinstance(groups, Groups):
        return Partition(groups.labels, groups.names, GROUP)
    return groups if isinstance(groups, Partition) else Partition.numbered(groups, GROUP)


def _partition(tree: Tree, groups: Groups | Partition | None) -> Partition:
    if groups is None:
        return Partition.numbered(tree.labels, GROUP if tree.shows_groups else CLUSTER)
    return as_partition(groups)


def _outline(place: int, n_assets: int) -> list[Part]:
    """Boxes around one asset's column and row."""
    box = {"type": "rect", "line": line(ORANGE, 2)}
    return [
        {**box, "x0": place - 0.5, "x1": place + 0.5, "y0": -0.5, "y1": n_assets - 0.5},
        {**box, "x0": -0.5, "x1": n_assets - 0.5, "y0": place - 0.5, "y1": place + 0.5},
    ]


def _cut_line(tree: Tree) -> list[Part]:
    if not 1 < tree.n_clusters < len(tree.order):
        return []
    last_kept_and_first_undone = tree.linkage[-tree.n_clusters :, 2][:2]
    rule = vertical_rule(float(last_kept_and_first_undone.mean()))
    return [rule | {"xref": "x2", "yref": "y", "y0": -0.5, "y1": len(tree.order) - 0.5}]


def _strips(blocks: Blocks, sectors: "pd.Series[str] | None") -> tuple[list[Part], Part]:
    """The strips at the ends of the leaves, and their axis."""
    strips = {blocks.partition.word.capitalize(): blocks.strip(0)}
    if sectors is not None and sectors.index.isin(blocks.numbers.index).any():
        strips["Sector"] = blocks.sector_strip(1, sectors)
    axis = {
        "domain": [_TREE_WIDTH, _TREE_WIDTH + _STRIP_WIDTH * len(strips)],
        "range": [-0.4, len(strips) - 0.3],
        "tickvals": list(range(len(strips))),
        "ticktext": list(strips),
        "tickfont": {"size": 9},
        "tickangle": -90,
        "ticks": "",
        "fixedrange": True,
        "showgrid": False,
        "automargin": False,
    }
    return list(strips.values()), axis


def tree_map(
    codependence: Codependence,
    tree: Tree,
    *,
    groups: Groups | Partition | None = None,
    sectors: "pd.Series[str] | None" = None,
    focus: tuple[int, int] | None = None,
    mark: object = None,
    height: int = 640,
) -> go.Figure:
    """Draw the dendrogram beside the dependence matrix, both in the order of the leaves.

    Parameters
    ----------
    codependence : Codependence
        From `codependence`.
    tree : Tree
        From `cluster`, on that matrix.
    groups : Groups or Partition, optional
        Names and colours the tree by these, in place of its own labels. Each is one block if the
        tree is from ``cluster(codependence, groups=groups.labels)``.
    sectors : Series, optional
        Adds a strip of sectors beside the strip of groups.
    focus : (int, int), optional
        Shows only this slice of ``tree.order``.
    mark : optional
        An asset whose row and column are outlined.
    height : int
        In pixels.

    Returns
    -------
    plotly.graph_objects.Figure
    """
    first, stop = focus or (0, len(tree.order))
    assets = tree.order[first:stop]
    partition = _partition(tree, groups)
    blocks = Blocks(partition, assets)
    numbers = partition.numbers_of(tree.order).to_numpy()
    colours = [blocks.colours[number] for number in numbers.tolist()]
    branches, tree_axis = dendrogram(tree.linkage, numbers, colours, first, stop)
    strips, strips_axis = _strips(blocks, sectors)
    matrix_left = strips_axis["domain"][1]

    shown = codependence.dependence.loc[assets, assets].to_numpy()
    measure = MEASURES[codependence.measure]
    scale = Scale.of([shown], signed=measure.signed)

    names = Names(assets, among=tree.order)
    frame = _Frame(names, blocks, height, top=BAR_MARGIN, share=1 - matrix_left)
    xaxis, yaxis = names.axes(frame.side)
    matrix = cells(shown, scale, frame.side)
    shapes = blocks.bands(_TREE_WIDTH) + blocks.outlines()
    if partition.word == CLUSTER:
        shapes += _cut_line(tree)
    if mark in assets:
        shapes += _outline(assets.index(mark), len(assets))
    title = bar_title(measure.quantity.capitalize(), matrix_left)
    return figure(
        [*matrix, *strips, *branches],
        height,
        xaxis=xaxis | {"domain": [matrix_left, 1]},
        xaxis2=tree_axis | {"domain": [0, _TREE_WIDTH]},
        xaxis3=strips_axis,
        yaxis=yaxis,
        coloraxis=scale.axis(matrix_left),
        shapes=shapes,
        annotations=[*frame.labels, DISTANCE_TITLE, title],
        margin=frame.margin,
        meta=frame.meta,
        hovermode="closest",
    )


class _Frame:
    """The margins around a matrix that has `share` of the plot's width, and its least side."""

    def __init__(
        self, names: Names, blocks: Blocks | None, height: int, top: int, share: float
    ) -> None:
        bottom = max(names.margin, 40)  # The titles of the strips need this much.
        tallest = max(height - top - bottom, _LEAST_SIDE)
        left = 10
        self.labels: list[Part] = []
        # The labels' margin narrows the matrix, and they are then placed again along its side.
        for _ in range(2):
            widest = (_NARROWEST - left - names.margin) * share
            self.side = max(min(tallest, widest), _LEAST_SIDE)
            if blocks is not None:
                self.labels, needed = blocks.labels(self.side)
                left = max(left, needed)
        self.margin = {"l": left, "r": names.margin, "t": top, "b": bottom, "autoexpand": False}
        named = blocks.named(self.side) if blocks else []
        # The labels are a figure's first annotations, and its script moves each along its rows.
        self.meta = names.meta() | {"namedRows": [[one.start, one.stop - 1] for one in named]}


def group_means(codependence: Codependence, tree: Tree, partition: Partition) -> pd.DataFrame:
    """The mean dependence within and between groups, by number, in the order of the tree."""
    in_order = [
        number for number in partition.numbers_of(tree.order).unique() if number != NO_GROUP
    ]
    return partition.means(codependence.dependence).loc[in_order, in_order]


def largest_groups(means: pd.DataFrame, partition: Partition) -> pd.Index:
    """The numbers among `group_means` that a figure has room for."""
    sizes = partition.labels.value_counts()[means.index]
    return means.index[means.index.isin(sizes.nlargest(MOST_GROUPS).index)]


def group_matrix(
    codependence: Codependence,
    tree: Tree,
    *,
    groups: Groups | Partition | None = None,
    height: int | None = None,
) -> go.Figure:
    """Draw the mean dependence between the members of each two groups, and within each.

    Parameters
    ----------
    codependence, tree, groups
        As for `tree_map`. Of more than 30 groups, the largest are shown.
    height : int, optional
        In pixels. The default suits the number of groups.

    Returns
    -------
    plotly.graph_objects.Figure
    """
    partition = _partition(tree, groups)
    means = group_means(codependence, tree, partition)
    numbers = largest_groups(means, partition)
    values = means.loc[numbers, numbers].to_numpy()
    scale = Scale.spanning(values.ravel())
    heatmap = {"type": "heatmap", "coloraxis": "coloraxis", "z": values, "hoverongaps": False}
    heatmap["text"] = [[value_text(value) for value in row] for row in values]
    heatmap |= {"texttemplate": "%{text}", "xgap": 2, "ygap": 2}

    short = partition.short_names(GROUP_LETTERS)
    colours = colours_of(partition)
    names = Names([partition.name_of(number) for number in numbers])
    texts = [plain(short[number], GROUP_LETTERS) for number in numbers]
    chips = [f'<span style="color:{colours[number]}">■</span>' for number in numbers]
    ticks = {
        "tickmode": "array",
        "tickvals": list(range(len(numbers))),
        "ticktext": [f"{text} {chip}" for text, chip in zip(texts, chips, strict=True)],
        "tickfont": {"size": 11},
        "fixedrange": True,
    }
    xaxis, yaxis = names.axes(_NARROWEST)
    # With fixed ticks, plotly would show a tick's text on hover, so the cells carry the names.
    heatmap["hovertext"] = [
        [f"{in_full(a)}<br>{in_full(b)}" for b in names.full] for a in names.full
    ]
    heatmap["hovertemplate"] = "%{hovertext}<br><b>%{z:.3f}</b><extra></extra>"
    left = max(text_width(f"{short[number]} ■■", 11) for number in numbers)
    bottom = 0.72 * left + 10  # The names below lean at 45 degrees.
    side = min(
        _MOST_GROUP_PIXELS * len(numbers),
        max(_NARROWEST - left, _LEAST_GROUP_PIXELS * len(numbers)),
    )
    quantity = MEASURES[codependence.measure].quantity
    return figure(
        [heatmap],
        height or round(BAR_MARGIN + side + bottom),
        xaxis=xaxis | ticks | {"tickangle": -45},
        yaxis=yaxis | ticks | {"side": "left"},
        coloraxis=scale.axis(),
        annotations=[bar_title(f"Mean {quantity}")],
        margin={"l": left, "r": 4, "t": BAR_MARGIN, "b": bottom, "autoexpand": False},
    )


def _heading(text: str, xaxis: str) -> Part:
    return {
        "text": plain(text, 50),
        "font": {"weight": 600},
        "showarrow": False,
        "x": 0,
        "y": 1,
        "xref": f"{xaxis} domain",
        "yref": "paper",
        "xanchor": "left",
        "yanchor": "bottom",
    }


def matrices(
    panels: Mapping[str, pd.DataFrame],
    order: Sequence[Any],
    *,
    signed: bool = True,
    centred: bool = False,
    groups: Groups | Partition | None = None,
    title: str = "Correlation",
    height: int = 440,
) -> go.Figure:
    """Draw heatmaps side by side, on one colour scale. They zoom together.

    Parameters
    ----------
    panels : mapping
        Square DataFrames, by heading.
    order : sequence
        The assets to show, such as ``tree.order``.
    signed : bool
        Whether values below zero mean something, and get a colour of their own.
    centred : bool
        Centre the colours on zero, as suits a difference. By default they span the values.
    groups : Groups or Partition, optional
        Names and outlines these.
    title : str
        The title of the colour bar.
    height : int
        In pixels.

    Returns
    -------
    plotly.graph_objects.Figure
    """
    assets = list(order)
    values = [frame.reindex(index=assets, columns=assets).to_numpy() for frame in panels.values()]
    scale = Scale.of(values, signed=signed, centred=centred)
    names = Names(assets)
    blocks = None if groups is None else Blocks(as_partition(groups), assets)
    share = (1 + _SIDE_GAP) / len(values) - _SIDE_GAP
    frame = _Frame(names, blocks, height, top=BAR_MARGIN + _HEADING_MARGIN, share=share)
    xaxis, yaxis = names.axes(frame.side)

    traces = []
    axes = {}
    headings = []
    shapes = []
    for place, (heading, matrix) in enumerate(zip(panels, values, strict=True)):
        suffix = axis_suffix(place + 1)
        left = place * (share + _SIDE_GAP)
        axes[f"xaxis{suffix}"] = xaxis | {"domain": [left, min(left + share, 1)]}
        if place:
            axes[f"xaxis{suffix}"]["matches"] = "x"
        traces += cells(matrix, scale, frame.side, xaxis=f"x{suffix}")
        headings.append(_heading(heading, f"x{suffix}"))
        if blocks is not None:
            shapes += blocks.outlines(f"x{suffix}")
    return figure(
        traces,
        height,
        yaxis=yaxis | {"anchor": f"x{axis_suffix(len(values))}"},
        coloraxis=scale.axis(),
        annotations=[*frame.labels, *headings, bar_title(title, top=frame.margin["t"])],
        shapes=shapes,
        margin=frame.margin,
        meta=frame.meta,
        **axes,
    )
