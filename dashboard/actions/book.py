"""Try other weights. The book as it was given stays as it is."""

import re
from collections.abc import Callable
from dataclasses import replace

import pandas as pd

from portdep import InputError
from portdep._core.options import choose
from portdep.data.capital import MOST_AS_FRACTIONS, MOST_NET
from portdep.io.saving import to_csv
from portdep.sections.glossary import ALLOCATION_TITLES
from portdep.study.inputs import Upload

from ..desk import Notice
from ..work import Edit, Work
from ..workspace import Workspace, editable_weights
from .asking import Request

# No weight reaches thousands of percent, so a comma can only be a decimal mark.
_PERCENT = re.compile(r"(?P<number>[-+]?(\d+[.,]?\d*|[.,]\d+))\s*%?")


def parse_percent(text: str) -> float:
    """A typed weight as a fraction. A blank is zero."""
    typed = _PERCENT.fullmatch(text.strip().replace("\N{MINUS SIGN}", "-") or "0")
    if typed is None:
        raise InputError(
            f"“{text[:40]}” is not a weight, so nothing was changed. Type a percentage, such as "
            "2.5 or -1."
        )
    return float(typed["number"].replace(",", ".")) / 100


def current_weights(page: Workspace, work: Work) -> "pd.Series[float]":
    """The weights that the page shows, even if all have been set to zero."""
    if work.trial == {}:
        return 0 * editable_weights(page.study_of(work))
    return editable_weights(page.trial_of(work))


def weights_file(weights: "pd.Series[float]") -> str:
    """A holdings file of a book. It is in percent if fractions so large would be read as that."""
    held = weights[weights != 0].rename_axis("ticker")
    if abs(held.sum()) >= MOST_NET or held.abs().sum() >= MOST_AS_FRACTIONS:
        return to_csv((100 * held).to_frame("weight (%)"))
    return to_csv(held.to_frame("weight"))


def _try(
    request: Request, label: str, change: Callable[["pd.Series[float]"], "pd.Series[float]"]
) -> None:
    def edited(work: Work) -> Work:
        weights = change(current_weights(request.page, work))
        if weights.abs().sum() > MOST_AS_FRACTIONS:
            raise InputError(
                f"That would make the book more than {MOST_AS_FRACTIONS} times its capital, so "
                "nothing was changed. Weights are percent of capital."
            )
        held = {str(name): float(weight) for name, weight in weights.items() if weight}
        return replace(work, edits=(*work.edits, Edit(label, held, work.spec.nav)))

    _ = request.now().unedited.history  # Any reading is done before the store is locked.
    request.save(edited)


def set_weight(request: Request) -> Notice:
    """One weight, as it was typed."""
    asset = request.text("asset")
    weight = parse_percent(request.text("weight"))

    def change(weights: "pd.Series[float]") -> "pd.Series[float]":
        weights = weights.copy()
        weights[asset] = weight
        return weights

    _try(request, f"{asset} at {100 * weight:g}%", change)
    return Notice()


def clear_weights(request: Request) -> Notice:
    """Nothing held, to type a book into."""
    _try(request, "all weights at zero", lambda weights: 0 * weights)
    return Notice()


def try_trade(request: Request) -> Notice:
    """One row of the tables of trades."""
    page = request.now()
    trades = page.study.add_or_drop(rank_by=page.text("rank") or None)
    asset = choose(
        {str(name): name for name in trades.weights.index}, request.text("asset"), "asset"
    )
    suggestion = trades.suggestion(request.text("trade"), asset)
    _try(request, trades.action(suggestion), lambda _: suggestion.weights)
    return Notice()


def try_allocation(request: Request) -> Notice:
    """Another allocation of the holdings. Cash, and holdings with no prices, stay as they are."""
    allocations = request.now().study.allocation().weights.rename(index=str)
    name = request.text("allocation")
    chosen = choose({str(key): weights for key, weights in allocations.items()}, name, "allocation")
    _try(request, f"the allocation “{ALLOCATION_TITLES[name]}”", chosen.combine_first)
    return Notice()


def undo(request: Request) -> Notice:
    """Take back the last edit."""
    if not request.now().work.edits:
        raise InputError("There is nothing to undo.")
    request.save(lambda work: replace(work, edits=work.edits[:-1]))
    return Notice()


def start_again(request: Request) -> Notice:
    """Go back to the book as it was given."""
    request.save(Work.starting_again)
    return Notice()


def keep_weights(request: Request) -> Notice:
    """Make the trial the book, where there was no holdings file."""
    page = request.now()
    if page.work.spec.weights is not None or not page.work.trial:
        raise InputError("There is no trial that could become the book.")
    file = Upload.of("weights.csv", weights_file(editable_weights(page.study)).encode())
    request.save(lambda work: replace(work.choosing(weights=file), edits=()))
    return Notice("These weights are now the book.")
