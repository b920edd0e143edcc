"""The last pages: how the figures were made, the notes on them, and what their terms mean."""

from collections.abc import Iterable
from importlib.metadata import version

from portdep.denoising.titles import title_of
from portdep.dependence.measures import MEASURES
from portdep.sections.blocks import Section, Table
from portdep.sections.glossary import RISK_TITLES
from portdep.study.spec import GROUP_BY, Spec

_FORECAST = (
    "The book's figures come from one forecast of the coming month's covariance. It gives most "
    "weight to recent returns, and takes the noise out of the correlations."
)
_WHOLE_PERIOD = "The book's figures come from one covariance of the whole period."
_OTHER_METHODS = {
    "Groups": (
        "Groups are found in the returns, and are reported only if one common factor does not "
        "explain how the assets move. Sectors only give them their names."
    ),
    "Regimes": (
        "A regime ends when the level of correlation changes, or the pattern of which assets move "
        "together, by more than noise explains. A change in volatility alone does not end one."
    ),
    "Denoisers": (
        "Each is fitted on a window of returns and scored on those that follow, all through the "
        "history. The one that predicts them best is the one to trust."
    ),
    "What is left out": (
        "Expected returns, trading costs, and any risk that the history of prices does not show."
    ),
}


def explanations(spec: Spec) -> dict[str, str]:
    """How each kind of figure is made."""
    covariance = _FORECAST if spec.method == "forecast" else _WHOLE_PERIOD
    shares = "A holding's share of the risk is its share of the variance, so a hedge's is negative."
    return {"Risk": f"{covariance} {shares}", **_OTHER_METHODS}


def settings(spec: Spec) -> dict[str, object]:
    """The choices behind the report."""
    return {
        "Weights": "Equal" if spec.weights is None else "As given",
        "Risk of the book": RISK_TITLES[spec.method],
        "Risk is divided by": GROUP_BY[spec.group_by].capitalize(),
        "Measure of the map": MEASURES[spec.measure].title,
        "Linkage of its tree": (spec.linkage or "by group").capitalize(),
        "Clusters": spec.n_clusters or "Found from the data",
        "Market": "Taken out of the map" if spec.remove_market else "Kept in the map",
        "Denoiser shown": title_of(spec.denoiser or "The best"),
        "Seed": spec.seed,
        "portdep": version("portdep"),
    }


def notes(of_data: list[str], sections: Iterable[tuple[str, Section]]) -> dict[str, list[str]]:
    """Each note once, under the heading of the first section that has it."""
    by_heading = {"The data": of_data}
    said = set(of_data)
    for heading, section in sections:
        by_heading[heading] = [note for note in section.notes if note not in said]
        said.update(section.notes)
    return {heading: found for heading, found in by_heading.items() if found}


def glossary(sections: Iterable[Section]) -> list[tuple[str, str]]:
    """The heading and the meaning of each column that is printed, in alphabetical order."""
    blocks = (block for section in sections for block in section.blocks)
    tables = (block for block in blocks if isinstance(block, Table) and block.rows)
    terms = {(term.heading, term.meaning) for table in tables for term in table.terms}
    return sorted((term for term in terms if term[1]), key=lambda term: (term[0].lower(), term[1]))
