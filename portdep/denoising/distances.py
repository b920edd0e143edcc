"""Distances between correlation matrices, and what sampling noise alone makes of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.linalg import lapack
from scipy.special import digamma

from portdep._core.arrays import Floats, TableLike
from portdep._core.errors import InputError, SingularMatrixError
from portdep._core.text import listing
from portdep.data.checks import as_numbers
from portdep.data.given import GivenMatrix

ROUNDING = 1e-11  # An eigenvalue this small may be a rounded zero, which Cholesky alone can miss.
_ASYMMETRY = 1e-6  # As a share of the largest entry. It lets single-precision rounding through.


@dataclass(frozen=True)
class Definite:
    """A positive definite matrix with its lower Cholesky factor."""

    matrix: Floats
    factor: Floats

    @classmethod
    def of(cls, matrix: Floats, smallest: float = ROUNDING) -> "Definite | None":
        """None if, at a unit diagonal, an eigenvalue is near `smallest` or below it."""
        try:
            factor = np.asarray(np.linalg.cholesky(matrix), dtype=float)
        except np.linalg.LinAlgError:
            return None
        scale = np.sqrt(matrix.diagonal())
        reciprocal_condition, _ = lapack.dpocon((factor / scale[:, None]).T, 1.0)
        return cls(matrix, factor) if reciprocal_condition > smallest else None

    @property
    def log_determinant(self) -> float:
        """ln|A|. The determinant itself underflows near N = 900."""
        return 2 * float(np.log(self.factor.diagonal()).sum())

    @cached_property
    def inverse(self) -> Floats:
        """A⁻¹."""
        upper, _ = lapack.dpotri(self.factor.T)
        return np.asarray(upper + np.triu(upper, 1).T)

    def loss(self, observed: Floats) -> float:
        """½[ln|A| + tr(A⁻¹C)]: A's Gaussian log loss on data with matrix C, less a constant."""
        return (self.log_determinant + float(np.vdot(self.inverse, observed))) / 2


def divergence(a: Definite | None, b: Definite | None) -> float:
    """K(A, B), or infinity when either matrix is singular."""
    if a is None or b is None:
        return np.inf
    least_loss = (a.log_determinant + len(a.matrix)) / 2
    return max(0.0, b.loss(a.matrix) - least_loss)


def _in_order(matrix: pd.DataFrame, assets: pd.Index) -> pd.DataFrame:
    """Rows that are not labelled by asset are taken to be in the order of the columns."""
    if set(matrix.index) != set(matrix.columns):
        matrix = matrix.set_axis(matrix.columns)
    return matrix.loc[assets, assets]


def _require_same_units(a: GivenMatrix, b: GivenMatrix) -> None:
    if (a.volatility is None) != (b.volatility is None):
        raise InputError("One is a correlation and one a covariance. Compare their .correlation.")
    same = a.units.per_year == b.units.per_year and bool(a.units.percent) == bool(b.units.percent)
    if a.volatility is not None and not same:
        raise InputError(
            "The covariances differ in frequency or percent. Convert one, or compare their "
            ".correlation."
        )


def _aligned(a: TableLike | GivenMatrix, b: TableLike | GivenMatrix) -> tuple[Floats, Floats]:
    """Two square matrices as arrays. Labelled ones are matched by name."""
    if isinstance(a, GivenMatrix) and isinstance(b, GivenMatrix):
        _require_same_units(a, b)
    first = as_numbers(a, "matrices")
    second = as_numbers(b, "matrices")
    if first.shape != second.shape or first.shape[0] != first.shape[1] or first.empty:
        raise InputError(
            f"Two square matrices of one size are needed, not {first.shape} and {second.shape}."
        )
    if all(isinstance(matrix, pd.DataFrame | GivenMatrix) for matrix in (a, b)):
        unmatched = first.columns.symmetric_difference(second.columns, sort=False)
        if len(unmatched):
            raise InputError(
                f"The matrices must cover the same assets, but only one has {listing(unmatched)}."
            )
        first = _in_order(first, first.columns)
        second = _in_order(second, first.columns)
    if first.isna().to_numpy().any() or second.isna().to_numpy().any():
        raise InputError(
            "A matrix has unknown (NaN) entries. Drop the assets with too little overlap first."
        )
    return first.to_numpy(), second.to_numpy()


