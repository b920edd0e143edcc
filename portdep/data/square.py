"""A vendor's matrix, made square, symmetric and valid."""

import numpy as np
import pandas as pd

from portdep._core.arrays import Floats, TableLike
from portdep._core.errors import InputError
from portdep._core.text import count, listing
from portdep._stats.moments import unit_diagonal
from portdep.data.checks import as_numbers
from portdep.data.matrices import kind_of_diagonal

_ROUNDING = 0.011  # Of a correlation. Two decimals can leave mirrored entries one step apart.
_NEGATIVE = -1e-9  # An eigenvalue above this is a zero that arithmetic has moved.
_LARGEST_REPAIR = 0.1  # Of a correlation. Figures would then describe the repair, not the matrix.
_PERCENT_DIAGONAL = 10  # Between a correlation's diagonal of 1, and of 100.


def by_asset(matrix: TableLike) -> pd.DataFrame:
    """A square table of numbers, with its rows in the order of its columns."""
    if np.ndim(matrix) != 2:
        raise InputError(
            f"A matrix is a square DataFrame or array, not this {type(matrix).__name__}. To read a "
            "file, use read_matrix."
        )
    table = as_numbers(matrix, "matrices")
    n_rows, n_columns = table.shape
    if n_rows != n_columns or n_rows < 2:
        raise InputError(
            "A matrix has a row and a column for each of two or more assets, and this has "
            f"{count(n_rows, 'row')} and {count(n_columns, 'column')}. Returns need no from_matrix."
        )
    rows = table.index.map(str)  # A file's header is text, where its first column may be numbers.
    columns = table.columns.map(str)
    positions = pd.RangeIndex(n_rows)
    if set(rows) == set(columns) and rows.is_unique:
        return table.iloc[rows.get_indexer(columns)].set_axis(table.columns)
    if table.index.equals(positions):
        return table.set_axis(table.columns)
    if table.columns.equals(positions) and table.index.is_unique:
        return table.set_axis(table.index, axis=1)
    raise InputError(
        "A matrix names the same assets in its rows and its columns, once each. These are on only "
        f"one side: {listing(columns.symmetric_difference(rows, sort=False))}."
    )


def _both_halves(values: Floats) -> Floats:
    """Fill each blank from its mirror. Zeros are blanks too, if no pair has two other numbers."""
    is_filled = np.abs(values) > 0
    is_blank = np.isnan(values)
    if not np.triu(is_filled & is_filled.T, 1).any():
        is_blank |= ~is_filled & is_filled.T
    return np.where(is_blank, values.T, values)


def _diagonal_and_kind(values: Floats) -> tuple[Floats, str]:
    """A correlation's diagonal is often left blank."""
    diagonal = values.diagonal()
    if np.isnan(values).all():
        raise InputError("The matrix has no numbers.")
    if np.isnan(diagonal).all():
        if np.nanmax(np.abs(values)) > 1:
            raise InputError(
                "The diagonal is blank. Fill it with the variances, or with 100 for correlations "
                "in percent."
            )
        return np.ones(len(values)), "correlation"
    kind = kind_of_diagonal(diagonal)
    if kind == "distance":
        raise InputError(
            "This is a distance matrix, as its diagonal is zero, and a correlation or covariance "
            "is needed. `portdep matrix --dependence` writes one. In Python, cluster takes "
            "distances as they are."
        )
    if kind == "correlation":
        one = 100 if np.nanmax(diagonal) > _PERCENT_DIAGONAL else 1
        diagonal = np.where(diagonal == 0, 0.0, one)
    return diagonal, kind


def _require_valid(correlation: Floats, given: Floats, assets: pd.Index, kind: str) -> None:
    mirrored = np.isclose(correlation, correlation.T, rtol=0, atol=_ROUNDING, equal_nan=True)
    asymmetric = np.argwhere(~mirrored)
    if len(asymmetric):
        i, j = asymmetric[0]
        raise InputError(
            f"The matrix is not symmetric: {assets[i]} with {assets[j]} is {given[i, j]:.6g} in "
            f"one half and {given[j, i]:.6g} in the other. Correct it, or give one half only."
        )
    impossible = np.argwhere(np.abs(correlation) > 1 + _ROUNDING)
    if len(impossible):
        i, j = impossible[0]
        raise InputError(
            f"This is no {kind} matrix: {assets[i]} with {assets[j]} is {given[i, j]:.6g}, which "
            "makes a correlation beyond ±1. Is it rounded too far? If the diagonal holds "
            "volatilities, put 1 there and give them as volatility."
        )


def correlation_and_volatility(table: pd.DataFrame) -> tuple[Floats, Floats | None]:
    """The two parts of a matrix by asset. A correlation has no volatilities. Blanks are NaN."""
    values = _both_halves(table.to_numpy())
    diagonal, kind = _diagonal_and_kind(values)
    if (diagonal < 0).any():
        raise InputError(f"The variance is negative for {listing(table.columns[diagonal < 0])}.")
    volatility = np.sqrt(diagonal)
    with np.errstate(divide="ignore", invalid="ignore"):
        correlation = values / volatility / volatility[:, None]
    np.fill_diagonal(correlation, 1.0)
    _require_valid(correlation, values, table.columns, kind)
    symmetric = np.clip((correlation + correlation.T) / 2, -1, 1)
    return symmetric, volatility if kind == "covariance" else None


def made_semidefinite(correlation: Floats) -> tuple[Floats, list[str]]:
    """A complete correlation without its negative eigenvalues, and a note if it had any.

    Rounding makes them, and so do pairs that were measured on different dates. Some books would
    then have a negative variance.
    """
    values, vectors = np.linalg.eigh(correlation)
    if values[0] > _NEGATIVE:
        return correlation, []
    repaired = unit_diagonal((vectors * np.maximum(values, 0)) @ vectors.T)
    largest_change = np.abs(repaired - correlation).max()
    problem = f"The matrix is not positive semi-definite: its lowest eigenvalue is {values[0]:.2g}."
    if largest_change > _LARGEST_REPAIR:
        raise InputError(
            f"{problem} Its correlations contradict each other, and mending that would move one by "
            f"{largest_change:.2f}. Check for a mistyped entry, or drop the assets with short "
            "histories."
        )
    note = (
        f"{problem} The negative ones were set to zero, which moved no correlation by more than "
        f"{largest_change:.2g}."
    )
    return repaired, [note]
