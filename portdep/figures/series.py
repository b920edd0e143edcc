"""Figures of one or two series."""

from math import ceil

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from portdep._core.options import whole_number
from portdep.data.dataset import Dataset
from portdep.data.series import SeriesLike
from portdep.figures.style import (
    BLUE,
    FAINT,
    GREEN,
    GREY,
    ORANGE,
    Part,
    axis_labels,
    axis_suffix,
    curve,
    figure,
    plain_names,
    points,
    steps,
    titled,
)
from portdep.pair import Pair
from portdep.serial.correlogram import Correlogram
from portdep.serial.covariance import two_series

# More points than these would slow the page and show nothing new.
_MOST_POINTS = 5000
_MOST_POINTS_PER_LAG = 1500
_MOST_COVERAGE_POINTS = 500
_CROWDED = 500  # Past this many, points are fainter, so that their density shows.

_MOST_BINS = 20
_FEWEST_PER_BIN = 10  # The mean of fewer is mostly noise.

_PLOTS_PER_ROW = 4
_ROW_PIXELS = 220
_MOST_LAGS = 24  # Six rows of plots.
_FEWEST_PAIRS = 3  # At the longest lag. Any two points lie on a line.


def _cloud(both: pd.DataFrame, most: int, **placement: str) -> Part:
    """The second column against the first, thinned evenly to at most `most` points."""
    shown = both.iloc[:: ceil(len(both) / most)]
    x, y = shown.to_numpy(np.float32).T
    return points(
        "markers",
        x,
        y,
        marker={"color": BLUE, "size": 4, "opacity": 0.4 if len(shown) > _CROWDED else 0.7},
        showlegend=False,
        text=axis_labels(shown.index),
        hovertemplate="%{text}: %{x}, %{y}<extra></extra>",
        **placement,
    )


