"""The words that headers use. `key` compares them without case, accents or punctuation."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

import pandas as pd

from portdep.data.checks import MAX_ASSETS

LONGEST_HEADER = 100  # Characters that are looked at. A cell of prose would be slow to search.
_NUMBERING = r"^\d+\. "
_REMARK_IN_BRACKETS = r"(?<=\w)\s*[(\[].*"
_FINAL_CURRENCY = r"\s(in )?(usd|eur|gbp|jpy|chf|inr)$"
_DECORATION = re.compile(f"{_NUMBERING}|{_REMARK_IN_BRACKETS}|{_FINAL_CURRENCY}")


def fold(text: str) -> str:
    """Lower case, without accents."""
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFKD", text.casefold().replace("\u0131", "i"))  # Turkish.
    return "".join(character for character in decomposed if not unicodedata.combining(character))


@lru_cache(maxsize=MAX_ASSETS)  # Each header is looked up in several lists of words.
def key(header: str) -> str:
    """A header's letters and digits, less any remark in brackets, currency or numbering.

    >>> key("Adj. Close (USD)"), key("Último"), key("4. close")
    ('adjclose', 'ultimo', 'close')
    """
    bare = _DECORATION.sub("", fold(header[:LONGEST_HEADER]))
    return re.sub(r"[\W_]", "", bare)


def spellings_merged(labels: "pd.Series[str]") -> "pd.Series[str]":
    """Give labels that differ only in case, accents or a final period their most usual spelling."""
    usual: dict[str, str] = {}
    spelling = {}
    for label in map(str, labels.value_counts().index):  # The most frequent comes first.
        spelling[label] = usual.setdefault(fold(label).rstrip("."), label)
    return labels.map(spelling)


def _words(text: str) -> tuple[str, ...]:
    return tuple(map(key, text.split()))


def find(headers: Sequence[str], words: Sequence[str]) -> int | None:
    """The position of the header that is the earliest of `words`."""
    keys = [key(header) for header in headers]
    return next((keys.index(word) for word in words if word in keys), None)


YEAR = _words("year yr yyyy jahr annee ano anno jaar rok год 年 年份")
QUARTER = _words("quarter qtr quartal trimestre")
MONTH = _words("month mon mo mm monat mois mes mese maand месяц 月 月份")
WEEK = _words("week woche semaine semana")
DAY = _words("day dd weekday dayofweek tag jour dia giorno dag день 日")
TIME = _words("time zeit uhrzeit heure hora время 时间")
TODAY = _words("today now live latest current intraday heute hoy hoje aujourdhui")
DATE = _words(
    "date dates tradedate datadate observationdate caldt datetime timestamp time day month period "
    "unix opentime datum data fecha дата 日付 日期 dato tarih 날짜 일자 交易日期 navdate asofdate "
    "pricedate tradingdate dlycaldt mthcaldt yyyymm yyyymmdd dtyyyymmdd timeperiod"
)
# These never name an asset. A permanent number comes first, because tickers change and are reused.
SURELY_TICKER = _words("permno ticker symbol tickersymbol")
TICKER = SURELY_TICKER + _words(
    "stocksymbol holdingticker stockticker tickers tic ric securitiescode symbole simbolo code "
    "isin cusip sedol asset security stock instrument holding fund id identifier variable name "
    "securityname company"
)
# A history's rows can be named by these too.
SERIES_NAME = TICKER + _words(
    "fundname fundcode schemecode schemename secid tscode tckrsymb sym gvkey indexname "
    "seriesid 代码 股票代码 证券代码 銘柄コード 종목코드"
)
ADJUSTED = _words(
    "adjclose adjustedclose closeadj closeadjusted adjusted adjprice adjustedprice adjustednav "
    "totreturnindexgrossdvds totreturnindexnetdvds totalreturnindex adjustedclosingprice "
    "調整後終値 复权单位净值"
)
CLOSE = _words(
    "close clot closelast closeprice closingprice pxlast lastprice schluss schlusskurs cloture "
    "fermeture cierre fechamento chiusura zamkniecie slotkoers закрытие 終値 收盘 收盘价 "
    "收盤 收盤價 closing closingvalue closevalue closingindexvalue priceclose officialclose "
    "clspric lasttradedprice lasttradeprice lasttrade lasttraded trdprc1 settlementprice "
    "netassetvalue netassetvaluepershare netassetvalueperunit navpershare navperunit navprice "
    "fundnetassetval valeurliquidative nettoinventarwert 单位净值 종가 kapanış slutkurs lukkekurs "
    "sluttkurs stangningskurs paatoskurssi ultimoprecio preciodecierre derniercours coursdecloture "
    "kurszamknięcia závěrečnýkurz záróár"
)
PRICE = _words(
    "price last nav settle zuletzt dernier ultimo ostatnio kurs preis prix cours precio preco "
    "prezzo цена 基準価額 ltp unitprice shareprice indexvalue indexlevel mid midprice pxmid "
    "currentprice fundprice marketprice mktprice şimdi senaste siste sidste laatste terakhir"
)
QUOTE = ADJUSTED + CLOSE + PRICE
RETURN = _words(
    "ret dlyret mthret return returns totalreturn dailyreturn monthlyreturn logreturn logret "
    "rendite"
)
# CRSP's prices are not adjusted for splits, so its returns come before them.
VALUE = QUOTE + RETURN + _words("prc value obsvalue")
OTHER_FIELD = _words(
    "sharesoutstanding totalnetassets netassets marketcap 純資産総額 open high low volume vol "
    "dividends stocksplits capitalgains change var pxopen pxhigh pxlow pxvolume eroffnung hoch "
    "tief volumen ouverture apertura abertura maxima minima maximo minimo bid ask offer bidprice "
    "askprice offerprice repurchaseprice saleprice openprice highprice lowprice prevclose "
    "previousclose vwap turnover chg yield dividend distribution openinterest 成交量 成交额 出来高 "
    "거래량 объем wolumen umsatz premiumdiscount aum beginningvalue endingvalue deposits "
    "withdrawals"
)
FIELD = frozenset(VALUE + OTHER_FIELD)
VOLUME = _words("volume pxvolume volumen 成交量 成交额 出来高 거래량 объем wolumen")
# A header with one of these in it is a field, whatever else it says.
FIELD_WORD = re.compile(r"(?i)(?<![a-z])(change|chg|volume|turnover)(?![a-z])")
LETTERS = {"o": "open", "h": "high", "l": "low", "c": "close", "v": "volume"}
REMARK = _words("note notes remark remarks comment comments source currency weekday day")
# The labels of header rows that describe the columns, and do not name them.
ATTRIBUTE = _words("currency curr ccy unit units frequency multiplier source type datatype")
UNIT = re.compile(r"(?i)usd|eur|gb[px]|jpy|chf|[ca][au]d|hkd|sek|nok|dkk|inr|cny|[a-z]?[$€£¥%]")

# Headers that a history of prices has no need of.
OF_A_HOLDING = frozenset(
    _words(
        "weight weights weighting portfolioweight indexweight allocation gewicht gewichtung "
        "marketvalue mktval currentvalue positionvalue marktwert quantity qty shares units "
        "position stuck sharesheld costbasis avgcost averagecost ofnetassets ofportfolio ofnav "
        "aantal anzahl quantite cantidad quantita quantidade antal"
    )
)
TRADE = _words("action buysell transactiontype commission")

# One word in capitals or a short one in lower case, and perhaps a class or a venue: BRK B, BP LN.
_TICKER_SHAPE = re.compile(r"([A-Z0-9^][A-Z0-9.:/=&*-]{0,13}|[a-z.]{1,5})( [A-Z]{1,2})?( Equity)?")
_HEADING = _words(
    "equity equities stock stocks bonds funds etfs options futures other long longs short shorts "
    "holdings positions notes disclaimer end"
)


def is_ticker(name: str) -> bool:
    """Whether a row's name has the shape of a ticker, and not of a title or a footer."""
    return bool(_TICKER_SHAPE.fullmatch(name)) and key(name) not in _HEADING
