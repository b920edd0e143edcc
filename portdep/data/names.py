"""Match the names in a table of holdings or sectors to the assets that have returns."""

import re
from collections import Counter
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from portdep._core.errors import InputError
from portdep._core.text import listing

# Bloomberg's endings for a listing in the United States, whose tickers need none elsewhere.
_US_LISTING = re.compile(r"(?i) (US|UN|UW|UQ)( Equity)?$|(?<= \w\w) Equity$")
_IDENTIFIERS = {"ISIN": r"[A-Z]{2}[A-Z\d]{9}\d", "CUSIP": r"[A-Z\d]\d\d[A-Z\d]{5}\d"}


def _loose(name: object) -> str:
    """BRK.B, BRK-B, brk/b, BRKB and BRK/B US Equity are one ticker to different vendors."""
    return re.sub(r"[\s./-]", "", _US_LISTING.sub("", str(name))).upper()


def _unambiguous(names: list[Hashable]) -> dict[str, Hashable]:
    """The names by their loose form, less any that share one."""
    keys = [_loose(name) for name in names]
    counts = Counter(keys)
    return {key: name for key, name in zip(keys, names, strict=True) if counts[key] == 1}


def matched(values: "pd.Series[Any]", assets: pd.Index) -> tuple["pd.Series[Any]", list[Hashable]]:
    """The values under the assets' own names, and the names that match no asset.

    A name with no exact match may differ in case and punctuation, if only one asset fits it.
    """
    names = values.index
    if names.has_duplicates:
        repeated = names[names.duplicated()].unique()
        raise InputError(f"These names occur more than once: {listing(repeated)}.")
    free_assets = list(assets[~assets.isin(names)])
    free_names = [name for name in names if name not in assets]
    asset_by_key = _unambiguous(free_assets)
    renaming = {name: asset_by_key.get(key, name) for key, name in _unambiguous(free_names).items()}
    renamed = values.set_axis([renaming.get(name, name) for name in names])
    found = renamed.index.isin(assets)
    return renamed[found], list(renamed.index[~found])


def identifier_caution(names: pd.Index) -> list[str]:
    """A note if most of the holdings are named by a register's number, as prices seldom are."""
    for register, shape in _IDENTIFIERS.items():
        if np.mean([bool(re.fullmatch(shape, str(name))) for name in names]) >= 0.5:
            return [
                f"The holdings are named by {register}, so the prices must be too. If those are "
                "named by ticker, add a column of tickers to the holdings."
            ]
    return []
