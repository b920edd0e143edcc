"""Denoisers that keep the sample's eigenvectors and change its eigenvalues."""

import numpy as np

from portdep.arrays import Floats
from portdep.denoising.sample import Sample


def rebuild(values: Floats, vectors: Floats) -> Floats:
    """V diag(values) Vᵀ, rescaled to a unit diagonal."""
    roots = vectors * np.sqrt(values)
    roots /= np.linalg.norm(roots, axis=1, keepdims=True)
    return roots @ roots.T


def noise_edge(sample: Sample) -> float:
    """The Marchenko-Pastur edge, for the variance that the first eigenvalue leaves over."""
    n = sample.n_assets
    return float((1 - sample.spectrum[0][-1] / n) * (1 + np.sqrt(n / sample.n_rows)) ** 2)


def clip(sample: Sample) -> Floats:
    """Replace the eigenvalues below the noise edge by their mean."""
    values, vectors = sample.spectrum
    noise = values < noise_edge(sample)
    return rebuild(np.where(noise, values[noise].sum() / max(noise.sum(), 1), values), vectors)
