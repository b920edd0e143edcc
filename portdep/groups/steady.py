"""Returns in which no spell, day or jump outvotes the others. Groups are measured on these."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from portdep._core.arrays import TINY, Floats
from portdep._stats.scaling import calmed

# Rows, centred on the one that is scaled. A shorter window follows a turbulent spell more closely,
# but is noisier.
_WINDOW = 101
# The window's size is pulled towards the asset's overall one as if by this many rows, since it may
# hold few returns or none.
_PRIOR_ROWS = 5
# In standard deviations. It shrinks jumps, such as those of earnings days. Sectors are found about
# as well from 1.5 to 3, and the highest changes ordinary returns least.
_LARGEST_RETURN = 3


def _locally_scaled(values: Floats) -> Floats:
    """Each return over the mean size of the asset's moves around it. A zero is no move."""
    sizes = np.abs(np.nan_to_num(values))
    moved = (sizes > 0).astype(float)
    sizes /= np.maximum(sizes.sum(axis=0) / np.maximum(moved.sum(axis=0), 1), TINY)
    prior = _PRIOR_ROWS / _WINDOW
    local_sizes = uniform_filter1d(sizes, _WINDOW, axis=0, mode="constant") + prior
    local_sizes /= uniform_filter1d(moved, _WINDOW, axis=0, mode="constant") + prior
    return np.asarray(values / local_sizes)


def steadied(values: Floats) -> Floats:
    """Returns scaled by each asset's local volatility and each day's size, with jumps shrunk.

    Gaps stay gaps, and an asset's zeros still tie. Otherwise each day's size would rank the zeros
    of all assets alike, and so link them.
    """
    calm = calmed(_locally_scaled(values))
    steady = _LARGEST_RETURN * np.tanh(calm / _LARGEST_RETURN)
    is_zero = values == 0
    ties = steady.sum(axis=0, where=is_zero) / np.maximum(is_zero.sum(axis=0), 1)
    np.copyto(steady, ties, where=is_zero)
    return steady
