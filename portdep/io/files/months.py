"""The names of months, in any language that Babel has."""

import re
from collections.abc import Callable, Iterator
from functools import cache

from portdep.io.files.words import fold

# Loading every language takes most of a second, so these are tried before the rest.
_USUAL_LANGUAGES = ("de", "fr", "es", "pt", "it", "nl", "da", "sv", "nb")
_SHORTEST_NAME = 3  # Letters. Shorter words in a date are such as "de", "th" and "г".
_MOST_WORDS = 100  # A column with more does not hold months, and would be slow to look up.


def month_word(text: str) -> str:
    """The word of a date that can be its month. It is the last, as a weekday can come first.

    >>> month_word("mardi 16 Février 2024"), month_word("2024-01")
    ('fevrier', '')
    """
    words = [re.sub(r"\W", "", word) for word in re.split(r"[\d\s,/-]+", fold(text))]
    return next((word for word in reversed(words) if len(word) >= _SHORTEST_NAME), "")


@cache
def _names(language: str) -> frozenset[tuple[str, int]]:
    """Each spelling of each month, with the month's number."""
    from babel.dates import get_month_names

    return frozenset(
        (month_word(name), month)
        for width in ("wide", "abbreviated")
        for context in ("format", "stand-alone")
        for month, name in get_month_names(width, context, language).items()
    )


def _language_groups() -> Iterator[list[str]]:
    from babel.localedata import locale_identifiers

    yield ["en"]
    yield ["en", *_USUAL_LANGUAGES]
    # Babel's other identifiers are regional variants, and small languages.
    yield [name for name in locale_identifiers() if len(name) == 2]


def _is_contraction(name: str, word: str) -> bool:
    """Whether `word` is `name` with letters left out, as "mrz" is for "marz"."""
    return re.match(".*".join(word), name) is not None


def _known(words: set[str], language: str, fits: Callable[[str, str], bool]) -> dict[str, int]:
    """The words that fit just one month in a language."""
    known = {}
    for word in words:
        months = {month for name, month in _names(language) if fits(name, word)}
        if len(months) == 1:
            known[word] = months.pop()
    return known


def _agreed(words: set[str], languages: list[str]) -> dict[str, int]:
    """Each word's month, by those of its languages that know most of the words.

    One word can be two months: "listopad" is November in Polish, and October in Croatian.
    """
    readings = [_known(words, language, str.startswith) for language in languages]
    agreed = {}
    for word in words:
        knowing = [reading for reading in readings if word in reading]
        most = max(map(len, knowing), default=0)
        months = {reading[word] for reading in knowing if len(reading) == most}
        if len(months) == 1:
            agreed[word] = months.pop()
    # Windows has abbreviations of its own.
    for word in words.difference(*readings):
        contracted = [_known({word}, language, _is_contraction) for language in _USUAL_LANGUAGES]
        months = {reading[word] for reading in contracted if reading}
        if len(months) == 1:
            agreed[word] = months.pop()
    return agreed


def month_numbers(words: set[str]) -> dict[str, int]:
    """The month of each `month_word`. A word that is no month, or could be two, is left out."""
    words = {word for word in words if word}
    if not words or len(words) > _MOST_WORDS:
        return {}
    for languages in _language_groups():
        if any(len(_known(words, name, str.startswith)) == len(words) for name in languages):
            break
    return _agreed(words, languages)
