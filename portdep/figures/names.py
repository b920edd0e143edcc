"""Text that has assets' names in it."""

import re
from collections.abc import Iterable
from html import escape
from textwrap import wrap

from portdep._core.labels import short_names

_LONGEST_NAME = 22  # Three then fit in a group's label of two lines.
_LINE = 36  # Characters of a label beside a bar.


def shortened(text: str, assets: Iterable[object], width: int = _LONGEST_NAME) -> str:
    """A text with the long names of assets in it cut down to what tells them apart."""
    names = [str(asset) for asset in assets]
    short = dict(zip(names, short_names(names, width), strict=True))
    found = [name for name in short if short[name] != name and name in text]
    if not found:
        return text
    longest_first = sorted(found, key=len, reverse=True)
    return re.sub("|".join(map(re.escape, longest_first)), lambda name: short[name[0]], text)


def bar_label(name: object, assets: Iterable[object]) -> str:
    """A group's name on one line or two, as plotly must be given it. Members go on the second."""
    text = shortened(str(name), assets)
    title, bracket, members = text.partition(" (")
    lines = wrap(text, _LINE, max_lines=2, placeholder="…")
    if bracket and len(title) <= _LINE < len(text):
        lines = [title, *wrap(f"({members}", _LINE, max_lines=1, placeholder="…)")]
    return "<br>".join(escape(line, quote=False) for line in lines)
