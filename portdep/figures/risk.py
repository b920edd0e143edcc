"""Pictures of where a book's risk is."""

from dataclasses import dataclass
from html import escape

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from portdep._core.text import count
from portdep.figures.names import bar_label
from portdep.figures.style import GREY, Part, figure, group_colour, plain_names, points
from portdep.portfolio.result import Diversification
from portdep.portfolio.what_if import WhatIf

_MOST_BARS = 12  # So that the picture fits on a screen, and on a report's first page.
_ROW_PIXELS = 30
_MARGIN_PIXELS = 56  # For the headings and the axis.
_THINNEST = 0.008  # Of the longest bar. Thinner holdings would be all border, so they are joined.
_SEGMENT_NAME = 14
_COLUMN_PIXELS = 48
_INK = "#1c232d"


@dataclass(frozen=True)
class _Bar:
    """A group, a holding of a book without groups, or all of those that are too small to show."""

    label: str
    group: int
    holdings: pd.DataFrame


def _bars(by_asset: pd.DataFrame, is_grouped: bool) -> list[_Bar]:
    """The largest first, whether they add risk or hedge it."""
    assets = by_asset.index
    table = by_asset.fillna({"risk_share": 0}).assign(short=plain_names(assets, _SEGMENT_NAME))
    keys = table["name"] if is_grouped else pd.Series(assets, assets)
    parts = [(name, rows) for name, rows in table.groupby(keys.to_numpy(), sort=False)]
    parts.sort(key=lambda part: -part[1]["risk_share"].abs().sum())
    n_shown = len(parts) if len(parts) <= _MOST_BARS else _MOST_BARS - 1
    shown = sorted(parts[:n_shown], key=lambda part: -part[1]["risk_share"].sum())
    bars = [_Bar(bar_label(name, assets), rows["group"].iloc[0], rows) for name, rows in shown]
    if n_shown < len(parts):
        label = count(len(parts) - n_shown, "other group" if is_grouped else "other holding")
        bars.append(_Bar(label, 0, pd.concat([rows for _, rows in parts[n_shown:]])))
    return bars


def _side(holdings: pd.DataFrame, thinnest: float) -> pd.DataFrame:
    """The segments on one side of zero, from the largest outwards, and where each begins."""
    rows = holdings.sort_values("risk_share", key=abs, ascending=False, kind="stable")
    rows = rows.assign(full=[escape(str(name), quote=False) for name in rows.index])
    rows = rows[["short", "full", "risk_share", "weight"]].reset_index(drop=True)
    thin = rows[rows["risk_share"].abs() < thinnest]
    if len(thin) > 1:
        name = count(len(thin), "other")
        rows = rows.drop(thin.index)
        rows.loc[len(rows)] = [name, name, thin["risk_share"].sum(), thin["weight"].sum()]
    return rows.assign(base=rows["risk_share"].cumsum() - rows["risk_share"])


def _segments(bars: list[_Bar]) -> Part:
    longest = max(bar.holdings["risk_share"].abs().sum() for bar in bars)
    sides = []
    for place, bar in enumerate(bars):
        is_hedge = bar.holdings["risk_share"] < 0
        for holdings in (bar.holdings[~is_hedge], bar.holdings[is_hedge]):
            side = _side(holdings, _THINNEST * longest)
            sides.append(side.assign(place=place, colour=group_colour(bar.group)))
    table = pd.concat([side for side in sides if len(side)])
    hover = [
        f"{row['full']}: {row['risk_share']:.1%} of the risk, weight {row['weight']:.1%}"
        for row in table.to_dict("records")
    ]
    return {
        "type": "bar",
        "orientation": "h",
        "x": table["risk_share"].tolist(),
        "base": table["base"].tolist(),
        "y": table["place"].tolist(),
        "width": 0.64,
        "marker": {"color": table["colour"].tolist(), "line": {"color": "#fff", "width": 1}},
        "text": table["short"].tolist(),
        "textposition": "inside",
        "insidetextanchor": "middle",
        "textangle": 0,
        "textfont": {"size": 10},
        "hovertext": hover,
        "hoverinfo": "text",
        "showlegend": False,
    }


def _column(number: int, heading: str, cells: list[str]) -> list[Part]:
    """Figures in the right margin, one beside each bar."""
    shift = number * _COLUMN_PIXELS
    place = {"xref": "paper", "x": 1, "xanchor": "right", "xshift": shift, "showarrow": False}
    head = {"text": heading, "yref": "paper", "y": 1, "yanchor": "bottom", "font": {"size": 11}}
    return [place | head, *(place | {"y": row, "text": cell} for row, cell in enumerate(cells))]


