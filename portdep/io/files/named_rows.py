"""A table with a row per ticker, as files of holdings and of sectors have."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pandas as pd

from portdep._core.arrays import Bools, Ints
from portdep._core.errors import InputError
from portdep.io.files import holding_words as said
from portdep.io.files import words
from portdep.io.files.grid import Grid
from portdep.io.files.holding_words import Field
from portdep.io.files.numbers import is_missing, is_number, parse_numbers
from portdep.io.files.tables import Table

LONGEST_QUOTED = 30  # Characters of a cell that a message quotes. A longer name is prose.
_THREE_AFTER_MARK = r"(?<![\d.,])[1-9]\d{0,2}[.,]\d{3}(?![\d.,])"  # As in 120,000.


@dataclass(frozen=True)
class NamedRows:
    """The rows under a header, and which columns hold their tickers and the wanted values.

    Attributes
    ----------
    header : list of str
        It is empty if the table has none.
    is_named : bool
        Whether the user chose the column of values.
    """

    table: Table
    header: list[str]
    rows: Ints
    ticker_column: int
    value_column: int
    decimal: str | None = None
    is_named: bool = False

    @property
    def grid(self) -> Grid:
        """The file's cells."""
        return self.table.whole

    @property
    def title(self) -> str:
        """The header of the column of values."""
        return self.header[self.value_column] if self.value_column < len(self.header) else ""

    def column(self, position: int) -> "pd.Series[str]":
        """The cells of one column."""
        return self._column(position)

    @cached_property
    def _column(self) -> Callable[[int], "pd.Series[str]"]:
        return cache(lambda position: self.grid.column(position, self.rows))

    @cached_property
    def _has_number(self) -> Callable[[int], Bools]:
        return cache(lambda position: is_number(self.grid.take(self.rows, [position])))

    def has_number(self, position: int) -> "pd.Series[bool]":
        """Which cells of a column are numbers."""
        return pd.Series(self._has_number(position), self.rows)

    def has_gap(self, position: int) -> "pd.Series[bool]":
        """Which cells of a column are blank, or a mark for a missing value."""
        return pd.Series(is_missing(self.grid.take(self.rows, [position])), self.rows)

    def under(self, field: Field) -> "pd.Series[str]":
        """The cells of a field. They are blank if the table lacks it."""
        positions = field.columns(self.header)
        return self.column(positions[0]) if positions else pd.Series("", self.rows, dtype="str")

    def numeric(self, field: Field) -> int | None:
        """The position of a field that has numbers. Today's, in one currency, is preferred."""
        return next(iter(self.likeliest(field)), None)

    def likeliest(self, field: Field) -> list[int]:
        """The same, with any other positions whose headers fit just as well."""

        def drawbacks(position: int) -> list[int]:
            title = self.header[position]
            is_converted = said.BASE.search(title) or re.search(said.CURRENCY_MARK, title)
            return [
                bool(said.NOT_TODAYS.search(title)),
                field is said.MARKET_VALUE and bool(said.PERCENT.search(title)),
                bool(said.LOCAL.search(title)),
                field is said.MARKET_VALUE and self.mixes_currencies and not is_converted,
                field.rank(title),
            ]

        positions = [each for each in field.columns(self.header) if self._has_number(each).any()]
        if len(positions) < 2:
            return positions
        fewest = min(map(drawbacks, positions))
        return [each for each in positions if drawbacks(each) == fewest]

    @cached_property
    def currencies(self) -> "pd.Series[str]":
        """The column of currencies: by its header, or else one that has several codes."""
        keys = [words.key(title) for title in self.header]
        of_values = [i for i, key in enumerate(keys) if said.CURRENCY_OF_VALUE.fullmatch(key)]
        positions = of_values + said.CURRENCY.columns(self.header)
        if positions:
            return self.column(positions[0])
        for position in range(len(self.header)):
            texts = self.grid.take(self.rows, [position]).to_pylist()
            is_code = np.array([bool(re.fullmatch(said.CURRENCY_MARK, text)) for text in texts])
            if is_code.mean() <= 0.5:
                continue
            cells = self.column(position)
            names = [*said.TICKER.columns(self.header), *said.LABEL.columns(self.header)]
            if cells[is_code].nunique() > 1 and position not in [self.ticker_column, *names]:
                return cells.where(is_code, "")
        return self.under(said.CURRENCY)

    @property
    def mixes_currencies(self) -> bool:
        """Whether more than one currency is named."""
        return len(set(self.currencies) - set(said.NO_NAME)) > 1

    def numbers(self, field: Field) -> "pd.Series[float]":
        """The numbers of a field. Text is NaN, and so is all of a field that is not there."""
        position = self.numeric(field)
        return pd.Series(np.nan, self.rows) if position is None else self.parsed(position)

    def hints(self, field: Field) -> "pd.Series[float]":
        """The same for a field that is only consulted, whose faults are no reason to refuse."""
        try:
            return self.numbers(field)
        except InputError:
            return pd.Series(np.nan, self.rows)

    def parsed(self, position: int) -> "pd.Series[float]":
        """The numbers in a column. Text is NaN."""
        return self._parsed(position).copy()

    @cached_property
    def _parsed(self) -> Callable[[int], "pd.Series[float]"]:
        return cache(self._parse)

    def _parse(self, position: int) -> "pd.Series[float]":
        rows = self.rows[self._has_number(position)]
        if not len(rows):
            return pd.Series(np.nan, self.rows)
        numbers = parse_numbers(
            self.grid,
            rows,
            [position],
            decimal=self.decimal or self._decimal_of_money(position),
            place=lambda cell: f"Line {rows[cell] + 1}",
        )
        if np.isinf(numbers.values).any():
            raise InputError("An amount is infinite. Correct it.")
        return pd.Series(numbers.values[:, 0], rows).reindex(self.rows)

    def _decimal_of_money(self, position: int) -> str | None:
        """Money is not written with three decimals, so the comma in $120,000 marks thousands."""
        cells = self.column(position)[self.has_number(position)]
        title = self.header[position] if position < len(self.header) else ""
        has_sign = cells.str.contains(said.CURRENCY_MARK).any()
        is_money = has_sign or said.MARKET_VALUE.fits(title) or re.search(said.CURRENCY_MARK, title)
        marked = cells[cells.str.contains("[.,]")]
        if not is_money or said.PRICE.fits(title) or self.grid.separator is None:
            return None
        if not marked.str.contains(_THREE_AFTER_MARK).all():
            return None  # One of them shows the decimal mark.
        if marked.str.contains(",").all():
            return "."
        # Programs do write three decimals after a point, but not among semicolons or euro signs.
        is_european = self.grid.separator == ";" or cells.str.contains("€").any()
        return "," if is_european and not marked.str.contains(",").any() else None

    @cached_property
    def tickers(self) -> "pd.Series[str]":
        """Each row's ticker, or else its name or its number in a register."""
        tickers = self.column(self.ticker_column)
        for field in (said.NAME, said.LABEL, said.IDENTIFIER):
            if not field.columns(self.header):
                continue
            others = self.under(field)
            tickers = tickers.mask(tickers.isin(said.NO_NAME) & ~others.isin(said.NO_NAME), others)
        # The apostrophe keeps a spreadsheet from running a name as a formula.
        return tickers.str.replace(r"^'([-+=@])|^=\"(.*)\"$", r"\1\2", regex=True)
