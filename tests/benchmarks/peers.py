"""The quickest way that we know to do each job without portdep, for everything.py.

Each takes a table of returns. Where a library has the job but plain NumPy is faster, NumPy runs.
"""

import dcor
import numpy as np
import pandas as pd
from scipy import special, stats
from scipy.spatial.distance import pdist, squareform
from statsmodels.tsa import stattools


def two(table):
    return table.iloc[:, 0], table.iloc[:, 1]


def pearson_with_gaps(table):
    present = table.notna().to_numpy(float)
    x = np.nan_to_num(table.to_numpy())
    n = present.T @ present
    sums = x.T @ present
    variances = (x**2).T @ present - sums**2 / n
    return (x.T @ x - sums * sums.T / n) / np.sqrt(variances * variances.T)


def pearson(table):
    return np.corrcoef(table.to_numpy().T)


def spearman(table):
    return np.corrcoef(stats.rankdata(table.to_numpy().T, axis=1))


def rolling(table, window, step):
    rows = table.to_numpy()
    return [
        np.corrcoef(rows[stop - window : stop].T) for stop in range(len(rows), window - 1, -step)
    ]


def by_trees(first, second):
    """Distance covariances by dcor's compiled AVL code, on all cores. Each row is a pair."""
    return dcor.rowwise(dcor.distance_covariance_sqr, first, second)


def by_merging(first, second):
    """The same by its other O(T log T) method, which is quicker on one core for some lengths."""
    pairs = zip(first, second, strict=True)
    return np.array([dcor.distance_covariance_sqr(x, y, method="mergesort") for x, y in pairs])


def distance_correlation(table, covariances):
    """Each distance variance is computed once."""
    series = np.ascontiguousarray(table.to_numpy().T)
    i, j = np.triu_indices(len(series))
    covariance = np.empty((len(series), len(series)))
    covariance[i, j] = covariance[j, i] = covariances(series[i], series[j])
    scale = np.sqrt(covariance.diagonal())
    return np.sqrt(covariance / np.outer(scale, scale))


def dcor_test(table, n_resamples, covariances):
    x, y = table.to_numpy().T[:2]
    shifts = np.random.default_rng(0).permutation(np.arange(1, len(y)))[:n_resamples]
    shifted = np.array([np.roll(y, shift) for shift in [0, *shifts]])
    values = covariances(np.tile(x, (len(shifted), 1)), shifted)
    return np.mean(values >= values[0])


def _gram(x):
    squares = pdist(x[:, None], "sqeuclidean")
    gram = squareform(np.exp(-squares / np.median(squares[squares > 0])))
    np.fill_diagonal(gram, 1)
    gram -= gram.mean(axis=0)
    gram -= gram.mean(axis=1, keepdims=True)
    return gram


def hsic(table):
    """Each T × T matrix is made once, and all pairs are one product."""
    grams = np.array([_gram(x).ravel() for x in table.to_numpy().T])
    products = grams @ grams.T
    scale = np.sqrt(products.diagonal())
    return products / np.outer(scale, scale)


def hsic_test(table, n_resamples):
    a, b = map(_gram, table.to_numpy().T[:2])
    shifts = np.random.default_rng(0).permutation(np.arange(1, len(a)))[:n_resamples]
    values = np.array([np.vdot(a, np.roll(b, shift, (0, 1))) for shift in [0, *shifts]])
    return np.mean(values >= values[0])


def mutual_information(table):
    """On the same bins of ranks as ours. Every joint histogram comes from one product."""
    n_rows, n_assets = table.shape
    n_bins = round(n_rows ** (1 / 3))
    bins = ((stats.rankdata(table.to_numpy(), axis=0) - 0.5) * n_bins / n_rows).astype(int)
    in_bin = np.eye(n_bins, dtype=np.float32)[bins].reshape(n_rows, -1)
    shares = in_bin.T @ in_bin / np.float32(n_rows)
    terms = -shares * np.log(np.maximum(shares, 1e-30))
    joint = terms.reshape(n_assets, n_bins, n_assets, n_bins).sum(axis=1).sum(axis=2)
    return np.add.outer(joint.diagonal(), joint.diagonal()) / joint - 1


def tail(table):
    values = table.to_numpy()
    n_worst = int(np.ceil(len(values) / 10))
    worst = (values <= np.partition(values, n_worst - 1, axis=0)[n_worst - 1]).astype(np.float32)
    return worst.T @ worst / n_worst


def detone(correlation):
    values, vectors = np.linalg.eigh(correlation)
    rest = correlation.to_numpy() - values[-1] * np.outer(vectors[:, -1], vectors[:, -1])
    scale = np.sqrt(rest.diagonal())
    return rest / np.outer(scale, scale)


def ccf(table, max_lag):
    """Both directions, with the classical band. Ours also has a robust one."""
    x, y = table.to_numpy().T[:2]
    return [stattools.ccf(a, b, False, nlags=max_lag + 1, alpha=0.05) for a, b in [(x, y), (y, x)]]


def lead_lag(table, max_lag=5):
    """The same robust t and false-discovery rate. It whitens nothing, which saves it some time."""
    x = np.nan_to_num((table - table.mean()).to_numpy())
    squares = x**2
    others = ~np.eye(x.shape[1], dtype=bool)
    t = [
        (x[:-lag].T @ x[lag:] / np.sqrt(squares[:-lag].T @ squares[lag:]))[others]
        for lag in range(1, max_lag + 1)
    ]
    pvalues = np.sort(2 * special.ndtr(-np.abs(np.concatenate(t))))
    return pvalues[pvalues <= 0.05 * np.arange(1, len(pvalues) + 1) / len(pvalues)]


def read_table(path):
    return pd.read_csv(path, index_col=0, engine="pyarrow")
