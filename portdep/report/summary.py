"""The first page: the book if there is one, and otherwise the findings."""

from dataclasses import dataclass

from portdep import sections
from portdep._core.errors import InputError
from portdep.figures.names import shortened
from portdep.monitor.limits import BREACHED, UNCHECKED
from portdep.portfolio.result import Diversification
from portdep.report.chapters import Builder, built
from portdep.sections.blocks import Section, Tile, Tiles
from portdep.sections.news import latest_news, since_last_check
from portdep.sections.today import LIMIT_TITLES, standing
from portdep.study.study import Study

_QUESTIONS: dict[str, list[Builder]] = {
    "Which assets are really the same bet?": [
        sections.groups,
        sections.closest,
        sections.nonlinear,
    ],
    "What has changed?": [sections.changes],
    "How much risk would an equal share of each run?": [sections.bets, sections.exposures],
    "Does one asset lead another?": [sections.leads],
    "How much is noise, and which denoiser should be trusted?": [
        sections.spectrum,
        sections.denoisers,
    ],
}
# Notes with these words change what every figure on the page means.
_CAUTIONS = ("look like percent", "close at different hours", "the capital was taken to be")


@dataclass(frozen=True)
class BookPage:
    """What a committee needs if it reads nothing else. `alerts` are the limits not kept."""

    tiles: list[Tile]
    facts: dict[str, str]
    picture: Section
    news: list[str]
    limits: str
    alerts: list[tuple[str, str]]
    coverage: str
    basis: str


def _facts(book: Diversification) -> dict[str, str]:
    facts = {"Net": f"{book.net:z.0%}", "Gross": f"{book.gross:.0%}"}
    if book.benchmark is not None:
        facts[f"Beta to {book.benchmark}"] = f"{book.beta:z.2f}"
    if book.is_forecast:
        facts["Volatility over the whole period"] = f"{book.whole_period.volatility:.1%}"
    return facts


def _alerts(study: Study) -> list[tuple[str, str]]:
    try:
        found = standing(study)
    except InputError:  # The sentence above them says why.
        return []
    alerts = []
    for verdict in found:
        reason = shortened(verdict.reason, study.data.assets)
        if verdict.status == BREACHED:
            alerts.append(("Breached", reason))
        elif verdict.status == UNCHECKED:
            alerts.append((f"{LIMIT_TITLES[verdict.key]} cannot be checked", reason))
    return alerts


def _basis(study: Study, book: Diversification) -> str:
    kind = "forecasts for the coming month" if book.is_forecast else "those of the whole period"
    sentences = [
        f"Volatility and tracking error are annual rates, and are {kind}. Independent bets are how "
        "many equal, unrelated risks would diversify as much. The small lines follow today's "
        "holdings through the last year, and the mean correlation through the last two."
    ]
    notes = dict.fromkeys([*book.notes, *study.data.notes])
    sentences += [note for note in notes if any(words in note for words in _CAUTIONS)]
    return shortened(" ".join(sentences), study.data.assets)


def book_page(study: Study, since_check: tuple[str, ...]) -> BookPage:
    """The page of a study with weights. `since_check` is what `checked_news` gave."""
    book = study.diversification()
    blocks = [*sections.at_a_glance(study).blocks, *built(sections.regime_now, study).blocks]
    tiles = [tile for block in blocks if isinstance(block, Tiles) for tile in block.tiles]
    month, *regime = latest_news(study)
    return BookPage(
        tiles=[tile for tile in tiles if tile.path is not None],
        facts=_facts(book),
        picture=sections.risk_picture(study),
        news=[month, *since_check, *regime],
        limits=built(sections.limits, study).finding,
        alerts=_alerts(study),
        coverage=sections.not_covered(study).finding,
        basis=_basis(study, book),
    )


def checked_news(study: Study) -> tuple[str, ...]:
    """What has changed since the last check. It rests on files that no choice of a study names."""
    try:
        return () if study.weights is None else tuple(since_last_check(study))
    except InputError as error:
        return (f"The last check cannot be compared with. {error}",)


def findings(study: Study) -> dict[str, list[str]]:
    """Each question with its answers."""
    return {
        question: [
            shortened(built(build, study).finding, study.data.assets)
            for build in builders
            if build is not sections.exposures or study.spec.factors is not None
        ]
        for question, builders in _QUESTIONS.items()
    }
