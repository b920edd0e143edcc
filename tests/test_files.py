import gzip
import io
import zipfile

import builders
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from portdep import InputError, PortdepError, read_holdings, read_prices, read_returns, read_sectors
from portdep.data.capital import is_cash
from portdep.portfolio.weights import fractions_of_capital


def named(content, name="ACME.csv"):
    file = io.BytesIO(content.encode() if isinstance(content, str) else content)
    file.name = name
    return file


def assert_reads(table, expected):
    assert list(table.columns) == list(expected.columns)
    assert list(table.index) == list(expected.index)
    assert_allclose(table, expected, rtol=1e-12)


DAYS = pd.to_datetime(["2024-01-12", "2024-01-15", "2024-01-16"])
ONE = pd.DataFrame({"ACME": [1010.5, 1020.25, 990.0]}, DAYS)
TWO = pd.DataFrame({"NA": [1.5, np.nan, 1.75], "0005": [60.0, 61.25, 62.5]}, DAYS)

SINGLE_ASSET_FILES = {
    "adjusted before close": "Date,Open,Close,Adj Close\n2024-01-12,1,2,1010.5\n2024-01-15,1,2,1020.25\n2024-01-16,1,2,990",
    "month names, newest first": '"Date","Price","Open","Vol.","Change %"\n"Jan 16, 2024","990.0","1","4K","-3%"\n'
    '"Jan 15, 2024","1,020.25","1","4K","1%"\n"Jan 12, 2024","1,010.5","1","4K","1%"',
    "dollars": "Date,Close/Last,Volume\n01/16/2024, $990 ,5\n01/15/2024, $1020.25 ,5\n01/12/2024, $1010.5 ,5",
    "previous close first": "DATE,SERIES,PREV. CLOSE,LTP,CLOSE,VALUE\n"
    '12-Jan-2024,EQ,1,2,"1,010.50","1,79,89,29.5"\n15-Jan-2024,EQ,1,2,"1,020.25",3\n16-Jan-2024,EQ,1,2,990,3',
    "Polish": "Data,Otwarcie,Zamknięcie\n2024-01-12,1,1010.5\n2024-01-15,1,1020.25\n2024-01-16,1,990",
    "French": "Date;Clôture\n12 janv. 2024;1 010,5 €\n15 janv. 2024;1 020,25 €\nmardi 16 janvier 2024;990 €",
    "offsets": "Date,Close\n2024-01-12 00:00:00+09:00,1010.5\n2024-01-15 00:00:00+09:00,1020.25\n2024-01-16 00:00:00+09:00,990",
    "Tokyo in UTC": "Date,Close\n2024-01-11T15:00:00Z,1010.5\n2024-01-14T15:00:00Z,1020.25\n2024-01-15T15:00:00Z,990",
    "epoch": "vendor.example\nunix,close\n1705017600000,1010.5\n1705276800000,1020.25\n1705363200000,990",
    "serial days": "Date,Close\n45303,1010.5\n45306,1020.25\n45307,990",
    "a last row with no date": "Date,PX_LAST,PE\n1/16/24,990,#N/A N/A\n1/15/24,1020.25,\n1/12/24,1010.5,\n,7.25,",
    "a fund": "Date,NAV,Shares Outstanding,Total Net Assets\n2024-01-12,1010.5,5,6\n2024-01-15,1020.25,5,6\n2024-01-16,990,5,6",
    "Japanese": "日付,終値,調整後終値\n2024年1月12日,1,1010.5\n2024年1月15日,1,1020.25\n2024年1月16日,1,990",
    "no header": "20240112,1010.5\n20240115,1020.25\n20240116,990",
    "a repeated row": "Date,Close\n2024-01-12,1010.5\n2024-01-15,1020.25\nDate,Close\n2024-01-15,1020.25\n2024-01-16,990",
}
TWO_ASSET_FILES = {
    "wide": "Date,NA,0005\n2024-01-12,1.5,60\n2024-01-15,.,61.25\n2024-01-16,1.75,62.5",
    "row numbers, remarks": ",Date,NA,0005,Notes\n0,2024-01-12,1.5,60,ok\n1,2024-01-15,,61.25,\n2,2024-01-16,1.75,62.5,",
    "units": "Date,NA,0005\n,USD,USD\n2024-01-12,1.5,60\n2024-01-15,null,61.25\n2024-01-16,1.75,62.5",
    "across": "Ticker,2024-01-12,2024-01-15,2024-01-16\nNA,1.5,,1.75\n0005,60,61.25,62.5",
    "long": "symbol,date,close,adj_close\nNA,12-01-2024,9,1.5\nna,16-01-2024,9,1.75\n"
    "0005,12-01-2024,9,60\n0005,15-01-2024,9,61.25\n0005,16-01-2024,9,62.5",
    "by field": "Price,Close,Close,Open,Open\nTicker,NA,0005,NA,0005\nDate,,,,\n"
    "2024-01-12,1.5,60,9,9\n2024-01-15,,61.25,9,9\n2024-01-16,1.75,62.5,9,9",
    "by ticker, merged": ",NA,,0005,\n,Open,Close,Open,Close\nDate,,,,\n"
    "2024-01-12,9,1.5,9,60\n2024-01-15,9,,9,61.25\n2024-01-16,9,1.75,9,62.5",
    "flattened": "Date,NA.Close,NA.Adjusted,0005.Close,0005.Adjusted\n"
    "2024-01-12,9,1.5,9,60\n2024-01-15,9,NA,9,61.25\n2024-01-16,9,1.75,9,62.5",
}


