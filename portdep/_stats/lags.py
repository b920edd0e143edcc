"""Autoregressions, and the scan of all pairs for leads. Gaps are allowed."""

import math
from concurrent.futures import Executor
from statistics import NormalDist

import numpy as np
import pandas as pd

from portdep._core.arrays import MIN_OVERLAP, TINY, Floats, Ints
from portdep._core.parallel import spread
from portdep._stats.gaps import GapPatterns
from portdep._stats.moments import centred
from portdep._stats.pvalues import largest_discovery, qvalues

_HIGHEST_ORDER = 12  # A year of months.
_ROWS_PER_COEFFICIENT = 5
_ROUNDING_OF_T = 0.01  # Far above what single precision, with seven digits, changes a t by.
_LARGEST_SCORE = 1e6  # Its fourth power, summed over any number of rows, is far below 1e38.


def _yule_walker(covariances: Floats, counts: Floats, order: int | None) -> Floats:
    """Levinson's recursion for all columns. Without an order, each gets that of the lowest BIC."""
    current = np.zeros_like(covariances[1:])
    best = np.zeros_like(current)
    variance = np.maximum(covariances[0], TINY)
    lowest_bic = counts * np.log(variance)
    for p in range(1, len(covariances)):
        earlier = current[: p - 1]
        predicted = np.sum(earlier * covariances[p - 1 : 0 : -1], axis=0)
        reflection = (covariances[p] - predicted) / variance
        earlier -= reflection * earlier[::-1]
        current[p - 1] = reflection
        variance = np.maximum(variance * (1 - reflection**2), TINY)
        bic = counts * np.log(variance) + p * np.log(counts)
        better = (bic < lowest_bic) | (order is not None)
        best[:, better] = current[:, better]
        lowest_bic[better] = bic[better]
    return best


def ar_residuals(values: Floats, order: int | None = None) -> Floats:
    """Each column less its autoregression. Its first values have no past, and become gaps."""
    x = centred(values)
    present = ~np.isnan(values)
    n_rows = len(x)
    reach = min(_HIGHEST_ORDER, n_rows // _ROWS_PER_COEFFICIENT) if order is None else order
    covariances = [np.einsum("ti,ti->i", x[lag:], x[: n_rows - lag]) for lag in range(reach + 1)]
    coefficients = _yule_walker(np.array(covariances), present.sum(axis=0), order)
    residuals = x.copy(order="K")
    orders = np.count_nonzero(coefficients, axis=0)
    for column in np.flatnonzero(orders):
        predicted = np.convolve(x[:, column], coefficients[:, column])
        residuals[1:, column] -= predicted[: n_rows - 1]
        first_rows = np.flatnonzero(present[:, column])[: orders[column]]
        residuals[first_rows, column] = np.nan
    residuals[~present] = np.nan
    return residuals


def _two_sided(t: Floats) -> Floats:
    """Normal p-values. Reading prices can come here, and importing scipy would cost far more."""
    return np.fromiter(map(math.erfc, np.abs(t) / math.sqrt(2)), float, len(t))


def _screen(scores: Floats, gaps: GapPatterns, lag: int, level: float) -> tuple[int, Ints, Floats]:
    """The number of pairs tested at a lag, and the place and p-value of each that could be found.

    With e the products of two series, t = Σe / √Σe² is standard normal under shared volatility too.
    `scores` are in single precision, so each p-value is made a little too small.
    """
    squares = scores**2
    sums = np.abs(scores[:-lag].T @ scores[lag:])
    errors = np.sqrt(squares[:-lag].T @ squares[lag:])
    tested = (gaps.overlaps(lag) >= MIN_OVERLAP) & (errors > 0)
    np.fill_diagonal(tested, False)
    least_t = np.float32(-NormalDist().inv_cdf(level / 2) - _ROUNDING_OF_T)
    places = np.flatnonzero(tested & (sums >= least_t * errors))
    t = sums.take(places) / errors.take(places).astype(float)
    return int(np.count_nonzero(tested)), places, _two_sided(t + _ROUNDING_OF_T)


def _measure(residuals: Floats, lag: int, places: Ints) -> pd.DataFrame:
    """Some pairs at a lag, in double precision. A place is leader × assets + follower."""
    leaders, followers = np.divmod(places, residuals.shape[1])
    leading, rows = np.unique(leaders, return_inverse=True)
    following, columns = np.unique(followers, return_inverse=True)
    earlier = residuals[:-lag, leading]
    later = residuals[lag:, following]
    x = np.nan_to_num(earlier)
    y = np.nan_to_num(later)

    def summed(of_leaders: Floats, of_followers: Floats) -> Floats:
        return np.asarray((of_leaders.T @ of_followers)[rows, columns])

    sums = summed(x, y)
    x_squares = summed(x**2, np.isfinite(later).astype(float))
    y_squares = summed(np.isfinite(earlier).astype(float), y**2)
    found = {
        "leader": leaders,
        "follower": followers,
        "lag": lag,
        "correlation": sums / np.sqrt(x_squares * y_squares),
        "t": sums / np.sqrt(summed(x**2, y**2)),
    }
    return pd.DataFrame(found)


def _shortlists(
    residuals: Floats, max_lag: int, level: float, executor: Executor | None
) -> tuple[int, list[Ints]]:
    """The number of tests, and for each lag the places among which are all of its discoveries."""
    present = ~np.isnan(residuals)
    scores = residuals.astype(np.float32)
    scores[~present] = 0
    gaps = GapPatterns.of(present)
    tasks = [(scores, gaps, lag, level) for lag in range(1, max_lag + 1)]
    screens = list(spread(_screen, tasks, "Scanning lags", executor))
    n_tests = sum(n_tested for n_tested, _, _ in screens)
    largest = largest_discovery(np.concatenate([p for _, _, p in screens]), n_tests, level)
    return n_tests, [places[pvalues <= largest] for _, places, pvalues in screens]


def significant_leads(
    returns: pd.DataFrame, max_lag: int, level: float, executor: Executor | None = None
) -> pd.DataFrame:
    """Each ordered pair's best lead, at a false-discovery rate of `level`, the clearest first."""
    residuals = ar_residuals(returns.to_numpy())
    # Any scale would do that keeps fourth powers within the range of single precision.
    residuals /= np.fmax(np.fmax.reduce(np.abs(residuals)), TINY) / _LARGEST_SCORE
    n_tests, shortlists = _shortlists(residuals, max_lag, level, executor)
    tasks = [(residuals, lag, places) for lag, places in enumerate(shortlists, 1) if len(places)]
    measured = list(spread(_measure, tasks, "Measuring leads", executor))
    leads = pd.concat(measured or [_measure(residuals, 1, shortlists[0])], ignore_index=True)
    pvalues = _two_sided(leads["t"].to_numpy())
    leads["pvalue"] = pvalues
    leads["qvalue"] = qvalues(pvalues, n_tests)
    leads = leads[leads["qvalue"] <= level]
    leads = leads.sort_values("t", key=abs, ascending=False, kind="stable")
    leads = leads.drop_duplicates(["leader", "follower"], ignore_index=True)
    for role in ("leader", "follower"):
        leads[role] = returns.columns[leads[role].to_numpy()]
    return leads
