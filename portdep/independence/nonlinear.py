"""The pairs that depend on each other more than correlation and shared volatility explain."""

from concurrent.futures import Executor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from portdep._core.arrays import Bools, Floats, Ints, Seed
from portdep._core.budget import require_affordable
from portdep._core.errors import InputError
from portdep._core.options import probability, whole_number
from portdep._core.parallel import checkpoint, single_blas
from portdep._core.results import Result
from portdep._core.text import count, p_text
from portdep._stats.gaps import GapPatterns
from portdep._stats.moments import correlation_of, standardise
from portdep._stats.pvalues import qvalues
from portdep.data.checks import name_order
from portdep.data.dataset import Dataset, Returns
from portdep.data.series import without_walks
from portdep.dependence.dcor import DistanceCorrelation
from portdep.dependence.tiles import dense
from portdep.independence.curves import fit_curve
from portdep.independence.screen import all_margins
from portdep.independence.volatility import size_link

SHAPE = "non-linear shape"
VOLATILITY = "shared volatility"
FEWEST_ROWS = 12  # A year of months.

_MOST_TESTED = 10**7
_VOLATILITY_PAIRS = 100  # They all share their dates, so more would add little but time.
_SCREEN_ERRORS = 3  # Standard errors taken off a promise, or short overlaps would fill the list.

# The screen's cost on one core: for each ordered pair and row, for each ordered pair, and for each
# underlying, pattern of gaps and row. The last is reached only when gaps are scattered.
_SECONDS_PER_PAIR_ROW = 3e-10
_SECONDS_PER_PAIR = 3e-7
_SECONDS_PER_PATTERN_ROW = 2e-9
_BYTES_PER_PAIR = 40
_BYTES_PER_CELL = 50


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class NonlinearPairs(Result):
    """Dependence beyond the linear.

    Attributes
    ----------
    pairs : DataFrame
        The pairs with a curved link, by ``excess``: the correlation between the curve and what a
        straight line leaves. ``payoff`` is the one of the two that is a function of the other, and
        ``curve`` is "convex", "concave" or "S-shaped". A payoff is listed once, with the asset that
        it follows most clearly. ``explanation`` is "non-linear shape".
    n_pairs : int
        All the pairs that were screened, and that ``qvalue`` accounts for.
    size_correlation, volatility_pvalue : float
        The evidence for `shared_volatility`: the mean rank correlation between the size of one
        asset's move and that of another's residual, and its p-value. Payoffs are left out. They are
        NaN if no pair is left to measure.
    volatility_lasts : bool
        Whether that evidence is from nearby rows, as spells of volatility give, or from the same
        row, as shared fat tails give. The clearer of the two is reported.
    """

    pairs: pd.DataFrame
    n_pairs: int
    level: float
    size_correlation: float
    volatility_pvalue: float
    volatility_lasts: bool

    @property
    def shared_volatility(self) -> bool:
        """Whether the assets, taken together, have their wild days at the same time."""
        return self.volatility_pvalue <= self.level

    @property
    def summary(self) -> str:
        """The curved pairs, and whether volatility is shared."""
        screened = count(self.n_pairs, "pair")
        curves = f"In none of {screened} is there evidence of a curved, option-like link."
        if len(self.pairs):
            first = self.pairs.iloc[0]
            underlying = first["other"] if first["payoff"] == first["asset"] else first["asset"]
            curves = (
                f"In {len(self.pairs):,} of {screened} there is a curved, option-like link. In the "
                f"strongest, {first['payoff']} is {first['curve']} in {underlying}."
            )
        if not self.shared_volatility:
            return curves
        when = "on nearby dates" if self.volatility_lasts else "on the same date"
        return (
            f"{curves} The assets share volatility: they have their wild days together (the sizes "
            f"of their moves {when} correlate at {self.size_correlation:.2f}, "
            f"{p_text(self.volatility_pvalue)})."
        )

    def to_frame(self) -> pd.DataFrame:
        """The pairs."""
        return self.pairs


class _Found(NamedTuple):
    """A curved pair. The two assets are column numbers."""

    underlying: int
    payoff: int
    curve: str
    correlation: float
    dcor: float
    excess: float
    pvalue: float


def _require_affordable(gaps: GapPatterns, executor: Executor | None) -> None:
    n_rows, n_patterns = gaps.present.shape
    n_assets = len(gaps.of_asset)
    seconds = n_assets**2 * (_SECONDS_PER_PAIR + _SECONDS_PER_PAIR_ROW * n_rows)
    seconds += _SECONDS_PER_PATTERN_ROW * n_assets * n_patterns * n_rows
    peak_bytes = _BYTES_PER_PAIR * n_assets**2 + _BYTES_PER_CELL * n_assets * n_rows
    work = f"Screening the pairs of {count(n_assets, 'asset')} for curves"
    require_affordable(work, seconds, peak_bytes, executor)


def _overlapping(n_obs: Ints) -> Bools:
    """Which ordered pairs have enough rows in common."""
    enough = n_obs >= FEWEST_ROWS
    np.fill_diagonal(enough, False)
    if not enough.any():
        raise InputError(
            f"No two assets have the {FEWEST_ROWS} rows in common that this test needs."
        )
    return np.asarray(enough)


def _candidates(margins: Floats, n_obs: Ints, overlapping: Bools) -> Ints:
    """Each underlying and payoff that could be curved, the likeliest first."""
    possible = overlapping & (margins > 0)
    promises = margins[possible] - _SCREEN_ERRORS / np.sqrt(n_obs[possible])
    return np.argwhere(possible)[np.argsort(-promises, kind="stable")]


