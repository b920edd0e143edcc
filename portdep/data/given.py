"""A correlation or covariance matrix, in place of the returns that it was made from."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from portdep._core.arrays import TableLike
from portdep._core.errors import InputError
from portdep._core.options import choose, whole_number
from portdep._core.text import count, listing
from portdep.data.checks import CONSTANT, MAX_ROWS, name_order, require_two
from portdep.data.dataset import FEWEST_ROWS, Dataset
from portdep.data.frequency import FREQUENCIES
from portdep.data.matrices import NEEDS_ROWS, WithoutRows
from portdep.data.names import matched
from portdep.data.notes import notes_of, with_notes
from portdep.data.ragged import Coverage, full_matrix
from portdep.data.square import by_asset, correlation_and_volatility, made_semidefinite

Volatility: TypeAlias = "pd.Series[float] | Mapping[Any, float] | Iterable[float] | float | None"

_PER_YEAR = {name: one.per_year for name, one in FREQUENCIES.items()} | {"annual": 1}
# A year. If half of the assets are more volatile, the numbers are more likely to be percentages.
_HIGHEST_VOLATILITY = 2.0
_BLANK = "blank in the matrix"


@dataclass(frozen=True)
class Units:
    """What was stated of a matrix's variances. None is unknown."""

    per_year: float | None
    percent: bool | None


@dataclass(frozen=True)
class MatrixCoverage(Coverage):
    """The assets of a matrix that an analysis used. It has no dates."""

    def __str__(self) -> str:
        return f"Used {len(self.assets):,} of the matrix's {count(self.given_shape[1], 'asset')}."


@dataclass(frozen=True)
class CompleteMatrix:
    """The assets whose pairs are all known, sorted by name, with a semi-definite correlation.

    Attributes
    ----------
    unrepaired : DataFrame
        Their correlation as it was given.
    """

    correlation: pd.DataFrame
    unrepaired: pd.DataFrame
    coverage: Coverage
    set_aside: dict[Hashable, str]
    notes: list[str]


class GivenMatrix(Dataset, WithoutRows):
    """A matrix that stands in for returns. Make one with `from_matrix` or `read_matrix`.

    It is a Dataset without rows: whatever asks for its `returns` is told that it needs them.

    Attributes
    ----------
    correlation : DataFrame
        Symmetric, with NaN where a pair is unknown.
    volatility : Series or None
        In the units that were given. None for a correlation alone.
    n_obs : int or None
        The number of rows that it was estimated from.
    notes : list of str
        How it was understood.
    """

    def __init__(
        self,
        correlation: pd.DataFrame,
        volatility: "pd.Series[float] | None",
        n_obs: int | None,
        units: Units,
        source_notes: list[str],
    ) -> None:
        self.correlation = correlation
        self.volatility = volatility
        self.n_obs = n_obs
        self.units = units
        self.source_notes = source_notes
        description = _description(volatility is not None, len(correlation), n_obs, units)
        notes = [*source_notes, description]
        object.__setattr__(self, "notes", notes)  # A Dataset's own fields are frozen.

    def __repr__(self) -> str:
        return "\n".join([repr(self.to_frame()), *self.notes])

    @property
    def returns(self) -> pd.DataFrame:
        """There are none, so this raises `InputError`."""
        raise InputError(NEEDS_ROWS)

    @property
    def assets(self) -> pd.Index:
        """The names of the columns."""
        return self.correlation.columns

    def select(self, assets: Iterable[Any]) -> "GivenMatrix":
        """Keep some assets.

        Parameters
        ----------
        assets : iterable
            Their names, in the order wanted.

        Returns
        -------
        GivenMatrix
        """
        names = list(assets)
        volatility = None if self.volatility is None else self.volatility.loc[names]
        correlation = self.correlation.loc[names, names]
        return GivenMatrix(correlation, volatility, self.n_obs, self.units, self.source_notes)

    def to_frame(self) -> pd.DataFrame:
        """The covariance if it is known, and else the correlation."""
        matrix = self.correlation.copy() if self.volatility is None else self.covariance
        return with_notes(matrix, self.source_notes)

    @property
    def covariance(self) -> pd.DataFrame:
        """In the units that were given."""
        volatility = self.known_volatility.to_numpy()
        scale = np.outer(volatility, volatility)
        return (self.correlation * scale).mask(scale == 0, 0.0)

    @property
    def known_volatility(self) -> "pd.Series[float]":
        """`volatility`, for what cannot do without it."""
        if self.volatility is None:
            raise InputError(
                "This needs each asset's volatility, which a correlation matrix does not have. "
                "Give a covariance, or add them: as volatility=..., or in a file as a column named "
                "volatility."
            )
        return self.volatility

    @property
    def known_n_obs(self) -> int:
        """`n_obs`, for what cannot do without it."""
        if self.n_obs is None:
            raise InputError(
                "How much of a matrix is noise depends on the number of rows that it was estimated "
                "from. Set n_obs=... (--n-obs)."
            )
        return self.n_obs

    @cached_property
    def annual_factor(self) -> float | None:
        """What turns a variance into that of a year's decimal returns. None if that is unknown."""
        if self.units.per_year is None:
            return None
        if self.units.percent:
            return self.units.per_year / 100**2
        volatility = self.known_volatility
        typical = volatility[volatility > 0].median() * np.sqrt(self.units.per_year)
        if self.units.percent is None and typical > _HIGHEST_VOLATILITY:
            raise InputError(
                f"As given, the median asset has a volatility of {typical:,.0%} a year. If the "
                "matrix is annualised, set frequency='annual' (--frequency). If it is in percent, "
                "set percent=True (--values percent). If it is right, percent=False (--values "
                "returns)."
            )
        return self.units.per_year

    @cached_property
    def unusable(self) -> dict[Hashable, str]:
        """The assets that are constant, or of which no pair is known, with the reason for each."""
        is_blank = self.correlation.count() < 2
        reasons: dict[Hashable, str] = dict.fromkeys(self.assets[is_blank], _BLANK)
        if self.volatility is not None:
            reasons |= dict.fromkeys(self.assets[self.volatility == 0], CONSTANT)
        return reasons

    @property
    def usable(self) -> pd.DataFrame:
        """The correlation of the other assets."""
        require_two(len(self.assets), self.unusable)
        kept = ~self.assets.isin(list(self.unusable))
        return self.correlation.loc[kept, kept]

    @cached_property
    def complete(self) -> CompleteMatrix:
        """As much of the matrix as can be used whole. No blank is filled."""
        known, with_blanks = full_matrix(self.usable)
        by_name = name_order(known.columns)
        known = known.iloc[by_name, by_name]
        values, notes = made_semidefinite(known.to_numpy())
        used = self.assets[self.assets.isin(known.columns)]
        return CompleteMatrix(
            correlation=pd.DataFrame(values, known.index, known.columns),
            unrepaired=known,
            coverage=MatrixCoverage(used, pd.Index([]), (0, len(self.assets))),
            set_aside=self.unusable | dict.fromkeys(with_blanks, f"some pairs are {_BLANK}"),
            notes=notes,
        )


