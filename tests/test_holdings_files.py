"""Brokers' and funds' files of positions. The shapes are real, and the numbers invented."""

import io
import re

import numpy as np
import pandas as pd
import pytest
import xlwt

import portdep
from portdep import InputError, read_holdings, read_sectors
from portdep.data.names import matched
from portdep.io.saving import to_csv

BOOK = {"AAA": 0.5, "BBB": 0.3, "CCC": 0.2}
ROWS = "AAA,500\nBBB,300\nCCC,200\n"
WITH_CASH = {"AAA": 0.5, "BBB": 0.3, "Unlisted cash": 0.2}
OPEN = "Positions,Header,Kind,Currency,Symbol,Quantity,Cost Basis,Close Price,Value\n"


def weights(text, **options):
    file = io.StringIO(text) if isinstance(text, str) else io.BytesIO(text)
    return read_holdings(file, **options)["weight"].to_dict()


SAME_BOOK = {
    "positions, then trades": (
        "Account,Symbol,Shares,Share Price,Total Value,\n1,AAA,10,50,500,\n1,BBB,5,60,300,\n"
        "1,CCC,20,10,200,\n\n\nAccount,Trade Date,Transaction Type,Symbol,Shares,Share Price\n"
        "1,2024-03-11,Buy,AAA,2,49\n"
    ),
    "trades, then positions": (
        "Date,Side,Symbol,Qty,Price\n2024-03-11,Buy,AAA,2,49\nSymbol,Value\n" + ROWS
    ),
    "dividends after positions": (
        "Symbol,Value\n" + ROWS + "\nDividends\nDate,Symbol,Amount\n2024-03-11,AAA,12\n"
    ),
    "a table per account": (
        "All accounts, 03/15/2024\n\nFirst\nSymbol,Market Value,% Of Account\nAAA,$400,100%\n"
        "Account Total,$400,--\n\nSecond\nSymbol,Market Value,% Of Account\nAAA,$100,17%\n"
        "BBB,$300,50%\nCCC,$200,33%\nAccount Total,$600,--\n"
    ),
    "accounts with their own columns, and a grand total": (
        "IRA\nSymbol,Value\nAAA,500\nTotal,500\n\nJoint\nMarket value,Name,Ticker\n300,b,BBB\n"
        "200,c,CCC\n500,,Total\n1000,,Grand total"
    ),
    "weights of each account": (
        "One\nTicker,Weight,Value\nAAA,70,500\n\nTwo\nTicker,Weight,Value\nBBB,30,300\nCCC,20,200"
    ),
    "weights of the whole, in sections": (
        "Stocks\nTicker,Weight\nAAA,50\nBBB,30\n\nFunds\nTicker,Weight\nCCC,20"
    ),
    "a summary of accounts": "Account,Value\nIRA,1000\n\nSymbol,Value\n" + ROWS,
    "a summary by sector": "Symbol,Value\n" + ROWS + "\nSector,Weight\nEnergy,80\nUtilities,20",
    "sections, lots and a second currency": (
        "Statement,Header,Field Name,Field Value\nStatement,Data,Title,Activity\n"
        + OPEN
        + "Positions,Data,Summary,EUR,AAA,10,360,40,400\nPositions,Data,Lot,EUR,AAA,10,360,40,400\n"
        "Positions,Total,,EUR,,,360,,400\nPositions,Total,,USD,,,450,,500\n"
        "Positions,Data,Summary,USD,BBB,5,350,60,300\nPositions,Total,,USD,,,350,,300\n"
        + OPEN
        + "Positions,Data,Summary,USD,CCC,20,180,10,200\n"
        "Trades,Header,Symbol,Date/Time,Quantity,Proceeds,Value\nTrades,Data,AAA,2024-03-11,1,-45,45"
    ),
    "lots named by date": (
        "Symbol,Quantity,Value $\nAAA,10,500\n 01/05/2020,4,200\n --,6,300\nBBB,5,300\n"
        " 02/05/2020,5,300\nCCC,20,200"
    ),
    "a heading that sums its lots": (
        "Symbol,Qty,Net Liq\nAAA,,500\nAAA,4,200\nAAA,6,300\nBBB,5,300\nCCC,20,200"
    ),
    "lots with no name": "Symbol,Value\nAAA,500\n,150\n,350\nBBB,300\nCCC,200\n,1000",
    "lots with dates": (
        "Date,Symbol,Market value\n2024-01-02,AAA,100\n2024-02-02,AAA,400\n2024-03-04,BBB,300\n"
        "2024-03-04,CCC,200"
    ),
    "abbreviations": "Instrument,Qty.,Invested,Cur. val\nAAA,1,9,500\nBBB,1,9,300\nCCC,1,9,200",
    "last traded price": "Symbol,Qty,Avg. cost,LTP\nAAA,10,1,50\nBBB,5,1,60\nCCC,20,1,10",
    "ending value": (
        "Symbol/CUSIP,Beginning Value,Ending Value\nX12345678\nAAA,1,500\nBBB,1,300\nCCC,1,200"
    ),
    "ticker before ISIN": (
        "ISIN;Emittententicker;Gewichtung (%)\nDE0000000001;AAA;50,0\nDE0000000002;BBB;30,0\n"
        "DE0000000003;CCC;20,0"
    ),
    "the fund's own ticker": (
        "Fund Ticker,Holding Ticker,Weight\nFFF,AAA,50\nFFF,BBB,30\nFFF,CCC,20"
    ),
    "tickers under any header": "Slice,Name,Value\nAAA,Alfa,500\nBBB,Bravo,300\nCCC,Charlie,200",
    "a share beside the value": "Symbol,Value %,Value $\nAAA,5,500\nBBB,3,300\nCCC,1,200",
    "local and base values": (
        "Ticker,Ccy,Market Value (Local),Market Value (Base)\nAAA,JPY,75000,500\nBBB,USD,300,300\n"
        "CCC,EUR,180,200"
    ),
    "values that were converted": (
        "Ticker,Currency,Quantity,Price,Value\nAAA,JPY,10,7500,500\nBBB,USD,5,60,300\n"
        "CCC,EUR,20,9,200"
    ),
    "a rate to the base": (
        "Symbol,CurrencyPrimary,FXRateToBase,PositionValue\nAAA,EUR,1.25,400\nBBB,USD,1,300\n"
        "CCC,USD,1,200"
    ),
    "whole dollars": 'Ticker,Holding size\nAAA,"$500,000"\nBBB,"$300,000"\nCCC,"$200,000"',
    "whole dollars, no header": 'AAA,"$500,000"\nBBB,"$300,000"\nCCC,"$200,000"',
    "thousands beside hundreds": 'Ticker,Value\nAAA,"1,500"\nBBB,900\nCCC,600',
    "the same among semicolons": "Ticker;Marktwert\nAAA;1.500\nBBB;900\nCCC;600",
    "unknown headers": "Papier,Betrag\n" + ROWS,
    "an empty column of weights": "Ticker,Weight,Value\nAAA,,500\nBBB,,300\nCCC,,200",
    "a date in the header": "Ticker,2024-01-31,Weight\nAAA,1,50\nBBB,1,30\nCCC,1,20",
    "a blank first column": ",AAA,500\n,BBB,300\n,CCC,200",
}


