"""Headers that say what a column is, such as "Adj Close", and not which asset it is."""

import re

from portdep._core.errors import InputError
from portdep._core.text import listing
from portdep.io.files import words
from portdep.io.files.options import option

_LEAST_FIELDS = 1 / 3  # Of one asset's headers, this share are known. The rest can be any words.
_FEWEST_WITHOUT_VALUE = 3  # LOW and OPEN are tickers too, so it takes a third to show fields.


def _keys(headers: list[str]) -> list[str]:
    """Keys, with o, h, l, c and v spelled out where they are not tickers, as C and V can be."""
    keys = [words.key(header) for header in headers]
    has_range = {"h", "l", "c"} <= set(keys) and len(set(keys)) <= 3 * len(words.LETTERS)
    if has_range or keys.count("c") > 1:
        return [words.LETTERS.get(key, key) for key in keys]
    return keys


def named(headers: list[str], wanted: str) -> int | None:
    """The position of the header that a user names: as written, or else apart from its style."""
    wanted = wanted.strip()
    if wanted in headers:
        return headers.index(wanted)
    folded = [words.fold(header) for header in headers]
    if words.fold(wanted) in folded:
        return folded.index(words.fold(wanted))
    return words.find(headers, [words.key(wanted)]) if words.key(wanted) else None


def position_of(titles: dict[int, str], wanted: str) -> int | None:
    """The column with this header, or else with this number, counted from 1."""
    place = named(list(titles.values()), wanted)
    if place is not None:
        return list(titles)[place]
    return int(wanted) - 1 if wanted.isdecimal() and int(wanted) - 1 in titles else None


def chosen_field(fields: list[str], wanted: str | None) -> str:
    """The field that was asked for, or else the best one."""
    distinct = list(dict.fromkeys(fields))
    if wanted is not None:
        position = named(distinct, wanted)
        if position is None:
            raise InputError(
                f"It has no column {wanted!r}, only {listing(distinct, 12)}. {option('column')}"
            )
        return distinct[position]
    spelled = [words.LETTERS.get(field.lower(), field) for field in distinct]
    position = 0 if len(distinct) == 1 else words.find(spelled, words.VALUE)
    if position is None:
        raise InputError(
            f"Which of {listing(distinct, 12)} holds the prices or returns? {option('column')}"
        )
    return distinct[position]


def has_values(headers: list[str], wanted: str | None = None) -> bool:
    """Whether any header is a field of prices or returns, or the one that was asked for."""
    if wanted is not None and named(headers, wanted) is not None:
        return True
    return not set(_keys(headers)).isdisjoint(words.VALUE)


def are_one_asset(headers: list[str]) -> bool:
    """Whether the headers are the fields of one asset."""
    keys = _keys(headers)
    if set(keys) & {*words.ADJUSTED, *words.CLOSE} or {"bid", "ask"} <= set(keys):
        return True
    is_known = [key in words.FIELD for key in keys]
    if set(keys).isdisjoint(words.VALUE):
        return sum(is_known) >= max(_FEWEST_WITHOUT_VALUE, _LEAST_FIELDS * len(keys))
    n_fields = sum(
        known or bool(words.FIELD_WORD.search(header))
        for known, header in zip(is_known, headers, strict=True)
    )
    return n_fields == len(keys) or n_fields >= max(2, _LEAST_FIELDS * len(keys))


def _split(header: str, known: frozenset[str]) -> tuple[str, str] | None:
    """The asset and field in ``AAPL.Close``, ``Adj Close_AAPL`` or ``('Close', 'AAPL')``."""
    if words.key(header) in known:
        return None
    for gap in re.finditer(r"', '|[ _.:|-]+", header[: words.LONGEST_HEADER]):
        left = header[: gap.start()].removeprefix("('")
        right = header[gap.end() :].removesuffix("')")
        if words.key(right) in known and left:
            return left, right
        if words.key(left) in known and right:
            return right, left
    return None


def _flattened(headers: list[str], wanted: str | None) -> list[tuple[str, str]] | None:
    """Each column's asset and field, from headers that hold both."""
    if wanted is not None and named(headers, wanted) is not None:
        return None
    known = words.FIELD if wanted is None else words.FIELD | {words.key(wanted)}
    pairs = []
    for header in headers:
        pair = _split(header, known)
        if pair is None and wanted is None:
            return None
        pairs.append(pair or ("", header))  # With the field named, others need not be known.
    fields = [field for asset, field in pairs if asset]
    return pairs if fields and has_values(fields, wanted) else None


def assets_and_fields(headers: list[list[str]], wanted: str | None) -> list[tuple[str, str]] | None:
    """Each column's asset and field, from two header rows or from headers that hold both."""
    lower = headers[0]
    if len(headers) == 1:
        return _flattened(lower, wanted)
    upper = headers[1].copy()
    for i in range(1, len(upper)):
        upper[i] = upper[i] or upper[i - 1]  # A merged cell leaves blanks to its right.
    for assets, fields in [(lower, upper), (upper, lower)]:
        if has_values(fields) and all(assets):
            return list(zip(assets, fields, strict=True))
    # In unknown words, the fields are the row that has what was asked for, or else the lower.
    is_crossed = all(upper) and len(set(upper)) < len(upper) and len(set(lower)) < len(lower)
    if wanted is not None and named(upper, wanted) is not None and is_crossed:
        return list(zip(lower, upper, strict=True))
    if is_crossed or (all(upper) and wanted is not None and lower.count(wanted) > 1):
        return list(zip(upper, lower, strict=True))
    return _flattened(lower, wanted)
