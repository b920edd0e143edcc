"""One study behind the library, the command line, the dashboard and the report."""

import os
from collections.abc import Hashable
from concurrent.futures import Executor
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

import portdep
from portdep._core.arrays import MIN_OVERLAP
from portdep._core.errors import InputError
from portdep.clustering.partition import GROUP, Partition
from portdep.data.dataset import Dataset
from portdep.data.given import GivenMatrix
from portdep.data.period import When
from portdep.study.file import FILE_NAME, read_spec, study_file
from portdep.study.inputs import ByAsset, is_study_file
from portdep.study.loading import Loader
from portdep.study.memo import Memo, remembered
from portdep.study.saving import write_spec
from portdep.study.shelf import Shelf, shelved
from portdep.study.spec import FORECAST, NATIVE, Spec

# The analyses are imported as they are asked for, so that a quick command starts quickly.
if TYPE_CHECKING:
    from portdep.denoising.estimate import RaggedSample
    from portdep.portfolio.grouping import Grouping
    from portdep.portfolio.model import RiskModel

# By default a quarter of the assets stand in for all, up to as many as a sentence can name.
_ASSETS_PER_REPRESENTATIVE = 4
_MOST_REPRESENTATIVES = 8


class Study(Loader):
    """Data and choices, with a method per analysis that is named as the function is.

    The commands, the dashboard and the report all ask a Study, so they give the same answers. Each
    result is computed once. A method's keywords are those of its function that are no choice here.

    Parameters
    ----------
    source : path, open file, list of them, DataFrame or Dataset, optional
        Prices, returns, or a correlation or covariance matrix in a file or from `from_matrix`.
        With no source and no tickers, the sample is used.
    weights : path, mapping, Series, holdings table or sequence, optional
        The default is equal weights.
    executor : concurrent.futures.Executor, optional
        Runs the heavy work. The default is a thread per core.
    **choices
        Any of the following.

    Other Parameters
    ----------------
    tickers : str or list of str
        Download these from Yahoo, in place of a source.
    currency : str
        Convert the downloads to this.
    start, end : str or date
        The first and last year, month or day to use.
    frequency : str
        A key of `FREQUENCIES`, or "native" for the data's own. The default is the data's own, or
        weekly if the markets close at different hours.
    n_obs : int
        For a matrix: the rows that it was estimated from. Its `frequency` is the period of its
        variances, and ``values="percent"`` says that they are of returns in percent.
    clean : bool
        Treat bad ticks and stale prices as missing, which is the default.
    layout, column, date_order, values, decimal, separator, encoding, sheet : str
        The overrides of `read_prices`.
    sectors : path, mapping or Series
        They name the groups. The default is those of the holdings file, or of the sample.
    nav : float
        The capital behind market values.
    benchmark : str, path, Series, holdings table or mapping
        An asset's name, or returns or holdings, in a file or not.
    factors : list of str, path or DataFrame
        For `exposures`: names of assets, or returns.
    method : str
        The covariance behind the book's figures: "forecast" by default, "sample" or a denoiser.
    group_by : {"groups", "sectors"}
        What the book's risk is divided by: by default, the groups found among all the assets.
    measure : str or callable
        As for `codependence`. The default is "angular".
    linkage : str
        A key of `LINKAGES`, for a plain tree. By default the tree has each group as one branch.
    n_clusters : int
        Cut a plain tree into this many clusters, which the map then shows in place of the groups.
    remove_market : bool
        Take the market out of the matrix, and so of the trees.
    denoiser : str
        For `denoise`: a key of `DENOISERS`. The default is "blend", or the winner where denoisers
        are compared.
    seed : int
        For everything that resamples.
    limits : mapping
        For `check`, such as ``{"max_volatility": 0.3}``.

    Attributes
    ----------
    spec : Spec
        The choices.
    path : Path or None
        The study file that it was opened from or last saved to.
    data : Dataset
        The returns in use. `returns` has them as a DataFrame, and `notes` says how they were made.

    Examples
    --------
    >>> study = Study(weights={"XOM": 0.5, "CVX": 0.3, "KO": 0.2}, start=2018)
    >>> study.diversification().by_group["name"].iloc[0]
    'Energy (XOM, CVX)'
    >>> study.replace(measure="dcor").codependence().measure
    'dcor'
    """

    def __init__(
        self,
        source: Any = None,
        weights: Any = None,
        *,
        executor: Executor | None = None,
        **choices: Any,
    ) -> None:
        super().__init__(Spec.of(source=source, weights=weights, **choices), Memo())
        self.executor = executor
        self.path: Path | None = None
        self.shelf: Shelf | None = None

    @classmethod
    def open(
        cls, path: str | os.PathLike[str], *, executor: Executor | None = None, **changes: Any
    ) -> "Study":
        """Read a study file. Its results are cached on disk, so the next opening is quick.

        Parameters
        ----------
        path : path
            The file, or a folder that has a study.toml. Paths in it start from its own folder.
        executor, **changes
            As for `Study`. They override the file.

        Returns
        -------
        Study
        """
        file = study_file(path) or Path(path).expanduser()
        if file.is_dir():
            raise InputError(f"The folder {path} has no {FILE_NAME}.")
        study = cls(executor=executor)
        study.spec = read_spec(file, changes)
        study.path = file.parent.resolve() / file.name
        study.shelf = Shelf.usual()
        return study

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> Path:
        """Write the choices as study.toml, for `Study.open` and the commands.

        Files are referred to, not copied, so the study follows their updates. Data that is only in
        memory is written beside it, at full precision, and never over another file.

        Parameters
        ----------
        folder : path
            It is made if need be. A path that ends in .toml names the file itself.
        overwrite : bool
            Replace a study file that has other choices.

        Returns
        -------
        Path
            That of the study file.
        """
        given = Path(folder).expanduser()
        file = given if is_study_file(given.name) else given / FILE_NAME
        write_spec(self.spec, file, overwrite)
        self.path = file.parent.resolve() / file.name
        return file

    def __repr__(self) -> str:
        return self.spec.python()

    def replace(self, **changes: Any) -> "Study":
        """Change some choices. Results that do not depend on them are not computed again.

        Parameters
        ----------
        **changes
            As for `Study`.

        Returns
        -------
        Study
        """
        study = copy(self)
        study.spec = self.spec.replace(**changes)
        return study

    def period(self, start: When, end: When) -> "Study":
        """Narrow the study to some dates, at the frequency that it has now.

        Parameters
        ----------
        start, end : str, date or None
            None keeps the study's own.

        Returns
        -------
        Study
        """
        frequency = "weekly" if self.is_switched else self.spec.frequency or NATIVE
        start = start or self.spec.start
        return self.replace(start=start, end=end or self.spec.end, frequency=frequency)

    # What moves together

    @shelved
    def codependence(self, **options: Any) -> "portdep.Codependence":
        """The matrix of the chosen measure."""
        return portdep.codependence(self._measured, self.spec.measure, self.executor, **options)

    def rolling_codependence(self, **options: Any) -> pd.DataFrame:
        """The matrix of the chosen measure in each of many windows."""
        options |= {"executor": self.executor}
        return portdep.rolling_codependence(self._measured, self.spec.measure, **options)

    @property
    def _measured(self) -> Dataset:
        data = self.data
        if not self.spec.remove_market:
            return data
        if isinstance(data, GivenMatrix):
            return portdep.from_matrix(portdep.detone(data), data.n_obs)
        return Dataset.of(portdep.remove_market(data), compare_hours=False)

    def tree(self) -> "portdep.Tree":
        """The tree of `cluster`, uncut."""
        return self.cluster().cut(1)

    def cluster(self) -> "portdep.Tree":
        """The tree in which each group is one branch, with the groups as its labels.

        A chosen linkage or cut gives the plain tree and its clusters. So does data in which groups
        cannot be looked for. Where there are none to find, the plain tree is left whole.
        """
        if self.spec.n_clusters is not None:
            return self._plain_tree().cut(self.spec.n_clusters)
        found = self.groups_if_any()
        if found is not None and found.n_groups == 1:
            return self._plain_tree().cut(1)
        if found is None or self.spec.linkage is not None:
            return self._plain_tree()
        return self._grouped_tree()

    @shelved
    def _plain_tree(self) -> "portdep.Tree":
        return portdep.cluster(self.codependence(), self.spec.linkage or "average")

    @shelved
    def _grouped_tree(self) -> "portdep.Tree":
        return portdep.cluster(self.codependence(), groups=self.find_groups().labels)

    def partition(self) -> Partition:
        """The labels of `cluster`, with their names and the word for them: group or cluster."""
        from portdep.study.clusters import named_clusters

        is_plain = self.spec.linkage is not None or self.spec.n_clusters is not None
        found = None if is_plain else self.groups_if_any()
        if found is None:
            return named_clusters(self.cluster(), self.codependence(), self.sectors)
        return Partition(found.labels, found.names, GROUP)

    @shelved
    def spanning_tree(self) -> "portdep.SpanningTree":
        """The matrix's minimum spanning tree."""
        return portdep.spanning_tree(self.codependence())

    @shelved
    def planar_graph(self) -> "portdep.PlanarGraph":
        """The matrix's planar filtered graph."""
        return portdep.planar_graph(self.codependence())

    def find_groups(self, **options: Any) -> "portdep.Groups":
        """The groups among all the assets, named by their sectors."""
        # Sectors may come with the weights. As an argument, they keep the weights out of the key.
        sectors = self.sectors
        return self._groups(ByAsset.of({} if sectors is None else sectors, "sectors"), **options)

    @shelved
    def _groups(self, sectors: ByAsset, **options: Any) -> "portdep.Groups":
        options |= {"sectors": sectors.given(), **self._resampling}
        return portdep.find_groups(self.data, self.spec.measure, **options)

    def groups_if_any(self) -> "portdep.Groups | None":
        """The groups, unless there are too few rows to look for them, or only a matrix."""
        data = self.data
        if isinstance(data, GivenMatrix) or len(data.returns) < MIN_OVERLAP:
            return None
        return self.find_groups()

    def compare_groups(self, other: "Study") -> "portdep.GroupComparison":
        """How the groups of another study differ from these.

        Parameters
        ----------
        other : Study
            Such as one that `period` or `replace` gives.

        Returns
        -------
        GroupComparison
        """
        return portdep.compare_groups(self.find_groups(), other.find_groups())

    # Pairs and leads

    @shelved
    def nonlinear_pairs(self, **options: Any) -> "portdep.NonlinearPairs":
        """The pairs with more dependence than linear correlation explains."""
        return portdep.nonlinear_pairs(self.data, **self._resampling, **options)

    @shelved
    def pairwise_tests(self, **options: Any) -> "portdep.PairwiseTests":
        """A test of independence for every pair."""
        return portdep.pairwise_tests(self.data, **self._resampling, **options)

    @shelved
    def examine_pair(
        self, a: Hashable | None = None, b: Hashable | None = None, **options: Any
    ) -> "portdep.Pair":
        """Two assets by every measure and test. Their lags are those that `lead_lag` sees.

        Parameters
        ----------
        a, b : optional
            Their names. One that is not given is the closest there is.
        **options
            Those of `examine_pair`.

        Returns
        -------
        Pair
        """
        if a is None or b is None:
            a, b = self._closest_pair(b if a is None else a)
        options |= {"lag_returns": self.native if self.is_switched else None, "rng": self.spec.seed}
        return portdep.examine_pair(self.data, a, b, **options)

    def _closest_pair(self, asset: Hashable | None) -> tuple[Hashable, Hashable]:
        matrix = self.codependence()
        if asset in matrix.distance:
            return asset, matrix.distance[asset].drop(asset).fillna(1).idxmin()
        if asset is not None:
            raise InputError(f"{asset} is not among the assets that have returns in this period.")
        closest = matrix.closest_pairs(1)
        if closest.empty:
            raise InputError(matrix.summary)
        return closest["asset"].item(), closest["other"].item()

    @shelved
    def lead_lag(self, **options: Any) -> "portdep.LeadLag":
        """Who leads whom, before any switch to weekly returns."""
        return portdep.lead_lag(self.native, executor=self.executor, **options)

    # Noise and change

    @shelved
    def spectrum(self) -> "portdep.Spectrum":
        """The eigenvalues against those of noise."""
        return portdep.spectrum(self.data)

    @shelved
    def stability(self, **options: Any) -> "portdep.Stability":
        """The comparison of denoisers."""
        return portdep.stability(self.data, **self._resampling, **options)

    def denoise(self) -> pd.DataFrame:
        """The correlation matrix under the chosen denoiser."""
        return portdep.denoise(self.data, self.spec.denoiser, rng=self.spec.seed)

    def denoise_covariance(self) -> pd.DataFrame:
        """The covariance matrix under the chosen denoiser."""
        return portdep.denoise_covariance(self.data, self.spec.denoiser, rng=self.spec.seed)

    def detone(self, *, covariance: bool = False, **options: Any) -> pd.DataFrame:
        """The denoised correlation or covariance, without its first principal components."""
        matrix = self.denoise_covariance() if covariance else self.denoise()
        return portdep.detone(matrix, **options)

    def through_time(self, **options: Any) -> "portdep.Changes":
        """The regimes, with the book's figures if there is one, and explained by the groups."""
        result = self._regimes(**options).with_groups(self.groups_if_any)
        return result if self.weights is None else result.with_book(self.data, **self._book)

    @shelved
    def _regimes(self, **options: Any) -> "portdep.Changes":
        return portdep.through_time(self.data, executor=self.executor, **options)

    # The book

    @shelved
    def forecast(self) -> "portdep.Forecast":
        """The coming month's covariance of all the assets."""
        return portdep.forecast(self.data, **self._resampling)

    @shelved
    def risk_model(self) -> "RiskModel":
        """The one covariance behind every figure of a book. No weight changes it."""
        from portdep.portfolio.model import RiskModel

        data = self._investable
        method = self.spec.method
        given: Dataset | RaggedSample = data
        if data is self.data and not isinstance(data, GivenMatrix):
            RiskModel.require_affordable(data, method, self.executor)
            given = self._ragged()
        return RiskModel.of(given, self.benchmark, method, self.spec.seed, self.executor)

    @remembered
    def _ragged(self) -> "RaggedSample":
        """The regressions of short histories, which the book and the representatives both need."""
        from portdep.denoising.estimate import RaggedSample

        return RaggedSample.of(self.data)

    @property
    def _book(self) -> dict[str, Any]:
        self._refuse_held_yields()
        return {"weights": self.weights, "nav": self.spec.nav}

    @property
    def _grouping(self) -> "Grouping":
        if self.spec.group_by == "groups":
            return self.groups_if_any() or {}
        if self.sectors is None:
            raise InputError("To divide the book by sectors, give the sectors.")
        return self.sectors

    @shelved
    def diversification(self, **options: Any) -> "portdep.Diversification":
        """The book's volatility and bets, and its risk by holding and by group."""
        options |= {"groups": self._grouping, "rng": self.spec.seed}
        return portdep.diversification(self.risk_model(), **self._book, **options)

    def what_if(self, new_weights: Any) -> "portdep.WhatIf":
        """Measure the book as it is, and with other weights.

        Parameters
        ----------
        new_weights : path, mapping, Series or holdings table
            The whole book after the change.

        Returns
        -------
        WhatIf
        """
        new = self.replace(weights=new_weights).weights
        model, seed = self.risk_model(), self.spec.seed
        return portdep.what_if(
            model, new_weights=new, groups=self._grouping, rng=seed, **self._book
        )

    @shelved
    def track_record(self) -> "portdep.TrackRecord":
        """How the forecast has done on this book, and the range for next month."""
        model = self.replace(method=FORECAST).risk_model()
        return portdep.track_record(model, executor=self.executor, **self._book)

    @shelved
    def exposures(self) -> "portdep.Exposures":
        """The betas of the book and its groups to the factors."""
        factors = self.factors
        return portdep.exposures(self.data, factors=factors, groups=self._grouping, **self._book)

    @shelved
    def replay(self, **options: Any) -> "portdep.Replay":
        """The book in the worst stretches of its history, and in any given periods."""
        return portdep.replay(self._bridged(), groups=self._grouping, **self._book, **options)

    @shelved
    def add_or_drop(self, **options: Any) -> "portdep.AddOrDrop":
        """What single trades would do to the book."""
        return portdep.add_or_drop(self.risk_model(), **self._book, **options)

    @shelved
    def allocation(self, **options: Any) -> "portdep.Allocation":
        """Other allocations of the same holdings."""
        options |= {
            "measure": self.spec.measure,
            "linkage": self.spec.linkage or "average",
            **self._resampling,
        }
        return portdep.allocation(self.risk_model(), **self._book, **options)

    @shelved
    def representatives(self, k: int | None = None) -> "portdep.Representatives":
        """The assets that best stand in for all of them.

        Parameters
        ----------
        k : int, optional
            How many. The default is a quarter of the assets, and at most eight.

        Returns
        -------
        Representatives
        """
        from portdep.portfolio.representatives import require_affordable_choice

        data = self.data
        assets = data.assets
        if k is None:
            k = min(max(len(assets) // _ASSETS_PER_REPRESENTATIVE, 1), _MOST_REPRESENTATIVES)
        if isinstance(data, GivenMatrix):
            return portdep.representatives(data, k)
        require_affordable_choice(data, k)
        return portdep.representatives(self._ragged(), k, rng=self.spec.seed)

    @property
    def _resampling(self) -> dict[str, Any]:
        return {"rng": self.spec.seed, "executor": self.executor}
