"""The rows of one table of positions, under the same column names whatever the file called them."""

import re

import numpy as np
import pandas as pd

from portdep._core.errors import InputError
from portdep.data.capital import is_cash
from portdep.io.files import holding_words as said
from portdep.io.files.currencies import currencies_of
from portdep.io.files.dates import SPELLED
from portdep.io.files.named_rows import LONGEST_QUOTED, NamedRows
from portdep.io.files.numbers import matches
from portdep.io.files.options import option

NEAR = 0.05  # Figures that should agree differ by up to this, through rounding or a stale price.
_PLAIN_TICKER = r"[A-Z]{1,6}([. /-][A-Z]{1,2})?"
_OPTION_SYMBOL = r"\d{6} ?[CP]\d|\d.* (?:Call|Put|CALL|PUT|C|P)$|^(?:CALL|PUT) "
_OPTION_KIND = r"(?i)^(?:opt|call|put|warrant)s?$|\boptions?\b"
_BOND_KIND = r"(?i)\b(?:bonds?|fixed income|treasury)\b"


def _check_aligned(table: NamedRows) -> None:
    """Refuse a row that an unquoted separator, as in $120,000, has pushed past its header."""
    width = len(table.header)
    if table.grid.separator is None or not width:
        return
    is_pushed = table.has_number(width) & table.has_number(table.value_column)
    if is_pushed.any():
        row = int(table.rows[is_pushed][0])
        raise InputError(
            f"Line {row + 1} has more cells than the header. If a number or a name in it has a "
            f"{table.grid.separator!r}, put that in quotes."
        )


def _check_no_text(table: NamedRows, tickers: "pd.Series[str]") -> None:
    """Refuse a full row with text for an amount. A footer has few cells."""
    has_number = table.has_number(table.value_column)
    is_holding = (tickers != "") & ~tickers.map(said.is_total).astype(bool)
    is_full = table.grid.filled[table.rows] > max(len(table.header) / 2, 1)
    if not (is_holding & has_number).any():
        raise InputError(
            f"No row has both a ticker and a number. {option('ticker_column')} {option('column')}"
        )
    is_text = is_holding & is_full & ~has_number & ~table.has_gap(table.value_column)
    if is_text.any():
        row = int(table.rows[is_text][0])
        cell = table.column(table.value_column)[row][:LONGEST_QUOTED]
        raise InputError(f"Line {row + 1}: {cell!r} is text, not a number. Correct it.")


def _is_detail(table: NamedRows, tickers: "pd.Series[str]") -> "pd.Series[bool]":
    """The lots under a row that sums them. They are marked so, or named by their dates."""
    for position in range(len(table.header)):
        cells = table.column(position).str.lower()
        if (cells == "summary").any():
            return cells == "lot"
    is_date = matches(table.grid.take(table.rows, [table.ticker_column]), SPELLED)
    is_dated = tickers.str.contains(r"\d[-/.]\w+[-/.]\d") & is_date
    if not is_dated.any():
        return is_dated
    return is_dated | (tickers.isin(said.NO_NAME) & table.hints(said.QUANTITY).notna())


def _contracts(table: NamedRows, tickers: "pd.Series[str]") -> "pd.Series[str]":
    """For each row "option" or "bond" if it is one, and else a blank."""
    kinds = table.under(said.KIND)
    is_plain = tickers.str.fullmatch(_PLAIN_TICKER)
    is_option = table.hints(said.STRIKE).gt(0) | kinds.str.contains(_OPTION_KIND)
    is_option |= tickers.str.contains(_OPTION_SYMBOL)
    # A fund of bonds has a plain ticker and no maturity.
    is_bond = table.under(said.MATURITY).str.contains(r"\d")
    is_bond |= kinds.str.contains(_BOND_KIND) & ~is_plain
    contracts = pd.Series("", table.rows, dtype="str")
    return contracts.mask(is_bond, "bond").mask(is_option, "option")


def _sides(table: NamedRows) -> "pd.Series[str]":
    sides = table.under(said.SIDE).str.lower()
    for position in said.MAYBE_SIDE.columns(table.header):
        sides = sides.mask(table.column(position).str.lower() == "short", "short")
    return sides


