"""An eigendecomposition in single precision.

numpy's converts to double precision first, and scipy's holds the GIL.
"""

import numpy as np

from portdep._core.arrays import Floats
from portdep._core.jit import kernel


@kernel
def single_eigh(matrix: Floats) -> tuple[Floats, Floats]:
    """The eigenvalues of a symmetric matrix, the smallest first, and their vectors as columns."""
    return np.linalg.eigh(matrix)