@pytest.mark.parametrize("shape", [*SINGLE_ASSET_FILES, *TWO_ASSET_FILES])
def test_shapes(shape):
    text, expected = (
        (SINGLE_ASSET_FILES[shape], ONE)
        if shape in SINGLE_ASSET_FILES
        else (TWO_ASSET_FILES[shape], TWO)
    )
    assert_reads(read_prices(named(text)), expected)


@settings(max_examples=150)
@given(
    seed=st.integers(0, 999),
    separator=st.sampled_from(",;\t|"),
    marks=st.sampled_from(
        [(".", ""), (".", ","), (",", ""), (",", "."), (",", "\xa0"), (".", "'")]
    ),
    money=st.sampled_from(["{}", "${}", "{} €", " {} "]),
    dates=st.sampled_from(
        [
            "%Y-%m-%d",
            "%d/%m/%Y",
            "%m/%d/%y",
            "%d.%m.%y",
            "%d-%b-%y",
            "%B %d, %Y",
            "%Y%m%d",
            "%x %I:%M %p",
        ]
    ),
    missing=st.sampled_from(["", "NA", "#N/A", "null", "-"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    flags=st.sets(st.sampled_from(["long", "newest", "titles", "gzip", "crlf"])),
)
def test_any_dialect_reads_back(seed, separator, marks, money, dates, missing, encoding, flags):
    table = (
        (builders.prices(25, 4, seed) * [1, 10, 0.1, 300])
        .round(2)
        .set_axis(["NA", "0005", "7203.T", "Ørsted"], axis=1)
    )
    table.iloc[seed % 20 + 1, seed % 4] = np.nan
    cells = table.map(
        lambda x: (
            money.format(f"{x:,.2f}".translate({46: marks[0], 44: marks[1]})) if x == x else missing
        )
    )
    cells = cells.set_axis(table.index.strftime(dates)).iloc[:: -1 if "newest" in flags else 1]
    if "long" in flags:
        cells = cells.rename_axis(columns="TICKER").stack().rename("close")
    text = cells.to_csv(sep=separator, lineterminator="\r\n" if "crlf" in flags else "\n")
    if "titles" in flags:
        text = f"Prices, as of 2020-02-05\n\n{text}\nSource: a vendor; all rights reserved\n"
    data = text.encode(encoding)
    assert_reads(read_prices(named(gzip.compress(data) if "gzip" in flags else data)), table)


@pytest.mark.parametrize(
    "text",
    [
        "Ticker,Name,Weight\nA,Alpha,0.5\nB,Beta; class B,0.25\nC,Gamma,0.25",
        "My fund, as of today\nTicker;Name;Weight\nA;Alpha, Inc.;0,5\nB;Beta, Inc.;0,25\nC;Gamma;0,25",
        "Ticker\tWeight\tNote\nA\t0,5\nB\t0,25\tnew\nC\t0,25\n\nSource: a broker; unaudited",
        "Ticker|Name|Weight\nA|Moody's|0.5\nB|Lowe's|0.25\nC|Macy's, Inc.|0.25",
    ],
)
def test_marks_in_names_numbers_and_titles_are_not_the_separator(text):
    assert read_holdings(named(text))["weight"].to_dict() == {"A": 0.5, "B": 0.25, "C": 0.25}


@pytest.mark.parametrize("fields", [False, True])
def test_excel_parquet_and_zip(tmp_path, fields):
    table = builders.prices(30, 2).round(3).set_axis(["7203", "NA"], axis=1)
    saved = (
        pd.concat({"Open": table + 1, "Close": table}, axis=1)
        if fields
        else table.rename(columns={"7203": 7203})
    )
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame(["About"]).to_excel(book, sheet_name="Cover")
        saved.to_excel(book, sheet_name="Prices", startrow=2, startcol=1)
    saved.rename(columns=str).to_parquet(tmp_path / "a.parquet")
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.csv", saved.to_csv())
    for path in tmp_path.iterdir():
        assert_reads(read_prices(path), table)


def test_a_folder_has_a_file_per_ticker_or_per_year(tmp_path):
    table = builders.prices(40, 2).set_axis(["7203.T", "NA"], axis=1)
    for ticker in table:
        table[ticker].rename("Close").iloc[5 * (ticker == "NA") :].to_csv(
            tmp_path / f"{ticker}.csv"
        )
    (tmp_path / "~$open.xlsx").write_text("lock")
    assert_reads(read_prices(tmp_path), table.assign(NA=table["NA"].iloc[5:]))
    assert_reads(
        read_prices([named(table.iloc[:25].to_csv()), named(table.iloc[20:].to_csv())]), table
    )
    with pytest.raises(InputError, match=r"different values on 2020-01-01 in a.csv and b.csv"):
        read_prices([named(table.to_csv(), "a.csv"), named((table * 2).to_csv(), "b.csv")])


@pytest.mark.parametrize(
    "write", [lambda r: r, lambda r: r * 100, lambda r: r.map("{:.12%}".format)]
)
def test_returns_in_decimals_or_percent(write):
    table = builders.returns(60, 3)
    assert_allclose(read_returns(named(write(table).to_csv())), table, atol=1e-13)
    with pytest.raises(InputError, match="use read_returns"):
        read_prices(named(write(table).to_csv()))


def test_the_first_of_several_tables_with_codes_for_missing_values():
    text = "Notes\n\n  Value weighted\n,Agric,Soda \n192607, 2.37,-99.99\n192608,-2.23, 4.1\n\n  Equal weighted\n,Agric,Soda\n"
    table = read_returns(named(text + "192607, 9, 9\n192608, 9, 9\n\nCopyright"))
    assert_reads(
        table,
        pd.DataFrame(
            {"Agric": [0.0237, -0.0223], "Soda": [np.nan, 0.041]},
            pd.to_datetime(["1926-07", "1926-08"]),
        ),
    )
    assert "further tables from line 8" in table.attrs["notes"][1]


def test_a_permanent_number_and_a_return_come_before_a_ticker_and_a_raw_price():
    text = "PERMNO,date,TICKER,PRC,RET\n7,31JAN2014,OLD,700,C\n7,28FEB2014,NEW,101,0.01\n8,31JAN2014,,5,-0.1\n8,28FEB2014,OLD,5,0"
    assert read_returns(named(text)).fillna(9).to_dict("list") == {"7": [9, 0.01], "8": [-0.1, 0]}


def test_tickers_that_are_also_header_words():
    assert list(
        read_prices(named(builders.prices(20, 3).set_axis(["LOW", "OPEN", "HD"], axis=1).to_csv()))
    ) == [
        "LOW",
        "OPEN",
        "HD",
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            'Data,Último,Var%\n15.01.2024,119.380,"0,1%"\n16.01.2024,119.508,"0,2%"',
            [119380, 119508],
        ),
        ("Date;A\n2024-01-15;987\n2024-01-16;1.012", [987, 1012]),
        ("Date,A\n2024-01-15,1.987\n2024-01-16,1.012", [1.987, 1.012]),
        ("Date,A\n01/11/2023,1\n01/12/2023,2\n01/01/2024,3", [1, 2, 3]),
    ],
)
def test_other_cells_settle_what_one_leaves_open(text, expected):
    assert read_prices(named(text)).iloc[:, 0].tolist() == expected


