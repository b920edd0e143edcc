"""What each denoiser is called in sentences, tables and figures."""

DENOISER_TITLES = {
    "blend": "Blend",
    "sample": "Raw correlation",
    "clip": "Eigenvalue clipping",
    "zero": "Eigenvalue zeroing",
    "ledoit_wolf": "Ledoit-Wolf",
    "ledoit_wolf_constant": "Ledoit-Wolf to the mean",
    "qis": "Non-linear shrinkage",
    "cross_validated": "Cross-validated shrinkage",
    "single_linkage": "Single-linkage tree",
    "average_linkage": "Average-linkage tree",
    "bahc": "Bootstrapped tree",
}


def title_of(method: object) -> str:
    """A denoiser's title. A user's own method keeps its name."""
    return DENOISER_TITLES.get(str(method), str(method))
