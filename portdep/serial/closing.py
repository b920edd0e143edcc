"""Markets that close at different hours look less correlated than they are. Weekly returns mostly cure that."""

import pandas as pd

from portdep.errors import InputError
from portdep.prices.checks import name_order
from portdep.prices.frequency import row_name
from portdep.prices.history import History
from portdep.prices.notes import notes_of, with_notes
from portdep.prices.window import When, between
from portdep.serial.leads import lead_lag

_LEAD_FROM = 0.15  # Stocks of one market stay well below this. New York leads Frankfurt by about 0.3.
_SHARE_OF_PAIRS = 0.02
_FEWEST_DAYS = 130
_MOST_ASSETS = 120


def closing_note(returns: pd.DataFrame) -> str | None:
    """Why daily returns understate these assets' links, if the lagged correlations show that they do."""
    if row_name(returns.index) != "day" or len(returns) < _FEWEST_DAYS:
        return None
    some = returns.iloc[:, name_order(returns.columns)[:: returns.shape[1] // (_MOST_ASSETS + 1) + 1]]
    try:
        result = lead_lag(some, 1, level=0.01)
    except InputError:  # The analysis itself will say what is wrong with the data.
        return None
    leads = result.pairs[result.pairs["correlation"].abs() >= _LEAD_FROM]
    if leads.empty or len(leads) < _SHARE_OF_PAIRS * result.n_assets * (result.n_assets - 1) / 2:
        return None
    first = leads.iloc[0]
    return (
        f"Using weekly returns, because these markets seem to close at different hours: {first['leader']} leads "
        f"{first['follower']} by a day (correlation {first['correlation']:.2f}). To override, choose daily."
    )


def comparable_returns(
    history: History, frequency: str | None = None, start: When = None, end: When = None, clean: bool = True
) -> pd.DataFrame:
    """The returns between two dates. With no frequency chosen, they are weekly if closing hours differ."""
    returns = between(history.to_returns("simple", frequency, clean), start, end)
    if frequency is not None or (note := closing_note(returns)) is None:
        return returns
    weekly = between(history.to_returns("simple", "weekly", clean), start, end)
    return with_notes(weekly, [*notes_of(weekly), note])
