"""The five questions, each answered in a sentence that links to its evidence."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from dash import html

from portdep.prices.notes import notes_of
from portdep.report import data, noise, structure
from portdep.report.page import QUESTIONS
from portdep.report.study import Study
from portdep.results import Result

from .. import parts
from ..controls import SECTORS, WEIGHTS
from ..panels import Panel, View
from ..workspace import Workspace

_ANSWERS: list[tuple[str, Callable[[Study], Result]]] = [
    ("map", Study.codependence),
    ("map", Study.groups),
    ("portfolio", Study.diversification),
    ("denoising", Study.stability),
    ("leads", lambda study: study.leads(5)),
]


def _answer(number: int, question: str) -> Panel:
    view, analysis = _ANSWERS[number - 1]

    def content(workspace: Workspace) -> list[Any]:
        return [
            parts.link(
                [html.P(analysis(workspace.study).summary), html.Span("See the evidence →")], "answer", view=view
            )
        ]

    return Panel(f"answer-{number}", question, content, ("measure", *SECTORS, *WEIGHTS) if number <= 3 else ())


def _about(workspace: Workspace) -> list[Any]:
    returns = workspace.study.returns
    return [parts.finding(f"{data.describe(returns)}."), parts.notes(notes_of(returns))]


def _map(workspace: Workspace) -> Any:
    return replace(structure.tree_map(workspace.study, height=540), finding="")


VIEW = View(
    "overview",
    "Overview",
    [
        *(_answer(number, question) for number, question in enumerate(QUESTIONS, 1)),
        Panel("first-map", "What moves together", _map, ("measure", "linkage", "k", *SECTORS)),
        Panel("about", "The data", _about),
        Panel("first-plane", "The denoisers", lambda workspace: replace(noise.plane(workspace.study), finding="")),
    ],
    controls=("measure", "linkage", "k"),
    turns=["about", "answer-1", "first-map", "answer-2", "answer-5", "answer-3", "answer-4", "first-plane"],
)
