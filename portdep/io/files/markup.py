"""Tables in HTML or in Excel's XML, which many sites serve under the ending .xls."""

import re
import warnings
from collections.abc import Iterator

from bs4 import BeautifulSoup, Tag, XMLParsedAsHTMLWarning

from portdep._core.errors import InputError
from portdep.io.files.grid import Grid
from portdep.io.files.workbooks import Book, grids_of

_START = re.compile(r"(?i)[\s\ufeff]*<(!doctype|!--|\?xml|html|head|body|meta|table|div|script)\b")
_MOST_CHARACTERS = 20_000_000  # The parser is slow, and keeps an object for every cell.
_WIDEST = 1000  # Columns that one cell may span or skip.
_WEB_PAGE = (
    "It is a web page or an XML file with no table of data, perhaps a page to log in. "
    "Download the data again, as CSV or Excel."
)


def is_markup(text: str) -> bool:
    """Whether a text is HTML or XML. A header such as ``<TICKER>,<DATE>`` is neither."""
    return bool(_START.match(text))


def _named(*names: str) -> re.Pattern[str]:
    """A tag's name, under any prefix."""
    return re.compile(rf"^(\w+:)?({'|'.join(names)})$")


def _number(cell: Tag, attribute: str, default: int) -> int:
    text = str(cell.get(attribute, ""))
    return min(int(text), _WIDEST) if text.isdecimal() else default


def _cells(row: Tag) -> list[str]:
    """A row's texts, with blanks for the columns that a cell skips or spans."""
    texts: list[str] = []
    for cell in row.find_all(_named("td", "th", "cell"), recursive=False):
        texts += [""] * (_number(cell, "ss:index", 0) - 1 - len(texts))
        texts.append(" ".join(cell.get_text(" ").split()))
        texts += [""] * (_number(cell, "colspan", 1) - 1 + _number(cell, "ss:mergeacross", 0))
    return texts


def _rows(parent: Tag) -> list[list[str]]:
    """The rows of the innermost tables, with a blank row after each table."""
    rows: list[list[str]] = []
    for table in parent.find_all(_named("table")):
        if table.find(_named("table")) is None:
            rows += [*map(_cells, table.find_all(_named("tr", "row"))), []]
    return rows


def markup_grids(text: str, sheet: str | None) -> Iterator[Grid]:
    """A grid for each sheet, or one for all the tables of a page."""
    if len(text) > _MOST_CHARACTERS:
        raise InputError("It is too large a file of HTML or XML. Save it as CSV or .xlsx.")
    with warnings.catch_warnings(action="ignore", category=XMLParsedAsHTMLWarning):
        page = BeautifulSoup(text, "html.parser")
    sheets = {str(each.get("ss:name")): each for each in page.find_all(_named("worksheet"))}
    if sheets:
        is_visible = {name: not each.find(_named("visible")) for name, each in sheets.items()}
        book = Book(is_visible, lambda name: _rows(sheets[name]), lambda _: set())
        yield from grids_of(book, sheet)
        return
    grid = Grid.of_rows(_rows(page), "\t")  # Its numbers are as people write them.
    if (grid.filled > 1).sum() < 2 or page.find("input", type="password"):
        raise InputError(_WEB_PAGE)
    yield grid
