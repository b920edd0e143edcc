"""Names for the array types that pass between modules."""

from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Table: TypeAlias = pd.DataFrame | NDArray[Any]
Seed: TypeAlias = int | np.random.Generator | None


def seed_of(rng: Seed) -> int:
    """One integer that tasks can be seeded from, wherever they run."""
    return int(np.random.default_rng(rng).integers(2**32))
