"""Histories in the shapes that terminals and data services give them."""

import io

import builders
import numpy as np
import openpyxl
import pandas as pd
import pytest
from babel.dates import format_date
from numpy.testing import assert_allclose

from portdep import InputError, read_prices, read_returns, to_returns
from portdep.io.files.options import Options
from portdep.io.files.reading import read_history

PRICES = builders.prices(40, 2).round(2).set_axis(["AAA", "BBB"], axis=1).rename_axis("Date")
RETURNS = builders.returns(40, 2).round(5).set_axis(["AAA", "BBB"], axis=1)
DAYS = PRICES.index.strftime("%Y-%m-%d")
MONTH_ENDS = pd.date_range("2022-01-31", periods=14, freq="ME")


def named(content, name="AAA.csv"):
    file = io.BytesIO(content.encode() if isinstance(content, str) else content)
    file.name = name
    return file


def csv(header, *columns, separator=","):
    """A header of any lines over columns of any lengths. A lone value fills its column."""
    n_rows = max(len(column) for column in columns if np.ndim(column))
    cells = [list(column) if np.ndim(column) else [column] * n_rows for column in columns]
    padded = [column + [""] * (n_rows - len(column)) for column in cells]
    rows = [separator.join(map(str, row)) for row in zip(*padded, strict=True)]
    return "\n".join([header, *rows] if header else rows) + "\n"


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(list(row))
    file = io.BytesIO()
    book.save(file)
    return named(file.getvalue(), "AAA.xlsx")


def assert_reads(table, expected):
    assert list(table.columns) == list(expected.columns)
    assert list(table.index) == list(expected.index)
    assert_allclose(table, expected, rtol=1e-9, atol=1e-15)


A = PRICES["AAA"]
B = PRICES["BBB"]
VOLUME = np.random.default_rng(0).integers(10_000, 90_000, 40)
OPEN = A.shift(fill_value=A.iloc[0])
QUOTE = (OPEN, np.maximum(A, OPEN) + 0.25, np.minimum(A, OPEN) - 0.25, A, VOLUME)
SERIALS = (PRICES.index - pd.Timestamp("1899-12-30")).days
UNIX = PRICES.index.as_unit("s").asi8
YEAR_MONTH_DAY = (PRICES.index.year, PRICES.index.month, PRICES.index.day)

