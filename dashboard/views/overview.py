"""Today at a glance, then each other question in a sentence that links to its evidence."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from portdep import PortdepError, Study, sections
from portdep._core.results import Result
from portdep.sections.blocks import Table
from portdep.sections.noise import QUICK_ASSETS

from .. import parts
from ..panels import Panel, View, showing
from ..workspace import Card, Workspace


def _answered(sentence: str, **evidence: str) -> list[Any]:
    return [parts.finding(sentence), parts.link("Evidence →", "evidence", **evidence)]


def _answer(name: str, question: str, view: str, analysis: Callable[[Study], Result]) -> Panel:
    def content(workspace: Workspace) -> list[Any]:
        return _answered(analysis(workspace.study).summary, view=view)

    return Panel(f"answer-{name}", question, content, span=3)


def _verdict(study: Study) -> Result:
    return study.stability(max_assets=QUICK_ASSETS)


def _same_bet(workspace: Workspace) -> list[Any]:
    # With no names, the view opens the closest pair, and not the last that was looked at.
    return _answered(workspace.study.codependence().summary, view="pair", a="", b="")


def _news(workspace: Workspace) -> list[Any]:
    study = workspace.study
    said = [sections.recent_changes(study).finding]
    gaps = sections.not_covered(study)
    if any(isinstance(block, Table) and block.rows for block in gaps.blocks):
        said.append(gaps.finding)
    if study.spec.limits.plain():
        said.insert(0, sections.limits(study).finding)
    return [
        *map(parts.finding, said),
        parts.link("Through time →", "evidence", view="time", date=""),
    ]


def _about(workspace: Workspace) -> list[Any]:
    study = workspace.study
    of_book = []
    with suppress(PortdepError):  # The figures say why.
        of_book = study.risk_model().book(study.weights, study.spec.nav).notes
    notes = list(dict.fromkeys([*study.notes, *of_book])) or ["Nothing was set aside or corrected."]
    return [parts.notes(notes), parts.link("Data →", "evidence", view="data")]


def _map(workspace: Workspace) -> Card:
    """Beside the book's risk by group, the map shows those groups, whatever cut was chosen."""
    by_group = workspace.study.replace(linkage=None, n_clusters=None)
    return workspace.show(sections.tree_map, by_group, height=440)


VIEW = View(
    "overview",
    "Overview",
    [
        Panel("glance", "Today", showing(sections.at_a_glance), is_bare=True),
        Panel("regime", "The regime", showing(sections.regime_now), is_bare=True),
        Panel("first-risk", "Where the risk is", showing(sections.risk_picture), span=6),
        Panel("first-map", "What moves together", _map, span=6, has_finding=False),
        Panel("news", "What changed", _news, span=6),
        Panel("answer-same", "Which assets are really the same bet?", _same_bet, span=3),
        _answer("groups", "Are the groups real?", "map", Study.find_groups),
        _answer("noise", "Which denoiser should be trusted?", "denoising", _verdict),
        _answer("leads", "Does one asset lead another?", "leads", Study.lead_lag),
        Panel("about", "Notes on the data and the book", _about),
    ],
    controls=("risk", "measure", "market"),
    turns="first-map glance first-risk regime news answer-same answer-groups answer-leads about",
)
