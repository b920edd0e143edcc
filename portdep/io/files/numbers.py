"""Cells of text as numbers, whatever the decimal mark, grouping, currency or mark for a gap."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from portdep._core.arrays import Bools, Floats, Ints
from portdep._core.errors import InputError
from portdep.io.files.grid import Grid, spread
from portdep.io.files.options import option

# A lone letter is one of CRSP's codes for a missing return. A spreadsheet's errors start with #.
_MISSING = (
    r"(?i)^(|[.?–—-]+|[a-e]|nan?|n[./]?[ad]\.?|<na>|null|none|nil|missing|\\n|#[a-z].*|[$€£] ?-)$"
)
_CURRENCY = r"[A-Z]{0,2}\p{Sc}|[A-Z]{3}|GBp|Rs\.?|kr\.?|zł|Fr\."
# Each pattern is replaced in turn, to leave a sign, digits and marks.
_SPELLINGS = [
    (r"^=?\"(.*)\"$|^'(.*)$", r"\1\2"),  # A spreadsheet's ways to keep a number as text.
    (rf"^([-+−(]?)(?:{_CURRENCY})|(?:{_CURRENCY}|p)$", r"\1"),  # A currency, or pence.
    (r"[ '’%]", ""),  # Other marks for thousands, and the percent sign.
    (r"^\((.*)\)$|^(.*)-$|^[−–](.*)$", r"-\1\2\3"),  # Other ways to write a minus.
]
_AMBIGUOUS = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"  # 1.234 is about one, or about a thousand.
_LEAP = 2.5  # In powers of ten. A misread mark makes it 3, give or take the price's own move.

# How much of a large file is searched for its decimal mark. More would be surer, but slower.
_SAMPLED_CELLS = 997
_NEIGHBOUR_ROWS = 1000
_NEIGHBOUR_COLUMNS = 32


@dataclass(frozen=True)
class Numbers:
    """Parsed cells, which of them had a percent sign, and the decimal mark."""

    values: Floats
    percent: Bools
    decimal: str


def matches(cells: pa.Array, pattern: str) -> Bools:
    """Which cells contain a match."""
    if not len(cells):  # Compiling the pattern costs more than searching a small table does.
        return np.zeros(0, bool)
    return np.asarray(pc.match_substring_regex(cells, pattern))


def _bare(cells: pa.Array) -> pa.Array:
    cells = pc.utf8_normalize(cells, "NFKC")  # Full-width digits, and the many kinds of space.
    for pattern, replacement in _SPELLINGS:
        cells = pc.replace_substring_regex(cells, pattern, replacement)
    return cells


def _form(decimal: str) -> str:
    """A number with this decimal mark. Groups are of three digits, or of two as in India."""
    point = f"[{decimal}]"
    group = "[,]" if decimal == "." else "[.]"
    whole = rf"(\d+|[1-9]\d{{0,2}}({group}\d{{2,3}})*{group}\d{{3}})"
    return rf"^[-+]?({whole}({point}\d*)?|{point}\d+)([eE][-+]?\d+)?$"


def is_missing(cells: pa.Array) -> Bools:
    """Which cells are blank, or a mark for a missing value."""
    return matches(cells, _MISSING)


def is_number(cells: pa.Array) -> Bools:
    """Which cells are numbers under either decimal mark."""
    return matches(_bare(cells), f"{_form('.')}|{_form(',')}")


def _floats(cells: pa.Array, skip: Bools) -> Floats:
    numbers = pc.if_else(skip, None, cells).cast(pa.float64())
    return np.array(numbers.to_numpy(zero_copy_only=False))


def _convert(bare: pa.Array, skip: Bools, decimal: str) -> Floats:
    ungrouped = pc.replace_substring(bare, "," if decimal == "." else ".", "")
    return _floats(pc.replace_substring(ungrouped, ",", "."), skip)


def _shown_decimal(bare: pa.Array) -> str | None:
    """The decimal mark that most of the cells which can be read in only one way show."""
    fits_point = matches(bare, _form("."))
    fits_comma = matches(bare, _form(","))
    if np.array_equal(fits_point, fits_comma):
        return None
    return "." if fits_point.sum() >= fits_comma.sum() else ","


def _count_leaps(values: Floats) -> int:
    with np.errstate(all="ignore"):
        magnitudes = np.log10(np.abs(values))
        return int(np.sum(np.abs(np.diff(magnitudes, axis=0)) > _LEAP))


def _likely_decimal(
    bare: pa.Array, missing: Bools, width: int, separator: str | None, place: Callable[[int], str]
) -> str:
    """Decide whether 1.234 is about one or about a thousand, when no other cell tells."""
    ambiguous = np.flatnonzero(matches(bare, _AMBIGUOUS))
    if not len(ambiguous):
        return "."
    # A series that runs 987, 1.012 must not leap by a factor of a thousand.
    skip = missing | ~matches(bare, _form("."))
    point_leaps = _count_leaps(_convert(bare, skip, ".").reshape(-1, width))
    comma_leaps = _count_leaps(_convert(bare, skip, ",").reshape(-1, width))
    if point_leaps != comma_leaps:
        return "." if point_leaps < comma_leaps else ","
    # Files are saved with semicolons where the comma is the decimal mark.
    customary = "," if separator == ";" else "."
    first = int(ambiguous[0])
    example = bare[first].as_py()
    if customary in example:
        return customary
    raise InputError(
        f"{place(first)}: {example!r} could have a decimal mark or a thousands mark, and no other "
        f"number tells. {option('decimal', '.', ',')}"
    )


def _not_a_number(cell: str, decimal: str) -> str:
    problem = "is text, not a number"
    if is_number(pa.array([cell]))[0]:
        problem = f"does not fit the decimal mark {decimal!r}"
    return (
        f"{cell[:40]!r} {problem}. Correct or empty it. To read just one column: {option('column')}"
    )


def parse_numbers(
    grid: Grid,
    rows: Ints,
    columns: list[int],
    *,
    decimal: str | None,
    place: Callable[[int], str],
    labels: tuple[int | None, ...] = (),
) -> Numbers:
    """Parse a rectangle of a grid. `place` names a cell, given its count along the rows.

    Unless `decimal` is given, the mark comes from these cells, else from any other columns but
    those of `labels`, else from the series' continuity, else from what is customary in such a file.
    """
    cells = grid.take(rows, columns)
    width = len(columns)
    # Most files hold plain numbers and blanks, and need no pattern matching.
    with suppress(pa.ArrowInvalid):
        if (decimal or _shown_decimal(spread(cells, _SAMPLED_CELLS))) == ".":
            values = _floats(cells, np.asarray(pc.equal(cells, ""))).reshape(-1, width)
            return Numbers(values, np.zeros(values.shape, bool), ".")

    missing = is_missing(cells)
    bare = _bare(cells)
    decimal = decimal or _shown_decimal(bare)
    if decimal is None:
        others = [p for p in range(min(grid.width, _NEIGHBOUR_COLUMNS)) if p not in labels]
        decimal = _shown_decimal(_bare(grid.take(rows[:_NEIGHBOUR_ROWS], others)))
    if decimal is None:
        decimal = _likely_decimal(bare, missing, width, grid.separator, place)
    wrong = np.flatnonzero(~missing & ~matches(bare, _form(decimal)))
    if len(wrong):
        first = int(wrong[0])
        raise InputError(f"{place(first)}: {_not_a_number(cells[first].as_py(), decimal)}")
    values = _convert(bare, missing, decimal).reshape(-1, width)
    return Numbers(values, matches(cells, "%").reshape(-1, width), decimal)
