"""The colours of a matrix. Weak values are transparent, so they fade into a light or dark page."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO
from math import ceil

import numpy as np
from PIL import Image

from portdep._core.arrays import Floats
from portdep.figures.style import Part, plain

# Red, green, blue and opacity, from weak to strong. The strongest are of middling lightness, so
# that both dark and light text can be read on them.
_POSITIVE = np.array(
    [
        (70, 150, 235, 0),
        (65, 150, 235, 0.14),
        (55, 145, 240, 0.38),
        (40, 130, 248, 0.7),
        (22, 119, 255, 1),
    ]
)
_NEGATIVE = np.array(
    [
        (240, 110, 80, 0),
        (240, 105, 75, 0.16),
        (240, 95, 70, 0.42),
        (238, 80, 60, 0.72),
        (232, 62, 50, 1),
    ]
)
_SHADES = 64  # More would be smoother, but make a larger picture.
_SAMPLED_ASSETS = 500  # Enough to find the ends of a scale without sorting a whole large matrix.
_EXTREME = 0.003  # This share of the pairs is past an end, so that twins do not wash out the rest.
_WEAK = 0.05  # This share is left blank, or a few loners would tint the whole matrix.
_HEDGE = -0.1  # Values that reach below this get a colour of their own.
_BAR_INSET = 20  # In pixels. The label of the bar's low end reaches this far to its left.
BAR_MARGIN = 48  # In pixels, above a plot.
_STEP = 0.05  # The ends are multiples of this.


def bar_title(title: str, x: float = 0, top: int = BAR_MARGIN) -> Part:
    """An annotation over the colour bar, in a margin of `top`. plotly's own can lie on the bar."""
    return {
        "text": plain(title, 40),
        "font": {"size": 11},
        "showarrow": False,
        "borderpad": 0,
        "xref": "paper",
        "x": x,
        "xanchor": "left",
        "xshift": _BAR_INSET,
        "yref": "paper",
        "y": 1,
        "yanchor": "top",
        "yshift": top,
    }


@dataclass(frozen=True)
class Scale:
    """The values at the ends of a colour scale, and whether any lie beyond each."""

    low: float
    high: float
    clips_low: bool
    clips_high: bool

    @classmethod
    def of(cls, matrices: Sequence[Floats], *, signed: bool, centred: bool = False) -> "Scale":
        """Span the pairs of some matrices, or if `centred`, as far on each side of zero.

        Unless they are `signed`, a value below zero is noise, and is drawn as zero is.
        """
        pairs = []
        for matrix in matrices:
            step = ceil(len(matrix) / _SAMPLED_ASSETS)
            some = matrix[::step, ::step]
            pairs.append(some[np.triu_indices(len(some), 1)])
        values = np.concatenate(pairs)
        return cls.spanning(values if signed else values.clip(0), centred=centred)

    @classmethod
    def spanning(cls, values: Floats, *, centred: bool = False) -> "Scale":
        """Span some values."""
        values = values[np.isfinite(values)]
        if not len(values):
            return cls(0, 1, False, False)
        lowest, weak = np.quantile(values, [_EXTREME, _WEAK], method="lower")
        highest = np.quantile(values, 1 - _EXTREME, method="higher")
        if centred:
            highest = np.max([highest, -lowest, _STEP])
            lowest = -highest
        elif lowest > _HEDGE:
            lowest = max(weak, 0)
        low = round(float(np.floor(lowest / _STEP) * _STEP), 2)
        high = round(max(float(np.ceil(highest / _STEP) * _STEP), low + _STEP, _STEP), 2)
        return cls(low, high, bool(values.min() < low), bool(values.max() > high))

    def _colours(self, values: Floats) -> Floats:
        """Red, green, blue and opacity. A value and its negative are equally strong."""
        blank = max(self.low, 0)
        strength = np.abs(values - blank) / max(self.high - blank, -self.low)
        places = np.linspace(0, 1, len(_POSITIVE))
        positive, negative = (
            np.column_stack([np.interp(strength, places, channel) for channel in ramp.T])
            for ramp in (_POSITIVE, _NEGATIVE)
        )
        return np.where((values >= blank)[:, None], positive, negative)

    def axis(self, x: float = 0) -> Part:
        """The layout's ``coloraxis``, with a bar over the plot from `x` of its width."""
        stops = np.linspace(0, 1, _SHADES)
        colours = self._colours(self.low + stops * (self.high - self.low))
        texts = ["rgba({:.0f},{:.0f},{:.0f},{:.3f})".format(*colour) for colour in colours]
        ticks = {self.low: "≤ " if self.clips_low else "", self.high: ""}
        if self.clips_high:
            ticks[self.high] = "≥ "
        tick_texts = [f"{sign}{value:g}".replace("-", "−") for value, sign in ticks.items()]
        has_room_for_zero = min(-self.low, self.high) > (self.high - self.low) / 5
        return {
            "colorscale": list(zip(stops.tolist(), texts, strict=True)),
            "cmin": self.low,
            "cmax": self.high,
            "colorbar": {
                "orientation": "h",
                "tickvals": [*ticks, 0] if has_room_for_zero else list(ticks),
                "ticktext": [*tick_texts, "0"] if has_room_for_zero else tick_texts,
                "tickfont": {"size": 10},
                "tickangle": 0,
                "ticks": "",
                "thickness": 7,
                "outlinewidth": 0,
                "lenmode": "pixels",
                "len": 190,
                "x": x,
                "xanchor": "left",
                "xpad": _BAR_INSET,
                "yref": "container",
                "y": 1,
                "yanchor": "top",
                "ypad": 17,
            },
        }

    def picture(self, matrix: Floats) -> str:
        """The matrix as a PNG data URL. Unknown cells get one more shade, which is transparent."""
        shades_per_unit = np.float32((_SHADES - 1) / (self.high - self.low))
        shades = (matrix.astype(np.float32) - np.float32(self.low)) * shades_per_unit
        shades = np.rint(shades.clip(0, _SHADES - 1))
        image = Image.fromarray(np.nan_to_num(shades, nan=_SHADES).astype(np.uint8))
        palette = self._colours(np.linspace(self.low, self.high, _SHADES)) * [1, 1, 1, 255]
        image.putpalette([*palette.round().astype(int).ravel().tolist(), 0, 0, 0, 0], "RGBA")
        file = BytesIO()
        image.save(file, "PNG", compress_level=1)
        return "data:image/png;base64," + b64encode(file.getvalue()).decode()
