"""A book before beside after."""

from typing import Any

import pandas as pd

from portdep.figures.risk import risk_before_and_after
from portdep.sections.blocks import Chart, Section, Table
from portdep.sections.glossary import TERMS, Term
from portdep.study.study import Study

_ROUNDING = 1e-9  # Of a weight.
_FIGURE_FORMS = {
    "volatility": ".2%",
    "tracking_error": ".2%",
    "effective_bets": ".2f",
    "beta": ".2f",
    "net": ".1%",
    "gross": ".1%",
}
_WEIGHT_TERMS = [
    Term("before", "Before", ".2%", "Share of the capital today."),
    Term("after", "After", ".2%", "Share of the capital after the change."),
    Term("change", "Change", "+.2%", "What to buy or, if negative, to sell, of the capital."),
]


def _figures(frame: pd.DataFrame) -> Table:
    frame = frame.T.rename_axis(index="figure", columns=None)
    titles = {name: TERMS[name].heading for name in _FIGURE_FORMS}
    terms = [
        Term("figure", "Figure", titles=titles),
        Term("before", "Before", meaning="The book as it is."),
        Term("after", "After", meaning="With the new weights, under the same covariance."),
        Term("change", "Change", "+", "After less before."),
    ]
    frame["change"] = frame["after"] - frame["before"]
    return Table("Before and after", frame, half=True, own_terms=terms, row_forms=_FIGURE_FORMS)


def _changed_weights(before: "pd.Series[float]", after: "pd.Series[float]") -> Table:
    frame = pd.concat({"before": before, "after": after}, axis=1, sort=False).fillna(0)
    frame["change"] = frame["after"] - frame["before"]
    frame = frame[frame["change"].abs() > _ROUNDING].rename_axis("asset")
    frame = frame.sort_values("change", key=abs, ascending=False, kind="stable")
    return Table("Changed weights", frame, half=True, own_terms=_WEIGHT_TERMS)


def what_if(study: Study, weights: Any) -> Section:
    """The figures, the weights and the risk by group, as they are and with other `weights`."""
    result = study.what_if(weights)
    caption = "Each part's contribution to the book's volatility. They add up to the whole."
    return Section.of(
        result,
        _figures(result.to_frame()),
        _changed_weights(result.before.by_asset["weight"], result.after.by_asset["weight"]),
        Chart(risk_before_and_after(result), caption),
    )
