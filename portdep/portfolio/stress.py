"""Diversification on the market's worst days, beside what its large moves show anyway."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from portdep._core.arrays import Bools, Floats
from portdep._stats.moments import centred, components, standardise_gapped
from portdep._stats.pvalues import resampling_pvalue
from portdep._stats.resampling import sign_flips
from portdep.data.frequency import row_name
from portdep.portfolio.bets import count_bets

_WORST_SHARE = 0.1  # A smaller share would be more extreme, and noisier.
_FEWEST_WORST = 10  # Variances on fewer days are too noisy to report.
_RESAMPLES = 199  # With the data itself, p-values come in steps of 0.005.
_LEVEL = 0.05
_FULL_HISTORY = 0.9  # A predictor may lack the other rows, which allows for its own holidays.
_MOST_FACTORS = 5  # More would fit a little better, and extrapolate worse.
_ROWS_PER_FACTOR = 15  # With fewer, a fit takes much of the residual for signal.
_TRACKS_MARKET = 0.75  # The share of its variance at which the holdings can stand in for it.
_NO_RISK = 1e-14  # As a share of the holdings' own variances. A smaller one is only rounding.


@dataclass(frozen=True)
class Stress:
    """The figures on the worst days and on the rest.

    Attributes
    ----------
    table : DataFrame
        ``effective_bets`` and ``volatility`` for both sets of days, and what is expected of each
        if the holdings move together in falls just as they do in rises.
    pvalue : float
        The chance, in that case, of so few bets on the worst days.
    risk_share : Series
        Each holding's share of the risk on the worst days.
    """

    table: pd.DataFrame
    pvalue: float
    risk_share: "pd.Series[float]"
    n_worst: int
    unit: str

    @classmethod
    def without_rows(cls, assets: pd.Index) -> "Stress":
        """For a given matrix: nothing is known."""
        table = _table(np.full((2, 4), np.nan))
        return cls(table, np.nan, pd.Series(np.nan, assets), n_worst=0, unit="")

    @property
    def summary(self) -> str:
        """How many bets are left on the worst days, and whether falls differ from rises."""
        if not self.unit:
            return "A matrix tells nothing of the market's worst days."
        rows = f"{self.unit}s"
        bets = self.table["effective_bets"]
        no_finding = f"The market's worst {rows} tell nothing here, because"
        if self.n_worst < _FEWEST_WORST:
            return f"{no_finding} there are too few {rows}."
        if self.risk_share.isna().all():
            return f"{no_finding} the portfolio does not move on them."
        expected = self.table["expected_bets"]["worst"]
        verdict = "worse than" if self.pvalue <= _LEVEL else "not significantly worse than"
        return (
            f"On the market's worst {_WORST_SHARE:.0%} of {rows} there are {bets['worst']:.2f} "
            f"bets, against {bets['other']:.2f} on the rest. That is {verdict} the {expected:.2f} "
            "to expect if the holdings fell together only as much as they rise together."
        )


def _fit(predictors: Floats, target: Floats, rows: Bools) -> Floats:
    """The least-squares fit over some rows, without its intercept, on every row."""
    known = predictors[rows] - predictors[rows].mean(axis=0)
    return np.asarray(predictors @ np.linalg.lstsq(known, target[rows])[0])


def _tracks(factors: Floats, market: Floats, rows: Bools) -> bool:
    """Whether the factors explain most of the market on these rows."""
    return bool(_fit(factors, market, rows)[rows].var() >= _TRACKS_MARKET * market[rows].var())


def fitted_and_residuals(values: Floats, market: Floats | None = None) -> tuple[Floats, Floats]:
    """Deviations from the mean, as a part known on every row and a part that is zero in gaps.

    A holding with gaps is regressed on the principal components of those with full histories. The
    market joins them only where they do not track it: a market that they do track may be the mean
    of a few assets, which contains the holding on its own rows and lacks it on the others.
    """
    present = ~np.isnan(values)
    fitted = centred(values)
    residuals = np.zeros_like(fitted)
    is_full = present.mean(axis=0) >= _FULL_HISTORY
    factors: Floats = np.zeros((len(values), 0))
    if is_full.any() and not present.all():
        standardised, _ = standardise_gapped(values[:, is_full])
        factors = components(standardised, min(_MOST_FACTORS, *standardised.shape))[:, ::-1]
    for holding in np.flatnonzero(~present.all(axis=0) & present.any(axis=0)):
        rows = present[:, holding]
        predictors = factors[:, : max(rows.sum() // _ROWS_PER_FACTOR, 1)]
        if market is not None and not _tracks(predictors, market, ~rows):
            predictors = np.column_stack([predictors, market])
        fit = _fit(predictors, fitted[:, holding], rows)
        errors = fitted[rows, holding] - fit[rows]
        residuals[rows, holding] = errors - errors.mean()
        fitted[:, holding] = fit - fit.mean()
    return fitted, residuals


@dataclass(frozen=True)
class _Days:
    """Each holding's weighted deviation on each day, and what is unknown of it in a gap.

    Attributes
    ----------
    positions : ndarray
        In a gap, the regression's fit.
    unseen_variances, unseen_contributions : ndarray
        In a gap, the variance of the residual, and its covariance with the sum of that day's
        unseen residuals. Elsewhere, zero.
    """

    positions: Floats
    unseen_variances: Floats
    unseen_contributions: Floats

    @classmethod
    def of(cls, values: Floats, market: Floats) -> "_Days":
        fitted, residuals = fitted_and_residuals(values, market)
        gaps = np.isnan(values)
        gapped = gaps.any(axis=0)
        present = (~gaps[:, gapped]).astype(float)
        products = residuals[:, gapped].T @ residuals[:, gapped]
        covariance = products / np.maximum(present.T @ present - 1, 1)
        variances = np.zeros_like(fitted)
        variances[:, gapped] = gaps[:, gapped] * covariance.diagonal()
        contributions = np.zeros_like(fitted)
        contributions[:, gapped] = gaps[:, gapped] * (gaps[:, gapped] @ covariance)
        return cls(fitted + residuals, variances, contributions)


def _worst(moves: Floats, count: int) -> Bools:
    """Marks the lowest moves in each row."""
    is_worst = np.zeros(moves.shape, bool)
    np.put_along_axis(is_worst, np.argpartition(moves, count - 1)[:, :count], True, axis=1)
    return is_worst


def _mean_squares(series: Floats, unseen: Floats, signs: Floats, is_worst: Bools) -> Floats:
    """By set of days (worst, other), resample and series: the mean square about the mean of all."""
    squares = series**2 + unseen
    sums = signs @ series
    means = sums / len(series)
    n_worst = is_worst[0].sum()
    worst = is_worst @ squares - 2 * means * ((signs * is_worst) @ series) + n_worst * means**2
    other = squares.sum(axis=0) - means * sums - worst
    return np.maximum([worst / n_worst, other / (len(series) - n_worst)], 0)


def _table(figures: Floats) -> pd.DataFrame:
    return pd.DataFrame(
        figures,
        index=pd.Index(["worst", "other"], name="days"),
        columns=["effective_bets", "volatility", "expected_bets", "expected_volatility"],
    )


def stress(
    returns: pd.DataFrame,
    weights: Floats,
    market: Floats,
    per_year: float,
    rng: np.random.Generator,
) -> Stress:
    """A sign-flip test of whether there are fewer bets when the market falls than when it rises.

    Any large move of the market leaves fewer bets, by an amount that depends on the tails of the
    market and of each holding. The null needs no model of those: it is that a day's deviations
    from the mean were as likely with all their signs reversed. So days are reversed at random, and
    the worst are picked again.

    Moments are taken about the mean of all days, so that falling together counts as moving
    together. The returns and the market may have gaps.
    """
    values = returns.to_numpy()
    known = ~np.isnan(market) & ~np.isnan(values).all(axis=1)
    n_worst = round(_WORST_SHARE * int(known.sum()))
    unit = row_name(returns.index)
    if n_worst < _FEWEST_WORST:
        no_shares = pd.Series(np.nan, returns.columns)
        return Stress(_table(np.full((2, 4), np.nan)), np.nan, no_shares, n_worst, unit)

    moves = market[known] - market[known].mean()
    days = _Days.of(values[known] * weights, moves)
    portfolio = days.positions.sum(axis=1, keepdims=True)
    unseen_risk = days.unseen_contributions.sum(axis=1, keepdims=True)
    # The data itself comes first.
    signs = np.vstack([np.ones(len(moves)), sign_flips(len(moves), _RESAMPLES, rng)])
    is_worst = _worst(signs * moves, n_worst)
    own = _mean_squares(days.positions, days.unseen_variances, signs, is_worst)
    variances = _mean_squares(portfolio, unseen_risk, signs, is_worst)[:, :, 0]
    bets = count_bets(np.sqrt(own).sum(axis=2), own.sum(axis=2), variances)
    figures = np.stack([bets, np.sqrt(variances * per_year)], axis=2)
    table = _table(np.hstack([figures[:, 0], np.median(figures[:, 1:], axis=1)]))
    pvalue = resampling_pvalue(-bets[0, 1:], -bets[0, 0])  # Fewer bets are more extreme.

    contributions = is_worst[0] @ (days.positions * portfolio + days.unseen_contributions)
    has_risk = variances[0, 0] > _NO_RISK * own[0, 0].sum()
    shares = contributions / (contributions.sum() if has_risk else np.nan)
    return Stress(table, pvalue, pd.Series(shares, returns.columns), n_worst, unit)
