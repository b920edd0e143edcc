"""Which cells an .xlsx workbook shows as percentages. Calamine gives their values alone."""

import io
import re
import zipfile
from xml.etree import ElementTree

_BUILT_IN = {"9": "0%", "10": "0.00%"}  # Formats that a workbook uses without defining them.
_CELL = re.compile(rb'<(?:\w+:)?c (?=[^>]*\br="([A-Z]+)(\d+)")[^>]*\bs="(\d+)"')


def is_percent_format(code: str) -> bool:
    """Whether a number format multiplies by 100. A quoted or escaped sign is only printed."""
    return "%" in re.sub(r'"[^"]*"|[\\_].', "", code)


def _percent_styles(styles: ElementTree.Element) -> set[int]:
    defined = styles.iterfind("{*}numFmts/{*}numFmt")
    codes = _BUILT_IN | {each.attrib["numFmtId"]: each.attrib["formatCode"] for each in defined}
    used = [style.get("numFmtId", "") for style in styles.iterfind("{*}cellXfs/{*}xf")]
    return {style for style, number in enumerate(used) if is_percent_format(codes.get(number, ""))}


def _sheet_path(book: ElementTree.Element, links: ElementTree.Element, name: str) -> str:
    targets = {link.attrib["Id"]: link.attrib["Target"] for link in links}
    sheets = {sheet.get("name"): sheet for sheet in book.iterfind("{*}sheets/{*}sheet")}
    ids = [value for key, value in sheets[name].items() if key.endswith("}id")]
    target = targets[ids[0]]
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _column(letters: bytes) -> int:
    """0 for A, and 26 for AA."""
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number - 1


def percent_cells(data: bytes, sheet: str) -> set[tuple[int, int]]:
    """Their rows and columns, from 0. None are found in a workbook of another format."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:

        def part(name: str) -> ElementTree.Element:
            return ElementTree.fromstring(archive.read(f"xl/{name}"))

        try:
            styles = _percent_styles(part("styles.xml"))
            path = _sheet_path(part("workbook.xml"), part("_rels/workbook.xml.rels"), sheet)
            cells = _CELL.findall(archive.read(path)) if styles else []
        except (LookupError, ElementTree.ParseError):
            return set()
    return {
        (int(row) - 1, _column(letters)) for letters, row, style in cells if int(style) in styles
    }
