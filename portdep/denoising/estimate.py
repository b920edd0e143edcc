"""The denoised correlation and covariance of a table of returns."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from portdep.arrays import Seed, Table, seed_of
from portdep.denoising.attach import attached
from portdep.denoising.methods import DEFAULT, Method, denoiser_of
from portdep.denoising.sample import Sample, unit_diagonal
from portdep.parallel import single_blas
from portdep.prices.notes import with_notes
from portdep.prices.ragged import SHORT_HISTORY, FullBlock, full_block
from portdep.text import listing, set_aside_notes


@dataclass(frozen=True)
class Estimate:
    """A covariance with its assets sorted by name, the block that it was fitted on, and what that left out."""

    covariance: pd.DataFrame
    block: FullBlock
    set_aside: dict[Hashable, str]

    @property
    def notes(self) -> list[str]:
        """Which data was used, apart from what was set aside."""
        added = self.covariance.columns.difference(self.block.returns.columns, sort=False)
        how = [f"Added by regression on the others, over their own rows: {listing(added, 12)}."] if len(added) else []
        return [str(self.block.coverage), *how]

    def labelled(self, correlation: bool) -> pd.DataFrame:
        """The matrix in the order of the caller's columns, with its notes."""
        names = self.block.given.columns[self.block.given.columns.isin(self.covariance.columns)]
        values = self.covariance.loc[names, names].to_numpy()
        values = unit_diagonal(values).clip(-1, 1) if correlation else values
        matrix = pd.DataFrame((values + values.T) / 2, names, names, copy=False)
        return with_notes(matrix, self.notes + set_aside_notes(self.set_aside))


def estimate(returns: Table, method: Method = DEFAULT, rng: Seed = 0) -> Estimate:
    """Denoise the largest complete block, then attach the assets that it left out."""
    denoiser, block = denoiser_of(method), full_block(returns)
    sample, names = Sample(block.returns, seed_of(rng)), block.returns.columns
    short = [name for name, reason in block.set_aside.items() if reason == SHORT_HISTORY]
    with single_blas:
        covariance = denoiser.fit(sample)[0] * np.outer(sample.volatility, sample.volatility)
        if short:
            names = names.append(pd.Index(short))
            covariance, covered = attached(covariance, block.given[names].to_numpy())
            names = names[covered]
    set_aside = {name: reason for name, reason in block.set_aside.items() if name not in names}
    return Estimate(pd.DataFrame(covariance, names, names, copy=False), block, set_aside)


def denoise(returns: Table, method: Method = DEFAULT, *, rng: Seed = 0) -> pd.DataFrame:
    """Estimate the correlation matrix with less noise than the sample has.

    Parameters
    ----------
    returns : DataFrame or ndarray
        With gaps, the method is fitted on the largest complete block, and the other assets are added by
        regression over their own rows.
    method : str or callable
        A key of `DENOISERS`, or a function from a DataFrame of returns to a correlation or covariance.
    rng : int or Generator
        The seed of the methods that resample.

    Returns
    -------
    DataFrame
        Symmetric, with a unit diagonal and, but for ``sample``, positive definite. ``.attrs["notes"]`` says
        which assets and dates were used.

    Examples
    --------
    >>> import portdep
    >>> month = portdep.to_returns(portdep.sample_prices()).tail(15)
    >>> bool(np.linalg.eigvalsh(denoise(month))[0] > 0.01)  # more assets than days
    True
    """
    return estimate(returns, method, rng).labelled(correlation=True)


def denoise_covariance(returns: Table, method: Method = DEFAULT, *, rng: Seed = 0) -> pd.DataFrame:
    """The covariance that matches `denoise`: its correlation with the sample's variances, per row of `returns`.

    Examples
    --------
    >>> import portdep
    >>> returns = portdep.to_returns(portdep.sample_prices())
    >>> bool(np.allclose(np.diag(denoise_covariance(returns)), returns.var()))
    True
    """
    return estimate(returns, method, rng).labelled(correlation=False)
