"""Plotly figures of results, shared by notebooks, the report and the dashboard.

Show one with ``figure.show(config=CONFIG)``, which removes plotly's button that uploads the data.
"""

from portdep.figures.denoising import stability_plane
from portdep.figures.maps import tree_map
from portdep.figures.style import CONFIG

__all__ = ["CONFIG", "stability_plane", "tree_map"]
