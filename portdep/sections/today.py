"""Sections on today: the figures at a glance, the risk picture, the limits and the gaps."""

from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from portdep._core.labels import short_names
from portdep._core.text import count, day, listing
from portdep.figures.names import group_titles, shortened
from portdep.figures.risk import is_all_capital
from portdep.figures.risk import risk_picture as draw_risk
from portdep.monitor.limits import BREACHED, KEPT, UNCHECKED, Verdict, limits_sentence, verdicts
from portdep.monitor.measuring import measure
from portdep.portfolio.paths import Paths, paths
from portdep.portfolio.result import Diversification
from portdep.sections.blocks import Chart, Section, Table
from portdep.sections.glossary import TERMS, Term
from portdep.sections.tiles import Tile, Tiles
from portdep.study.memo import remembered
from portdep.study.shelf import shelved
from portdep.study.study import Study

EQUAL_WEIGHTS = "No weights were given, so all assets are held equally."

_PATH = "The line is today's holdings, month by month over the last year."
_TILE_NAME = 44  # Characters: two lines of a tile.
_REGIME_YEARS = 2
_NAMED = 3  # Holdings in a sentence.
_UNCOVERED_NAME = 70  # Characters. No picture or group helps to recognise these.
STATUS_TITLES = {BREACHED: "Breached", UNCHECKED: "Cannot be checked", KEPT: "Kept"}
LIMIT_TITLES = {
    "max_volatility": "Volatility",
    "max_tracking_error": "Tracking error",
    "min_bets": "Independent bets",
    "max_group_share": "Risk in one group",
    "max_price_age_days": "Age of prices",
    "max_unmeasured": "Holdings without prices",
}


@shelved
def book_paths(study: Study) -> Paths:
    """The book's figures over the last year."""
    model = study.risk_model()
    book = model.book(study.weights, study.spec.nav)
    return paths(model, book, study.benchmark, study.spec.seed, study.executor)


@dataclass(frozen=True)
class Largest:
    """The group with most of the risk or, in a book without groups, the holding."""

    kind: str
    name: str
    path: "pd.Series[float]"

    @classmethod
    def of(cls, book: Diversification, past: Paths) -> "Largest":
        """With the share of the same members on each date."""
        held = book.by_asset[book.by_asset.index.isin(past.risk_shares.columns)]
        if not book.is_grouped:
            return cls(
                "holding",
                shortened(str(held.index[0]), held.index),
                past.risk_shares[held.index[0]],
            )
        groups = book.by_group[book.by_group.index > 0]
        members = held.index[held["group"] == groups.index[0]]
        path = past.risk_shares[members].sum(axis=1, min_count=1)
        return cls("group", group_titles(book.by_asset)[groups["name"].iloc[0]], path)


def _against_a_month_ago(path: "pd.Series[float]", form: str, when: str, is_exact: bool) -> str:
    if len(path) < 2 or path.iloc[-2:].isna().any():
        return "Too little history to compare"
    before, now = (format(value, form) for value in path.iloc[-2:])
    if before == now:
        return f"{'The same' if is_exact else 'About the same'} as {when}"
    if not is_exact:
        before = f"about {before}"
    return f"{'Up' if path.iloc[-1] > path.iloc[-2] else 'Down'} from {before} {when}"


def last_step(study: Study) -> str:
    """When the last date but one of a path was. Rows that are longer than a month set it."""
    unit = study.data.row_name
    return f"a {unit} ago" if unit in ("quarter", "year") else "a month ago"


def at_a_glance(study: Study) -> Section:
    """The volatility, the tracking error, the bets and the largest group, each with its path."""
    book = study.diversification()
    past = book_paths(study)
    horizon = "forecast for the coming month" if book.is_forecast else "over the whole period"

    def tile(name: str, label: str, path: "pd.Series[float]", form: str, meaning: str) -> Tile:
        value = "–" if np.isnan(path.iloc[-1]) else format(path.iloc[-1], form)
        detail = _against_a_month_ago(path, form, last_step(study), past.is_month_ago_exact)
        return Tile(name, label, value, detail, f"{meaning} {_PATH}", path)

    meaning = f"How much the book's value swings in a year, {horizon}."
    volatility = tile("volatility", "Volatility", past.figures["volatility"], ".1%", meaning)

    meaning = f"How far the book's return strays from the benchmark's in a year, {horizon}."
    path = past.figures["tracking_error"]
    tracking = Tile("tracking_error", "Tracking error", "–", "Choose a benchmark", meaning)
    if book.benchmark is not None:
        tracking = tile("tracking_error", "Tracking error", path, ".1%", meaning)

    meaning = TERMS["effective_bets"].meaning
    bets = tile("bets", "Independent bets", past.figures["effective_bets"], ".1f", meaning)

    largest = Largest.of(book, past)
    meaning = f"The share of the book's risk that comes from one {largest.kind}."
    share = tile("largest_group", f"Largest {largest.kind}", largest.path, ".0%", meaning)
    (name,) = short_names([largest.name], _TILE_NAME)
    share = replace(share, detail=f"Of the risk: {name}. {share.detail}")

    notes = [EQUAL_WEIGHTS] if study.weights is None else []
    return Section.of(book, Tiles([volatility, tracking, bets, share]), notes=notes)


