"""One thin command per question. Each asks the Study that its options describe."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from portdep.cli import options
from portdep.cli.answer import Answer
from portdep.cli.options import KeyOf
from portdep.cli.running import analysis, study_of

if TYPE_CHECKING:
    from portdep import Study

_BREACH_STATUS = 3  # 1 is bad input, and 2 is bad usage.


@analysis
@click.option("--kind", type=click.Choice(["simple", "log"]), default="simple", show_default=True)
def returns(study: "Study", kind: str) -> Answer:
    """Write the returns as they were read."""
    return Answer(table=study.to_returns(kind))


@analysis
@options.measure
@click.option("--dependence", is_flag=True, help="Write the dependence, not the distance.")
@click.option("--min-overlap", type=int, help="Fewest rows that a pair must share.  [default: 20]")
@options.remove_market
def matrix(study: "Study", dependence: bool, min_overlap: int | None) -> Answer:
    """Write the distance between every two assets."""
    result = study.codependence(min_overlap=min_overlap)
    return Answer(result, result.dependence if dependence else result.distance)


@analysis
@options.measure
@click.option("--planar", is_flag=True, help="The planar filtered graph, not the spanning tree.")
@click.option(
    "--show", type=click.Choice(["edges", "centrality"]), default="edges", show_default=True
)
@options.remove_market
def graph(study: "Study", planar: bool, show: str) -> Answer:
    """Write the strongest links between assets, or how central each asset is."""
    result = study.planar_graph() if planar else study.spanning_tree()
    return Answer(result, result.edges.set_index("asset") if show == "edges" else None)


@analysis
@options.measure
@click.option("--window", type=int, help="Rows in each window.  [default: a year]")
@click.option("--step", type=int, default=1, show_default=True, help="Rows between windows.")
@click.option("--distance", is_flag=True, help="Write the distance, not the dependence.")
@click.option("--min-overlap", type=int, help="Fewest rows that a pair must share.  [default: 20]")
@options.remove_market
def rolling(
    study: "Study", window: int | None, step: int, distance: bool, min_overlap: int | None
) -> Answer:
    """Write a matrix for each window, with a row per date and asset."""
    values = "distance" if distance else "dependence"
    table = study.rolling_codependence(
        window=window, step=step, values=values, min_overlap=min_overlap
    )
    # With one level of row labels, every format has the date on each row and the names as text.
    column = "asset_name" if "asset" in table.columns else "asset"
    return Answer(table=table.rename_axis(index={"asset": column}).reset_index(column))


@analysis
@options.measure
@options.clusters
@options.linkage
@click.option("--newick", is_flag=True, help="Write the tree in Newick format.")
@options.remove_market
@options.sectors
@options.seed
def cluster(study: "Study", newick: bool) -> Answer:
    """Find groups of assets, and say whether they are real.

    With -k or --linkage, or from a matrix, cut a tree in place of that.
    """
    if newick:
        return Answer(study.tree(), text=study.tree().to_newick() + "\n")
    if study.spec.n_clusters is not None:
        return Answer(study.cluster())
    if study.matrix is not None:
        return Answer(study.cluster(), notes=("Only returns can show whether groups are real.",))
    if study.spec.linkage is not None:
        return Answer(study.cluster(), notes=(study.find_groups().summary,))
    return Answer(study.find_groups())


@analysis
def spectrum(study: "Study") -> Answer:
    """Say how many eigenvalues of the correlation stand above the noise."""
    return Answer(study.spectrum())


@analysis
@click.option(
    "--method",
    "methods",
    type=KeyOf("DENOISERS"),
    multiple=True,
    help="Repeat for more.  [default: all]",
)
@click.option("--window", type=int, help="Rows in each fit.")
@click.option("--hold", type=int, help="Rows on which each fit is scored.")
@click.option(
    "--replicas",
    type=click.Choice(["blocks", "bootstrap", "whole_sample"]),
    default="blocks",
    show_default=True,
    help="whole_sample bootstraps all the rows, and holds none out.",
)
@click.option(
    "--n-replicas",
    type=int,
    help="Bootstraps to draw.  [default: 100 for whole_sample, 10 for bootstrap]",
)
@click.option(
    "--max-assets",
    type=int,
    default=1000,
    show_default=True,
    help="With more, a random sample of this many stands for them.",
)
@options.seed
def stability(
    study: "Study",
    methods: tuple[str, ...],
    window: int | None,
    hold: int | None,
    replicas: str,
    n_replicas: int | None,
    max_assets: int,
) -> Answer:
    """Say which denoised correlation matrix to trust."""
    chosen = methods or None
    return Answer(
        study.stability(
            methods=chosen,
            window=window,
            hold=hold,
            replicas=replicas,
            n_replicas=n_replicas,
            max_assets=max_assets,
        )
    )


@analysis
@options.denoiser("--method")
@click.option("--covariance", is_flag=True, help="Write the covariance, not the correlation.")
@click.option(
    "--detone",
    type=int,
    metavar="K",
    help="Take out the first K principal components. The result is singular.",
)
@options.seed
def denoise(study: "Study", covariance: bool, detone: int | None) -> Answer:
    """Write the denoised correlation matrix."""
    if detone is not None:
        return Answer(table=study.detone(covariance=covariance, n_components=detone))
    return Answer(table=study.denoise_covariance() if covariance else study.denoise())


@analysis
@click.option("--window", type=int, help="Rows in each window.  [default: half a year]")
@click.option("--reference", metavar="START:END", help="Say whether today differs from then.")
@click.option("--explain", metavar="DATE", help='Name what moved at the nearest change, or "last".')
@click.option(
    "--show",
    type=click.Choice(["changes", "regimes", "windows"]),
    help="What to write.  [default: changes, or with --weights the regimes]",
)
@options.weights
@options.nav
@options.sectors
@options.seed
def changes(
    study: "Study", window: int | None, reference: str | None, explain: str | None, show: str | None
) -> Answer:
    """Divide the history into regimes of correlation, and say what changed."""
    from portdep.data.period import span

    result = study.through_time(window=window, reference=span(reference) if reference else None)
    if explain:
        return Answer(result.explain(None if explain == "last" else explain))
    if show == "regimes" or (show is None and study.weights is not None):
        return Answer(result, result.regimes.set_index("start"), is_finding=True)
    return Answer(result, result.table if show == "windows" else None)


@analysis
@click.option(
    "--show",
    type=click.Choice(["covariance", "correlation", "volatility", "record"]),
    help="What to write.  [default: covariance, or with --weights the book's record]",
)
@options.weights
@options.nav
@options.seed
def forecast(study: "Study", show: str | None) -> Answer:
    """Forecast next month's covariance, or a book's range with its track record."""
    if show == "record" or (show is None and study.weights is not None):
        return Answer(study.track_record())
    result = study.forecast()
    if show == "volatility":
        return Answer(result)
    return Answer(result, result.correlation if show == "correlation" else result.covariance)


_TABLES = {
    "assets": "by_asset",
    "groups": "by_group",
    "active": "active_by_asset",
    "active-groups": "active_by_group",
    "twins": "twins",
}


@analysis
@options.book
@click.option(
    "--show",
    type=click.Choice([*_TABLES, "trades", "allocations", "weights"]),
    default="assets",
    show_default=True,
)
@click.option(
    "--rank-by",
    type=click.Choice(["volatility", "tracking_error", "bets"]),
    help="For trades.  [default: tracking_error with a benchmark, else volatility]",
)
@click.option("--what-if", type=click.Path(path_type=Path), help="A holdings file to compare with.")
@click.option("--pick", type=int, metavar="K", help="Pick the K assets that best represent all.")
def diversify(
    study: "Study", show: str, rank_by: str | None, what_if: Path | None, pick: int | None
) -> Answer:
    """Say what a book is running now, and which trades would lower that."""
    if pick is not None:
        return Answer(study.representatives(pick))
    if what_if is not None:
        return Answer(study.what_if(what_if))
    if show == "trades":
        return Answer(study.add_or_drop(rank_by=rank_by))
    if show == "allocations":
        return Answer(study.allocation())
    if show == "weights":
        allocation = study.allocation()
        return Answer(allocation, allocation.weights)
    if show.startswith("active") and study.spec.benchmark is None:
        raise click.UsageError("Active risk needs --benchmark.")
    result = study.diversification()
    findings = [result.stress.summary]
    if result.is_forecast:
        findings.append(study.track_record().summary)
    if study.spec.factors is not None:
        findings.append(study.exposures().summary)
    return Answer(result, getattr(result, _TABLES[show]), is_finding=True, notes=tuple(findings))


@analysis
@options.holdings
@options.factors
def exposures(study: "Study") -> Answer:
    """Regress a book and its groups on the factors that --factors names."""
    return Answer(study.exposures())


@analysis
@options.holdings
@click.option(
    "--period",
    "periods",
    multiple=True,
    metavar="START:END",
    help="Also replay these dates, such as 2020-02-20:2020-03-23 or 2022. Repeat for more.",
)
@click.option(
    "--show",
    type=click.Choice(["stretches", "groups", "assets"]),
    default="stretches",
    show_default=True,
)
def stress(study: "Study", periods: tuple[str, ...], show: str) -> Answer:
    """Replay today's book through the worst stretches of the past."""
    from portdep.data.period import span

    result = study.replay(periods=tuple(map(span, periods)))
    tables = {"stretches": result.table, "groups": result.by_group, "assets": result.by_asset}
    return Answer(result, tables[show], is_finding=True)


