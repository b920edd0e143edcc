"""Plotly figures of results, shared by notebooks, the report and the dashboard.

Show one with ``figure.show(config=CONFIG)``, which removes plotly's button that uploads the data.
`zoom_script` adds to what a zoom shows, in a page of your own.
"""

from portdep.figures.denoising import eigenvalues, stability_plane
from portdep.figures.maps import group_matrix, matrices, tree_map
from portdep.figures.network import network
from portdep.figures.portfolio import risk_shares, track_record
from portdep.figures.regimes import kl_through_time
from portdep.figures.risk import risk_before_and_after, risk_picture
from portdep.figures.series import correlogram, coverage, lag_plots, rolling, scatter
from portdep.figures.style import CONFIG, zoom_script

__all__ = [
    "CONFIG",
    "correlogram",
    "coverage",
    "eigenvalues",
    "group_matrix",
    "kl_through_time",
    "lag_plots",
    "matrices",
    "network",
    "risk_before_and_after",
    "risk_picture",
    "risk_shares",
    "rolling",
    "scatter",
    "stability_plane",
    "track_record",
    "tree_map",
    "zoom_script",
]
