"""A check, as it is read."""

from dataclasses import asdict, dataclass
from datetime import date
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from portdep._core.results import Result
from portdep._core.text import listing, printable
from portdep.monitor import news
from portdep.monitor.limits import BREACHED, KEPT, UNCHECKED, Verdict, limits_sentence
from portdep.monitor.run import Run

# By figure: its label, and the factor, decimals and unit that it is printed with.
_ROWS = {
    "volatility": ("Volatility", 100, 1, "%"),
    "tracking_error": ("Tracking error", 100, 1, "%"),
    "effective_bets": ("Independent bets", 1, 2, ""),
    "largest_group_share": ("Largest group's risk share", 100, 1, "%"),
}
_WORST_FIRST = (BREACHED, UNCHECKED, KEPT)
_GROUPS_SHOWN = 5
_HOLDINGS_SHOWN = 3
_LONGEST_NAME = 30  # Characters of a group's name in the table, which must fit an email.


def _cells(row: "pd.Series[Any]", figure: str) -> list[str]:
    """Before, now, change, trades and market, rounded so that what is printed adds up too."""
    _, factor, decimals, unit = _ROWS[figure]
    steps = 10**decimals
    before, now, trades, market = (
        np.rint(row[column] * factor * steps) for column in ("before", "now", "trades", "market")
    )
    change = now - before
    if row["market"] == 0:
        trades = change
    elif not np.isnan(market):
        market = change - trades

    def written(value: float, sign: str, unit: str) -> str:
        if np.isnan(value):
            return "-"
        return f"{value / steps + 0.0:{sign if value else ''}.{decimals}f}{unit}"

    levels = [written(value, "", unit) for value in (before, now)]
    return levels + [written(value, "+", "") for value in (change, trades, market)]