@pytest.mark.parametrize("case", SAME_BOOK)
def test_one_book_in_many_shapes(case):
    assert weights(SAME_BOOK[case]) == pytest.approx(BOOK)


OTHER_BOOKS = {
    "cash in a summary": (
        "Stock value:,800.00\nTotal cash:,200.00\nTotal value:,1000.00\n\nCode,Stock,Value (£)\n"
        "AAA,a,500.00\nBBB,b,300.00\n,Totals,800.00",
        WITH_CASH,
    ),
    "a net value for each account": (
        "One\nTicker,Value\nAAA,500\nNAV,650\n\nTwo\nTicker,Value\nBBB,300\nNAV,350",
        WITH_CASH,
    ),
    "a total for each account, one with cash": (
        "One\nTicker,Value\nAAA,500\nTotal,500\n\nTwo\nTicker,Value\nBBB,300\nTotal,500",
        WITH_CASH,
    ),
    "a money fund as large as the rest": (
        "Symbol,Quantity,Value\nMMMXX**,,500\nAAA,1,300\nBBB,1,200",
        {"MMMXX**": 0.5, "AAA": 0.3, "BBB": 0.2},
    ),
    "a table of cash": (
        "Symbol,Value\nAAA,500\nBBB,300\n\nDescription,Value\nCash,200",
        {"AAA": 0.5, "BBB": 0.3, "Cash": 0.2},
    ),
    "a holding with no name": (
        "Symbol,Value\nAAA,450\n,250\nBBB,300",
        {"AAA": 0.45, "Unnamed": 0.25, "BBB": 0.3},
    ),
    "an option and a bond under the stock's ticker": (
        "Symbol,Type,Maturity,Value\nAAA,Stock,,500\nAAA,Option,,300\nAAA,Bond,2030-01-15,200",
        {"AAA": 0.5, "AAA option": 0.3, "AAA bond": 0.2},
    ),
    "a fund of bonds": (
        "Symbol,Asset class,Quantity,Price\nBND,Fixed Income,1,50\nAAA,Equity,1,50",
        {"BND": 0.5, "AAA": 0.5},
    ),
    "a multiplier": (
        "Symbol,Quantity,Price,Multiplier\nAAA,10,50,\nAAA260116C250,1,5,100",
        {"AAA": 0.5, "AAA260116C250": 0.5},
    ),
    "a short by its quantity": (
        "Symbol,Quantity,Value\nAAA,10,500\nBBB,-5,250\nCash,,750",
        {"AAA": 0.5, "BBB": -0.25, "Cash": 0.75},
    ),
}


