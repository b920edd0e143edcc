"""Sections on the data itself."""

import pandas as pd

import portdep
from portdep import figures
from portdep._core.arrays import MIN_OVERLAP
from portdep._core.errors import InputError
from portdep._core.text import count, day
from portdep.data.checks import unusable
from portdep.data.dataset import Dataset
from portdep.data.ragged import full_block
from portdep.sections.blocks import Block, Chart, Section, Table
from portdep.study.study import Study

HISTORIES = "Shortest histories"

_COMPLETE_ROWS = "figures that need every row, such as backtests of allocations"
_NO_OVERLAP = "too few dates in common with the other assets"


def describe(data: Dataset) -> str:
    """The size and span of some returns."""
    dates = data.returns.index
    size = f"{count(len(data.assets), 'asset')} over {count(len(dates), data.row_name)}"
    return f"{size}, {day(dates[0])} to {day(dates[-1])}"


def coverage(study: Study) -> Section:
    """How many assets have a return, through time."""
    caption = "Each pair is measured on the dates that both have. Nothing is filled."
    chart = Chart(figures.coverage(study.data.returns), caption)
    return Section(f"The data has {describe(study.data)}.", [chart], study.notes)


def _set_aside(data: Dataset) -> pd.DataFrame:
    everywhere = unusable(data.returns, min(MIN_OVERLAP, len(data.returns)))
    try:
        reasons = full_block(data).set_aside
    except InputError:  # This is where a user looks to see why nothing else can be computed.
        reasons = dict.fromkeys(data.assets, _NO_OVERLAP) | everywhere
    rows = [
        (name, "all analyses" if name in everywhere or why == _NO_OVERLAP else _COMPLETE_ROWS, why)
        for name, why in reasons.items()
    ]
    table = pd.DataFrame(rows, columns=["asset", "left_out_of", "reason"])
    return table.sort_values("left_out_of", kind="stable")


def _histories(returns: pd.DataFrame) -> pd.DataFrame:
    present = returns.notna()
    spans = {"first": present.idxmax(), "last": present[::-1].idxmax(), "rows": present.sum()}
    table = pd.DataFrame(spans)
    table[["first", "last"]] = table[["first", "last"]].where(table["rows"] > 0, axis=0)
    return table.sort_values("rows", kind="stable").rename_axis("asset")


def about_data(study: Study) -> Section:
    """How the data was read, what it covers, and what was set aside."""
    section = coverage(study)
    returns = study.data.returns
    set_aside = _set_aside(study.data)
    finding = section.finding
    if (set_aside["reason"] == _NO_OVERLAP).any():
        finding += " The assets have too few dates in common to be compared: see their histories."
    blocks: list[Block] = [
        *section.blocks,
        Table("Set aside", set_aside),
        Table(HISTORIES, _histories(returns), 8),
        Table("Returns", returns, 0),
    ]
    if study.history.prices is not None and study.spec.clean:
        suspect = portdep.suspect_prices(study.history.prices)
        if isinstance(returns.index, pd.DatetimeIndex):
            suspect = suspect[suspect["date"].between(returns.index[0], returns.index[-1])]
        blocks.append(Table("Prices treated as missing", suspect, 8))
    return Section(finding, blocks, section.notes)
