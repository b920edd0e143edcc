"""Returns that come from appraisals or stale marks trail the truth, and so look calmer than it."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from portdep._core.arrays import MIN_OVERLAP, Floats
from portdep._core.text import listing
from portdep.data.cases import MOST_NAMED
from portdep.data.frequency import periods_per_year, row_name
from portdep.data.notes import Case, note_on

_OPENING = "Smoothed returns"
_STRONG = 0.3  # An autocorrelation below this understates volatility by less than about 1.35.
_LEVEL = 0.01  # The chance of naming any asset of a table whose returns are independent.
_FEWEST_DAYS = 130  # Over less than half a year, a traded stock can trend this much.
_LATEST_ROWS = 756  # Only these are screened, which keeps the cost of a long table down.

# Cash earns a rate that drifts, which is no smoothing. Its volatility is below this,
_CASH_VOLATILITY = 0.005
# or it never loses and its autocorrelation is above this.
_CASH_AUTOCORRELATION = 0.85


def _autocorrelations(values: Floats) -> Floats:
    """Each column's first-order autocorrelation. A gap adds nothing to either sum."""
    present = ~np.isnan(values)
    centred = np.where(present, values, 0.0)
    centred -= centred.sum(axis=0) / np.maximum(present.sum(axis=0), 1)
    centred *= present
    products = np.einsum("ij,ij->j", centred[1:], centred[:-1])
    squares = np.einsum("ij,ij->j", centred, centred)
    return np.asarray(products / np.where(squares > 0, squares, np.inf))


def _p_value(series: "pd.Series[float]") -> float:
    """One-sided, for the autocorrelation of the ranks, which two wild rows cannot make large."""
    from scipy.special import stdtr  # Slow to import, and most tables never need it.

    freedom = series.count() - 2
    rho = _autocorrelations(series.rank().to_numpy()[:, None])[0]
    return float(stdtr(freedom, -rho * np.sqrt(freedom / (1 - rho**2))))


def _is_cash(series: "pd.Series[float]", rho: float, per_year: float) -> bool:
    volatility = series.std() * per_year**0.5
    return volatility < _CASH_VOLATILITY or (rho > _CASH_AUTOCORRELATION and series.min() >= 0)


def _understatement(rho: float, per_year: float) -> float:
    """A year's volatility over that found by the square root of time, for an AR(1) series."""
    lags = np.arange(1, round(per_year))
    return float(np.sqrt(1 + 2 * np.sum((1 - lags / per_year) * rho**lags)))


def _smoothed(returns: pd.DataFrame) -> list[Case]:
    """The assets with a strong and significant autocorrelation, the strongest first."""
    row = row_name(returns.index)
    fewest = _FEWEST_DAYS if row == "day" else MIN_OVERLAP
    if row in ("row", "year") or len(returns) < fewest:
        return []
    latest = returns.iloc[-_LATEST_ROWS:]
    autocorrelations = _autocorrelations(latest.to_numpy())
    cases = []
    for asset in np.argsort(-autocorrelations)[: np.sum(autocorrelations >= _STRONG)].tolist():
        series = latest.iloc[:, asset]
        rho = autocorrelations[asset]
        per_year = periods_per_year(latest.index)
        if series.count() < fewest or _is_cash(series, rho, per_year):
            continue
        if _p_value(series) < _LEVEL / returns.shape[1]:
            factor = _understatement(rho, per_year)
            detail = f"{series.name} (autocorrelation {rho:.2f}, factor {factor:.1f})"
            cases.append(Case((series.name,), detail=detail))
    return cases


def _caution(cases: Sequence[Case]) -> str:
    named = listing((case.detail for case in cases), MOST_NAMED)
    return (
        f"{_OPENING}, as appraisals or stale marks give, understate annual volatility by about the "
        f"factor shown: {named}."
    )


def without_smoothing(notes: Iterable[str]) -> list[str]:
    """The other notes. The figures in this one hold only for the rows they were measured on."""
    return [note for note in notes if not str(note).startswith(_OPENING)]


def with_smoothing(notes: Iterable[str], returns: pd.DataFrame) -> list[str]:
    """The notes, with one on the smoothed assets of these returns in place of any earlier one."""
    return without_smoothing(notes) + note_on(_smoothed(returns), _caution)