@pytest.mark.parametrize("case", OTHER_BOOKS)
def test_cash_options_and_bonds(case):
    text, expected = OTHER_BOOKS[case]
    assert weights(text) == pytest.approx(expected)


def test_a_book_by_isin_is_read_in_its_base_currency_and_says_what_the_prices_need():
    text = (
        "Product,Symbool/ISIN,Aantal,Slotkoers,Lokale waarde,,Waarde in EUR\n"
        'CASH (EUR),,,,EUR,"100,00","100,00"\nALFA,US0000000002,5,"66,00",USD,"330,00","300,00"'
    )
    holdings = read_holdings(io.StringIO(text))
    assert holdings["weight"].to_dict() == {"CASH (EUR)": 0.25, "US0000000002": 0.75}
    assert "named by ISIN" in holdings.attrs["notes"][-1]


UNKNOWN = "Nr,Papier,Einstand,Heute\n1,AAA,7,500\n2,BBB,7,300\n3,CCC,7,200\n"
BY_DATE = "As of 2024-01-31\nTicker,Value\nAAA,1\nBBB,2\n\nAs of 2024-02-29\nTicker,Value\n" + ROWS
LOTS_TOO = "Ticker,Value\n" + ROWS + "\nLargest\nTicker,Value\nAAA,500\nBBB,300"
SNAPSHOTS = (
    "Date,Ticker,Weight\n2024-01-31,AAA,60\n2024-01-31,BBB,40\n2024-02-29,AAA,50\n"
    "2024-02-29,BBB,30\n2024-02-29,CCC,20"
)
FUND = 'Holdings as of,"Apr 06, 2023"\n\nTicker,Name,Weight (%)\n'


