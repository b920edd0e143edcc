"""From the data options to a table of returns."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

import portdep
from portdep.errors import DownloadWarning, InputError
from portdep.prices.history import History
from portdep.prices.window import between, bound


@dataclass(frozen=True)
class Inputs:
    """The options of `options.data`."""

    files: tuple[Path, ...]
    tickers: tuple[str, ...]
    currency: str | None
    start: str | None
    end: str | None
    frequency: str | None
    clean: bool
    overrides: dict[str, Any]

    @classmethod
    def take(cls, given: dict[str, Any]) -> "Inputs":
        """From a command's arguments. What is left over is for the file reader."""
        own = {name: given.pop(name) for name in cls.__dataclass_fields__ if name != "overrides"}
        return cls(**own, overrides=given)

    def history(self) -> History:
        """The files, the tickers, or else the sample."""
        if self.files and self.tickers:
            raise InputError("Give either files or --tickers, not both.")
        if self.currency and not self.tickers:
            raise InputError("--currency converts downloads only, because a file does not say its currency.")
        if self.files:
            from portdep.prices.files.reading import read_history

            separator = self.overrides["separator"]
            return read_history(self.files, **self.overrides | {"separator": "\t" if separator == "tab" else separator})
        if not self.tickers:
            return History.of_prices(portdep.sample_prices())
        # The first return needs the price of a whole period before it.
        first, days = bound(self.start, last=False), portdep.FREQUENCIES[self.frequency or "daily"].per_year
        since = None if first is None else first - pd.Timedelta(days=365 // days + 14)
        with warnings.catch_warnings(action="ignore", category=DownloadWarning):  # The notes repeat them.
            return History.of_prices(portdep.download_prices(self.tickers, since, self.end, currency=self.currency))

    def returns(self, kind: str = "simple") -> pd.DataFrame:
        """The returns between the chosen dates."""
        return between(self.history().to_returns(kind, self.frequency, self.clean), self.start, self.end)
