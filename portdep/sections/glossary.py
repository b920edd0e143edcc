"""Each column's heading, number format and meaning."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from portdep.denoising.titles import DENOISER_TITLES
from portdep.dependence.measures import MEASURES

__all__ = ["ALLOCATION_TITLES", "DENOISER_TITLES", "RISK_TITLES", "TERMS", "TEST_TITLES", "Term"]

RISK_TITLES = {
    "forecast": "Forecast for the coming month",
    **{name: f"Whole period: {title}" for name, title in DENOISER_TITLES.items()},
    "sample": "Whole period, as it was",
}
ALLOCATION_TITLES = {
    "current": "Current",
    "equal": "Equal weights",
    "inverse_volatility": "Inverse volatility",
    "minimum_variance": "Minimum variance",
    "hrp": "Hierarchical risk parity",
}
TEST_TITLES = {
    "dcor": "Distance correlation",
    "feuerverger": "Feuerverger",
    "kankainen": "Kankainen",
    "hsic": "Kernel covariance (HSIC)",
    "coco": "Constrained covariance",
    "kcc": "Kernel canonical correlation",
    "nocco": "Normalised kernel covariance",
}


@dataclass(frozen=True)
class Term:
    """A column. One that explains itself has no meaning. `titles` replace keys in its cells."""

    column: str
    heading: str
    form: str = ".3g"
    meaning: str = ""
    titles: Mapping[str, str] = field(default_factory=dict)


TERMS = {
    term.column: term
    for term in [
        Term("method", "Method", titles=DENOISER_TITLES),
        Term("allocation", "Allocation", titles=ALLOCATION_TITLES),
        Term("measure", "Measure", titles={key: one.title for key, one in MEASURES.items()}),
        Term("test", "Test", titles=TEST_TITLES),
        Term("purpose", "What it does"),
        Term("dependence", "Dependence", ".3f", "The measure itself; 1 is the strongest."),
        Term("distance", "Distance", ".3f", "0 for assets that move as one, up to 1."),
        Term("correlation", "Correlation", ".2f", "Pearson's linear correlation."),
        Term(
            "dcor",
            "Distance corr.",
            ".2f",
            "Any dependence, linear or not; 0 only for independent assets.",
        ),
        Term(
            "excess",
            "Excess",
            ".2f",
            "The correlation between the curve and what a straight line leaves.",
        ),
        Term("payoff", "Payoff", meaning="The one whose return is a curve of the other's."),
        Term(
            "curve",
            "Curve",
            meaning="Convex like a bought option, concave like a sold one, S-shaped like a collar.",
        ),
        Term("n_obs", "Rows", ",d", "The dates that both have."),
        Term("statistic", "Statistic", ".3g", "The test's own measure of dependence."),
        Term("pvalue", "p", "p", "The chance of so strong a result if there were no link."),
        Term(
            "qvalue", "q", "p", "The p-value after allowing for all the pairs that were searched."
        ),
        Term("t", "t", ".1f", "Standard errors from zero, allowing for shared volatility."),
        Term("lag", "Lag", ",d", "Rows by which the leader comes first."),
        Term(
            "confidence",
            "Confidence",
            ".2f",
            "Mean overlap with the same group in resamples; 0.75 is stable.",
        ),
        Term("strength", "Strength", ".2f", "The share of resamples that agree."),
        Term(
            "alarm",
            "Alarm",
            ".2f",
            "The size of the change, as a multiple of what noise could explain.",
        ),
        Term(
            "trades_with",
            "Trades with",
            meaning="The sector that the asset follows most, beyond the market.",
        ),
        Term(
            "own_affinity",
            "With own",
            ".2f",
            "Mean correlation with its own sector, beyond the market.",
        ),
        Term(
            "other_affinity", "With other", ".2f", "The same with the sector that it trades with."
        ),
        Term("degree", "Links", ",d", "Its neighbours in the spanning tree."),
        Term(
            "betweenness",
            "Betweenness",
            ".0%",
            "The share of paths between other assets that run through it.",
        ),
        Term("closeness", "Closeness", ".2f", "One over its mean number of links to the others."),
        Term("weight", "Weight", ".1%"),
        Term("capital_share", "Capital", ".1%", "Share of the gross weight, with cash."),
        Term("risk_share", "Risk", ".1%", "Share of the portfolio's variance."),
        Term(
            "worst_days_risk_share",
            "Risk, worst days",
            ".1%",
            "The same on the market's worst 10% of days.",
        ),
        Term("volatility", "Volatility", ".1%", "Standard deviation, annualised."),
        Term(
            "expected_volatility",
            "Expected volatility",
            ".1%",
            "What picking those days would show anyway.",
        ),
        Term(
            "effective_bets",
            "Bets",
            ".2f",
            "How many independent, equal risks would diversify as much.",
        ),
        Term("expected_bets", "Expected bets", ".2f", "What picking those days would show anyway."),
        Term(
            "torsion_bets",
            "Minimum-torsion bets",
            ".1f",
            "A count over the uncorrelated factors nearest the assets.",
        ),
        Term(
            "principal_bets",
            "Principal bets",
            ".1f",
            "A count over principal components; near 1 for most equity books.",
        ),
        Term("bets_change", "Δ bets", "+.3f", "The change in the number of bets."),
        Term("volatility_change", "Δ volatility", "+.2%", "The change in annual volatility."),
        Term(
            "held_as", "Held as", meaning="Whether the two positions add up or offset each other."
        ),
        Term(
            "explained",
            "Explained",
            ".0%",
            "The universe's mean R² on this asset and those above it.",
        ),
        Term(
            "stands_for",
            "Stands for",
            ",d",
            "The assets that are closer to it than to any other chosen one.",
        ),
        Term(
            "realised_risk",
            "Realised volatility",
            ".2%",
            "Annual volatility on rows that the fit had not seen.",
        ),
        Term("largest_weight", "Largest weight", ".1%"),
        Term(
            "turnover",
            "Turnover",
            ".2f",
            "The sum of absolute changes in weight at each rebalancing.",
        ),
        Term(
            "held_out_loss",
            "Held-out loss",
            ".3g",
            "How badly the matrix fits the next rows. It picks the winner.",
        ),
        Term(
            "instability",
            "Instability",
            ".3g",
            "KL distance between the method's matrices on separate periods.",
        ),
        Term(
            "information_lost",
            "Information lost",
            ".3g",
            "KL distance from the sample; ideally just the noise.",
        ),
        Term(
            "norm_distance",
            "Norm distance",
            ".3g",
            "Root of the summed squared differences between periods.",
        ),
        Term(
            "condition_number",
            "Condition",
            ".3g",
            "Largest over smallest eigenvalue; high values upset optimisers.",
        ),
        Term(
            "min_variance_risk",
            "Min-variance risk",
            ".1%",
            "Realised volatility of its minimum-variance portfolio.",
        ),
        Term(
            "kind",
            "Kind",
            meaning="A shift in the level of correlation, or a new pattern beyond the market.",
        ),
        Term("before", "Before", ".2f", "Correlation in the regime before the change."),
        Term("after", "After", ".2f", "Correlation in the regime after the change."),
        Term("mean_correlation", "Mean correlation", ".2f", "Over all pairs of assets."),
        Term("median_volatility", "Volatility", ".1%", "The median asset's, annualised."),
        Term(
            "began_with",
            "Began as",
            meaning="A shift in the level of correlation, or a new pattern beyond the market.",
        ),
        Term("left_before", "With the old, before", ".2f", "Mean correlation with its old group."),
        Term("left_after", "With the old, after", ".2f"),
        Term("joined_before", "With the new, before", ".2f", "The same with its new group."),
        Term("joined_after", "With the new, after", ".2f"),
        Term("hrp", "HRP", ".1%", "Hierarchical risk parity on the chosen tree."),
        Term("minimum_variance", "Minimum variance", ".1%", "Long only, on the book's covariance."),
        Term("inverse_volatility", "Inverse volatility", ".1%"),
        Term("equal", "Equal", ".1%"),
        Term("current", "Current", ".1%"),
        Term("past_volatility", "Past volatility", ".1%", "The same over the whole period."),
        Term("period_risk_share", "Risk, whole period", ".1%", "The same over all the history."),
        Term("hedged", "Hedged", ".0%", "The share of the holdings' own variances that cancels."),
        Term("net", "Net", ".0%", "Longs less shorts, of the capital."),
        Term("gross", "Gross", ".0%", "Longs and shorts, of the capital."),
        Term(
            "tracking_error",
            "Tracking error",
            ".2%",
            "Volatility of the return over the benchmark's.",
        ),
        Term("tracking_error_change", "Δ tracking error", "+.2%", "The change in tracking error."),
        Term("beta", "Beta", ".2f", "The book's move for each 1% of the benchmark's."),
        Term("benchmark_weight", "Benchmark", ".1%"),
        Term("active_weight", "Active", "+.1%", "The book's weight less the benchmark's."),
        Term("active_risk_share", "Active risk", ".1%", "Share of the squared tracking error."),
        Term("coming_correlation", "Correlation, next month", ".2f", "As forecast."),
        Term(
            "denoised_correlation", "Correlation, as modelled", ".2f", "In the book's covariance."
        ),
        Term(
            "r_squared", "Explained", ".0%", "The share of its variance that the factors explain."
        ),
        Term("result", "Result", "+.1%", "The return on the capital, with today's weights."),
        Term("estimated", "Estimated", ".0%", "The share of the book that had no prices then."),
        Term("rows", "Rows", ",d"),
    ]
}
