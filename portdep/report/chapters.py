"""The report's chapters, and the sections in each."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from portdep import sections
from portdep._core.errors import InputError
from portdep._core.options import choose
from portdep.denoising.stability import SAMPLED_ASSETS
from portdep.sections.blocks import Section, Table
from portdep.sections.data import HISTORIES
from portdep.sections.today import EQUAL_WEIGHTS
from portdep.study.study import Study

Builder = Callable[[Study], Section]

SUMMARY = "summary"
METHOD = "method"
_MAP_PIXELS = 520  # The page's width bounds the matrix, so more would be empty.
_MOST_WITHOUT_A_BOOK = 25  # Rows. A list of every asset at an equal weight tells nobody anything.


@dataclass(frozen=True)
class Chapter:
    """Sections under their headings. Without weights, one that is `of_book` comes later."""

    title: str
    parts: Mapping[str, Builder] = field(default_factory=dict)
    of_book: bool = False


def _bets(study: Study) -> Section:
    """The notes come pages later, so the finding itself says if the weights are equal."""
    section = sections.bets(study)
    if study.weights is not None:
        return section
    return replace(section, finding=f"{EQUAL_WEIGHTS} {section.finding}")


def _holdings(study: Study) -> Section:
    section = sections.holdings(study)
    if study.weights is not None:
        return section
    tables = [block for block in section.blocks if isinstance(block, Table)]
    return replace(section, blocks=[replace(one, most=_MOST_WITHOUT_A_BOOK) for one in tables])


def _data(study: Study) -> Section:
    """Where every asset has every date, the chart and the list of histories show nothing."""
    section = sections.about_data(study)
    if study.data.returns.isna().any(axis=None):
        return section
    blocks = [one for one in section.blocks if isinstance(one, Table) and one.title != HISTORIES]
    return replace(section, finding=f"{section.finding} No return is missing.", blocks=blocks)


CHAPTERS = {
    SUMMARY: Chapter("Summary"),
    "holdings": Chapter(
        "The book and its holdings",
        {
            "Risk today": _bets,
            "Limits": sections.limits,
            "Groups and holdings": _holdings,
            "Not covered": sections.not_covered,
        },
        of_book=True,
    ),
    "risk": Chapter(
        "What drives the risk, and how bad it can get",
        {
            "Against the benchmark": sections.active_risk,
            "Factors": sections.exposures,
            "Next month's range": sections.track_record,
            "The worst stretches of the past": sections.replay,
            "The market's worst days": sections.worst_days,
        },
        of_book=True,
    ),
    "trades": Chapter(
        "What could be changed",
        {"Single trades": sections.trades, "Other allocations": sections.allocations},
        of_book=True,
    ),
    "groups": Chapter(
        "What moves together",
        {
            "Groups": sections.groups,
            "Closest pairs": sections.closest,
            "Beyond linear correlation": sections.nonlinear,
            "The map": partial(sections.tree_map, height=_MAP_PIXELS),
            "Representatives": sections.representatives,
            "The shortest links": sections.network,
        },
    ),
    "time": Chapter(
        "Through time", {"Regimes": sections.changes, "The latest change": sections.what_changed}
    ),
    "leads": Chapter("Leads and lags", {"Does one asset lead another?": sections.leads}),
    "denoising": Chapter(
        "Noise and denoising",
        {
            "Which denoiser to trust": sections.denoisers,
            "Signal and noise": sections.spectrum,
            "Before and after": partial(sections.before_and_after, downloads=False),
        },
    ),
    "data": Chapter("The data", {"Used and set aside": _data}),
    METHOD: Chapter("Method"),
}


def chosen(keys: str | Iterable[str] | None) -> tuple[str, ...]:
    """Some keys of `CHAPTERS`, in a list or between commas, checked and put in its order."""
    if keys is None:
        return tuple(CHAPTERS)
    given = keys.replace(",", " ").split() if isinstance(keys, str) else list(keys)
    if not given:
        raise InputError(f"Choose at least one section among {', '.join(CHAPTERS)}.")
    for key in given:
        choose(CHAPTERS, key, "section")
    return tuple(key for key in CHAPTERS if key in given)


def built(build: Builder, study: Study) -> Section:
    """One analysis that the data is too short for does not cost the reader all the others."""
    try:
        return build(study)
    except InputError as error:
        return Section(f"Not available. {error}")


def _applies(build: Builder, study: Study) -> bool:
    """A section is left out if it lacks an input, or would only say that there is nothing."""
    if build is sections.active_risk:
        return study.spec.benchmark is not None
    if build is sections.exposures:
        return study.spec.factors is not None
    if build is sections.limits:
        return bool(study.spec.limits.plain())
    if build is sections.not_covered:
        tables = built(build, study).blocks
        return any(isinstance(table, Table) and table.rows for table in tables)
    if build is sections.what_changed:
        regimes = built(sections.changes, study).result
        return regimes is not None and not regimes.to_frame().empty
    return True


def is_on_denoising(keys: tuple[str, ...]) -> bool:
    """Whether these chapters make the denoising stability report."""
    return set(keys) - {METHOD} == {"denoising"}


def _in_full(build: Builder) -> Builder:
    """A report on denoising alone compares the denoisers on as many assets as `stability` does."""
    if build is sections.spectrum:
        return build
    compare: Callable[..., Section] = build
    return partial(compare, max_assets=SAMPLED_ASSETS)


def body(study: Study, keys: tuple[str, ...]) -> dict[str, dict[str, Section]]:
    """The sections of the chapters that have any, by key and then by heading."""
    with_parts = [key for key in keys if CHAPTERS[key].parts]
    if study.weights is None:
        with_parts.sort(key=lambda key: (key == "data", CHAPTERS[key].of_book))
    return {
        key: {
            heading: built(_in_full(build) if is_on_denoising(keys) else build, study)
            for heading, build in CHAPTERS[key].parts.items()
            if _applies(build, study)
        }
        for key in with_parts
    }
