"""Choose the columns that hold the series, and name them."""

from collections import Counter
from dataclasses import dataclass, replace

from portdep._core.errors import InputError
from portdep._core.text import listing
from portdep.io.files import words
from portdep.io.files.blocks import blocks_of
from portdep.io.files.contents import (
    data_columns,
    holds_text,
    supplied_header,
    wordy_columns,
)
from portdep.io.files.dates import without_time
from portdep.io.files.fields import (
    are_one_asset,
    assets_and_fields,
    chosen_field,
    has_values,
    position_of,
)
from portdep.io.files.layout import LEADING_COLUMNS, Located
from portdep.io.files.mistaken import check_not_holdings
from portdep.io.files.options import Options, option
from portdep.io.files.sources import NotHereError
from portdep.io.files.stamps import MOST_REPEATED, without_count

_MOST_MONTH_COLUMNS = 14  # Twelve months, and a couple of totals.


@dataclass(frozen=True)
class Columns:
    """The columns to read.

    Attributes
    ----------
    layout : str
        A key of `LAYOUTS`.
    names : list of str
        The asset in each. In a long table they are in `ticker_column` instead.
    field : str
        The header that says what the values are, such as "Adj Close", if there is one.
    ignored : tuple of str
        The columns or assets that were passed over, such as remarks or a failed request.
    dated_by : tuple of int
        The date column of each, if they have their own.
    """

    layout: str
    positions: list[int]
    names: list[str]
    field: str = ""
    ticker_column: int | None = None
    ignored: tuple[str, ...] = ()
    dated_by: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        repeated = [name for name, n in Counter(self.names).items() if n > 1]
        if repeated:
            raise InputError(
                f"Duplicate asset names: {listing(repeated)}. Give each column a name of its own."
            )


def _ticker_column(table: Located, titles: dict[int, str], options: Options) -> int | None:
    """The column that names each row's asset, if the table is long."""
    if options.ticker_column is not None:
        position = position_of(titles, options.ticker_column)
        if position is None:
            raise InputError(
                f"It has no column {options.ticker_column!r}, only "
                f"{listing(titles.values(), 12)}. {option('ticker_column')}"
            )
        return position
    if options.layout in ("wide", "single"):
        return None
    if options.column is not None:
        values = position_of(titles, options.column)
        titles = {position: title for position, title in titles.items() if position != values}
    dates, _ = table.date_cells()
    repeats = dates.duplicated().mean()
    is_long = options.layout == "long" or repeats > MOST_REPEATED
    place = words.find(list(titles.values()), words.SERIES_NAME)
    if place is not None:
        position = list(titles)[place]
        # "Stock" or "Fund" can also be the name of an asset in a wide table.
        if is_long or holds_text(table, position):
            return position
        is_sure = words.key(titles[position]) in words.SURELY_TICKER
        if is_sure and table.column(position).nunique() == 1:
            return position
    # Assets that are stamped at different hours repeat their days, though not their stamps.
    days = without_time(dates)
    if is_long or days.duplicated().mean() > MOST_REPEATED:
        texts = [place for place in list(titles)[:LEADING_COLUMNS] if holds_text(table, place)]
        # A currency or a sector tells fewer rows apart than the ticker does.
        repeated = {place: (days + table.column(place)).duplicated().mean() for place in texts}
        best = min(repeated, key=repeated.__getitem__, default=None)
        if best is not None and (is_long or repeated[best] <= MOST_REPEATED):
            return best
    if options.layout == "long":
        raise InputError(f"A long table needs a column of tickers. {option('ticker_column')}")
    return None


def _headers_over(table: Located, positions: list[int], options: Options) -> list[list[str]]:
    """The header rows of some columns, nearest first. Unless a column is named, none is blank."""
    if not table.headers:
        return [supplied_header(table, positions, options)]
    headers = [[row[position] for position in positions] for row in table.headers]
    if not all(headers[0]) and all(headers[-1]):  # The nearer row holds units, for some columns.
        return headers[1:]
    return headers


def _check_named(titles: dict[int, str]) -> None:
    for position, title in titles.items():
        if not title:
            raise InputError(
                f"Column {position + 1} has values but no name. Name it, or check whether the "
                "separator also stands inside numbers."
            )


def _value_columns(titles: dict[int, str], options: Options) -> list[int]:
    """The column that was asked for, or else those with the best field."""
    if options.column is not None:
        position = position_of(titles, options.column)
        if position is not None:
            return [position]
    field = chosen_field(list(titles.values()), options.column)
    return [position for position, title in titles.items() if title == field]


def _long(table: Located, titles: dict[int, str], ticker: int, options: Options) -> Columns:
    others = {position: title for position, title in titles.items() if position != ticker}
    if options.column is None:
        dates, _ = table.date_cells()
        check_not_holdings(list(others.values()), without_time(dates), table.column(ticker))
        if len(others) <= LEADING_COLUMNS:
            others = {key: title for key, title in others.items() if not holds_text(table, key)}
    if not others:
        raise NotHereError("It has dates but no values.")
    position = _value_columns(others, options)[0]
    return Columns("long", [position], [], titles[position], ticker)


