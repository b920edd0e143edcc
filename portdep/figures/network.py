"""The spanning tree or the planar graph as a network, with as many names as there is room for."""

from html import escape
from math import ceil

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from portdep._core.arrays import Floats, Ints
from portdep._core.labels import short_names
from portdep.clustering.network import Network
from portdep.clustering.partition import ASSET_LETTERS, GROUP, NO_GROUP, Partition
from portdep.figures.blocks import GROUP_LETTERS
from portdep.figures.layouts import fitted, layout
from portdep.figures.lettering import (
    LINE_HEIGHT,
    UNPLACED,
    label_offsets,
    label_sides,
    text_width,
)
from portdep.figures.maps import as_partition
from portdep.figures.style import GREY, Part, colours_of, figure, in_full, line, plain, points
from portdep.groups.find import Groups

_MANY_ASSETS = 120  # From here, large marks would overlap.
_FONT_SIZE = 10
_MOST_NAMED = 600  # Of the most central nodes. It bounds the search for room.
_MOST_IN_KEY = 30  # Of the largest groups.
_KEY_ROW_PIXELS = 19
_KEY_MARK_PIXELS = 42  # What plotly adds to the text of an entry.
_EDGE_PIXELS = 10
_TURNS = (0, 20, -20, 40, -40, 65, -65, 90)  # In degrees, in order of preference.
# Names are placed for plots of these widths, in pixels, and then for zooms. A figure
# starts with those for half a page, and its script takes the fullest set that fits.
_WIDTHS = (280, 480, 660, 1000)
_START = 1
_ZOOMS = (1.6, 2.5, 4, 7, 12, 24)


class _Lettering:
    """The names of a graph's nodes, and the search for their room."""

    def __init__(self, links: Ints, names: list[str], radii: Floats, height: int) -> None:
        self.links = links
        self.radii = radii
        self.height = height
        widths = [text_width(name, _FONT_SIZE) for name in names]
        self.sizes = np.column_stack([widths, np.full(len(names), _FONT_SIZE * LINE_HEIGHT)])
        # As a share of the nodes' width and height: room for a name over an outermost node.
        pixels = np.array([max(widths) / 2 + _EDGE_PIXELS, _EDGE_PIXELS + self.sizes[0, 1]])
        room = np.array([_WIDTHS[_START], height])
        self.padding = pixels / np.maximum(room - 2 * pixels, pixels)

    def name_set(self, places: Floats, room: tuple[float, float]) -> Part:
        """The pixels per unit in a plot of some size, the nodes named, and their names' offsets."""
        scale = room / (1 + 2 * self.padding)
        pixels = (places + self.padding) * scale
        sides = label_sides(pixels, self.links, self.sizes, self.radii, room, _MOST_NAMED)
        named = np.flatnonzero(sides != UNPLACED)
        shifts = label_offsets(self.sizes, self.radii)[named, sides[named]].round(1)
        return {"scale": scale.tolist(), "nodes": named.tolist(), "shifts": shifts.tolist()}

    def best_turn(self, places: Floats) -> Floats:
        """The graph at the angle that names the most nodes. A level chain of them has no room."""
        turns = [fitted(places, angle) for angle in np.radians(_TURNS)]
        if len(places) >= _MANY_ASSETS:
            return turns[0]
        room = (_WIDTHS[_START], self.height)
        return max(turns, key=lambda turn: len(self.name_set(turn, room)["nodes"]))

    def name_sets(self, places: Floats) -> list[Part]:
        """The names for plots of growing size, until all have room."""
        rooms: list[tuple[float, float]] = [(width, self.height) for width in _WIDTHS]
        rooms += [(_WIDTHS[_START] * zoom, self.height * zoom) for zoom in _ZOOMS]
        sets = []
        for room in rooms:
            sets.append(self.name_set(places, room))
            if len(sets[-1]["nodes"]) == min(len(places), _MOST_NAMED) and len(sets) > _START:
                break
        return sets


def _names_trace(places: Floats, texts: list[str], name_set: Part) -> Part:
    shifts = np.reshape(name_set["shifts"], (-1, 2)) / name_set["scale"]
    centres = places[name_set["nodes"]] + shifts
    shown = [texts[node] for node in name_set["nodes"]]
    style = {"textfont": {"size": _FONT_SIZE}, "hoverinfo": "skip", "showlegend": False}
    return points("text", *centres.T.tolist(), text=shown, name="names", **style)