def periods_a_year(frequency: str | float | None) -> float | None:
    """The number that a `frequency` of `from_matrix` stands for."""
    if frequency is None:
        return None
    if isinstance(frequency, Real) and 0 < float(frequency) < np.inf:
        return float(frequency)
    return choose(_PER_YEAR, str(frequency), "frequency")


def percent_of(values: str | None) -> bool | None:
    """The `percent` of `from_matrix` that the readers' option `values` stands for."""
    return None if values is None else values == "percent"


def _volatilities(given: Any, assets: pd.Index) -> "pd.Series[float]":
    if isinstance(given, pd.Series | Mapping):
        by_name = matched(pd.Series(given), assets)[0].reindex(assets)
    elif np.ndim(given) == 0 or np.shape(given) == (len(assets),):
        by_name = pd.Series(given, assets)
    else:
        raise InputError(
            f"Volatilities without names must be one number for each of the {len(assets):,} assets."
        )
    numbers = pd.to_numeric(by_name, errors="coerce").astype(float)
    wrong = assets[~np.isfinite(numbers) | (numbers < 0)]
    if len(wrong):
        raise InputError(f"The volatility is missing, negative or no number for {listing(wrong)}.")
    return numbers.rename("volatility")


def _description(has_volatility: bool, n_assets: int, n_obs: int | None, units: Units) -> str:
    kind = "correlations and volatilities" if has_volatility else "correlations"
    text = f"The matrix gives the {kind} of {count(n_assets, 'asset')}"
    if n_obs is not None:
        text += f", from {count(n_obs, 'row')}"
    if units.per_year == 1:
        text += ", in annual terms"
    elif units.per_year is not None:
        text += f", with {units.per_year:,g} periods a year"
    if units.percent:
        text += ", of returns in percent"
    return f"{text}."


def from_matrix(
    matrix: TableLike,
    n_obs: int | None = None,
    *,
    frequency: str | float | None = None,
    volatility: Volatility = None,
    percent: bool | None = None,
) -> GivenMatrix:
    """Use a correlation or covariance matrix wherever a matrix is enough.

    Parameters
    ----------
    matrix : DataFrame or ndarray
        A correlation, if its diagonal is 1, 100 or blank, and otherwise a covariance. One triangle
        will do, and rows are matched to columns by name. An unknown pair is NaN.
    n_obs : int, optional
        The rows that it was estimated from. Only `spectrum` and the denoisers of eigenvalues need
        it.
    frequency : str or float, optional
        The period that the variances or volatilities are for: a key of `FREQUENCIES`, "annual" if
        they are annualised, or the number of periods in a year. Without it, a book's volatility is
        left in the matrix's own units.
    volatility : Series, mapping, sequence or float, optional
        With a correlation, each asset's volatility, or one for all. A book's risk needs them.
    percent : bool, optional
        Whether the variances or volatilities are of returns in percent. By default they are
        decimals, and are refused if that would make the median asset's volatility over 200% a year.

    Returns
    -------
    GivenMatrix
        To pass in place of returns.

    Examples
    --------
    >>> import portdep
    >>> returns = portdep.to_returns(portdep.sample_prices())
    >>> given = from_matrix(returns.cov(), n_obs=len(returns), frequency="daily")
    >>> round(portdep.diversification(given, {"XOM": 25, "KO": 25, "CASH": 50}).volatility, 3)
    0.098
    """
    if n_obs is not None:
        n_obs = whole_number(n_obs, "n_obs", FEWEST_ROWS, MAX_ROWS)
    if percent not in (None, True, False):
        raise InputError(f"percent must be True or False, not {percent!r}.")
    units = Units(periods_a_year(frequency), percent)
    table = by_asset(matrix)
    assets = table.columns
    values, own = correlation_and_volatility(table)
    if own is not None and volatility is not None:
        raise InputError("This is a covariance, which has its own volatilities. Give no others.")
    if own is not None:
        volatilities = pd.Series(own, assets, name="volatility")
    elif volatility is not None:
        volatilities = _volatilities(volatility, assets)
    else:
        volatilities = None
    correlation = pd.DataFrame(values, assets, assets)
    return GivenMatrix(correlation, volatilities, n_obs, units, notes_of(matrix))
