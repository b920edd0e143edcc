"""Files by their format: workbooks, zips, encodings, markup, and what is no table at all."""

import datetime
import io
import zipfile

import openpyxl
import pytest
import xlwt

from portdep import InputError, read_holdings, read_prices
from portdep.io.files import tables
from portdep.io.files.containers import grids
from portdep.io.files.options import Options

BOOK = b"Ticker,Value\nAAA,750\nBBB,250\n"
WEIGHTS = {"AAA": 0.75, "BBB": 0.25}


def weights(data, **options):
    return read_holdings(io.BytesIO(data), **options)["weight"].to_dict()


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()


def workbook(ending, sheets, hidden=()):
    file = io.BytesIO()
    if ending == "xlsx":
        book = openpyxl.Workbook()
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            sheet.sheet_state = "hidden" if name in hidden else "visible"
            for row in rows:
                sheet.append(row)
    else:
        book = xlwt.Workbook()
        dated = xlwt.easyxf(num_format_str="yyyy-mm-dd")
        for name, rows in sheets.items():
            sheet = book.add_sheet(name)
            sheet.visibility = int(name in hidden)
            for row, cells in enumerate(rows):
                for column, cell in enumerate(cells):
                    style = dated if isinstance(cell, datetime.date) else xlwt.Style.default_style
                    sheet.write(row, column, cell, style)
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize("ending", ["xlsx", "xls"])
def test_the_first_visible_sheet_with_holdings_is_read(ending):
    sheets = {
        "Old": [["Ticker", "Value"], ["ZZZ", 1]],
        "Cover": [["Account", 12345], ["Total", 1000]],
        "Book": [["Ticker", "Value"], ["AAA", 750], ["BBB", 250]],
    }
    data = workbook(ending, sheets, hidden=["Old"])
    assert weights(data) == WEIGHTS
    assert weights(data, sheet="Old") == {"ZZZ": 1}
    with pytest.raises(InputError, match=r"no sheet 'New'.*--weights-sheet"):
        weights(data, sheet="New")


def test_a_fault_in_the_right_sheet_does_not_lead_to_the_next():
    header = ["Ticker", "Value"]
    sheets = {"Now": [header, ["AAA", 1], ["BBB", "lots"]], "Old": [header, ["ZZZ", 1]]}
    data = workbook("xlsx", sheets)
    with pytest.raises(InputError, match="'Now' and 'Old'"):
        weights(data)
    with pytest.raises(InputError, match="'lots' is text"):
        weights(data, sheet="all")


def test_an_old_workbook_keeps_its_dates_and_numbered_tickers():
    rows = [["Date", 7203, "B"], *([datetime.date(2024, 1, d), d + 0.5, 9] for d in range(15, 20))]
    data = workbook("xls", {"Prices": rows})
    assert read_prices(io.BytesIO(data)).loc["2024-01-16", "7203"] == 16.5
    with pytest.raises(InputError, match="cannot be opened as a workbook"):
        weights(data[:700])


def test_a_zip_made_by_finder_opens():
    clutter = {"book/": b"", "__MACOSX/book/._a.csv": b"\0\5", "book/.DS_Store": b"\0"}
    assert weights(zipped(clutter | {"book/a.csv": BOOK})) == WEIGHTS
    sheet = workbook("xlsx", {"Book": [["Ticker", "Value"], ["AAA", 750], ["BBB", 250]]})
    assert weights(zipped(clutter | {"book/a.xlsx": sheet})) == WEIGHTS


@pytest.mark.parametrize(
    "text",
    [
        "<html><body><table><tr><td><table><tr><th colspan=2>Ticker</th><th>Value</th></tr>"
        "<tr><td>AAA</td><td>x</td><td>$750</td></tr><tr><td><b>BBB</b></td><td>y</td>"
        "<td>$250</td></tr></table></td></tr></table></body></html>",
        '<?xml version="1.0"?><ss:Workbook><ss:Worksheet ss:Name="Book"><ss:Table><ss:Row>'
        "<ss:Cell>Ticker</ss:Cell><ss:Cell>Name</ss:Cell><ss:Cell>Value</ss:Cell></ss:Row>"
        '<ss:Row><ss:Cell>AAA</ss:Cell><ss:Cell ss:Index="3">750</ss:Cell></ss:Row><ss:Row>'
        "<ss:Cell>BBB</ss:Cell><ss:Cell/><ss:Cell><ss:Data>250</ss:Data></ss:Cell></ss:Row>"
        "</ss:Table></ss:Worksheet></ss:Workbook>",
        "<TICKER>,<VALUE>\nAAA,750\nBBB,250",
    ],
)
def test_tables_in_markup(text):
    assert weights(text.encode()) == WEIGHTS


@pytest.mark.parametrize(
    ("data", "what"),
    [
        (b"%PDF-1.7\n1 0 obj,2\n", "a PDF"),
        (b"\x89PNG\r\n\x1a\n\0\0", "an image"),
        (b"\xff\xd8\xff\xe0\0\x10JFIF", "an image"),
        (zipped({"[Content_Types].xml": b"", "word/document.xml": b""}), "a Word document"),
        (zipped({"a.pdf": b"%PDF-1.4"}), "a PDF"),
        (zipped({"a.csv": BOOK, "b.csv": BOOK}), "a zip of 2 files: a.csv and b.csv"),
        (b'<!DOCTYPE html>\n<html><form><input type="password"></form>a,b</html>', "a web page"),
        (b'[{"date": "2024-01-31", "close": 1}]', "a JSON file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("reader", [read_prices, read_holdings])
def test_a_wrong_file_is_called_what_it_is(reader, data, what):
    with pytest.raises(InputError, match=f"It is {what}"):
        reader(io.BytesIO(data))


def prices(header, encoding):
    return io.BytesIO(f"{header}\n2024-01-15,1.5,2.5\n2024-01-16,1.6,2.4".encode(encoding))


@pytest.mark.parametrize(
    ("header", "encoding"),
    [
        ("日期,示例股份,样本银行", "gbk"),
        ("Date,平安,B", "gbk"),
        ("日期,台積電,鴻海", "big5"),
        ("日付,トヨタ,ソニー", "cp932"),
        ("날짜,삼성,현대", "cp949"),
        ("Дата,Газпром,Сбер", "cp1251"),
    ],
)
def test_other_scripts_are_not_taken_for_western_text(header, encoding):
    with pytest.raises(InputError, match=r"not UTF-8.*--encoding"):
        read_prices(prices(header, encoding))
    table = read_prices(prices(header, encoding), encoding=encoding)
    assert list(table) == header.split(",")[1:]
    with pytest.raises(InputError, match="not in utf-8"):
        read_prices(prices(header, encoding), encoding="utf-8")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
def test_western_text_needs_no_option(encoding):
    header = "Päivä,Ação (€),Société Générale®"
    assert list(read_prices(prices(header, encoding))) == header.split(",")[1:]


def test_a_grid_splits_at_titles_repeated_headers_and_changes_of_shape():
    text = (
        b"Report\n\nMonthly\nDate,A,B\n202401,1,2\nn/a,-,-\n\n202402,1,2\nSource: us\n\nAnnual\n"
        b"Date,A,B\n2024,1,2\nDate,A,B\n2025,1,2\nName,Size\nA,5\n"
    )
    found = tables.split(next(grids(text, Options())))
    assert [table.title for table in found] == ["Monthly", "Annual", "Date, A, B", "Name, Size"]
    annual = tables.choose(found, "annual")
    assert annual == tables.choose(found, "2")
    assert annual.grid.filled.tolist() == [0] * 10 + [1, 3, 3]
