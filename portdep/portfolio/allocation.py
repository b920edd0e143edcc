"""Simple allocations side by side. For anything deeper, `portdep.skfolio` hands over."""

from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from portdep._core.arrays import Floats, Ints, Seed, seed_of
from portdep._core.budget import require_affordable
from portdep._core.errors import InputError
from portdep._core.options import choose
from portdep._core.parallel import CORES, spread
from portdep._core.results import Result
from portdep._core.text import count, day
from portdep._stats.walking import Fold, fold_lengths, realised_risk, turnover, walk_forward
from portdep.clustering import leaves
from portdep.clustering.tree import LINKAGES
from portdep.data.dataset import Dataset, Returns
from portdep.data.ragged import full_block
from portdep.denoising.cost import fit_seconds
from portdep.denoising.methods import Method, denoiser_of
from portdep.denoising.sample import Sample
from portdep.dependence.matrix import codependence
from portdep.dependence.measures import MeasureLike, measure_of
from portdep.dependence.tiles import dense
from portdep.forecasting.forecast import FEWEST_ROWS, forecast
from portdep.portfolio.bets import effective_bets
from portdep.portfolio.hrp import recursive_bisection
from portdep.portfolio.minimum_variance import long_only_minimum_variance
from portdep.portfolio.model import FORECAST, RiskModel
from portdep.portfolio.quick_forecast import quick_covariance
from portdep.portfolio.weights import Weights

ALLOCATION_TITLES = {
    "current": "Current",
    "equal": "Equal weights",
    "inverse_volatility": "Inverse volatility",
    "minimum_variance": "Minimum variance",
    "hrp": "Hierarchical risk parity",
}

# Holdings times folds. Beyond this only the latest folds are walked, since each costs a forecast.
_MOST_FORECAST_CELLS = 5000
_FEWEST_FOLDS = 10
_MOST_FOR_FULL_FORECAST = 30  # Holdings. With more, each fold gets the quick stand-in.
# The cost of a fold, by which a walk that could not finish is refused.
_SECONDS_PER_PAIR = 5e-7
_BYTES_PER_PAIR = 80


def _in_words(name: object) -> str:
    return f"{ALLOCATION_TITLES[str(name)].lower().removesuffix(' weights')} weights"


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Allocation(Result):
    """Allocations of the same holdings.

    Attributes
    ----------
    weights : DataFrame
        A column per allocation, for today. Each invests what the book holds long.
    table : DataFrame
        A row per allocation: its ``effective_bets`` and ``largest_weight``, and from walking
        forward, its ``realised_risk`` and ``turnover``, with standard errors. A given matrix
        cannot be walked forward, and has each one's ``volatility`` by that matrix instead.
    window, hold : int
        The rows in each fit, and for which it is held. Both are 0 for a matrix.
    """

    weights: pd.DataFrame
    table: pd.DataFrame
    window: int
    hold: int

    @property
    def summary(self) -> str:
        """Which allocation was calmest out of sample."""
        if "realised_risk" not in self.table:
            bets = self.table["effective_bets"]
            return (
                f"By the matrix, {_in_words(bets.idxmax())} have the most independent bets: "
                f"{bets.max():.1f}. Only returns could show which would have been calmest."
            )
        risk = self.table["realised_risk"]
        calmest = risk.idxmin()
        baseline = risk.index[0]
        finding = (
            f"Tried on the past, {_in_words(calmest)} had the lowest volatility: "
            f"{risk.min():.1%} a year"
        )
        if calmest != baseline:
            finding += f", against {risk[baseline]:.1%} for {_in_words(baseline)}"
        return finding + "."

    def to_frame(self) -> pd.DataFrame:
        """The table."""
        return self.table


def _leaf_order(distance: Floats, linkage: str) -> Ints:
    """A pair whose distance is unknown is as far apart as any."""
    distance = np.where(np.isnan(distance), np.nanmax(distance), distance)
    condensed = squareform(distance, checks=False)
    merges = hierarchy.linkage(condensed, linkage)  # type: ignore[arg-type]
    return leaves.Spans.of(leaves.arranged(merges, distance)).order