def _curved(values: Floats, candidates: Ints, most: int, first_threshold: float) -> list[_Found]:
    """Test the candidates in turn, with the rising threshold of Benjamini and Hochberg.

    A call on one stock is curved in every stock that moves with it. Those echoes would bury a
    weaker payoff, so a payoff that has been found is not tested again.
    """
    found: dict[int, _Found] = {}
    n_tested = 0
    for underlying, payoff in candidates:
        if underlying in found or payoff in found:
            continue
        checkpoint("Testing pairs", n_tested, min(most, len(candidates)))
        both = values[:, [underlying, payoff]]
        series = np.ascontiguousarray(both[~np.isnan(both).any(axis=1)].T)
        curve = fit_curve(*series)
        if curve.pvalue <= first_threshold * (len(found) + 1):
            squared_dcor = dense(DistanceCorrelation(unbiased=True), series)[0, 1]
            found[payoff] = _Found(
                underlying=underlying,
                payoff=payoff,
                curve=curve.form,
                correlation=correlation_of(standardise(series.T)[0])[0, 1],
                dcor=np.sqrt(max(squared_dcor, 0)),
                excess=curve.excess,
                pvalue=curve.pvalue,
            )
        n_tested += 1
        if n_tested == most:
            break
    return list(found.values())


def _as_table(found: list[_Found], assets: pd.Index, n_tests: int) -> pd.DataFrame:
    """The pairs by name, the strongest first."""
    table = pd.DataFrame(found, columns=list(_Found._fields))
    numbers = table[["underlying", "payoff"]].to_numpy(int)
    figures = table[["correlation", "dcor", "excess", "pvalue"]].astype(float)
    figures.insert(0, "asset", assets[numbers.min(axis=1)])
    figures.insert(1, "other", assets[numbers.max(axis=1)])
    pairs = figures.assign(
        qvalue=qvalues(figures["pvalue"].to_numpy(), n_tests),
        explanation=SHAPE,
        payoff=assets[numbers[:, 1]],
        curve=table["curve"],
    )
    return pairs.sort_values("excess", ascending=False, ignore_index=True, kind="stable")


def _plain_pairs(overlapping: Bools, payoffs: list[int], rng: Seed) -> Ints:
    """A sample of the pairs that hold no payoff, whose size follows its underlying's anyway."""
    pairs = np.argwhere(np.triu(overlapping))
    pairs = pairs[~np.isin(pairs, payoffs).any(axis=1)]
    n_drawn = min(len(pairs), _VOLATILITY_PAIRS)
    return pairs[np.random.default_rng(rng).choice(len(pairs), n_drawn, replace=False)]


def nonlinear_pairs(
    returns: Returns,
    *,
    most: int = 200,
    level: float = 0.05,
    rng: Seed = 0,
    executor: Executor | None = None,
) -> NonlinearPairs:
    """Find the pairs in which one return is a curved function of the other, as an option's is.

    Nearly all stocks have their wild days together. That is tested once, for the assets as a
    whole, and is never a reason to list a pair.

    Parameters
    ----------
    returns : DataFrame, ndarray or Dataset
        A row per date and a column per asset, with NaN for gaps. An asset that drifts like a
        random walk, as a cash return does, is set aside.
    most : int
        All pairs are screened, and at most this many of the likeliest are tested.
    level : float
        The false-discovery rate, over all the pairs that were screened, and the level of the test
        for shared volatility.
    rng : int, Generator or None
        The seed of the sample of pairs on which shared volatility is measured.
    executor : concurrent.futures.Executor, optional
        Runs the screen. The default is a thread per core.

    Returns
    -------
    NonlinearPairs

    Examples
    --------
    >>> import portdep
    >>> result = nonlinear_pairs(portdep.simulate_market(20, 1000).returns)
    >>> result.pairs[["asset", "other", "payoff", "curve"]].to_numpy().tolist()
    [['SIM01', 'SIM20', 'SIM20', 'convex']]
    >>> result.shared_volatility
    True
    """
    data = Dataset.of(returns)
    most = whole_number(most, "most", 1, _MOST_TESTED)
    probability(level, "level")
    table, set_aside = without_walks(data.returns, FEWEST_ROWS)
    table = table.iloc[:, name_order(table.columns)]
    values = np.asfortranarray(table.to_numpy())
    gaps = GapPatterns.of(~np.isnan(values))
    _require_affordable(gaps, executor)
    n_obs = gaps.overlaps()
    overlapping = _overlapping(n_obs)
    n_tests = int(overlapping.sum())  # Either asset of a pair may be the payoff.

    candidates = _candidates(all_margins(values, gaps, executor), n_obs, overlapping)
    with single_blas:
        found = _curved(values, candidates, most, level / n_tests)
    link = size_link(values, _plain_pairs(overlapping, [pair.payoff for pair in found], rng))
    notes = []
    if len(found) == most:
        notes.append(f"Every pair tested is curved. There may be more: raise most from {most:,}.")
    return NonlinearPairs(
        pairs=_as_table(found, table.columns, n_tests),
        n_pairs=n_tests // 2,
        level=level,
        size_correlation=link.correlation,
        volatility_pvalue=link.pvalue,
        volatility_lasts=link.lasts,
        set_aside=set_aside,
        notes=[*notes, *data.notes],
    )
