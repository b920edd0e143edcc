"""The settings. Each has a place in the URL, and most have a control."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import dash_mantine_components as dmc
from dash import html

from portdep import FREQUENCIES, LINKAGES, MEASURES, InputError, Spec
from portdep._core.options import choose
from portdep.report.page import CHAPTERS
from portdep.sections.glossary import DENOISER_TITLES, RISK_TITLES
from portdep.sections.noise import QUICK_ASSETS
from portdep.study.inputs import Names

Widget = partial[Any]

_MOST_DIGITS = 8
BETWEEN_NAMES = "|"  # In a setting that holds several. A fund's name may have a comma.


def whole(text: str) -> int | None:
    """A whole number from the URL, or None for a blank."""
    if text and not (text.isdecimal() and len(text) <= _MOST_DIGITS):
        raise InputError(f"{text!r} is not a whole number.")
    return int(text) if text else None


def _amount(text: str) -> float:
    """Digits with at most one point. A comma could be a decimal mark or a thousands mark."""
    if not re.fullmatch(r"\d+(\.\d+)?(e\+?\d+)?", text.replace(" ", "")):
        raise InputError(f"{text!r} is not an amount. Write it without commas, such as 2500000.")
    return float(text.replace(" ", ""))


def _names(text: str) -> Names:
    return Names(tuple(text.split(BETWEEN_NAMES)))


@dataclass(frozen=True)
class Setting:
    """A choice that the user makes.

    Attributes
    ----------
    choice : str
        The field of the Spec that it sets, if any. Panels read the others themselves.
    values : mapping, optional
        The field's value for each text, where there are few.
    read : callable
        Otherwise gives the field's value for a text that is not blank.
    """

    name: str
    label: str = ""
    meaning: str = ""
    widget: Widget | None = None
    choice: str = ""
    values: Mapping[str, Any] | None = None
    read: Callable[[str], Any] = str

    def parse(self, text: str) -> Any:
        """The field's value for a text in the URL."""
        if self.values is not None:
            return choose(self.values, text, self.name)
        return self.read(text) if text else None

    def default(self, spec: Spec) -> str:
        """The text for a Spec's own value."""
        value = getattr(spec, self.choice) if self.choice else None
        if self.values is not None:
            return next(text for text, meaning in self.values.items() if meaning == value)
        if isinstance(value, Names):
            return BETWEEN_NAMES.join(map(str, value.names))
        is_file = self.read is _names  # A blank then keeps the file.
        return "" if value is None or is_file else str(value)

    def control(self, text: str) -> html.Div:
        """Its control, which the page keeps in step with the URL."""
        assert self.widget is not None
        value: Any = text
        if self.widget.func is dmc.MultiSelect:
            value = text.split(BETWEEN_NAMES) if text else []
        options: dict[str, Any] = {"id": {"setting": self.name}, "label": self.label, "size": "xs"}
        if self.lists_assets:  # Until the data is read, only its own value is known.
            options["data"] = text.split(BETWEEN_NAMES) if text else []
        return html.Div(self.widget(value=value, **options), title=self.meaning)

    @property
    def lists_assets(self) -> bool:
        """Whether its control offers the names of the assets."""
        return self.widget is not None and "searchable" in self.widget.keywords


def select(titles: Mapping[str, str], width: int, blank: str | None = None) -> Widget:
    """A choice among some values, shown by their titles."""
    return partial(
        dmc.Select,
        data=[{"value": value, "label": label} for value, label in titles.items()],
        w=width,
        allowDeselect=False,
        clearable=bool(blank),
        placeholder=blank,
        maxDropdownHeight=360,
    )


def _number(blank: str) -> Widget:
    """It is taken on Enter or on leaving, so that 12 is never first a 1."""
    return partial(_text(blank, 78), inputProps={"inputMode": "numeric"})


def _text(blank: str, width: int = 104) -> Widget:
    return partial(dmc.TextInput, placeholder=blank, debounce=True, w=width)


def _titled(names: Iterable[str]) -> dict[str, str]:
    return {name: name.capitalize() for name in names}


def _date(name: str, blank: str) -> Widget:
    """A date to type, with a calendar to pick it from."""
    label: dict[str, Any] = {"aria-label": f"Pick the {name} date"}
    calendar = dmc.Popover(
        [
            dmc.PopoverTarget(html.Button(className="calendar", **label)),
            dmc.PopoverDropdown(dmc.DatePicker(id={"calendar": name}, size="xs")),
        ],
        id={"popover": name},
        trapFocus=True,
        returnFocus=True,
        shadow="md",
    )
    return partial(_text(blank, 122), rightSection=calendar, rightSectionPointerEvents="all")


_SEARCH = {
    "searchable": True,
    "clearable": True,
    "filter": {"function": "exactFirst"},
    "selectFirstOptionOnChange": True,
    "nothingFoundMessage": "No such asset",
    "comboboxProps": {"width": "max-content", "position": "bottom-start"},
}
_ASSET = partial(dmc.Select, placeholder="Type a name", w=150, **_SEARCH)
_ASSETS = partial(dmc.MultiSelect, placeholder="Type names", miw=220, **_SEARCH)
_MEASURES = {name: measure.title for name, measure in MEASURES.items()}
_CHAPTERS = [{"value": name, "label": chapter.title} for name, chapter in CHAPTERS.items()]

