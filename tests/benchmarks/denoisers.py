"""The denoisers' accuracy and speed beside their peers, and what the shortcuts at scale cost.

python tests/benchmarks/denoisers.py STOCK_FILE [OTHER_FILE ...] [--only PART] [--methods NAME ...]

risk     minimum-variance portfolios walked forward, on draws of the stocks and on each other file
late     the same with a fifth of the stocks listed late
square   QIS on about as many rows as assets
samples  `stability` on samples of the stocks, against all of them
walk     the quick forecast that `allocation` walks with, against the full one
speed    against the bahc package and skfolio

The default was tuned on draws of the stocks from seed 0. These draws come from seed 2.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from bahc import BAHC
from skfolio.moments import DenoiseCovariance
from sklearn.covariance import ledoit_wolf
from threadpoolctl import threadpool_limits
from timing import seconds

import portdep

SEED = 2
FIT = 252
HOLD = 126
DRAWS = {50: 3, 100: 2, 200: 1, 400: 1}
FEWEST_ASSETS = 15


def ours(method):
    return lambda rows: portdep.denoise_covariance(rows, method).to_numpy()


METHODS = {
    "blend": ours("blend"),
    "ledoit_wolf": lambda rows: ledoit_wolf(rows)[0],
    "skfolio": lambda rows: DenoiseCovariance().fit(rows).covariance_,
    # The tests show that the rest equal their published formulas or the bahc package.
    "qis": ours("qis"),
    "ledoit_wolf_constant": ours("ledoit_wolf_constant"),
    "bahc": ours("bahc"),
    "bahc_3": ours(portdep.bahc(3, 20)),
}


def held_variance(covariance, after):
    weights = np.linalg.solve(covariance, np.ones(len(covariance)))
    return np.var(after @ weights / weights.sum(), ddof=1) * 252


def folds(returns, size, n_draws, rng, fit=FIT):
    """Each draw starts on another day, and picks its assets anew for each fold."""
    for draw in range(n_draws):
        for start in range(draw * HOLD // n_draws + 7, len(returns) - fit - HOLD, HOLD):
            rows = returns.iloc[start : start + fit + HOLD].dropna(axis=1).to_numpy()
            rows = rows[:, rows[:fit].std(axis=0) > 0]
            if rows.shape[1] >= FEWEST_ASSETS:
                rows = rows[:, rng.permutation(rows.shape[1])[:size]]
                yield rows[:fit], rows[fit:]


def risk(stocks, others, methods):
    rng = np.random.default_rng(SEED)
    cases = {size: folds(stocks, size, n_draws, rng) for size, n_draws in DRAWS.items()}
    cases |= {name: folds(returns, None, 2, rng) for name, returns in others.items()}
    columns = {}
    for case, pairs in cases.items():
        variances = [
            {name: held_variance(METHODS[name](before), after) for name in methods}
            for before, after in pairs
        ]
        columns[case] = 100 * pd.DataFrame(variances).mean() ** 0.5
    table = pd.DataFrame(columns)
    print("Volatility, % a year", table.round(3).to_string(), sep="\n")
    ratios = table.iloc[0] / table
    ratios = ratios[list(others)].assign(stocks=ratios[list(DRAWS)].mean(axis=1))
    print(f"{methods[0]} over each", ratios.round(3).to_string(), sep="\n")


def late(stocks, *_):
    rng = np.random.default_rng(SEED)
    figures = []
    for before, after in folds(stocks, 200, 1, rng, fit=756):
        ragged = before.copy()
        for asset, n_rows in enumerate(rng.integers(60, 700, 40)):
            ragged[:-n_rows, asset] = np.nan
        covariance = METHODS["blend"](ragged)
        volatility = np.sqrt(covariance.diagonal())
        errors = covariance / np.outer(volatility, volatility) - np.corrcoef(after.T)
        figures.append((held_variance(covariance, after), np.mean(errors[:40, 40:] ** 2)))
    volatility, error = np.mean(figures, axis=0) ** 0.5
    print(f"40 of 200 listed late: volatility {volatility:.2%}, correlations off by {error:.4f}")


def square(stocks, *_):
    rng = np.random.default_rng(SEED)
    complete = stocks.dropna(axis=1).to_numpy()
    for n_rows in (80, 100, 101, 102, 120):
        distances = []
        for _ in range(20):
            truth = np.corrcoef(complete[:, rng.permutation(complete.shape[1])[:100]].T)
            rows = rng.multivariate_normal(np.zeros(100), truth, n_rows, method="cholesky")
            distances.append(portdep.kl_distance(truth, portdep.denoise(rows, "qis")))
        mean = np.mean(distances)
        print(f"QIS, 100 assets, {n_rows} rows: KL {mean:.1f}, at most {max(distances):.1f}")


def samples(stocks, *_):
    whole = portdep.stability(stocks, max_assets=None)
    print(f"All assets: {whole.best}, tied with {whole.ties}")
    for seed in range(3, 8):
        part = portdep.stability(stocks, max_assets=200, rng=seed)
        agreement = part.table["held_out_loss"].corr(whole.table["held_out_loss"], "spearman")
        print(f"200 of them: {part.best}, tied with {part.ties}, rank correlation {agreement:.2f}")


def walk(stocks, others, _):
    from portdep.portfolio.minimum_variance import long_only_minimum_variance
    from portdep.portfolio.quick_forecast import quick_covariance

    rng = np.random.default_rng(SEED)
    for name, returns in ({"stocks": stocks} | others).items():
        variances = []
        for before, after in folds(returns, 150, 1, rng, fit=1260):
            pair = (quick_covariance(before, 252), portdep.forecast(before).covariance.to_numpy())
            variances.append([np.var(after @ long_only_minimum_variance(one)) for one in pair])
        quick, full = np.mean(variances, axis=0) ** 0.5
        print(f"{name}: the quick forecast's volatility is {quick / full:.3f} of the full one's")


def speed(stocks, *_):
    rows = stocks.dropna(axis=1).to_numpy()[-FIT:, :200]
    peers = {
        "bahc": lambda: BAHC(rows.T, K=1, Nboot=100, method="no-neg").filter_matrix(),
        "clip": lambda: DenoiseCovariance().fit(rows),
    }
    for method, peer in peers.items():
        ratio = seconds(peer) / seconds(lambda method=method: portdep.denoise(rows, method))
        print(f"{method} at 200 assets: {ratio:.1f}× its peer")


def main():
    parts = {part.__name__: part for part in (risk, late, square, samples, walk, speed)}
    parser = argparse.ArgumentParser()
    parser.add_argument("stocks")
    parser.add_argument("others", nargs="*")
    parser.add_argument("--only", choices=parts, default="risk")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    options = parser.parse_args()
    stocks = portdep.read_returns(options.stocks)
    others = {Path(path).name.split("_")[0]: portdep.read_returns(path) for path in options.others}
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        parts[options.only](stocks, others, options.methods)


if __name__ == "__main__":
    main()
