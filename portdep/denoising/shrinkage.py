"""Ledoit and Wolf's linear shrinkage, on standardised returns."""

import numpy as np

from portdep.arrays import Floats
from portdep.denoising.sample import Sample


def _towards(sample: Sample, target: Floats, error: float) -> Floats:
    """Mix in the target by the share of the distance to it that sampling `error` accounts for."""
    distance = float(np.sum((sample.correlation - target) ** 2))
    weight = np.clip(error / distance, 0, 1) if distance > 0 else 0.0
    return weight * target + (1 - weight) * sample.correlation


def _sampling_error(sample: Sample) -> float:
    """The summed variance of the sample correlation's entries."""
    squares = np.einsum("ti,ti->t", sample.standardised, sample.standardised)
    return float((np.mean(squares**2) - np.sum(sample.correlation**2)) / sample.n_rows)


def ledoit_wolf(sample: Sample) -> Floats:
    """Shrink towards the identity."""
    return _towards(sample, np.eye(sample.n_assets), _sampling_error(sample))