# BBB starts later, lacks a day and ends sooner.
SHORT = B.drop(B.index[[0, 1, 7, 39]])
SHORT_DAYS = SHORT.index.strftime("%Y-%m-%d")
OWN_DATES = {
    "names over dates": csv(
        "AAA,,,BBB,\nDate,PX_LAST,,Date,PX_LAST", DAYS, A, "", SHORT_DAYS, SHORT
    ),
    "names over values": csv(",AAA,,BBB\nDate,Close,Date,Close", DAYS, A, SHORT_DAYS, SHORT),
    "one header row": csv("Date,AAA,Date,BBB", DAYS, A, SHORT_DAYS, SHORT),
    "dates after values": csv("AAA,,BBB,\nNAV,Date,NAV,Date", A, DAYS, SHORT, SHORT_DAYS),
    "names before dates": csv("AAA,Date,Close,BBB,Date,Close", "", DAYS, A, "", SHORT_DAYS, SHORT),
    "names above and before": csv(
        "AAA,,,BBB,,\n,Date,Close,,Date,Close", "", DAYS, A, "", SHORT_DAYS, SHORT
    ),
    "three header rows": csv(
        "AAA,,,BBB,\n\n,Last Price,,,Last Price\nDates,PX_LAST,,Dates,PX_LAST",
        DAYS,
        A,
        "",
        SHORT_DAYS,
        SHORT,
    ),
    "saved by pandas": csv("Date,AAA,Date.1,BBB", DAYS, A, SHORT_DAYS, SHORT),
    "names alone": csv("AAA,,BBB,", DAYS, A, SHORT_DAYS, SHORT),
    "no header over dates": csv(",AAA,,BBB", DAYS, A, SHORT_DAYS, SHORT),
    "names for dates": csv("AAA,Close,BBB,Close", DAYS, A, SHORT_DAYS, SHORT),
    "flattened": csv("AAA Date,AAA Close,BBB Date,BBB Close", DAYS, A, SHORT_DAYS, SHORT),
    "two fields": csv(
        "AAA,,,BBB,,\nDate,PX_VOLUME,PX_LAST,Date,PX_VOLUME,PX_LAST",
        *(DAYS, VOLUME, A, SHORT_DAYS, VOLUME[:36], SHORT),
    ),
    "closing times": csv(
        "AAA,,BBB,\nDate,Close,Date,Close",
        *(A.index.strftime("%m/%d/%Y 16:00:00"), A),
        *(SHORT.index.strftime("%m/%d/%Y 17:30:00"), SHORT),
    ),
    "serial days": csv(
        "AAA,,BBB,\nDate,Close,Date,Close", SERIALS, A, SERIALS[A.index.isin(SHORT.index)], SHORT
    ),
    "a failed request": csv(
        "XXX,,AAA,,YYY,,BBB,\nDate,PX_LAST,Date,PX_LAST,Date,PX_LAST,Date,PX_LAST",
        *(["#N/A Invalid Security"], [""], DAYS, A, ["#N/A N/A"], [""], SHORT_DAYS, SHORT),
    ),
    "tables in a stack": csv("AAA\nDate,Close", DAYS, A)
    + csv("\nBBB\nDate,Close", SHORT_DAYS, SHORT),
}


@pytest.mark.parametrize("shape", OWN_DATES)
def test_each_asset_is_on_its_own_dates(shape):
    assert_reads(read_prices(named(OWN_DATES[shape])), PRICES.assign(BBB=SHORT))


def stamped(a_clock, b_clock):
    """AAA and BBB on rows of their own, as joining two exchanges' tables leaves them."""
    parts = [A.shift(freq=a_clock), B.shift(freq=b_clock)]
    return pd.concat(parts, axis=1, sort=True)


LONG = PRICES.stack().rename_axis(["Date", "Ticker"]).rename("Close").reset_index()
TWO_ASSETS = {
    "two clock times": stamped("0h", "5h").to_csv(),
    "Tokyo's midnight beside New York's close": stamped("-9h", "21h").to_csv(),
    "two time zones": csv("Date,AAA,BBB", DAYS + " 00:00:00+09:00", A, "")
    + csv("", DAYS + " 00:00:00-05:00", "", B),
    "two clock times, long": stamped("-9h", "21h").stack().dropna().rename("Close").to_csv(),
    "year, month and day": csv("Year,Month,Day,AAA,BBB", *YEAR_MONTH_DAY, A, B),
    "day, month and year": csv("Tag,Monat,Jahr,AAA,BBB", *YEAR_MONTH_DAY[::-1], A, B),
    "a word for today": csv("Date,AAA,BBB\nToday,1.5,2.5", DAYS[::-1], A[::-1], B[::-1]),
    "parts beside a date": csv("Date,Year,Month,Day,AAA,BBB", DAYS, *YEAR_MONTH_DAY, A, B),
    "a time beside the date": csv("Date,Time,AAA,BBB", DAYS, "17:30", A, B),
    "letters under tickers": csv(",AAA,AAA,BBB,BBB\n,c,v,c,v\nt,,,,", UNIX, A, VOLUME, B, VOLUME),
    "letters, long": csv("T,v,c,t", ["AAA"] * 40, VOLUME, A, UNIX)
    + csv("", "BBB", VOLUME, B, UNIX),
    "three header rows": csv(
        "Start Date,1/1/2020\nEnd Date,2/25/2020\n\n,AAA,BBB\n,Last Price,Last Price\n"
        "Dates,PX_LAST,PX_LAST",
        *(DAYS, A, B),
    ),
    "name, code and currency": csv(
        "Name,#ERROR,AAA,#ERROR,BBB\nCode,,1(P),,2(P)\nCURRENCY,,U$,,E",
        *(DAYS, ["$$ER: E100"], A, ["$$ER: 2308"], B),
    ),
    "two currencies": csv("Date,AAA,BBB\n,USD,EUR", DAYS, A, B),
    "a column of words": csv("Date,AAA,Status,BBB", DAYS, A, "final", B),
    "long with no header": LONG.to_csv(index=False, header=False),
    "long with a currency first": csv(
        "Date,Ccy,Papier,Kurs", LONG["Date"], "EUR", LONG["Ticker"], LONG["Close"]
    ),
    "a page for each month": "January\n"
    + PRICES[:23].to_csv()
    + "\nFebruary\n"
    + PRICES[23:].to_csv(),
    "headings of sections": csv("Name,NAV,Date\n\nEquity funds\n", "AAA", A, DAYS)
    + csv("\nBond funds\n", "BBB", B, DAYS),
    "compact times": csv("Date,AAA,BBB", A.index.strftime("%Y%m%d 160000"), A, B),
    "after a summary": "Asset,Mean\nAAA,1.5\nBBB,2.5\n\n" + PRICES.to_csv(),
}


