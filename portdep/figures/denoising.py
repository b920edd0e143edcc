"""Figures that judge denoisers."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from portdep.denoising.stability import Stability
from portdep.figures.style import GREEN, figure, group_colour, plain, titled

_SYMBOLS = ["circle", "square", "diamond", "triangle-up", "triangle-down"]


def stability_plane(result: Stability, height: int = 420) -> go.Figure:
    """Each method's instability against the information that it loses, with the ideal point.

    The ideal is the true matrix: it never moves, and it loses exactly the sample's noise. Where the sample is
    singular no loss of information is finite, so the held-out loss takes its place.
    """
    table = result.table
    finite = np.isfinite(table["information_lost"]).any()
    across = "information_lost" if finite else "held_out_loss"
    traces: list[dict[str, Any]] = [
        {
            "type": "scatter",
            "mode": "markers",
            "name": plain(name) + (" (best)" if name == result.best else ""),
            "x": [row[across]],
            "y": [row["instability"]],
            "error_x": {"array": [row[f"{across}_se"]], "thickness": 1, "width": 0},
            "error_y": {"array": [row["instability_se"]], "thickness": 1, "width": 0},
            "marker": {
                "size": 16 if name == result.best else 10,
                "color": group_colour(number),
                "symbol": _SYMBOLS[number % len(_SYMBOLS)],
            },
        }
        for number, (name, row) in enumerate(table.iterrows(), 1)
        if np.isfinite(row[[across, "instability"]]).all()
    ]
    if finite:
        ideal = {"x": [result.expected.sample_to_true], "y": [0], "cliponaxis": False}
        star = {"size": 15, "symbol": "star", "color": GREEN}
        traces.append({"type": "scatter", "mode": "markers", "name": "Gaussian ideal", "marker": star, **ideal})
    return figure(
        traces,
        height,
        xaxis=titled("Information lost, K(sample, denoised)" if finite else "Held-out loss", hoverformat=".3g"),
        yaxis=titled("Instability, K between replicas", rangemode="tozero", hoverformat=".3g"),
        legend={"orientation": "v", "x": 1.01, "y": 1, "yanchor": "top"},
        showlegend=True,
    )
