"""What a Spec can point to. Each is frozen, and its repr tells it from every other."""

import os
import re
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from typing import Any, TypeAlias
from uuid import uuid4

import numpy as np
import pandas as pd

from portdep._core.arrays import Floats
from portdep._core.errors import InputError
from portdep._core.options import choose
from portdep.data.checks import as_table
from portdep.data.dataset import Dataset
from portdep.data.foreign import is_foreign, to_pandas
from portdep.data.given import GivenMatrix
from portdep.data.notes import notes_of
from portdep.data.period import When, limits
from portdep.dependence.function import PairFunction, name_of
from portdep.io.files.options import Options
from portdep.portfolio.weights import amount_column

# The first return needs the price of a whole period before it, and the longest period is a year.
_LEAD_IN = pd.Timedelta(days=380)

READING = tuple(option.name for option in fields(Options))
FILE = "file"  # The key that names the file, in a mapping of its corrections.


@dataclass(frozen=True)
class Upload:
    """A file that is held in memory. Its name is only a label, and never reaches the disk."""

    name: str
    digest: str
    content: bytes = field(repr=False, compare=False)

    @classmethod
    def of(cls, name: str, content: bytes) -> "Upload":
        """From a name and the file's bytes."""
        return cls(name, sha256(content).hexdigest(), content)


@dataclass(frozen=True)
class Corrected:
    """A file with overrides of its own, which come before those of all the files."""

    file: str | Upload
    options: Options

    def plain(self) -> dict[str, Any]:
        """The mapping that gives it."""
        return {FILE: self.file} | overrides_of(self)


Location: TypeAlias = str | Upload | Corrected  # A text is an absolute path.


def overrides_of(location: Location) -> dict[str, Any]:
    """The overrides that a file has of its own."""
    options = asdict(location.options) if isinstance(location, Corrected) else {}
    return {name: value for name, value in options.items() if value is not None}


def uncorrected(location: Location) -> str | Upload:
    """The file alone."""
    return location.file if isinstance(location, Corrected) else location


def file_name(location: Location) -> str:
    """Its name, without the folder."""
    file = uncorrected(location)
    return file.name if isinstance(file, Upload) else Path(file).name


def is_file(given: object) -> bool:
    """Whether something names a file, with corrections or not, or is an open one."""
    if isinstance(given, Mapping):
        return is_file(given.get(FILE))
    return isinstance(given, Location | os.PathLike) or hasattr(type(given), "read")


def is_study_file(name: str) -> bool:
    """Whether a file's name is that of a saved study."""
    return name.lower().endswith(".toml")


def location_of(file: Any) -> Location:
    """A path made absolute, so that it outlasts a change of folder, or an open file read whole."""
    if isinstance(file, Upload | Corrected):
        return file
    if isinstance(file, Mapping):
        overrides = {name: value for name, value in file.items() if name != FILE and value}
        for name in overrides:
            choose(dict.fromkeys(READING), name, "correction")
        plain = uncorrected(location_of(file[FILE]))
        return Corrected(plain, Options(**overrides)) if overrides else plain
    if isinstance(file, str | os.PathLike):
        return str(Path(file).expanduser().absolute())
    content = file.read()
    name = Path(str(getattr(file, "name", "data"))).name
    return Upload.of(name, content.encode() if isinstance(content, str) else content)


def readable(location: Location) -> str | BytesIO:
    """A location in the form that the readers take."""
    file = uncorrected(location)
    if isinstance(file, str):
        return file
    stream = BytesIO(file.content)
    stream.name = file.name
    return stream


@dataclass(frozen=True)
class Tickers:
    """Symbols to download from Yahoo, from `since` or else for their whole history.

    A new `request` has no results to share with an earlier one, so it gets the latest prices.
    """

    symbols: str
    currency: str | None = None
    since: pd.Timestamp | None = None
    request: str = ""

    @classmethod
    def of(cls, symbols: str | Iterable[str], currency: str | None, start: When) -> "Tickers":
        """With enough history for returns from `start`."""
        first, _ = limits(start, None)
        text = symbols if isinstance(symbols, str) else " ".join(map(str, symbols))
        return cls(text, currency, None if first is None else first - _LEAD_IN)

    def reaching(self, start: When) -> "Tickers":
        """The same download, or a longer one if it has too little for returns from `start`."""
        needed = Tickers.of(self.symbols, self.currency, start).since
        if self.since is None or (needed is not None and needed >= self.since):
            return self
        return replace(self, since=needed)


@dataclass(frozen=True)
class InMemory:
    """A table of prices or returns, or a matrix, that was handed over in Python."""

    digest: str
    data: Dataset = field(repr=False, compare=False)

    @classmethod
    def of(cls, given: Any) -> "InMemory":
        """From a Dataset, a DataFrame or an array."""
        if not isinstance(given, Dataset):
            given = Dataset(as_table(given, "returns"), notes_of(given))
        table = given.to_frame()
        digest = sha256(np.ascontiguousarray(table.to_numpy().T).data)
        digest.update(pd.util.hash_pandas_object(table.index).to_numpy().tobytes())
        digest.update(repr([list(table.columns), given.notes]).encode())
        if isinstance(given, GivenMatrix):
            digest.update(repr([given.n_obs, given.units]).encode())
        return cls(digest.hexdigest(), given)


