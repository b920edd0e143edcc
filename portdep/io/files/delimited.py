"""A text file as a grid."""

import csv
import io
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from bs4.dammit import EncodingDetector

from portdep._core.errors import InputError
from portdep.data.checks import MAX_CELLS
from portdep.io.files.grid import Grid, check_cells, spread
from portdep.io.files.options import Options, option

_SEPARATORS = "\t;|,"  # In order of preference. Commas also stand inside numbers, dates and names.
_SAMPLED_LINES = 24  # Enough for the rows of a table to outnumber its titles and footers.
_SNIFFED_CHARACTERS = 2000  # The sniffer's search for quotes can take quadratic time.

# Western words have an accent or two in a row. Other scripts, taken as Western, come out as longer
# runs of accents and signs, or as bytes that Western text does not use.
_BEYOND_ASCII = r"[^\x00-\x7f\xa0]"
_GARBLED = re.compile(rf"(?={_BEYOND_ASCII}{{0,3}}[À-ÿ]){_BEYOND_ASCII}{{3}}|[\ufffdƒ]")
# Central European and Turkish letters come out as signs inside a word, or as accents where no
# Western language has them: Najwy¿szy, Wartoœæ, Závìreèný, Kapanýþ.
_MISPLACED = re.compile(r"[a-z][¹³¾¿][a-zà-ÿ]|¯[a-z]|œæ|[ìù][a-z]|øí|èn[ýíá]|ýþ\b")
_CHECKED_CHARACTERS = 4000  # The titles, the header and some rows.


def _typical_line(lines: pa.Array) -> str:
    """A line to sniff. Given several, the sniffer fails on titles, footers and ragged rows."""
    has_cells = np.flatnonzero(pc.match_substring_regex(lines, r"[^\s,;|].*[,;\t|]"))
    sampled = lines.take(spread(has_cells, _SAMPLED_LINES))
    sample: list[str] = [line[:_SNIFFED_CHARACTERS] for line in sampled.to_pylist()]
    # Lines that are punctuated alike sort together, so the median is one of the majority: not a
    # title, nor a row with a stray semicolon in a name.
    sample.sort(key=lambda line: re.findall(r"[;\t|]", line))
    return sample[(len(sample) - 1) // 2] if sample else ""


def _separator(lines: pa.Array) -> str:
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    try:
        return sniffer.sniff(_typical_line(lines), _SEPARATORS).delimiter
    except csv.Error:
        raise InputError(
            f"No table of two or more columns was found. {option('separator')}"
        ) from None


def decoded(data: bytes, encoding: str | None) -> str:
    """By a byte-order mark, else the stated encoding, else as UTF-8, else as Western Windows.

    Nothing else is guessed, because statistical guessers misread tables of numbers.
    """
    data, marked = EncodingDetector.strip_byte_order_mark(data)
    try:
        return data.decode(marked or encoding or "utf-8", "replace" if marked else "strict")
    except UnicodeError:
        if encoding:
            raise InputError(f"It is not in {encoding}. {option('encoding')}") from None
    text = data.decode("cp1252", "replace")
    start = text[:_CHECKED_CHARACTERS]
    if _GARBLED.search(start) or _MISPLACED.search(start):
        raise InputError(
            "It is not UTF-8, and makes no sense as Western text. Save it as UTF-8, or name its "
            f"encoding. {option('encoding', 'gbk', 'big5', 'cp932', 'cp949', 'cp1250', 'cp1251')}"
        )
    return text


def text_grid(text: str, options: Options) -> Grid:
    """The cells of a CSV file, or of one with another separator."""
    text = text.replace("\0", "")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    lines = pc.split_pattern(pa.array([text], pa.string()), "\n").flatten()
    separator = options.separator or _separator(lines)
    if len(text) > MAX_CELLS:
        check_cells(text.count(separator) + len(lines))
    if '"' not in text:
        return Grid.of(pc.split_pattern(lines, separator), separator)
    rows = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=False)
    return Grid.of_rows(rows, separator)
