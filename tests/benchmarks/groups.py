"""How well find_groups recovers sectors and planted groups, and how often it finds groups in noise.

python tests/benchmarks/groups.py PRICE_FILE SECTOR_FILE [RUNS]

With --only it runs one part: recovery, sizes, race, alarms, awkward, funds or cuts. Sizes draws 50
stocks, 100 or all, on four years. The race sets skfolio, Riskfolio and Ward's linkage on such draws.
The funds are also drawn from the monthly returns of --show FILE, which must have the bond funds AGG
and TLT.

With --ablate it leaves out each step of the partition in turn, and prints docs/methods.md's table.
--show FILE then adds the groups of that file to those of the sample, to be judged by eye.
"""

import argparse
import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from sklearn.metrics import adjusted_rand_score

import portdep
from portdep._core.arrays import MIN_OVERLAP
from portdep._core.parallel import single_blas
from portdep.groups import evidence, gate, partition
from portdep.groups.steady import steadied

sys.path.append(str(Path(__file__).parents[1]))
import builders

PERIODS = [("2006", "2010"), ("2011", "2015"), ("2016", "2019"), ("2020", "2023")]
# The sizes of the groups, and the correlation between them.
PLANTED = [
    ([size] * n_groups, between)
    for n_groups, size in [(2, 10), (3, 4), (5, 12), (10, 6), (15, 5)]
    for between in (0.2, 0)
]
PLANTED += [
    ([10, 10], -0.3),
    ([20, 4], -0.3),
    ([20, 4], -0.5),
    ([30, 5], 0.2),
    ([40, 6, 6, 3], 0.2),
    ([2, 2], 0),
]
# What stands in for each step when it is left out. Without `_settled`, the rest are one group.
STAND_INS = {
    "_levelled": lambda partial, noise: partial,
    "_refined": lambda surplus, labels: labels,
    "_trimmed": lambda partial, labels: labels,
    "_distinct": lambda similarity, partial, labels, variances: labels,
    "_settled": lambda similarity, labels, apart, noise: np.unique(labels, return_inverse=True)[1],
}
DRAWS_PER_PERIOD = 25
RESAMPLES = 10
AWKWARD_SHAPES = [(60, 25), (500, 5), (250, 12), (750, 40)]  # Rows and assets.
FIRST_SEED = 5000  # No constant was chosen on the seeds from here on.
FUND_DRAWS = 100
FOUR_YEARS = 1008  # Rows.
FIRST_UNSEEN_YEAR = "2015"


def labels_of(returns, measure="angular"):
    return portdep.find_groups(returns, measure, n_resamples=RESAMPLES).labels


def sector_index(sectors, assets, labels):
    return adjusted_rand_score(sectors.reindex(assets).fillna("?"), labels)


