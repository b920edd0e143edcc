"""What the benchmarks share."""

import time

import numpy as np


def seconds(function, clock=time.process_time, repeats=5):
    """The best time of several calls, after one that warms caches and compiles."""
    function()
    times = []
    for _ in range(repeats):
        start = clock()
        function()
        times.append(clock() - start)
    return min(times)


def one_factor(n_rows, n_assets, gaps=0.0, seed=0):
    """Fat-tailed returns with a market factor, and gaps scattered through every asset."""
    rng = np.random.default_rng(seed)
    values = (rng.standard_t(4, (n_rows, n_assets)) + 0.7 * rng.standard_t(4, (n_rows, 1))) / 100
    return np.where(rng.random(values.shape) < gaps, np.nan, values)
