"""The one covariance by which every book on some assets is measured."""

from collections.abc import Hashable
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import cho_solve, lstsq

from portdep._core.arrays import Floats, Ints, Seed, seed_of
from portdep._core.options import choose
from portdep._core.text import day
from portdep.data.dataset import Dataset, Returns
from portdep.data.given import GivenMatrix
from portdep.data.ragged import Coverage
from portdep.denoising.cost import require_affordable_fit
from portdep.denoising.distances import Definite
from portdep.denoising.estimate import RaggedSample, matrix_covariance
from portdep.denoising.methods import DENOISERS, Method, denoiser_of
from portdep.forecasting.cost import require_affordable_forecast
from portdep.forecasting.forecast import FEWEST_ROWS, forecast, stopped
from portdep.portfolio.benchmark import Benchmark, GivenBenchmark, with_benchmark
from portdep.portfolio.bets import effective_bets, hedged_share
from portdep.portfolio.book import Book
from portdep.portfolio.weights import Weights

FORECAST = "forecast"
SAMPLE = "sample"
RISK_METHODS = dict.fromkeys([FORECAST, *DENOISERS])

# Of a correlation matrix. With a smaller eigenvalue, some assets are copies or sums of others.
_LEAST_EIGENVALUE = 1e-10


def volatility_text(volatility: float, is_annual: bool, decimals: int) -> str:
    """A percentage, or a plain number where the units are unknown."""
    return f"{volatility:.{decimals}%}" if is_annual else f"{volatility:.{decimals + 2}g}"


def _slopes(among: Floats, with_targets: Floats) -> Floats:
    """Regression coefficients from covariances. Least squares is far slower, but allows copies."""
    definite = Definite.of(among, _LEAST_EIGENVALUE)
    if definite is not None:
        return np.asarray(cho_solve((definite.factor, True), with_targets))
    return np.asarray(lstsq(among, with_targets, lapack_driver="gelsy")[0])


def _with_regressed(covariance: Floats, shared: Ints, joint: Floats) -> Floats:
    """Add assets to a covariance by the regression that another one implies.

    `joint` is of the `shared` assets and then of the new ones.
    """
    n = len(shared)
    slopes = np.zeros((len(covariance), len(joint) - n))
    slopes[shared] = _slopes(joint[:n, :n], joint[:n, n:])
    residual = joint[n:, n:] - joint[n:, :n] @ slopes[shared]
    cross = covariance @ slopes
    return np.block([[covariance, cross], [cross.T, slopes.T @ cross + residual]])


@dataclass(frozen=True)
class Risk:
    """A book's figures under one covariance. The last two are NaN without a benchmark.

    Attributes
    ----------
    volatility, tracking_error : float
        Annualised, on the fund's capital.
    effective_bets : float
        From 1 to the number of holdings.
    hedged : float
        The share of Σ(wσ)², the variance of the same holdings if independent, that they cancel.
    """

    volatility: float
    effective_bets: float
    hedged: float
    tracking_error: float
    beta: float


