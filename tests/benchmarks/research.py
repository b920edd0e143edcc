"""Race the planar graph and the rolling matrices, and bootstrap 100 stocks over 748 days.

python tests/benchmarks/research.py [STOCK_FILE]
"""

import sys

import numpy as np
import pandas as pd
from fast_tmfg import TMFG
from timing import one_factor, seconds

import portdep

FILTERS = ["sample", "clip", "zero", "single_linkage", "average_linkage", "ledoit_wolf", "blend"]


def report(label, ours, theirs):
    own = seconds(ours, repeats=3)
    peer = seconds(theirs, repeats=1 if own > 0.01 else 5)
    print(f"{label}: {1000 * own:.1f} ms against {1000 * peer:.1f} ms, {peer / own:.1f}× as fast")


def race_planar(n_assets):
    matrix = portdep.codependence(one_factor(1000, n_assets), "squared_angular")
    weights = matrix.dependence**2
    report(
        f"planar_graph and fast-tmfg, {n_assets} assets",
        lambda: portdep.planar_graph(matrix),
        lambda: TMFG().fit_transform(weights, "unweighted_sparse_W_matrix"),
    )


def race_rolling(n_rows, n_assets, gaps=0.0):
    table = pd.DataFrame(one_factor(n_rows, n_assets, gaps), pd.bdate_range("2000", periods=n_rows))
    report(
        f"rolling_codependence and pandas, {n_rows} × {n_assets}, {gaps:.0%} gaps",
        lambda: portdep.rolling_codependence(table, window=252),
        lambda: table.rolling(252, min_periods=20).corr(),
    )


def bootstrap_stocks(path):
    """The latest 748 days, and a seeded draw of 100 of the stocks that have them all."""
    complete = portdep.read_returns(path).tail(748).dropna(axis=1).sort_index(axis=1)
    stocks = np.random.default_rng(0).choice(complete.columns, 100, replace=False)
    result = portdep.stability(complete[stocks], FILTERS, replicas="whole_sample")
    print(result.summary, result.coverage, result.expected, sep="\n")
    print(f"The ideal information lost is {result.ideal_information_lost:.2f}.")
    print(result.table.filter(regex="instability|information").round(2).to_string())
    print(portdep.stability(complete[stocks], FILTERS).summary)


if __name__ == "__main__":
    for size in (10, 100, 500, 2000):
        race_planar(size)
    for shape in [(2520, 2), (2520, 5), (2520, 20), (1000, 100), (1000, 100, 0.05)]:
        race_rolling(*shape)
    if sys.argv[1:]:
        bootstrap_stocks(sys.argv[1])
