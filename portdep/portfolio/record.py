"""The forecast's record on a user's own book."""

from concurrent.futures import Executor
from dataclasses import replace

from portdep._core.arrays import Seed
from portdep._core.errors import InputError
from portdep.data.dataset import Returns
from portdep.data.matrices import NEEDS_ROWS
from portdep.forecasting.forecast import FEWEST_ROWS
from portdep.forecasting.record import TrackRecord, walked_forward
from portdep.portfolio.book import partly_covered
from portdep.portfolio.model import RiskModel
from portdep.portfolio.weights import Weights


def track_record(
    returns: Returns | RiskModel,
    weights: Weights = None,
    *,
    nav: float | None = None,
    rng: Seed = 0,
    executor: Executor | None = None,
) -> TrackRecord:
    """Set past forecasts of a book's volatility against what followed, and give next month's range.

    Parameters
    ----------
    returns, weights, nav, rng
        As for `diversification`.
    executor : concurrent.futures.Executor, optional
        Runs the forecast and the past months.

    Returns
    -------
    TrackRecord

    Examples
    --------
    >>> import portdep
    >>> record = track_record(portdep.to_returns(portdep.sample_prices()))
    >>> 0.85 < record.held < 0.95
    True
    """
    model = RiskModel.of(returns, rng=rng, executor=executor)
    if not model.has_rows:
        raise InputError(NEEDS_ROWS)
    if not model.is_forecast:
        raise InputError(f"A track record needs the forecast, and so {FEWEST_ROWS} rows or more.")
    book = model.book(weights, nav)
    if model.risk(book, model.period_covariance).hedged == 1:
        raise InputError("The holdings hedge each other exactly, so there is nothing to forecast.")
    volatility = model.risk(book).volatility
    record = walked_forward(book.holdings, book.weights.to_numpy(), volatility, executor)
    notes = [*record.notes, *book.notes]
    caveat = partly_covered(book.left_out)
    return replace(record, caveat=caveat, set_aside=book.set_aside, notes=notes)