def _wide_by_field(positions: list[int], pairs: list[tuple[str, str]], options: Options) -> Columns:
    """One field of each asset, where each has several."""
    wanted = chosen_field([field for _, field in pairs], options.column)
    chosen = {}
    for position, (asset, field) in zip(positions, pairs, strict=True):
        if field == wanted:
            chosen[position] = asset
    lacking = {asset for asset, _ in pairs if asset} - set(chosen.values())
    if lacking and options.column is None:
        raise InputError(
            f"There is no {wanted!r} for {listing(sorted(lacking))}. {option('column')}"
        )
    return Columns(
        "wide", list(chosen), list(chosen.values()), wanted, ignored=tuple(sorted(lacking))
    )


def _single(titles: dict[int, str], name: str, options: Options) -> Columns:
    position, *rivals = _value_columns(titles, options)
    if rivals:
        raise InputError(
            f"Columns {position + 1} and {rivals[0] + 1} are both {titles[position]!r}. "
            f"Choose one by its number. {option('column')}"
        )
    return Columns("single", [position], [name], titles[position])


def _wide(positions: list[int], headers: list[list[str]]) -> Columns:
    starts = {words.key(header)[:3] for header in headers[0]}
    if {"jan", "feb", "nov"} <= starts and len(positions) <= _MOST_MONTH_COLUMNS:
        raise InputError("It has a row per year and a column per month. Give it a row per month.")
    # The upper row names the assets if it can, because the nearer one may hold units.
    upper = headers[-1]
    titles = upper if all(upper) and len(set(upper)) == len(upper) else headers[0]
    names = dict(zip(positions, titles, strict=True))
    _check_named(names)
    volumes = [position for position in names if words.key(names[position]) in words.VOLUME]
    ignored = [names.pop(position) for position in volumes if len(names) > 1]
    return Columns("wide", list(names), list(names.values()), ignored=tuple(ignored))


def _with_own_dates(table: Located, positions: list[int], name: str, options: Options) -> Columns:
    """The columns of a table in which each date column belongs to the columns beside it."""
    blocks = blocks_of(table, positions)
    positions = list(blocks)
    lower = [table.headers[0][position] for position in positions]
    fields = [without_count(title) for title in lower]
    if all(lower) and len(set(lower)) == len(lower) and not has_values(fields, options.column):
        pairs = assets_and_fields([lower], options.column)
        columns = _wide_by_field(positions, pairs, options) if pairs else _wide(positions, [lower])
    else:
        assets = [title or f"{name} {number + 1}" for number, title in blocks.values()]
        if len(set(assets)) == len(assets) and options.column is None:
            columns = Columns("wide", positions, assets, fields[0])
        else:
            kept = fields if has_values(fields, options.column) else lower
            columns = _wide_by_field(positions, list(zip(assets, kept, strict=True)), options)
    dated_by = [table.date_columns[blocks[position][0]] for position in columns.positions]
    return replace(columns, dated_by=tuple(dated_by))


def _of_numbers(table: Located, positions: list[int], name: str, options: Options) -> Columns:
    """The columns of a table that has no column of tickers."""
    if len(table.date_columns) > 1:
        return _with_own_dates(table, positions, name, options)
    if not table.headers and len(positions) == 1:
        return Columns("single", positions, [name])
    headers = _headers_over(table, positions, options)
    titles = dict(zip(positions, headers[0], strict=True))
    if options.layout == "single":
        return _single(titles, name, options)
    pairs = assets_and_fields(headers, options.column)
    if pairs:
        return _wide_by_field(positions, pairs, options)
    if options.layout is None and (options.column or are_one_asset(headers[0])):
        if options.column and position_of(titles, options.column) is None:
            titles = dict(zip(positions, headers[-1], strict=True))
        return _single(titles, name, options)
    if not table.headers:
        raise InputError(
            f"It has no header above line {table.rows[0] + 1}. Add a row that names the columns, "
            f"or give the number of the one to read. {option('column')}"
        )
    return _wide(positions, headers)


def choose_columns(table: Located, name: str, options: Options) -> Columns:
    """Work out the layout. An asset that the file does not name is called `name`."""
    positions = data_columns(table)
    titles = dict(zip(positions, _headers_over(table, positions, options)[0], strict=True))
    # A separator inside a number pushes the rest of its row past the header.
    overflows = not titles[positions[-1]] and not holds_text(table, positions[-1])
    if overflows and options.column is None and len(table.date_columns) == 1:
        _check_named(titles)
    ticker = _ticker_column(table, titles, options) if len(table.date_columns) == 1 else None
    if ticker is not None:
        return _long(table, titles, ticker, options)

    wordy = wordy_columns(table, positions)
    numeric = [position for position in positions if position not in wordy]
    if not numeric:
        raise NotHereError("It has dates and words, but no numbers.")
    columns = _of_numbers(table, numeric, name, options)
    if columns.layout == "single":
        return columns
    ignored = [f"{titles[position]} (column {position + 1})".strip() for position in wordy]
    return replace(columns, ignored=(*ignored, *columns.ignored))