def _aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for label, *cells in rows:
        numbers = [cell.rjust(width) for cell, width in zip(cells, widths[1:], strict=True)]
        lines.append("  ".join([label.ljust(widths[0]), *numbers]).rstrip())
    return lines


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Check(Result):
    """A book beside the last run's, and against its limits. Print it for the whole text.

    Attributes
    ----------
    now, before : Run
        `before` is the last run, or the same book a month earlier. It is None if there is neither.
    table : DataFrame
        By figure: ``before``, ``now`` and ``change``, which is ``trades`` plus ``market``.
    by_group : DataFrame
        The same for each group's share of the risk, by its lasting number, with its ``name``.
    traded : Series
        Purchases and sales, as fractions of capital.
    verdicts : list
        For each limit: its ``key``, ``limit``, ``value``, ``status`` and ``reason``.
    loose : list of str
        The holdings that resampling often puts in another group.
    regime_starts : list of date
        Those of all the regimes, as they are dated today.
    basis : str
        What `before` is.
    remarks : list of str
        What to know in reading the comparison.
    problems : list of str
        Records that could not be read or written.
    days_old : int or None
        The age of the last row, if the next is overdue.
    record : Path or None
        Where this run is kept.
    is_rerun : bool
        Whether it was there already.
    """

    now: Run
    before: Run | None
    table: pd.DataFrame
    by_group: pd.DataFrame
    traded: "pd.Series[float]"
    verdicts: list[Verdict]
    loose: list[str]
    regime_starts: list[date]
    basis: str
    remarks: list[str]
    problems: list[str]
    days_old: int | None
    record: Path | None
    is_rerun: bool

    @property
    def passed(self) -> bool:
        """Whether every limit was checked, and kept."""
        return all(verdict.status == KEPT for verdict in self.verdicts)

    @property
    def moved(self) -> pd.DataFrame:
        """The holdings that changed group, ``from`` one number ``to`` another."""
        return news.moved_holdings(self.before or self.now, self.now)

    @property
    def new_twins(self) -> pd.DataFrame:
        """The near-twins that the book did not have before."""
        return news.new_twins(self.before, self.now)

    @property
    def summary(self) -> str:
        """How the limits stand, and what moved the volatility."""
        sentences = [limits_sentence(self.verdicts), self.volatility_sentence]
        if self.days_old is not None:
            sentences.insert(
                0, f"THE PRICES ARE {self.days_old:,} DAYS OLD, and so is every figure."
            )
        return " ".join(sentences)

    @property
    def volatility_sentence(self) -> str:
        """How the volatility moved, and whether by trades or by the market."""
        row = self.table.T["volatility"]
        before, now, change, trades, market = _cells(row, "volatility")
        if self.before is None:
            return f"Volatility is {now}."
        if before == now:
            move = f"Volatility stays at {now}"
        else:
            move = f"Volatility {'rose' if row['change'] > 0 else 'fell'} from {before} to {now}"
        if np.isnan(row["trades"]) or (before == now and trades == change):
            return f"{move}."
        if trades == change:
            return f"{move}, all from trades."
        if market == change:
            return f"{move}, all from the market."
        return f"{move}: {trades} points from trades and {market} from the market."

    def _table_lines(self) -> list[str]:
        before = str(self.before.date) if self.before else ""
        dates = [before, str(self.now.date)]
        if dates[0] == dates[1]:
            dates = ["Before", "Now"]
        rows = [["", *dates, "Change", "Trades", "Market"]]
        for figure, row in self.table.iterrows():
            if not np.isnan(row["now"]):
                rows.append([_ROWS[str(figure)][0], *_cells(row, str(figure))])
        was_largest = self.by_group["before"] == self.by_group["before"].max()
        groups = self.by_group[(np.arange(len(self.by_group)) < _GROUPS_SHOWN) | was_largest]
        holdings = [""] * len(rows) + [self._holdings_in(number) for number in groups.index]
        for number, row in groups.iterrows():
            name = printable(row["name"])
            if len(name) > _LONGEST_NAME:
                name = f"{name[: _LONGEST_NAME - 3]}..."
            rows.append([f"  {number:>2} {name}", *_cells(row, "largest_group_share")])
        if self.before is None:
            rows = [[row[0], row[2]] for row in rows]
        lines = zip(_aligned(rows), holdings, strict=True)
        return [f"{line}  {names}".rstrip() for line, names in lines]

    def _holdings_in(self, number: int) -> str:
        """A group's largest holdings, since its lasting name may not tell what is in it now."""
        weights = self.now.weights
        members = [name for name, group in self.now.group_of.items() if group.number == number]
        held = [name for name in members if name in weights]
        return listing(sorted(held, key=lambda name: -abs(weights[name])), _HOLDINGS_SHOWN)

    @property
    def text(self) -> str:
        """The whole check, as the command prints it."""
        changes = [news.regime_line(self.before, self.now, self.regime_starts)]
        if self.before is not None:
            if self.now.previous is not None:
                changes.insert(0, news.trades_line(self.traded))
            changes += news.group_lines(self.before, self.now, self.loose)
        changes += news.twin_lines(self.before, self.now)
        changes += news.price_lines(self.before, self.now)
        kept = "This run was not recorded."
        if self.record is not None:
            place = f"{self.record.parent.name}/{self.record.name}"
            kept = f"Already recorded as {place}." if self.is_rerun else f"Recorded as {place}."
        worst_first = sorted(self.verdicts, key=lambda verdict: _WORST_FIRST.index(verdict.status))
        paragraphs = [
            [f"Check of {self.now.date}. {self.summary}"],
            [verdict.line for verdict in worst_first],
            [self.basis, *self.remarks],
            self._table_lines(),
            changes,
            [*self.problems, kept],
        ]
        blocks = ["\n".join(map(printable, lines)) for lines in paragraphs if lines]
        return "\n\n".join(blocks) + "\n"

    def to_frame(self) -> pd.DataFrame:
        """The figures, before and now, and why they moved."""
        return self.table

    def to_dict(self) -> dict[str, Any]:
        """All but the main table as text, numbers, lists and dicts, where NaN marks a gap."""

        def regime(run: Run | None) -> dict[str, Any] | None:
            if run is None or run.regime is None:
                return None
            return asdict(run.regime) | {"start": str(run.regime.start)}

        return {
            "passed": self.passed,
            "limits": [asdict(verdict) for verdict in self.verdicts],
            "compared_with": date.isoformat(self.before.date) if self.before else None,
            "groups": self.by_group.reset_index().to_dict("records"),
            "regime": {"before": regime(self.before), "now": regime(self.now)},
            "regime_starts": [str(start) for start in self.regime_starts],
            "traded": self.traded.to_dict(),
            "moved": self.moved.reset_index().to_dict("records"),
            "new_twins": self.new_twins.to_dict("records"),
            "stopped": {name: str(last) for name, last in self.now.stopped.items()},
            "unmeasured": self.now.unmeasured,
            "record": str(self.record) if self.record else None,
        }

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return f"<pre>{escape(self.text)}</pre>"
