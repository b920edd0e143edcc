"""Where single precision is enough.

A bootstrap's tree and a fold's eigenvectors have sampling errors of a percent or so, beside which
rounding at 1e-7 does not show. Single precision halves the cost of their matrix products.
"""

import numpy as np

from portdep._core.arrays import Floats

_LEAST_ASSETS = 128  # With fewer there is little to save, so the last digits are kept.


def for_resampling(standardised: Floats) -> Floats:
    """Contiguous rows, in single precision if they have many assets."""
    is_large = standardised.shape[1] >= _LEAST_ASSETS
    return np.ascontiguousarray(standardised, np.float32 if is_large else np.float64)
