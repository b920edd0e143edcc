"""The tree with its matrix, and the comparison of denoisers."""

from typing import Any

from portdep import figures
from portdep.prices.notes import notes_of

from ..panels import Panel
from ..parts import finding, graph, notes
from ..study import Study


def _map(study: Study) -> list[Any]:
    tree = study.tree()
    picture = graph(figures.tree_map(study.codependence(), tree))
    return [finding(tree.summary), picture, notes([*notes_of(study.returns()), *tree.notes])]


def _stability(study: Study) -> list[Any]:
    result = study.stability()
    return [finding(result.summary), graph(figures.stability_plane(result)), notes(result.notes)]


PANELS = [
    Panel("map", "What moves together", ("measure", "linkage", "k", "start", "end"), _map),
    Panel("stability", "Which matrix to trust", ("start", "end"), _stability),
]
