"""Returns that were checked once, with their notes."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

import pandas as pd

from portdep._core.arrays import TableLike
from portdep._core.errors import InputError
from portdep.data.checks import as_returns
from portdep.data.closing import closing_caution
from portdep.data.frequency import periods_per_year, row_name
from portdep.data.notes import notes_for, notes_of, with_notes
from portdep.data.period import When, within
from portdep.data.smoothing import with_smoothing

FEWEST_ROWS = 3  # Any two points lie on a line.


@dataclass(frozen=True, eq=False)
class Dataset:
    """Checked returns with their notes. Every analysis takes one in place of a DataFrame.

    Make one with `Dataset.of`. A slice keeps only the notes that apply to its assets and dates.

    Attributes
    ----------
    returns : DataFrame
        Decimal returns as floats, oldest first, with NaN for gaps.
    notes : list of str
        How they were read, and what was changed or left out on the way.
    """

    returns: pd.DataFrame
    notes: list[str]

    @classmethod
    def of(cls, returns: "Returns", *, compare_hours: bool = True) -> "Dataset":
        """Check the returns of two or more assets. A Dataset is not checked again.

        A `GivenMatrix` is refused here, as it has no returns.

        Parameters
        ----------
        returns : DataFrame, ndarray or Dataset
            A row per date and a column per asset. A polars or pyarrow table will do.
        compare_hours : bool
            Add a note if these are daily returns of markets that close at different hours.

        Returns
        -------
        Dataset

        Examples
        --------
        >>> import portdep
        >>> prices = portdep.sample_prices()
        >>> prices.loc["2005-05-26", "AAPL"] *= 100
        >>> data = Dataset.of(portdep.to_returns(prices))
        >>> data.notes[-1]
        'Treated as missing, bad ticks that reverse: AAPL (1 from 2005-05-26).'
        >>> "AAPL" in str(data.between("2020", None).notes)
        False
        """
        if isinstance(returns, Dataset):
            _require_size(returns.returns, returns.notes)
            return returns
        table = as_returns(returns)
        _require_size(table, notes_of(returns))
        cautions = closing_caution(table) if compare_hours else []
        notes = notes_for(table, notes_of(returns) + cautions)
        return cls(table, with_smoothing(notes, table))

    @property
    def assets(self) -> pd.Index:
        """The names of the columns."""
        return self.returns.columns

    @property
    def per_year(self) -> float:
        """The number of rows in a year, which annualises a variance."""
        return periods_per_year(self.returns.index)

    @property
    def row_name(self) -> str:
        """What one row is: a day, a week and so on, or just a row."""
        return row_name(self.returns.index)

    def select(self, assets: Iterable[Any]) -> "Dataset":
        """Keep some assets.

        Parameters
        ----------
        assets : iterable
            Their names, in the order wanted.

        Returns
        -------
        Dataset
        """
        returns = self.returns[list(assets)]
        return Dataset(returns, notes_for(returns, self.notes))

    def between(self, start: When, end: When, *, open_days: pd.Index | None = None) -> "Dataset":
        """Keep the rows of a period. A week or a month that it cuts through is left out.

        Parameters
        ----------
        start, end : str, date or None
            A year, a month or a day. Both are included.
        open_days : DatetimeIndex, optional
            The trading days. The default is every weekday but 1 January.

        Returns
        -------
        Dataset
        """
        returns, left_out = within(self.returns, start, end, open_days)
        notes = notes_for(returns, self.notes) + left_out
        return Dataset(returns, with_smoothing(notes, returns))

    def to_frame(self) -> pd.DataFrame:
        """The returns, with the notes in ``.attrs["notes"]``."""
        return with_notes(self.returns.copy(deep=False), self.notes)


Returns: TypeAlias = TableLike | Dataset


def _require_size(returns: pd.DataFrame, notes: Iterable[str]) -> None:
    n_rows, n_assets = returns.shape
    if n_assets < 2:
        problem = f"At least two assets are needed, and the returns have {n_assets}."
        causes = [note for note in notes if note.startswith("Set aside")]
        raise InputError(" ".join([problem, *causes]))
    if n_rows < FEWEST_ROWS:
        raise InputError(
            f"At least {FEWEST_ROWS} rows of returns are needed, and there are {n_rows}."
        )