def _allocations(covariance: Floats, distance: Floats, linkage: str) -> dict[str, Floats]:
    # An asset that did not move is given the typical variance, or it would get everything.
    variances = covariance.diagonal()
    moved = variances > 0
    typical = np.median(variances[moved]) if moved.any() else 1
    covariance = covariance + np.diag(np.where(moved, 0, typical))
    unscaled = {
        "equal": np.ones(len(covariance)),
        "inverse_volatility": covariance.diagonal() ** -0.5,
        "minimum_variance": long_only_minimum_variance(covariance),
        "hrp": recursive_bisection(covariance, _leaf_order(distance, linkage)),
    }
    return {name: weights / weights.sum() for name, weights in unscaled.items()}


def _forecast_covariance(past: pd.DataFrame, seed: int) -> Floats:
    data = Dataset(past, [])
    if past.shape[1] > _MOST_FOR_FULL_FORECAST:
        return quick_covariance(past.to_numpy(), data.per_year)
    known = forecast(data, rng=seed).covariance
    return known.reindex(index=past.columns, columns=past.columns).fillna(0).to_numpy()


def _require_affordable_walk(
    method: Method, n_folds: int, window: int, n_holdings: int, executor: Executor | None
) -> None:
    seconds = _SECONDS_PER_PAIR * n_holdings**2
    if method != FORECAST:
        seconds += fit_seconds(denoiser_of(method), window, n_holdings)
    peak_bytes = min(CORES, n_folds) * _BYTES_PER_PAIR * n_holdings**2
    work = f"Trying allocations of {count(n_holdings, 'holding')} on {count(n_folds, 'window')}"
    require_affordable(work, n_folds * seconds, peak_bytes, executor)


def _fold_allocations(
    block: pd.DataFrame,
    rows: slice,
    window: int,
    method: Method,
    measure: MeasureLike,
    linkage: str,
    seed: int,
) -> dict[str, Floats]:
    """The allocations from some complete rows. The forecast sees all of them, the rest a window."""
    past = block.iloc[rows]
    sample = Sample(past.iloc[-window:], seed)
    record = measure_of(measure)
    distance = np.sqrt(record.squared_distance(dense(record.statistic(), sample.values.T)))
    if method != FORECAST:
        covariance = denoiser_of(method).covariance(sample)
    elif len(past) < FEWEST_ROWS or np.count_nonzero(sample.volatility) < 2:
        covariance = np.diag(sample.volatility**2)
    else:
        covariance = _forecast_covariance(past, seed)
    return _allocations(covariance, distance, linkage)


def _out_of_sample(
    values: Floats, folds: list[Fold], path: list[Floats], per_year: float
) -> dict[str, float]:
    """How one allocation did. `path` has its weights in each fold."""
    variances = [
        float(np.var(values[fold.test] @ weights, ddof=1))
        for fold, weights in zip(folds, path, strict=True)
    ]
    figures = {}
    figures["realised_risk"], figures["realised_risk_se"] = realised_risk(variances, per_year)
    figures["turnover"], figures["turnover_se"] = turnover(path)
    return figures


def _concentration(covariance: Floats, weights: Floats) -> dict[str, float]:
    n_bets = effective_bets(covariance, weights)
    return {"effective_bets": n_bets, "largest_weight": np.abs(weights).max()}


