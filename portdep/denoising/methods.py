"""The table of denoisers. The library, the command line, the dashboard and the tests all read it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from portdep.arrays import Floats
from portdep.denoising import hierarchical, shrinkage, spectral
from portdep.denoising.distances import Definite
from portdep.denoising.sample import Sample

_SMALLEST_EIGENVALUE = 1e-4


@dataclass(frozen=True)
class Denoiser:
    """An estimator of the correlation matrix.

    Attributes
    ----------
    repair : bool
        Whether to lift the eigenvalues of a result that is not positive definite, as duplicate assets or
        negative correlations can make it.
    """

    name: str
    purpose: str
    function: Callable[[Sample], Floats]
    repair: bool = True

    def fit(self, sample: Sample) -> tuple[Floats, Definite | None]:
        """The symmetric, unit-diagonal estimate, and its factor unless it is singular."""
        matrix = _tidy(sample.estimate(self.function))
        definite = Definite.of(matrix)
        if definite is None and self.repair:
            values, vectors = np.linalg.eigh(matrix)
            matrix = _tidy(spectral.rebuild(np.maximum(values, _SMALLEST_EIGENVALUE), vectors))
            definite = Definite.of(matrix)
        return matrix, definite


def _tidy(matrix: Floats) -> Floats:
    symmetric = np.clip((matrix + matrix.T) / 2, -1, 1)
    np.fill_diagonal(symmetric, 1.0)
    return symmetric


def _raw(sample: Sample) -> Floats:
    return sample.correlation


DENOISERS = {
    denoiser.name: denoiser
    for denoiser in [
        Denoiser("sample", "The raw correlation: the baseline.", _raw, repair=False),
        Denoiser("clip", "Averages the eigenvalues that noise explains.", spectral.clip),
        Denoiser("ledoit_wolf", "Shrinks towards no correlation.", shrinkage.ledoit_wolf),
        Denoiser("average_linkage", "Keeps only the average-linkage tree.", hierarchical.average_linkage),
    ]
}
