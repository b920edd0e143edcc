"""Pick the tables of a file that hold its history."""

from dataclasses import replace

import numpy as np

from portdep.io.files import tables, words
from portdep.io.files.grid import Grid
from portdep.io.files.layout import Located, has_dates_across, locate
from portdep.io.files.mistaken import without_dates
from portdep.io.files.numbers import matches
from portdep.io.files.options import Options
from portdep.io.files.tables import Table
from portdep.io.files.year_rows import by_month

FEWEST_ROWS = 3  # A table with fewer dates, beside a longer one, only states a period.
_MOST_OVERLAP = 0.25  # The pages of one table share fewer of their dates than this.


def _is_titled(table: Table) -> bool:
    return bool(table.whole.filled[table.start : table.header_row].any())


def _without_page_breaks(split: list[Table]) -> list[Table]:
    """Files that were joined end to end repeat their header, with no title above it."""
    joined = split[:1]
    for table in split[1:]:
        if table.header == joined[-1].header and not _is_titled(table):
            joined[-1] = replace(joined[-1], stop=table.stop)
        else:
            joined.append(table)
    return joined


def _split(grid: Grid) -> list[Table]:
    """The tables. Most files are a header over rows that start with a digit, and need no search."""
    below_header = np.flatnonzero(grid.filled)[1:]
    if matches(grid.take(below_header, [0]), r"^\d").all():
        return [Table(grid, 0, 0, len(grid))]
    return _without_page_breaks(tables.split(grid))


def _dated_tables(grid: Grid) -> list[Located]:
    """The tables that have dates. Those without any count as the titles of the next."""
    found: list[Located] = []
    for table in _split(grid):
        located = locate(table, top=found[-1].table.stop if found else 0)
        if located is not None:
            found.append(located)
    return [each for each in found if len(each.rows) >= FEWEST_ROWS] or found


def _has_prices(table: Located) -> bool:
    return any(words.find(header, words.QUOTE) is not None for header in table.headers)


def _are_pages(alike: list[Located]) -> bool:
    """Whether tables with one header follow each other, each over new dates."""
    if any(table.date_pattern != alike[0].date_pattern for table in alike):
        return False
    dates = [table.column(table.date_column).unique() for table in alike]
    n_distinct = len(set().union(*dates))
    n_repeated = sum(map(len, dates)) - n_distinct
    return n_repeated <= _MOST_OVERLAP * n_distinct / len(dates)


def _are_assets(alike: list[Located]) -> bool:
    """Whether tables with one header are an asset each, named in its title."""
    titles = {each.table.title for each in alike if _is_titled(each.table)}
    has_tickers = words.find(alike[0].table.header, words.SERIES_NAME) is not None
    return len(titles) == len(alike) and _has_prices(alike[0]) and not has_tickers


def _chosen(dated: list[Located], options: Options) -> list[Located]:
    choices = [each.table for each in dated]
    if options.table is not None:
        wanted = tables.choose(choices, options.table)
        return [each for each in dated if each.table is wanted]
    # Prices can be followed by their dividends, or by a summary.
    likely = [each for each in dated if _has_prices(each)] or dated
    first = likely[0]
    if len(likely) == 1:
        return likely
    if any(each.headers[:1] != first.headers[:1] for each in likely):
        raise tables.which_table(choices)
    if len(likely) == len(dated) and _are_pages(likely):
        whole = locate(replace(first.table, stop=likely[-1].table.stop), top=0)
        return [whole or first]
    # Otherwise they are views of the same assets, as in Kenneth French's files. The main one leads.
    return likely if _are_assets(likely) else [first]


def series_tables(grid: Grid, options: Options) -> tuple[list[Located], str]:
    """The table to read, or several that are one asset each, and a list of all if any is left."""
    dated = _dated_tables(grid)
    if not dated and has_dates_across(grid):
        dated = _dated_tables(grid.transposed())
    if not dated:
        raise without_dates(grid)
    monthly = by_month(dated[0]) if len(dated) == 1 else None
    if monthly is not None:
        dated = _dated_tables(monthly) or dated
    chosen = _chosen(dated, options).copy()
    last = chosen[-1]
    below = last.table.stop + np.flatnonzero(last.table.whole.filled[last.table.stop :])
    if len(below):
        further = f"the further tables from line {below[0] + 1}"
        chosen[-1] = replace(last, skipped=[*last.skipped, further])
    read = range(chosen[0].table.start, last.table.stop)
    if options.table is not None or all(each.table.start in read for each in dated):
        return chosen, ""
    return chosen, tables.listed([each.table for each in dated])