def regime_now(study: Study) -> Section:
    """The present regime of correlation, among all the assets."""
    result = study.through_time()
    now = result.regimes.iloc[-1]
    value = f"{result.standing.iloc[-1]} correlation"
    detail = f"{now['mean_correlation']:z.2f} since {day(now['start'])}"
    if len(result.changes):
        detail += f", against a usual {result.usual_correlation:z.2f}"
    else:
        value = "No change found"
    path = result.table["mean_correlation"]
    n_rows = round(_REGIME_YEARS * study.data.per_year)
    path = path[path.index.isin(study.data.returns.index[-n_rows:])]
    meaning = (
        "The mean correlation among all the assets since it last changed by more than noise. The "
        f"line is that mean over {count(result.window, study.data.row_name)} at a time, in the "
        "last two years."
    )
    tile = Tile("regime", "Regime", value, detail, meaning, path)
    return Section.of(result, Tiles([tile]))


def capital_words(book: Diversification) -> str:
    """What ``capital_share`` is a share of."""
    return "capital" if is_all_capital(book) else "gross exposure"


def _largest_risks(book: Diversification) -> str:
    parts = book.by_asset
    if book.is_grouped:
        parts = book.by_group.set_index("name").rename(group_titles(book.by_asset))
    parts = parts.dropna(subset="risk_share")
    if parts.empty:
        return "The holdings hedge each other exactly, so there is no risk to divide."

    def named(part: "pd.Series[Any]") -> str:
        is_list = book.is_grouped and ", " in str(part.name) and "(" not in str(part.name)
        return f"the group of {part.name}" if is_list else str(part.name)

    largest = parts.iloc[0]
    sentence = (
        f"The largest risk is {named(largest)}: {largest['risk_share']:z.0%} of the total, on "
        f"{largest['capital_share']:.0%} of the {capital_words(book)}."
    )
    hedge = parts.iloc[-1]
    if round(hedge["risk_share"], 2) < 0:
        sentence += (
            f" The largest hedge is {named(hedge)}, which takes off {-hedge['risk_share']:.0%}."
        )
    return shortened(sentence, book.by_asset.index)


def risk_picture(study: Study) -> Section:
    """The risk by group and by holding, in one picture."""
    book = study.diversification()
    caption = (
        "A coloured bar is a share of the risk, split by holding. The grey line under it is its "
        f"share of the {capital_words(book)}."
    )
    if (book.by_asset["risk_share"] < 0).any():
        caption += " Hedges run to the left."
    chart = Chart(draw_risk(book), caption)
    notes = [EQUAL_WEIGHTS] if study.weights is None else []
    return Section(_largest_risks(book), [chart], notes, book)


@remembered
def _verdicts(study: Study, today: date) -> list[Verdict]:
    """`today` is only a key, since the age of prices is one of the limits."""
    run = measure(study, None, 0, with_regime=False)
    # A group goes by the name that it has in the book's other sections.
    by_asset = study.diversification().by_asset
    titles = by_asset["name"].map(group_titles(by_asset)).rename(str)
    groups = []
    for group in run.groups:
        held = titles[titles.index.isin(group.members)]
        groups.append(replace(group, name=held.iloc[0]) if len(held) else group)
    return verdicts(study, replace(run, groups=groups))


def standing(study: Study) -> list[Verdict]:
    """The verdict on each limit, the breached ones first."""
    found = _verdicts(study, date.today()) if study.spec.limits.plain() else []
    return sorted(found, key=lambda verdict: list(STATUS_TITLES).index(verdict.status))


def limits(study: Study) -> Section:
    """How the book stands against each of its limits."""
    found = standing(study)
    rows = [
        (verdict.key, verdict.status, verdict.reason[0].upper() + verdict.reason[1:])
        for verdict in found
    ]
    frame = pd.DataFrame(rows, columns=["limit", "status", "finding"])
    terms = [
        Term("limit", "Limit", titles=LIMIT_TITLES),
        Term("status", "Status", titles=STATUS_TITLES),
    ]
    return Section(limits_sentence(found), [Table("Limits", frame, own_terms=terms)])


def not_covered(study: Study) -> Section:
    """The holdings that no figure counts, and those whose prices have stopped."""
    book = study.risk_model().book(study.weights, study.spec.nav)
    stopped = study.risk_model().stopped
    stopped = stopped[stopped.index.isin(book.weights.index)]

    def largest_first(weights: "pd.Series[float]") -> "pd.Series[float]":
        return weights.sort_values(key=abs, ascending=False, kind="stable")

    def named(weights: "pd.Series[float]") -> str:
        names = zip(short_names(weights.index, _UNCOVERED_NAME), weights, strict=True)
        return listing((f"{name} ({weight:.1%})" for name, weight in names), _NAMED)

    missing = largest_first(book.uncovered)
    stale = largest_first(book.weights[stopped.index])
    sentences = []
    if len(missing):
        sentences.append(
            f"No figure counts {named(missing)}, for want of prices. The figures cover "
            f"{1 - book.left_out:.1%} of the book, so its risk may be higher."
        )
    if len(stale):
        sentences.append(f"Prices have stopped for {named(stale)}, so that risk is out of date.")
    reasons = [book.set_aside[name] for name in missing.index]
    reasons += [f"counted, but its prices stopped on {day(stopped[name])}" for name in stale.index]
    frame = pd.concat([missing, stale]).to_frame("weight").assign(reason=reasons)
    table = Table("Holdings that are not covered", frame.rename_axis("asset"), len(frame))
    return Section(" ".join(sentences) or "The figures cover every holding.", [table])
