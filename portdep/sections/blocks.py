"""What a section is made of, and how its numbers are written."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import floor, log10
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from portdep._core.results import Result
from portdep._core.text import day
from portdep.sections.glossary import TERMS, Term
from portdep.sections.tiles import Tile, Tiles

__all__ = ["Block", "Chart", "Section", "Table", "Tile", "Tiles"]

_ROUNDING = 1e-9  # Smaller numbers are written as zero, and not with an exponent.
_MOST_DECIMALS = 3


@dataclass(frozen=True)
class Chart:
    """A figure, and a line on how to read it. `kind` tells the dashboard what a click means."""

    figure: go.Figure
    caption: str
    kind: str = ""
    half: bool = False


@dataclass(frozen=True)
class Table:
    """A table, of which `most` rows are shown. With none, it is only a download in the dashboard.

    `pairs` says that its first two columns name two assets. With a `form`, columns of numbers are
    named by the user, and are written in that format under their names as they are. With
    `row_forms`, each row has a format of its own. `own_terms` go before the glossary's.

    `kind` tells the dashboard what a row means: "changes" (the change on its ``start``),
    "trade:" and the name of a trade, or "allocations".
    """

    title: str
    frame: pd.DataFrame
    most: int = 15
    half: bool = False
    pairs: bool = False
    form: str = ""
    kind: str = ""
    own_terms: Sequence[Term] = ()
    row_forms: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def _shown(self) -> pd.DataFrame:
        frame = self.frame.head(self.most)
        return frame if frame.index.name is None else frame.reset_index(allow_duplicates=True)

    @cached_property
    def terms(self) -> list[Term]:
        """The term of each column shown. Standard errors go beside their figures."""
        names = [str(name) for name in self._shown.columns]
        errors = {f"{name}_se" for name in names}
        return [self._term(name) for name in names if name not in errors]

    def _term(self, name: str) -> Term:
        for term in self.own_terms:
            if term.column == name:
                return term
        if self.form and name not in (self.frame.index.name, "r_squared"):
            return Term(name, name, self.form)
        return TERMS.get(name) or Term(name, name.replace("_", " ").capitalize())

    @cached_property
    def numeric(self) -> list[bool]:
        """Which of those columns hold numbers."""
        return [self._shown[term.column].dtype.kind in "fiu" for term in self.terms]

    @cached_property
    def rows(self) -> list[list[str]]:
        """The cells as text."""
        if not self.most:  # A download can have thousands of columns.
            return []
        terms = self.terms
        rows = []
        for label, row in zip(self.frame.index, self._shown.to_dict("records"), strict=False):
            form = self.row_forms.get(label)
            rows.append([_cell(row, term, form) for term in terms])
        return rows

    @property
    def keys(self) -> list[list[float | str | None]]:
        """What each cell of `rows` is sorted by: a finite number, a text, or None for a gap."""
        terms = self.terms
        return [
            [_key(row[term.column], term) for term in terms]
            for row in self._shown.to_dict("records")
        ]

    @property
    def extent(self) -> str:
        """How much of the table is shown, if not all."""
        is_cut = 0 < self.most < len(self.frame)
        return f"first {self.most:,} of {len(self.frame):,}" if is_cut else ""

    def __str__(self) -> str:
        cells = pd.DataFrame(self.rows, columns=[term.heading for term in self.terms])
        return f"{self.title}\n{cells.to_string(index=False)}"


def _number(value: float, form: str) -> str:
    if not np.isfinite(value):
        return "∞"
    if form == "p":
        return "< 0.001" if value < 0.001 else f"{value:.3f}"
    if form == ".3g" and abs(value) >= 100:  # Three figures would soon need an exponent.
        form = ",.0f"
    if form == ",d":  # A column of counts with a gap in it holds floats.
        form = ",.0f"
    no_negative_zero = f"+z{form[1:]}" if form.startswith("+") else f"z{form}"
    return format(0.0 if abs(value) < _ROUNDING else value, no_negative_zero).replace("-", "−")


def _text(value: object, term: Term) -> str:
    return term.titles.get(str(value)) or day(value)


def _is_gap(value: Any) -> bool:
    return pd.isna(value) is True


def _cell(row: Mapping[Hashable, Any], term: Term, row_form: str | None) -> str:
    value = row[term.column]
    form = term.form
    if row_form is not None:
        form = f"+{row_form}" if form.startswith("+") else row_form
    if _is_gap(value):
        return "–"
    if not isinstance(value, float):
        return f"{value:,}" if isinstance(value, int) and form == ",d" else _text(value, term)
    error = row.get(f"{term.column}_se")
    if error is None or not np.isfinite(error + value):
        return _number(value, form)
    if form == ".3g":  # Both get the decimals that show two figures of the error.
        decimals = 1 - floor(log10(error)) if error > _ROUNDING else 2
        form = f",.{min(max(decimals, 0), _MOST_DECIMALS)}f"
    return f"{_number(value, form)} ± {_number(error, form)}"


def _key(value: object, term: Term) -> float | str | None:
    if _is_gap(value):
        return None
    if isinstance(value, Real):
        return float(np.nan_to_num(float(value)))  # JSON has no infinity.
    return _text(value, term)


Block = Chart | Table | Tiles


@dataclass(frozen=True, repr=False)
class Section:
    """A finding with its evidence.

    Attributes
    ----------
    finding : str
        The answer, in a sentence.
    blocks : sequence
        Charts, each with its ``figure``, tables, each with its ``frame``, and tiles.
    result : Result, optional
        The analysis behind it, with all of its numbers.
    """

    finding: str
    blocks: Sequence[Block] = ()
    notes: Sequence[str] = ()
    result: Result | None = None

    @classmethod
    def of(cls, result: Result, *blocks: Block, notes: Sequence[str] = ()) -> "Section":
        """A result's own sentence and notes, after any further `notes`."""
        return cls(result.summary, blocks, [*notes, *result.notes], result)

    def __repr__(self) -> str:
        texts = [
            str(block)
            for block in self.blocks
            if isinstance(block, Tiles) or (isinstance(block, Table) and block.rows)
        ]
        return "\n\n".join([self.finding, *texts, "\n".join(self.notes)]).strip()