@pytest.mark.parametrize("shape", TWO_ASSETS)
def test_two_assets(shape):
    assert_reads(read_prices(named(TWO_ASSETS[shape])), PRICES)


ONE_ASSET = {
    "net asset value": csv("Net Asset Value,Repurchase Price,Sale Price,Date", A, B, B, DAYS),
    "NAV and its change": csv("Date,NAV,Daily NAV change ($),Notes", DAYS, A, B, ""),
    "last traded price": csv("Date,Last Traded Price,Trades", DAYS, A, VOLUME),
    "letters": csv("v,vw,o,c,h,l,t,n", VOLUME, B, B, A, B, B, UNIX * 1000, VOLUME),
    "no header": csv("", A.index.strftime("%Y.%m.%d"), "00:00", *QUOTE),
    "no header or time": csv("", A.index.strftime("%Y%m%d"), *QUOTE, separator=";"),
    "today's row first": csv("date,close,volume\n10:15,51.5,7", DAYS[::-1], A[::-1], VOLUME),
    "today's row last": csv("date,close", [*DAYS, "4:00 PM"], [*A, 51.5]),
    "a second date": csv(
        "Open time,Open,Close,Close time,Trades", DAYS, B, A, DAYS + " 23:59", VOLUME
    ),
    "a name and a volume": csv("Date,AAA,Volume", DAYS, A, VOLUME),
    "an index of total return": csv("Date,Total Return", DAYS, A),
    "Taiwan's years": csv("日期,收盤價,成交股數", A.index.strftime("109/%m/%d"), A, VOLUME),
    "Thailand's years": csv("Date,Close", A.index.strftime("%d/%m/2563"), A),
    "dividends first": csv("Date,Dividend", DAYS[:4], 0.5) + csv("\nDate,Close", DAYS, A),
}


@pytest.mark.parametrize("shape", ONE_ASSET)
def test_one_asset(shape):
    assert_reads(read_prices(named(ONE_ASSET[shape])), PRICES[["AAA"]])


def test_tickers_of_one_letter_are_not_fields():
    table = builders.prices(30, 3).set_axis(["C", "V", "O"], axis=1)
    assert_reads(read_prices(named(table.to_csv())), table)


def test_what_is_passed_over_is_noted():
    def notes(text):
        return " ".join(read_prices(named(text)).attrs["notes"])

    assert "#ERROR (column 2) and #ERROR (column 4)" in notes(TWO_ASSETS["name, code and currency"])
    assert "1 row with a time but no date (line 2)" in notes(ONE_ASSET["today's row first"])
    assert "XXX and YYY" in notes(OWN_DATES["a failed request"])


