"""The settings. Each has a default, a control, and a place in the URL."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import dash_mantine_components as dmc

from portdep import LINKAGES, MEASURES


@dataclass(frozen=True)
class Setting:
    """A choice that the user makes."""

    name: str
    label: str
    default: str
    widget: Callable[..., Any]

    def control(self) -> Any:
        """Its control, which the page keeps in step with the URL."""
        return self.widget(id={"setting": self.name}, label=self.label, size="xs")


def _select(titles: dict[str, str], width: int) -> Callable[..., Any]:
    data = [{"value": value, "label": label} for value, label in titles.items()]
    return partial(dmc.Select, data=data, allowDeselect=False, w=width)


_DATE = partial(dmc.TextInput, placeholder="YYYY-MM-DD", debounce=True, w=110)

SETTINGS = {
    setting.name: setting
    for setting in [
        Setting("measure", "Measure", "dcor", _select({name: m.title for name, m in MEASURES.items()}, 220)),
        Setting("linkage", "Linkage", "average", _select({name: name.title() for name in LINKAGES}, 110)),
        Setting("k", "Groups", "", partial(dmc.NumberInput, min=1, allowDecimal=False, placeholder="Auto", w=80)),
        Setting("start", "From", "", _DATE),
        Setting("end", "To", "", _DATE),
    ]
}
