"""What all results share: a finding in a sentence, the table behind it, and what was left out."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from html import escape

import pandas as pd

from portdep.text import set_aside_notes


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Result(ABC):
    """Base of the results. The terminal, notebooks, the report and the dashboard show the same words.

    Attributes
    ----------
    set_aside : mapping
        The reason for each asset that was left out.
    """

    set_aside: Mapping[Hashable, str] = field(default_factory=dict)

    @property
    @abstractmethod
    def summary(self) -> str:
        """The finding, in plain words."""

    @abstractmethod
    def to_frame(self) -> pd.DataFrame:
        """The main table."""

    @property
    def notes(self) -> list[str]:
        """What a reader must know before relying on the finding."""
        return set_aside_notes(self.set_aside)

    def __repr__(self) -> str:
        table = self.to_frame().to_string(max_rows=30, max_cols=12, float_format="{:.4g}".format)
        return "\n".join([self.summary, table, *self.notes])

    def _repr_html_(self) -> str:
        table = self.to_frame().to_html(max_rows=30, max_cols=12, float_format="{:.4g}".format)
        notes = "".join(f"<p><small>{escape(note)}</small></p>" for note in self.notes)
        return f"<p><b>{escape(self.summary)}</b></p>{table}{notes}"