def test_tables_at_two_clock_times_give_daily_returns():
    assert_reads(to_returns(stamped("0h", "5h")), PRICES.pct_change()[1:])


@pytest.mark.parametrize("times", [["09:30", "10:30"], ["93000", "103000"]])
def test_a_column_of_times_makes_rows_intraday(times):
    text = csv("<DATE>,<TIME>,<CLOSE>", A.index[:20].repeat(2).strftime("%Y%m%d"), times * 20, A)
    table = read_prices(named(text))
    assert table.index[1] == pd.Timestamp("2020-01-01 10:30")
    assert_allclose(table["AAA"], A)


@pytest.mark.parametrize(
    ("header", "part", "months"),
    [
        ("year,month", MONTH_ENDS.month, 1),
        ("År,Måned", MONTH_ENDS.month, 1),
        ("Year,Month", MONTH_ENDS.strftime("%B"), 1),
        ("Year,Quarter", [f"Q{n % 4 + 1}" for n in range(14)], 3),
    ],
)
def test_years_with_months_or_quarters(header, part, months):
    dates = pd.date_range(
        "2022-01-01" if months == 1 else "2022-03-01", periods=14, freq=f"{months}MS"
    )
    table = read_prices(named(csv(f"{header},AAA", dates.year, part, A[:14])))
    assert_reads(table, A[:14].set_axis(dates).to_frame())


@pytest.mark.parametrize(
    "language", ["da", "de", "fr", "pt", "pl", "hr", "tr", "ru", "fi", "el", "id", "hu"]
)
@pytest.mark.parametrize("form", ["d MMM y", "MMMM d, y", "long"])
def test_month_names(language, form):
    dates = [format_date(day, form, language) for day in MONTH_ENDS]
    table = read_prices(named(csv("Date\tAAA", dates, A[:14], separator="\t")))
    assert list(table.index) == list(MONTH_ENDS)


def test_month_names_that_are_contracted_mixed_or_in_doubt():
    text = csv("Date,AAA", ["28-Feb-23", "31-Mrz-23", "31-Oct-23", "29-Dez-23"], A[:4])
    assert read_prices(named(text)).index.month.tolist() == [2, 3, 10, 12]
    with pytest.raises(InputError, match="'2 lis 2023' is not a date"):
        read_prices(named(csv("Date,AAA", ["2 lis 2023", "3 lis 2023"], A[:2])))


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (csv("Dag,Nr,Ind,Ud", LONG["Date"], LONG["Ticker"], 1, LONG["Close"]), {"column": "ud"}),
        (csv(",AAA,AAA,BBB,BBB\n,Ind,Ud,Ind,Ud", DAYS, B, A, A, B), {"column": "Ud"}),
        (csv(",Ind,Ind,Ud,Ud\n,AAA,BBB,AAA,BBB", DAYS, B, A, A, B), {"column": "Ud"}),
        (csv("AAA,,,BBB,,\nDate,Ind,Ud,Date,Ind,Ud", DAYS, B, A, DAYS, A, B), {"column": "Ud"}),
        (
            csv("Date,Name,Nr,Close", LONG["Date"], "Shares", LONG["Ticker"], LONG["Close"]),
            {"ticker_column": "Nr"},
        ),
        (
            csv("", LONG["Ticker"], LONG["Date"], 1.5, LONG["Close"]),
            {"ticker_column": "1", "column": "4"},
        ),
        (csv("Old\nDate,X", DAYS, A) + "\nNew prices\n" + PRICES.to_csv(), {"table": "new"}),
        (csv("Old\nDate,X", DAYS, A) + "\nNew prices\n" + PRICES.to_csv(), {"table": 2}),
    ],
)
def test_the_option_that_a_refusal_names_reads_the_file(text, options):
    with pytest.raises(InputError, match=rf"Set ({'|'.join(options)})=\S+ \S+$"):
        read_prices(named(text))
    assert_reads(read_prices(named(text), **options), PRICES)


