"""Files in which a part could pass for the whole, or one kind of table for another."""

import io

import numpy as np
import pandas as pd
import pytest
from test_containers import workbook

from portdep import InputError, read_holdings, read_prices, read_returns
from portdep.io.saving import to_csv

HEADER = ["Symbol", "Market Value"]
ACCOUNTS = {
    "Summary": [["Account", "Market Value"], ["IRA", 600], ["Joint", 400]],
    "IRA": [HEADER, ["AAA", 300], ["BBB", 300]],
    "Joint": [HEADER, ["AAA", 200], ["CCC", 200]],
}
BOOK = {"AAA": 0.5, "BBB": 0.3, "CCC": 0.2}


def file(data):
    return io.StringIO(data) if isinstance(data, str) else io.BytesIO(data)


def weights(data, **options):
    return read_holdings(file(data), **options)["weight"].to_dict()


def test_holdings_on_several_sheets_are_chosen_or_added_up():
    data = workbook("xlsx", ACCOUNTS)
    with pytest.raises(InputError, match=r"2 sheets: 'IRA' and 'Joint'.*--weights-sheet"):
        weights(data)
    assert weights(data, sheet="all") == pytest.approx(BOOK)
    assert weights(data, sheet="IRA, Joint") == pytest.approx(BOOK)
    assert weights(data, sheet="Joint") == {"AAA": 0.5, "CCC": 0.5}
    with pytest.raises(InputError, match="sheets with holdings are"):
        weights(data, sheet="IRA,Roth")


def test_a_summary_sheet_gives_way_to_the_positions():
    data = workbook("xlsx", {name: ACCOUNTS[name] for name in ("Summary", "IRA")})
    assert weights(data) == {"AAA": 0.5, "BBB": 0.5}


@pytest.mark.parametrize(
    ("headers", "problem"),
    [(["Value (USD)", "Value (JPY)"], "JPY and USD"), (["Weight", "Weight"], "only weights")],
)
def test_sheets_in_different_units_are_not_added_up(headers, problem):
    sheets = {
        name: [["Symbol", header], ["AAA", 60], ["BBB", 40]]
        for name, header in zip("AB", headers, strict=True)
    }
    with pytest.raises(InputError, match=problem):
        weights(workbook("xlsx", sheets), sheet="all")


@pytest.mark.parametrize(
    "text",
    [
        "Long Positions\nTicker,Value\nAAA,900\n\nShort Positions\nTicker,Value\nBBB,200\nCash,300",
        "Ticker,Value\nShorts\nBBB,200\nTotal shorts,200\nLongs\nAAA,900\nCash,300",
        "Ticker,Value\nAAA,900\nCash,300\nSecurities sold short\nBBB,-200",
    ],
)
def test_a_heading_marks_shorts(text):
    assert weights(text) == pytest.approx({"AAA": 0.9, "BBB": -0.2, "Cash": 0.3})


def test_rows_that_may_follow_the_shorts_are_refused():
    with pytest.raises(InputError, match="Line 6 may be short"):
        weights("Ticker,Value\nAAA,900\nShorts\nBBB,200\nFunds\nCCC,100")


def test_the_largest_holdings_are_not_counted_twice():
    text = (
        "Holdings\nSymbol,Quantity,Value\nAAA,5,500\nBBB,5,300\nCCC,5,200\n\n"
        "Top holdings\nSymbol,Value\nAAA,500\nBBB,300\n"
    )
    with pytest.raises(InputError, match="same positions twice"):
        weights(text)
    assert weights(text, table=1) == BOOK


def test_tickers_may_run_across_the_top():
    assert weights("AAA,BBB,CCC\n0.5,0.3,0.2\n") == BOOK


def test_a_number_with_an_exponent_is_no_header():
    text = "ticker,weight\nAAA,0.5\n\nname,1.5e-05\nBBB,0.499985\n"
    assert weights(text) == {"AAA": 0.5, "name": 1.5e-05, "BBB": 0.499985}


def test_a_matrix_is_not_holdings():
    with pytest.raises(InputError, match="correlation matrix"):
        weights(",A,B,C\nA,1,0.5,0.2\nB,0.5,1,0.3\nC,0.2,0.3,1\n")


def test_dated_lots_are_not_prices():
    rows = [f"T{day % 4},2024-03-{day},10,{day}.5" for day in range(11, 28)]
    with pytest.raises(InputError, match="looks like holdings"):
        read_prices(file("\n".join(["Symbol,Acquired,Quantity,Price", *rows])))


def test_a_fund_with_a_nav_and_a_market_price_is_one_asset():
    prices = read_prices(file("Date,Market Price,NAV\n2024-03-11,9.5,10.1\n2024-03-12,9.6,10.3"))
    assert prices.to_numpy().tolist() == [[10.1], [10.3]]