def _label_axis(labels: list[str]) -> Part:
    return {
        "tickvals": list(range(len(labels))),
        "ticktext": labels,
        "tickfont": {"size": 11},
        "range": [len(labels) - 0.5, -0.5],
        "showgrid": False,
        "ticklabelstandoff": 6,
        "fixedrange": True,
    }


def _percent(share: float) -> str:
    return f"{share:z.0%}".replace("-", "−")


def risk_picture(result: Diversification, height: int | None = None) -> go.Figure:
    """Draw each group's share of the risk as a bar of its holdings, against its share of capital.

    Holdings that lower the risk run to the left of zero. A figure beside each bar nets them off.

    Parameters
    ----------
    result : Diversification
        From `diversification`. If it has no groups, each holding is a bar.
    height : int, optional
        In pixels. The default fits the number of bars.

    Returns
    -------
    plotly.graph_objects.Figure
    """
    bars = _bars(result.by_asset, result.is_grouped)
    risk = [bar.holdings["risk_share"].sum() for bar in bars]
    capital = [bar.holdings["capital_share"].sum() for bar in bars]
    diamonds = points(
        "markers",
        capital,
        np.arange(len(bars)) + 0.32,  # On the bar's lower edge, clear of the names in it.
        name="Share of capital",
        marker={
            "symbol": "diamond",
            "size": 8,
            "color": _INK,
            "line": {"color": "#fff", "width": 1},
        },
        hovertemplate="%{x:.1%} of the capital<extra></extra>",
        cliponaxis=False,
        showlegend=False,
    )
    columns = _column(1, "Risk", [f"<b>{_percent(share)}</b>" for share in risk])
    columns += _column(2, "Capital", [f"◆ {_percent(share)}" for share in capital])
    return figure(
        [_segments(bars), diamonds],
        height or _MARGIN_PIXELS + _ROW_PIXELS * len(bars),
        xaxis={"tickformat": ".0%", "zeroline": True, "fixedrange": True, "rangemode": "tozero"},
        yaxis=_label_axis([bar.label for bar in bars]),
        barmode="overlay",
        uniformtext={"mode": "hide", "minsize": 9},
        annotations=columns,
        margin={"r": 2 * _COLUMN_PIXELS + 4, "t": 20},
    )


def risk_before_and_after(result: WhatIf, height: int | None = None) -> go.Figure:
    """Draw each group's contribution to the volatility, before and after a change of weights.

    Parameters
    ----------
    result : WhatIf
        From `what_if`. If the books have no groups, each holding is drawn.
    height : int, optional
        In pixels. The default fits the number of bars.

    Returns
    -------
    plotly.graph_objects.Figure
    """
    before = result.before
    after = result.after
    books = {"Before": before, "After": after}
    columns = {side: book.by_asset["risk_share"] * book.volatility for side, book in books.items()}
    table = pd.concat(columns, axis=1, sort=False).fillna(0)
    both = pd.concat([after.by_asset, before.by_asset])
    # A group is named by what is held of it, so it goes by its number, and by its later name.
    groups = both["group"][~both.index.duplicated()].reindex(table.index)
    names = groups.map(both.groupby("group")["name"].first())
    is_grouped = groups[groups > 0].nunique() > 1
    sizes = table.abs().max(axis=1)
    bars = _bars(table.assign(group=groups, name=names, risk_share=sizes), is_grouped)
    markers = {
        "Before": {"color": GREY, "opacity": 0.5},
        "After": {"color": [group_colour(bar.group) for bar in bars]},
    }
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "name": side,
            "x": [bar.holdings[side].sum() for bar in bars],
            "y": list(range(len(bars))),
            "marker": marker,
            "texttemplate": f"%{{x:.1%}} {side.lower()}",
            "textposition": "outside",
            "textfont": {"size": 10},
            "constraintext": "none",
            "cliponaxis": False,
            "hovertemplate": "%{x:.2%}",
        }
        for side, marker in markers.items()
    ]
    return figure(
        traces,
        height or _MARGIN_PIXELS + _ROW_PIXELS * len(bars),
        xaxis={"tickformat": ".1~%", "zeroline": True, "fixedrange": True},
        yaxis=_label_axis([bar.label for bar in bars]),
        showlegend=False,
        margin={"r": 64, "t": 8},
    )