@pytest.mark.parametrize(
    ("text", "column"),
    [
        (csv("Date,Slut,Mængde", DAYS, A, VOLUME), "Slut"),
        (csv("Date,Close,Close", DAYS, B, A), "3"),
        (csv("", DAYS, B, A), "3"),
        (csv("Date,Open,High,Low,Slut,", DAYS, *QUOTE[:4], ""), "slut"),
    ],
)
def test_one_column_by_its_name_or_number(text, column):
    with pytest.raises(InputError, match="Set column="):
        read_prices(named(text))
    assert_reads(read_prices(named(text), column=column), PRICES[["AAA"]])


def test_a_named_field_is_found_in_headers_that_also_name_the_asset():
    text = csv("Date,AAA_ind,AAA_ud,BBB_ind,BBB_ud", DAYS, B, A, A, B)
    assert_reads(read_prices(named(text), column="ud"), PRICES)


STEPS = np.random.default_rng(1).integers(-4, 5, (40, 2)).cumsum(axis=0) / 100
YIELDS = pd.DataFrame(STEPS + np.array([0.02, 4.0]), PRICES.index).round(2)
CHANGES = YIELDS.diff()[1:] / 100


@pytest.mark.parametrize(
    "names", [["DGS3MO", "DGS10"], ["3 Mo", "10 Yr"], ["Bund yield", "US10Y"], ["^IRX", "^TNX"]]
)
@pytest.mark.parametrize("kind", ["simple", "log"])
def test_yields_give_their_changes(names, kind):
    text = YIELDS.set_axis(names, axis=1).to_csv()
    assert_reads(read_returns(named(text), kind), CHANGES.set_axis(names, axis=1))


def test_yields_beside_prices_and_by_the_week():
    text = csv("Date,AAA,US10Y", DAYS, A, YIELDS[1].map("{:.2f}".format))
    weekly = read_returns(named(text), frequency="weekly")
    assert_allclose(weekly["AAA"], A.resample("W-FRI").last().pct_change()[1:])
    assert_allclose(weekly["US10Y"], YIELDS[1].resample("W-FRI").last().diff()[1:] / 100)
    with pytest.raises(InputError, match=r"yields \(US10Y\)"):
        read_prices(named(text))


def test_yields_that_a_spreadsheet_stores_as_decimals():
    file = workbook(Rates=[("Date", "Yield"), *zip(A.index, YIELDS[1] / 100, strict=True)])
    assert_allclose(read_returns(file)["Yield"], CHANGES[1], atol=1e-12)


@pytest.mark.parametrize(
    ("header", "yields", "sign", "name"),
    [
        ("Date,X", YIELDS[1], "%", "a.csv"),
        ("Date,X", YIELDS[1] - 5, "", "a.csv"),
        ("Date,X", YIELDS[0] - YIELDS[0].min(), "", "a.csv"),
        ("Unit,Percent per year\nDate,X", YIELDS[1], "", "a.csv"),
        ("Date,Italy", YIELDS[1], "", "Bond yields.csv"),
    ],
)
def test_what_may_be_yields_is_refused_until_told(header, yields, sign, name):
    text = csv(header, DAYS, [f"{value:.2f}{sign}" for value in yields])
    with pytest.raises(InputError, match="'yields'"):
        read_returns(named(text, name))
    changes = read_returns(named(text, name), values="yields")
    assert_allclose(changes.iloc[:, 0], yields.diff()[1:] / 100, atol=1e-12)


def test_cheap_funds_and_3m_are_not_yields():
    table = (PRICES / 10).set_axis(["High Yield Bond", "3M"], axis=1)
    assert_reads(read_prices(named(table.to_csv())), table)