_OF_THE_SPEC = [
    Setting(
        "start",
        "From",
        "A year, a month or a day, year first, or 3y, 6m or ytd.",
        _date("start", "The start"),
        "start",
    ),
    Setting("end", "To", "A year, a month or a day, year first.", _date("end", "The end"), "end"),
    Setting(
        "frequency",
        "Frequency",
        "Auto is the data's own, or weekly if closing hours differ.",
        select(_titled(FREQUENCIES), 104, "Auto"),
        "frequency",
    ),
    Setting(
        "clean",
        "Bad prices",
        "Bad ticks and stale prices.",
        select({"yes": "Treat as missing", "no": "Keep"}, 140),
        "clean",
        {"yes": True, "no": False},
    ),
    Setting(
        "measure", "Measure", "How two assets are compared.", select(_MEASURES, 196), "measure"
    ),
    Setting(
        "linkage",
        "Linkage",
        "How the tree joins its branches. By default each group is one branch.",
        select(_titled(LINKAGES), 110, "By group"),
        "linkage",
    ),
    Setting(
        "k",
        "Cut",
        "Cut the tree into this many clusters. Auto shows the groups that were found.",
        _number("Auto"),
        "n_clusters",
        read=whole,
    ),
    Setting(
        "market",
        "Market",
        "Take the common move out, to see sectors better.",
        select(_titled(["keep", "remove"]), 92),
        "remove_market",
        {"keep": False, "remove": True},
    ),
    Setting(
        "by",
        "Divide risk by",
        "The groups found in the data, or the sectors that were given.",
        select(_titled(["groups", "sectors"]), 100),
        "group_by",
    ),
    Setting(
        "risk",
        "Risk is",
        "Next month's forecast, or the whole period's as it was or denoised.",
        select(RISK_TITLES, 230),
        "method",
    ),
    Setting(
        "nav",
        "Capital",
        "What market values are shares of.",
        _text("Auto", 120),
        "nav",
        read=_amount,
    ),
    Setting("benchmark", "Benchmark", "An asset of the data.", _ASSET, "benchmark", read=_names),
    Setting(
        "factors",
        "Factors",
        "Assets of the data.",
        _ASSETS,
        "factors",
        read=_names,
    ),
    Setting(
        "method",
        "Denoiser",
        "The method that takes the noise out. The default is the one that did best.",
        select(DENOISER_TITLES, 210, "The winner"),
        "denoiser",
    ),
]
_OF_A_PANEL = [
    Setting("find", "Find", "Zoom to an asset's branch.", _ASSET),
    Setting(
        "versus",
        "Compare with",
        "Another measure, or else the two periods.",
        select(_MEASURES, 196, "Two periods"),
    ),
    Setting(
        "split",
        "Split at",
        "The second period's first date. The default is the middle.",
        _date("split", "The middle"),
    ),
    Setting("a", "Asset", "The first of the pair.", _ASSET),
    Setting("b", "Other asset", "The second of the pair. The default is the closest.", _ASSET),
    Setting("pick", "How many", "The number of assets to pick.", _number("Auto")),
    Setting(
        "rank",
        "Rank by",
        "Auto is the tracking error with a benchmark, and otherwise the volatility.",
        select(
            {"volatility": "Volatility", "tracking_error": "Tracking error", "bets": "Bets"},
            130,
            "Auto",
        ),
    ),
    Setting(
        "replay",
        "Also replay",
        "A year, a month, or two dates.",
        _text("2020-02-20:2020-03-23", 170),
    ),
    Setting("max_lag", "Longest lag", "In days, or whatever a row is.", _number("5")),
    Setting(
        "window",
        "Window",
        "How many days, or other rows, each matrix is made from.",
        _number("Auto"),
    ),
    Setting(
        "assets",
        "Assets",
        "With more, the denoisers are compared on a sample of this many.",
        _number(str(QUICK_ASSETS)),
    ),
    Setting("title", "Title", "The report's heading.", _text("The usual", 280)),
    Setting(
        "chapters",
        "Sections",
        "What the report holds.",
        partial(dmc.MultiSelect, data=_CHAPTERS, placeholder="All", clearable=True, miw=280),
    ),
]
_BY_CLICKING = ["view", "theme", "work", "focus", "date", "file"]

SETTINGS = {setting.name: setting for setting in _OF_THE_SPEC + _OF_A_PANEL}
SETTINGS |= {name: Setting(name) for name in _BY_CLICKING}


def settings_of(spec: Spec) -> dict[str, str]:
    """The settings that stand for a Spec's choices."""
    return {setting.name: setting.default(spec) for setting in _OF_THE_SPEC}


def choices_of(settings: Mapping[str, str], spec: Spec) -> dict[str, Any]:
    """The choices in which some settings differ from a Spec."""
    return {
        setting.choice: setting.parse(settings[setting.name])
        for setting in _OF_THE_SPEC
        if settings[setting.name] != setting.default(spec)
    }
