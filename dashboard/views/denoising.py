"""Noise, and which denoiser to trust."""

from typing import Any

from portdep import sections

from ..panels import Panel, View, showing
from ..workspace import Card, Workspace


def _options(workspace: Workspace) -> dict[str, Any]:
    return {"window": workspace.number("window"), "max_assets": workspace.number("assets")}


def _denoisers(workspace: Workspace) -> Card:
    return workspace.show(sections.denoisers, **_options(workspace))


def _denoised(workspace: Workspace) -> Card:
    return workspace.show(sections.before_and_after, **_options(workspace))


VIEW = View(
    "denoising",
    "Denoising",
    [
        Panel("denoisers", "Which denoiser to trust", _denoisers, folds_notes=False),
        Panel("spectrum", "Signal and noise", showing(sections.spectrum), span=5),
        Panel("denoised", "Before and after", _denoised, controls=("method",), span=7),
    ],
    controls=("window", "assets"),
    turns="spectrum",
)
