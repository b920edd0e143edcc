"""Read a study file. docs/check.md describes the format, and every version must open for good."""

import codecs
import os
import re
import tomllib
from collections.abc import Callable
from datetime import date
from pathlib import Path, PureWindowsPath
from typing import Any

import pandas as pd

from portdep._core.errors import InputError
from portdep._core.options import choose
from portdep.study.inputs import FILE, FILE_ENDING, READING, InMemory, Names, is_study_file
from portdep.study.limits import LIMITS, Limits
from portdep.study.spec import Spec

VERSION = 1
FILE_NAME = "study.toml"
DATA_KEYS = ("prices", "weights", "sectors", "benchmark", "factors")
AMOUNT_COLUMNS = ("weight", "value")
TABLE = "table"  # Names a Parquet file that is taken as it is, as a DataFrame would be.

_BACKSLASH_HINT = "Write a Windows path in single quotes, or with forward slashes."
_QUOTES_HINT = 'Put text in straight quotes, as in "prices.csv", "2020-03", "3y" or "30%".'
_LONGEST_QUOTED = 80  # Characters of a line or a value, in a message.


def study_file(path: str | os.PathLike[str]) -> Path | None:
    """The study file that a path names, if any: itself, or the study.toml of a folder."""
    given = Path(path).expanduser()
    if os.path.isfile(given / FILE_NAME):  # noqa: PTH113  (Path.is_file raises on a long name)
        return given / FILE_NAME
    return given if is_study_file(given.name) else None


def _wrong(key: str, wanted: str, value: Any) -> InputError:
    return InputError(f"{key} must be {wanted}, not {repr(value)[:_LONGEST_QUOTED]}.")


def _of_type(wanted: str, *types: type) -> Callable[[str, Any, Path], Any]:
    def checked(key: str, value: Any, _: Path) -> Any:
        if type(value) not in types:  # Not isinstance, to which true is a number.
            raise _wrong(key, wanted, value)
        return value

    return checked


_text = _of_type("text in quotes", str)
_whole_number = _of_type("a whole number", int)
_number = _of_type("a number without quotes", int, float)
_switch = _of_type("true or false, without quotes", bool)


def _when(key: str, value: Any, _: Path) -> Any:
    if value == 0 or (type(value) is not int and not isinstance(value, str | date)):
        raise _wrong(key, 'a date such as 2020, "2020-03" or 2020-03-16, or a length: "3y"', value)
    return value


def _separator(key: str, value: Any, folder: Path) -> Any:
    return "\t" if value == "tab" else _text(key, value, folder)


def _title_or_number(key: str, value: Any, folder: Path) -> Any:
    return str(value) if type(value) is int else _text(key, value, folder)


def _path(key: str, value: Any, folder: Path) -> Path:
    if not isinstance(value, str) or not value.strip():
        raise _wrong(key, "a file's path in quotes", value)
    if re.search(r"[\x00-\x1f]", value):
        raise InputError(f"In {key}, a backslash was read as an escape. {_BACKSLASH_HINT}")
    if os.name != "nt" and not os.path.exists(folder / value):  # noqa: PTH110
        if PureWindowsPath(value).is_absolute():
            raise InputError(
                f"{key} is on a Windows drive, which this machine does not have: {value}. Write "
                "the path from the study file's own folder."
            )
        value = value.replace("\\", "/")
    return Path(os.path.normpath(folder / os.path.expanduser(value)))  # noqa: PTH111


def _is_table(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get(TABLE), str) and FILE not in value


def _table(key: str, value: dict[str, Any], folder: Path) -> InMemory:
    for name in value:
        _check_place(name, key)
        choose({TABLE: None}, name, f"key of {key}")
    path = _path(key, value[TABLE], folder)
    try:
        table = pd.read_parquet(path)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or "It is missing, or is no Parquet file"
        raise InputError(f"The table of {key} cannot be read. {reason} ({path}).") from None
    return InMemory.of(table)


def _is_corrected(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get(FILE), str)


def _file(key: str, value: Any, folder: Path) -> Any:
    """A path, or a table of a path and the corrections to its reading."""
    if not _is_corrected(value):
        return _path(key, value, folder)
    corrected = {FILE: _path(key, value[FILE], folder)}
    for name in value.keys() - {FILE}:
        choose(dict.fromkeys(READING), name, f"key of {key}")
        corrected[name] = _KEYS[name](name, value[name], folder)
    return corrected


def _prices(key: str, value: Any, folder: Path) -> Any:
    parts = value if isinstance(value, list) and value else [value]
    return [(_table if _is_table(part) else _file)(key, part, folder) for part in parts]


def _tickers(key: str, value: Any, folder: Path) -> Any:
    symbols = value if isinstance(value, list) else [value]
    if not any(symbols):
        raise _wrong(key, 'symbols, such as ["KO", "PEP"]', value)
    return [_text(key, symbol, folder) for symbol in symbols]


def _check_place(name: str, table: str) -> None:
    """In TOML, a line that is added at the end of a file falls into its last table."""
    if name in {*_KEYS, "version"} - {TABLE}:
        raise InputError(f"{name} is under [{table}]. Move it above the first line in brackets.")
    if name in LIMITS and table != "limits":
        raise InputError(f"{name} is a limit. Put it under a line [limits].")


def _by_asset(table: dict[str, Any], key: str) -> dict[str, Any]:
    """A table's values by name. TOML reads a bare BRK.B as B inside BRK, which is undone."""
    values: dict[str, Any] = {}
    for name, value in table.items():
        _check_place(name, key)
        if isinstance(value, dict):
            values |= {f"{name}.{end}": one for end, one in _by_asset(value, key).items()}
        else:
            values[name] = value
    return values


