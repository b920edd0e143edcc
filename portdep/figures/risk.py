"""Pictures of where a book's risk is."""

from dataclasses import dataclass
from html import escape

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.colors import hex_to_rgb

from portdep._core.labels import short_names
from portdep._core.text import count
from portdep.figures.names import group_titles
from portdep.figures.style import GREY, Part, figure, group_colour, plain_names
from portdep.portfolio.result import Diversification
from portdep.portfolio.what_if import WhatIf

_MOST_BARS = 12  # So that the picture fits on a screen, and on a report's first page.
_ROW_PIXELS = 30
_MARGIN_PIXELS = 50  # For the headings and the axis.
_COLUMN_PIXELS = 50
_THINNEST = 0.008  # Of the axis. Thinner holdings would be all border, so they are joined.
_JOINED_OPACITY = 0.5  # Or they would pass for one large holding.
_LABEL_CHARACTERS = 30
_NAME_CHARACTERS = 14
# About this many characters fit along the axis of a printed page. It decides which names go inside
# their segments, and how many of the others follow the bar.
_AXIS_CHARACTERS = 60
_ROOM_AFTER = 0.14  # Of the axis: what the longest bar leaves for the names that follow it.
_ROUNDING = 1e-4  # Of a weight. A file's weights seldom add up to exactly 1.
_LUMA = (0.299, 0.587, 0.114)  # How bright red, green and blue look.
_LIGHT_FROM = 128  # Of 255.


@dataclass(frozen=True)
class _Bar:
    """A group, a holding of a book without groups, or all of those that are too small to show."""

    label: str
    group: int
    holdings: pd.DataFrame
    names_holdings: bool = True


def _bars(by_asset: pd.DataFrame, is_grouped: bool) -> list[_Bar]:
    """The largest first, whether they add risk or hedge it."""
    assets = by_asset.index
    table = by_asset.fillna({"risk_share": 0}).assign(short=short_names(assets, _NAME_CHARACTERS))
    keys = table["name"].map(group_titles(by_asset)) if is_grouped else assets
    parts = list(table.groupby(keys.to_numpy(), sort=False))
    labels = plain_names([key for key, _ in parts], _LABEL_CHARACTERS)
    bars = [
        _Bar(label, rows["group"].iloc[0], rows, is_grouped and bool(rows["group"].iloc[0] >= 0))
        for label, (_, rows) in zip(labels, parts, strict=True)
    ]
    bars.sort(key=lambda bar: -bar.holdings["risk_share"].abs().sum())
    n_shown = len(bars) if len(bars) <= _MOST_BARS else _MOST_BARS - 1
    shown = sorted(bars[:n_shown], key=lambda bar: -bar.holdings["risk_share"].sum())
    rest = [bar.holdings for bar in bars[n_shown:]]
    if rest:
        label = count(len(rest), "other group" if is_grouped else "other holding")
        shown.append(_Bar(label, 0, pd.concat(rest), names_holdings=False))
    return shown


def _fits(holdings: pd.DataFrame, span: float) -> "pd.Series[bool]":
    """Whether each segment, largest first, has room for its name, as all before it have."""
    room = holdings["risk_share"].abs() / span * _AXIS_CHARACTERS
    return (room > holdings["short"].str.len()).groupby(holdings["risk_share"] < 0).cummin()


def _ink(colour: str) -> str:
    """Black or white, whichever reads better on a colour."""
    return "#000" if np.dot(hex_to_rgb(colour), _LUMA) > _LIGHT_FROM else "#fff"


def _side(holdings: pd.DataFrame, span: float) -> pd.DataFrame:
    """The segments on one side of zero, from the largest outwards, and where each begins."""
    rows = holdings.sort_values("risk_share", key=abs, ascending=False, kind="stable")
    rows = rows.assign(text=rows["short"].where(_fits(rows, span), ""), full=rows.index.map(str))
    rows = rows[["text", "full", "risk_share", "weight"]].reset_index(drop=True)
    rows["opacity"] = 1.0
    thin = rows[rows["risk_share"].abs() < _THINNEST * span]
    if len(thin) > 1:
        rows = rows.drop(thin.index)
        sums = thin[["risk_share", "weight"]].sum()
        rows.loc[len(rows)] = ["", count(len(thin), "small holding"), *sums, _JOINED_OPACITY]
    return rows.assign(base=rows["risk_share"].cumsum() - rows["risk_share"])


