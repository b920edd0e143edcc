"""A text file as a grid."""

import csv
import io
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from bs4.dammit import UnicodeDammit

from portdep._core.errors import InputError
from portdep.data.checks import MAX_CELLS
from portdep.io.files.grid import Grid, check_cells, spread
from portdep.io.files.options import Options, option

_SEPARATORS = "\t;|,"  # In order of preference. Commas also stand inside numbers, dates and names.
_SAMPLED_LINES = 24  # Enough for the rows of a table to outnumber its titles and footers.
_SNIFFED_CHARACTERS = 2000  # The sniffer's search for quotes can take quadratic time.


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


def text_grid(data: bytes, options: Options) -> Grid:
    """The cells of a CSV file, or of one with another separator."""
    # A byte-order mark, else UTF-8, else Western Windows. Statistical guessers misread tables of
    # numbers.
    stated = [options.encoding] if options.encoding else []
    decoded = UnicodeDammit(data, stated, user_encodings=["utf-8", "cp1252"])
    text = (decoded.unicode_markup or "").replace("\0", "")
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
