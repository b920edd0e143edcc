"""A file per view. Each opens with the line that says what the data is."""

from . import context, data, denoising, leads, overview, pair, portfolio, report, structure, time

_IN_ORDER = (overview, portfolio, structure, pair, time, denoising, leads, data, report)
VIEWS = [context.heading(module.VIEW) for module in _IN_ORDER]
