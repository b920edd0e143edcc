"""The sheets of a workbook, as grids."""

import io
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple

from portdep._core.errors import InputError
from portdep._core.text import listing
from portdep.io.files.grid import Grid, check_cells
from portdep.io.files.options import option
from portdep.io.files.percent_cells import is_percent_format, percent_cells

OLD_EXCEL = b"\xd0\xcf\x11\xe0"  # The first bytes of an .xls file.
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")  # Parts of other files that start so.
_WORD = "WordDocument".encode("utf-16-le")


class Book(NamedTuple):
    """Whether each sheet is visible, by name, and functions that read one."""

    is_visible: dict[str, bool]
    rows: Callable[[str], list[list[Any]]]
    shown_as_percent: Callable[[str], set[tuple[int, int]]]


def _old_book(data: bytes) -> Book:
    """An .xls file. Calamine refuses some that index providers publish."""
    import xlrd

    if _ENCRYPTED in data:
        raise InputError("It is locked with a password. Save a copy without one.")
    if _WORD in data and "Workbook".encode("utf-16-le") not in data:
        raise InputError("It is a Word document, not a table. Save the data as CSV or Excel.")
    log = io.StringIO()  # Its warnings would be printed.
    opened = partial(
        xlrd.open_workbook,
        file_contents=data,
        logfile=log,
        ragged_rows=True,
        ignore_workbook_corruption=True,
    )
    book = opened()

    def value(cell: Any) -> Any:
        if cell.ctype == xlrd.XL_CELL_DATE:
            moment = xlrd.xldate_as_datetime(cell.value, book.datemode)
            if cell.value < 1:
                return moment.time()
            return moment.date() if cell.value.is_integer() else moment
        if cell.ctype == xlrd.XL_CELL_BOOLEAN:
            return bool(cell.value)
        return "" if cell.ctype == xlrd.XL_CELL_ERROR else cell.value

    def rows(name: str) -> list[list[Any]]:
        return [list(map(value, row)) for row in book.sheet_by_name(name).get_rows()]

    def shown_as_percent(name: str) -> set[tuple[int, int]]:
        try:
            styled = opened(formatting_info=True, on_demand=True)
            sheet = styled.sheet_by_name(name)
        except Exception:  # Its values were read, though its formats are at fault.
            return set()
        codes = {key: style.format_str or "" for key, style in styled.format_map.items()}
        is_percent = [is_percent_format(codes.get(each.format_key, "")) for each in styled.xf_list]
        return {
            (row, column)
            for row, cells in enumerate(sheet.get_rows())
            for column, cell in enumerate(cells)
            if cell.ctype == xlrd.XL_CELL_NUMBER and is_percent[cell.xf_index]
        }

    is_visible = {sheet.name: not sheet.visibility for sheet in book.sheets()}
    return Book(is_visible, rows, shown_as_percent)


def _new_book(data: bytes) -> Book:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(io.BytesIO(data))

    def rows(name: str) -> list[list[Any]]:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        check_cells(sheet.total_height * sheet.total_width)
        return sheet.to_python(skip_empty_area=False)

    visible = SheetVisibleEnum.Visible
    is_visible = {sheet.name: sheet.visible == visible for sheet in book.sheets_metadata}
    return Book(is_visible, rows, partial(percent_cells, data))


def _spelled(cell: Any) -> str:
    """A cell as text. The ticker 7203 is stored as the number 7203.0."""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def grids_of(book: Book, wanted: str | None) -> Iterator[Grid]:
    """The sheet that is named, or else each visible sheet that is not empty, in order."""
    if wanted is not None and wanted not in book.is_visible:
        raise InputError(
            f"It has no sheet {wanted!r}, only {listing(book.is_visible, 20)}. {option('sheet')}"
        )
    names = [wanted] if wanted else [name for name, shown in book.is_visible.items() if shown]
    is_empty = True
    for name in names:
        remark = f"sheet {name!r}" + (f" of {len(names)}" if len(names) > 1 else "")
        grid = Grid.of_rows((list(map(_spelled, row)) for row in book.rows(name)), None, remark)
        if grid.filled.any():
            is_empty = False
            shown_as_percent = cache(partial(book.shown_as_percent, name))
            yield replace(grid, shown_as_percent=shown_as_percent, sheet=name)
    if is_empty:
        raise InputError("It is empty.")


def sheets(data: bytes, wanted: str | None) -> Iterator[Grid]:
    """The same from the bytes of an Excel or OpenDocument file."""
    try:
        book = _old_book(data) if data.startswith(OLD_EXCEL) else _new_book(data)
        yield from grids_of(book, wanted)
    except InputError:
        raise
    except Exception as error:  # xlrd meets a damaged file with errors of any kind.
        raise InputError(f"It cannot be opened as a workbook ({error}).") from None
