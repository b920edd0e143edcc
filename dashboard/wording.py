"""The library's messages name options of Python and the command line. A page has controls."""

import re

from portdep.io.files.options import DATE_ORDERS, DECIMALS, LAYOUTS, VALUES

# Each override of the reader, with the label of its control.
CORRECTIONS = {
    "column": "Value column",
    "ticker_column": "Ticker column",
    "values": "Values",
    "layout": "Layout",
    "date_order": "Dates",
    "decimal": "Decimal mark",
    "separator": "Separator",
    "encoding": "Encoding",
    "sheet": "Sheet",
    "table": "Table",
}
CHOICES = {
    "layout": LAYOUTS,
    "date_order": DATE_ORDERS,
    "values": VALUES,
    "decimal": DECIMALS,
    "separator": {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar"},
}
_ELSEWHERE = {
    "nav": "Capital, under Portfolio",
    "currency": "Convert to, under Data",
    "max_assets": "Assets, under Denoising",
}

_OPTION = re.compile(r"(?P<verb>[Ss]et) (?P<name>\w+)=(?P<values>[^()]*?) \(--[\w-]+\)")
_NAV = re.compile(r"\bnav \(--nav\)")
# What the library's messages say, and what a page says in its place.
_PHRASES = {
    "Give it as the weights, beside a file of prices.": "Add it as Holdings.",
    "Give it as the prices.": "Add it as Prices or returns.",
}
_MATRIX = re.compile(r"A matrix is enough for [^.]*\.")
_INSTEAD_OF_A_MATRIX = "The dashboard takes prices or returns."


def _control(found: re.Match[str]) -> str:
    name = found["name"]
    if name in _ELSEWHERE:
        return f"{found['verb']} {_ELSEWHERE[name]}"
    if name not in CORRECTIONS:
        return found[0]
    titles = CHOICES.get(name, {})
    values = [f"“{titles.get(one, one)}”" for one in re.findall("'(.*?)'", found["values"])]
    ending = f" to {' or '.join(values)}" if values else ""
    return f"{found['verb']} this file's {CORRECTIONS[name]}{ending}"


def in_page_words(text: str) -> str:
    """A message with each option replaced by its control.

    >>> in_page_words("Set date_order='dmy' or 'mdy' (--date-order).")
    "Set this file's Dates to “day first” or “month first”."
    """
    for phrase, ours in _PHRASES.items():
        text = text.replace(phrase, ours)
    text = _MATRIX.sub(_INSTEAD_OF_A_MATRIX, text)
    return _NAV.sub(_ELSEWHERE["nav"], _OPTION.sub(_control, text))