def test_months_may_be_columns():
    percent = np.random.default_rng(0).normal(0, 3, 21).round(1)
    cells = [f"{value}%" for value in percent]
    text = (
        "Year,Jan,Feb,Mar,Apr,May,Jun,Jul,Aug,Sep,Oct,Nov,Dec,YTD\n"
        f"2023,{','.join(cells[12:])},,,,7%\n2022,{','.join(cells[:12])},9%\n"
    )
    returns = read_returns(file(text))
    assert returns.to_numpy().ravel() == pytest.approx(percent / 100)
    assert returns.index.to_period("M").equals(pd.period_range("2022-01", "2023-09", freq="M"))


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Żywiec", "cp1250"), ("Wartość", "cp1250"), ("Závěrečný", "cp1250"), ("Açılış", "cp1254")],
)
def test_other_latin_code_pages_are_not_taken_for_western(name, encoding):
    data = f"Data;{name};B\n2024-03-11;1,5;2\n2024-03-12;1,6;3".encode(encoding)
    with pytest.raises(InputError, match="encoding"):
        read_prices(file(data))
    assert list(read_prices(file(data), encoding=encoding)) == [name, "B"]


def test_western_accents_still_pass():
    names = ["Société", "Ørsted Børs", "Più così", "Ciência", "Gas m³", "Cœur", "Història"]
    rows = [["Date", *names], ["2024-03-11", *"1234567"], ["2024-03-12", *"2345678"]]
    assert list(read_prices(file("\n".join(map(";".join, rows)).encode("cp1252")))) == names


def test_labels_of_several_levels_cannot_become_formulas():
    labels = pd.MultiIndex.from_tuples([("a", "=1+1")], names=["@x", "y"])
    text = to_csv(pd.DataFrame([[1]], labels, labels))
    assert text.count("'=1+1") == text.count("=1+1") == 2
    assert text.count("'@x") == text.count("@x") == 2


@pytest.mark.parametrize(
    "header",
    ["Long Market Value,Short Market Value", "Market Value 2023,Market Value 2024", "Value,Value"],
)
def test_amounts_in_two_columns_need_a_choice(header):
    text = f"Ticker,{header}\nAAA,100,750\nBBB,900,250\n"
    with pytest.raises(InputError, match=r"column 2.*column 3.*--weights-column"):
        weights(text)
    assert weights(text, column="3") == {"AAA": 0.75, "BBB": 0.25}


def test_the_same_amounts_in_two_currencies_need_none():
    text = "Ticker,Value (USD),Value (EUR)\nAAA,750,600\nBBB,250,200\n"
    assert weights(text) == {"AAA": 0.75, "BBB": 0.25}


@pytest.mark.parametrize(("header", "sign"), [("Position Type", -1), ("Type", -1), ("Term", 1)])
def test_a_column_marks_shorts_unless_it_is_about_tax(header, sign):
    text = f"Ticker,{header},Weight\nAAA,Long,80%\nBBB,Short,20%\n"
    assert weights(text) == {"AAA": 0.8, "BBB": sign * 0.2}


def test_sheets_that_are_named_for_tickers_are_an_asset_each():
    def sheet(first, second):
        return [["Date", "Close"], ["2024-03-11", first], ["2024-03-12", second]]

    data = workbook("xlsx", {"AAA": sheet(10, 11), "Notes": sheet(1, 2), "BBB": sheet(20, 21)})
    assert read_prices(file(data)).to_dict("list") == {"AAA": [10, 11], "BBB": [20, 21]}


def test_a_bid_and_an_ask_are_not_two_assets():
    text = "Date,Bid,Ask\n2024-03-11,9.5,9.6\n2024-03-12,9.7,9.8"
    with pytest.raises(InputError, match="--column"):
        read_prices(file(text))
    assert read_prices(file(text), column="Ask").to_numpy().tolist() == [[9.6], [9.8]]


def test_a_second_spelling_of_the_date_is_skipped():
    text = "DATE,TIME PERIOD,Euro\n2024-03-11,11 Mar 2024,1.09\n2024-03-12,12 Mar 2024,1.08"
    assert read_prices(file(text)).to_dict("list") == {"Euro": [1.09, 1.08]}


def test_an_asset_is_not_joined_with_its_own_month_ends(tmp_path):
    days = pd.bdate_range("2020-01-01", "2020-12-31", name="Date")
    daily = pd.DataFrame({"AAA": np.linspace(100, 120, len(days)).round(2)}, days).assign(BBB=50.5)
    daily.to_csv(tmp_path / "days.csv")
    daily.resample("ME").last().to_csv(tmp_path / "months.csv")
    with pytest.raises(InputError, match=r"AAA is daily in days\.csv and monthly in months\.csv"):
        read_prices(tmp_path)