@analysis
@options.seed
def pair(study: "Study", names: list[str]) -> Answer:
    """Give every measure and test for two assets: pair A B.

    With no names, rank the pairs that depend on each other more than correlation explains.
    """
    return Answer(study.examine_pair(*names) if names else study.nonlinear_pairs())


@analysis
@click.option("--max-lag", type=int, help="The longest lead to look for, in rows.  [default: 5]")
def lags(study: "Study", max_lag: int | None) -> Answer:
    """Say who leads whom, and by how much."""
    return Answer(study.lead_lag(max_lag=max_lag))


@analysis
@options.book
@click.option("--no-record", is_flag=True, help="Keep no record of this run.")
def check(study: "Study", no_record: bool) -> Answer:
    """Hold a study.toml to its limits, and say what changed since its last run.

    The exit status is 3 if a limit is breached or cannot be checked.
    """
    import portdep

    if study.path is None:
        raise click.UsageError("Give a study file, as in: portdep check study.toml")
    result = portdep.check(study, record=not no_record)
    status = 1 if result.problems else 0
    if not result.passed:
        status = _BREACH_STATUS
    return Answer(
        result,
        result.table,
        result.text,
        notes=tuple(result.problems),
        fields=result.to_dict(),
        status=status,
        alerts=tuple(result.now.breaches),
    )


