"""What a book is running: its volatility, its independent bets, and where its risk is."""

from concurrent.futures import Executor
from dataclasses import asdict

import numpy as np
import pandas as pd

from portdep._core.arrays import Floats, Seed, seed_of
from portdep._core.errors import InputError
from portdep._core.parallel import single_blas
from portdep._stats.moments import unit_diagonal
from portdep.data.checks import name_order
from portdep.data.dataset import Returns
from portdep.denoising.methods import Method
from portdep.forecasting.memory import Memory
from portdep.portfolio import bets
from portdep.portfolio.active import active_risk
from portdep.portfolio.benchmark import GivenBenchmark
from portdep.portfolio.book import Book
from portdep.portfolio.grouping import CASH_GROUP, Grouping, by_group, groups_among, membership
from portdep.portfolio.interval import bets_interval
from portdep.portfolio.model import FORECAST, SAMPLE, RiskModel
from portdep.portfolio.result import Diversification
from portdep.portfolio.stress import Stress, stress
from portdep.portfolio.weights import Weights

_TWINS_FROM = 0.85  # Two equal risks with this correlation make only 1.08 bets.
_MOST_TWINS = 1000  # The number of pairs grows with the square of the holdings.
_MOST_MARKET_GAPS = 0.5  # A market that lacks a larger share of the dates is on another calendar.
_FORECAST_WORTH_DAYS = 378  # The forecast's middle window. Fewer widen it and cover no more often.


def _twins(model: RiskModel, book: Book) -> pd.DataFrame:
    assets = book.weights.index
    weights = book.weights.to_numpy()
    correlation = unit_diagonal(model.among(assets)).clip(-1, 1)
    i, j = np.nonzero(np.triu(np.abs(correlation) >= _TWINS_FROM, 1))
    closest = np.argsort(-np.abs(correlation[i, j]), kind="stable")[:_MOST_TWINS]
    i = i[closest]
    j = j[closest]
    adds_risk = weights[i] * weights[j] * correlation[i, j] > 0
    columns = {
        "asset": assets[i],
        "other": assets[j],
        "correlation": correlation[i, j],
        "held_as": np.where(adds_risk, "one bet", "a hedge"),
        "capital_share": (np.abs(weights[i]) + np.abs(weights[j])) / book.gross_with_cash,
    }
    return pd.DataFrame(columns)


def _market(book: Book, market: "pd.Series[float] | None") -> Floats:
    """The market's return on each row, or NaN."""
    returns = book.universe.returns
    if market is None:
        market = returns.iloc[:, name_order(returns.columns)].mean(axis=1)
    market = market.reindex(returns.index)
    is_held = book.holdings.returns.notna().any(axis=1)
    if market[is_held].isna().mean() > _MOST_MARKET_GAPS:
        raise InputError("The market's returns must be on the same dates as the assets'.")
    return market.to_numpy()


def risk_shares(covariance: Floats, weights: Floats) -> Floats:
    """Each holding's share of the variance, or NaN if the book has none."""
    contributions = weights * (covariance @ weights)
    has_risk = bets.hedged_share(covariance, weights) < 1
    return np.asarray(contributions / (contributions.sum() if has_risk else np.nan))


def _by_asset(model: RiskModel, book: Book, groups: Grouping, worst: Stress) -> pd.DataFrame:
    assets = book.weights.index
    weights = book.weights.to_numpy()
    covariance = model.among(assets)
    table = membership(book.weights, groups).assign(
        weight=weights,
        capital_share=0.0,
        risk_share=risk_shares(covariance, weights),
        period_risk_share=risk_shares(model.among(assets, model.period_covariance), weights),
        worst_days_risk_share=worst.risk_share,
        volatility=model.annualised(covariance.diagonal()),
    )
    if len(book.cash):
        cash = pd.DataFrame(0.0, book.cash.index, table.columns)
        table = pd.concat([table, cash.assign(group=CASH_GROUP, name="Cash", weight=book.cash)])
    table["capital_share"] = table["weight"].abs() / book.gross_with_cash
    if model.method == SAMPLE:
        table = table.drop(columns="period_risk_share")
    return table.rename_axis("asset")


def _interval(model: RiskModel, book: Book, estimate: float) -> tuple[float, float]:
    if not model.has_rows:
        return np.nan, np.nan
    returns = book.holdings.returns
    if model.is_forecast:
        n_rows = round(Memory(book.universe.per_year).rows(_FORECAST_WORTH_DAYS))
        # Back to where every holding has that many rows, or all of its own.
        rows_from = returns.notna()[::-1].cumsum()[::-1]
        is_enough = (rows_from >= np.minimum(returns.count(), n_rows)).all(axis=1)
        returns = returns.iloc[int(is_enough.sum()) - 1 :]
    return bets_interval(returns, book.weights.to_numpy(), estimate)


