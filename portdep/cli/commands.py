"""One thin command per question."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import portdep
from portdep.cli import options
from portdep.cli.options import KeyOf
from portdep.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from portdep.results import Result

ALL: list[click.Command] = []


@dataclass(frozen=True)
class Answer:
    """What a command found. A table or a text replaces the result's own table."""

    result: "Result | None" = None
    table: "pd.DataFrame | None" = None
    text: str | None = None


def analysis(function: Callable[..., Answer]) -> click.Command:
    """Make a command of a function from returns, and its own options, to an answer."""
    own = [parameter.name for parameter in getattr(function, "__click_params__", [])]

    @wraps(function)
    def run(output: Path | None, as_json: bool, **given: Any) -> None:
        from portdep.cli import inputs, terminal
        from portdep.prices.notes import notes_of

        if (
            output
            and output.is_file()
            and {output.resolve(), output.resolve().parent} & set(map(Path.resolve, given["files"]))
        ):
            raise InputError(f"{output} is among the input files, and would be overwritten. Choose another name.")
        settings = {name: given.pop(name) for name in own}
        with terminal.progress_bar():
            returns = inputs.Inputs.take(given).returns(settings.pop("kind", "simple"))
            terminal.notify(notes_of(returns))
            answer = function(returns, **settings)
        if answer.text is None:
            terminal.emit(answer.result, notes_of(returns), output, as_json, answer.table)
        else:
            terminal.notify(answer.result.notes if answer.result else [])
            terminal.write(answer.text, output)

    command = click.command()(run)
    options.together(options.output, options.data)(command)
    ALL.append(command)
    return command


@analysis
@click.option("--kind", type=click.Choice(["simple", "log"]), default="simple", show_default=True)
def returns(table: "pd.DataFrame") -> Answer:
    """Write the returns as they were read."""
    return Answer(table=table)


@analysis
@options.measure
@click.option("--dependence", is_flag=True, help="Write the dependence, not the distance.")
@click.option("--min-overlap", type=int, help="Fewest rows that a pair must share.  [default: 20]")
def matrix(table: "pd.DataFrame", measure: str, dependence: bool, min_overlap: int | None) -> Answer:
    """Write the distance between every two assets."""
    result = portdep.codependence(table, measure, min_overlap=min_overlap)
    return Answer(result, result.dependence if dependence else result.distance)


@analysis
@options.measure
@click.option("--linkage", type=KeyOf("LINKAGES"), default="average", show_default=True)
@click.option("-k", "--clusters", type=int, help="Cut the tree into exactly this many.")
@click.option("--newick", is_flag=True, help="Write the tree in Newick format.")
def cluster(table: "pd.DataFrame", measure: str, linkage: str, clusters: int | None, newick: bool) -> Answer:
    """Group the assets that move together."""
    tree = portdep.cluster(portdep.codependence(table, measure), linkage, clusters)
    return Answer(tree, text=tree.to_newick() + "\n" if newick else None)


@analysis
@click.option("--method", "methods", type=KeyOf("DENOISERS"), multiple=True, help="Repeat for more.  [default: all]")
@click.option("--window", type=int, help="Rows in each fit.")
@click.option("--hold", type=int, help="Rows on which each fit is scored.")
def stability(table: "pd.DataFrame", methods: tuple[str, ...], window: int | None, hold: int | None) -> Answer:
    """Say which denoised correlation matrix to trust."""
    return Answer(portdep.stability(table, methods or None, window=window, hold=hold))


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), help="The default is 8050, or any free port if that is taken.")
@click.option("--no-browser", is_flag=True, help="Do not open a browser.")
@options.data
def dashboard(port: int | None, no_browser: bool, **source: Any) -> None:
    """Explore the data in a browser."""
    from portdep.cli import inputs, terminal
    from portdep.prices.notes import notes_of
    from portdep_dashboard import serve

    table = inputs.Inputs.take(source).returns()
    terminal.notify(notes_of(table))
    serve(table, port=port, browser=not no_browser)


ALL.append(dashboard)