@partial(analysis, as_file="report.html")
@options.book
@options.denoiser("--denoiser")
@options.clusters
@options.remove_market
@click.option("--title", metavar="TEXT", help="The heading, such as the fund's name.")
@click.option(
    "--sections",
    metavar="NAMES",
    help="Only these, with commas between: summary, holdings, risk, trades, groups, time, leads, "
    "denoising, data, method.",
)
def report(study: "Study", title: str | None, sections: str | None) -> Answer:
    """Write the report, as one HTML file."""
    from portdep.report.page import render

    return Answer(text=render(study, title, sections), notes=tuple(study.notes))


@click.command()
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    help="The default is 8050, or any free port if that is taken.",
)
@click.option("--no-browser", is_flag=True, help="Do not open a browser.")
@click.option(
    "--host", default="127.0.0.1", show_default=True, help="Any other address needs a token."
)
@click.option(
    "--token",
    envvar="PORTDEP_TOKEN",
    help="A secret of 16 or more characters, also read from PORTDEP_TOKEN.",
)
@click.option("--no-store", is_flag=True, help="Keep uploads and edits in memory only.")
@options.book
@options.denoiser("--denoiser")
@options.data
def dashboard(
    port: int | None, no_browser: bool, host: str, token: str | None, no_store: bool, **given: Any
) -> None:
    """Explore the data in a browser."""
    from portdep.cli.terminal import read_aloud
    from portdep_dashboard import create_app, serve

    study = study_of(given)
    read_aloud(study)
    if study.matrix is not None:
        raise click.UsageError("The dashboard needs prices or returns, and this is a matrix.")
    app = create_app(study, token=token, store=not no_store)
    serve(app, host=host, port=port, browser=not no_browser)
    raise click.Abort  # The server returns only on Ctrl-C, and no work may delay the exit.


ALL = [
    dashboard,
    returns,
    matrix,
    graph,
    rolling,
    cluster,
    spectrum,
    stability,
    denoise,
    changes,
    forecast,
    diversify,
    exposures,
    stress,
    pair,
    lags,
    check,
    report,
]
