"""Options that several commands share."""

from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

import click

import portdep

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


class KeyOf(click.ParamType[str]):
    """A key of one of the library's tables, which is loaded only when it is needed."""

    name = "name"

    def __init__(self, table: str) -> None:
        self.table = table

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str:
        """The valid names, for the help."""
        return f"[{'|'.join(getattr(portdep, self.table))}]"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        """Refuse a mistyped name before any data is read."""
        from portdep.errors import choose

        choose(getattr(portdep, self.table), value, param.opts[-1].lstrip("-") if param else "name")
        return value


def together(*decorators: Decorator) -> Decorator:
    """Several options as one decorator, listed in the help in this order."""
    return lambda function: reduce(lambda wrapped, decorate: decorate(wrapped), reversed(decorators), function)


data = together(
    click.argument("files", nargs=-1, type=click.Path(path_type=Path)),
    click.option("--start", metavar="DATE", help="First date to use: 2020, 2020-03 or 2020-03-16."),
    click.option("--end", metavar="DATE", help="Last date to use, inclusive."),
)
output = together(
    click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Write to this file."),
    click.option("--json", "as_json", is_flag=True, help="Write JSON."),
)
measure = click.option(
    "--measure", type=KeyOf("MEASURES"), default="angular", show_default=True, help="How to compare two assets."
)
