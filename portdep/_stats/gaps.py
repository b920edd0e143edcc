"""Most assets have their gaps on the same rows as others, or have none. Work on each kind once."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from portdep._core.arrays import Bools, Ints


class GapPatterns(NamedTuple):
    """The distinct columns of a table's mask."""

    present: Bools  # (row, pattern)
    of_asset: Ints  # (asset,)

    @classmethod
    def of(cls, present: Bools) -> "GapPatterns":
        """From a mask with a column per asset."""
        keys = [column.tobytes() for column in np.packbits(present.T, axis=1)]
        of_asset, _ = pd.factorize(np.array(keys, object))
        _, examples = np.unique(of_asset, return_index=True)
        return cls(present[:, examples], of_asset)

    def overlaps(self, lag: int = 0) -> Ints:
        """For each pair of assets, the rows on which the first has a value and the second does too.

        The second is looked at `lag` rows later.
        """
        mask = self.present.astype(np.float32)  # Single precision counts rows exactly.
        counts = (mask[: len(mask) - lag].T @ mask[lag:]).astype(np.int32)
        return np.asarray(counts[self.of_asset].take(self.of_asset, axis=1))
