"""Figures of a portfolio."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from portdep.figures.names import shortened
from portdep.figures.style import (
    BLUE,
    FAINT,
    GREY,
    ORANGE,
    Part,
    axis_labels,
    curve,
    figure,
    group_colour,
    plain_names,
    points,
    titled,
)
from portdep.forecasting.record import TrackRecord
from portdep.portfolio.result import Diversification

_MOST_BARS = 14  # So that the figure fits on a screen.
_ROW_PIXELS = 32
_MARGIN_PIXELS = 70  # For the legend and the axis.


def _bars(name: str, shares: "pd.Series[float]", **marker: object) -> Part:
    return {
        "type": "bar",
        "orientation": "h",
        "name": name,
        "x": shares.to_numpy(),
        "y": list(range(len(shares))),
        "marker": marker,
        "texttemplate": "%{x:.0%}",
        "textposition": "outside",
        "textfont": {"size": 10},
        "constraintext": "none",
        "cliponaxis": False,
        "hovertemplate": "%{x:.1%}",
    }


def risk_shares(result: Diversification, height: int | None = None) -> go.Figure:
    """Draw each group's share of the risk beside its share of the capital.

    Parameters
    ----------
    result : Diversification
        From `diversification`. If it has no groups, each holding is drawn.
    height : int, optional
        In pixels. The default fits the number of bars.

    Returns
    -------
    plotly.graph_objects.Figure
    """
    if result.is_grouped:
        table = result.by_group.reset_index()
    else:
        table = result.by_asset.assign(name=result.by_asset.index)
    table = table.head(_MOST_BARS)
    names = [shortened(str(name), result.by_asset.index) for name in table["name"]]
    colours = [group_colour(group) for group in table["group"]]
    traces = [
        _bars("Share of risk", table["risk_share"], color=colours),
        _bars("Share of gross weight", table["capital_share"], color=GREY, opacity=0.45),
    ]
    yaxis = {
        "tickvals": list(range(len(table))),
        "ticktext": plain_names(names, 32),
        "autorange": "reversed",
        "showgrid": False,
        "ticklabelstandoff": 6,
    }
    xaxis = titled("", tickformat=".0%", zeroline=True)
    height = height or _MARGIN_PIXELS + _ROW_PIXELS * len(table)
    return figure(traces, height, xaxis=xaxis, yaxis=yaxis, margin={"r": 36})


def track_record(result: TrackRecord, height: int = 320) -> go.Figure:
    """Draw past forecasts of a book's volatility, their ranges, and what followed.

    Parameters
    ----------
    result : TrackRecord
        From `track_record`.
    height : int
        In pixels.

    Returns
    -------
    plotly.graph_objects.Figure
    """
    table = result.table
    dates = axis_labels(table.index)
    edge = np.r_[table["high"], table["low"][::-1]]
    band = points("none", dates + dates[::-1], edge, name=f"{result.level:.0%} range")
    band |= {"fill": "toself", "fillcolor": FAINT, "hoverinfo": "skip"}
    percent = {"hovertemplate": "%{y:.1%}"}
    forecast = curve("Forecast", table.index, table["forecast"], BLUE) | percent
    realised = points("markers", dates, table["realised"].to_numpy(), name="Realised", **percent)
    realised["marker"] = {"color": ORANGE, "size": 4}
    yaxis = titled("Volatility a year", type="log", dtick="D2", tickformat=".0%")
    yaxis["minorloglabels"] = "complete"
    return figure([band, forecast, realised], height, yaxis=yaxis, hovermode="x")
