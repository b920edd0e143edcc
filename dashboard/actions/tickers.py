"""Add tickers from Yahoo to the data, and take them out."""

import re
import secrets
from collections.abc import Iterable
from dataclasses import replace

from portdep import InputError
from portdep._core.text import count, listing
from portdep.data.capital import is_cash
from portdep.data.names import matched
from portdep.io.download import SYMBOL, symbols_of
from portdep.portfolio.weights import fractions_of_capital
from portdep.study.inputs import Tickers

from ..desk import Notice
from ..work import Work
from ..workspace import Workspace
from .asking import Request
from .files import use_sources, with_own_readings

_SHARE_CLASS = re.compile(r"[./ ]([ABC])$")  # Brokers write BRK.B or BRK/B, and Yahoo BRK-B.


def download_of(work: Work) -> Tickers | None:
    """The study's tickers, if it has any."""
    return next((part for part in work.parts("source") if isinstance(part, Tickers)), None)


def symbols_in(work: Work) -> list[str]:
    """Each of them, with a named list written out."""
    download = download_of(work)
    return symbols_of(download.symbols) if download else []


def without_prices(workspace: Workspace) -> list[str]:
    """Yahoo's symbols for the holdings that lack prices. The sample's prices do not count."""
    study = workspace.unedited
    if study.weights is None:
        return []
    assets = study.history.assets
    held, _ = fractions_of_capital(study.weights, assets, study.spec.nav)
    names = held.index if study.spec.source is None else matched(held, assets)[1]
    symbols = [_SHARE_CLASS.sub(r"-\1", str(name).upper()) for name in names if not is_cash(name)]
    return [symbol for symbol in symbols if SYMBOL.fullmatch(symbol)]


def _use(request: Request, download: Tickers | None) -> dict[str, str]:
    parts = with_own_readings(request.now().work).parts("source")
    others = [part for part in parts if not isinstance(part, Tickers)]
    return use_sources(request, [*others, download] if download else others)


def _download(request: Request, asked: Iterable[str], currency: str | None) -> Notice:
    """A new ticker that fails is named and left out. One that was there stays in the study."""
    page = request.now()
    before = symbols_in(page.work)
    new = [symbol for symbol in asked if symbol not in before]
    download = Tickers(" ".join([*before, *new]), currency, request=secrets.token_hex(4))
    history = page.base.replace(source=download).history
    failed = [symbol for symbol in [*before, *new] if symbol not in history.assets]
    added = [symbol for symbol in new if symbol not in failed]
    reasons = [note for note in history.notes if note.startswith("Set aside")]
    if new and not added:
        raise InputError(" ".join([*reasons, "Nothing was changed."]))
    go = _use(request, replace(download, symbols=" ".join([*before, *added])))
    said = f"Added {listing(added)}." if added else f"Downloaded {count(len(before), 'ticker')}."
    if page.work.spec.source is None:
        said += " They replace the sample."
    return Notice(" ".join([said, *reasons]), bool(failed), go)


def add_tickers(request: Request) -> Notice:
    """Those that were typed or listed. With none, those of the study are brought up to date."""
    text = f"{request.text('list')} {request.text('symbols')}".strip()
    download = download_of(request.now().work)
    if not text and download is None:
        raise InputError("Type some tickers, such as AAPL MSFT 7203.T, or choose a list.")
    currency = request.text("currency").strip().upper() or (download.currency if download else None)
    return _download(request, symbols_of(text) if text else [], currency)


def price_holdings(request: Request) -> Notice:
    """The holdings that have no prices."""
    page = request.now()
    download = download_of(page.work)
    symbols = without_prices(page)
    if not symbols:
        raise InputError("Every holding with a ticker has prices.")
    return _download(request, symbols, download.currency if download else None)


def remove_ticker(request: Request) -> Notice:
    """One ticker, or all of them."""
    work = request.now().work
    download = download_of(work)
    symbol = request.text("symbol")
    rest = [one for one in symbols_in(work) if symbol and one != symbol]
    go = _use(request, replace(download, symbols=" ".join(rest)) if download and rest else None)
    return Notice(f"Removed {symbol or 'the tickers'}.", go=go)
