"""Rough costs of denoising, by which work that could not finish is refused.

The rates were measured on one core of an AMD EPYC, at 250 to 3,000 assets.
"""

from collections.abc import Sequence
from concurrent.futures import Executor

from portdep._core.budget import require_affordable
from portdep._core.parallel import CORES
from portdep._core.text import count
from portdep.denoising.methods import Denoiser

# The seconds of one bootstrap's tree: fixed, for each pair of assets, and for each pair and row.
_PER_TREE = 1e-4
_PER_PAIR = 5e-9
_PER_PAIR_AND_ROW = 1e-11
_PER_CUBE_TO_FACTOR = 1e-11  # The seconds of a Cholesky factor, over the cube of the assets.
_PER_CUBE_TO_SCORE = 7e-11  # The same for an inverse and the eigenvalues.
# The seconds of `eigenpairs`, over the cube of the table's shorter side, and over its square times
# the longer side.
_PER_CUBE_TO_DECOMPOSE = 1.6e-10
_PER_PRODUCT_TO_DECOMPOSE = 8e-11
_TABLES_IN_A_SPECTRUM = 10  # Of rows by assets, that are alive at once.
_MATRICES_IN_A_FIT = 10  # Of assets by assets, that are alive at once.
_BYTES = 8


def fit_seconds(denoiser: Denoiser, n_rows: int, n_assets: int) -> float:
    """The processor time of one fit."""
    tree = _PER_TREE + n_assets**2 * (_PER_PAIR + n_rows * _PER_PAIR_AND_ROW)
    return denoiser.cost_in_trees * tree + _PER_CUBE_TO_FACTOR * n_assets**3


def _decomposition_seconds(shape: tuple[int, int]) -> float:
    shorter, longer = sorted(shape)
    return shorter**2 * (_PER_CUBE_TO_DECOMPOSE * shorter + _PER_PRODUCT_TO_DECOMPOSE * longer)


def require_affordable_spectrum(n_rows: int, n_assets: int) -> None:
    """Raise unless the spectrum of such a table can be found here."""
    seconds = _decomposition_seconds((n_rows, n_assets))
    peak_bytes = _BYTES * _TABLES_IN_A_SPECTRUM * n_rows * n_assets
    work = f"The spectrum of {count(n_assets, 'asset')}"
    require_affordable(work, seconds, peak_bytes, spreads=False)


def require_affordable_regressions(shapes: Sequence[tuple[int, int]]) -> None:
    """Raise unless short histories can be regressed on tables of these shapes."""
    seconds = sum(map(_decomposition_seconds, shapes))
    work = f"Adding short histories over {count(len(shapes), 'different period')}"
    require_affordable(work, seconds, peak_bytes=0, spreads=False)


def require_affordable_fit(denoiser: Denoiser, n_rows: int, n_assets: int) -> None:
    """Raise unless one fit can finish here."""
    seconds = fit_seconds(denoiser, n_rows, n_assets)
    peak_bytes = _BYTES * _MATRICES_IN_A_FIT * n_assets**2
    work = f"Denoising {count(n_assets, 'asset')} by {denoiser.name}"
    require_affordable(work, seconds, peak_bytes, spreads=False)


def require_affordable_comparison(
    denoisers: Sequence[Denoiser],
    shapes: Sequence[tuple[int, int]],
    n_replicas: int,
    executor: Executor | None,
) -> None:
    """Raise unless the denoisers can be fitted and scored on windows of these shapes."""
    seconds = sum(
        fit_seconds(denoiser, n_rows, n_assets) + _PER_CUBE_TO_SCORE * n_assets**3
        for denoiser in denoisers
        for n_rows, n_assets in shapes
    )
    widest = max(n_assets for _, n_assets in shapes)
    n_matrices = n_replicas * len(denoisers) + min(CORES, len(shapes)) * _MATRICES_IN_A_FIT
    work = f"Comparing denoisers on {count(len(shapes), 'window')} of {count(widest, 'asset')}"
    require_affordable(work, seconds, _BYTES * n_matrices * widest**2, executor)
