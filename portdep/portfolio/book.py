"""The book as it is held: fractions of the fund's capital, matched to the assets with returns."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import pandas as pd

from portdep._core.arrays import MIN_OVERLAP
from portdep._core.errors import InputError
from portdep._core.text import listing
from portdep.data.capital import Capital, capital_after, is_cash
from portdep.data.checks import CONSTANT, look_like_percent, name_order, unusable
from portdep.data.closing import closing_caution
from portdep.data.dataset import Dataset
from portdep.data.given import GivenMatrix
from portdep.data.names import identifier_caution, matched
from portdep.portfolio.weights import Weights, fractions_of_capital

_NO_PRICES = "held, but has no prices"
_NOT_IN_MATRIX = "held, but is not in the matrix"

# Every analysis of a book notes its closing hours, and the test of those is slow.
_cautions: WeakKeyDictionary[Dataset, tuple[pd.Index, list[str]]] = WeakKeyDictionary()


def partly_covered(left_out: float) -> str:
    """A sentence to follow a finding, if some of the book had to be left out of it."""
    if round(left_out, 2) == 0:
        return ""
    return f" That leaves out {left_out:.0%} of the book, for lack of data."


def _unusable(universe: Dataset, held: pd.Index) -> dict[Hashable, str]:
    if isinstance(universe, GivenMatrix):
        return {name: why for name, why in universe.unusable.items() if name in held}
    returns = universe.returns[held]
    return unusable(returns, min(MIN_OVERLAP, len(returns)))


@dataclass(frozen=True)
class Book:
    """Holdings as fractions of capital. Nothing is rescaled, so they need not add up to 1.

    Attributes
    ----------
    holdings : Dataset
        The returns of `weights`, with the notes that apply to them.
    weights : Series
        The holdings that have risk and can be measured, sorted by name.
    cash : Series
        Those that have no risk: cash by name, and assets whose return is constant.
    uncovered : Series
        Those that cannot be measured, for the reasons in `set_aside`.
    """

    universe: Dataset
    holdings: Dataset
    weights: "pd.Series[float]"
    cash: "pd.Series[float]"
    uncovered: "pd.Series[float]"
    set_aside: dict[Hashable, str]
    capital: Capital
    is_given: bool

    @classmethod
    def of(
        cls,
        universe: Dataset,
        weights: Weights,
        nav: float | None = None,
        unknown: Mapping[Hashable, str] | None = None,
        before: "Book | None" = None,
    ) -> "Book":
        """Match weights to assets by name. Holdings among the `unknown` assets are not covered.

        The weights of a change to the book `before` are shares of the same capital.
        """
        given, capital = fractions_of_capital(weights, universe.assets, nav)
        if before is not None and weights is not None:
            amounts = given * capital.value
            capital = capital_after(amounts, capital, before.capital, before.gross_with_cash)
            given = amounts / capital.value
        held, unmatched = matched(given, universe.assets)
        held = held.iloc[name_order(held.index)]
        reasons = {name: why for name, why in (unknown or {}).items() if name in held.index}
        reasons |= _unusable(universe, held.index)
        absent = _NOT_IN_MATRIX if isinstance(universe, GivenMatrix) else _NO_PRICES
        reasons |= {name: CONSTANT if is_cash(name) else absent for name in unmatched}
        if weights is None:  # The default book is an equal share of all that can be measured.
            measurable = held.index.drop(list(reasons))
            everything = pd.Series(1 / max(len(measurable), 1), measurable)
            cash = uncovered = everything.iloc[:0]
        else:
            everything = pd.concat([held, given[given.index.isin(unmatched)]])
            cash = everything[everything.index.map(reasons.get) == CONSTANT]
            reasons = {name: why for name, why in reasons.items() if why != CONSTANT}
            uncovered = everything[everything.index.isin(list(reasons))]
        risky = everything.drop([*cash.index, *uncovered.index])
        if risky.empty:
            problem = (
                "At least one holding needs prices that move. There are none for "
                f"{listing(given.index)}; the data has {listing(universe.assets)}."
            )
            raise InputError(" ".join([problem, *identifier_caution(given.index)]))
        holdings = universe.select(risky.index)
        return cls(
            universe, holdings, risky, cash, uncovered, reasons, capital, weights is not None
        )

    @property
    def net(self) -> float:
        """Longs less shorts, without cash."""
        return float(self.weights.sum() + self.uncovered.sum())

    @property
    def gross(self) -> float:
        """Longs and shorts, without cash."""
        return float(self.weights.abs().sum() + self.uncovered.abs().sum())

    @property
    def gross_with_cash(self) -> float:
        """What a holding's share of the book is measured by."""
        return self.gross + float(self.cash.abs().sum())

    @property
    def left_out(self) -> float:
        """The share of the gross weight that cannot be measured."""
        return float(self.uncovered.abs().sum()) / self.gross

    @property
    def notes(self) -> list[str]:
        """How the amounts and returns were understood, and what is noted of the holdings' data."""
        notes = []
        if self.capital.assumption:
            notes.append(
                f"The market values have shorts and no cash, so the capital was taken to be "
                f"{self.capital.assumption}. To set it, give nav (--nav)."
            )
        elif self.capital.value not in (1, 100):
            notes.append(f"The amounts are shares of a capital of {self.capital.value:,.2f}.")
        if self.left_out:
            notes.append(
                f"The figures cover {1 - self.left_out:.1%} of the gross weight. The rest counts "
                "as having no risk, so the book's own risk may be higher."
            )
        if isinstance(self.universe, GivenMatrix):
            return notes + self.universe.notes
        returns = self.holdings.returns
        if not isinstance(returns.index, pd.DatetimeIndex):
            notes.append("The rows have no dates, so they are annualised as days.")
        if look_like_percent(returns):
            notes.append(
                "These returns look like percent. Volatilities take them as decimals, so divide "
                "them by 100."
            )
        # A few foreign holdings can be a large share of a book and a small one of its universe.
        has_caution = any("close at different hours" in note for note in self.holdings.notes)
        return notes + self.holdings.notes + ([] if has_caution else self._closing_caution())

    def _closing_caution(self) -> list[str]:
        """That of the holdings. It is kept for the latest book in each universe."""
        latest = _cautions.get(self.universe)
        if latest is None or not latest[0].equals(self.holdings.assets):
            latest = (self.holdings.assets, closing_caution(self.holdings.returns))
            _cautions[self.universe] = latest
        return latest[1]
