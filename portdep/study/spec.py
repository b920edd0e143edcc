"""Every choice of a study. Arguments, command-line options and URLs all parse into a Spec."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, fields
from datetime import date
from typing import Any

import pandas as pd

import portdep
from portdep._core.errors import InputError
from portdep._core.options import choose, whole_number
from portdep.data.capital import check_nav
from portdep.data.checks import MAX_ROWS
from portdep.data.dataset import FEWEST_ROWS
from portdep.data.frequency import FREQUENCIES
from portdep.data.given import GivenMatrix
from portdep.data.period import limits
from portdep.dependence.measures import DEFAULT_MEASURE, measure_of
from portdep.io.files.options import Options
from portdep.study.inputs import (
    READING,
    ByAsset,
    Corrected,
    InMemory,
    Location,
    Names,
    OwnMeasure,
    Reference,
    Source,
    Tickers,
    Upload,
    labels_of,
    parts_of,
    reference_of,
)
from portdep.study.limits import Limits
from portdep.study.recording import record

NATIVE = "native"  # As a frequency: the data's own, even where closing hours differ.
FORECAST = "forecast"  # The default risk method. Its table, like two others, is slow to import.
GROUP_BY = {"groups": "the groups found in the data", "sectors": "the sectors given"}
_NO_LIMITS = Limits()


@dataclass(frozen=True)
class Spec:
    """The choices of a `Study`, frozen and checked. `Study` describes each one.

    Make one with `Spec.of`, which takes what `Study` takes. `to_dict` gives that back.
    """

    source: Source = None
    reading: Options = field(default_factory=Options)
    start: str | None = None
    end: str | None = None
    frequency: str | None = None
    n_obs: int | None = None
    clean: bool = True
    weights: Location | ByAsset | None = None
    sectors: Location | ByAsset | None = None
    nav: float | None = None
    benchmark: Reference = None
    factors: Reference = None
    method: str = FORECAST
    group_by: str = "groups"
    measure: str | OwnMeasure = DEFAULT_MEASURE
    linkage: str | None = None
    n_clusters: int | None = None
    remove_market: bool = False
    denoiser: str | None = None
    seed: int = 0
    limits: Limits = _NO_LIMITS

    def __post_init__(self) -> None:
        choices = vars(self)
        limits(choices["start"], choices["end"])
        check_nav(choices["nav"])
        whole_number(choices["seed"], "seed", 0, 2**63)
        if choices["n_obs"] is not None:
            whole_number(choices["n_obs"], "n_obs", FEWEST_ROWS, MAX_ROWS)
        measure_of(choices["measure"])
        for name, table in _NAMED_CHOICES.items():
            if not _is_default(name, choices[name]):
                choose(table(), choices[name], name)

    def __getattribute__(self, name: str) -> Any:
        if name in _DEFAULTS:
            record([name])
        return super().__getattribute__(name)

    @classmethod
    def of(cls, **choices: Any) -> "Spec":
        """Parse choices.

        Parameters
        ----------
        **choices
            The arguments of `Study`, apart from the executor.

        Returns
        -------
        Spec

        Examples
        --------
        >>> spec = Spec.of(tickers=["KO", "PEP"], start=2020, measure="dcor")
        >>> spec.to_dict()
        {'tickers': 'KO PEP', 'start': '2020', 'measure': 'dcor'}
        >>> Spec.of(**spec.to_dict()) == spec
        True
        """
        return cls().replace(**choices)

    def replace(self, **changes: Any) -> "Spec":
        """Change some choices.

        Parameters
        ----------
        **changes
            As for `Spec.of`.

        Returns
        -------
        Spec
        """
        for name in changes:
            choose(dict.fromkeys(ARGUMENTS), name, "choice")
        tickers = changes.pop("tickers", None)
        currency = changes.pop("currency", None)
        if tickers:
            changes.setdefault("source", None)
        if currency and not tickers:
            raise InputError("Only downloads can be converted: a file does not say its currency.")
        overrides = {name: changes.pop(name) for name in READING if name in changes}
        choices = vars(self) | changes
        choices["reading"] = Options(**asdict(choices["reading"]) | overrides)
        for name in ("start", "end"):
            choices[name] = _date_text(choices[name])

        first, _ = limits(choices["start"], choices["end"])
        parts = parts_of(choices["source"])
        if tickers:
            parts += (Tickers.of(tickers, currency, first),)
        parts = tuple(one.reaching(first) if isinstance(one, Tickers) else one for one in parts)
        choices["source"] = parts or None
        holdings = choices["weights"]
        if isinstance(holdings, pd.DataFrame) and choices["sectors"] is None:
            choices["sectors"] = holdings.get("sector")
        for name in ("benchmark", "factors"):
            choices[name] = reference_of(choices[name], name)
        for name in ("weights", "sectors"):
            choices[name] = labels_of(choices[name], name)
        choices["measure"] = _measure(choices["measure"])
        if choices["frequency"] == "annual":
            choices["frequency"] = "yearly"
        choices["limits"] = Limits.of(choices["limits"])
        return Spec(**choices)

    def token(self, name: str) -> str:
        """Text that stands for a choice's value in a key. Asking for it is no reading."""
        return repr(vars(self)[name])

    def to_dict(self, only: set[str] | None = None) -> dict[str, Any]:
        """The choices that differ from the defaults, as the arguments that give them.

        Parameters
        ----------
        only : set of str, optional
            Leaves out all other fields.

        Returns
        -------
        dict
            Text, numbers, lists and dicts, so it can be saved as JSON or TOML. A file that is held
            in memory is given by its name, and a table as a DataFrame.
        """
        arguments: dict[str, Any] = {}
        for name, value in vars(self).items():
            if value == _DEFAULTS[name] or (only is not None and name not in only):
                continue
            if name == "source":
                arguments |= source_arguments(value, _plain)
            elif isinstance(value, Options):
                arguments |= asdict(value)
            elif value is not None:
                arguments[name] = _plain(value)
        return {name: value for name, value in arguments.items() if value is not None}

    def python(self, only: set[str] | None = None) -> str:
        """The call that makes a Study of these choices.

        Parameters
        ----------
        only : set of str, optional
            Leaves out all other fields.

        Returns
        -------
        str
            A table that was handed over in Python is called ``your_data``, ``your_benchmark`` or
            ``your_factors``, and a function ``your_measure``.
        """
        arguments = [
            f"    {name}={_written(name, value)},\n" for name, value in self.to_dict(only).items()
        ]
        return f"portdep.Study(\n{''.join(arguments)})" if arguments else "portdep.Study()"


