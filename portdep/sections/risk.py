"""Sections on a portfolio."""

from collections.abc import Sequence
from dataclasses import asdict, replace

import pandas as pd

from portdep import figures
from portdep._core.text import count, listing
from portdep.data.period import When, span
from portdep.figures.names import group_titles, shortened
from portdep.figures.risk import is_all_capital
from portdep.sections.blocks import Block, Chart, Section, Table
from portdep.sections.glossary import RISK_TITLES, TERMS
from portdep.sections.today import EQUAL_WEIGHTS, capital_words
from portdep.study.study import Study

_LARGEST_NAMED = 3
_MOST_WEIGHTS = 50  # One printed page. A longer list shows only its largest.
_TRADE_TITLES = {"add": "Add", "top_up": "Top up", "trim": "Trim", "swap": "Swap"}


def _headline(study: Study) -> pd.DataFrame:
    result = study.diversification()
    past = asdict(result.whole_period)
    rows = {}
    if study.spec.method != "sample":
        title = "Next month" if result.is_forecast else RISK_TITLES[study.spec.method]
        rows[title] = {name: getattr(result, name) for name in past}
    rows["Whole period"] = past
    table = pd.DataFrame(rows).T.assign(net=result.net, gross=result.gross).dropna(axis=1)
    return table.rename_axis("horizon").drop(columns=[] if table["hedged"].any() else "hedged")


def bets(study: Study) -> Section:
    """The volatility, the number of bets, and the pairs that are nearly one."""
    result = study.diversification()
    # The pairs elsewhere are correlations of the past, so this one needs a label of its own.
    label = "coming_correlation" if result.is_forecast else "denoised_correlation"
    twins = result.twins.rename(columns={"correlation": label})
    return Section.of(
        result,
        Table("The book", _headline(study)),
        Table("Pairs that are nearly one bet", twins, 8, pairs=True),
        notes=[EQUAL_WEIGHTS] if study.weights is None else [],
    )


def holdings(study: Study) -> Section:
    """Every group and every holding, by its share of the risk. Those not covered come last."""
    result = study.diversification()
    uncovered = study.risk_model().book(study.weights, study.spec.nav).uncovered
    titles = group_titles(result.by_asset)
    table = result.by_asset.drop(columns=["group", "capital_share"])
    table = table.assign(name=table["name"].map(titles)).rename(columns={"name": "group"})
    if len(uncovered):
        table = pd.concat([table, uncovered.to_frame("weight").assign(group="Not covered")])
    groups = result.by_group.set_index("name").rename(titles).rename_axis("group")
    groups = groups[["holdings", *groups.columns.drop("holdings")]]
    if is_all_capital(result):
        groups = groups.drop(columns="capital_share")
    shares = result.by_asset["risk_share"].loc[lambda share: share > 0]
    finding = f"The book has {count(len(table), 'position')}."
    if len(shares) > _LARGEST_NAMED:
        largest = shares.head(_LARGEST_NAMED)
        weight = result.by_asset["capital_share"][largest.index].sum()
        finding += (
            f" The largest risks are {listing(largest.index)}: {largest.sum():.0%} of the risk, "
            f"on {weight:.0%} of the {capital_words(result)}."
        )
    return Section(
        shortened(finding, table.index),
        [
            Table("Groups", groups, len(groups)),
            Table("Holdings", table.rename_axis("asset"), len(table)),
        ],
        result=result,
    )


def track_record(study: Study) -> Section:
    """The range for next month, and how past forecasts of this book did."""
    result = study.track_record()
    if result.table.empty:
        return Section.of(result)
    caption = "Each forecast uses only what was known by then. A dot is the month that followed."
    chart = Chart(figures.track_record(result), caption)
    return Section.of(result, chart, Table("Past forecasts", result.table, 0))


def active_risk(study: Study) -> Section:
    """The tracking error, by group and by holding."""
    if study.spec.benchmark is None:
        return Section("Choose a benchmark to see the tracking error, and where it comes from.")
    result = study.diversification()
    titles = result.active_by_group["name"].map(group_titles(result.active_by_asset))
    groups = result.active_by_group.set_axis(pd.Index(titles, name="group")).drop(columns="name")
    holdings = result.active_by_asset.drop(columns=["group", "name"])
    holdings = holdings.sort_values("active_risk_share", key=abs, ascending=False, kind="stable")
    tables = [
        Table("Active risk by group", groups.drop(columns="holdings")),
        Table("Active risk by holding", holdings, 12),
    ]
    return Section(result.active_summary, tables, result=result)


def exposures(study: Study) -> Section:
    """The betas of the book and its groups to the factors."""
    if study.spec.factors is None:
        return Section("Name some factors, such as VTI, TLT and DBC, to see what drives the book.")
    result = study.exposures()
    return Section.of(
        result,
        Table(
            "Move for each 1% of a factor, ± its standard error",
            result.to_frame(),
            len(result.to_frame()),
            form=".2f",
        ),
    )


def replay(study: Study, periods: Sequence[tuple[When, When]] = ()) -> Section:
    """Today's book in the worst stretches of the past, and in given periods."""
    result = study.replay(periods=tuple(map(span, periods)))
    if result.table.empty:
        return Section.of(result)
    columns = ["result", "estimated", "absent"] if result.table["absent"].any() else ["result"]
    worst_first = result.by_group.sort_values(result.by_group.columns[0])
    worst_first = worst_first.rename(group_titles(study.diversification().by_asset))
    in_brief = dict(zip(result.table["absent"], result.absent_in_brief, strict=True))
    terms = [replace(TERMS["absent"], titles=in_brief)]
    return Section.of(
        result,
        Table("Today's book, had it been held then", result.table[columns], own_terms=terms),
        Table("Result by group", worst_first, 12, form="+.1%"),
        Table("Result by holding", result.by_asset, 0),
    )


def worst_days(study: Study) -> Section:
    """The market's worst days."""
    result = study.diversification()
    columns = ["effective_bets", "expected_bets", "volatility", "expected_volatility"]
    table = Table("Worst and other days", result.stress.table[columns])
    return Section(result.stress.summary, [table], result=result)


def trades(study: Study, rank_by: str | None = None) -> Section:
    """The best trades of each kind."""
    result = study.add_or_drop(rank_by=rank_by)
    changes = [name for name in result.add.columns if name.endswith("_change")][::-1]
    blocks: list[Block] = []
    for trade, title in _TRADE_TITLES.items():
        table: pd.DataFrame = getattr(result, trade)
        columns = ["into", *changes] if "into" in table else changes
        blocks.append(
            Table(f"{title} {result.size:.0%}", table[columns], 5, half=True, kind=f"trade:{trade}")
        )
    blocks.append(Table("Drop", result.drop[changes], 5, half=True, kind="trade:drop"))
    if result.suggestions:
        weights = result.suggestions[0].weights.rename_axis("ticker").to_frame()
        blocks.append(Table("Weights after the best trade", weights, 0))
    return Section.of(result, *blocks)


def allocations(study: Study) -> Section:
    """Other allocations."""
    result = study.allocation()
    largest_first = (-result.weights.abs().max(axis=1)).argsort(kind="stable")
    n_shown = len(result.weights) if len(result.weights) <= _MOST_WEIGHTS else 10
    weights = Table("Weights", result.weights.iloc[largest_first], n_shown)
    return Section.of(result, Table("Tried on the past", result.table, kind="allocations"), weights)


def representatives(study: Study, k: int | None = None) -> Section:
    """The assets that best represent the universe."""
    result = study.representatives(k)
    return Section.of(result, Table("Representatives", result.table, 30))