def recovery(periods, sectors, runs):
    for measure in ("angular", "dcor"):
        scores = []
        for (start, end), returns in zip(PERIODS, periods, strict=True):
            labels = labels_of(returns, measure)
            scores.append(sector_index(sectors, labels.index, labels))
            found = f"{labels.max()} groups, adjusted Rand index {scores[-1]:.3f}"
            print(f"{measure}, {start} to {end}: {found}")
        print(f"{measure}, mean: {np.mean(scores):.3f}")
    for sizes, between in PLANTED:
        samples = [builders.planted(sizes, between=between, seed=i) for i in range(runs // 10)]
        exact = np.mean([adjusted_rand_score(truth, labels_of(x)) == 1 for x, truth in samples])
        print(f"Sizes {sizes}, correlation {between} between: exactly recovered in {exact:.0%}")


def rival_labels(returns, n_sectors):
    """Each rival's clusters, from the angular distance that both libraries use by default."""
    from riskfolio import DBHTs
    from skfolio.cluster import HierarchicalClustering

    distance = np.sqrt(np.clip((1 - returns.corr().to_numpy()) / 2, 0, 1))
    tree = hierarchy.linkage(squareform(distance, checks=False), "ward")
    return [
        HierarchicalClustering().fit(distance).labels_,
        DBHTs(distance, 1 - distance**2, leaf_order=False)[0].ravel(),
        hierarchy.fcluster(tree, n_sectors, "maxclust"),
    ]


def stock_draws(returns, size, runs):
    """Random stocks in random windows of four years, or all stocks in evenly spaced windows."""
    last_start = len(returns) - FOUR_YEARS
    if size is None:
        for start in np.unique(np.linspace(0, last_start, runs).astype(int)):
            yield returns.iloc[start : start + FOUR_YEARS].dropna(axis=1)
        return
    rng = np.random.default_rng([FIRST_SEED, size, len(returns)])
    for start in rng.integers(last_start + 1, size=runs):
        window = returns.iloc[start : start + FOUR_YEARS].dropna(axis=1)
        yield window.sample(size, axis=1, random_state=rng)


def race_scores(returns, sectors):
    rivals = rival_labels(returns, sectors[returns.columns].nunique())
    entries = [labels_of(returns)[returns.columns], *rivals]
    return [sector_index(sectors, returns.columns, labels) for labels in entries]


def unseen(returns):
    """The later years of every second stock by name. Nothing was tuned on these."""
    return returns.loc[FIRST_UNSEEN_YEAR:, sorted(returns.columns)[1::2]]


def race(returns, sectors, runs):
    print("| Stocks | portdep | skfolio | DBHT | Ward, told k | Error |")
    for size, n_draws in [(50, runs // 5), (100, runs // 5), (None, 2)]:
        draws = stock_draws(unseen(returns), size, n_draws)
        print_row(size or "All", [race_scores(draw, sectors) for draw in draws], ".3f")


def book_sizes(returns, sectors, runs):
    spans = {
        "Unseen": unseen(returns),
        f"From {FIRST_UNSEEN_YEAR}": returns[FIRST_UNSEEN_YEAR:],
        "The latest": returns.iloc[-FOUR_YEARS:],
        "Any": returns,
    }
    for title, span in spans.items():
        for size, n_draws in [(50, 2 * runs), (100, runs), (None, runs // 10)]:
            scores = pd.Series(
                sector_index(sectors, draw.columns, Measured(draw).labels())
                for draw in stock_draws(span, size, n_draws)
            )
            index = f"{scores.mean():.3f} ± {scores.sem():.3f}"
            print(f"{title}, {size or 'all'} stocks: sector index {index}", flush=True)


def false_alarms(runs):
    for tails in ["normal", "t", "garch", "shared t", "shared garch"]:
        for kind in (tails, f"{tails} market"):
            samples = (builders.ungrouped(kind, 500, (5, 12, 40)[i % 3], i) for i in range(runs))
            claimed = np.mean([labels_of(returns).max() > 1 for returns in samples])
            print(f"{kind}: groups claimed in {claimed:.1%} of {runs} runs")


def awkward_false_alarms(runs):
    for design in builders.AWKWARD:
        for market in (True, False):
            claimed = []
            for run in range(runs):
                shape = AWKWARD_SHAPES[run % len(AWKWARD_SHAPES)]
                returns, _ = builders.awkward(design, *shape, FIRST_SEED + run, market)
                claimed.append(labels_of(returns).max() > 1)
            kind = "one factor" if market else "no factor"
            print(f"{design}, {kind}: groups claimed in {np.mean(claimed):.1%}", flush=True)


def two_kinds_of_funds(rng):
    returns, truth = builders.planted([18, 7], 60, 0.45, 0.05, rng)
    return returns, np.array(["equity", "bond"])[truth]


def four_kinds_of_funds(rng):
    between = [
        [1, -0.1, 0.6, 0.3],
        [-0.1, 1, 0.25, -0.1],
        [0.6, 0.25, 1, 0.25],
        [0.3, -0.1, 0.25, 1],
    ]
    kinds = np.repeat(range(4), [10, 6, 5, 4])
    factors = rng.multivariate_normal(np.zeros(4), between, 60)
    loadings = rng.uniform(0.65, 0.92, 25)
    values = factors[:, kinds] * loadings + rng.normal(0, np.sqrt(1 - loadings**2), (60, 25))
    return builders.frame(values / 30), np.array(["equity", "bond", "credit", "commodity"])[kinds]


def funds_of_etfs(monthly, rng):
    """Each fund is a random mix of the ETFs of its kind, with noise of half its volatility."""
    pools = {"bond": ["AGG", "TLT"], "commodity": ["DBC", "GLD"]}
    pools["equity"] = monthly.columns.difference(pools["bond"] + pools["commodity"])
    window = monthly.iloc[rng.integers(len(monthly) - 60) :][:60]
    kinds = np.repeat(["equity", "bond", "commodity"], [14, 7, 4])
    mixes = [window[pools[kind]] @ rng.dirichlet(np.full(len(pools[kind]), 0.3)) for kind in kinds]
    values = np.transpose(mixes)
    return builders.frame(values + rng.normal(0, values.std(axis=0) / 2, values.shape)), kinds


def unequal_funds(etf_file):
    designs = {"Two kinds": two_kinds_of_funds, "Four kinds": four_kinds_of_funds}
    if etf_file:
        monthly = (1 + portdep.read_returns(etf_file)).resample("ME").prod() - 1
        designs["Mixes of ETFs"] = lambda rng: funds_of_etfs(monthly, rng)
    for title, design in designs.items():
        scores = []
        for run in range(FUND_DRAWS):
            rng = np.random.default_rng(FIRST_SEED + run)
            returns, kinds = design(rng)
            returns = returns.mask(np.arange(60)[:, None] < rng.integers(37, size=25))
            labels = labels_of(returns)
            kinds = pd.Series(kinds, returns.columns)[labels.index]
            mixed = set(labels[kinds == "equity"]) & set(labels[kinds == "bond"])
            scores.append([adjusted_rand_score(kinds, labels), bool(mixed), 25 - len(labels)])
        index, mixed, unplaced = np.mean(scores, axis=0)
        print(f"{title}: index {index:.2f}, equity with bonds {mixed:.0%}, unplaced {unplaced:.2f}")


def default_cuts(periods, sectors):
    matrices = [portdep.codependence(returns) for returns in periods]
    for linkage in portdep.LINKAGES:
        cuts = [portdep.cluster(matrix, linkage).labels for matrix in matrices]
        index = np.mean([sector_index(sectors, labels.index, labels) for labels in cuts])
        largest = [int(labels.value_counts().max()) for labels in cuts]
        counts = [int(labels.max()) for labels in cuts]
        print(f"{linkage}: sector index {index:.2f}, clusters {counts}, the largest {largest}")


class Measured:
    """What `partition` needs from complete rows, measured once. The test for groups is skipped."""

    def __init__(self, returns):
        measure = portdep.MEASURES["angular"]
        steady = steadied(np.asarray(returns))
        self.similarity = evidence.similarity_of(steady, measure, MIN_OVERLAP, None)
        shared_rows = evidence.rows_in_common(steady)
        sample_sizes = gate.effective_sample_sizes(steady, shared_rows)
        apart, pvalue = gate.first_factor_split(self.similarity, sample_sizes)
        self.apart = apart & (pvalue <= 0.05)
        self.bootstrap = evidence.Bootstrap.of(steady, self.similarity, measure, None)
        self.noise = self.bootstrap.noise(shared_rows, np.random.default_rng(0))

    def labels(self):
        return partition.partition(self.similarity, self.apart, self.noise)

    def confidence(self):
        """The confidence of the average asset's group."""
        rng = np.random.default_rng(1)
        draws = (self.bootstrap.draw(rng) for _ in range(RESAMPLES))
        replicas = [partition.partition(draw, self.apart, self.noise, True) for draw in draws]
        labels = self.labels()
        confidence, _ = evidence.confidence_and_strength(labels, np.array(replicas))
        return confidence[labels].mean()


def ablated(score):
    """The score with all the steps, and then without each one."""
    scores = [score()]
    for step, stand_in in STAND_INS.items():
        with patch.object(partition, step, stand_in):
            scores.append(score())
    return scores


def print_row(title, scores, style):
    """Each column's mean, and the largest standard error of a difference from the first column."""
    scores = np.array(scores, float)
    error = np.std(scores - scores[:, :1], axis=0, ddof=1).max() / np.sqrt(len(scores))
    cells = [format(value, style) for value in [*scores.mean(axis=0), error]]
    print(f"| {title} | {' | '.join(cells)} |", flush=True)


def stock_scores(returns, sectors):
    whole = Measured(returns)
    odd = Measured(returns.iloc[1::2])
    even = Measured(returns.iloc[::2])
    return {
        "sector index": ablated(lambda: sector_index(sectors, returns.columns, whole.labels())),
        "odd against even days": ablated(lambda: adjusted_rand_score(odd.labels(), even.labels())),
        "confidence": ablated(whole.confidence),
    }


def exactly_recovered(returns, truth):
    measured = Measured(returns)
    return ablated(lambda: adjusted_rand_score(truth, measured.labels()) == 1)


def weak_groups(sizes, seed):
    return builders.planted(sizes, 250, within=0.35, seed=seed)


def group_in_market(seed):
    returns = builders.ungrouped("t market", 750, 100, seed)
    truth = np.arange(100) < 5
    returns[:, truth] += 0.007 * np.random.default_rng([seed, 1]).standard_t(4, (750, 1))
    return returns, truth


def pair_among_unrelated(seed):
    return builders.planted([2] + [1] * 8, between=0, seed=seed)


def hedged_groups(seed):
    returns, truth = builders.planted([6, 6], between=0.3, seed=seed)
    return returns.assign(hedge=-returns.iloc[:, :6].mean(axis=1)), [*truth, 2]


def ablation(periods, sectors, runs):
    print("| | All steps | " + " | ".join(f"No `{step}`" for step in STAND_INS) + " | Error |")
    universes = {"All stocks": periods}
    for size in (100, 50):
        universes[f"{size} stocks"] = [
            returns.sample(size, axis=1, random_state=seed)
            for returns in periods
            for seed in range(DRAWS_PER_PERIOD)
        ]
    for title, tables in universes.items():
        scores = [stock_scores(returns, sectors) for returns in tables]
        for name in scores[0]:
            print_row(f"{title}: {name}", [score[name] for score in scores], ".3f")

    planted = [
        exactly_recovered(*builders.planted(sizes, between=between, seed=seed))
        for sizes, between in PLANTED
        for seed in range(runs // 10)
    ]
    print_row(f"The {len(PLANTED)} planted designs", planted, ".0%")
    designs = {
        "Five weak groups of 12": lambda seed: weak_groups([12] * 5, seed),
        "Three weak groups of 4": lambda seed: weak_groups([4] * 3, seed),
        "Two pairs, each at 0.35": lambda seed: builders.planted([2, 2], 750, 0.35, 0, seed),
        "A group of 5 in a market of 100": group_in_market,
        "A pair among 8 unrelated assets": pair_among_unrelated,
        "Two groups and a hedge": hedged_groups,
    }
    for title, design in designs.items():
        print_row(title, [exactly_recovered(*design(seed)) for seed in range(runs)], ".0%")


def show_groups(returns):
    returns = returns.dropna()
    partitions = ablated(Measured(returns).labels)
    for step, labels in zip(["nothing", *STAND_INS], partitions, strict=True):
        groups = sorted(" ".join(returns.columns[labels == group]) for group in set(labels))
        print(f"Without {step}: {' | '.join(groups)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("price_file")
    parser.add_argument("sector_file")
    parser.add_argument("runs", type=int, nargs="?", default=200)
    parser.add_argument("--ablate", action="store_true")
    parser.add_argument("--show", metavar="FILE")
    parser.add_argument(
        "--only", choices=["recovery", "sizes", "race", "alarms", "awkward", "funds", "cuts"]
    )
    options = parser.parse_args()
    returns = portdep.read_returns(options.price_file)
    sectors = portdep.read_sectors(options.sector_file)
    periods = [returns[start:end].dropna(axis=1) for start, end in PERIODS]
    if options.ablate:
        with single_blas:
            ablation(periods, sectors, options.runs)
        show_groups(portdep.to_returns(portdep.sample_prices()))
        if options.show:
            show_groups(portdep.read_returns(options.show))
    else:
        parts = {
            "recovery": lambda: recovery(periods, sectors, options.runs),
            "sizes": lambda: book_sizes(returns, sectors, options.runs),
            "race": lambda: race(returns, sectors, options.runs),
            "alarms": lambda: false_alarms(options.runs),
            "awkward": lambda: awkward_false_alarms(options.runs),
            "funds": lambda: unequal_funds(options.show),
            "cuts": lambda: default_cuts(periods, sectors),
        }
        for name, part in parts.items():
            if options.only in (None, name):
                part()


if __name__ == "__main__":
    main()
