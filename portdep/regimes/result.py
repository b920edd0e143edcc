"""The regimes and their changes, and the words for them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from portdep._core.errors import InputError
from portdep._core.results import Result
from portdep._core.text import count, day, listing
from portdep.data.dataset import Dataset, Returns
from portdep.data.period import limits
from portdep.data.ragged import Coverage
from portdep.portfolio.book import Book
from portdep.portfolio.weights import Weights
from portdep.regimes.explain import Explanation, explanation, from_to
from portdep.regimes.stretches import MORE, PATTERN, book_figures

if TYPE_CHECKING:
    from portdep.portfolio.grouping import Grouping

HIGH = "High"
USUAL = "Usual"
LOW = "Low"

_UNUSUAL_BY = 0.05  # A mean correlation that is closer than this to the usual one gets no label.
_RISES_NAMED = 3
_FALLS_NAMED = 1
_NEARLY_ALL = 0.995  # Of a book. More would be written as 100%.


def _dated(changes: pd.DataFrame) -> str:
    return listing(
        f"{day(date)} ({from_to(change['before'], change['after'])})"
        for date, change in changes.iterrows()
    )


def largest_changes(changes: pd.DataFrame) -> str:
    """The largest rises, falls and new patterns, as what follows a subject in a sentence.

    Rises and falls are ranked apart. Otherwise the end of each crisis would crowd out another's
    start.
    """
    ranked = changes.sort_values("size", ascending=False, kind="stable")
    is_pattern = ranked["kind"] == PATTERN
    is_rise = ranked["kind"].str.contains(MORE)
    kinds = [
        ("rose", ranked[is_rise], _RISES_NAMED),
        ("fell", ranked[~is_rise & ~is_pattern], _FALLS_NAMED),
    ]
    clauses = []
    for verb, found, most in kinds:
        if len(found):
            lead = f"{verb} most" if len(found) > most else verb
            clause = f"{lead} on {_dated(found.head(most))}"
            clauses.append((found["size"].iloc[0], clause))
    # A new pattern is named if it is among the largest changes.
    leading = ranked.head(_RISES_NAMED)
    patterns = leading[leading["kind"] == PATTERN]
    if len(patterns):
        clause = f"took a new pattern on {listing(map(day, patterns.index))}"
        clauses.append((patterns["size"].iloc[0], clause))
    *first, last = (clause for _, clause in sorted(clauses, reverse=True))
    return ", ".join([*first, f"and {last}"]) if first else last


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Changes(Result):
    """The correlation structure through time.

    Attributes
    ----------
    regimes : DataFrame
        A row per regime, oldest first: its ``start``, ``end``, ``mean_correlation`` and annualised
        ``volatility``, which is the median asset's. With a book it is the book's, beside its
        ``effective_bets``.
    changes : DataFrame
        A row per change, by the first date of the new regime: its ``kind``, and the mean
        correlation in the regimes ``before`` and ``after`` (which runs to ``measured_to``), on the
        assets that both have. ``size`` is the move in that mean or, with a new pattern, the
        typical pair's. ``strength`` is a multiple of the alarm's threshold.
    against_reference : Series or None
        If a reference period was given, the same figures from it to the present regime. The
        ``kind`` is empty if they do not differ.
    table : DataFrame
        A row per window, by its last date: its ``start``, ``mean_correlation``, the first
        eigenvalue's ``first_share``, and the KL and norm distances from the window before it and
        from the reference period. With gaps, each distance is measured on the assets that both
        windows have, and is rescaled to the most assets, so that one `band` serves them all.
    n_assets : Series
        The number of assets that each window has in full.
    band : Series
        For each distance, what sampling noise stays below in 95% of resamples of this data.
    returns : DataFrame
        The rows and assets that the regimes were found in.
    level : float
        The most that the chance of any false alarm in the whole history is meant to be.
    """

    regimes: pd.DataFrame
    changes: pd.DataFrame
    against_reference: "pd.Series[Any] | None"
    table: pd.DataFrame
    n_assets: "pd.Series[int]"
    band: "pd.Series[float]"
    window: int
    level: float
    reference: pd.Index
    coverage: Coverage
    returns: pd.DataFrame
    groups: "Grouping | Callable[[], Grouping]" = None

    def __getstate__(self) -> dict[str, Any]:
        """A function that finds the groups may hold a whole Study, so its answer is kept."""
        return vars(self) | {"groups": self._grouping()}

    def _grouping(self) -> "Grouping":
        return self.groups() if callable(self.groups) else self.groups

    @property
    def usual_correlation(self) -> float:
        """The mean correlation of the median row's regime."""
        starts = self.returns.index.get_indexer(pd.Index(self.regimes["start"]))
        lengths = np.diff(starts, append=len(self.returns))
        return float(self.regimes["mean_correlation"].repeat(lengths.tolist()).median())

    @property
    def standing(self) -> "pd.Series[str]":
        """By regime: "High" or "Low" if its mean correlation is 0.05 from the usual, or "Usual"."""
        excess = self.regimes["mean_correlation"] - self.usual_correlation
        words = np.select([excess >= _UNUSUAL_BY, excess <= -_UNUSUAL_BY], [HIGH, LOW], USUAL)
        return pd.Series(words, self.regimes.index, dtype="str", name="standing")

    @property
    def summary(self) -> str:
        """The present regime, then the largest changes."""
        now = self.regimes.to_dict("records")[-1]
        subject = "the mean correlation"
        if self.returns.shape[1] == 2:
            subject = f"the correlation of {listing(self.returns.columns)}"
        since = f"Since {day(now['start'])}{self.coverage.early_end}"
        present = f"{since} {subject} has been {now['mean_correlation']:z.2f}."
        history = "The structure did not change by more than sampling noise explains."
        if len(self.changes):
            times = "once" if len(self.changes) == 1 else count(len(self.changes), "time")
            history = f"The structure changed {times}: correlation {largest_changes(self.changes)}."
        return " ".join([present, *self._on_reference(), history])

    def _on_reference(self) -> list[str]:
        found = self.against_reference
        if found is None:
            return []
        period = f"{day(self.reference[0])} to {day(self.reference[-1])}"
        if np.isnan(found["strength"]):
            return [f"Too few rows or assets remain outside {period} to compare today with it."]
        means = f"{found['after']:z.2f} against {found['before']:z.2f}"
        if not found["kind"]:
            return [f"Today does not differ from {period} by more than noise ({means})."]
        kind = found["kind"].replace(f", {PATTERN}", ", in a different pattern")
        kind = kind.replace(PATTERN, "a different pattern")
        return [f"Today differs from {period}: {kind} ({means})."]

    def to_frame(self) -> pd.DataFrame:
        """The changes."""
        return self.changes

    def with_groups(self, groups: "Grouping | Callable[[], Grouping]") -> "Changes":
        """The same regimes, to be explained by other groups.

        Parameters
        ----------
        groups : Groups, Series, mapping or callable
            As for `through_time`, or a function that gives them when `explain` needs them.

        Returns
        -------
        Changes
        """
        return replace(self, groups=groups)

    def with_book(self, returns: Returns, weights: Weights, nav: float | None = None) -> "Changes":
        """The same regimes, with the volatility and bets that today's book would have had in each.

        Parameters
        ----------
        returns : DataFrame or Dataset
            The data that the regimes were found in.
        weights, nav
            As for `through_time`.

        Returns
        -------
        Changes
        """
        data = Dataset.of(returns)
        book = Book.of(data, weights, nav)
        held = book.holdings.returns
        firsts = held.index.get_indexer(pd.Index(self.regimes["start"]))
        lasts = held.index.get_indexer(pd.Index(self.regimes["end"]))
        values = held.to_numpy()
        figures = pd.DataFrame(
            book_figures(values[first : last + 1], book.weights.to_numpy(), data.per_year)
            for first, last in zip(firsts, lasts, strict=True)
        )
        notes = [
            "Volatility and bets are those that today's weights would have had in each regime."
        ]
        covered = figures.pop("covered").min()
        if covered < _NEARLY_ALL:
            notes.append(
                f"In some regimes as little as {covered:.0%} of the book has returns. That part is "
                "scaled up to stand for the whole, unless it is less than half."
            )
        if book.left_out:
            notes.append(f"They leave out {listing(book.uncovered.index)}, for want of returns.")
        regimes = self.regimes[["start", "end", "mean_correlation"]].join(figures)
        return replace(self, regimes=regimes, notes=[*self.notes, *notes, *book.notes])

    def _nearest(self, date: Any) -> int:
        """The place among the changes of the one that is closest to a date."""
        dates = self.changes.index
        if date is None:
            return len(dates) - 1
        if date in list(dates):
            return list(dates).index(date)
        if isinstance(dates, pd.DatetimeIndex):
            first, last = limits(date, date)
            if first is not None and last is not None:
                days = dates.tz_localize(None)
                away = np.maximum((first - days).total_seconds(), (days - last).total_seconds())
                # Of several changes within a year or a month, the largest is meant.
                return int(np.lexsort((-self.changes["size"], np.maximum(away, 0)))[0])
        elif dates.dtype.kind in "iuf" and str(date).isdecimal():
            return int(np.abs(dates.to_numpy() - int(date)).argmin())
        raise InputError(f"There is no change at {date!r}. Choose {listing(map(day, dates))}.")

    def nearest(self, date: Any = None) -> Any:
        """Find the change that `explain` takes a date to mean.

        Parameters
        ----------
        date : str, date or row label, optional

        Returns
        -------
        label
            The first row of its regime.
        """
        return self.changes.index[self._nearest(date)]

    def explain(self, date: Any = None) -> Explanation:
        """Name the groups and pairs that moved most at one change.

        Parameters
        ----------
        date : str, date or row label, optional
            The nearest change is explained, or the largest within a year or a month such as
            "2020-02". The default is the latest.

        Returns
        -------
        Explanation
        """
        if self.changes.empty:
            raise InputError("No change was found, so there is none to explain.")
        place = self._nearest(date)
        starts = self.returns.index.get_indexer(pd.Index(self.regimes["start"]))
        start, split, stop = np.r_[starts, len(self.returns)][place : place + 3]
        old = self.returns.iloc[start:split]
        new = self.returns.iloc[split:stop]
        return explanation(old, new, self.changes["kind"].iloc[place], self._grouping())
