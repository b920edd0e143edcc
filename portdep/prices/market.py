"""Take the market out of returns that may have gaps."""

import numpy as np
import pandas as pd

from portdep.arrays import Floats, Table
from portdep.prices.checks import as_returns, name_order
from portdep.prices.factors import components
from portdep.prices.notes import notes_of, with_notes


def _centred(values: Floats) -> tuple[Floats, Floats, Floats]:
    """Each asset less its mean and zero in its gaps, a mask of ones where it is present, and its RMS."""
    present = ~np.isnan(values)
    counts = np.maximum(present.sum(axis=0), 1)
    centred = np.where(present, values - values[present.argmax(axis=0), np.arange(values.shape[1])], 0.0)
    centred -= present * (centred.sum(axis=0) / counts)
    spread = np.sqrt(np.einsum("ti,ti->i", centred, centred) / counts)
    return centred, present * 1.0, np.where(spread > 0, spread, 1)


def _residuals(centred: Floats, present: Floats, weights: Floats) -> Floats:
    """Regress each asset, on its own rows, on the weighted mean of the assets that are present each day."""
    market = centred @ weights / np.maximum(present @ np.abs(weights), 1e-300)
    offsets = market @ present / np.maximum(present.sum(axis=0), 1)
    own = (market[:, None] - offsets) * present
    own *= np.einsum("ti,ti->i", own, centred) / np.maximum(np.einsum("ti,ti->i", own, own), 1e-300)
    return np.asarray(centred - own)


def remove_market(returns: Table) -> pd.DataFrame:
    """Each asset's returns, less its regression on the first principal component. Gaps stay gaps.

    What remains shows sectors and styles more clearly. Its correlation matrix is singular, so it suits
    clustering and not optimisation.

    Examples
    --------
    >>> import portdep
    >>> residuals = remove_market(portdep.to_returns(portdep.sample_prices()))
    >>> residuals.corr().loc["JPM", ["BAC", "XOM"]].round(1).tolist()
    [0.7, -0.1]
    """
    table = as_returns(returns)
    centred, present, spread = _centred(table.to_numpy())
    standardised = centred / spread
    loadings = (
        components(standardised[:, name_order(table.columns)])[:, 0] @ standardised / np.maximum(present.sum(axis=0), 1)
    )
    residuals = np.where(present, _residuals(standardised, present, loadings) * spread, np.nan)
    notes = [*notes_of(table), "The market, as the first principal component, has been taken out."]
    return with_notes(pd.DataFrame(residuals, table.index, table.columns, copy=False), notes)


def calmed(values: Floats) -> Floats:
    """Standardised returns, with each day divided by how far apart the assets moved on it.

    This takes out the volatility that all assets share, and leaves the market's own moves their size.
    """
    centred, present, spread = _centred(values)
    centred /= spread
    residuals = _residuals(centred, present, np.ones(values.shape[1]))
    squares, counts = np.einsum("ti,ti->t", residuals, residuals), present.sum(axis=1)
    typical = max(squares.sum() / counts.sum(), 1e-12)
    centred /= np.sqrt((squares / typical + 5) / (counts + 5))[
        :, None
    ]  # With few assets a day's spread is mostly noise.
    return np.where(present, centred, np.nan)