@pytest.mark.parametrize(
    ("text", "message", "options"),
    [
        (UNKNOWN, "'Papier', 'Einstand'", {"ticker_column": "Papier", "column": "heute"}),
        (UNKNOWN, "number them", {"ticker_column": 2, "column": 4}),
        ("AAA,x,500\nBBB,y,300\nCCC,z,200", "No header", {"ticker_column": 1, "column": 3}),
        (UNKNOWN.replace("Papier", "Ticker"), "No header", {"column": "Heute"}),
        (UNKNOWN.replace("Heute", "Value"), "No header", {"ticker_column": "Papier"}),
        ("Ticker,2023,2024\nAAA,1,50\nBBB,1,30\nCCC,1,20", "No header", {"column": "2024"}),
        (BY_DATE, "different dates.*1 .*2024-01-31.* 2 ", {"table": 2}),
        (BY_DATE, "different dates", {"table": "2024-02"}),
        (LOTS_TOO, "same positions twice", {"table": 1}),
        (LOTS_TOO + "\n\nName,Value\nAlfa,5", "twice", {"table": "1"}),
        (FUND + "AAA,a,50\nBBB,b,30\nCCC,c,20\n\n" + FUND + "X,x,100", "two views", {"table": 1}),
        ("Ticker,Weight\nX,100\n\nNew\nTicker,Weight\nAAA,50\nBBB,30\nCCC,20", "several accounts", {"table": "new"}),
        (SNAPSHOTS, "on 2 dates.*'2024-02-29'", {"table": "2024-02-29"}),
        ("Ticker,Valuta,Value\nAAA,SEK,500\nBBB,USD,300\nCCC,SEK,200", "SEK and USD", {"column": "Value"}),
        ("Ticker,Price,Amount\nAAA,1,500\nBBB,2,300\nCCC,3,200", "quantity or money", {"column": "Amount"}),
        ("Ticker,Action,Value\nAAA,Buy,500\nBBB,Buy,300\nCCC,Buy,200", "trades", {"column": "Value"}),
        ("Ticker,Shares,Heute\nAAA,1,500\nBBB,2,300\nCCC,3,200", "no price", {"column": "Heute"}),
        ("Ticker:Value\n" + ROWS.replace(",", ":"), "two or more columns", {"separator": ":"}),
        ('Ticker,Weight\nAAA,"50,000"\nBBB,"30,000"\nCCC,"20,000"', "decimal mark", {"decimal": ","}),
        (("证券代码,市值\n" + ROWS).encode("gbk"), "not UTF-8", {"encoding": "gbk"}),
    ],
)  # fmt: skip
def test_the_option_that_a_refusal_names_reads_the_file(text, message, options):
    with pytest.raises(InputError, match=message) as refusal:
        weights(text)
    flags = re.findall(r"\(--([\w-]+)\)", str(refusal.value))
    assert {f"weights-{name.replace('_', '-')}" for name in options} <= set(flags)
    assert weights(text, **options) == pytest.approx(BOOK)


def test_tables_are_added_up_when_asked():
    expected = {"AAA": 1000 / 1800, "BBB": 600 / 1800, "CCC": 200 / 1800}
    assert weights(LOTS_TOO, table="1,2") == weights(LOTS_TOO, table="all")
    assert weights(LOTS_TOO, table="all") == pytest.approx(expected)
    with pytest.raises(InputError, match="No table fits '3'"):
        weights(LOTS_TOO, table=3)


DAYS = [f"2024-01-{day}" for day in range(10, 20)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Date,AAA,BBB\n" + "".join(f"{day},1.5,2.5\n" for day in DAYS), "history of prices"),
        ("Date,Value\n" + "".join(f"{day},1.5\n" for day in DAYS), "history of prices"),
        ("".join(f"{day},1.5\n" for day in DAYS), "history of prices"),
        ("Date,Ticker,Close\n" + "".join(f"{d},A,1\n{d},B,2\n" for d in DAYS), "history of prices"),
        ("Date,Ticker,Value\n" + "".join(f"{d},A,1\n{d},B,2\n" for d in DAYS), "history of prices"),
        ("Ticker,Price\nAAA,50\nBBB,60", "No header"),
        ("Ticker,Value\nAAA,$500\nBBB,£300", r"in \$ and GBP"),
        ("Ticker,Currency,Quantity,Price,Value\nA,USD,1,5,5\nB,JPY,2,400,800", "are in JPY and USD"),
        ("Ticker,Currency,Value (local)\nA,USD,5\nB,JPY,800", "JPY and USD"),
        ("Ticker,Market Value,Market Value Currency\nA,5,USD\nB,8,CAD", "CAD and USD"),
        ("Ticker,Pénznem,Value\nA,HUF,500\nB,EUR,8", "EUR and HUF"),
        ("Ticker,Value\n", "no rows"),
        ("Ticker,Value (USD)\nA,5\n\nTicker,Value (EUR)\nB,8", "are in EUR and USD"),
        ("USD account\nTicker,Value\nA,5\n\nCAD account\nTicker,Value\nB,8", "CAD and USD"),
        ("Ticker,Quantity,Price\nAAA,1,50\nBBB.L,1,600", "currency of .L"),
        ("Ticker,Quantity,Price\nAAA,1,£50\nBBB,1,600p", "GBP and GBX"),
        ("Ticker,Quantity,Price\nAAA,10,50\nAAA260116C250,1,5", "Line 3: .* no market value"),
        ("Ticker,Value\nAAA,$120,000\nBBB,$80,000", "Line 2 has more cells"),
        ("Ticker,Type,Value\nAAA,Stock,5\nBBB,Stock,soon\nCCC,Stock,3", "Line 3: 'soon' is text"),
        ("Ticker,Name,Value\nAAA,a,5\n\nBig Co,b,soon\nCCC,c,3", "Line 4: 'soon' is text"),
    ],
)  # fmt: skip
def test_what_would_give_wrong_weights_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        weights(text)


