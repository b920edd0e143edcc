"""Whether one asset's return is a curved function of another's.

Shared volatility widens the scatter about a straight line and leaves the line straight. So it is
the mean of y given x that is examined, by a linear spline, with errors that allow for any spread.

The spline has two parts. The odd part is an S, as of a collar. The even part is a bend, as of a
call, a put or a straddle. They are judged apart, because linear factors alone can make an S: a
stock's largest moves are its own news, or a stale price catching up, and others do not follow them.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

from portdep._core.arrays import TINY, Floats

# The unit of x is this quantile of its moves' sizes, which is about one standard deviation of a
# stock's returns. The knots are at 0, ±1 and ±2 units.
_UNIT_QUANTILE = 0.8
_ROWS_BEYOND_KNOT = 20  # With fewer, the outer slopes would cost more power than they add.
_FULL_WEIGHT_UNITS = 3  # A row further out is scaled back to here, so that no crash makes a curve.
_FURTHEST_UNITS = 8  # A row further out is left out. It may be a bad tick, which nothing follows.

# The columns of the spline, in the order in which they are fitted.
_LINE = slice(0, 2)
_ODD = slice(2, 4)
_EVEN = slice(4, 7)
N_TERMS = 7
_COLLINEAR = 1e-9  # What is left of a column's sum of squares is rounding below this share of it.

# No real pair is exactly linear, and enough rows would show it. So the null hypothesis is that a
# part's correlation with the line's residual is at most this. Among large US stocks over 18 years,
# the largest bend is about 0.1, and an S is rarely above 0.2.
_ORDINARY_BEND = 0.1
_ORDINARY_S = 0.2
# A collar is mostly its underlying, so an S must explain this share of the variance. The jumps of
# one stock also make an S of every other, but explain little of them.
_LEAST_EXPLAINED_BY_S = 1 / 3
_MOST_AUTOCORRELATION = 0.95  # Keeps the long-run variance finite.


class Curve(NamedTuple):
    """How y bends with x. `excess` is the curve's correlation with the straight line's residual."""

    form: str
    excess: float
    pvalue: float


def _quantile(values: Floats, share: float) -> float:
    """The value of `np.quantile`, which spends most of its time on generality at this size."""
    return float(np.interp(share * (len(values) - 1), np.arange(len(values)), np.sort(values)))


def spline(x: Floats) -> tuple[Floats, Floats]:
    """The spline's columns as rows, each already scaled by the second result. Gaps are zeros."""
    present = ~np.isnan(x)
    moves = np.where(present, x - _quantile(x[present], 0.5), 0)
    if moves.any():
        moves /= _quantile(np.abs(moves[moves != 0]), _UNIT_QUANTILE)
    sizes = np.abs(moves)
    line = [np.ones_like(moves), moves]
    # Without rows enough, the outer knots fall on the inner ones, and their terms add nothing.
    outer = 2 if np.count_nonzero(sizes > 2) >= _ROWS_BEYOND_KNOT else 1
    odd = [moves.clip(-1, 1), moves.clip(-outer, outer)]
    even = [sizes, np.maximum(sizes - 1, 0), np.maximum(sizes - outer, 0)]
    kept = present & (sizes <= _FURTHEST_UNITS)
    scale = kept / np.maximum(sizes / _FULL_WEIGHT_UNITS, 1)
    terms = np.array(line + odd + even)
    terms *= scale
    return terms, scale


def inverse_norm(squares_left: Floats, squares_at_first: Floats) -> Floats:
    """One over the length of what is left of a column, or 0 if nothing is."""
    is_left = squares_left > _COLLINEAR * squares_at_first
    return np.asarray(is_left / np.sqrt(np.maximum(squares_left, TINY)))


def _explained(projections: Floats, squares: Floats) -> Floats:
    """R², from the projections of y on the orthonormal terms. The first term is the constant."""
    about_mean = np.maximum(squares - projections[0] ** 2, _COLLINEAR * squares + TINY)
    return np.asarray(np.square(projections[1:]).sum(axis=0) / about_mean)


