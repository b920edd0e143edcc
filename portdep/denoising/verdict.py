"""The result of comparing denoisers, and the sentence that sums it up."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from portdep._core.results import Result
from portdep._core.text import count, listing
from portdep._stats.walking import mean_and_error
from portdep.data.ragged import Coverage
from portdep.denoising.distances import ExpectedKL
from portdep.denoising.titles import title_of

_KL_DECIMALS = 10  # The sample loses no information, though rounding leaves it about 1e-15.
_NOTABLY_CALMER = 0.99  # A volatility within 1% of the winner's is not worth a sentence.


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Stability(Result):
    """How the denoisers compare.

    Attributes
    ----------
    table : DataFrame
        A row per method. Lower is better in every column but ``information_lost``, whose ideal is
        `ideal_information_lost`. Each figure has its standard error in a column that ends in
        ``_se``. With ``replicas="whole_sample"`` there are no held-out columns.
    best : str or None
        The method with the lowest held-out loss, or None if no rows were held out.
    ties : list of str
        The methods whose loss, fold by fold, cannot be told from the best's at the 5% level.
    losses : DataFrame
        The held-out loss of each method on each fold, by the fold's first held-out row.
    expected : ExpectedKL
        What sampling noise alone gives on Gaussian data, for the length of a replica.
    ideal_information_lost : float
        What the true matrix would lose on Gaussian data. For disjoint windows that is
        ``expected.sample_to_true``. Bootstraps add the noise of their repeated rows, as measured.
    """

    table: pd.DataFrame
    best: str | None
    ties: list[str]
    losses: pd.DataFrame
    expected: ExpectedKL
    ideal_information_lost: float
    window: int
    hold: int
    replicas: str
    n_replicas: int
    coverage: Coverage

    @property
    def summary(self) -> str:
        """Who wins, by how much, and who cannot be told apart from the winner."""
        if self.best is None:
            return self._trade_off()
        trials = count(len(self.losses), "trial") + self.coverage.early_end
        best = title_of(self.best)
        others = self.table["held_out_loss"].drop(self.best)
        if len(others) > 1 and len(self.ties) == len(others):
            return (
                f"In {trials}, no method clearly predicted later returns better than the others, "
                f"though {best} is just ahead."
            )
        verdict = f"Trust {best}: in {trials}, its matrix best predicted the returns that came next"
        if np.isfinite(others).any():
            second = others.idxmin()
            gaps = self.losses[second] - self.losses[self.best]
            margin, error = mean_and_error(gaps.to_numpy())
            verdict += (
                f", with an error {margin:.3g} ± {error:.2g} below that of {title_of(second)}"
            )
        if self.ties:
            verdict += (
                f". {listing(map(title_of, self.ties), most=12)} cannot be told apart from it"
            )
        elif len(others):
            verdict += ". Every other method is clearly worse"
        risk = self.table["min_variance_risk"].dropna()
        if risk.min() < _NOTABLY_CALMER * risk[self.best]:
            verdict += (
                f". For building the calmest portfolio, {title_of(risk.idxmin())} did best: a "
                f"volatility of {risk.min():.2%} a year against {risk[self.best]:.2%}"
            )
        return verdict + "."

    def _trade_off(self) -> str:
        """What bootstraps alone can say: who is steadiest, and whose loss is nearest the ideal."""
        basis = f"On {self.n_replicas:,} bootstraps of {count(self.window, 'row')}"
        has_rivals = len(self.table) > 1
        instability = self.table["instability"]
        rank = "is the steadiest, with" if has_rivals else "has"
        finding = (
            f"{title_of(instability.idxmin())} {rank} an instability of {instability.min():.3g}"
        )
        lost = self.table["information_lost"].round(_KL_DECIMALS)
        ideal = self.ideal_information_lost
        if np.isfinite(lost.min() + ideal):
            nearest = int((lost - ideal).abs().argmin())
            verb = "comes nearest, with" if has_rivals else "loses"
            finding += (
                f". The true matrix would lose about {ideal:.3g} of information, and "
                f"{title_of(lost.index[nearest])} {verb} {lost.iloc[nearest]:.3g}"
            )
        return (
            f"{basis}{self.coverage.early_end}, {finding}. No rows were held out, so this does not "
            "say which method predicts best."
        )

    def to_frame(self) -> pd.DataFrame:
        """The table."""
        return self.table