def _worst_days(
    model: RiskModel, book: Book, market: "pd.Series[float] | None", seed: int
) -> Stress:
    if not model.has_rows and market is None:
        return Stress.without_rows(book.weights.index)
    return stress(
        book.holdings.returns,
        book.weights.to_numpy(),
        _market(book, market),
        book.universe.per_year,
        np.random.default_rng(seed),
    )


def _largest_first(table: pd.DataFrame, column: str) -> pd.DataFrame:
    return table.sort_values(column, ascending=False, kind="stable")


def measured(
    model: RiskModel, book: Book, groups: Grouping, market: "pd.Series[float] | None", seed: int
) -> Diversification:
    """All the figures of a book, once the model and the groups are settled."""
    assets = book.weights.index
    with single_blas:
        risk = model.risk(book)
        interval = _interval(model, book, risk.effective_bets)
        worst_days = _worst_days(model, book, market, seed)
    by_asset = _by_asset(model, book, groups, worst_days)
    active = active_by_group = pd.DataFrame()
    followed = []
    if model.benchmark is not None:
        followed = list(model.benchmark.weights.index)
        active = _largest_first(active_risk(model, book, groups), "active_risk_share")
        active_by_group = _largest_first(by_group(active), "active_risk_share")
    return Diversification(
        **asdict(risk),
        interval=interval,
        whole_period=model.risk(book, model.period_covariance),
        net=book.net,
        gross=book.gross,
        by_asset=_largest_first(by_asset, "risk_share"),
        by_group=_largest_first(by_group(by_asset.drop(columns="volatility")), "risk_share"),
        active_by_asset=active,
        active_by_group=active_by_group,
        twins=_twins(model, book),
        stress=worst_days,
        covariance=pd.DataFrame(model.among(assets), assets, assets),
        stopped=model.stopped[model.stopped.index.isin([*assets, *followed])],
        left_out=book.left_out,
        benchmark=model.benchmark.name if model.benchmark else None,
        horizon=model.horizon,
        is_forecast=model.is_forecast,
        is_annual=model.annual_factor is not None,
        assumed_capital=book.capital.assumption,
        set_aside=book.set_aside,
        notes=[*model.notes, *book.notes],
    )


def diversification(
    returns: Returns | RiskModel,
    weights: Weights = None,
    *,
    benchmark: GivenBenchmark = None,
    nav: float | None = None,
    groups: Grouping = None,
    market: "pd.Series[float] | None" = None,
    method: Method = FORECAST,
    rng: Seed = 0,
    executor: Executor | None = None,
) -> Diversification:
    """Measure a book's risk for the coming month, and divide it among holdings and groups.

    Parameters
    ----------
    returns : DataFrame, ndarray, Dataset or GivenMatrix
        The holdings, and any other assets of their universe. A matrix is taken as it is, or under
        a denoiser that needs no rows. It gives no interval, worst days or groups of its own.
    weights : Series, mapping, holdings table or sequence, optional
        Fractions of the capital, percentages of it, or market values; negative for shorts. A name
        such as CASH or USD is cash. The default is equal weights.
    benchmark : str, Series, DataFrame or mapping, optional
        An asset's name, a series of returns, or holdings.
    nav : float, optional
        The capital behind market values. The default is their sum or, with shorts and no cash,
        the larger side.
    groups : Groups, Series or mapping, optional
        Sectors, for example. The default is `find_groups` on the holdings.
    market : Series, optional
        Picks the worst days. The default is the mean of all the returns.
    method : str or callable
        The covariance: "forecast" for the coming month's, "sample" for the whole period's, or a
        denoiser for the whole period's with less noise.
    rng : int or Generator
        The seed of the test of the worst days, the groups and the denoiser.
    executor : concurrent.futures.Executor, optional
        Runs the forecast.

    Returns
    -------
    Diversification

    Examples
    --------
    >>> import portdep
    >>> returns = portdep.to_returns(portdep.sample_prices())
    >>> result = diversification(returns, {"XOM": 25, "KO": 25, "CASH": 50}, method="sample")
    >>> round(result.volatility, 3), round(result.gross, 3)
    (0.098, 0.5)
    """
    seed = seed_of(rng)
    model = RiskModel.of(returns, benchmark, method, rng, executor)
    book = model.book(weights, nav)
    return measured(model, book, groups_among(book.holdings, groups, seed), market, seed)
