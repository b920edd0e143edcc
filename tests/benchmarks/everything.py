"""Time every feature through the library, the command and the dashboard, small and large.

python tests/benchmarks/everything.py [--only PART ...] [--match TEXT] [--save FILE]

Every cell is measured, on the clock, with all cores open to both sides. A dash marks what would
take minutes and is not run. Both sides of a race get the same data: with late listings, or with no
gaps where the quickest peer cannot take them.
"""

import argparse
import tempfile
import time
import traceback
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pandas as pd
import peers
from bahc import BAHC
from interfaces import (
    Tables,
    command,
    dashboard,
    empty_cache,
    machine,
    new_page,
    python,
    short,
    view_times,
)
from riskfolio.src.DBHT import PMFG_T2s
from scipy.sparse.csgraph import minimum_spanning_tree
from skfolio.cluster import HierarchicalClustering
from skfolio.moments import DenoiseCovariance, GerberCovariance
from skfolio.optimization import HierarchicalRiskParity
from sklearn.covariance import ledoit_wolf
from statsmodels.stats.diagnostic import acorr_ljungbox
from statsmodels.tsa import stattools

import portdep

PARTS = ["library", "command", "dashboard"]
NOT_RUN = "–"


class Case:
    """A simulated market, a book of half its assets, and their files. None of this is timed."""

    def __init__(self, n_assets, n_days, folder):
        self.shape = n_assets, n_days
        self.title = f"{n_assets:,} × {n_days:,}"
        self.market = portdep.simulate_market(n_assets, n_days)
        self.returns = self.market.returns
        self.complete = portdep.simulate_market(n_assets, n_days, late_share=0).returns
        self.pair = peers.two(self.complete)
        held = self.returns.columns[::2].rename("ticker")
        self.book = pd.Series(
            np.random.default_rng(0).dirichlet([5] * len(held)), held, name="weight"
        )
        self.even = pd.Series(1 / len(held), held)
        self.factors = list(self.returns.columns[1:6:2])
        self.matrix = portdep.codependence(self.returns)
        self.correlation = self.complete.corr()

        self.folder = Path(tempfile.mkdtemp(dir=folder))
        self.prices = self.folder / "prices.csv"
        self.holdings = self.folder / "book.csv"
        self.market.prices.round(4).to_csv(self.prices)
        self.book.to_csv(self.holdings)
        self.correlation.to_csv(self.folder / "matrix.csv")
        study = 'version = 1\nprices = "prices.csv"\nweights = "book.csv"\n[limits]\nmax_volatility = 0.9\n'
        (self.folder / "study.toml").write_text(study)

    @cached_property
    def few(self):
        """As many days of a few assets, which compile the same kernels."""
        return Case(10, self.shape[1], self.folder)


@dataclass(frozen=True)
class Race:
    """Two functions of a Case. `small_only` names the sides that are not run on the large one."""

    ours: Callable
    peer_name: str = ""
    peer: Callable | None = None
    small_only: tuple[str, ...] = ()
    other_peer: Callable | None = None  # The quicker of the two counts.

    @property
    def peers(self):
        return [peer for peer in (self.peer, self.other_peer) if peer]


def with_gaps(ours, peer_name="", peer=None, small_only=()):
    """A race between two functions of the returns."""
    theirs = peer and (lambda case: peer(case.returns))
    return Race(lambda case: ours(case.returns), peer_name, theirs, small_only)


def no_gaps(ours, peer_name, peer, small_only=()):
    return Race(
        lambda case: ours(case.complete), peer_name, lambda case: peer(case.complete), small_only
    )


def against_dcor(ours, job, small_only=()):
    def by(method):
        return lambda case: job(case.complete, covariances=method)

    name = "dcor, best O(T log T) method"
    return Race(ours, name, by(peers.by_trees), small_only, by(peers.by_merging))


def of_book(analysis):
    return Race(lambda case: analysis(case.returns, case.book))


def measure(name):
    return partial(portdep.codependence, measure=name)


def denoiser(name):
    return partial(portdep.denoise, method=name)


def same_sign(x, y):
    return np.mean(np.sign(x) * np.sign(y))


def hrp(table):
    tree = portdep.cluster(portdep.codependence(table), n_clusters=1)
    return portdep.hrp_weights(table.cov(), tree)