@pytest.mark.parametrize(
    ("text", "settle", "first"),
    [
        (
            "Date,A\n01/02/2024,5\n02/02/2024,6\n05/02/2024,7",
            {"date_order": "dmy"},
            ("2024-02-02", 0.2),
        ),
        ('Date,A\n2024-01-15,"1,000"\n2024-01-16,"1,100"', {"decimal": "."}, ("2024-01-16", 0.1)),
        ("Date,A\n2024-01-15,0.2\n2024-01-16,-0.1", {"values": "percent"}, ("2024-01-15", 0.002)),
        (
            "Date,ticker,bid,ask\n2024-01-15,A,1,4\n2024-01-16,A,1,5",
            {"column": "ask"},
            ("2024-01-16", 0.25),
        ),
    ],
)
def test_what_is_ambiguous_is_refused_with_the_option_that_settles_it(text, settle, first):
    with pytest.raises(InputError, match=f"Set {next(iter(settle))}="):
        read_returns(named(text))
    table = read_returns(named(text), **settle)
    assert (table.index[0], table.iloc[0, 0]) == (pd.Timestamp(first[0]), pytest.approx(first[1]))


def test_quotes_under_unknown_headers_are_not_four_assets():
    two = builders.prices(40, 1).assign(B=lambda t: t["A000"].shift(fill_value=100))
    quotes = pd.concat(
        [two["B"], two.max(axis=1) + 0.1, two.min(axis=1) - 0.1, two["A000"]],
        axis=1,
        keys=list("wxyz"),
    )
    with pytest.raises(InputError, match="open, high, low and close"):
        read_prices(named(quotes.to_csv()))
    assert_allclose(read_prices(named(quotes.to_csv()), column="z")["ACME"], two["A000"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("Close\n1.5\n1.6", "No table of two or more columns"),
        ("A,B\n1.5,2.5\n1.6,2.6", "No column of dates"),
        ("Date,A,A\n2024-01-15,1,2\n2024-01-16,1,2", "Duplicate asset names: A"),
        ("Date,A,B\n2024-01-15,1,2\n2024-01-16,1,two", "Line 3, column 'B': 'two' is text"),
        ("Date,A,B\n2024-01-15,1,2\n2024-01-16,1,inf", "Line 3.*inf"),
        ("Date,A,B\n2024-01-15,1,2\n2024-01-16,1,200.5,2", "Column 4 has values but no name"),
        ("Date,A\n2024-01-15,1.5\n2024-02-30,1.5", "Line 3: '2024-02-30' is not a date"),
        (
            "Date,A\n2024-01-15,1.5\n2024-0116,1.5\n2024-01-17,1.5",
            "Line 3: '2024-0116' is not a date",
        ),
        ("Date,A\n2024-01-15,1\n2024-01-15,2", "different values on lines 2 and 3"),
        (
            builders.prices(40, 1).assign(R=builders.returns(40, 1)).to_csv(),
            "prices .A000. beside returns",
        ),
        ((1 + builders.returns(40, 2)).to_csv(), r"1 \+ return"),
        ((builders.returns(200, 2) * 3 + 0.02).to_csv(), "could be decimals"),
        ((builders.returns(40, 2).abs() * 9 + 0.2).to_csv(), "small and jump about"),
        ((builders.returns(200, 2) * 1e4).to_csv(), "basis points"),
        (
            (builders.prices(200, 2) - builders.prices(200, 2).median()).to_csv(),
            "cumulative returns",
        ),
        ("Year,Jan,Feb,Nov\n2020,1,-2,3\n2021,2,1,-3", "a column per month"),
        (gzip.compress(b"Date,A\n" * 100)[:-12] + bytes(4), "damaged"),
        (gzip.compress(b"Date,A")[:-4] + b"\xff\xff\xff\xff", "larger than the limit"),
    ],
)
def test_refusals_name_the_file_and_the_cause(text, cause):
    with pytest.raises(InputError, match=f"Cannot read ACME.csv.*{cause}"):
        read_returns(named(text))


