"""The amounts in a file of holdings, and whether they are weights or market values."""

import re
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from portdep._core.errors import InputError
from portdep._core.text import listing
from portdep.data.capital import (
    MOST_AS_FRACTIONS,
    MOST_AS_PERCENT,
    MOST_NET,
    capital_of_numbers,
    is_cash,
)
from portdep.io.files import holding_words as said
from portdep.io.files import words
from portdep.io.files.currencies import check_one_currency
from portdep.io.files.named_rows import LONGEST_QUOTED, NamedRows
from portdep.io.files.options import option
from portdep.io.files.position_rows import NEAR, counts_shares, position_rows
from portdep.io.files.statements import Sought, which_tables
from portdep.io.files.totals import agrees, stated_capital, total_rows, unnamed_holdings

MARKET_VALUES = "market values"
UNITS = {"fractions": 1, "percent": 100, "basis points": 10_000}
_LEAST_OF_ACCOUNT = 0.8  # An account's weights can leave out its cash.
_SAME_SHARE = 1e-3  # Rounding can part two columns of the same weights by this much.
_AMOUNTS = (said.WEIGHT, said.MARKET_VALUE, said.LESSER_WEIGHT, said.QUANTITY)
_UNNAMED = "Unnamed"
_OWN_BOOK = ("current", "equal")  # The first column of the allocations that portdep writes.


def _allocation(table: NamedRows) -> int | None:
    """In a table of allocations, which each add up to 1, the book as it is."""
    if len(table.header) < 3 or table.header[0] != "asset":
        return None
    return 1 if table.header[1] in _OWN_BOOK else None


def _amount_column(table: NamedRows) -> int | None:
    positions = (table.numeric(field) for field in _AMOUNTS)
    return next((each for each in positions if each is not None), _allocation(table))


AMOUNTS = Sought("a weight or market value", _AMOUNTS, _amount_column)


class Positions(NamedTuple):
    """The rows that are held, with signed amounts; their form; any stated capital; and notes."""

    rows: pd.DataFrame
    form: str
    capital: float | None
    notes: list[str]


def _completed(rows: pd.DataFrame) -> "pd.Series[float]":
    """Market values, from quantities and prices where the file gives none."""
    # Prices in pence, in another currency or per 100 of face value do not give the other values.
    misfits = (rows["worth"] / rows["amount"]).abs().sub(1).abs()
    if misfits.median() > NEAR or rows["listed_currency"].replace("", None).nunique() > 1:
        return rows["amount"]
    is_odd_cash = rows["ticker"].map(is_cash) & (rows["worth"] != rows["quantity"])
    return rows["amount"].fillna(rows["worth"].mask(is_odd_cash))


def _check_complete(missing: pd.DataFrame, is_money: bool) -> None:
    """Refuse an open position with no amount. Titles, footers and closed positions have none."""
    sizes = missing["quantity"].fillna(missing["value"])
    for row, name in zip(missing.index.tolist(), missing["ticker"], strict=True):
        if said.is_total(name) or name in said.NO_NAME or sizes[row] == 0:
            continue
        is_held = pd.notna(sizes[row])
        if is_money:
            is_symbol = words.is_ticker(name) and not is_cash(name)
            is_title = missing["is_alone"][row] and bool(re.search(r"\d{5}", name))  # An account.
            is_held |= missing["is_marked_missing"][row] or (is_symbol and not is_title)
        elif is_cash(name):
            continue  # What the weights leave over is cash anyway.
        if is_held:
            what = "market value" if is_money else "weight"
            raise InputError(
                f"Line {row + 1}: {name[:LONGEST_QUOTED]} has no {what}. "
                "Fill it in, or remove the line if it is not held."
            )


def _signed(rows: pd.DataFrame) -> "pd.Series[float]":
    """Make shorts and debts negative. Some files give a short's sign to its quantity alone."""
    is_owed = rows["ticker"].map(lambda name: bool(said.DEBT.search(name))).astype(bool)
    is_owed |= rows["side"].isin(["short", "s", "sell"])
    if (rows["amount"][rows["quantity"].notna()] >= 0).all():
        is_owed |= rows["quantity"] < 0
    return rows["amount"].mask(is_owed, -rows["amount"].abs())


def _written(table: NamedRows) -> "pd.Series[str]":
    """The amounts as text."""
    return table.column(table.value_column)[table.has_number(table.value_column)]


