"""Write a Spec as the keys of a study file, with any data that exists only in memory."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from hashlib import sha256
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import pandas as pd

from portdep._core.errors import InputError, PortdepError
from portdep.data.frequency import FREQUENCIES
from portdep.io.saving import replacing, to_bytes
from portdep.study.file import (
    AMOUNT_COLUMNS,
    DATA_KEYS,
    TABLE,
    VERSION,
    looks_like_a_path,
    parse_choices,
)
from portdep.study.inputs import FILE, ByAsset, Corrected, InMemory, Names, OwnMeasure, Upload
from portdep.study.matrix import matrix_in_memory, restated
from portdep.study.spec import Spec, source_arguments

# Gives the text that stands for data in memory, from the key that holds it.
Placing = Callable[[str, Upload | InMemory], str]

_DIGEST_SHOWN = 12  # Hexadecimal digits: enough to tell one user's files apart.


def _path_text(path: str, folder: Path | None) -> str:
    """From the study's folder if it is inside, so that the two can move together."""
    if folder is not None:
        for form in (Path(path), Path(path).parent.resolve() / Path(path).name):
            if form.is_relative_to(folder) and ".." not in form.parts:
                return form.relative_to(folder).as_posix()
    return (Path(path).resolve() if ".." in Path(path).parts else Path(path)).as_posix()


def _names(given: Names, folder: Path | None) -> Any:
    """One name as plain text, unless that would be read as a file or as several."""
    names = [one.item() if isinstance(one, np.generic) else one for one in given.names]
    names = [name if type(name) is int else str(name) for name in names]
    if len(names) != 1 or not isinstance(names[0], str):
        return names
    name = names[0]
    is_plain = re.fullmatch(r"[\w^=.-]{1,100}", name) and not looks_like_a_path(name)
    return name if is_plain and not (folder and (folder / name).exists()) else names


def _amount(value: Any) -> Any:
    with suppress(TypeError, ValueError):
        return value if type(value) is int else float(value)
    return str(value)


def _by_asset(key: str, given: ByAsset) -> Any:
    convert = str if key == "sectors" else _amount
    if given.names is None:
        return [convert(value) for value in given.values]
    pairs = zip(given.names, given.values, strict=True)
    table = {str(name): convert(one) for name, one in pairs if key != "sectors" or pd.notna(one)}
    return {given.column: table} if given.column in AMOUNT_COLUMNS else table


def _data(key: str, value: Any, folder: Path | None, place: Placing) -> Any:
    if isinstance(value, Corrected):
        return value.plain() | {FILE: _data(key, value.file, folder, place)}
    if isinstance(value, InMemory):
        return {TABLE: place(key, value)}
    if isinstance(value, ByAsset):
        return _by_asset(key, value)
    if isinstance(value, Names):
        return _names(value, folder)
    text = place(key, value) if isinstance(value, Upload) else _path_text(value, folder)
    could_be_a_name = key in ("benchmark", "factors") and not looks_like_a_path(text)
    return f"./{text}" if could_be_a_name or text.startswith("~") else text


def _described(_: str, data: Upload | InMemory) -> str:
    name = data.name if isinstance(data, Upload) else "a table"
    return f"{name} in memory, {data.digest[:_DIGEST_SHOWN]}"


def settings_of(
    spec: Spec, folder: Path | None = None, place: Placing = _described
) -> dict[str, Any]:
    """Every choice that has a value, defaults too, under its key in a study file in `folder`."""
    settings: dict[str, Any] = {}
    for key, value in vars(spec).items():
        if value is None:
            continue
        if key == "source":
            arguments = source_arguments(value, lambda part: _data("prices", part, folder, place))
            settings |= {"prices": arguments.pop("source", None)} | arguments
        elif key == "reading":
            settings |= asdict(value)
        elif key == "limits":
            settings[key] = value.plain() or None
        elif isinstance(value, OwnMeasure):
            settings[key] = f"{value} in memory"
        elif key in DATA_KEYS:
            settings[key] = _data(key, value, folder, place)
        else:
            settings[key] = value.item() if isinstance(value, np.generic) else value
    return {key: value for key, value in settings.items() if value is not None}


