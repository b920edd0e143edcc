"""Prices and returns from one file or many."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from itertools import combinations, product
from typing import Unpack

import pandas as pd

from portdep._core.errors import InputError
from portdep._core.parallel import checkpoint
from portdep._core.text import count, day, listing
from portdep.data.checks import as_table
from portdep.data.frequency import frequency_of, usual_step
from portdep.data.history import History
from portdep.data.notes import with_notes
from portdep.io.files.mistaken import check_several_dates
from portdep.io.files.options import Options, Overrides, option
from portdep.io.files.series import FileContents, read_series
from portdep.io.files.sources import File, Files, expand, name_of, stem_of

_Read = list[tuple[File, FileContents]]
_Labelled = list[tuple[str, pd.DataFrame]]

# Files that are parts of one asset's history share fewer of their dates than this.
_MOST_OVERLAP = 0.25
_FEWEST_FOR_FREQUENCY = 4  # Rows. With fewer, one holiday could decide it.


def _notes(files: _Read) -> list[str]:
    """A line for the files that were read in the same way, and one for each file's skipped rows."""
    alike = defaultdict(list)
    for source, contents in files:
        alike[contents.how].append((name_of(source), contents.table))
    notes = []
    for how, group in alike.items():
        names = listing([name for name, _ in group], most=3)
        assets = {asset for _, table in group for asset in table.columns}
        first = day(min(table.index[0] for _, table in group))
        last = day(max(table.index[-1] for _, table in group))
        notes.append(f"Read {names}: {how}; {count(len(assets), 'asset')}, {first} to {last}.")
    for source, contents in files:
        if contents.skipped:
            notes.append(f"Skipped in {name_of(source)}: {listing(contents.skipped)}.")
        if contents.tables:
            notes.append(
                f"The tables in {name_of(source)} are {contents.tables}. "
                f"To read another: {option('table')}"
            )
    return notes


def _share_a_field(tables: list[pd.DataFrame]) -> bool:
    """Whether all have one same header over the same dates, which then cannot name an asset."""
    headers = {header for table in tables for header in table.columns}
    if len(headers) > 1:
        return False
    dates = tables[0].index.append([table.index for table in tables[1:]])
    return bool(dates.duplicated().mean() > _MOST_OVERLAP)


def _named_tables(files: _Read) -> _Labelled:
    """Each file's name and table. A header that all of them share gives way to their names."""
    tables = [contents.table for _, contents in files]
    if len(tables) > 1 and _share_a_field(tables):
        tables = [contents.table.set_axis([stem_of(source)], axis=1) for source, contents in files]
    return [(name_of(source), table) for (source, _), table in zip(files, tables, strict=True)]


def _check_one_frequency(tables: _Labelled) -> None:
    """Month ends that are no trading days would enter an asset's daily prices as flat days."""
    by_frequency = defaultdict(list)
    for label, table in tables:
        if isinstance(table.index, pd.DatetimeIndex) and len(table) >= _FEWEST_FOR_FREQUENCY:
            by_frequency[frequency_of(usual_step(table.index)).name].append((label, table))
    for (kind, some), (other_kind, others) in combinations(by_frequency.items(), 2):
        for (label, table), (other_label, other) in product(some, others):
            shared = table.columns.intersection(other.columns)
            overlap = table.index[0] < other.index[-1] and other.index[0] < table.index[-1]
            if len(shared) and overlap:
                raise InputError(
                    f"{shared[0]} is {kind} in {label} and {other_kind} in {other_label}, over "
                    "the same dates. Drop one."
                )


def _joined(tables: _Labelled) -> pd.DataFrame | None:
    """The tables side by side. An asset may come in several, if they agree where they meet."""
    if len(tables) < 2:
        return tables[0][1] if tables else None
    joined = pd.concat([table for _, table in tables], axis=1, sort=True)
    if not joined.columns.has_duplicates:
        return joined
    _check_one_frequency(tables)
    copies = joined.T.groupby(level=0, sort=False)
    clashes = (copies.max() > copies.min()).stack()
    if clashes.any():
        asset, date = clashes.index[int(clashes.to_numpy().argmax())]
        holders = [label for label, table in tables if asset in table]
        raise InputError(
            f"{asset} has different values on {day(date)} in {listing(holders)}. "
            "Rename it in one, or drop one."
        )
    return copies.first().T


def _read_files(paths: list[File], options: Options, corrections: Mapping[str, Options]) -> _Read:
    files = []
    for done, source in enumerate(paths):
        checkpoint("Reading files", done, len(paths))
        own = options.corrected(corrections.get(name_of(source), Options()))
        files.append((source, read_series(source, own)))
    return files