def _under_shorts(table: NamedRows, amounts: "pd.Series[float]") -> list[int]:
    """The rows under a heading such as "Short positions", if none of them has a minus sign."""
    is_short = bool(said.SHORTS.fullmatch(table.table.caption))
    is_doubtful = False  # Another heading may start a part of the shorts, or what follows them.
    rows: list[int] = []
    doubtful: list[int] = []
    for row, name, amount in zip(table.rows.tolist(), table.tickers, amounts, strict=True):
        if table.grid.filled[row] == 1:
            heading = "".join(table.grid.row(row))
            is_doubtful = not said.SHORTS.fullmatch(heading)
            is_short = not is_doubtful or (is_short and not said.LONGS.fullmatch(heading))
        elif said.is_total(name):
            is_short = is_short and is_doubtful and "short" not in name.lower()
        elif is_short and not (np.isnan(amount) or is_cash(name)):
            (doubtful if is_doubtful else rows).append(row)
    if (amounts[rows + doubtful] < 0).any():
        return []
    if doubtful:
        raise InputError(f"Line {doubtful[0] + 1} may be short. Give the shorts a minus sign.")
    return rows


def _worth(
    table: NamedRows, tickers: "pd.Series[str]", contracts: "pd.Series[str]"
) -> "pd.Series[float]":
    """Quantity times price, for the open positions that are priced by the unit."""
    read = table.numbers if counts_shares(table) else table.hints
    quantities = table.parsed(table.value_column) if counts_shares(table) else read(said.QUANTITY)
    prices = read(said.PRICE)
    prices = prices.mask(prices.isna() & tickers.map(is_cash), 1)
    # Options are priced per share and bonds per 100 of face value, so they need a multiplier.
    multipliers = read(said.MULTIPLIER)
    multipliers = multipliers.mask(multipliers.isna() & (contracts == ""), 1)
    return quantities.replace(0, np.nan) * prices * multipliers


def counts_shares(table: NamedRows) -> bool:
    """Whether the amounts are quantities. A "position" that has no price beside it is money."""
    is_priced = table.numeric(said.PRICE) is not None
    is_money = table.is_named and not is_priced and table.title.lower().startswith("pos")
    is_money |= bool(re.search(f"%|{said.CURRENCY_MARK}", table.title))
    return said.QUANTITY.fits(table.title) and not is_money


def _amounts(table: NamedRows, worth: "pd.Series[float]") -> "pd.Series[float]":
    if not counts_shares(table):
        return table.parsed(table.value_column)
    if table.numeric(said.PRICE) is None:
        raise InputError(
            "It has quantities, but no price, weight or market value. Add one of those, or name "
            f"the column that holds it. {option('column')}"
        )
    return worth


def position_rows(table: NamedRows) -> pd.DataFrame:
    """A frame by the file's rows. `amount` is NaN where the column of values has no number."""
    _check_aligned(table)
    tickers = table.tickers
    _check_no_text(table, tickers)
    contracts = _contracts(table, tickers)
    worth = _worth(table, tickers, contracts)
    # An option or a bond that is listed under its issuer's ticker is not the stock.
    is_disguised = (contracts != "") & tickers.str.fullmatch(_PLAIN_TICKER)
    amounts = _amounts(table, worth)
    cells = table.column(table.value_column)
    rows = pd.DataFrame(
        {
            "table": table.table.header_row,
            "ticker": tickers.mask(is_disguised, tickers + " " + contracts),
            "amount": amounts,
            "is_marked_missing": table.has_gap(table.value_column) & (cells != ""),
            "is_alone": table.grid.filled[table.rows] == 1,
            "listed_currency": table.currencies,
            "worth": worth,
            "quantity": table.hints(said.QUANTITY),
            "value": table.hints(said.MARKET_VALUE),
            "side": _sides(table),
            "account": table.under(said.ACCOUNT),
            "sector": table.under(said.SECTOR),
        }
    )
    rows.loc[_under_shorts(table, amounts), "side"] = "short"
    rows = rows.join(currencies_of(table, tickers, amounts, worth))
    unnamed = table.rows[tickers.isin(said.NO_NAME)].tolist()
    totals = [row for row in unnamed if any(map(said.is_total, table.grid.row(row)))]
    return rows[~_is_detail(table, tickers) & ~rows.index.isin(totals)]