def test_dates_that_a_spreadsheet_in_another_locale_half_converted():
    table = builders.prices(45, 2)
    saved = table.set_axis(
        [day.strftime("%Y-%d-%m" if day.day <= 12 else "%d/%m/%Y") for day in table.index]
    )
    assert_reads(read_prices(named(saved.to_csv())), table)


def test_every_skipped_row_is_mentioned():
    notes = read_prices(
        named("Title\nDate,A\n13/01/2024,1\n,3\n14/01/2024,2\n14/01/2024,2\nMean,2")
    ).attrs["notes"]
    assert notes == [
        "Read ACME.csv: a column per asset, dates day first, prices; 1 asset, 2024-01-13 to 2024-01-14.",
        "Skipped in ACME.csv: 1 row above the header, 2 rows with no date (lines 4 and 7) and 1 repeated row (line 6).",
    ]


@pytest.mark.parametrize(
    "text",
    [
        'A fund\nAs of,"Apr 06, 2023"\n\nTicker,Name,Market Value,Weight (%)\nNA,x,"7,5",75.00\n0005,y,1,25.00\n\n"Legal\ntext"',
        "Symbol;Marktwert\nNA;1.000,00\n0005;500,00\nna;500,00\nSumme;2.000,00",
        "NA,0.75\n0005,0.25",
        "Account,Symbol,Current Value,Percent Of Account\nA,NA,750,100%\nB,0005,250,100%",
        "Symbol,Quantity,Price\nNA,15,50\nEquities Total,15,50\n0005,10,25",
        ",weight\nNA,75%\n0005,25%",
    ],
)
def test_holdings(text):
    assert read_holdings(named(text))["weight"].to_dict() == {"NA": 0.75, "0005": 0.25}