def file_name_for(upload: Upload) -> str:
    """An upload's name, made fit for any disk. It is kept, since it can be that of its asset."""
    name = re.sub(r'[\x00-\x1f<>:"|?*]', "_", PureWindowsPath(upload.name).name)
    return name.strip(". ") or "data"


def _as_file(key: str, data: Upload | InMemory) -> tuple[str, bytes]:
    """A name and the bytes."""
    if isinstance(data, Upload):
        return file_name_for(data), data.content
    table = data.data.to_frame()
    if table.columns.inferred_type not in ("string", "integer"):
        table = table.rename(columns=str)
    return f"{key}.parquet", table.to_parquet()


class _Beside:
    """The files to write beside a study. One whose name is taken goes into a folder of its own."""

    def __init__(self, study: Path) -> None:
        self.study = study
        self.files: dict[Path, bytes] = {}

    def place(self, key: str, data: Upload | InMemory) -> str:
        name, content = _as_file(key, data)
        own_folder = f"data-{sha256(content).hexdigest()[:_DIGEST_SHOWN]}"
        for text in (name, f"{own_folder}/{name}"):
            path = self.study.parent / text
            if self._is_free(path, content):
                self.files[path] = content
                return text
        raise InputError(f"{path} is another file, and would be overwritten. Move it away.")

    def _is_free(self, path: Path, content: bytes) -> bool:
        if path == self.study or self.files.get(path, content) != content:
            return False
        return not path.exists() or (path.is_file() and path.read_bytes() == content)


def _says_the_same(path: Path, content: bytes) -> bool:
    with suppress(InputError):
        old = Spec.of(**parse_choices(path.read_bytes(), path.parent))
        return old == Spec.of(**parse_choices(content, path.parent))
    return False


def _check_names(spec: Spec) -> None:
    for key, value in vars(spec).items():
        names = [str(name) for name in value.names or ()] if isinstance(value, ByAsset) else []
        if len(set(names)) < len(names):
            raise InputError(f"A name occurs more than once in the {key}.")


def _with_matrix_as_file(spec: Spec) -> Spec:
    """A matrix in memory becomes a file, and what was stated of it becomes choices."""
    given = matrix_in_memory(spec)
    if given is None:
        return spec
    given = restated(given, spec)
    names = {one.per_year: name for name, one in FREQUENCIES.items()}
    per_year = given.units.per_year
    if per_year is not None and per_year not in names:
        raise InputError(
            f"A study file has no frequency of {per_year:g} periods a year. Annualise the matrix, "
            "and give frequency='annual'."
        )
    content = to_bytes(given.to_frame().rename(index=str), ".parquet")
    return spec.replace(
        source=Upload.of("matrix.parquet", content),
        n_obs=given.n_obs,
        frequency=None if per_year is None else names[int(per_year)],
        values={None: None, True: "percent", False: "returns"}[given.units.percent],
    )


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        file.write(content)


def write_spec(spec: Spec, path: Path, overwrite: bool) -> None:
    """Write a study file. One that says the same already is left alone, with its comments."""
    import tomli_w

    if isinstance(spec.measure, OwnMeasure):
        raise InputError(
            f"A study file cannot hold a function, and the measure is one ({spec.measure}). Save "
            "study.replace(measure='angular'), and give the function to Study.open as measure=."
        )
    _check_names(spec)
    spec = _with_matrix_as_file(spec)
    path = path.parent.resolve() / path.name
    beside = _Beside(path)
    defaults = settings_of(Spec())
    try:
        settings = settings_of(spec, path.parent, beside.place)
        chosen = {key: value for key, value in settings.items() if value != defaults.get(key)}
        content = tomli_w.dumps({"version": VERSION} | chosen).encode()
        if path.exists() and not overwrite and not _says_the_same(path, content):
            raise InputError(f"{path} is another study. To replace it, pass overwrite=True.")
        for file, data in beside.files.items():
            if not file.exists():
                _write(file, data)
        parse_choices(content, path.parent)  # What could not be opened is not saved.
        if not (path.exists() and _says_the_same(path, content)):
            _write(path, content)
    except OSError as error:
        raise PortdepError(f"Cannot write {path}: {error.strerror}.") from None