def margins(projections: Floats, squares: Floats) -> tuple[Floats, Floats]:
    """How far the S and the bend exceed the ordinary.

    Only an S that flattens the line counts. One that steepens it is a fat-tailed market seen
    through a stock.
    """
    off_line = squares - np.square(projections[_LINE]).sum(axis=0)
    correlations = projections * inverse_norm(off_line, squares)
    _, slope = projections[_LINE]
    flattens = slope * projections[_ODD.start] > 0
    like_collar = flattens & (_explained(projections, squares) >= _LEAST_EXPLAINED_BY_S)
    odd = np.where(like_collar, np.linalg.norm(correlations[_ODD], axis=0), 0)
    even = np.linalg.norm(correlations[_EVEN], axis=0)
    return odd - _ORDINARY_S, even - _ORDINARY_BEND


def _orthonormal(terms: Floats) -> Floats:
    """Gram and Schmidt's basis, in order. A term that adds nothing becomes zeros."""
    basis = np.zeros_like(terms)
    for number, term in enumerate(terms):
        left = term - (basis @ term) @ basis
        basis[number] = left * inverse_norm(left @ left, term @ term)
    return basis


def _long_run_factor(scores: Floats) -> float:
    """By how much memory, as in smoothed returns, raises the variance of a sum. It is an AR(1)."""
    autocorrelation = scores[1:] @ scores[:-1] / (scores @ scores + TINY)
    rho = np.clip(autocorrelation, 0, _MOST_AUTOCORRELATION)
    return float((1 + rho) / (1 - rho))


def _pvalue(basis: Floats, part: slice, residual: Floats, margin: float) -> float:
    """Wald's test that a part of the spline is no larger than the ordinary.

    `residual` is from the straight line, and has length 1.
    """
    if margin <= 0:
        return 1.0
    n_free = len(residual) - N_TERMS
    fitted = (basis[part] @ residual) @ basis[part]
    direction = fitted / np.linalg.norm(fitted)
    errors = residual - (basis @ residual) @ basis
    # A row with high leverage draws the curve to itself, which hides its error. So that share of
    # its fitted value counts as error too, and one row can never be evidence.
    leverage = np.square(basis).sum(axis=0)
    robust = direction**2 @ (errors**2 + (leverage * fitted) ** 2)
    classical = errors @ errors / n_free
    variance = max(robust, classical) * _long_run_factor(direction * errors)
    n_terms = np.count_nonzero(basis[part].any(axis=1))
    return float(fdtrc(n_terms, n_free, margin**2 / variance / n_terms))


def fit_curve(x: Floats, y: Floats) -> Curve:
    """Test whether y is more curved in x than is ordinary. Neither has gaps."""
    terms, scale = spline(x)
    basis = _orthonormal(terms)
    response = (y - y.mean()) * scale
    residual = response - (basis[_LINE] @ response) @ basis[_LINE]
    residual *= inverse_norm(residual @ residual, response @ response)
    correlations = basis @ residual
    s_margin, bend_margin = margins(basis @ response, response @ response)
    s_pvalue = _pvalue(basis, _ODD, residual, float(s_margin))
    bend_pvalue = _pvalue(basis, _EVEN, residual, float(bend_margin))

    form = "S-shaped"
    if bend_margin >= s_margin:
        bend = correlations[_EVEN] @ basis[_EVEN]
        form = "convex" if bend @ terms[_EVEN].sum(axis=0) > 0 else "concave"
    # As in an adjusted R², the share that the terms would explain by chance is taken off.
    unexplained = (1 - correlations @ correlations) * (len(x) - _LINE.stop) / (len(x) - N_TERMS)
    return Curve(
        form=form,
        excess=float(np.sqrt(np.clip(1 - unexplained, 0, 1))),
        pvalue=min(2 * min(s_pvalue, bend_pvalue), 1.0),
    )