PEER = ("peer",)
BOTH = ("ours", "peer")
RACES = {
    "read_prices": Race(lambda case: portdep.read_prices(case.prices), "pandas with pyarrow", lambda case: peers.read_table(case.prices)),
    "read_holdings": Race(lambda case: portdep.read_holdings(case.holdings), "pandas with pyarrow", lambda case: peers.read_table(case.holdings)),
    "read_matrix": Race(lambda case: portdep.read_matrix(case.folder / "matrix.csv"), "pandas with pyarrow", lambda case: peers.read_table(case.folder / "matrix.csv")),
    "to_returns": Race(lambda case: portdep.to_returns(case.market.prices), "pandas, with no checks", lambda case: case.market.prices.pct_change()),
    "from_matrix": Race(lambda case: portdep.from_matrix(case.correlation, n_obs=case.shape[1])),
    "remove_market": with_gaps(portdep.remove_market),
    "angular": with_gaps(portdep.codependence, "NumPy, masked products", peers.pearson_with_gaps),
    "angular, no gaps": no_gaps(portdep.codependence, "NumPy", peers.pearson),
    "spearman": with_gaps(measure("spearman"), "pandas", lambda table: table.corr("spearman")),
    "spearman, no gaps": no_gaps(measure("spearman"), "SciPy and NumPy", peers.spearman),
    "kendall": with_gaps(measure("kendall"), "pandas with SciPy", lambda table: table.corr("kendall"), PEER),
    "dcor": with_gaps(measure("dcor")),
    "dcor, no gaps": against_dcor(lambda case: portdep.codependence(case.complete, "dcor"), peers.distance_correlation, PEER),
    "hsic, no gaps": no_gaps(measure("hsic"), "NumPy", peers.hsic, PEER),
    "mutual_information, no gaps": no_gaps(measure("mutual_information"), "NumPy, same bins", peers.mutual_information),
    "tail, no gaps": no_gaps(measure("tail"), "NumPy", peers.tail),
    "gerber": with_gaps(measure("gerber")),
    "gerber, no gaps": no_gaps(measure("gerber"), "skfolio", lambda table: GerberCovariance(nearest=False).fit(table)),
    "a function of your own": with_gaps(measure(same_sign), "pandas", lambda table: table.corr(same_sign)),
    "rolling_codependence, monthly, no gaps": no_gaps(partial(portdep.rolling_codependence, window=126, step=21), "NumPy", partial(peers.rolling, window=126, step=21)),
    "cluster": Race(lambda case: portdep.cluster(case.matrix), "skfolio", lambda case: HierarchicalClustering().fit(case.matrix.distance)),
    "spanning_tree": Race(lambda case: portdep.spanning_tree(case.matrix), "SciPy, edges only", lambda case: minimum_spanning_tree(case.matrix.distance.to_numpy())),
    "planar_graph": Race(lambda case: portdep.planar_graph(case.matrix), "Riskfolio, edges only", lambda case: PMFG_T2s(2 - case.matrix.distance.to_numpy(), nargout=3)),
    "find_groups": with_gaps(portdep.find_groups),
    "spectrum": with_gaps(portdep.spectrum),
    "denoise": with_gaps(portdep.denoise),
    "denoise, clip, no gaps": no_gaps(denoiser("clip"), "skfolio", lambda table: DenoiseCovariance(nearest=False).fit(table)),
    "denoise, ledoit_wolf, no gaps": no_gaps(denoiser("ledoit_wolf"), "scikit-learn", lambda table: ledoit_wolf(table / table.std())),
    "denoise, bahc, no gaps": no_gaps(denoiser("bahc"), "bahc", lambda table: BAHC(table.to_numpy().T, method="no-neg").filter_matrix()),
    "detone": Race(lambda case: portdep.detone(case.correlation), "NumPy", lambda case: peers.detone(case.correlation)),
    "stability": with_gaps(portdep.stability),
    "through_time (regimes)": with_gaps(portdep.through_time),
    "forecast": with_gaps(portdep.forecast),
    "track_record": of_book(portdep.track_record),
    "diversification": of_book(portdep.diversification),
    "exposures": Race(lambda case: portdep.exposures(case.returns, case.book, factors=case.factors)),
    "replay": of_book(portdep.replay),
    "what_if": Race(lambda case: portdep.what_if(case.returns, case.book, case.even)),
    "add_or_drop (trades)": of_book(portdep.add_or_drop),
    "allocation": of_book(portdep.allocation),
    "hrp_weights, no gaps": no_gaps(hrp, "skfolio", lambda table: HierarchicalRiskParity().fit(table)),
    "representatives": with_gaps(partial(portdep.representatives, k=5)),
    "check": Race(lambda case: portdep.check(case.folder / "study.toml", record=False)),
    "nonlinear_pairs": with_gaps(portdep.nonlinear_pairs),
    "pairwise_tests": with_gaps(portdep.pairwise_tests, small_only=BOTH),
    "lead_lag": with_gaps(portdep.lead_lag, "NumPy, not whitened", peers.lead_lag),
    "examine_pair": Race(lambda case: portdep.examine_pair(case.returns, *case.returns.columns[:2])),
    "independence_test, one pair": against_dcor(lambda case: portdep.independence_test(*case.pair), partial(peers.dcor_test, n_resamples=999)),
    "independence_test, hsic, 99 shifts": Race(lambda case: portdep.independence_test(*case.pair, "hsic", 99), "NumPy", lambda case: peers.hsic_test(case.complete, 99)),
    "mutual_independence_test, 5 series": Race(lambda case: portdep.mutual_independence_test(case.complete.iloc[:, :5])),
    "ccf, one pair": Race(lambda case: portdep.ccf(*case.pair, 20), "statsmodels, classical band", lambda case: peers.ccf(case.complete, 20)),
    "acf, one series": Race(lambda case: portdep.acf(case.pair[0], 20), "statsmodels, classical band", lambda case: stattools.acf(case.pair[0], nlags=20, alpha=0.05)),
    "whiteness_test, one series": Race(lambda case: portdep.whiteness_test(case.pair[0]), "statsmodels, Ljung-Box only", lambda case: acorr_ljungbox(case.pair[0], [10])),
    "stationarity_test, one series": Race(lambda case: portdep.stationarity_test(case.pair[0]), "statsmodels", lambda case: (stattools.adfuller(case.pair[0]), stattools.kpss(case.pair[0]))),
}  # fmt: skip