def test_holdings_with_shorts_sectors_and_mistakes():
    text = "Ticker,Sector,Market Value\nA,Energy,150\nB,energy,(50)\n"
    assert read_holdings(named(text)).to_dict("list") == {
        "weight": [1, -1 / 3],  # With no cash listed, the capital is the long side.
        "value": [150, -50],
        "sector": ["Energy"] * 2,
    }
    assert read_sectors(named(text)).to_dict() == {"A": "Energy", "B": "Energy"}
    sides = "Ticker,Side,Value\nA,Long,150\nB,Short,50\nCash,Long,100"
    assert read_holdings(named(sides))["weight"].tolist() == [0.75, -0.25, 0.5]
    with pytest.raises(InputError, match="in JPY and USD"):
        read_holdings(named("Ticker,Currency,Value\nA,USD,150\nB,JPY,50000"))
    with pytest.raises(InputError, match="Line 4: 'lots' is text"):
        read_holdings(named(text + "C,Energy,lots"))
    with pytest.raises(InputError, match="no price, weight or market value"):
        read_holdings(named("Ticker,Shares\nA,10\nB,20"))


VALUES = "Ticker,Market Value\nA,25000\nB,15000\n"
LOTS = "Ticker,Quantity,Price,Market Value\nA,100,250,25000\n"
ACCOUNTS = "IRA,A,5000,50%\nIRA,B,5000,50%\nTaxable,A,9000,10%\nTaxable,C,81000,90%"
BOTH = {"A": 0.625, "B": 0.375}
BOOKS = {
    "NAV": (VALUES + "Cash,60000\nNAV,100000", {"A": 0.25, "B": 0.15, "Cash": 0.6}),
    "subtotal, then cash": (VALUES + "Total,40000\nCash,60000\nNet assets,100000", {"A": 0.25, "B": 0.15, "Cash": 0.6}),
    "cash only as a total": (VALUES + "Total cash,60000", {"A": 0.25, "B": 0.15, "Total cash": 0.6}),
    "a sum by any name": (VALUES + "Growth book,40000", BOTH),
    "sums over sections": ("Ticker,Value\nTech,40\nA,25\nB,15\nEnergy,10\nC,10\nMy book,50", {"A": 0.5, "B": 0.3, "C": 0.2}),
    "a ticker as large as the rest": (VALUES + "C,40000", {"A": 0.3125, "B": 0.1875, "C": 0.5}),
    "a name that is half": ("Ticker,Weight\nA,30\nB,20\nGold bars,50", {"A": 0.3, "B": 0.2, "Gold bars": 0.5}),
    "the stock NAV": ("Ticker,Value\nA,50\nNAV,20\nZ,30", {"A": 0.5, "NAV": 0.2, "Z": 0.3}),
    "a total market fund": (VALUES + "Total Market Fund,10000", {"A": 0.5, "B": 0.3, "Total Market Fund": 0.2}),
    "a larger NAV": (VALUES + "Total,40000\nNAV,100000", {"A": 0.25, "B": 0.15, "Unlisted cash": 0.6}),
    "a smaller total": (VALUES + "Total,20000", {"A": 1.25, "B": 0.75, "Unlisted cash": -1}),
    "NAV with shorts": (VALUES + "C,-20000\nNAV,20000", {"A": 1.25, "B": 0.75, "C": -1}),
    "cash with no price": ("Ticker,Quantity,Price\nA,100,250\nCASH,75000,", {"A": 0.25, "CASH": 0.75}),
    "whole percent": ("Ticker,Weight\nA,4\nB,3\nC,2", {"A": 0.04, "B": 0.03, "C": 0.02}),
    "small percent": ("Ticker,Weight\nA,4.5\nB,3.2", {"A": 0.045, "B": 0.032}),
    "unclear shares": ('Ticker,Shares,Weight\nA,"1,000",60\nB,"2,000",40', {"A": 0.6, "B": 0.4}),
    "leverage": ("Ticker,Weight\nA,1\nB,1", {"A": 1, "B": 1}),
    "values settle it": ("Ticker,Value,Weight\nA,15,1.5\nB,5,0.5\nNAV,1000,", {"A": 0.015, "B": 0.005}),
    "basis points": ("Ticker,Weight (bps)\nA,500\nB,300", {"A": 0.05, "B": 0.03}),
    "percent of NAV": ("Ticker,Name,% of NAV\nA,a,1.5\nB,b,0.5", {"A": 0.015, "B": 0.005}),
    "percent in words": ("Ticker,Percent of fund\nA,1.5\nB,0.5", {"A": 0.015, "B": 0.005}),
    "a spreadsheet's percent": ("Ticker,% of portfolio\nA,0.625\nB,0.375", BOTH),
    "margin": (VALUES + "Margin loan,-20000", {"A": 1.25, "B": 0.75, "Margin loan": -1}),
    "unsigned margin": (VALUES + "Margin debit,20000", {"A": 1.25, "B": 0.75, "Margin debit": -1}),
    "a short loan fund": (VALUES + "Senior Loan ETF,-20000", BOTH | {"Senior Loan ETF": -0.5}),
    "accounts": ("Account,Ticker,Value,Weight\n" + ACCOUNTS, {"A": 0.14, "B": 0.05, "C": 0.81}),
    "unmarked accounts": ("Note,Ticker,Value,Weight\n" + ACCOUNTS, {"A": 0.14, "B": 0.05, "C": 0.81}),
    "an error for a value": (LOTS + "B,150,100,#N/A\nC,0,10,", BOTH),
    "titles and footers": ("Ticker,Value\nEQUITIES\nA,25\nB,15\nCash\nSource: a broker", BOTH),
}  # fmt: skip


