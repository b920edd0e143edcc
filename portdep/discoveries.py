"""False-discovery control."""

import numpy as np

from portdep.arrays import Floats


def qvalues(pvalues: Floats, n_tests: int | None = None) -> Floats:
    """Benjamini and Hochberg's adjusted p-values. Those of `n_tests` that are not given count as 1."""
    order = np.argsort(pvalues)
    scaled = pvalues[order] * (n_tests or len(pvalues)) / np.arange(1, len(pvalues) + 1)
    adjusted = np.empty(len(pvalues))
    adjusted[order] = np.minimum.accumulate(scaled[::-1])[::-1].clip(max=1)
    return adjusted
