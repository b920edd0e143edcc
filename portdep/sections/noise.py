"""Sections on noise and denoisers."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

import portdep
from portdep import figures
from portdep._core.text import count
from portdep.data.dataset import Dataset
from portdep.denoising.titles import title_of
from portdep.sections.blocks import Block, Chart, Section, Table
from portdep.study.shelf import shelved
from portdep.study.study import Study

# Among other findings, denoisers are compared on a sample of this many assets. On 500 stocks it
# names the winner that all of them do, in a quarter of the time.
QUICK_ASSETS = 200


def spectrum(study: Study) -> Section:
    """The eigenvalues against noise."""
    result = study.spectrum()
    caption = "Each point is a source of risk. Below the dashed edge, noise could have made it."
    chart = Chart(figures.eigenvalues(result), caption)
    finding = f"{result.summary} An eigenvalue is the size of one independent source of risk."
    blocks: list[Block] = [chart, Table("Eigenvalues", result.to_frame(), 0)]
    return Section(finding, blocks, result.notes, result)


def denoiser_plane(
    study: Study, window: int | None = None, max_assets: int = QUICK_ASSETS
) -> Section:
    """The verdict on the denoisers, each fitted on `window` rows at a time."""
    result = study.stability(window=window, max_assets=max_assets)
    caption = (
        "Lower is steadier from one period to the next. Further right discards more of the data; "
        "the star discards only its noise."
    )
    if not np.isfinite(result.table["information_lost"]).any():
        caption = "Lower is steadier from one period to the next. Further left predicts better."
    return Section.of(result, Chart(figures.stability_plane(result), caption))


def denoisers(study: Study, window: int | None = None, max_assets: int = QUICK_ASSETS) -> Section:
    """The verdict, with every figure."""
    result = study.stability(window=window, max_assets=max_assets)
    notes = list(result.notes)
    if np.isfinite(result.ideal_information_lost):
        notes.append(
            f"The ideal information lost is {result.ideal_information_lost:.3g} "
            "if returns are normal. Fat tails raise that."
        )
    ranked = result.table.sort_values("held_out_loss")
    purposes = [portdep.DENOISERS[name].purpose for name in ranked.index]
    blocks = [
        *denoiser_plane(study, window, max_assets).blocks,
        Table("Methods, the best first", ranked),
        Table("What each method does", pd.DataFrame({"purpose": purposes}, ranked.index)),
    ]
    return Section(result.summary, blocks, notes, result)


@shelved
def _denoised(study: Study, method: str, dates: tuple[Hashable, ...] | None) -> pd.DataFrame:
    """The matrix of some rows, or of the whole period."""
    data = study.data if dates is None else Dataset(study.data.returns.loc[list(dates)], [])
    return portdep.denoise(data, method, rng=study.spec.seed)


def before_and_after(
    study: Study, window: int | None = None, max_assets: int = QUICK_ASSETS, downloads: bool = True
) -> Section:
    """The latest window's matrix, raw and under the chosen denoiser or else the best.

    The `downloads` are that denoiser's matrix of the whole period, and the one in the picture.
    """
    verdict = study.stability(window=window, max_assets=max_assets)
    method = study.spec.denoiser or str(verdict.best)
    dates = verdict.coverage.dates[-verdict.window :]
    raw = _denoised(study, "sample", tuple(dates))
    denoised = _denoised(study, method, tuple(dates))
    order = portdep.cluster(((1 - denoised) / 2) ** 0.5, n_clusters=1).order
    title = title_of(method)
    picture = figures.matrices({"As measured": raw, title: denoised}, order, height=380)
    moved = float((denoised - raw).abs().to_numpy().mean())
    rows = count(verdict.window, study.data.row_name)
    # The rows are in the finding. Only gaps in them leave more to say.
    has_gaps = study.data.returns.loc[dates].isna().any(axis=None)
    blocks: list[Block] = [Chart(picture, "Speckle that disappears was noise.")]
    if downloads:
        blocks.append(Table("Denoised matrix, whole period", _denoised(study, method, None), 0))
        blocks.append(Table(f"Denoised matrix, last {rows}", denoised, 0))
    return Section(
        f"On the last {rows}{verdict.coverage.early_end}, the {title} method moves a correlation "
        f"by {moved:.3f} on average.",
        blocks,
        list(denoised.attrs["notes"]) if has_gaps else [],
    )
