"""Estimators that run skfolio's optimisers on portdep's measures and denoisers.

They need the ``skfolio`` extra. Gaps are NaN. By skfolio's convention, an asset that cannot be
estimated, or whose prices have stopped, has a row and a column of NaN, and so gets no weight.
"""

from typing import Any, Self

import pandas as pd
from skfolio.distance import BaseDistance
from skfolio.moments import BaseCovariance
from sklearn.utils.validation import validate_data

from portdep._core.arrays import Floats
from portdep.data.dataset import Dataset
from portdep.data.foreign import is_foreign, with_dates_as_index
from portdep.denoising.estimate import denoise_covariance
from portdep.denoising.methods import DEFAULT, Method
from portdep.dependence.matrix import codependence
from portdep.dependence.measures import MeasureLike
from portdep.forecasting.forecast import forecast, stopped


def _dataset(estimator: Any, returns: Any) -> Dataset:
    """An estimator has nowhere to show a note, so closing hours are not compared."""
    if is_foreign(returns):
        returns = with_dates_as_index(returns)
    values = validate_data(estimator, returns, ensure_all_finite="allow-nan")
    rows = returns.index if isinstance(returns, pd.DataFrame) else None
    table = pd.DataFrame(values, rows, getattr(estimator, "feature_names_in_", None))
    return Dataset.of(table, compare_hours=False)


def _by_position(matrix: pd.DataFrame, assets: pd.Index) -> Floats:
    """Skfolio matches by position, so an asset that was set aside keeps its place."""
    return matrix.reindex(index=assets, columns=assets).to_numpy(copy=True)


class Distance(BaseDistance):
    """A ``distance_estimator`` for any of portdep's measures.

    Parameters
    ----------
    measure : str or callable
        As in `codependence`: a key of `MEASURES`, "pearson", or a function of two arrays.

    Examples
    --------
    >>> import portdep
    >>> from skfolio.optimization import HierarchicalRiskParity
    >>> model = HierarchicalRiskParity(distance_estimator=Distance("dcor"))
    >>> model.fit(portdep.to_returns(portdep.sample_prices())).weights_.shape
    (20,)
    """

    def __init__(self, measure: MeasureLike = "dcor") -> None:
        self.measure = measure

    def fit(self, X: Any, y: Any = None, **fit_params: Any) -> Self:
        """Set ``codependence_`` and ``distance_``.

        Parameters
        ----------
        X : DataFrame or ndarray
            Returns, with NaN for gaps.
        y, **fit_params
            Ignored, as scikit-learn's interface allows.

        Returns
        -------
        Distance
            This estimator.
        """
        data = _dataset(self, X)
        result = codependence(data, self.measure)
        self.codependence_ = _by_position(result.dependence, data.assets)
        self.distance_ = _by_position(result.distance, data.assets)
        return self


class Covariance(BaseCovariance):
    """A ``covariance_estimator`` for portdep's forecast, or any of its denoisers.

    Parameters
    ----------
    method : str or callable
        "forecast" for the coming month's covariance, or a denoiser as in `denoise`.
    rng : int
        The seed of the methods that resample.
    """

    def __init__(self, method: Method = DEFAULT, rng: int = 0) -> None:
        super().__init__()
        self.method = method
        self.rng = rng

    def fit(self, X: Any, y: Any = None, **fit_params: Any) -> Self:
        """Set ``covariance_`` and ``location_``.

        Parameters
        ----------
        X : DataFrame or ndarray
            Returns, with NaN for gaps.
        y, **fit_params
            Ignored, as scikit-learn's interface allows.

        Returns
        -------
        Covariance
            This estimator.
        """
        data = _dataset(self, X)
        self.location_ = data.returns.mean().to_numpy()
        living = data.select(data.assets.difference(stopped(data).index, sort=False))
        if self.method == "forecast":
            covariance = forecast(living, rng=self.rng).covariance
        else:
            covariance = denoise_covariance(living, self.method, rng=self.rng)
        self._set_covariance(_by_position(covariance, data.assets))
        return self
