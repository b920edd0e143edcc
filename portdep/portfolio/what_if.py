"""A book before and after any change of its weights."""

from dataclasses import dataclass

import pandas as pd

from portdep._core.arrays import Seed, seed_of
from portdep._core.results import Result
from portdep._core.text import listing
from portdep.data.dataset import Returns
from portdep.denoising.methods import Method
from portdep.portfolio.benchmark import GivenBenchmark
from portdep.portfolio.book import Book
from portdep.portfolio.diversification import measured
from portdep.portfolio.grouping import Grouping, groups_among
from portdep.portfolio.model import FORECAST, RiskModel, volatility_text
from portdep.portfolio.result import Diversification
from portdep.portfolio.weights import Weights

_FIGURES = ["volatility", "effective_bets", "tracking_error", "beta", "net", "gross"]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class WhatIf(Result):
    """Two books under one covariance.

    Attributes
    ----------
    before, after : Diversification
        All the figures of each.
    """

    before: Diversification
    after: Diversification

    @property
    def traded(self) -> float:
        """Purchases and sales added up, as a fraction of capital."""
        old, new = (
            book.by_asset["weight"][book.covariance.index] for book in (self.before, self.after)
        )
        return float(new.sub(old, fill_value=0).abs().sum())

    @property
    def summary(self) -> str:
        """What changes, from what to what."""
        before = self.before
        after = self.after

        def change(figure: str) -> str:
            old = volatility_text(getattr(before, figure), before.is_annual, 2)
            new = volatility_text(getattr(after, figure), after.is_annual, 2)
            return f"from {old} to {new}"

        changes = [
            f"the volatility {change('volatility')}",
            f"the bets from {before.effective_bets:.2f} to {after.effective_bets:.2f}",
        ]
        if after.benchmark is not None:
            changes.append(f"the tracking error {change('tracking_error')}")
        sentence = (
            f"Trading {self.traded:.1%} of capital takes {listing(changes)}, {after.horizon}."
        )
        if after.set_aside.keys() - before.set_aside.keys():
            unmeasured = [name for name in after.set_aside if name not in before.set_aside]
            sentence += f" That leaves out {listing(unmeasured)}, which cannot be measured."
        return sentence

    def to_frame(self) -> pd.DataFrame:
        """The figures before and after."""
        books = {"before": self.before, "after": self.after}
        rows = [{name: getattr(book, name) for name in _FIGURES} for book in books.values()]
        return pd.DataFrame(rows, pd.Index(books, name="book")).dropna(axis=1)


def what_if(
    returns: Returns | RiskModel,
    weights: Weights,
    new_weights: Weights,
    *,
    benchmark: GivenBenchmark = None,
    nav: float | None = None,
    groups: Grouping = None,
    method: Method = FORECAST,
    rng: Seed = 0,
) -> WhatIf:
    """Measure a book as it is, and as it would be with other weights.

    Parameters
    ----------
    returns, weights, benchmark, nav, groups, method, rng
        As for `diversification`.
    new_weights : Series, mapping, holdings table or sequence
        The whole book after the change, in any form that `weights` takes. Market values are shares
        of the same capital, unless they list their cash.

    Returns
    -------
    WhatIf

    Examples
    --------
    >>> import portdep
    >>> returns = portdep.to_returns(portdep.sample_prices())
    >>> change = what_if(returns, {"XOM": 50, "CVX": 50}, {"XOM": 50, "KO": 50})
    >>> change.after.volatility < change.before.volatility
    True
    """
    seed = seed_of(rng)
    model = RiskModel.of(returns, benchmark, method, rng)
    old = model.book(weights, nav)
    new = Book.of(model.universe, new_weights, nav, model.set_aside, before=old)
    either = model.universe.select(old.weights.index.union(new.weights.index, sort=False))
    groups = groups_among(either, groups, seed)
    before = measured(model, old, groups, None, seed)
    after = measured(model, new, groups, None, seed)
    return WhatIf(before=before, after=after, notes=[*before.notes, *after.notes])
