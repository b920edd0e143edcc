"""Take the market out of a matrix, as `remove_market` takes it out of returns."""

import numpy as np
import pandas as pd
from scipy.linalg import eigh

from portdep._core.arrays import Floats, TableLike
from portdep._core.errors import InputError
from portdep._core.options import whole_number
from portdep._core.text import count, listing
from portdep._stats.market import partial_correlation
from portdep._stats.moments import unit_diagonal
from portdep.data.checks import as_numbers
from portdep.data.notes import notes_of, with_notes

_ROUNDING = 1e-10  # A smaller share of a variance, or gap between eigenvalues, is only rounding.
_OVERSHOOT = 1e-4  # Past 1, in a correlation. More than this is not the rounding of the input.


def _checked(matrix: TableLike) -> pd.DataFrame:
    table = as_numbers(matrix, "matrices")
    if table.shape[0] == table.shape[1] and set(table.index) == set(table.columns):
        table = table.loc[table.columns]
    values = table.to_numpy()
    if np.isnan(values).any():
        raise InputError("detone needs a matrix with no unknown (NaN) entries. Denoise it first.")
    is_square = table.shape[0] == table.shape[1] > 1
    if not is_square or (values.diagonal() <= 0).any():
        raise InputError("detone needs a correlation or covariance matrix, with no zero variance.")
    correlation = unit_diagonal(values)
    if not np.allclose(correlation, correlation.T, atol=_OVERSHOOT):
        raise InputError("The matrix is not symmetric, so it is no correlation or covariance.")
    return table


def _loadings(correlation: Floats, n_components: int) -> Floats:
    """Each asset's correlation with each of the leading principal components."""
    n = len(correlation)
    values, vectors = eigh(correlation, subset_by_index=(n - n_components - 1, n - 1))
    if values[1] - values[0] < _ROUNDING * values[-1]:
        raise InputError(
            f"Eigenvalues {n_components} and {n_components + 1} of the matrix are equal, so "
            "nothing says which component to take out. Choose another n_components."
        )
    return np.asarray(vectors[:, 1:] * np.sqrt(np.maximum(values[1:], 0)))


def detone(matrix: TableLike, n_components: int = 1) -> pd.DataFrame:
    """Take the first principal components, of which the largest is the market, out of a matrix.

    What is left of the correlation is scaled back to a unit diagonal. It shows sectors and styles
    more clearly. It is singular, so it suits clustering and not optimisation or KL distances.

    Parameters
    ----------
    matrix : DataFrame or ndarray
        A correlation or a covariance.
    n_components : int
        How many to take out.

    Returns
    -------
    DataFrame
        With the same names and the same diagonal, so a covariance keeps its variances. An asset
        that the components explain in full is unrelated to the rest, and the notes name it.

    Examples
    --------
    >>> import portdep
    >>> correlation = portdep.to_returns(portdep.sample_prices()).corr()
    >>> detone(correlation).loc["JPM", ["BAC", "XOM"]].round(1).tolist()
    [0.7, -0.1]
    """
    table = _checked(matrix)
    assets = table.columns
    n_components = whole_number(n_components, "n_components", 1, len(assets) - 1)
    correlation = unit_diagonal(table.to_numpy())
    loadings = _loadings(correlation, n_components)
    variance_left = 1 - np.square(loadings).sum(axis=1)
    detoned = partial_correlation(correlation, loadings, _ROUNDING)
    if variance_left.min() < -_ROUNDING or np.abs(detoned).max() > 1 + _OVERSHOOT:
        raise InputError(
            "The matrix has negative eigenvalues, as gaps or rounding can give it, and detoning "
            "would leave correlations beyond ±1. Denoise it first."
        )
    explained = variance_left < _ROUNDING
    detoned[explained] = 0
    detoned[:, explained] = 0
    detoned = np.clip((detoned + detoned.T) / 2, -1, 1)
    variances = table.to_numpy().diagonal()
    detoned *= np.outer(np.sqrt(variances), np.sqrt(variances))
    np.fill_diagonal(detoned, variances)

    notes = [
        f"Detoned: without {count(n_components, 'leading principal component')}, the matrix is "
        "singular. It suits clustering and not optimisation."
    ]
    if explained.any():
        names = listing(assets[explained])
        notes.append(f"Explained in full, and so shown as unrelated to the rest: {names}.")
    return with_notes(pd.DataFrame(detoned, assets, assets), [*notes, *notes_of(matrix)])
