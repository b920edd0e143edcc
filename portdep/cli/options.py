"""Options that several commands share. One that is a choice of a Study has that choice's name."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import portdep

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


class KeyOf(click.ParamType[str]):
    """A key of one of the library's tables, which is loaded only when it is needed."""

    name = "name"

    def __init__(self, table: str, *aliases: str) -> None:
        self.table = table
        self.aliases = aliases

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str:
        """The valid names, for the help."""
        return f"[{'|'.join(getattr(portdep, self.table))}]"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        """Refuse a mistyped name before any data is read."""
        from portdep._core.options import choose

        if value not in self.aliases:
            what = param.opts[-1].lstrip("-") if param else "name"
            choose(getattr(portdep, self.table), value, what)
        return value


def together(*decorators: Decorator) -> Decorator:
    """Several options as one decorator, listed in the help in this order."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


data = together(
    click.argument("files", nargs=-1, type=click.Path(path_type=Path)),
    click.option(
        "--tickers",
        multiple=True,
        metavar="A,B,C",
        help="Download these from Yahoo, or dow30, sector_etfs, multi_asset.",
    ),
    click.option("--currency", metavar="CODE", help="Convert downloads to this currency."),
    click.option(
        "--start", metavar="DATE", help="First date: 2020, 2020-03, 2020-03-16, or 3y, 6m or ytd."
    ),
    click.option("--end", metavar="DATE", help="Last date to use, inclusive."),
    click.option(
        "--frequency",
        type=KeyOf("FREQUENCIES", "annual"),
        help="Of the returns, or the period that a matrix's variances are for.  "
        "[default: the data's own]",
    ),
    click.option("--n-obs", type=int, help="For a matrix: the rows that it was estimated from."),
    click.option(
        "--clean/--no-clean",
        default=None,
        help="Treat bad ticks and stale prices as missing.  [default: clean]",
    ),
    click.option(
        "--layout", metavar="[wide|long|single]", help="Override the layout of the files."
    ),
    click.option("--column", metavar="HEADER", help="Override which column holds the values."),
    click.option("--ticker-column", metavar="HEADER", help="Override which column holds tickers."),
    click.option("--date-order", metavar="[ymd|dmy|mdy]", help="Override the order of dates."),
    click.option(
        "--values",
        metavar="[prices|returns|percent|log|yields]",
        help="Override what the numbers are.",
    ),
    click.option("--decimal", metavar="[.|,]", help="Override the decimal mark."),
    click.option(
        "--separator", metavar="CHARACTER", help="Override the separator. A tab is 'tab'."
    ),
    click.option("--encoding", metavar="NAME", help="Override the text encoding."),
    click.option("--sheet", metavar="NAME", help="Override the sheet of a workbook."),
    click.option("--table", metavar="NUMBER|TITLE", help="Choose one of a file's tables."),
)


def output_file(default: str | None = None) -> Decorator:
    """Where to write."""
    path = click.Path(dir_okay=False, path_type=Path)
    return click.option(
        "-o",
        "--output",
        type=path,
        default=default,
        show_default=True,
        help="Write to this file."
        if default
        else "Write to a .csv, .xlsx, .parquet or .json file.",
    )


output = together(
    output_file(), click.option("--json", "as_json", is_flag=True, help="Write JSON.")
)
measure = click.option(
    "--measure",
    type=KeyOf("MEASURES", "pearson"),
    help="How to compare two assets.  [default: angular]",
)
linkage = click.option(
    "--linkage", type=KeyOf("LINKAGES"), help="How the tree joins branches.  [default: average]"
)
clusters = click.option(
    "-k", "--clusters", "n_clusters", type=int, help="Cut the tree into exactly this many."
)


def denoiser(flag: str) -> Decorator:
    """The denoiser, under one name or another."""
    help_text = "The denoiser.  [default: blend, clip for a matrix, or the winner of a comparison]"
    return click.option(flag, "denoiser", type=KeyOf("DENOISERS"), help=help_text)


remove_market = click.option(
    "--remove-market/--keep-market",
    default=None,
    help="Take the first principal component out first.  [default: keep]",
)
seed = click.option(
    "--seed", type=click.IntRange(0), metavar="N", help="For resampling.  [default: 0]"
)
sectors = click.option(
    "--sectors", type=click.Path(path_type=Path), help="A file of tickers and their sectors."
)
# What can be corrected in the reading of a holdings file, with each one's metavar and meaning.
WEIGHTS_CORRECTIONS = {
    "column": ("HEADER", "column of amounts"),
    "ticker_column": ("HEADER", "column of tickers"),
    "table": ("NUMBER|TITLE", "table"),
    "sheet": ("NAME|A,B|all", "sheet, or several to add up"),
    "encoding": ("NAME", "text encoding"),
    "separator": ("CHARACTER", "separator"),
    "decimal": ("[.|,]", "decimal mark"),
}
weights = together(
    click.option(
        "--weights",
        type=click.Path(path_type=Path),
        help="A holdings file.  [default: equal weights]",
    ),
    *(
        click.option(f"--weights-{name.replace('_', '-')}", metavar=metavar, help=f"Its {meaning}.")
        for name, (metavar, meaning) in WEIGHTS_CORRECTIONS.items()
    ),
)
nav = click.option("--nav", type=float, help="The capital behind market values.")
factors = click.option("--factors", metavar="A,B,C|FILE", help="Assets, or a file of returns.")
holdings = together(
    weights,
    nav,
    sectors,
    click.option(
        "--group-by",
        type=click.Choice(["groups", "sectors"]),
        help="What the book is divided by.  [default: the groups found in the data]",
    ),
    measure,
    seed,
)
book = together(
    holdings,
    click.option(
        "--benchmark", metavar="NAME|FILE", help="An asset, or a file of prices or of holdings."
    ),
    factors,
    click.option(
        "--method",
        metavar="[forecast|sample|DENOISER]",
        help="The book's covariance: next month's, or the whole period's.  [default: forecast]",
    ),
    linkage,
)
scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="Run on this Dask cluster, such as tcp://127.0.0.1:8786."
)
