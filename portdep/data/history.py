"""Data as it was read or downloaded, before a calendar and a frequency are chosen."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from portdep._core.errors import InputError
from portdep._core.text import listing
from portdep.data.checks import as_table
from portdep.data.clocks import on_whole_days
from portdep.data.dataset import Dataset
from portdep.data.false_returns import false_returns
from portdep.data.notes import notes_of
from portdep.data.quality import cleaned
from portdep.data.returns import from_prices, from_returns, on_calendar

_LONGEST_CLOSURE = 15  # Days. Longer than any exchange's holiday.


@dataclass(frozen=True)
class History:
    """Prices for some assets, decimal simple returns for others, and how they were obtained.

    The columns of `prices` that are named in `yields` hold yields in percent.
    """

    prices: pd.DataFrame | None
    returns: pd.DataFrame | None
    notes: list[str]
    yields: frozenset[Hashable] = frozenset()

    @classmethod
    def of_prices(cls, prices: pd.DataFrame) -> "History":
        """Prices, with the notes that they carry."""
        return cls(prices, None, notes_of(prices))

    @property
    def assets(self) -> pd.Index:
        """The names of all the assets."""
        tables = [table for table in (self.prices, self.returns) if table is not None]
        return pd.Index([name for table in tables for name in table.columns])

    def bridged(self, clean: bool = True) -> "History":
        """With the last good price standing through each holiday or short gap.

        That would distort a correlation, but it makes returns compound to the true change.
        """
        if self.prices is None or not isinstance(self.prices.index, pd.DatetimeIndex):
            return self
        table = on_whole_days(as_table(self.prices, "prices"))
        prices = pd.DataFrame(cleaned(table, clean, self.yields)[0], table.index, table.columns)
        days = ((table.index - table.index[0]) / pd.Timedelta(days=1)).to_numpy()
        quoted = pd.DataFrame(np.where(prices.notna(), days[:, None], np.nan))
        is_short = (quoted.bfill() - quoted.ffill() <= _LONGEST_CLOSURE).to_numpy()
        return replace(self, prices=prices.ffill().where(is_short))

    def dataset(
        self, kind: str = "simple", frequency: str | None = None, clean: bool = True
    ) -> Dataset:
        """Returns of all the assets, even if that is only one. The options are `to_returns`'s."""
        if self.prices is None:
            assert self.returns is not None
            return from_returns(self.returns, self.notes, kind, frequency, clean)
        if self.returns is None:
            return from_prices(self.prices, self.notes, kind, frequency, clean, self.yields)
        both = self.prices.columns.intersection(self.returns.columns)
        if len(both):
            raise InputError(
                f"There are both prices and returns for {listing(both)}. Rename or drop one."
            )
        priced = from_prices(self.prices, self.notes, "simple", None, clean, self.yields)
        given = as_table(self.returns, "returns")
        false, notes = false_returns(given, clean)
        joined = pd.concat([priced.returns, given], axis=1, sort=True)
        gaps = [priced.returns.isna(), pd.DataFrame(false, given.index)]
        on_all_rows = [part.reindex(joined.index, fill_value=False) for part in gaps]
        return on_calendar(joined, np.hstack(on_all_rows), priced.notes + notes, kind, frequency)