def read_history(
    sources: Files,
    corrections: Mapping[str, Options] | None = None,
    also: Sequence[tuple[str, History]] = (),
    **overrides: Unpack[Overrides],
) -> History:
    """The prices, yields and returns that some files hold.

    `corrections` has options for single files, by their names. `also` has histories from elsewhere,
    such as downloads, each with a label for messages. With those there need be no files.
    """
    options = Options(**overrides)
    has_no_files = isinstance(sources, list | tuple) and not sources
    paths = [] if also and has_no_files else expand(sources)
    files = _read_files(paths, options, corrections or {})
    priced = [(source, read) for source, read in files if not read.is_returns]
    levels = _named_tables(priced)
    returns = _named_tables([(source, read) for source, read in files if read.is_returns])
    yield_names: set[Hashable] = set()
    for (_, read), (_, table) in zip(priced, levels, strict=True):
        yield_names.update(table.columns[read.table.columns.isin(read.yields)])
    notes = _notes(files)
    for label, history in also:
        if history.prices is not None:
            levels.append((label, history.prices))
        if history.returns is not None:
            returns.append((label, history.returns))
        yield_names |= history.yields
        notes += history.notes
    history = History(_joined(levels), _joined(returns), notes, frozenset(yield_names))
    for joined in (history.prices, history.returns):
        if joined is not None:
            check_several_dates(joined)
    return history


def read_prices(sources: Files, **overrides: Unpack[Overrides]) -> pd.DataFrame:
    r"""Read prices as they were saved or downloaded.

    Parameters
    ----------
    sources : path, open file, folder, or a list of them
        CSV, TSV, gzip, Excel or Parquet.
    **overrides
        Any of the keywords below. Each overrides what the reader works out by itself.

    Other Parameters
    ----------------
    layout : {"wide", "long", "single"}
        A column per asset, a row per date and ticker, or one asset per file.
    column : str
        The header of the values. The default is the adjusted close, else the close.
    ticker_column : str
        The header of the tickers, in a table with a row per date and ticker.
    date_order : {"ymd", "dmy", "mdy"}
        The order of year, month and day.
    values : {"prices", "returns", "percent", "log", "yields"}
        What the numbers are. Here they must be prices. Yields are in percent, and `read_returns`
        gives their changes as decimals: 0.0001 for a basis point.
    decimal : {".", ","}
        The decimal mark.
    separator : str
        The character between cells.
    encoding : str
        The encoding of a text file, such as "cp1251".
    sheet : str
        The name of a workbook's sheet. The default is the first visible one that holds a series,
        or all that are named for the ticker of their one asset.
    table : str or int
        One of a file's several tables, by its number from 1 or by words of its title.

    Returns
    -------
    DataFrame
        A row per date and a column per asset, not yet cleaned. ``.attrs["notes"]`` says how each
        file was read.

    Examples
    --------
    >>> from io import StringIO
    >>> file = StringIO("Datum;NA;0005\n31.01.2024;1.204,5;61,2\n30.01.2024;1.198,0;60,9")
    >>> read_prices(file).loc["2024-01-31"].to_dict()
    {'NA': 1204.5, '0005': 61.2}
    """
    history = read_history(sources, **overrides)
    if history.returns is not None or history.prices is None or history.yields:
        kind = (
            f"yields ({listing(sorted(map(str, history.yields)), 3)})"
            if history.yields
            else "returns"
        )
        raise InputError(
            f"These are {kind}, not prices: use read_returns. If they are prices: "
            + option("values", "prices")
        )
    return with_notes(as_table(history.prices, "prices"), history.notes)


def read_returns(
    sources: Files,
    kind: str = "simple",
    frequency: str | None = None,
    *,
    clean: bool = True,
    **overrides: Unpack[Overrides],
) -> pd.DataFrame:
    r"""Read files of prices or of returns, and give decimal returns on one calendar.

    Parameters
    ----------
    sources : path, open file, folder, or a list of them
        CSV, TSV, gzip, Excel or Parquet.
    kind : {"simple", "log"}
        The kind of returns to give, whatever the files hold.
    frequency : {"daily", "weekly", "monthly", "quarterly", "yearly"}, optional
        The default is the coarsest that any asset has.
    clean : bool
        Treat bad ticks and stale prices as missing. `suspect_prices` lists them.
    **overrides
        The keywords of `read_prices`.

    Returns
    -------
    DataFrame
        A row per date and a column per asset. ``.attrs["notes"]`` says how each file was read, and
        what was changed or left out.

    Examples
    --------
    >>> from io import StringIO
    >>> read_returns(StringIO("Month,Fund\n2024-01,2.5%\n2024-02,-1%"))["Fund"].tolist()
    [0.025, -0.01]
    """
    return read_history(sources, **overrides).dataset(kind, frequency, clean).to_frame()
