"""What the reader works out by itself, unless it is told."""

from dataclasses import asdict, dataclass, replace
from typing import TypedDict

from portdep._core.errors import InputError
from portdep._core.options import choose

LAYOUTS = {
    "wide": "a column per asset",
    "long": "a row per date and ticker",
    "single": "one asset per file",
}
DATE_ORDERS = {"ymd": "year first", "dmy": "day first", "mdy": "month first"}
VALUES = {
    "prices": "prices",
    "returns": "decimal returns",
    "percent": "percent returns",
    "log": "log returns",
    "yields": "changes in yield",
}
DECIMALS = {".": "decimal point", ",": "decimal comma"}
_CHOICES = {"layout": LAYOUTS, "date_order": DATE_ORDERS, "values": VALUES, "decimal": DECIMALS}


class Overrides(TypedDict, total=False):
    """The keywords of `read_prices` and `read_returns`."""

    layout: str | None
    column: str | None
    date_order: str | None
    values: str | None
    decimal: str | None
    separator: str | None
    encoding: str | None
    sheet: str | None
    table: str | None
    ticker_column: str | None


@dataclass(frozen=True)
class Options:
    """`Overrides`, checked. None leaves the choice to the reader."""

    layout: str | None = None
    column: str | None = None
    date_order: str | None = None
    values: str | None = None
    decimal: str | None = None
    separator: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    table: str | None = None
    ticker_column: str | None = None

    def __post_init__(self) -> None:
        for name in ("column", "sheet", "table", "ticker_column"):
            if isinstance(getattr(self, name), int):  # As in table=2.
                object.__setattr__(self, name, str(getattr(self, name)))
        for name, choices in _CHOICES.items():
            if getattr(self, name) is not None:
                choose(choices, getattr(self, name), name)
        try:
            b"a".decode(self.encoding or "utf-8", "ignore")
        except (LookupError, ValueError):
            raise InputError(
                f"Unknown encoding {self.encoding!r}. Use a name such as cp1251 or shift_jis."
            ) from None
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise InputError(f"The separator must be one character, not {self.separator!r}.")

    def corrected(self, corrections: "Options") -> "Options":
        """These options, with any that `corrections` sets in their place."""
        chosen = {name: value for name, value in asdict(corrections).items() if value is not None}
        return replace(self, **chosen)


def option(name: str, *values: str) -> str:
    """How to set an option, in Python and on the command line, to end an error message.

    >>> option("ticker_column")
    'Set ticker_column=... (--ticker-column).'
    """
    shown = " or ".join(map(repr, values)) or "..."
    return f"Set {name}={shown} (--{name.replace('_', '-')})."
