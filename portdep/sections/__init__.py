"""Results as words, figures and tables, for the report and the dashboard alike.

Each function takes a `Study` and gives a `Section`. Printing that shows its words and tables.
"""

from portdep.sections.blocks import Section
from portdep.sections.changing import what_if
from portdep.sections.data import about_data, coverage
from portdep.sections.news import recent_changes
from portdep.sections.noise import before_and_after, denoiser_plane, denoisers, spectrum
from portdep.sections.pairs import leads, pair, pair_tests
from portdep.sections.risk import (
    active_risk,
    allocations,
    bets,
    exposures,
    holdings,
    replay,
    representatives,
    track_record,
    trades,
    worst_days,
)
from portdep.sections.structure import (
    closest,
    comparison,
    group_matrix,
    groups,
    network,
    nonlinear,
    planar,
    tree_map,
)
from portdep.sections.time import changes, what_changed, window_map
from portdep.sections.today import at_a_glance, limits, not_covered, regime_now, risk_picture

__all__ = [
    "Section",
    "about_data",
    "active_risk",
    "allocations",
    "at_a_glance",
    "before_and_after",
    "bets",
    "changes",
    "closest",
    "comparison",
    "coverage",
    "denoiser_plane",
    "denoisers",
    "exposures",
    "group_matrix",
    "groups",
    "holdings",
    "leads",
    "limits",
    "network",
    "nonlinear",
    "not_covered",
    "pair",
    "pair_tests",
    "planar",
    "recent_changes",
    "regime_now",
    "replay",
    "representatives",
    "risk_picture",
    "spectrum",
    "track_record",
    "trades",
    "tree_map",
    "what_changed",
    "what_if",
    "window_map",
    "worst_days",
]