def _amounts(key: str, table: dict[str, Any], folder: Path) -> dict[str, Any]:
    for column in AMOUNT_COLUMNS:
        if list(table) == [column] and isinstance(table[column], dict):
            return {column: _amounts(key, table[column], folder)}
    amounts = _by_asset(table, key)
    if not amounts:
        raise InputError(f"[{key}] has no holdings under it.")
    return {name: _number(f"{name} in {key}", one, folder) for name, one in amounts.items()}


def _weights(key: str, value: Any, folder: Path) -> Any:
    if isinstance(value, dict) and not _is_corrected(value):
        return _amounts(key, value, folder)
    if isinstance(value, list):
        return [_number(f"Each of {key}", one, folder) for one in value]
    return _file(key, value, folder)


def _sectors(key: str, value: Any, folder: Path) -> Any:
    if isinstance(value, dict) and not _is_corrected(value):
        sectors = _by_asset(value, key)
        return {name: _text(f"{name} in {key}", one, folder) for name, one in sectors.items()}
    if isinstance(value, list):
        return [_text(f"Each of {key}", one, folder) for one in value]
    return _file(key, value, folder)


def looks_like_a_path(text: str) -> bool:
    """Whether a benchmark or factors are a file, whatever is on the disk."""
    return bool(FILE_ENDING.search(text) or re.match(r"(\.{0,2}|~|[A-Za-z]:)[/\\]", text))


def _reference(key: str, value: Any, folder: Path) -> Any:
    if _is_table(value):
        return _table(key, value, folder)
    if _is_corrected(value):
        return _file(key, value, folder)
    if isinstance(value, dict) and key == "benchmark":
        return _amounts(key, value, folder)
    if isinstance(value, list) and value and all(type(one) in (str, int) for one in value):
        return Names(tuple(value))
    if not isinstance(value, str):
        raise _wrong(key, "a name or a file's path in quotes, or a list of names", value)
    if looks_like_a_path(value) or os.path.isfile(folder / value):  # noqa: PTH113
        return _path(key, value, folder)
    return Names.of(value)


def _limits(key: str, value: Any, _: Path) -> Limits:
    for name in value if isinstance(value, dict) else ():
        _check_place(name, key)
    return Limits.of(value)


_KEYS: dict[str, Callable[[str, Any, Path], Any]] = {
    "prices": _prices,
    "tickers": _tickers,
    "currency": _text,
    "weights": _weights,
    "sectors": _sectors,
    "nav": _number,
    "benchmark": _reference,
    "factors": _reference,
    "start": _when,
    "end": _when,
    "frequency": _text,
    "n_obs": _whole_number,
    "clean": _switch,
    "method": _text,
    "group_by": _text,
    "measure": _text,
    "linkage": _text,
    "n_clusters": _whole_number,
    "remove_market": _switch,
    "denoiser": _text,
    "seed": _whole_number,
    **dict.fromkeys(READING, _text),
    "separator": _separator,
    "table": _title_or_number,
    "limits": _limits,
}


def _decoded(content: bytes) -> str:
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return content.decode("utf-16" if is_wide else "utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("It is not UTF-8 text. Save it with the encoding UTF-8.") from None


def _document(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"at line (\d+)", str(error))
        lines = text.split("\n")
        line = lines[int(place[1]) - 1 if place else -1].strip()[:_LONGEST_QUOTED]
        hint = _BACKSLASH_HINT if "\\" in line else _QUOTES_HINT
        if re.search("overwrite|twice", str(error)):
            hint = "Give each key once."
        raise InputError(f"It is not valid TOML. {error}: {line}  {hint}") from None


def _check_version(version: Any) -> None:
    if version is None:
        raise InputError(f"It has no version. Make its first line: version = {VERSION}")
    if type(version) is not int or version < 1:
        raise _wrong("version", f"a whole number, such as {VERSION}", version)
    if version > VERSION:
        raise InputError(
            f"It has version = {version}, and this release reads up to version {VERSION}. "
            "Upgrade portdep."
        )


def parse_choices(content: bytes, folder: Path) -> dict[str, Any]:
    """The arguments of `Study` that a file's bytes give. Its paths start from `folder`."""
    document = _document(_decoded(content))
    _check_version(document.pop("version", None))
    choices = {}
    for key, value in document.items():
        if key in LIMITS:
            _check_place(key, "")
        parse = choose(_KEYS, key, "key")
        choices["source" if key == "prices" else key] = parse(key, value, folder)
    return choices


def files_named(path: Path) -> list[Path]:
    """The files and folders of data that a valid study file names."""
    document = _document(_decoded(path.read_bytes()))
    texts = []
    for key in DATA_KEYS:
        value: Any = document.get(key)
        for part in value if isinstance(value, list) and key == "prices" else [value]:
            if _is_table(part) or _is_corrected(part):
                texts.append(part.get(FILE) or part[TABLE])
            elif isinstance(part, str) and part.strip():
                texts.append(part)
    return [_path("A path", text, path.parent) for text in texts]


def read_spec(path: Path, overrides: dict[str, Any]) -> Spec:
    """The Spec of a study file. Data among the overrides replaces the file's, of either kind."""
    try:
        choices = parse_choices(path.read_bytes(), path.parent.resolve())
        Spec.of(**choices)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except InputError as error:
        raise InputError(f"Cannot open {path}. {error}") from None
    if overrides.get("source") is not None:
        choices |= {"tickers": None, "currency": None}
    if overrides.get("tickers"):
        choices["source"] = None
    return Spec.of(**choices | overrides)