def _segments(bars: list[_Bar], span: float) -> Part:
    sides = []
    for place, bar in enumerate(bars):
        is_hedge = bar.holdings["risk_share"] < 0
        for holdings in (bar.holdings[~is_hedge], bar.holdings[is_hedge]):
            side = _side(holdings, span).assign(place=place, colour=group_colour(bar.group))
            sides.append(side if bar.names_holdings else side.assign(text=""))
    table = pd.concat([side for side in sides if len(side)])
    hover = [
        f"{row['full']}: {row['risk_share']:.1%} of the risk, weight {row['weight']:.1%}"
        for row in table.to_dict("records")
    ]
    return {
        "type": "bar",
        "orientation": "h",
        "name": "Risk",
        "x": table["risk_share"].tolist(),
        "base": table["base"].tolist(),
        "y": table["place"].tolist(),
        "width": 0.64,
        "offset": -0.42,
        "marker": {
            "color": table["colour"].tolist(),
            "opacity": table["opacity"].tolist(),
            "line": {"color": "#fff", "width": 1},
        },
        "text": [escape(text, quote=False) for text in table["text"]],
        "textposition": "inside",
        "insidetextanchor": "middle",
        "constraintext": "none",
        "textangle": 0,
        "textfont": {"size": 9.5, "color": table["colour"].map(_ink).tolist()},
        "hovertext": [escape(text, quote=False) for text in hover],
        "hoverinfo": "text",
    }


def _names_after(bar: _Bar, span: float, n_characters: float) -> str:
    """The holdings that are not named inside the bar, or as many as fit and a count."""
    rows = bar.holdings.sort_values("risk_share", key=abs, ascending=False, kind="stable")
    names = rows["short"][~_fits(rows, span)].tolist()
    if not names or not bar.names_holdings:
        return ""
    for n_named in range(min(len(names), _AXIS_CHARACTERS), 0, -1):
        rest = f" +{len(names) - n_named:,}" if n_named < len(names) else ""
        text = ", ".join(names[:n_named]) + rest
        if len(text) < n_characters:
            return escape(text, quote=False)
    return f"+{len(names):,}"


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


def is_all_capital(result: Diversification) -> bool:
    """Whether shares of the gross exposure are also shares of capital: no shorts, and no loans."""
    return bool(
        np.allclose(result.by_asset["weight"], result.by_asset["capital_share"], atol=_ROUNDING)
    )


def _percent(share: float) -> str:
    return f"{share:z.0%}".replace("-", "−")


def risk_picture(result: Diversification, height: int | None = None) -> go.Figure:
    """Draw each group's share of the risk as a bar of its holdings, over its share of capital.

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
    ends = [bar.holdings["risk_share"].clip(lower=0).sum() for bar in bars]
    left = min(bar.holdings["risk_share"].clip(upper=0).sum() for bar in bars)
    right = max(max(ends) + _ROOM_AFTER * (max(ends) - left), *capital)
    span = right - left
    strips = {
        "type": "bar",
        "orientation": "h",
        "name": "Capital",
        "x": capital,
        "y": list(range(len(bars))),
        "width": 0.14,
        "offset": 0.24,
        "marker": {"color": GREY},
        "hovertemplate": "%{x:.1%} of the capital<extra></extra>",
    }
    after = {"xanchor": "left", "xshift": 2, "showarrow": False, "font": {"size": 9.5}}
    texts = _column(1, "Risk", [f"<b>{_percent(share)}</b>" for share in risk])
    texts += _column(
        2, "Capital" if is_all_capital(result) else "Gross", [_percent(share) for share in capital]
    )
    for place, (bar, end) in enumerate(zip(bars, ends, strict=True)):
        names = _names_after(bar, span, (right - end) / span * _AXIS_CHARACTERS)
        if names:
            texts.append(after | {"x": end, "y": place - 0.1, "text": names})
    xaxis = {"tickformat": ".0%", "range": [left, right], "tickfont": {"size": 10}}
    return figure(
        [_segments(bars, span), strips],
        height or _MARGIN_PIXELS + _ROW_PIXELS * len(bars),
        xaxis=xaxis | {"zeroline": True, "fixedrange": True},
        yaxis=_label_axis([bar.label for bar in bars]),
        barmode="overlay",
        showlegend=False,
        annotations=texts,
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
