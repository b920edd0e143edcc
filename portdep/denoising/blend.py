"""portdep's default denoiser."""

import numpy as np

from portdep.arrays import Floats
from portdep.denoising.hierarchical import bahc
from portdep.denoising.sample import Sample
from portdep.denoising.shrinkage import explained_share, sampling_error
from portdep.denoising.spectral import cross_validated
from portdep.prices.factors import day_scaled, standardise, without_market

# Chosen by walk-forward minimum-variance risk and held-out loss on S&P 500 stocks. Both are flat nearby.
_MOST_TREE = 0.95
_HALF_FADED_AT = 0.015
_RESAMPLES = 25


def _market_and_tree(standardised: Floats, seed: int) -> tuple[Floats, float]:
    """One factor plus a bootstrapped tree on its residuals, and the share of the tree's misfit that is noise."""
    loadings, residuals = without_market(standardised)
    residual = Sample(day_scaled(standardise(residuals)[0]), seed)
    tree, own = bahc(residual, n_resamples=_RESAMPLES), np.sqrt(np.maximum(1 - loadings**2, 0))
    fit = explained_share(residual, tree, sampling_error(residual, diagonal=False))
    return np.outer(loadings, loadings) + tree * np.outer(own, own), fit


def blend(sample: Sample) -> Floats:
    """A market factor with a tree on its residuals, mixed with cross-validated eigenvalues.

    A tree cannot express that assets differ in their exposure to the market, so that is taken out first and
    put back afterwards. It is measured twice: as it is, and with wild days scaled down. The tree and the
    scaling are biased, so they fade as the rows per asset grow, and the tree also fades where it misfits by
    more than sampling error explains.
    """
    ratio = sample.n_assets / sample.n_rows
    need = ratio / (ratio + _HALF_FADED_AT)
    calm = day_scaled(sample.standardised, need)
    first, fit = _market_and_tree(sample.standardised, sample.seed)
    second, _ = _market_and_tree(calm, sample.seed + 1)
    weight = _MOST_TREE * need * fit**0.4
    mixed: Floats = weight * (first + second) / 2 + (1 - weight) * cross_validated(Sample(calm))
    return mixed
