"""portdep's default denoiser."""

from math import ceil

import numpy as np
from scipy.linalg import solve_triangular

from portdep._core.arrays import TINY, Floats
from portdep._stats.market import without_components
from portdep._stats.moments import standardise
from portdep._stats.resampling import bootstrap_rows
from portdep._stats.scaling import day_scaled
from portdep.denoising.distances import Definite
from portdep.denoising.hedges import keeping_hedges
from portdep.denoising.hierarchical import bootstrap_average
from portdep.denoising.sample import Sample
from portdep.denoising.spectral import (
    Fold,
    folds_of,
    held_out_eigenvalues,
    rough_eigen,
    with_eigenvalues,
)

# Chosen by walk-forward minimum-variance risk and held-out loss on S&P 500 stocks. Both are flat
# nearby.
_HALF_FADED_AT = 0.02  # The assets per row at which the tree and the scaling have half strength.
_RESAMPLES = 20  # Bootstraps for each version of the rows.
_STYLE_SHARE = 0.25  # The share of those that takes out style factors as well as the market.

# The market and its style factors. A small sample supports fewer, so each one takes this much of
# the root of its smaller side: two need 9 assets and rows, and six need 81.
_MOST_FACTORS = 6
_ROOT_SIZE_PER_FACTOR = 1.5

# The weights at which a fold tries its trees. It can afford few bootstraps, so its trees are
# noisier than the final ones and earn less weight. The highest is therefore full support: with the
# held-out weight as it is, minimum-variance risk on S&P 500 stocks was higher.
_TRIAL_WEIGHTS = np.linspace(0.5, 0, 6)
_TRIAL_RESAMPLES = 4
# A fold of many assets costs more and tells more, so only enough are tried to hold this many.
_TRIAL_ASSETS = 250
_ALL_MARKET = 1 - 1e-12  # All that the market leaves of such an asset is rounding.
# Up to this many assets the factors cover a tree's negative eigenvalue, so it is left.
_MOST_UNLIFTED = 600
_LEAST_TRIAL_ROWS = 3  # One to hold out, and two for a variance.


def _lift_negative_eigenvalue(tree: Floats) -> None:
    """Residuals sum to about zero, so their tree's top level is negative, and it overshoots.

    The eigenvalue that this gives grows with the assets. Left in, it cancels real variance, and
    makes a portfolio that looks almost riskless.
    """
    from scipy.sparse.linalg import eigsh

    (lowest,), vector = eigsh(tree, 1, which="SA", v0=np.ones(len(tree)), tol=1e-3)
    tree -= min(lowest, 0) * vector @ vector.T


def _factors_and_tree(loadings: Floats, residuals: Floats, n_resamples: int, seed: int) -> Floats:
    """Principal components, plus a bootstrapped tree on their residuals."""
    draws = bootstrap_rows(len(residuals), n_resamples, np.random.default_rng(seed))
    estimate = bootstrap_average(day_scaled(standardise(residuals)[0]), draws)
    if len(estimate) > _MOST_UNLIFTED:
        _lift_negative_eigenvalue(estimate)
    explained_variance = np.square(loadings).sum(axis=1)
    residual_volatility = np.sqrt(np.maximum(1 - explained_variance, 0))
    estimate *= residual_volatility
    estimate *= residual_volatility[:, None]
    estimate += loadings @ loadings.T
    return estimate


def _market_alone(rows: Floats, loadings: Floats, residuals: Floats) -> tuple[Floats, Floats]:
    """What `without_components` gives for one component, from what it gave for several."""
    styles = loadings[:, :-1]
    style_returns = rows @ styles / np.maximum(np.square(styles).sum(axis=0), TINY)
    market = loadings[:, -1:]
    with_styles = residuals + style_returns @ styles.T
    with_styles[:, np.square(market[:, 0]) > _ALL_MARKET] = 0
    return market, with_styles


def _trees(versions: list[Floats], n_resamples: int, seed: int) -> Floats:
    """The mean over versions of the rows, each with the market alone and with style factors too."""
    n_rows, n_assets = versions[0].shape
    root_size = np.sqrt(min(n_assets, n_rows))
    n_factors = int(np.clip(root_size / _ROOT_SIZE_PER_FACTOR, 1, _MOST_FACTORS))
    n_with_styles = round(_STYLE_SHARE * n_resamples)
    n_with_market = n_resamples - n_with_styles
    total = np.zeros((n_assets, n_assets))
    for own_seed, rows in enumerate(versions, seed):
        styles = without_components(rows, n_factors)
        market = _market_alone(rows, *styles)
        total += n_with_market * _factors_and_tree(*market, n_with_market, own_seed)
        total += n_with_styles * _factors_and_tree(*styles, n_with_styles, own_seed + len(versions))
    return total / (n_resamples * len(versions))


def _loss(correlation: Floats, rows: Floats) -> float:
    """Twice the Gaussian log loss of some rows, less a constant."""
    definite = Definite.of(correlation)
    if definite is None:
        return np.inf
    whitened = solve_triangular(definite.factor, rows.T, lower=True, check_finite=False)
    return len(rows) * definite.log_determinant + float(np.square(whitened).sum())


def _support_for_trees(sample: Sample, folds: list[Fold], eigenvalues: Floats) -> float:
    """From 0 to 1: how much of the trees the held-out rows want in a mix with `eigenvalues`."""
    if sample.n_rows < _LEAST_TRIAL_ROWS:
        return 1.0
    n_trials = ceil(_TRIAL_ASSETS / sample.n_assets)
    trials = []
    for fold in folds[-n_trials:]:
        training, _ = standardise(np.delete(sample.standardised, fold.rows, axis=0))
        trees = _trees([training], _TRIAL_RESAMPLES, sample.seed)
        spectral = with_eigenvalues(fold.training, eigenvalues)
        trials.append((trees, spectral, sample.standardised[fold.rows]))

    # Lower the weight for as long as the loss does not rise.
    best_weight = _TRIAL_WEIGHTS[0]
    best_loss = np.inf
    for weight in _TRIAL_WEIGHTS:
        loss = sum(
            _loss(weight * trees + (1 - weight) * spectral, rows)
            for trees, spectral, rows in trials
        )
        if loss > best_loss:
            break
        best_weight = weight
        best_loss = loss
    return float(best_weight / _TRIAL_WEIGHTS[0])


def _mix(sample: Sample) -> Floats:
    if sample.n_assets == 1:
        return sample.correlation
    assets_per_row = sample.n_assets / sample.n_rows
    strength = assets_per_row / (assets_per_row + _HALF_FADED_AT)
    scaled = Sample(day_scaled(sample.standardised, strength), sample.seed)
    folds = folds_of(scaled)
    eigenvalues = held_out_eigenvalues(scaled, folds)
    spectral = with_eigenvalues(rough_eigen(scaled.standardised), eigenvalues)
    weight = strength * _support_for_trees(scaled, folds, eigenvalues)
    if weight == 0:
        return spectral
    trees = _trees([sample.standardised, scaled.standardised], _RESAMPLES, sample.seed)
    return np.asarray(weight * trees + (1 - weight) * spectral)


def blend(sample: Sample) -> Floats:
    """Factors with a tree on their residuals, mixed with cross-validated eigenvalues.

    A tree cannot express that assets differ in their exposure to the market, so that is taken out
    first and put back afterwards. Four such estimates are averaged: with wild days as they are and
    scaled down, each with the market alone and with style factors too. Held-out rows set their
    weight. The tree and the scaling are biased, so they also fade as the rows per asset grow.
    An asset that others nearly replicate takes no part in this, and is added by regression.
    """
    return keeping_hedges(_mix, sample)