def _key(partition: Partition, numbers: "pd.Series[int]") -> dict[int, str]:
    """The names of the largest groups, by number. Those that share grey are left out."""
    colours = colours_of(partition)
    largest = [number for number in numbers.value_counts().index if colours[number] != GREY]
    names = partition.short_names(GROUP_LETTERS)
    return {number: names[number] for number in sorted(largest[:_MOST_IN_KEY])}


def _key_height(names: list[str]) -> int:
    """The room for a legend under the narrowest plot that a figure starts with."""
    if not names:
        return 4
    widest = max(text_width(name, _FONT_SIZE) for name in names) + _KEY_MARK_PIXELS
    n_columns = max(int(_WIDTHS[_START] // widest), 1)
    return _KEY_ROW_PIXELS * ceil(len(names) / n_columns) + 12


def network(
    tree: Network,
    groups: "Groups | Partition | pd.Series[int] | None" = None,
    height: int = 460,
) -> go.Figure:
    """Draw the spanning tree or the planar graph, with larger marks for assets with more links.

    Parameters
    ----------
    tree : SpanningTree or PlanarGraph
        From `spanning_tree` or `planar_graph`.
    groups : Groups, Partition or Series, optional
        Colours the assets by these, and adds a key. A Series has each asset's group number.
    height : int
        In pixels, without the key.

    Returns
    -------
    plotly.graph_objects.Figure
    """
    assets = tree.centrality.index
    ends = [assets.get_indexer(pd.Index(tree.edges[end])) for end in ("asset", "other")]
    links = np.column_stack(ends)
    degrees = tree.centrality["degree"].to_numpy()
    growth = np.sqrt(degrees / degrees.min())
    radii = 3.5 + 1.2 * growth if len(assets) < _MANY_ASSETS else 1.2 + 1.1 * growth
    names = short_names(assets, ASSET_LETTERS)
    lettering = _Lettering(links, names, radii, height)
    places = lettering.best_turn(layout(links, len(assets)))

    pen_up = np.full((len(links), 1, 2), np.nan)
    segments = np.concatenate([places[links], pen_up], axis=1).reshape(-1, 2)
    is_tree = len(links) < len(assets)
    style = {"line": line(GREY, 0.8), "opacity": 0.9 if is_tree else 0.4, "showlegend": False}
    traces = [points("lines", *segments.T, hoverinfo="skip", **style)]

    if groups is None:
        partition = Partition(pd.Series(1, assets), pd.Series({1: ""}), GROUP)
    else:
        partition = as_partition(groups)
    numbers = partition.numbers_of(assets)
    colours = colours_of(partition)
    key = _key(partition, numbers) if len(partition.names) > 1 else {}
    hovers = np.array(
        [f"<b>{in_full(a)}</b><br>{in_full(partition.name_of(n))}" for a, n in numbers.items()]
    )
    # A trace for each entry of the key, and one for all other assets.
    entries = numbers.where(numbers.isin(key), NO_GROUP).to_numpy()
    for entry in np.unique(entries).tolist():
        these = entries == entry
        marker = {
            "size": 2 * radii[these],
            "color": colours[entry] if entry else [colours[number] for number in numbers[these]],
            "opacity": 1,
            "line": {"width": 0},
        }
        legend = {"name": plain(key.get(entry, ""), GROUP_LETTERS), "showlegend": entry in key}
        hover = {"text": hovers[these].tolist(), "hoverinfo": "text"}
        x, y = places[these].T
        traces.append(points("markers", x, y, marker=marker, **legend, **hover))

    texts = [escape(name, quote=False) for name in names]
    sets = lettering.name_sets(places)
    traces.append(_names_trace(places, texts, sets[_START]))
    key_height = _key_height(list(key.values()))
    xaxis, yaxis = ({"visible": False, "range": [-pad, 1 + pad]} for pad in lettering.padding)
    return figure(
        traces,
        height + key_height,
        xaxis=xaxis,
        yaxis=yaxis,
        margin={"l": 0, "r": 0, "t": 0, "b": key_height, "autoexpand": False},
        legend={
            "y": 0,
            "yanchor": "top",
            "font": {"size": _FONT_SIZE},
            "itemsizing": "constant",
            "itemclick": False,
            "itemdoubleclick": False,
            "maxheight": key_height,
        },
        meta={"nameSets": sets, "places": places.round(5).tolist(), "texts": texts},
    )
