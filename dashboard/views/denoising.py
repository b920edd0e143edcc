"""Noise, and which denoiser to trust."""

from portdep import sections

from ..panels import Panel, View, showing
from ..workspace import Card, Workspace


def _denoisers(workspace: Workspace) -> Card:
    return workspace.show(sections.denoisers, window=workspace.number("window"))


def _denoised(workspace: Workspace) -> Card:
    return workspace.show(sections.before_and_after, window=workspace.number("window"))


VIEW = View(
    "denoising",
    "Denoising",
    [
        Panel("denoisers", "Which denoiser to trust", _denoisers),
        Panel("spectrum", "Signal and noise", showing(sections.spectrum), span=5),
        Panel("denoised", "Before and after", _denoised, controls=("method",), span=7),
    ],
    controls=("window",),
    turns="spectrum",
)
