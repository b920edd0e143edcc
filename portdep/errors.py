"""The errors that portdep raises. Each message names the cause and the fix."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import TypeVar

T = TypeVar("T")


class PortdepError(Exception):
    """Base of every error that portdep raises on purpose."""


class InputError(PortdepError, ValueError):
    """The data or an option cannot be used as given."""


class SingularMatrixError(InputError):
    """A matrix that must be positive definite is not."""


class DownloadError(PortdepError):
    """Prices could not be downloaded."""


class DownloadWarning(UserWarning):
    """A download left tickers out, or mixes currencies."""


class Cancelled(PortdepError):
    """The work was stopped through the ``cancel`` event of `watch`."""


def choose(table: Mapping[str, T], name: str, what: str) -> T:
    """Look an option up in its table, or say which names are valid."""
    if isinstance(name, str) and name in table:
        return table[name]
    near = get_close_matches(str(name).lower(), list(table), n=1)
    hint = f" Did you mean {near[0]!r}?" if near else ""
    raise InputError(f"Unknown {what} {name!r}.{hint} Choose from: {', '.join(table)}.")
