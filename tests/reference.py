"""Slow, obvious formulas that the fast code is checked against."""

import numpy as np
from scipy import stats
from sklearn.metrics import mutual_info_score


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


def squared_distances(x):
    x = np.reshape(x, (len(x), -1))
    return ((x[:, None] - x[None]) ** 2).sum(axis=2)


def double_centred(matrix):
    return matrix - matrix.mean(axis=0) - matrix.mean(axis=1)[:, None] + matrix.mean()


def gram(x):
    squares = squared_distances(x)
    return double_centred(np.exp(-squares / np.median(squares[np.triu(squares, 1) > 0])))


def shared_information(x, y):
    bins = max(2, round(len(x) ** (1 / 3)))
    a, b = (((2 * stats.rankdata(v) - 1) * bins // (2 * len(v))).astype(int) for v in (x, y))
    return mutual_info_score(a, b) / stats.entropy(np.bincount(a * bins + b))


def tail(x, y):
    return _cosine(*((stats.rankdata(v) - 0.5 < -(-len(v) // 10)) * 1.0 for v in (x, y)))


def gerber(x, y):
    a, b = (np.sign(v) * (np.abs(v) >= np.std(v) / 2) for v in (x, y))
    return np.sum(a * b) / np.sum((a != 0) | (b != 0))


# Each measure's dependence, and its distance as a function of that.
MEASURES = {
    "angular": (pearson, lambda rho: np.sqrt((1 - rho) / 2)),
    "absolute_angular": (pearson, lambda rho: np.sqrt(1 - abs(rho))),
    "squared_angular": (pearson, lambda rho: np.sqrt(1 - rho**2)),
    "dcor": (lambda x, y: np.sqrt(dcor_squared(x, y)), lambda d: np.sqrt(1 - d**2)),
    "dcor_unbiased": (
        lambda x, y: dcor_squared(x, y, True),
        lambda r: np.sqrt(1 - np.maximum(r, 0)),
    ),
    "spearman": (lambda x, y: stats.spearmanr(x, y).statistic, lambda rho: np.sqrt((1 - rho) / 2)),
    "kendall": (lambda x, y: stats.kendalltau(x, y).statistic, lambda tau: np.sqrt((1 - tau) / 2)),
    "gerber": (gerber, lambda g: np.sqrt((1 - g) / 2)),
    "hsic": (lambda x, y: _cosine(gram(x), gram(y)), lambda hsic: np.sqrt(1 - hsic)),
    "mutual_information": (shared_information, lambda shared: 1 - shared),
    "tail": (tail, lambda share: np.sqrt(1 - share)),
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
    return (
        np.linalg.slogdet(b)[1] - np.linalg.slogdet(a)[1] + np.trace(np.linalg.solve(b, a)) - len(a)
    ) / 2
