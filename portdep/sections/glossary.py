"""Each column's heading, number format and meaning."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from portdep.denoising.titles import DENOISER_TITLES
from portdep.dependence.measures import MEASURES
from portdep.portfolio.allocation import ALLOCATION_TITLES

__all__ = ["ALLOCATION_TITLES", "DENOISER_TITLES", "RISK_TITLES", "TERMS", "TEST_TITLES", "Term"]

RISK_TITLES = {
    "forecast": "Forecast for the coming month",
    **{name: f"Whole period: {title}" for name, title in DENOISER_TITLES.items()},
    "sample": "Whole period, as it was",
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
        Term("days", "Days", titles={"worst": "The worst 10%", "other": "The rest"}),
        Term(
            "allocation",
            "Allocation",
            meaning="A rule for weighting the same holdings.",
            titles=ALLOCATION_TITLES,
        ),
        Term("measure", "Measure", titles={key: one.title for key, one in MEASURES.items()}),
        Term("test", "Test", titles=TEST_TITLES),
        Term("purpose", "What it does"),
        Term(
            "dependence",
            "Dependence",
            ".3f",
            "How closely two assets move together, by the chosen measure. 1 is the closest.",
        ),
        Term("distance", "Distance", ".3f", "0 for assets that move as one, up to 1."),
        Term(
            "correlation",
            "Correlation",
            ".2f",
            "From −1 for opposite moves, through 0, to 1 for moving as one.",
        ),
        Term(
            "dcor",
            "Distance correlation",
            ".2f",
            "Any dependence, linear or not. It is 0 only for independent assets.",
        ),
        Term(
            "excess",
            "Excess",
            ".2f",
            "How much a curve adds to a straight line, as a correlation with what the line leaves.",
        ),
        Term("payoff", "Payoff", meaning="The asset whose return is a curve of the other's."),
        Term(
            "curve",
            "Curve",
            meaning="Convex like a bought option, concave like a sold one, S-shaped like a collar.",
        ),
        Term("n_obs", "Dates", ",d", "The number of dates on which both have a return."),
        Term(
            "statistic",
            "Statistic",
            ".3g",
            "The test's own measure of dependence. Tests have different scales.",
        ),
        Term("pvalue", "Chance (p)", "p", "How often chance alone would give so strong a result."),
        Term(
            "qvalue",
            "Chance (q)",
            "p",
            "The share of false finds among results this strong, given all that were searched.",
        ),
        Term("t", "Strength (t)", ".1f", "How many standard errors the correlation is from zero."),
        Term("lag", "Lag", ",d", "How many days, weeks or months the leader comes first."),
        Term("leader", "Leader", meaning="The asset that moves first."),
        Term(
            "confidence",
            "Confidence",
            ".2f",
            "How much of a group stays together when the history is resampled. From 0.75 it is "
            "stable.",
        ),
        Term(
            "strength",
            "Agreement",
            ".0%",
            "The share of resampled histories that give the same answer.",
        ),
        Term(
            "alarm",
            "Alarm",
            ".2f",
            "The size of a change, as a multiple of what noise could explain.",
        ),
        Term(
            "trades_with",
            "Trades with",
            meaning="The sector that the asset follows most, once the market is taken out.",
        ),
        Term(
            "own_affinity",
            "With own",
            ".2f",
            "The mean correlation with its own sector, once the market is taken out.",
        ),
        Term(
            "other_affinity",
            "With other",
            ".2f",
            "The mean correlation with the sector that it trades with, once the market is taken "
            "out.",
        ),
        Term("degree", "Links", ",d", "The number of an asset's neighbours in the network."),
        Term(
            "betweenness",
            "Betweenness",
            ".0%",
            "The share of the network's paths between other assets that run through this one.",
        ),
        Term(
            "closeness",
            "Closeness",
            ".2f",
            "One over the mean number of links to the other assets. Higher is more central.",
        ),
        Term("weight", "Weight", ".1%", "The share of the fund's capital. A short is negative."),
        Term(
            "capital_share",
            "Of gross",
            ".1%",
            "The share of all positions, with shorts counted as positive, and with cash.",
        ),
        Term(
            "risk_share",
            "Risk",
            ".1%",
            "The share of the book's variance. The shares add up to 100%, and a hedge's is "
            "negative.",
        ),
        Term(
            "period_risk_share",
            "Risk, whole period",
            ".1%",
            "The share of the book's variance over all the history.",
        ),
        Term(
            "worst_days_risk_share",
            "Risk, worst days",
            ".1%",
            "The share of the book's variance on the market's worst 10% of days.",
        ),
        Term(
            "volatility",
            "Volatility",
            ".1%",
            "The standard deviation of returns, as a rate a year.",
        ),
        Term("past_volatility", "Past volatility", ".1%", "The volatility over the whole period."),
        Term(
            "expected_volatility",
            "Expected volatility",
            ".1%",
            "The volatility that picking those days would show even if falls were like rises.",
        ),
        Term(
            "effective_bets",
            "Bets",
            ".2f",
            "How many equal, unrelated risks would diversify as much as the book does.",
        ),
        Term(
            "expected_bets",
            "Expected bets",
            ".2f",
            "The bets that picking those days would show even if falls were like rises.",
        ),
        Term(
            "torsion_bets",
            "Minimum-torsion bets",
            ".1f",
            "Another count of bets, over the uncorrelated factors nearest the assets.",
        ),
        Term(
            "principal_bets",
            "Principal bets",
            ".1f",
            "Another count of bets, over principal components. It is near 1 for most equity books.",
        ),
        Term("bets_change", "Δ bets", "+.3f", "What the trade adds to the number of bets."),
        Term(
            "volatility_change",
            "Δ volatility",
            "+.2%",
            "What the trade adds to the volatility, in points.",
        ),
        Term(
            "tracking_error_change",
            "Δ tracking error",
            "+.2%",
            "What the trade adds to the tracking error, in points.",
        ),
        Term("into", "Into", meaning="The asset that is bought with the proceeds."),
        Term(
            "held_as", "Held as", meaning="Whether the two positions add up or offset each other."
        ),
        Term(
            "explained",
            "Explained so far",
            ".0%",
            "The share of all the assets' variance that this one and those above it explain.",
        ),
        Term(
            "stands_for",
            "Stands for",
            ",d",
            "The number of assets that are closer to this one than to any other in the list.",
        ),
        Term(
            "realised_risk",
            "Realised volatility",
            ".1%",
            "The volatility that followed, each time the weights were set from earlier data. ± is"
            " a standard error.",
        ),
        Term("largest_weight", "Largest weight", ".1%"),
        Term(
            "turnover",
            "Turnover",
            ".2f",
            "Purchases plus sales at each rebalancing, where 1 is the whole book.",
        ),
        Term(
            "held_out_loss",
            "Prediction error",
            ".3g",
            "How badly a method's matrix fits the returns that came after it: the held-out loss. "
            "The lowest wins. ± is a standard error.",
        ),
        Term(
            "instability",
            "Instability",
            ".3g",
            "How much a method's matrix differs from one period to another, as a KL distance. "
            "Lower is steadier.",
        ),
        Term(
            "information_lost",
            "Information lost",
            ".3g",
            "How far a method moves the measured matrix, as a KL distance. Ideally it removes "
            "just the noise.",
        ),
        Term(
            "norm_distance",
            "Plain distance",
            ".3g",
            "The root of the summed squared differences between a method's matrices of two "
            "periods.",
        ),
        Term(
            "condition_number",
            "Condition",
            ".3g",
            "A matrix's largest risk over its smallest. A high value upsets optimisers.",
        ),
        Term(
            "min_variance_risk",
            "Calmest portfolio",
            ".1%",
            "The volatility that followed for the minimum-variance portfolio built on a method's "
            "matrix.",
        ),
        Term(
            "kind",
            "Kind",
            meaning="A shift in the level of correlation, or a new pattern of who moves with whom.",
        ),
        Term(
            "began_with",
            "Began as",
            meaning="A shift in the level of correlation, or a new pattern of who moves with whom.",
        ),
        Term(
            "standing",
            "Level",
            meaning="High or low if the mean correlation is 0.05 or more from its usual level in "
            "this data.",
        ),
        Term("before", "Before", ".2f", "The correlation in the regime before the change."),
        Term("after", "After", ".2f", "The correlation in the regime after the change."),
        Term("mean_correlation", "Mean correlation", ".2f", "The mean over all pairs of assets."),
        Term(
            "median_volatility",
            "Typical volatility",
            ".1%",
            "The volatility of the median asset, as a rate a year.",
        ),
        Term("left", "Left", meaning="The group that an asset was closest to before the change."),
        Term(
            "joined", "Joined", meaning="The group that an asset was closest to after the change."
        ),
        Term(
            "left_before",
            "With the old, before",
            ".2f",
            "The mean correlation with its old group, before the change.",
        ),
        Term(
            "left_after",
            "With the old, after",
            ".2f",
            "The mean correlation with its old group, after the change.",
        ),
        Term(
            "joined_before",
            "With the new, before",
            ".2f",
            "The mean correlation with its new group, before the change.",
        ),
        Term(
            "joined_after",
            "With the new, after",
            ".2f",
            "The mean correlation with its new group, after the change.",
        ),
        Term("current", "Current", ".1%"),
        Term("equal", "Equal weights", ".1%"),
        Term(
            "inverse_volatility",
            "Inverse volatility",
            ".1%",
            "Weights that are larger for calmer holdings, whatever their correlations.",
        ),
        Term(
            "minimum_variance",
            "Minimum variance",
            ".1%",
            "The weights, without shorts, that give the lowest volatility.",
        ),
        Term(
            "hrp",
            "Hierarchical risk parity",
            ".1%",
            "Weights that balance the risk between the branches of the tree, from the top down.",
        ),
        Term(
            "hedged",
            "Hedged",
            ".0%",
            "The share of the holdings' own variances that they cancel among themselves.",
        ),
        Term("net", "Net", ".0%", "Longs less shorts, as a share of the capital."),
        Term("gross", "Gross", ".0%", "Longs plus shorts, as a share of the capital."),
        Term(
            "tracking_error",
            "Tracking error",
            ".2%",
            "The volatility of the book's return less the benchmark's.",
        ),
        Term("beta", "Beta", ".2f", "The book's move for each 1% move of the benchmark."),
        Term("benchmark_weight", "Benchmark", ".1%", "The weight in the benchmark."),
        Term("active_weight", "Active", "+.1%", "The book's weight less the benchmark's."),
        Term(
            "active_risk_share",
            "Active risk",
            ".1%",
            "The share of the tracking error, measured as a variance.",
        ),
        Term(
            "coming_correlation",
            "Correlation, next month",
            ".2f",
            "The correlation that is forecast for the coming month.",
        ),
        Term(
            "denoised_correlation",
            "Correlation, as modelled",
            ".2f",
            "The correlation behind the book's figures.",
        ),
        Term(
            "r_squared", "Explained", ".0%", "The share of the variance that the factors explain."
        ),
        Term("result", "Result", "+.1%", "The return on the capital, with today's weights."),
        Term(
            "estimated",
            "Estimated",
            ".0%",
            "The share of the book that had no prices then, so that its returns are estimated.",
        ),
        Term("absent", "No prices then", meaning="The holdings whose returns are estimated."),
        Term("left_out_of", "Left out of", meaning="The figures that do not use this asset."),
        Term("rows", "Returns", ",d", "The number of dates with a return."),
    ]
}
