"""The report: one HTML file that opens offline and prints on A4 or Letter."""

import os
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import replace
from datetime import date
from importlib.metadata import version
from typing import Any

from jinja2 import Environment, PackageLoader
from plotly.offline import get_plotlyjs

from portdep import sections
from portdep._core.errors import InputError
from portdep.data.dataset import Returns
from portdep.figures import CONFIG
from portdep.io.saving import replacing
from portdep.portfolio.weights import Weights
from portdep.sections.blocks import Chart, Section
from portdep.sections.data import describe
from portdep.study.memo import remembered
from portdep.study.spec import GROUP_BY, Spec
from portdep.study.study import Study

Builder = Callable[[Study], Section]

# Each question, and the sections that answer it. The first two of each make the page of findings,
# with the book's exposures and trades.
QUESTIONS: dict[str, dict[str, Builder]] = {
    "Which assets are really the same bet?": {
        "Closest pairs": sections.closest,
        "Beyond linear correlation": sections.nonlinear,
        "The map": sections.tree_map,
        "The spanning tree": sections.network,
    },
    "Are the groups real, and have they changed?": {
        "Groups": sections.groups,
        "Through time": sections.changes,
    },
    "What is the book running now?": {
        "Risk today": sections.bets,
        "Next month's range": sections.track_record,
        "Against the benchmark": sections.active_risk,
        "What drives it": sections.exposures,
        "Trades": sections.trades,
        "Replayed through the past": sections.replay,
        "The worst days": sections.worst_days,
        "Other allocations": sections.allocations,
        "Representatives": sections.representatives,
    },
    "How much is noise, and which denoiser should be trusted?": {
        "Signal and noise": sections.spectrum,
        "The denoisers": sections.denoisers,
        "Before and after": sections.before_and_after,
    },
    "Does one asset lead another?": {"Leads": sections.leads},
}


def _applies(build: Builder, spec: Spec) -> bool:
    """A section that needs an input is left out without it."""
    if build is sections.active_risk:
        return spec.benchmark is not None
    return build is not sections.exposures or spec.factors is not None


def _built(build: Builder, study: Study, said: list[str]) -> Section:
    """A section without the notes that are `said` elsewhere.

    One analysis that the data is too short for does not cost the reader all the others.
    """
    try:
        section = build(study)
    except InputError as error:
        return Section(f"Not available. {error}")
    return replace(section, notes=[note for note in section.notes if note not in said])


def _settings(spec: Spec) -> dict[str, object]:
    return {
        "Measure": spec.measure,
        "Linkage": spec.linkage or "by group",
        "Clusters": spec.n_clusters or "found from the data",
        "Market": "taken out of the map" if spec.remove_market else "kept in the map",
        "Denoiser": spec.denoiser or "the default, or the winner where they are compared",
        "Weights": "equal" if spec.weights is None else "as given",
        "Covariance of the book": spec.method,
        "Risk is divided by": GROUP_BY[spec.group_by],
        "Seed": spec.seed,
        "portdep": version("portdep"),
    }


@remembered
def render(study: Study) -> str:
    """The report as text."""
    # Data with no tree, or weights that fit no asset, are mistakes to correct and not to report.
    study.tree()
    if study.weights is not None:
        study.risk_model().book(study.weights, study.spec.nav)
    said = study.notes
    questions = {
        question: {
            title: _built(build, study, said)
            for title, build in parts.items()
            if _applies(build, study.spec)
        }
        for question, parts in QUESTIONS.items()
    }
    loader = PackageLoader("portdep.report", "")
    environment = Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.tests["chart"] = lambda block: isinstance(block, Chart)
    return environment.get_template("report.html").render(
        scope=describe(study.data),
        today=date.today().isoformat(),
        questions=questions,
        also_first=["What drives it", "Trades"],
        data=replace(_built(sections.about_data, study, []), notes=said),
        settings=_settings(study.spec),
        plotly=get_plotlyjs(),
        config=CONFIG | {"responsive": False},
    )


def write_report(
    returns: Returns | Study,
    path: str | os.PathLike[str],
    weights: Weights = None,
    *,
    rng: int | None = None,
    executor: Executor | None = None,
    **choices: Any,
) -> None:
    """Answer all five questions in one self-contained HTML file.

    Parameters
    ----------
    returns : DataFrame, ndarray, Dataset or Study
        Returns become a `Study`, so the report is the one that ``portdep report`` writes.
    path : path
        A failure leaves an existing file untouched.
    weights : Series, mapping, holdings table or sequence, optional
        As for `diversification`.
    rng : int, optional
        The seed.
    executor : concurrent.futures.Executor, optional
        Runs the heavy work.
    **choices
        Those of `Study`, such as `sectors`, `measure` and `linkage`.

    Returns
    -------
    None
    """
    if weights is not None:
        choices["weights"] = weights
    if rng is not None:
        choices["seed"] = rng
    study = (returns if isinstance(returns, Study) else Study(returns)).replace(**choices)
    study.executor = executor or study.executor
    with replacing(path) as file:
        file.write(render(study).encode())