BOOK = "prices.csv --weights book.csv"
COMMANDS = [
    "returns prices.csv",
    "matrix prices.csv",
    "matrix prices.csv --measure dcor",
    "matrix prices.csv --measure gerber",
    "graph prices.csv --planar",
    "rolling prices.csv --window 126 --step 252",
    "cluster prices.csv",
    "spectrum prices.csv",
    "denoise prices.csv --detone 1",
    "denoise matrix.csv --n-obs 1000",
    "stability prices.csv",
    "changes prices.csv",
    f"forecast {BOOK}",
    f"diversify {BOOK}",
    f"diversify {BOOK} --show trades",
    f"diversify {BOOK} --what-if book.csv",
    f"exposures {BOOK} --factors FACTORS",
    f"stress {BOOK}",
    "pair prices.csv",
    "lags prices.csv",
    "check study.toml --no-record",
    f"report {BOOK}",
]


def timed(function, case):
    """The best of up to seven calls, within about a third of a second."""
    times = []
    while len(times) < 7 and sum(times) < 0.3:
        with empty_cache():
            start = time.perf_counter()
            function(case)
            times.append(time.perf_counter() - start)
    return min(times)


def or_failed(cells, n_cells, *arguments):
    """One fault should not cost the rest of a long run."""
    try:
        return cells(*arguments)
    except Exception:
        traceback.print_exc()
        return ["failed"] * n_cells


def race_cells(race, case, left_out):
    if "ours" in left_out:
        return [NOT_RUN, "", ""]
    with empty_cache():
        race.ours(case.few)
    ours = timed(race.ours, case)
    if race.peer is None:
        return [short(ours), "", ""]
    if "peer" in left_out:
        return [short(ours), NOT_RUN, ""]
    theirs = min(timed(peer, case) for peer in race.peers)
    ratio = theirs / ours
    return [short(ours), short(theirs), f"{ratio:.2g}×" if ratio < 9.95 else f"{ratio:,.0f}×"]


def library(tables, small, large, match):
    caption = "The library, by assets × days. A ratio above 1× means that portdep is faster."
    tables.start(
        caption, "Feature", "Peer", small.title, "Peer", "Ratio", large.title, "Peer", "Ratio"
    )
    for name, race in RACES.items():
        if match not in name:
            continue
        for peer in race.peers:
            or_failed(peer, 0, small.few)  # A peer may compile too.
        cells = or_failed(race_cells, 3, race, small, ())
        cells += or_failed(race_cells, 3, race, large, race.small_only)
        tables.row(name, race.peer_name, *cells)


def command_cells(line, case):
    words = line.replace("FACTORS", ",".join(case.factors)).split()
    with empty_cache():
        return [short(command(*words, folder=case.folder).clock)]


def commands(tables, cases, match):
    helping = min(command("--help").clock for _ in range(3))
    importing = min(python("-c", "import pandas").clock for _ in range(3))
    caption = (
        "Each command once, with no saved results. "
        f"`portdep --help` takes {short(helping)}, and `import pandas` {short(importing)}."
    )
    tables.start(caption, "Command", *(case.title for case in cases))
    for line in COMMANDS:
        if match in line:
            tables.row(f"`{line}`", *(or_failed(command_cells, 1, line, case)[0] for case in cases))


def views(tables, cases):
    from portdep_dashboard.views import VIEWS

    caption = "The dashboard: a browser's time to fill each view, visited in this order."
    tables.start(caption, "Assets × days", *(view.title for view in VIEWS))
    for case in cases:
        with new_page() as page, dashboard(case.prices, case.holdings) as url:
            tables.row(case.title, *(took for _, took in view_times(page, url)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--match", default="", help="Only features and commands with this text.")
    parser.add_argument("--small", type=int, nargs=2, default=[30, 1000], help="Assets and days.")
    parser.add_argument("--large", type=int, nargs=2, default=[500, 2500])
    parser.add_argument("--save", type=Path)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    tables = Tables(options.save)
    tables.line(f"{machine()}. Simulated returns, with a tenth of the assets listed late.")
    with tempfile.TemporaryDirectory() as folder:
        cases = [Case(*shape, folder) for shape in (options.small, options.large)]
        if "library" in options.only:
            library(tables, *cases, options.match)
        if "command" in options.only:
            commands(tables, cases, options.match)
        if "dashboard" in options.only:
            views(tables, cases)


if __name__ == "__main__":
    main()
