"""Take the market out of a matrix, as `remove_market` takes it out of returns."""

import numpy as np
import pandas as pd
from scipy.linalg import eigh

from portdep._core.arrays import Floats, TableLike
from portdep._core.errors import InputError
from portdep._core.options import whole_number
from portdep._core.text import count, listing, set_aside_notes
from portdep._stats.market import partial_correlation
from portdep.data.given import GivenMatrix, from_matrix
from portdep.data.notes import with_notes

_ROUNDING = 1e-10  # A smaller share of a variance, or gap between eigenvalues, is only rounding.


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


def detone(matrix: TableLike | GivenMatrix, n_components: int = 1) -> pd.DataFrame:
    """Take the first principal components, of which the largest is the market, out of a matrix.

    What is left of the correlation is scaled back to a unit diagonal. It shows sectors and styles
    more clearly. It is singular, so it suits clustering and not optimisation or KL distances.

    Parameters
    ----------
    matrix : DataFrame, ndarray or GivenMatrix
        A correlation or a covariance, read as by `from_matrix`. Where some pairs are unknown, as
        few assets as possible are set aside.
    n_components : int
        How many to take out.

    Returns
    -------
    DataFrame
        A correlation, or a covariance with the same variances, under the same names. An asset
        that the components explain in full is unrelated to the rest, and the notes name it.

    Examples
    --------
    >>> import portdep
    >>> correlation = portdep.to_returns(portdep.sample_prices()).corr()
    >>> detone(correlation).loc["JPM", ["BAC", "XOM"]].round(1).tolist()
    [0.7, -0.1]
    """
    given = matrix if isinstance(matrix, GivenMatrix) else from_matrix(matrix)
    complete = given.complete
    assets = complete.coverage.assets
    n_components = whole_number(n_components, "n_components", 1, len(assets) - 1)
    correlation = complete.correlation.loc[assets, assets].to_numpy()
    loadings = _loadings(correlation, n_components)
    detoned = partial_correlation(correlation, loadings, _ROUNDING)
    explained = np.square(loadings).sum(axis=1) > 1 - _ROUNDING
    detoned[explained] = 0
    detoned[:, explained] = 0
    detoned = np.clip((detoned + detoned.T) / 2, -1, 1)
    np.fill_diagonal(detoned, 1.0)
    if given.volatility is not None:
        volatility = given.volatility.loc[assets].to_numpy()
        detoned *= np.outer(volatility, volatility)

    notes = [
        f"Detoned: without {count(n_components, 'leading principal component')}, the matrix is "
        "singular. It suits clustering and not optimisation."
    ]
    if explained.any():
        names = listing(assets[explained])
        notes.append(f"Explained in full, and so shown as unrelated to the rest: {names}.")
    notes += [*complete.notes, *given.notes, *set_aside_notes(complete.set_aside)]
    return with_notes(pd.DataFrame(detoned, assets, assets), notes)
