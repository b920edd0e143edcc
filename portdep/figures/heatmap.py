"""A matrix as a square heatmap with names, at any size."""

from collections.abc import Sequence
from math import ceil
from typing import Any

import numpy as np

from portdep._core.arrays import Floats
from portdep._core.labels import short_names
from portdep.clustering.partition import ASSET_LETTERS
from portdep.figures.lettering import text_width
from portdep.figures.scale import Scale
from portdep.figures.style import Part, in_full, plain, points

_EXACT_UP_TO = 500  # Past this, a picture is far smaller and draws several times faster.
_MOST_PIXELS = 2500  # Along a side, which is about what a large screen shows.
_NAME_SIZE = 10
NAME_PIXELS = 11  # The least height of a row that is named.
VALUE_PIXELS = 28  # The least width of a cell that shows its value.


def value_text(value: float) -> str:
    """A value as a cell shows it."""
    return "" if np.isnan(value) else f"{value:z.2f}".replace("-", "−")


def cells(matrix: Floats, scale: Scale, side: float, **placement: Any) -> list[Part]:
    """The traces that draw a matrix of at least `side` pixels, with cell (i, j) at x = j, y = i."""
    heatmap = {"type": "heatmap", "coloraxis": "coloraxis", **placement}
    values = _values(matrix, side) | placement
    pair = "%{y}<br>%{x}<br>"
    if len(matrix) <= _EXACT_UP_TO:
        heatmap["name"] = "matrix"
        heatmap["z"] = matrix.astype(np.float32)
        heatmap["hovertemplate"] = pair + "<b>%{z:.3f}</b><extra></extra>"
        heatmap["hoverongaps"] = False
        return [heatmap, values]
    step = ceil(len(matrix) / _MOST_PIXELS)
    shown = matrix[::step, ::step]
    grid = {"dx": step, "dy": step, **placement}
    image = {"type": "image", "source": scale.picture(shown), "hoverinfo": "skip", **grid}
    # A picture has no values, so an unseen heatmap holds them: in a byte each, if all are known.
    percents = np.rint(100 * shown)
    fits_a_byte = (np.abs(percents) <= np.iinfo(np.int8).max).all()
    unseen = {
        "type": "heatmap",
        "name": "matrix",
        "meta": {"unit": 0.01},
        "z": percents.astype(np.int8 if fits_a_byte else np.float32),
        "zsmooth": "best",  # It is then drawn by the pixel and not by the cell, which is quicker.
        "opacity": 0,
        "coloraxis": "coloraxis",  # An image has no colour bar of its own.
        "hoverongaps": False,
        "hovertemplate": pair + "<b>%{z:.0f}%</b><extra></extra>",
        **grid,
    }
    return [image, unseen, values]


def _values(matrix: Floats, side: float) -> Part:
    """The values in their cells, if they fit. The page's script fills this trace on a zoom."""
    n_rows = len(matrix) if side >= VALUE_PIXELS * len(matrix) else 0
    rows, columns = np.nonzero(~np.eye(n_rows, dtype=bool))
    texts = [value_text(value) for value in matrix[rows, columns]]
    style = {"textfont": {"size": 9}, "hoverinfo": "skip", "showlegend": False}
    return points("text", columns.tolist(), rows.tolist(), text=texts, name="values", **style)


class Names:
    """The names along a matrix. `among` are all those that they must be told from."""

    def __init__(self, names: Sequence[object], among: Sequence[object] = ()) -> None:
        self.full = [str(name) for name in names]
        self.short = short_names([*names, *among], ASSET_LETTERS)[: len(names)]
        self.margin = ceil(max(text_width(name, _NAME_SIZE) for name in self.short)) + 10

    def axes(self, side: float) -> tuple[Part, Part]:
        """The x and y axes of a square of at least `side` pixels, in the top left of its room.

        They are integer positions that read as names. Names such as 7203 would make numeric axes.
        """
        # Ticks are written as "3" and hover labels as "+3", so each can stand for its own text.
        # A deep zoom puts ticks between the cells, and those are left blank.
        aliases = {}
        for place, (short, full) in enumerate(zip(self.short, self.full, strict=True)):
            aliases[str(place)] = plain(short, ASSET_LETTERS)
            aliases[f"+{place}"] = in_full(full)
        n_ticks = max(int(side // NAME_PIXELS), 1)
        ticks: Part = {"tickmode": "linear", "dtick": 1, "tick0": 0}
        if len(self.full) > n_ticks:
            aliases |= {f"{place}.5": " " for place in range(len(self.full))} | {"−0.5": " "}
            halves = {"dtickrange": [0.4, 0.6], "value": "~f"}
            ticks = {"tickmode": "auto", "nticks": n_ticks, "tickformatstops": [halves]}
        ends = [-0.5, len(self.full) - 0.5]
        shared = {
            "labelalias": aliases,
            "tickformat": ".0f",
            "hoverformat": "+.0f",
            "tickfont": {"size": _NAME_SIZE},
            "showgrid": False,
            "ticks": "",
            "ticklabelstandoff": 3,
            "automargin": False,
            "constrain": "domain",
            "minallowed": ends[0],
            "maxallowed": ends[1],
            **ticks,
        }
        across = {"range": ends, "tickangle": -90, "constraintoward": "left"}
        down = {"range": ends[::-1], "side": "right", "scaleanchor": "x", "constraintoward": "top"}
        return shared | across, shared | down

    def meta(self) -> Part:
        """What the page's scripts need to know: the assets, and the room for a name and a value."""
        return {"names": self.full, "namePixels": NAME_PIXELS, "valuePixels": VALUE_PIXELS}
