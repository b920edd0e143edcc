"""portdep's default denoiser."""

import numpy as np

from portdep.arrays import Floats
from portdep.denoising.hierarchical import bahc
from portdep.denoising.sample import Sample
from portdep.denoising.shrinkage import explained_share, sampling_error
from portdep.denoising.spectral import cross_validated
from portdep.prices.factors import day_scaled, standardise, without_market

# Chosen by walk-forward minimum-variance risk and held-out loss on S&P 500 stocks. Both are flat nearby.
_MOST_TREE = 0.9
_HALF_FADED_AT = 0.02
_RESAMPLES = 40


def blend(sample: Sample) -> Floats:
    """A market factor with a tree on its residuals, mixed with cross-validated eigenvalues.

    A tree cannot express that assets differ in their exposure to the market, so that is taken out first and
    put back afterwards. Wild days are scaled down. Both devices are biased, so they fade as the rows per
    asset grow, and the tree also fades where it misfits by more than sampling error explains.
    """
    ratio = sample.n_assets / sample.n_rows
    need = ratio / (ratio + _HALF_FADED_AT)
    loadings, residuals = without_market(sample.standardised)
    residual = Sample(day_scaled(standardise(residuals)[0]), sample.seed)
    tree = bahc(residual, n_resamples=_RESAMPLES)
    own = np.sqrt(np.maximum(1 - loadings**2, 0))
    structured = np.outer(loadings, loadings) + tree * np.outer(own, own)
    fit = explained_share(residual, tree, sampling_error(residual, diagonal=False))
    weight = _MOST_TREE * need * fit**0.5
    flexible = cross_validated(Sample(day_scaled(sample.standardised, need**2)))
    mixed: Floats = weight * structured + (1 - weight) * flexible
    return mixed