def allocation(
    returns: Returns | RiskModel,
    weights: Weights = None,
    *,
    measure: MeasureLike = "angular",
    linkage: str = "average",
    method: Method = FORECAST,
    nav: float | None = None,
    window: int | None = None,
    hold: int | None = None,
    rng: Seed = 0,
    executor: Executor | None = None,
) -> Allocation:
    """Compare allocations of the same holdings, today and walking forward.

    They are the current, equal, inverse-volatility, long-only minimum-variance and hierarchical
    risk parity weights. The current ones were not known in the past, so their row has hindsight.

    Parameters
    ----------
    returns : DataFrame, ndarray, Dataset or GivenMatrix
        The holdings, and any other assets of their universe.
    weights : Series, mapping, holdings table or sequence, optional
        The current weights, as in `diversification`. Without them every asset is a holding, and
        there is no ``current`` allocation.
    measure, linkage
        As in `codependence` and `cluster`. They choose the tree of hierarchical risk parity.
    method : str or callable
        The covariance, as in `diversification`.
    nav : float, optional
        As in `diversification`.
    window, hold : int, optional
        Rows in each fit, and rows for which it is held. The defaults are those of `stability`.
        The forecast sees all earlier rows, unless `window` is given.
    rng : int or Generator
        The seed of the denoiser.
    executor : concurrent.futures.Executor, optional
        Runs the windows.

    Returns
    -------
    Allocation

    Examples
    --------
    >>> import portdep
    >>> allocation(portdep.to_returns(portdep.sample_prices())).table["realised_risk"].idxmin()
    'minimum_variance'
    """
    choose(LINKAGES, linkage, "linkage")
    seed = seed_of(rng)
    model = RiskModel.of(returns, None, method, rng)
    book = model.book(weights, nav)
    assets = book.weights.index
    if len(assets) < 2:
        raise InputError("At least two holdings with prices are needed to allocate among.")
    invested = float(book.weights.clip(lower=0).sum()) or book.gross

    def with_current(fitted: dict[str, Floats], among: pd.Index) -> dict[str, Floats]:
        current = {"current": book.weights[among].to_numpy()} if book.is_given else {}
        return current | {name: invested * shares for name, shares in fitted.items()}

    distance = codependence(book.holdings, measure, executor).distance
    distance = distance.reindex(index=assets, columns=assets)
    covariance = model.among(assets)
    today = with_current(_allocations(covariance, distance.to_numpy(), linkage), assets)
    in_order = model.universe.assets[model.universe.assets.isin(assets)]
    weights_today = pd.DataFrame(today, assets).loc[in_order].rename_axis("asset")
    names = pd.Index(list(today), name="allocation")
    if not model.has_rows and window is None and hold is None:
        figures = [
            {"volatility": float(model.annualised(held @ covariance @ held))}
            | _concentration(covariance, held)
            for held in today.values()
        ]
        return Allocation(
            weights=weights_today,
            table=pd.DataFrame(figures, names),
            window=0,
            hold=0,
            set_aside=book.set_aside,
            notes=[*model.notes, *book.notes],
        )

    block = full_block(book.holdings).returns
    sees_all = model.is_forecast and window is None
    window, hold = fold_lengths(block.shape, book.universe.per_year, window, hold)
    folds = walk_forward(len(block), window, hold)[:-1]  # The last has no rows to be held for.
    if model.is_forecast:
        folds = folds[-max(_MOST_FORECAST_CELLS // block.shape[1], _FEWEST_FOLDS) :]
    _require_affordable_walk(model.method, len(folds), window, block.shape[1], executor)
    pasts = [slice(fold.fit.stop) if sees_all else fold.fit for fold in folds]
    tasks = [(block, past, window, model.method, measure, linkage, seed) for past in pasts]
    fits = list(spread(_fold_allocations, tasks, "Walking forward", executor))

    # Holdings with short histories are not walked. The others invest as much as the whole book.
    walked_share = float(book.weights[block.columns].abs().sum() / book.weights.abs().sum())
    rows = []
    for name, held in today.items():
        path = [with_current(fit, block.columns)[name] for fit in fits]
        if name == "current":
            path = [one / walked_share for one in path]
        walked = _out_of_sample(block.to_numpy(), folds, path, book.universe.per_year)
        rows.append(walked | _concentration(covariance, held))

    fitted_on = "the rows before" if sees_all else count(window, "row")
    notes = [
        f"From {day(block.index[folds[0].test.start])}, each is fitted on {fitted_on} and held for "
        f"the next {count(hold, 'row')}, without costs."
    ]
    if model.is_forecast and block.shape[1] > _MOST_FOR_FULL_FORECAST:
        notes.append(
            f"With over {_MOST_FOR_FULL_FORECAST} holdings, the past is tried with a quicker "
            "version of the forecast. Today's weights use the full one."
        )
    if walked_share < 1:
        notes.append(
            f"The walk forward uses the holdings with full histories, {walked_share:.0%} of the "
            "book, to stand for all of it."
        )
    return Allocation(
        weights=weights_today,
        table=pd.DataFrame(rows, names),
        window=window,
        hold=hold,
        set_aside=book.set_aside,
        notes=[*notes, *model.notes, *book.notes],
    )