def _stated_form(table: NamedRows) -> str | None:
    """What the header, or the way that the cells are shown, says that the amounts are."""
    written = _written(table)
    if counts_shares(table):
        return MARKET_VALUES
    if written.str.contains("%").any():
        return "percent"
    shown = table.grid.shown_as_percent()
    if any((row, table.value_column) in shown for row in written.index):
        return "fractions"
    if said.BASIS_POINTS.search(table.title):
        return "basis points"
    if said.PERCENT.search(table.title):
        return "percent"
    has_currency = pd.Series([table.title, *written]).str.contains(said.CURRENCY_MARK).any()
    is_weight = said.WEIGHT.fits(table.title) and not written.str.contains(said.CURRENCY_MARK).any()
    if said.MARKET_VALUE.fits(table.title) or (has_currency and not is_weight):
        return MARKET_VALUES
    return None


def _form_by_values(held: pd.DataFrame, totals: pd.DataFrame) -> str | None:
    """The form in which the weights are the market values' shares of their total, if any is."""
    if np.allclose(held["amount"].abs(), held["worth"].abs(), rtol=NEAR, atol=0):
        return MARKET_VALUES
    values = held["value"]
    if values.isna().any() or not values.any():
        return None
    for capital in [*totals["value"].dropna().iloc[::-1], values.sum()]:
        unit = held["amount"].abs().sum() * capital / values.abs().sum()
        for form, size in UNITS.items():
            if abs(unit / size - 1) < NEAR:
                return form
    return None


def _form(table: NamedRows, held: pd.DataFrame, totals: pd.DataFrame) -> str:
    """What the amounts are. Stated weights keep their cash or leverage."""
    amounts = held["amount"]
    gross = amounts.abs().sum()
    if not gross:
        raise InputError("All of its weights are zero.")
    stated = _stated_form(table)
    has_signs = _written(table).str.contains("%").any()
    if stated == "percent" and not has_signs and agrees(amounts.sum(), 1):
        return "fractions"  # A spreadsheet stores 100% as 1.
    form = stated or _form_by_values(held, totals)
    if form:
        return form
    is_weight = said.WEIGHT.fits(table.title) or said.LESSER_WEIGHT.fits(table.title)
    are_values = not is_weight and capital_of_numbers(amounts).value not in (1, 100)
    if are_values or gross > MOST_AS_PERCENT:
        return MARKET_VALUES
    is_percent = gross > MOST_AS_FRACTIONS or abs(amounts.sum()) > MOST_NET + NEAR
    return "percent" if is_percent else "fractions"


def _are_of_several_accounts(held: pd.DataFrame, weights: "pd.Series[float]") -> bool:
    """Whether these fractions are each of their own account, and not of the whole."""
    if weights.sum() < 2 * _LEAST_OF_ACCOUNT and held["value"].isna().all():
        return False  # They are too little for two accounts, and no values could show otherwise.
    accounts = held["account"].replace("", None).ffill()
    for division in (held["table"], accounts):
        sums = held[["value"]].assign(weight=weights).abs().groupby(division).sum(min_count=1)
        capitals = (sums["value"] / sums["weight"])[sums["weight"] > NEAR]
        if capitals.max() > (1 + NEAR) * capitals.min():
            return True
    sections = (held.index.to_series().diff() > 1).cumsum()  # Titles, totals or gaps part them.
    divisions: list[pd.Series[Any]] = [held["table"], sections, accounts]
    # With nothing between accounts, only a repeated ticker or the values tell them from leverage.
    capitals = (held["value"] / weights).abs()
    if held["ticker"].duplicated().any() or capitals.max() > (1 + NEAR) * capitals.min():
        running = weights.cumsum()
        ends_account = np.isclose(running, running.round(), atol=1e-3) & (running > NEAR)
        wholes_before = running.round().where(ends_account).ffill().shift().fillna(0)
        divisions.append(wholes_before.clip(upper=round(weights.sum()) - 1))
    for division in divisions:
        totals = weights.groupby(division).sum()
        if len(totals) > 1 and totals.between(_LEAST_OF_ACCOUNT, 1 + NEAR).all():
            return True
    return False


