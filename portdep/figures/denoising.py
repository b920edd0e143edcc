"""Figures of noise and denoisers."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from portdep._core.errors import InputError
from portdep.denoising.spectrum import Spectrum
from portdep.denoising.titles import title_of
from portdep.denoising.verdict import Stability
from portdep.figures.style import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    Part,
    curve,
    figure,
    group_colour,
    horizontal_rule,
    plain,
    points,
    titled,
)

_SYMBOLS = ["circle", "square", "diamond", "triangle-up", "triangle-down"]
_MANY_EIGENVALUES = 100  # From here, large marks would overlap.
_WIDE_RANGE = 3000  # Over a larger ratio, a log axis has room only for the powers of ten.
_ROUND_VALUES = np.outer(10.0 ** np.arange(-9, 12), [1, 2, 5]).ravel()
_MOST_TICKS = 6


def eigenvalues(result: Spectrum, height: int = 340) -> go.Figure:
    """Draw the sample's eigenvalues by rank, against those of noise.

    Parameters
    ----------
    result : Spectrum
        From `spectrum`.
    height : int
        In pixels.

    Returns
    -------
    plotly.graph_objects.Figure
    """
    table = result.to_frame()
    table = table[table["eigenvalue"] > 0]
    values = table["eigenvalue"]
    noise = table["noise"].iloc[result.n_signal :]

    def marks(name: str, some: "pd.Series[float]", colour: str) -> Part:
        return points(
            "markers",
            some.index.to_numpy(),
            some.to_numpy(),
            name=name,
            marker={"color": colour, "size": 7 if len(values) < _MANY_EIGENVALUES else 4},
            hovertemplate="Rank %{x}: %{y:.3g}<extra></extra>",
        )

    traces = [
        marks("Above the noise edge", values.iloc[: result.n_signal], BLUE),
        marks("Below it", values.iloc[result.n_signal :], GREY),
        curve("Pure noise", noise.index, noise.where(noise > 0), ORANGE),
    ]
    # On a log axis, 1 ticks each power of ten, and "D2" also ticks 2 and 5 times it.
    dtick = 1 if values.max() > _WIDE_RANGE * values.min() else "D2"
    yaxis = titled(
        "Eigenvalue", type="log", dtick=dtick, minorloglabels="complete", tickformat="~g"
    )
    edge = horizontal_rule(result.edge)
    return figure(traces, height, xaxis=titled("Rank"), yaxis=yaxis, shapes=[edge])


def _method_mark(number: int, method: "pd.Series[float]", loss: str, best: bool) -> Part:
    """One denoiser with its standard errors, at the square root of its instability."""
    root = method["instability"] ** 0.5
    root_error = method["instability_se"] / (2 * root or 1)  # The delta method.
    name = plain(title_of(method.name))
    return points(
        "markers",
        [method[loss]],
        [root],
        name=f"{name} (best)" if best else name,
        customdata=[method["instability"]],
        hovertemplate="%{x:.3g}, %{customdata:.3g}",
        error_x={"array": [method[f"{loss}_se"]], "thickness": 1, "width": 0},
        error_y={"array": [root_error], "thickness": 1, "width": 0},
        marker={
            "size": 15 if best else 10,
            "color": group_colour(number),
            "symbol": _SYMBOLS[number % len(_SYMBOLS)],
        },
    )


def _root_axis(title: str, values: "pd.Series[float]") -> Part:
    """A square-root scale keeps zero in view, and the worst method from flattening the rest."""
    top = np.sqrt(values.to_numpy().max(initial=_ROUND_VALUES[0]))
    lowest_tick = (top / 5) ** 2  # A fifth of the way up, clear of the tick at zero.
    ticks = np.r_[0, _ROUND_VALUES[lowest_tick < _ROUND_VALUES][:_MOST_TICKS]]
    labels = [f"{tick:,g}" for tick in ticks]
    return titled(title, rangemode="tozero", tickvals=ticks**0.5, ticktext=labels)


def stability_plane(result: Stability, height: int = 340) -> go.Figure:
    """Draw each denoiser's instability against the information that it loses.

    A star marks the ideal, the true matrix: it never moves, and loses exactly a replica's noise.
    A singular sample makes every loss of information infinite, so the held-out loss is drawn.

    Parameters
    ----------
    result : Stability
        From `stability`.
    height : int
        In pixels.

    Returns
    -------
    plotly.graph_objects.Figure
    """
    singular = not np.isfinite(result.table["information_lost"]).any()
    if singular and result.best is None:
        raise InputError(
            "There is no plane to draw: every loss of information is infinite, and no rows were "
            "held out. Use fewer assets, or a shorter window, which leaves rows to hold out."
        )
    loss = "held_out_loss" if singular else "information_lost"
    table = result.table[np.isfinite(result.table[loss] + result.table["instability"])]
    traces = [
        _method_mark(number, method, loss, best=name == result.best)
        for number, (name, method) in enumerate(table.iterrows(), 1)
    ]
    if not singular:
        ideal = points(
            "markers",
            [result.ideal_information_lost],
            [0],
            name="Ideal: the true matrix",
            marker={"size": 15, "symbol": "star", "color": GREEN},
            cliponaxis=False,
            hovertemplate="%{x:.3g}, 0",
        )
        traces.append(ideal)
    return figure(
        traces,
        height,
        xaxis=titled("Prediction error" if singular else "Information lost"),
        yaxis=_root_axis("Instability (root scale)", table["instability"]),
        legend={"orientation": "v", "x": 1.01, "y": 1, "yanchor": "top", "font": {"size": 11}},
        showlegend=True,
    )