@dataclass(frozen=True)
class OwnMeasure:
    """A function as the measure.

    Its repr would not tell it from others: a new function can have the address of a freed one, and
    a closure can change. So each time that it is given, it gets a `serial` of its own.
    """

    func: PairFunction
    serial: str = field(default_factory=lambda: uuid4().hex, compare=False)

    def __call__(self, x: Floats, y: Floats) -> Any:
        """What the function gives."""
        return self.func(x, y)

    def __str__(self) -> str:
        return name_of(self.func)


def _by_name(table: "pd.DataFrame | pd.Series[Any]", what: str) -> "pd.Series[Any] | list[Any]":
    """The weights or sectors in a table that has no index. A lone column goes by position."""
    if isinstance(table, pd.Series):
        return table.tolist()
    column = what.removesuffix("s")
    if column not in table and table.shape[1] == 2:
        column = table.columns[1]
    others = [name for name in table if name != column and table[name].dtype.kind == "O"]
    if column not in table or not others:
        raise InputError(
            f"A table of {what} needs a column of names, and one called {what.removesuffix('s')!r}."
        )
    return table.set_index(others[0])[column]


@dataclass(frozen=True)
class ByAsset:
    """Weights or sectors that were handed over in Python. With no names, they go by position.

    Amounts from a holdings table keep their `column`, which says what they are.
    """

    names: tuple[Hashable, ...] | None
    values: tuple[Any, ...]
    column: str | None = None

    @classmethod
    def of(cls, given: Any, what: str) -> "ByAsset":
        """From a Series, a mapping, a sequence, a table of any kind or its dict of columns."""
        if is_foreign(given):
            given = _by_name(to_pandas(given), what)
        if isinstance(given, Mapping) and any(isinstance(one, Mapping) for one in given.values()):
            given = pd.DataFrame(given)
        if isinstance(given, pd.DataFrame):
            name = amount_column(given)
            return replace(cls.of(given[name], what), column=str(name))
        if isinstance(given, pd.Series | Mapping):
            series = pd.Series(given)
            column = "weight" if series.name == "weight" else None
            return cls(tuple(series.index.tolist()), tuple(series.tolist()), column)
        if np.ndim(given) != 1:
            raise InputError(f"The {what} must be a file, a mapping or one value for each asset.")
        return cls(None, tuple(np.asarray(given).tolist()))

    def given(self) -> Any:
        """The values as the analyses take them."""
        if self.names is None:
            return list(self.values)
        series = pd.Series(list(self.values), list(self.names))
        return series.to_frame(self.column) if self.column else series

    def plain(self) -> Any:
        """The same as lists and dicts."""
        return list(self.values) if self.names is None else self.given().to_dict()


@dataclass(frozen=True)
class Names:
    """Assets among the data's own. A name from a URL comes as this, so it is never a path."""

    names: tuple[Hashable, ...]

    @classmethod
    def of(cls, text: str) -> "Names | None":
        """From a list with commas."""
        names = tuple(name.strip() for name in text.split(",") if name.strip())
        return cls(names) if names else None


Reference: TypeAlias = Names | Location | InMemory | ByAsset | None
FILE_ENDING = re.compile(r"(?i)\.(csv|tsv|txt|xls[xmb]?|ods|parquet|gz|zip)$")


def reference_of(given: Any, what: str) -> Reference:
    """A benchmark or factors: assets by name, a file, a table of returns, or holdings."""
    if given is None or isinstance(given, Names | InMemory | ByAsset):
        return given
    if isinstance(given, str) and not (FILE_ENDING.search(given) or os.path.isfile(given)):  # noqa: PTH113
        return Names.of(given)
    if is_file(given):
        return location_of(given)
    if isinstance(given, list | tuple):
        return Names(tuple(given))
    if isinstance(given, Dataset) or isinstance(getattr(given, "index", None), pd.DatetimeIndex):
        is_unnamed = isinstance(given, pd.Series) and given.name is None
        return InMemory.of(given.rename(f"the {what}") if is_unnamed else given)
    return ByAsset.of(given, what)


Part: TypeAlias = Location | InMemory | Tickers
Source: TypeAlias = tuple[Part, ...] | None  # None is the sample.


def _is_part(given: Any) -> bool:
    return is_file(given) or isinstance(given, Tickers | InMemory | pd.DataFrame | Dataset)


def _part_of(given: Any) -> Part:
    if isinstance(given, Tickers | InMemory):
        return given
    if not is_file(given):
        return InMemory.of(given)
    location = location_of(given)
    name = file_name(location)
    if is_study_file(name):
        raise InputError(
            f"{name} is a study, not data. Open it with Study.open, or give it to a command, "
            f"as in: portdep dashboard {name}"
        )
    return location


def parts_of(given: Any) -> tuple[Part, ...]:
    """From one file or table, or from several."""
    if given is None:
        return ()
    is_several = isinstance(given, list | tuple) and given and all(map(_is_part, given))
    return tuple(map(_part_of, given if is_several else [given]))


def labels_of(given: Any, what: str) -> Location | ByAsset | None:
    """Weights or sectors, from a file or from values."""
    if given is None or isinstance(given, ByAsset):
        return given
    return location_of(given) if is_file(given) else ByAsset.of(given, what)
