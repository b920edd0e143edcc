"""Resample days in blocks, which keeps volatility clusters and short memory intact."""

import numpy as np

from portdep.arrays import Ints

MAX_RESAMPLES = 100_000


def block_length(n_rows: int) -> int:
    """The usual rate for a variance, T^⅓."""
    return max(1, round(n_rows ** (1 / 3)))


def block_bootstrap(n_rows: int, rng: np.random.Generator, size: int | None = None) -> Ints:
    """The rows of one circular block bootstrap."""
    length, size = block_length(n_rows), size or n_rows
    starts = rng.integers(n_rows, size=-(-size // length))
    return ((starts[:, None] + np.arange(length)) % n_rows).ravel()[:size]


def block_shuffle(n_rows: int, rng: np.random.Generator, length: int | None = None) -> Ints:
    """Every row once, with whole blocks in a random order."""
    length = length or block_length(n_rows)
    blocks = (np.arange(n_rows) + rng.integers(length)) // length
    return np.argsort(rng.permutation(blocks[-1] + 1)[blocks], kind="stable")