@pytest.mark.parametrize("case", BOOKS)
def test_holdings_are_shares_of_the_capital(case):
    text, expected = BOOKS[case]
    holdings = read_holdings(named(text))
    assert holdings["weight"].to_dict() == pytest.approx(expected)
    analysed, _ = fractions_of_capital(holdings, holdings.index)
    assert analysed.to_dict() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (VALUES + "NAV,25.13", "Line 4 .* nav"),
        (VALUES + "Net assets,40000000", "Line 4 .* nav"),
        ("Account,Ticker,Note,Weight\n" + ACCOUNTS, "each of several accounts"),
        ("Ticker,Weight\nA,60\nB,40\nTotal,100\nC,70\nD,30", "each of several accounts"),
        (VALUES + "C,", "Line 4: C has no market value"),
        (VALUES + "Coca-Cola,n/a", "Line 4: Coca-Cola has no market value"),
        (LOTS + "B,150,,#REF!", "Line 3: B has no market value"),
        ("Ticker,Quantity,Price\nA,1,2\nB,3,", "Line 3: B has no market value"),
        ("Ticker,Quantity,Price,Value\nA,100,250,250\nB,10,300,", "Line 3: B has no market value"),
        ("Ticker,Value,Weight\nA,100,50\nB,100,", "Line 3: B has no weight"),
    ],
)
def test_holdings_that_would_give_wrong_weights_are_refused(text, message):
    with pytest.raises(InputError, match=message):
        read_holdings(named(text))