@dataclass(frozen=True)
class RiskModel:
    """Covariances of all the assets, held or not, so that no figure depends on what else is held.

    Attributes
    ----------
    universe : Dataset
        The returns as they were given. A benchmark's own series is among `assets`, but not here.
    covariance, period_covariance : ndarray
        Of `assets`, per row: that of the method, and the sample's over the whole period.
    stopped : Series
        The last date of each asset whose prices have stopped.
    """

    universe: Dataset
    assets: pd.Index
    covariance: Floats
    period_covariance: Floats
    method: Method
    benchmark: Benchmark | None
    coverage: Coverage
    stopped: "pd.Series[Any]"
    set_aside: dict[Hashable, str]
    notes: list[str]

    @classmethod
    def of(
        cls,
        returns: "Returns | RaggedSample | RiskModel",
        benchmark: GivenBenchmark = None,
        method: Method = FORECAST,
        rng: Seed = 0,
        executor: Executor | None = None,
    ) -> "RiskModel":
        """Estimate both covariances. A RiskModel, which analyses can share, is given back."""
        if isinstance(returns, RiskModel):
            return returns
        if isinstance(method, str):
            choose(RISK_METHODS, method, "method")
        given = returns if isinstance(returns, GivenMatrix | RaggedSample) else Dataset.of(returns)
        universe = given.data if isinstance(given, RaggedSample) else given
        data, against = with_benchmark(universe, benchmark)
        model = cls._estimated(given, method, rng, executor)
        if data is not universe:
            model = model._joined(cls._estimated(data, method, rng, executor))
        return model.against(against)

    @staticmethod
    def require_affordable(data: Dataset, method: Method, executor: Executor | None) -> None:
        """Raise unless a model of these returns can be estimated here."""
        if method == FORECAST:
            require_affordable_forecast(*data.returns.shape, executor)
        else:
            require_affordable_fit(denoiser_of(method), *data.returns.shape)

    @classmethod
    def _estimated(
        cls, given: Dataset | RaggedSample, method: Method, rng: Seed, executor: Executor | None
    ) -> "RiskModel":
        if isinstance(given, GivenMatrix):
            return cls._of_matrix(given, method)
        data = given.data if isinstance(given, RaggedSample) else given
        cls.require_affordable(data, method, executor)
        ragged = RaggedSample.of(given)
        period = ragged.covariance(SAMPLE)
        set_aside = ragged.set_aside
        notes = [f"For the whole period: {ragged.coverage_note}"]
        if method == FORECAST and len(data.returns) < FEWEST_ROWS:
            method = SAMPLE
            notes.append(f"There is no forecast, which needs at least {FEWEST_ROWS} rows.")
        if method == FORECAST:
            coming = forecast(data, rng=rng, executor=executor)
            covariance = coming.covariance
            set_aside = set_aside | dict(coming.set_aside)
            notes = [coming.notes[0], *notes]
        else:
            covariance = period if method == SAMPLE else ragged.covariance(method, seed_of(rng))
        assets = ragged.assets[ragged.assets.isin(covariance.columns)]
        return cls(
            universe=data,
            assets=assets,
            covariance=covariance.loc[assets, assets].to_numpy(),
            period_covariance=period.loc[assets, assets].to_numpy(),
            method=method,
            benchmark=None,
            coverage=ragged.block.coverage,
            stopped=stopped(data),
            set_aside=set_aside,
            notes=notes,
        )

    @classmethod
    def _of_matrix(cls, given: GivenMatrix, method: Method) -> "RiskModel":
        """A forecast needs rows, so by default the matrix is taken as it is."""
        method = SAMPLE if method == FORECAST else method
        own = matrix_covariance(given, SAMPLE)
        covariance = own if method == SAMPLE else matrix_covariance(given, method)
        notes = [
            "A matrix has no rows, so there is no forecast, interval or test of the worst days."
        ]
        if given.annual_factor is None:
            notes.append(
                "Volatilities are in the matrix's own units, and are not annualised. To say what "
                "period it is for, set frequency='daily', 'monthly' or 'annual' (--frequency)."
            )
        return cls(
            universe=given,
            assets=own.columns,
            covariance=covariance.to_numpy(),
            period_covariance=own.to_numpy(),
            method=method,
            benchmark=None,
            coverage=given.complete.coverage,
            stopped=pd.Series(dtype="datetime64[ns]"),
            set_aside=given.complete.set_aside,
            notes=notes + given.complete.notes,
        )

    def against(self, benchmark: Benchmark | None) -> "RiskModel":
        """With a benchmark, of which the assets that can be measured stand in for the rest."""
        within = benchmark.within(self.assets, self.set_aside) if benchmark else None
        return replace(self, benchmark=within)

    def as_of(self, stop: int, benchmark: GivenBenchmark, seed: int) -> "RiskModel":
        """The model of the first `stop` rows. A forecast's `period_covariance` is not estimated."""
        returns = self.universe.returns
        if isinstance(benchmark, pd.Series | pd.DataFrame) and benchmark.index.equals(
            returns.index
        ):
            benchmark = benchmark.iloc[:stop]
        past = Dataset(returns.iloc[:stop], [])
        if not self.is_forecast:
            return RiskModel.of(past, benchmark, self.method, seed)

        def forecast_of(data: Dataset) -> "RiskModel":
            coming = forecast(data, rng=seed)
            covariance = coming.covariance.to_numpy()
            return replace(
                self,
                universe=data,
                assets=coming.covariance.columns,
                covariance=covariance,
                period_covariance=covariance,
                set_aside=dict(coming.set_aside),
            )

        data, against = with_benchmark(past, benchmark)
        model = forecast_of(past)
        if data is not past:
            model = model._joined(forecast_of(data))
        return model.against(against)

    def _joined(self, wider: "RiskModel") -> "RiskModel":
        """Add the benchmark's series that `wider` has, and change nothing among these assets."""
        added = wider.assets.difference(self.universe.assets)
        shared = self.assets[self.assets.isin(wider.assets)]
        lost = {name: why for name, why in wider.set_aside.items() if name not in self.assets}

        def extended(own: Floats, joint: Floats) -> Floats:
            joint = wider.among(shared.append(added), joint)
            return _with_regressed(own, self.assets.get_indexer(shared), joint)

        return replace(
            self,
            assets=self.assets.append(added),
            covariance=extended(self.covariance, wider.covariance),
            period_covariance=extended(self.period_covariance, wider.period_covariance),
            stopped=wider.stopped,
            set_aside=self.set_aside | lost,
        )

    @property
    def is_forecast(self) -> bool:
        """Whether `covariance` is for the coming month."""
        return self.method == FORECAST

    @property
    def has_rows(self) -> bool:
        """Whether it comes from returns, and not from a given matrix."""
        return not isinstance(self.universe, GivenMatrix)

    @property
    def annual_factor(self) -> float | None:
        """What annualises a variance. None for a matrix whose period was not stated."""
        if isinstance(self.universe, GivenMatrix):
            return self.universe.annual_factor
        return self.universe.per_year

    @property
    def horizon(self) -> str:
        """What `covariance` is for, as it is said in a sentence."""
        if self.is_forecast:
            return f"for the month after {day(self.universe.returns.index[-1])}"
        if not self.has_rows:
            matrix = "by the given matrix" if self.method == SAMPLE else "by the denoised matrix"
            return matrix if self.annual_factor else f"{matrix} (in its own units, not annualised)"
        return f"over the whole period{self.coverage.early_end}"

    def book(self, weights: Weights, nav: float | None = None) -> Book:
        """The weights, matched to the assets that have a covariance."""
        return Book.of(self.universe, weights, nav, self.set_aside)

    def vector(self, weights: "pd.Series[float]") -> Floats:
        """Weights by name as an array over all the assets."""
        return weights.reindex(self.assets, fill_value=0.0).to_numpy()

    def among(self, assets: pd.Index, covariance: Floats | None = None) -> Floats:
        """The covariance of some assets, in their order."""
        places = self.assets.get_indexer(assets)
        return (self.covariance if covariance is None else covariance)[np.ix_(places, places)]

    def annualised(self, variance: Floats | float) -> Floats:
        """The volatility a year of a variance per row. Unknown units are left as they are."""
        return np.asarray(np.sqrt(np.maximum(variance, 0) * (self.annual_factor or 1)))

    def risk(self, book: Book, covariance: Floats | None = None) -> Risk:
        """A book's figures, by default under the method's covariance."""
        covariance = self.covariance if covariance is None else covariance
        weights = book.weights.to_numpy()
        held = self.among(book.weights.index, covariance)
        tracking_error = beta = np.nan
        if self.benchmark is not None:
            whole = self.vector(book.weights)
            benchmark = self.vector(self.benchmark.weights)
            active = whole - benchmark
            tracking_error = float(self.annualised(active @ covariance @ active))
            beta = float(whole @ covariance @ benchmark / (benchmark @ covariance @ benchmark))
        return Risk(
            volatility=float(self.annualised(weights @ held @ weights)),
            effective_bets=effective_bets(held, weights),
            hedged=hedged_share(held, weights),
            tracking_error=tracking_error,
            beta=beta,
        )
