"""The book, and a place to try things on it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from portdep import sections
from portdep.data.period import span

from .. import parts
from ..panels import Panel, View, showing
from ..workspace import Card, Workspace
from . import book


def _file_button(text: str, role: str) -> Callable[[], list[Any]]:
    return lambda: [parts.file_button(text, role, "beside-controls")]


def _trial(workspace: Workspace) -> Card | list[Any]:
    work = workspace.work
    if work.trial is None:
        hint = "Change a weight, or press Try beside a trade or an allocation, to see it here."
        return [parts.finding(hint)]
    weights = workspace.trial_weights(work).to_dict()
    card = workspace.show(sections.what_if, workspace.unedited, weights={"weight": weights})
    return replace(card, beside=[parts.button("Undo", "undo", "beside-title")])


def _trades(workspace: Workspace) -> Card:
    return workspace.show(sections.trades, rank_by=workspace.text("rank") or None)


def _replay(workspace: Workspace) -> Card:
    text = workspace.text("replay")
    return workspace.show(sections.replay, periods=[span(text)] if text else None)


def _representatives(workspace: Workspace) -> Card:
    return workspace.show(sections.representatives, k=workspace.number("pick"))


VIEW = View(
    "portfolio",
    "Portfolio",
    [
        Panel("figures", "Today", showing(sections.at_a_glance), is_bare=True),
        book.PANEL,
        Panel("risk", "Where the risk is", showing(sections.risk_picture), span=8),
        Panel("trial", "Before and after", _trial),
        Panel("trades", "Trades to try", _trades, controls=("rank",)),
        Panel(
            "allocations", "Other allocations", showing(sections.allocations), controls=("linkage",)
        ),
        Panel(
            "active",
            "Against the benchmark",
            showing(sections.active_risk),
            controls=("benchmark",),
            extras=_file_button("Benchmark file", "benchmark"),
            span=6,
        ),
        Panel(
            "exposures",
            "What drives it",
            showing(sections.exposures),
            controls=("factors",),
            extras=_file_button("Factors file", "factors"),
            span=6,
        ),
        Panel("bets", "Risk today", showing(sections.bets), span=6, folds_notes=False),
        Panel("record", "Next month's range", showing(sections.track_record), span=6),
        Panel("holdings", "Every holding", showing(sections.holdings)),
        Panel("replay", "Replayed through the past", _replay, controls=("replay",)),
        Panel("worst", "The worst days", showing(sections.worst_days), span=6),
        Panel("stand-ins", "Representatives", _representatives, controls=("pick",), span=6),
    ],
    controls=("risk", "by", "measure", "nav"),
    turns="weights figures risk trial trades active exposures bets holdings record replay worst",
)
