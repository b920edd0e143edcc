"""Shorten long names by what differs among them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import count, takewhile

_GAP = "…"
_WORD = re.compile(r"[^\s_]+")
_CONJUNCTIONS = ("and ", "& ")
_FAMILY_WORDS = 2  # Names that open with this many of the same words are a family, as funds are.


def _cut(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1].rstrip(f" ,{_GAP}") + _GAP


def _without_shared_words(name: str, uses: Counter[str], width: int) -> str:
    """Drop the words that most names have, then the next most common, until the rest fits."""
    words = _WORD.findall(name)
    text = name
    for most_uses in sorted({uses[word] for word in words}, reverse=True)[1:]:
        kept = " ".join(word if uses[word] <= most_uses else _GAP for word in words)
        text = re.sub(f" ?{_GAP}[ {_GAP}]*", _GAP, kept).removeprefix(_GAP)
        if len(text) <= width:
            break
    lost_its_start = text.startswith(_CONJUNCTIONS)
    return _cut(name if lost_its_start else text, width)


def _shared_start(name: str, rival: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, name, rival)))


def _at_first_difference(name: str, rivals: list[str], width: int) -> str:
    """The start of a name, and then the part where it leaves the rival that is most like it."""
    shared = max(_shared_start(name, rival) for rival in rivals if rival != name)
    head = name[: width // 3].rstrip() + _GAP
    room = width - len(head)
    start = min(shared, len(name) - room)
    return head + _cut(name[start:], room)


def _numbered(label: str, taken: set[str], width: int) -> str:
    endings = (f" {number}" for number in count(2))
    options = (_cut(label, max(width - len(ending), 1)) + ending for ending in endings)
    return next(option for option in options if option not in taken)


def short_names(names: Iterable[object], width: int) -> list[str]:
    """Names of at most `width` characters, which differ wherever the full names do.

    A name that fits is left as it is. Give all the names that a reader may meet together.

    >>> funds = [f"State Street Select Sector SPDR {name} ETF" for name in ("Energy", "Utilities")]
    >>> short_names([*funds, "Invesco DB Commodity Index Tracking Fund", "GLD"], 20)
    ['Energy…', 'Utilities…', 'Invesco DB Commodit…', 'GLD']
    """
    texts = [str(name) for name in names]
    words = {name: _WORD.findall(name) for name in sorted(set(texts))}
    uses = Counter(word for own in words.values() for word in set(own))
    families = Counter(tuple(own[:_FAMILY_WORDS]) for own in words.values())

    claims = defaultdict(list)
    for name, own in words.items():
        if len(name) > width and families[tuple(own[:_FAMILY_WORDS])] > 1:
            claims[_without_shared_words(name, uses, width)].append(name)
        else:
            claims[_cut(name, width)].append(name)

    short = {name: name for name in words if len(name) <= width}
    taken = set(short)
    for claimed, rivals in claims.items():
        for name in rivals:
            if name in short:
                continue
            label = claimed if len(rivals) == 1 else _at_first_difference(name, rivals, width)
            short[name] = _numbered(label, taken, width) if label in taken else label
            taken.add(short[name])
    return [short[name] for name in texts]