def _by_value(tables: list[NamedRows], problem: str) -> list[NamedRows]:
    """The same tables, to be read by their market values."""
    valued = []
    for table in tables:
        position = table.numeric(said.MARKET_VALUE)
        if position is None and table.numeric(said.PRICE) is not None:
            position = table.numeric(said.QUANTITY)
        if position is not None:
            valued.append(replace(table, value_column=position, is_named=False))
    if len(valued) == len(tables) and all(_stated_form(each) == MARKET_VALUES for each in valued):
        return valued
    problem += " Add market values, or give weights of the whole."
    raise which_tables(tables, problem) if len(tables) > 1 else InputError(problem)


def _check_not_a_quantity(table: NamedRows) -> None:
    """Some files count units under "amount", and some money."""
    is_priced = table.numeric(said.PRICE) is not None and table.numeric(said.QUANTITY) is None
    has_signs = _written(table).str.contains(said.CURRENCY_MARK).any()
    if table.title.lower() == "amount" and is_priced and not (table.is_named or has_signs):
        raise InputError(
            f"{table.title!r} beside a price could be a quantity or money. If it is a quantity, "
            f"call it that. If it is money: {option('column', table.title)}"
        )


def _check_no_rival(table: NamedRows) -> None:
    """Refuse amounts in several columns, as for two dates or accounts, that give other weights."""
    if table.is_named:
        return
    for field in (said.WEIGHT, said.MARKET_VALUE):
        positions = table.likeliest(field)
        if len(positions) < 2 or table.value_column not in positions:
            continue
        amounts = pd.concat(map(table.parsed, positions), axis=1).fillna(0)
        shares = (amounts / amounts.abs().sum()).dropna(axis=1)
        if (shares.max(axis=1) - shares.min(axis=1)).max() > _SAME_SHARE:
            titles = [f"{table.header[each]!r} (column {each + 1})" for each in positions]
            raise InputError(
                f"It has amounts under {listing(titles)}. If they are parts of one book, put them "
                f"in one column. Otherwise choose one. {option('column')}"
            )


def _other_allocations(table: NamedRows) -> list[str]:
    if table.is_named or _allocation(table) != table.value_column:
        return []
    others = listing(table.header[table.value_column + 1 :])
    return [f"It has {others} too. To read one of those: {option('column')}"]


def _totals(rows: pd.DataFrame) -> list[int]:
    """The totals of each table, and then any of all the tables."""

    def among(part: pd.DataFrame) -> list[int]:
        return total_rows(part["ticker"], part["amount"], part["quantity"].notna())

    found = [row for _, part in rows.groupby("table") for row in among(part)]
    if rows["table"].nunique() > 1 and len(found) < len(rows):
        found += among(rows.drop(found))
    return found


def positions_of(tables: list[NamedRows]) -> Positions:
    """The rows that are holdings, in all the tables, and what kind of amounts they have."""
    forms = {_stated_form(table) for table in tables}
    if len(forms) > 1:
        return positions_of(_by_value(tables, "Its tables give amounts in different ways."))
    for table in tables:
        _check_not_a_quantity(table)
        _check_no_rival(table)
    rows = pd.concat(map(position_rows, tables))
    if forms == {MARKET_VALUES}:
        rows["amount"] = _completed(rows) * rows["rate"]
    rows["amount"] = _signed(rows)
    is_unnamed = rows["ticker"].isin(said.NO_NAME)
    counted = rows[~is_unnamed].dropna(subset="amount")
    if counted.empty:
        raise InputError(f"No row has both a ticker and an amount. {option('ticker_column')}")
    sums = _totals(counted)
    held = counted.drop(sums)
    unnamed = unnamed_holdings(rows["amount"][is_unnamed].dropna(), held["amount"])
    held = pd.concat([held, rows.loc[unnamed].assign(ticker=_UNNAMED)]).sort_index()
    totals = rows.drop(held.index)
    form = _form(tables[0], held, totals[totals["ticker"].map(said.is_total).astype(bool)])
    if form != MARKET_VALUES and _are_of_several_accounts(held, held["amount"] / UNITS[form]):
        problem = "Its weights add up to 100% in each of several accounts, of unknown size."
        return positions_of(_by_value(tables, problem))
    _check_complete(rows[rows["amount"].isna()], form == MARKET_VALUES)
    if form != MARKET_VALUES:
        return Positions(held, form, None, _other_allocations(tables[0]))
    notes = check_one_currency(held[held["amount"] != 0], tables[0])
    return Positions(held, form, stated_capital(counted.loc[sorted(sums)], held), notes)
