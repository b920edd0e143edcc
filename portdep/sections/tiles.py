"""Headline figures, each with its recent path."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from portdep.figures.style import BLUE

_WIDTH = 120
_HEIGHT = 32
_INSET = 4  # Room for the dot at the end.
# A path fills the height only if it moves by this share of its level, so that calm looks calm.
_LEAST_RANGE = 0.25


@dataclass(frozen=True)
class Tile:
    """One figure: its `value` as text, a `detail` that compares it, and what it means."""

    name: str
    label: str
    value: str
    detail: str
    meaning: str
    path: "pd.Series[float] | None" = None

    @property
    def sparkline(self) -> str:
        """The path as a stand-alone SVG without any text, or "" if there is no line to draw."""
        if self.path is None or self.path.count() < 2:
            return ""
        values = self.path.to_numpy(float)
        low = np.nanmin(values)
        high = np.nanmax(values)
        span = max(high - low, _LEAST_RANGE * max(abs(low), abs(high))) or 1
        ys = _HEIGHT / 2 - (values - (low + high) / 2) / span * (_HEIGHT - 2 * _INSET)
        xs = np.linspace(_INSET, _WIDTH - _INSET, len(values))
        known = np.isfinite(ys)
        corners = " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(xs[known], ys[known], strict=True))
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{_HEIGHT}" '
            f'viewBox="0 0 {_WIDTH} {_HEIGHT}">'
            f'<polyline points="{corners}" fill="none" stroke="{BLUE}" stroke-width="1.6" '
            'stroke-linejoin="round" stroke-linecap="round"/>'
            f'<circle cx="{xs[known][-1]:.1f}" cy="{ys[known][-1]:.1f}" r="2.8" fill="{BLUE}"/>'
            "</svg>"
        )


@dataclass(frozen=True)
class Tiles:
    """A row of figures."""

    tiles: Sequence[Tile]

    def __str__(self) -> str:
        return "\n".join(f"{tile.label}: {tile.value}. {tile.detail}" for tile in self.tiles)
