"""Seeded tables for the tests."""

import numpy as np
import pandas as pd


def frame(values, start="2020-01-01", freq="B"):
    values = np.asarray(values, dtype=float)
    dates = pd.date_range(start, periods=len(values), freq=freq, name="Date")
    return pd.DataFrame(values, dates, [f"A{i:03}" for i in range(values.shape[1])])


def returns(n_rows=200, n_assets=6, seed=0, gaps=0.0, ties=False):
    """Fat-tailed returns with one factor, on which some assets load negatively."""
    rng = np.random.default_rng(seed)
    values = rng.standard_t(4, (n_rows, n_assets)) + rng.standard_t(4, (n_rows, 1)) * rng.uniform(-1, 2, n_assets)
    values = np.round(values) if ties else values
    return frame(np.where(rng.random(values.shape) < gaps, np.nan, values / 100))


def prices(n_rows=60, n_assets=3, seed=0, **calendar):
    steps = np.random.default_rng(seed).normal(0, 0.01, (n_rows, n_assets))
    return frame(100 * np.exp(steps.cumsum(axis=0)), **calendar)
