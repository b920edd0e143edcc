"""A given matrix as a sample, for the spectrum and for the denoisers that need no rows."""

from functools import cached_property

import numpy as np

from portdep._core.arrays import Floats
from portdep._core.errors import InputError
from portdep.data.given import GivenMatrix
from portdep.denoising.sample import Eigen, Sample

_ZERO_EIGENVALUE = 1e-11  # As a share of the largest. Rounding leaves about 1e-16 times the size.
# T rows give only T − 1 eigenvalues. Rounding scatters the others around zero, so a mean above this
# shows a model's matrix, or one that is already shrunk.
_MOST_BEYOND_RANK = 0.01
# The most negative eigenvalue shows the size of the errors. This multiple of it keeps its sign.
_CLEAR_OF_ERROR = 2


class MatrixSample(Sample):
    """Stands in for a sample where only its correlation, its eigenvalues and its size are used."""

    def __init__(self, given: GivenMatrix) -> None:
        self.given = given
        self.correlation = given.complete.correlation.to_numpy()
        self.n_assets = len(self.correlation)

    @property
    def n_rows(self) -> int:
        """It is asked for only by what needs it."""
        return self.given.known_n_obs

    @cached_property
    def _as_given(self) -> Eigen:
        values, vectors = np.linalg.eigh(self.given.complete.unrepaired.to_numpy())
        return Eigen(values[::-1], vectors[:, ::-1])

    @property
    def _beyond_rank(self) -> Floats:
        return self._as_given.values[self.n_rows - 1 :]

    @property
    def doubt(self) -> str:
        """A sentence if so few rows cannot have given this matrix, and else nothing."""
        if self._beyond_rank.sum() <= _MOST_BEYOND_RANK * len(self._beyond_rank):
            return ""
        return (
            f"No sample of {self.n_rows:,} rows gives this matrix, which has more than "
            f"{self.n_rows - 1:,} eigenvalues above zero. Either n_obs is wrong, or it comes from "
            "a model or is denoised already."
        )

    def require_small_eigenvalues(self) -> None:
        """Stop unless they are a sample's, and can be told from the matrix's own errors."""
        if self.doubt:
            raise InputError(f"{self.doubt} So qis does not apply, though clip does.")
        values = self._as_given.values
        error = -values[-1]
        smallest = values[: self.n_rows - 1][-1]
        if error > _ZERO_EIGENVALUE * values[0] and smallest < _CLEAR_OF_ERROR * error:
            raise InputError(
                "qis inverts the smallest eigenvalues, and rounding or unequal histories have "
                "spoilt those of this matrix. Use clip, which does not need them."
            )

    @cached_property
    def eigen(self) -> Eigen:
        """The positive eigenvalues that the rows can have given, the largest first."""
        rank = self.n_assets if self.doubt else self.n_rows - 1
        values = self._as_given.values[:rank]
        kept = np.flatnonzero(values > _ZERO_EIGENVALUE * values[0])
        return Eigen(values[kept], self._as_given.vectors[:, kept])

    @property
    def eigenvalues(self) -> Floats:
        """All of them, as they are in the matrix, but with zero for a negative one."""
        return np.maximum(self._as_given.values, 0)