def test_money_that_is_owed_or_on_its_way_is_cash():
    cash = ["Margin balance", "Bank sweep", "Accrued interest", "Dividends receivable", "Loan"]
    funds = ["Senior Loan ETF", "Bank Loan Fund", "US Cash Cows 100 ETF", "High Margin Fund"]
    assert list(filter(is_cash, cash + funds)) == cash


def mutated(text, rng):
    data = bytearray(text.encode())
    pieces = [
        b",",
        b";",
        b"\n",
        b'"',
        b"",
        b"-",
        b"9" * 25,
        b"\xff",
        b"\0",
        b"%",
        b"e999",
        b":",
        b"/",
        b" ",
        b"Jan",
        b"0",
    ]
    for _ in range(rng.integers(1, 5)):
        at = rng.integers(len(data) + 1)
        data[at : at + rng.choice([0, 1, 1, 8, 60])] = pieces[rng.integers(len(pieces))]
    return bytes(data)


@pytest.mark.parametrize("reader", [read_returns, read_holdings, read_sectors])
def test_damaged_files_raise_only_our_own_errors(reader, seeds=range(300)):
    texts = (
        [*SINGLE_ASSET_FILES.values(), *TWO_ASSET_FILES.values()] if reader is read_returns else []
    )
    texts = texts or ["Ticker,Name,Sector,Weight (%)\nA,a,X,60.5\nB,b,Y,39.5", "A,0.5\nB,0.5"]
    outcomes = set()
    for seed in seeds:
        try:
            outcomes.add(
                type(reader(named(mutated(texts[seed % len(texts)], np.random.default_rng(seed)))))
            )
        except PortdepError:
            outcomes.add(PortdepError)
    assert len(outcomes) == 2
