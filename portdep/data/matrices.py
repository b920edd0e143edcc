"""Recognise a matrix of assets by assets, where a table of dates by assets was expected."""

from abc import ABC, abstractmethod

import numpy as np
import pandas as pd

from portdep._core.arrays import Floats

_SAME = 1e-5  # Relative. Single precision leaves mirrored entries closer than this.
_MIRRORED_SHARE = 0.9  # Rounding can send a few mirrored entries different ways.
_DIAGONAL_TOLERANCE = 0.01  # Relative, for a diagonal of 1 or 100.

NEEDS_ROWS = (
    "This needs the returns themselves, with a row per date, and only a matrix was given. A matrix "
    "is enough for angular distances, trees, graphs, the spectrum, some denoisers and a book's "
    "risk."
)


class WithoutRows(ABC):
    """How the checks of tables know a `GivenMatrix`, which is itself built on them."""

    @abstractmethod
    def to_frame(self) -> pd.DataFrame:
        """The matrix."""


def _has_assets_as_rows(table: pd.DataFrame) -> bool:
    """Whether rows and columns have the same names. Numbers could be mere positions."""
    if table.index.dtype.kind != "O":
        return False
    return bool(table.index.isin(table.columns).all() or table.columns.isin(table.index).all())


def _is_symmetric(values: Floats) -> bool:
    """Whether a square table mirrors itself, or is one half of a covariance matrix."""
    rows, columns = np.triu_indices(len(values), 1)
    upper = values[rows, columns]
    lower = values[columns, rows]
    has_upper = np.abs(upper) > 0
    has_lower = np.abs(lower) > 0
    if has_upper.any() and has_lower.any():
        compared = (has_upper | has_lower) & ~np.isnan(upper + lower)
        mirrored = np.isclose(upper, lower, rtol=_SAME, atol=0)[compared]
        return bool(len(mirrored) and mirrored.mean() >= _MIRRORED_SHARE)
    variances = np.diag(values)
    if not (variances > 0).all():
        return False
    half = upper if has_upper.any() else lower
    return not (half**2 > variances[rows] * variances[columns] * (1 + _SAME)).any()


def _looks_like_a_matrix(table: pd.DataFrame) -> bool:
    if min(table.shape) < 2 or isinstance(table.index, pd.DatetimeIndex):
        return False
    if _has_assets_as_rows(table):
        return True
    if table.shape[0] != table.shape[1]:
        return False
    values = table.to_numpy()
    varies = np.fmax.reduce(values, axis=None) > np.fmin.reduce(values, axis=None)
    return bool(varies) and _is_symmetric(values)


def matrix_kind(table: pd.DataFrame) -> str | None:
    """Which matrix a table is: correlation, covariance or distance. None if it is no matrix."""
    if not _looks_like_a_matrix(table):
        return None
    if _has_assets_as_rows(table):
        names = table.columns.intersection(table.index)
        table = table.loc[~table.index.duplicated()].loc[names, names]
    return kind_of_diagonal(np.diag(table.to_numpy()))


def kind_of_diagonal(diagonal: Floats) -> str:
    """Which matrix has this diagonal. In a correlation, a constant asset may have a zero."""
    known = diagonal[~np.isnan(diagonal)]
    if len(known) and not known.any():
        return "distance"
    is_unit = any(np.allclose(known[known != 0], one, rtol=_DIAGONAL_TOLERANCE) for one in (1, 100))
    return "correlation" if is_unit else "covariance"
