"""Slow, obvious formulas that the fast code is checked against."""

import numpy as np


def _centred(x, unbiased):
    a = np.abs(np.subtract.outer(x, x)).astype(np.longdouble)
    n = len(x)
    if not unbiased:
        return a - a.mean(axis=0) - a.mean(axis=1)[:, None] + a.mean()
    centred = a - (a.sum(axis=0) + a.sum(axis=1)[:, None]) / (n - 2) + a.sum() / ((n - 1) * (n - 2))
    np.fill_diagonal(centred, 0)
    return centred


def _cosine(a, b):
    return float((a * b).sum() / np.sqrt((a * a).sum() * (b * b).sum()))


def pearson(x, y):
    x, y = (np.asarray(v - v[0], np.longdouble) for v in (x, y))
    return _cosine(x - x.mean(), y - y.mean())


def dcor_squared(x, y, unbiased=False):
    return _cosine(_centred(x, unbiased), _centred(y, unbiased))


# Each measure's dependence, and its distance as a function of that.
MEASURES = {
    "angular": (pearson, lambda rho: np.sqrt((1 - rho) / 2)),
    "absolute_angular": (pearson, lambda rho: np.sqrt(1 - abs(rho))),
    "squared_angular": (pearson, lambda rho: np.sqrt(1 - rho**2)),
    "dcor": (lambda x, y: np.sqrt(dcor_squared(x, y)), lambda d: np.sqrt(1 - d**2)),
    "dcor_unbiased": (lambda x, y: dcor_squared(x, y, True), lambda r: np.sqrt(1 - np.maximum(r, 0))),
}


def pairwise(function, table):
    """A statistic of every two columns, on the rows that both have."""
    values = np.asarray(table)
    result = np.eye(values.shape[1])
    for i, j in zip(*np.triu_indices_from(result, 1), strict=True):
        both = values[:, [i, j]][~np.isnan(values[:, [i, j]]).any(axis=1)]
        result[i, j] = result[j, i] = function(*both.T)
    return result


def kl(a, b):
    return (np.linalg.slogdet(b)[1] - np.linalg.slogdet(a)[1] + np.trace(np.linalg.solve(b, a)) - len(a)) / 2
