"""The pieces that panels are made of."""

from collections.abc import Iterable
from typing import Any

from dash import dcc, html

from portdep.figures import CONFIG


def finding(sentence: str) -> html.P:
    """The answer, in the library's words."""
    return html.P(sentence, className="finding")


def notes(sentences: Iterable[str]) -> html.Ul:
    """What was set aside, and other cautions."""
    return html.Ul([html.Li(sentence) for sentence in sentences], className="notes")


def graph(figure: Any) -> dcc.Graph:
    """A figure, with a button that saves it as an image."""
    return dcc.Graph(figure=figure, config=CONFIG, style={"height": figure.layout.height})  # type: ignore[arg-type]
