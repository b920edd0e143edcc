"""A matrix as a heatmap, at any size."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO
from math import ceil
from typing import Any

import numpy as np
from PIL import Image, ImageColor

from portdep._core.arrays import Floats
from portdep.figures.style import DIVERGING, SEQUENTIAL, Part, plain_names

_EXACT_UP_TO = 500  # Past this, a picture is a sixth of the size and draws several times faster.
_MOST_PIXELS = 2500  # Along a side, which is about what a large screen shows.
_SHADES = 64  # More would be smoother, but make a larger picture.
_SAMPLED_ASSETS = 400  # Enough to find the ends of a scale without sorting a whole large matrix.
_END_QUANTILES = (0.001, 0.999)  # So that a few extreme pairs do not wash out the rest.


@dataclass(frozen=True)
class Scale:
    """A colour scale and the values at its ends."""

    colours: list[str]
    low: float
    high: float

    @classmethod
    def of(cls, matrix: Floats, signed: bool) -> "Scale":
        """Span the values off the diagonal: by tenths around zero if signed, else by twentieths."""
        step = ceil(len(matrix) / _SAMPLED_ASSETS)
        some = matrix[::step, ::step]
        values = some[~np.eye(len(some), dtype=bool) & np.isfinite(some)]
        low, high = np.quantile(values, _END_QUANTILES) if len(values) else (0, 1)
        if signed:
            reach = max(np.ceil(max(-low, high) * 10) / 10, 0.1)
            return cls(DIVERGING, -reach, reach)
        low = max(np.floor(low * 20) / 20, 0)
        high = max(np.ceil(high * 20) / 20, low + 0.05)
        return cls(SEQUENTIAL, low, high)

    def axis(self, title: str, top: float) -> Part:
        """The layout's ``coloraxis``, with a bar that reaches `top` of the figure's height."""
        stops = np.linspace(0, 1, len(self.colours)).tolist()
        return {
            "colorscale": list(zip(stops, self.colours, strict=True)),
            "cmin": self.low,
            "cmax": self.high,
            "colorbar": {
                "title": {"text": title, "side": "right"},
                "thickness": 10,
                "outlinewidth": 0,
                "len": top,
                "y": 0,
                "yanchor": "bottom",
                "ypad": 0,
            },
        }

    def _palette(self) -> list[int]:
        """The red, green and blue of each shade in turn."""
        anchors = np.array([ImageColor.getrgb(colour) for colour in self.colours])
        places = np.linspace(0, len(anchors) - 1, _SHADES)
        channels = [np.interp(places, np.arange(len(anchors)), channel) for channel in anchors.T]
        palette: list[int] = np.column_stack(channels).round().astype(int).ravel().tolist()
        return palette

    def picture(self, matrix: Floats) -> str:
        """The matrix as a PNG data URL. Unknown cells get one more shade, which is transparent."""
        shades_per_unit = np.float32((_SHADES - 1) / (self.high - self.low))
        shades = (matrix.astype(np.float32) - np.float32(self.low)) * shades_per_unit
        shades = np.rint(shades.clip(0, _SHADES - 1))
        image = Image.fromarray(np.nan_to_num(shades, nan=_SHADES).astype(np.uint8))
        image.putpalette([*self._palette(), 0, 0, 0])
        file = BytesIO()
        image.save(file, "PNG", compress_level=1, transparency=_SHADES)
        return "data:image/png;base64," + b64encode(file.getvalue()).decode()


def cells(matrix: Floats, scale: Scale, **placement: Any) -> list[Part]:
    """The traces that draw a matrix, with cell (i, j) at x = j and y = i."""
    heatmap = {"type": "heatmap", "coloraxis": "coloraxis", **placement}
    if len(matrix) <= _EXACT_UP_TO:
        heatmap["z"] = matrix.astype(np.float32)
        heatmap["hovertemplate"] = "%{y} and %{x}: %{z:.3f}<extra></extra>"
        return [heatmap]
    step = ceil(len(matrix) / _MOST_PIXELS)
    image = {
        "type": "image",
        "source": scale.picture(matrix[::step, ::step]),
        "dx": step,
        "dy": step,
        "hovertemplate": "%{y} and %{x}<extra></extra>",
        **placement,
    }
    # An image has no colour bar of its own, so an empty heatmap carries it.
    return [image, {**heatmap, "z": [[None]], "hoverinfo": "skip"}]


def name_axis(
    names: Sequence[object], most_labels: int, *, vertical: bool = False, **axis: Any
) -> Part:
    """Integer positions that read as names. Names such as 7203 would make a numeric axis."""
    ends = [-0.5, len(names) - 0.5]
    ticks = {"dtick": 1} if len(names) <= most_labels else {"nticks": most_labels}
    return {
        "range": ends[::-1] if vertical else ends,
        "labelalias": {str(position): name for position, name in enumerate(plain_names(names))},
        "tickformat": ".0f",
        "hoverformat": ".0f",
        "tickfont": {"size": 10},
        "tickangle": 0 if vertical else -90,
        "showgrid": False,
        "scaleanchor": False,
        "minallowed": ends[0],
        "maxallowed": ends[1],
        **ticks,
        **axis,
    }
