"""The single trades that would lower a book's risk most."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from portdep._core.arrays import Bools, Floats, Ints, Seed
from portdep._core.errors import InputError
from portdep._core.options import choose, probability
from portdep._core.results import Result
from portdep.data.dataset import Returns
from portdep.data.given import GivenMatrix
from portdep.denoising.methods import Method
from portdep.portfolio.benchmark import GivenBenchmark
from portdep.portfolio.book import Book, partly_covered
from portdep.portfolio.model import FORECAST, RiskModel, volatility_text
from portdep.portfolio.traded import Books
from portdep.portfolio.weights import Weights


class Objective(NamedTuple):
    """What trades are ranked by: its column, the sign of a gain, and how it is said."""

    column: str
    change: str
    sign: int
    least_gain: float  # Less would not show in the sentence.
    words: str


OBJECTIVES = {
    "volatility": Objective("volatility", "volatility_change", -1, 1e-4, "the volatility"),
    "tracking_error": Objective(
        "tracking_error", "tracking_error_change", -1, 1e-4, "the tracking error"
    ),
    "bets": Objective("effective_bets", "bets_change", 1, 0.01, "the bets"),
}
_LEAST_RELATIVE_GAIN = 0.001  # Of a volatility in unknown units. It shows in four digits.
_ACTIONS = {
    "add": "moving {size} into {asset}",
    "top_up": "adding {size} to {asset}",
    "trim": "trimming {asset} by {size}",
    "swap": "moving {size} from {asset} into {into}",
    "drop": "dropping {asset}",
}


@dataclass(frozen=True)
class Suggestion:
    """One trade, with the book that it gives.

    Attributes
    ----------
    trade : {"add", "top_up", "trim", "swap", "drop"}
    weights : Series
        The whole new book, as fractions of capital. `what_if` and `diversification` take it.
    figures : Series
        Its row of the ranking.
    """

    trade: str
    asset: Hashable
    weights: "pd.Series[float]"
    figures: "pd.Series[Any]"


def _place(assets: pd.Index, name: Hashable) -> int:
    """−1 if there is no such asset."""
    return int(assets.get_indexer(pd.Index([name]))[0])


def _traded(trade: str, weights: Floats, assets: Ints, size: float, into: int) -> Books:
    if trade == "swap":
        return Books.swapped(weights, assets, into, size)
    change = {"add": size, "top_up": size, "trim": -size, "drop": -np.inf}[trade]
    return Books.resized(weights, assets, np.maximum(np.abs(weights[assets]) + change, 0))


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class AddOrDrop(Result):
    """Single trades, the best first in each table. None changes the net or the gross.

    A table has the book's figures after each trade, and their changes.

    Attributes
    ----------
    add, top_up : DataFrame
        `size` more of an asset that is not held, or of one that is, paid for by the rest of its
        side in proportion. `add` also has the asset's ``correlation`` with the book.
    trim, drop : DataFrame
        `size` less of a holding, or none of it, with the rest of its side scaled up.
    swap : DataFrame
        `size` of a holding moved ``into`` the best asset to buy.
    """

    add: pd.DataFrame
    top_up: pd.DataFrame
    trim: pd.DataFrame
    swap: pd.DataFrame
    drop: pd.DataFrame
    volatility: float
    tracking_error: float
    effective_bets: float
    size: float
    rank_by: str
    horizon: str
    is_annual: bool
    weights: "pd.Series[float]"
    untraded: "pd.Series[float]"
    left_out: float

    def suggestion(self, trade: str, asset: Hashable | None = None) -> Suggestion:
        """Give one trade with its new weights.

        Parameters
        ----------
        trade : {"add", "top_up", "trim", "swap", "drop"}
        asset : optional
            A row of that table. The default is the best.

        Returns
        -------
        Suggestion
        """
        choose(_ACTIONS, trade, "trade")
        table: pd.DataFrame = getattr(self, trade)
        if table.empty or not (asset is None or asset in table.index):
            raise InputError(f"There is no such trade: {trade} {asset or 'anything'}.")
        row = table.astype(object).iloc[0 if asset is None else _place(table.index, asset)]
        assets = self.weights.index
        traded = np.array([_place(assets, row.name)])
        into = _place(assets, row.get("into"))
        books = _traded(trade, self.weights.to_numpy(), traded, self.size, into)
        weights = pd.Series(books.weights(0), assets, name="weight")
        weights = pd.concat([weights[weights != 0], self.untraded.rename("weight")])
        return Suggestion(trade, row.name, weights, row)

    @property
    def suggestions(self) -> list[Suggestion]:
        """The best trade of each kind that helps, the best first. A drop, being larger, is last."""
        objective = OBJECTIVES[self.rank_by]

        def gain(suggestion: Suggestion) -> float:
            return float(objective.sign * suggestion.figures[objective.change])

        least_gain = objective.least_gain
        if not self.is_annual and self.rank_by != "bets":
            least_gain = _LEAST_RELATIVE_GAIN * getattr(self, objective.column)
        best = [self.suggestion(trade) for trade in _ACTIONS if len(getattr(self, trade))]
        helpful = [suggestion for suggestion in best if gain(suggestion) >= least_gain]
        return sorted(helpful, key=lambda one: (one.trade == "drop", -gain(one)))

    def action(self, suggestion: Suggestion) -> str:
        """Put a trade in words.

        Parameters
        ----------
        suggestion : Suggestion

        Returns
        -------
        str
        """
        weight = self.weights.iloc[_place(self.weights.index, suggestion.asset)]
        size = min(self.size, abs(weight)) if suggestion.trade in ("trim", "swap") else self.size
        asset = f"the short in {suggestion.asset}" if weight < 0 else suggestion.asset
        words = {"asset": asset, "into": suggestion.figures.get("into")}
        return _ACTIONS[suggestion.trade].format(size=f"{100 * size:.2g}%", **words)

    @property
    def summary(self) -> str:
        """The best trade, and the best to add and to drop, or that nothing helps."""
        return self._finding() + partly_covered(self.left_out)

    def _text(self, figure: float) -> str:
        if self.rank_by == "bets":
            return f"{figure:.2f}"
        return volatility_text(figure, self.is_annual, 2)

    def _finding(self) -> str:
        objective = OBJECTIVES[self.rank_by]
        today = self._text(getattr(self, objective.column))
        suggestions = self.suggestions
        if not suggestions:
            return (
                f"No single trade improves on {objective.words} of {today} {self.horizon}, among "
                "these assets."
            )

        def outcome(suggestion: Suggestion) -> str:
            return self._text(suggestion.figures[objective.column])

        best, *others = suggestions
        kind = "trade" if best.trade == "drop" else "small trade"
        sentence = (
            f"The best {kind} is {self.action(best)}, which takes {objective.words} "
            f"{self.horizon} from {today} to {outcome(best)}."
        )
        rest = [
            f"{self.action(one)}, the best to {one.trade}, gives {outcome(one)}"
            for one in others
            if one.trade in ("add", "drop")
        ]
        text = "; ".join(rest)
        return f"{sentence} {text[0].upper()}{text[1:]}." if rest else sentence

    def to_frame(self) -> pd.DataFrame:
        """All the rankings in one table."""
        tables = [getattr(self, trade).assign(trade=trade) for trade in _ACTIONS]
        table: pd.DataFrame = pd.concat([one for one in tables if len(one)] or tables[:1])
        return table[["trade", *table.columns.drop("trade")]]


def _ranked(model: RiskModel, weights: Floats, books: Books, objective: Objective) -> pd.DataFrame:
    after = books.figures(model).set_axis(model.assets[books.assets].rename("asset"))
    changes = after - Books.unchanged(weights).figures(model).iloc[0]
    changes = changes.rename(columns={one.column: one.change for one in OBJECTIVES.values()})
    table = pd.concat([changes, after], axis=1)
    return table.sort_values(objective.change, ascending=objective.sign < 0, kind="stable")


def _not_for_sale(model: RiskModel, book: Book) -> dict[Hashable, str]:
    """The assets that no trade may buy. The benchmark would be the best buy, and tell nothing."""
    reasons = model.set_aside | dict.fromkeys(model.stopped.index, "prices have stopped")
    if model.benchmark is not None and len(model.benchmark.weights) == 1:
        name = model.benchmark.weights.index[0]
        if name not in book.weights.index:
            reasons[name] = "the benchmark itself"
    return reasons


def _n_obs(model: RiskModel, assets: pd.Index) -> "pd.Series[Any]":
    if isinstance(model.universe, GivenMatrix):
        return pd.Series(model.universe.n_obs or np.nan, assets)
    return model.universe.returns[assets].count()


def add_or_drop(
    returns: Returns | RiskModel,
    weights: Weights = None,
    *,
    size: float = 0.02,
    rank_by: str | None = None,
    benchmark: GivenBenchmark = None,
    nav: float | None = None,
    method: Method = FORECAST,
    rng: Seed = 0,
) -> AddOrDrop:
    """Rank additions, top-ups, trims, swaps and drops by what each does to a book's risk.

    Parameters
    ----------
    returns, weights, benchmark, nav, method, rng
        As for `diversification`. The candidates are the assets that are not held.
    size : float
        Of a trade, as a fraction of capital.
    rank_by : {"volatility", "tracking_error", "bets"}, optional
        The default is the tracking error if there is a benchmark, and otherwise the volatility.
        Ranking by bets favours volatile assets, and often raises the risk.

    Returns
    -------
    AddOrDrop

    Examples
    --------
    >>> import portdep
    >>> returns = portdep.to_returns(portdep.sample_prices())
    >>> trades = add_or_drop(returns, {"CVX": 40, "XOM": 40, "KO": 20})
    >>> trades.drop.index[-1], round(float(trades.suggestion("add").weights.sum()), 9)
    ('KO', 1.0)
    """
    probability(size, "size")
    model = RiskModel.of(returns, benchmark, method, rng)
    rank_by = rank_by or ("volatility" if model.benchmark is None else "tracking_error")
    objective = choose(OBJECTIVES, rank_by, "rank_by")
    if rank_by == "tracking_error" and model.benchmark is None:
        raise InputError("To rank by tracking error, give a benchmark.")
    book = model.book(weights, nav)
    current = model.vector(book.weights)
    excluded = _not_for_sale(model, book)
    can_buy = ~model.assets.isin(list(excluded))
    is_held = current != 0

    def ranking(trade: str, among: Bools, into: int = -1) -> pd.DataFrame:
        books = _traded(trade, current, np.flatnonzero(among), size, into)
        return _ranked(model, current, books, objective)

    add = ranking("add", can_buy & ~is_held)
    top_up = ranking("top_up", can_buy & is_held)
    purchases = pd.concat([add, top_up[book.weights[top_up.index] > 0]])[objective.change]
    swap = ranking("swap", np.zeros(len(current), bool))
    if len(purchases):
        into = purchases.index[int((objective.sign * purchases).argmax())]
        swap = ranking("swap", is_held, _place(model.assets, into)).assign(into=into)

    risk = model.risk(book)
    volatilities = model.annualised(model.covariance.diagonal())
    with np.errstate(invalid="ignore", divide="ignore"):  # An exact hedge has no correlation.
        covariances = model.covariance @ current * (model.annual_factor or 1)
        correlations = pd.Series(covariances / volatilities / risk.volatility, model.assets)
    return AddOrDrop(
        add=add.assign(correlation=correlations[add.index], n_obs=_n_obs(model, add.index)),
        top_up=top_up,
        trim=ranking("trim", is_held),
        swap=swap,
        drop=ranking("drop", is_held),
        volatility=risk.volatility,
        tracking_error=risk.tracking_error,
        effective_bets=risk.effective_bets,
        size=size,
        rank_by=rank_by,
        horizon=model.horizon,
        is_annual=model.annual_factor is not None,
        weights=pd.Series(current, model.assets),
        untraded=pd.concat([book.cash, book.uncovered]),
        left_out=book.left_out,
        set_aside=excluded | book.set_aside,
        notes=[*model.notes, *book.notes, *model.universe.notes],
    )
