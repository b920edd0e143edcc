"""Rough costs of forecasting, by which work that could not finish is refused."""

from concurrent.futures import Executor

from portdep._core.budget import require_affordable
from portdep._core.parallel import CORES
from portdep._core.text import count
from portdep.denoising.cost import fit_seconds
from portdep.denoising.methods import DEFAULT, DENOISERS
from portdep.forecasting.correlation import WINDOWS

# Of assets by assets, that are alive at once: in each window's fit, and beside those.
_MATRICES_IN_A_WINDOW = 7
_OTHER_MATRICES = 7
_BYTES = 8


def require_affordable_forecast(n_rows: int, n_assets: int, executor: Executor | None) -> None:
    """Raise unless a forecast can finish here."""
    seconds = sum(fit_seconds(DENOISERS[DEFAULT], min(days, n_rows), n_assets) for days in WINDOWS)
    n_matrices = _OTHER_MATRICES + min(CORES, len(WINDOWS)) * _MATRICES_IN_A_WINDOW
    work = f"Forecasting {count(n_assets, 'asset')}"
    require_affordable(work, seconds, _BYTES * n_matrices * n_assets**2, executor)