_DEFAULTS = {choice.name: choice.default for choice in fields(Spec)}
ARGUMENTS = (*(name for name in _DEFAULTS if name != "reading"), "tickers", "currency", *READING)


def _risk_methods() -> dict[str, None]:
    from portdep.portfolio.model import RISK_METHODS

    return RISK_METHODS


_NAMED_CHOICES: dict[str, Callable[[], Mapping[str, Any]]] = {
    "frequency": lambda: FREQUENCIES | {NATIVE: None},
    "method": _risk_methods,
    "group_by": lambda: GROUP_BY,
    "linkage": lambda: portdep.LINKAGES,
    "denoiser": lambda: portdep.DENOISERS,
}


def _is_default(name: str, value: object) -> bool:
    return isinstance(value, str | None) and value == _DEFAULTS[name]


def _measure(given: Any) -> str | OwnMeasure:
    if isinstance(given, OwnMeasure):
        return given
    return OwnMeasure(given) if callable(given) else measure_of(given).name


def _date_text(when: object) -> str | None:
    if isinstance(when, date):
        return when.strftime("%Y-%m-%d")
    return str(when) if when else None


def source_arguments(source: Source, written: Callable[[Any], Any]) -> dict[str, Any]:
    """The source, tickers and currency that give some data, with each file or table `written`."""
    arguments: dict[str, Any] = {}
    others = [written(part) for part in source or () if not isinstance(part, Tickers)]
    if others:
        arguments["source"] = others if len(others) > 1 else others[0]
    for part in source or ():
        if isinstance(part, Tickers):
            arguments |= {"tickers": part.symbols, "currency": part.currency}
    return arguments


def _written(name: str, value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(_written(name, one) for one in value)}]"
    if isinstance(value, pd.DataFrame | GivenMatrix) or callable(value):
        return "your_data" if name == "source" else f"your_{name}"
    return repr(value)


def _plain(value: Any) -> Any:
    if isinstance(value, Corrected):
        return {key: _plain(one) for key, one in value.plain().items()}
    if isinstance(value, Upload):
        return value.name
    if isinstance(value, InMemory):
        return value.data if isinstance(value.data, GivenMatrix) else value.data.to_frame()
    if isinstance(value, OwnMeasure):
        return value.func
    if isinstance(value, ByAsset | Limits):
        return value.plain()
    if isinstance(value, Names):
        return list(value.names)
    return value