@pytest.mark.parametrize("scale", [1, 100])
@pytest.mark.parametrize("header", [("Date", "Return %"), ("Date", "AAA (%)")])
def test_cells_under_a_percent_header_are_divided_once(header, scale):
    file = workbook(Data=[header, *zip(RETURNS.index, RETURNS["AAA"] * scale, strict=True)])
    assert_allclose(read_returns(file).iloc[:, 0], RETURNS["AAA"])


def test_decimals_under_a_percent_header_in_text_are_refused():
    with pytest.raises(InputError, match="Set values='returns' or 'percent'"):
        read_returns(named(csv("Date,Return %", DAYS, RETURNS["AAA"])))


def test_the_first_sheet_with_a_history_is_read():
    file = workbook(
        Cover=[("From", A.index[0]), ("To", A.index[-1])],
        Changes=[("Date", "Change"), *((day, "Revised") for day in A.index[:5])],
        Book=[("Ticker", "Weight"), ("AAA", 0.5), ("BBB", 0.5)],
        Prices=[("Date", "AAA"), *A.items()],
        Larger=[("Date", "X", "Y"), *PRICES.itertuples()],
    )
    assert_reads(read_prices(file), PRICES[["AAA"]])


FOUR = builders.returns(60, 4)
TICKERS = ["AAA", "BBB", "CCC"]


@pytest.mark.parametrize(
    ("text", "what"),
    [
        (FOUR.corr().to_csv(), r"correlation matrix.*\(--n-obs\)\.$"),
        (FOUR.corr().to_csv(index=False), "correlation matrix"),
        (FOUR.corr().to_csv(index=False, header=False), "correlation matrix"),
        (FOUR.corr().where(np.tri(4, dtype=bool)).to_csv(), "correlation matrix"),
        (FOUR.cov().rename_axis("Asset").to_csv(sep=";", decimal=","), "covariance matrix"),
        (csv("Ticker,Weight", TICKERS, 0.25), "holdings"),
        (csv("", TICKERS, 0.25), "holdings"),
        (csv("As of,2024-01-31\nSince,2020-01-31\n\nTicker,Shares", TICKERS, 5), "holdings"),
        (csv("Date,Ticker,Weight", "2024-01-31", TICKERS, 0.25), "holdings"),
        (csv("Date,Ticker,Value", "2024-01-31", TICKERS, [5, 6, 7]), "holdings"),
        (csv("Symbol,Bought,Quantity,Price", TICKERS, DAYS[:3], 5, A[:3]), "holdings"),
        (csv("Date,Ticker,Market Value", LONG["Date"], LONG["Ticker"], LONG["Close"]), "holdings"),
        (csv("Date,Action,Symbol,Quantity,Price", DAYS, "Buy", "AAA", 5, A), "trades"),
    ],
)
def test_a_file_that_is_no_history_is_called_what_it_is(text, what):
    with pytest.raises(InputError, match=what):
        read_returns(named(text))


def test_a_return_runs_across_a_closed_week_but_not_a_longer_gap():
    weekly = PRICES.set_axis(pd.date_range("2020-01-03", periods=40, freq="W-FRI"))
    kept = weekly.drop(weekly.index[[5, 20, 21]])
    expected = kept.pct_change()[1:]
    expected.loc[weekly.index[22]] = np.nan
    assert_reads(to_returns(kept), expected)


def test_a_correction_applies_to_one_file_and_downloads_join_the_files():
    rates = named(csv("Date,X", DAYS, YIELDS[1]), "x.csv")
    download = read_history([named(B.to_csv())])
    history = read_history(
        [named(A.to_csv()), rates], {"x.csv": Options(values="yields")}, [("Yahoo", download)]
    )
    expected = PRICES.pct_change()[1:].assign(X=CHANGES[1])
    assert_reads(history.dataset().returns, expected[["AAA", "X", "BBB"]])
    with pytest.raises(InputError, match=r"BBB has different values .* in AAA.csv and Yahoo"):
        read_history([named((B * 2).to_csv())], also=[("Yahoo", download)])