def scatter(pair: Pair, height: int = 340) -> go.Figure:
    """Draw one asset's returns against the other's, with means by quantile of the first.

    Parameters
    ----------
    pair : Pair
        From `examine_pair`.
    height : int
        In pixels.

    Returns
    -------
    plotly.graph_objects.Figure
    """
    x = pair.returns.iloc[:, 0]
    y = pair.returns.iloc[:, 1]
    n_bins = min(_MOST_BINS, len(x) // _FEWEST_PER_BIN)
    bins = (x.rank(method="first") - 1) * n_bins // len(x)
    traces = [
        _cloud(pair.returns, _MOST_POINTS),
        curve("Local mean", x.groupby(bins).mean(), y.groupby(bins).mean(), ORANGE, width=2.5),
    ]
    percent = {"tickformat": ".1~%", "hoverformat": ".2%", "zeroline": True}
    x_name, y_name = plain_names([x.name, y.name])
    xaxis = titled(x_name, **percent)
    yaxis = titled(y_name, **percent)
    return figure(traces, height, xaxis=xaxis, yaxis=yaxis, showlegend=True)


def rolling(pair: Pair, height: int = 340) -> go.Figure:
    """Draw a pair's correlation and distance correlation through time, with its regimes.

    Parameters
    ----------
    pair : Pair
        From `examine_pair`.
    height : int
        In pixels.

    Returns
    -------
    plotly.graph_objects.Figure
    """
    table = pair.rolling
    traces = [
        curve("Correlation", table.index, table["correlation"], BLUE),
        curve("Distance correlation", table.index, table["dcor"], ORANGE),
    ]
    if len(pair.changes):
        traces.append(steps("Regime", pair.regimes, "correlation", GREEN))
    yaxis = titled(f"Over {pair.window:,} rows", zeroline=True)
    return figure(traces, height, yaxis=yaxis, hovermode="x")


def _bands(table: pd.DataFrame, signed: bool) -> list[Part]:
    """The robust band as an area, and the classical one as lines."""
    lags = table.index.to_numpy()
    upper = table["band"].to_numpy()
    lower = -upper if signed else np.zeros(len(lags))
    robust = points(
        "none",
        np.r_[lags, lags[::-1]],
        np.r_[upper, lower[::-1]],
        name="Chance, with volatility clusters",
        fill="toself",
        fillcolor=FAINT,
        hoverinfo="skip",
    )
    classical = table["classical_band"]
    traces = [robust, curve("Chance, without", lags, classical, GREY, "dot", showlegend=True)]
    if signed:
        traces.append(curve("Chance, without", lags, -classical, GREY, "dot", showlegend=False))
    return traces


def correlogram(result: Correlogram, height: int = 300) -> go.Figure:
    """Draw the values by lag, inside both bands. Lag 0 is left out, as it would dwarf the rest.

    Parameters
    ----------
    result : Correlogram
        From `acf` or `ccf`.
    height : int
        In pixels.

    Returns
    -------
    plotly.graph_objects.Figure
    """
    table = result.to_frame().drop(0)
    lags = table.index.to_numpy()
    signed = result.measure == "pearson"
    bars = {
        "type": "bar",
        "x": lags,
        "y": table["value"].to_numpy(),
        "marker": {"color": np.where(result.stands_out[lags], ORANGE, BLUE).tolist()},
        "width": 0.5,
        "showlegend": False,
        "hovertemplate": "Lag %{x}: %{y:.3f}<extra></extra>",
    }
    names = plain_names(result.names, 18)
    xaxis = titled("Lag" if len(names) == 1 else f"← {names[0]} leads · lag · {names[1]} leads →")
    yaxis = titled("Correlation" if signed else "Distance correlation", zeroline=True)
    return figure([*_bands(table, signed), bars], height, xaxis=xaxis, yaxis=yaxis)


def lag_plots(
    x: SeriesLike,
    y: "SeriesLike | None" = None,
    max_lag: int = 4,
    height: int | None = None,
    *,
    correlations: "pd.Series[float] | None" = None,
) -> go.Figure:
    """Draw x against earlier values of y, at each lag, to show shapes that a correlation hides.

    Parameters
    ----------
    x : Series, ndarray or list
        The later series.
    y : Series, ndarray or list, optional
        The earlier series. The default is x itself.
    max_lag : int
        There is a plot for each lag from 1 to this, which is at most 24.
    height : int, optional
        In pixels. The default fits the number of plots.
    correlations : Series, optional
        By lag, to quote under the plots. The default is those of the points.

    Returns
    -------
    plotly.graph_objects.Figure
    """
    both = two_series(x, x if y is None else y)
    later = both.iloc[:, 0]
    earlier = both.iloc[:, 1]
    max_lag = whole_number(max_lag, "max_lag", 1, min(_MOST_LAGS, len(both) - _FEWEST_PAIRS))
    later_name, earlier_name = plain_names([later.name, earlier.name], 12)
    traces = []
    axes = {}
    for lag in range(1, max_lag + 1):
        lagged = pd.concat([earlier.shift(lag), later], axis=1).dropna()
        suffix = axis_suffix(lag)
        traces.append(_cloud(lagged, _MOST_POINTS_PER_LAG, xaxis=f"x{suffix}", yaxis=f"y{suffix}"))
        correlation = lagged.corr().to_numpy()[0, 1] if correlations is None else correlations[lag]
        title = f"{earlier_name}, lag {lag} (r = {correlation:.2f})"
        axes[f"xaxis{suffix}"] = titled(title, nticks=3, tickangle=0)
        if lag % _PLOTS_PER_ROW == 1:
            yaxis = titled(later_name, nticks=4)
        else:
            yaxis = {"showticklabels": False, "nticks": 4}
        if lag > 1:
            yaxis["matches"] = "y"
        axes[f"yaxis{suffix}"] = yaxis
    n_rows = ceil(max_lag / _PLOTS_PER_ROW)
    grid = {
        "rows": n_rows,
        "columns": min(max_lag, _PLOTS_PER_ROW),
        "pattern": "independent",
        "ygap": 0.35,
        "xgap": 0.12,
    }
    return figure(traces, height or _ROW_PIXELS * n_rows, grid=grid, **axes)


def coverage(returns: pd.DataFrame | Dataset, height: int = 220) -> go.Figure:
    """Draw the number of assets that have a return, through time.

    Parameters
    ----------
    returns : DataFrame or Dataset
        A row per date and a column per asset.
    height : int
        In pixels.

    Returns
    -------
    plotly.graph_objects.Figure
    """
    table = returns.returns if isinstance(returns, Dataset) else returns
    counts = table.count(axis=1)
    rows_per_point = ceil(len(counts) / _MOST_COVERAGE_POINTS)
    chunks = counts.groupby(np.arange(len(counts)) // rows_per_point)
    last_dates = counts.index[chunks.size().to_numpy().cumsum() - 1]
    area = curve("Assets", last_dates, chunks.mean(), BLUE, fill="tozeroy", fillcolor=FAINT)
    yaxis = titled("Assets with a return", range=[0, 1.05 * table.shape[1]])
    return figure([area], height, yaxis=yaxis, hovermode="x")
