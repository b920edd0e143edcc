"""The words of a holdings file: its headers, and the names of rows that are no holdings."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from portdep.io.files import words


@dataclass(frozen=True)
class Field:
    """The headers of one kind of column.

    Attributes
    ----------
    headers : str
        Whole headers as `words.key` spells them, the likeliest first.
    part : str
        A pattern for a part of any other header that will do.
    """

    headers: str
    part: str = ""

    def columns(self, header: Sequence[str]) -> list[int]:
        """The positions of this field in a header, the likeliest first."""
        return list(_columns(self, tuple(header)))

    def fits(self, title: str) -> bool:
        """Whether one header is of this field."""
        return bool(self.columns([title]))

    def rank(self, title: str) -> int:
        """The place of a header among the whole ones. Any other comes after them all."""
        return self.ranks.get(words.key(_without_currency(title)), len(self.ranks))

    @cached_property
    def ranks(self) -> dict[str, int]:
        """The place of each whole header, from the likeliest."""
        keys = dict.fromkeys(map(words.key, self.headers.split()))
        return {key: rank for rank, key in enumerate(keys)}


@lru_cache  # A table's header is asked for the same fields many times.
def _columns(field: Field, header: tuple[str, ...]) -> tuple[int, ...]:
    keys = [words.key(_without_currency(title)) for title in header]
    found = [i for i, key in enumerate(keys) if key in field.ranks]
    found.sort(key=lambda i: field.ranks[keys[i]])
    if field.part:
        fitting = [i for i, key in enumerate(keys) if re.search(field.part, key)]
        found += [i for i in fitting if not _QUALIFIED.search(words.fold(header[i]))]
    return tuple(dict.fromkeys(found))


# With one of these, "value", "weight" or "ticker" is that of something other than the holding now.
_QUALIFIED = re.compile(
    r"%.*val|val.*%|percent.*val|change|chg|gain|loss|prior|prev|begin|start|cost|bench|bmk|index"
    r"|active|target|weighted|underlying|parent|fund|etf|currency"
)
_CODES = (
    "USD|EUR|GBP|GBX|GBp|JPY|CHF|CAD|AUD|NZD|SEK|NOK|DKK|HKD|SGD|CNY|CNH|INR|KRW|TWD|BRL|MXN|ZAR"
    "|PLN|CZK|HUF|ILS"
)
CURRENCY_MARK = rf"(?<![A-Za-z])(?:{_CODES})(?![A-Za-z])|(?:\b[A-Z]{{1,2}})?\$|[€£¥₹]"
_FINAL_CURRENCY = re.compile(rf"(?i)([ _](in|en|em|i|w|v))?[ _]({_CODES}|base|local)$")


def _without_currency(title: str) -> str:
    return _FINAL_CURRENCY.sub("", title[: words.LONGEST_HEADER])


# What names a holding. Prices are keyed by ticker far more often than by a permanent number.
TICKER = Field(
    "ticker symbol tickersymbol stocksymbol holdingticker stockticker tickers tic ric epic tidm "
    "securitiescode stockcode symbole simbolo symbool kortnamn financialinstrument code codigo "
    "銘柄コード コード 证券代码 股票代码 代码 종목코드 тикер",
    part="ticker|symbol|symbool|symbole|simbolo",
)
IDENTIFIER = Field(
    "isin cusip sedol wkn figi securityid securityidentifier identifier", part="^isin|isin$|cusip"
)
LABEL = Field("asset security stock instrument holding holdings fund scrip ativo id variable")
NAME = Field(
    "name securityname holdingname holdingsname instrumentname investmentname stockname company "
    "companyname description securitydescription securitiesname investment product produkt produit "
    "producto prodotto produto fundname schemename issuer issuername nameoftheinstrument "
    "bezeichnung wertpapier naam namn navn nimi nom libelle nombre nome titolo "
    "銘柄 銘柄名 证券名称 名称"
)

# How much of it is held.
_WHOLES = (
    "nav netassets netassetvalue totalnetassets assets fund funds portfolio aum total holdings "
    "marketvalue"
)
_SHARES_OF = " ".join(
    f"{share}{link}{whole}"
    for whole in _WHOLES.split()
    for share in ("", "percent", "percentage", "pct", "bps", "weight")
    for link in ("of", "to")
)
WEIGHT = Field(
    f"weight weights weighting currentweight portfolioweight indexweight {_SHARES_OF} allocation "
    "percent percentage pct wgt gewicht gewichtung poids ponderation peso weging vikt vekt vægt "
    "bps basispoints 权重 構成比 組入比率",
    part="weight",
)
MARKET_VALUE = Field(
    "marketvalue mktval mktvalue mv currentvalue curval curvalue presentvalue endingvalue "
    "closingvalue positionvalue holdingvalue totalvalue valuation value marktwert kurswert wert "
    "waarde valeur valorisation valor valore controvalore marknadsvärde värde markedsverdi verdi "
    "markedsværdi værdi markkinaarvo arvo wartość hodnota 市值 最新市值 評価額 時価評価額 평가금액 "
    "стоимость netliq exposure netexposure amount",
    part="(market|mkt|current|ending)val",
)
# Weights to go by only if there are no values. The first add up to 100% in each account.
LESSER_WEIGHT = Field("ofaccount percentofaccount ofacct targetweight targetallocation")
QUANTITY = Field(
    "quantity qty shares units position pos sharesheld unitsheld quantityheld ownedquantity "
    "quantityavailable numberofshares noofshares sharespar stück stückzahl anzahl bestand aantal "
    "antal antall määrä quantité quantità cantidad quantidade 数量 保有数量 持仓数量"
)
PRICE = Field(" ".join(words.CLOSE + words.PRICE) + " mark markprice koers aktuellerkurs")
MULTIPLIER = Field("multiplier mult contractsize")

# What else is said of it.
ACCOUNT = Field("account accountname accountnumber accountid acct portfolio konto depot")
SIDE = Field("side direction longshort ls buysell")
# These can say "Short" among other things. A lot's "Term" can too, but of its tax.
MAYBE_SIDE = Field("positiontype positionside longorshort position type book")
CURRENCY = Field(
    "currency ccy localcurrency tradingcurrency currencyprimary währung devise valuta valuutta "
    "divisa moneda moeda waluta"
)
CURRENCY_OF_VALUE = re.compile(r"(market|mkt|current|position)?val(ue)?(currency|ccy)")
RATE_TO_BASE = Field("fxratetobase ratetobase fxtobase")
SECTOR = Field(
    "sector gicssector sectorname sektor secteur setor settore industry branche assetclass group"
)
KIND = Field("securitytype assettype assetcategory instrumenttype sectype assetclass type")
STRIKE = Field("strike strikeprice")
MATURITY = Field("maturity maturitydate")
DATE = Field("date asof asofdate holdingsdate reportdate positiondate cobdate datum fecha data")
COUNTRY = Field("country region exchange market rating")
# Only a list of trades or payments has these.
ACTIVITY = Field(
    "action activity activitytype transaction transactiontype transtype transcode proceeds "
    "settledate settlementdate paydate netamount principalamount ordertype orderid "
    "tradetype commission xferprice"
)
EVENT_DATE = Field("date datetime tradedate rundate transactiondate datum")
KNOWN = (TICKER, IDENTIFIER, LABEL, NAME, WEIGHT, MARKET_VALUE, QUANTITY, ACCOUNT, EVENT_DATE)

PERCENT = re.compile(r"(?i)%|percent|pct")
BASIS_POINTS = re.compile(r"(?i)(?<![a-z])(bps?|basis ?points?)(?![a-z])")
BASE = re.compile(r"(?i)(?<![a-z])base(?![a-z])|inbase")
LOCAL = re.compile(r"(?i)lo[ck]al|native")
NOT_TODAYS = re.compile(r"(?i)cost|book|prior|prev|purchase|avg|average|bench|bmk|active|\+/-")

# The names of rows.
_WHOLE = "(grand|account|portfolio|fund|positions)"
NET_ASSETS = re.compile(
    rf"(?i)((total|ending|{_WHOLE}) )?(nav|aum|net (assets?|liquidation|account)( value)?"
    r"|net (worth|equity)|capital|fondsverm[oö]gen)( ?\(.*\)| (usd|eur|gbp))?:?"
)
_SUM = "sum|summe|gesamt|gesamtsumme|totaal|totale|totalt|summa|合計|合计"
GRAND_TOTAL = re.compile(
    rf"(?i)(({_WHOLE} )?totals?|(total )?{_WHOLE}( value)?|total( market)? value"
    rf"|{_SUM})( ?\(.*\))?:?"
)
# Any other total. Total SA and Total SE are a company.
_TOTAL = re.compile(
    rf"(?i)^(.* )?((sub-?)?totals?|{_SUM}):?$|^(sub-?)?totals? (?!s\.?[ae]\b)"
    r"|^(net|gross|long|short) (exposure|market value):?$"
)
TOTAL_OR_TICKER = ("NAV", "SUM", "AUM", "FUND")
FUND = re.compile(r"(?i)\b(fund|etf|index)\b")
DEBT = re.compile(r"(?i)margin[ _-]?(loan|debit|debt)|debit balance|overdraft|^borrowings?$")
_OF_A_SIDE = r"s?( (positions?|equit(y|ies)|stocks?|book|holdings|securities))?( ?\(.*\))?:?"
LONGS = re.compile(rf"(?i)long{_OF_A_SIDE}")
SHORTS = re.compile(rf"(?i)short{_OF_A_SIDE}|.*\bsold short\b.*")
NO_NAME = ("", "-", "--", "---", "N/A", "n/a")


def is_total(name: str) -> bool:
    """Whether a row's name says that it is a total."""
    return bool(NET_ASSETS.fullmatch(name) or GRAND_TOTAL.fullmatch(name) or _TOTAL.search(name))