@pytest.mark.parametrize("book", [None, {"AAPL": 0.5, "XOM": 0.3, "KO": -0.1}])
def test_our_own_allocations_read_back(sample, book):
    table = portdep.allocation(sample[["AAPL", "XOM", "KO"]].tail(400), book).weights
    text = to_csv(table)
    assert weights(text) == pytest.approx(book or dict.fromkeys(table.index, 1 / 3))
    for name in table:
        assert weights(text, column=name) == pytest.approx(table[name].to_dict())


def test_what_was_read_reads_back():
    holdings = read_holdings(io.StringIO("Symbol,Value\nAAA,500\n-AAA260116C250,-100\nCash,600"))
    assert weights(to_csv(holdings)) == holdings["weight"].to_dict()


@pytest.mark.parametrize("ending", ["xlsx", "xls"])
@pytest.mark.parametrize(("shown", "unit"), [("0.0%", 1), ('0.0"%"', 100)])
def test_a_cell_shown_as_percent_holds_a_fraction(ending, shown, unit):
    file = io.BytesIO()
    book = {"AAA": 0.6, "BBB": 0.25}
    if ending == "xlsx":
        with pd.ExcelWriter(file, engine="xlsxwriter") as writer:
            writer.book.add_worksheet("Cover").write_row(0, 0, ["Account", 12345])
            sheet = writer.book.add_worksheet("Book")
            write_book(sheet, book, unit, writer.book.add_format({"num_format": shown}))
    else:
        workbook = xlwt.Workbook()
        write_book(workbook.add_sheet("Book"), book, unit, xlwt.easyxf(num_format_str=shown))
        workbook.save(file)
    assert weights(file.getvalue()) == pytest.approx(book)


def write_book(sheet, book, unit, style):
    sheet.write(0, 0, "Ticker")
    sheet.write(0, 1, "Weight (%)")
    for row, (ticker, weight) in enumerate(book.items(), 1):
        sheet.write(row, 0, ticker)
        sheet.write(row, 1, unit * weight, style)


def test_sectors_come_from_every_table_and_from_named_columns():
    text = "US\nTicker,Sector\nGE,Industry\nKO,Staples\n\nJapan\nTicker,Sector\nX,Tech\n7203,Autos"
    expected = {"GE": "Industry", "KO": "Staples", "X": "Tech", "7203": "Autos"}
    assert read_sectors(io.StringIO(text)).to_dict() == expected
    assert list(read_sectors(io.StringIO(text), table="japan")) == ["Tech", "Autos"]
    unknown = io.StringIO("Nr,Papier,Thema\n1,AAA,Gold\n2,BBB,Oil")
    assert read_sectors(unknown, ticker_column="Papier", column="Thema")["BBB"] == "Oil"
    assert read_sectors(io.StringIO("AAA,Gold\n7203,Autos")).size == 2


def test_bloombergs_american_tickers_find_their_prices_and_foreign_ones_do_not():
    names = ["AAPL US Equity", "TREE UW", "BRK/B US", "BA LN Equity"]
    found, unknown = matched(
        pd.Series(np.ones(4), names), pd.Index(["AAPL", "TREE", "BRK-B", "BA"])
    )
    assert list(found.index) == ["AAPL", "TREE", "BRK-B"]
    assert unknown == ["BA LN Equity"]