def _definite(matrix: Floats, which: str) -> Definite:
    if np.abs(matrix - matrix.T).max() > _ASYMMETRY * np.abs(matrix).max():
        raise InputError(
            f"The {which} matrix is not symmetric, so it is no correlation or covariance matrix."
        )
    definite = Definite.of(matrix)
    if definite is None:
        raise SingularMatrixError(
            f"The {which} matrix is singular or not positive definite, so the KL distance is not "
            "finite. That comes from no more rows than assets, duplicate assets or gaps. Denoise "
            "the matrix, or use norm_distance."
        )
    return definite


def kl_distance(a: TableLike | GivenMatrix, b: TableLike | GivenMatrix) -> float:
    """The Kullback-Leibler distance K(A, B) = ½[ln|B| − ln|A| + tr(B⁻¹A) − N].

    Parameters
    ----------
    a, b : DataFrame, ndarray or GivenMatrix
        Correlation or covariance matrices of the same assets. DataFrames are matched by name.

    Returns
    -------
    float
        The information lost when a Gaussian with matrix `b` stands in for one with matrix `a`.
        It is not symmetric.

    Raises
    ------
    SingularMatrixError
        If either matrix is not positive definite.

    Examples
    --------
    >>> round(kl_distance(np.array([[1, 0.9], [0.9, 1]]), np.eye(2)), 3)
    0.83
    """
    first, second = _aligned(a, b)
    distance = divergence(_definite(first, "first"), _definite(second, "second"))
    return 0.0 if np.array_equal(first, second) else distance


def entrywise_norm(difference: Floats, r: float = 2) -> float:
    """(Σ|d|^r)^(1/r), scaled first so that a large r does not underflow."""
    largest = float(np.abs(difference).max())
    if largest == 0:
        return 0.0
    return largest * float(np.linalg.norm(difference.ravel() / largest, r))


def norm_distance(a: TableLike | GivenMatrix, b: TableLike | GivenMatrix, r: float = 2) -> float:
    """The entrywise distance (Σ|A − B|^r)^(1/r).

    Parameters
    ----------
    a, b : DataFrame, ndarray or GivenMatrix
        Square matrices of the same assets. DataFrames are matched by name.
    r : float
        The order of the norm, at least 1. The default gives the Frobenius norm.

    Returns
    -------
    float
        Finite for singular matrices too.

    Examples
    --------
    >>> norm_distance(np.array([[1, 0.5], [0.5, 1]]), np.eye(2), r=1)
    1.0
    """
    if not r >= 1:
        raise InputError(f"r must be at least 1 for a distance, not {r!r}.")
    first, second = _aligned(a, b)
    return entrywise_norm(first - second, r)


@dataclass(frozen=True)
class ExpectedKL:
    """E K(C, Σ), E K(Σ, C) and E K(C₁, C₂) for sample matrices C of a true matrix Σ."""

    sample_to_true: float
    true_to_sample: float
    between_samples: float


def expected_kl(n_assets: int, n_rows: int) -> ExpectedKL:
    """The KL distances that sampling noise gives on Gaussian data, whatever the true matrix.

    With n = T − 1, L = Σᵢ ψ((n − i)/2) + N ln(2/n) and G = N(N + 1)/(n − N − 1), they are −L/2,
    (L + G)/2 and G/2. They are exact for covariances, and run a little high for correlations. Fat
    tails raise the real figures.

    Parameters
    ----------
    n_assets : int
        N, the size of the matrix.
    n_rows : int
        T, the rows behind each sample matrix.

    Returns
    -------
    ExpectedKL
        ``sample_to_true``, ``true_to_sample`` and ``between_samples``. Each is infinite when there
        are too few rows for it to exist.

    Examples
    --------
    >>> expected_kl(20, 250)
    ExpectedKL(sample_to_true=0.4337..., true_to_sample=0.487..., between_samples=0.921...)
    """
    if n_assets < 1 or n_rows < 2:
        raise InputError(f"At least 1 asset and 2 rows are needed, not {n_assets} and {n_rows}.")
    n = n_rows - 1
    if n < n_assets:
        return ExpectedKL(np.inf, np.inf, np.inf)
    log_term = float(digamma((n - np.arange(n_assets)) / 2).sum() + n_assets * np.log(2 / n))
    trace_term = n_assets * (n_assets + 1) / (n - n_assets - 1) if n > n_assets + 1 else np.inf
    return ExpectedKL(-log_term / 2, (log_term + trace_term) / 2, trace_term / 2)
