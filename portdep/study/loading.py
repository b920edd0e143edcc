"""From a Spec to returns, weights and sectors. Every interface loads its data here."""

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, cast

import pandas as pd

import portdep
from portdep._core.errors import InputError
from portdep._core.text import listing
from portdep.data.closing import closing_leads
from portdep.data.dataset import Dataset
from portdep.data.false_returns import false_returns
from portdep.data.given import GivenMatrix
from portdep.data.history import History
from portdep.data.matrices import NEEDS_ROWS
from portdep.data.names import matched
from portdep.data.notes import Note, notes_of
from portdep.io.files.options import Options
from portdep.portfolio.weights import Weights, fractions_of_capital
from portdep.study.file import DATA_KEYS
from portdep.study.inputs import (
    ByAsset,
    InMemory,
    Location,
    Names,
)
from portdep.study.matrix import (
    is_nearly_square,
    matrix_in_file,
    matrix_in_memory,
    restated,
    stated,
)
from portdep.study.memo import Memo, remembered
from portdep.study.parts import history_of, read_corrected, without_flags
from portdep.study.shelf import digest_of
from portdep.study.spec import NATIVE, Spec

if TYPE_CHECKING:
    from portdep.io.files.matrix import MatrixFile
    from portdep.portfolio.benchmark import GivenBenchmark

_FEWEST_FOR_SERIES = 3  # Rows. A holdings file with a date column reads as one or two.


def _without_false_returns(data: Dataset) -> Dataset:
    """Returns on their own rows. With none that is false, a Study agrees with a plain call."""
    false, notes = false_returns(data.returns, clean=True)
    if not false.any():
        return data
    return Dataset(data.returns.mask(false), list(dict.fromkeys(data.notes + notes)))


class Loader:
    """The data of a Spec. Nothing is read until it is asked for, and nothing is read twice."""

    def __init__(self, spec: Spec, memo: Memo) -> None:
        self.spec = spec
        self.memo = memo

    @remembered
    def _contents(self) -> "History | MatrixFile | GivenMatrix":
        """What the source holds. Prices are tried first, so that they are read only once."""
        source = self.spec.source
        if source is None:
            return History.of_prices(portdep.sample_prices())
        given = matrix_in_memory(self.spec)
        if given is not None:
            return given
        try:
            history = history_of(source, self.spec.reading)
        except InputError:
            contents = matrix_in_file(self.spec)
            if contents is None:
                raise
            return contents
        # Names such as Mar-24 or 2002 make a matrix look like a history.
        if is_nearly_square(history):
            return matrix_in_file(self.spec) or history
        return history

    @property
    def history(self) -> History:
        """The prices or returns as they were read, before any calendar or period."""
        contents = self._contents()
        if not isinstance(contents, History):
            raise InputError(NEEDS_ROWS)
        return contents

    @property
    def matrix(self) -> GivenMatrix | None:
        """The correlation or covariance, if the source is one. It is then the `data`."""
        if not isinstance(self._contents(), History):
            return self._matrix()
        if self.spec.n_obs is not None:
            raise InputError("n_obs is for a matrix, and this data has rows. Leave it out.")
        return None

    @remembered
    def _matrix(self) -> GivenMatrix:
        contents = self._contents()
        assert not isinstance(contents, History)
        if self.spec.start or self.spec.end:
            raise InputError("A matrix has no dates, so it takes no start or end.")
        if isinstance(contents, GivenMatrix):
            return restated(contents, self.spec)
        return contents.given(*stated(self.spec))

    @property
    def _assets(self) -> pd.Index:
        return (self.matrix or self.history).assets

    @remembered
    def _whole_period(self, kind: str, frequency: str | None) -> Dataset:
        first, *others = self.spec.source or [None]
        is_ready = self.history.prices is None and kind == "simple" and frequency is None
        if isinstance(first, InMemory) and not others and is_ready:
            return _without_false_returns(first.data) if self.spec.clean else first.data
        return self.history.dataset(kind, frequency, self.spec.clean)

    def _in_period(self, kind: str, frequency: str | None) -> Dataset:
        whole = self._whole_period(kind, None if frequency == NATIVE else frequency)
        open_days = None
        if whole.row_name != "day" and (self.spec.start or self.spec.end):
            finest = self._whole_period("simple", None)
            open_days = finest.returns.index if finest.row_name == "day" else None
        return whole.between(self.spec.start, self.spec.end, open_days=open_days)

    def to_returns(self, kind: str = "simple") -> pd.DataFrame:
        """The returns of the period, at the chosen frequency or else at the data's own.

        Parameters
        ----------
        kind : {"simple", "log"}

        Returns
        -------
        DataFrame
        """
        return self._in_period(kind, self.spec.frequency).to_frame()

    @property
    def all_rows(self) -> pd.DataFrame:
        """The returns at the data's own frequency, whatever the period."""
        return self._whole_period("simple", None).returns

    @property
    @remembered
    def native(self) -> Dataset:
        """The returns before any switch to weeks, in which a lead of one day shows."""
        return Dataset.of(self.to_returns(), compare_hours=False)

    @remembered
    def _bridged(self) -> Dataset:
        """Returns that compound to each asset's true change between any two dates."""
        if self.history.prices is None:
            return self.native
        frequency = None if self.spec.frequency == NATIVE else self.spec.frequency
        clean = self.spec.clean
        whole = self.history.bridged(clean).dataset(frequency=frequency, clean=clean)
        return Dataset(whole.between(self.spec.start, self.spec.end).returns, self.native.notes)

    @remembered
    def _closing_note(self) -> str | None:
        leads = [] if self.spec.frequency else closing_leads(self.native.returns)
        if not leads:
            return None
        return (
            "Using weekly returns, because these markets seem to close at different hours: "
            f"{leads[0].detail}. To override, choose daily."
        )

    @property
    def is_switched(self) -> bool:
        """Whether returns were made weekly, as closing hours differ and no frequency was chosen."""
        return self._closing_note() is not None

    @property
    def data(self) -> Dataset:
        """The returns on which assets are compared, or the matrix that stands in for them."""
        if self.matrix is not None:
            return self.matrix
        note = self._closing_note()
        if note is None:
            return self.native
        weekly = self._in_period("simple", "weekly")
        return Dataset(weekly.returns, [*weekly.notes, note])

    @property
    def returns(self) -> pd.DataFrame:
        """The same as a DataFrame."""
        return self.data.to_frame()

    @property
    @remembered
    def holdings(self) -> pd.DataFrame | None:
        """The holdings file as it was read, if the weights come from one."""
        file = self.spec.weights
        if file is None or isinstance(file, ByAsset):
            return None
        return read_corrected(portdep.read_holdings, file)

    @property
    def weights(self) -> Weights:
        """The weights as the analyses take them. None means equal weights."""
        given = self.spec.weights
        return given.given() if isinstance(given, ByAsset) else self.holdings

    @property
    def _yields(self) -> pd.Index:
        assets = self._assets
        return assets[assets.isin([] if self.matrix else self.history.yields)]

    def _refuse_held_yields(self) -> None:
        if self._yields.empty:
            return
        weights, _ = fractions_of_capital(self.weights, self._assets, self.spec.nav)
        held, _ = matched(weights, self._yields)
        if len(held):
            raise InputError(
                f"A book cannot hold {listing(held.index)}: a change in yield is no return. Give "
                "holdings without it, and use it as a factor."
            )

    @property
    def _investable(self) -> Dataset:
        """The data without any yields, which no trade can buy."""
        data = self.data
        if self._yields.empty:
            return data
        return Dataset(data.returns.drop(columns=self._yields, errors="ignore"), data.notes)

    @remembered
    def _outside(self, file: Location) -> Dataset:
        """The returns of a file that is not among the sources, on its own calendar."""
        return history_of([file], Options()).dataset(clean=self.spec.clean)

    @remembered
    def _benchmark_file(self, file: Location) -> pd.DataFrame:
        """Its returns if it has a history, and otherwise its holdings."""
        try:
            series = self._outside(file)
            if len(series.returns) >= _FEWEST_FOR_SERIES:
                return series.to_frame()
            problem = "It has too few dates for a history."
        except InputError as error:
            problem = str(error)
        try:
            return read_corrected(portdep.read_holdings, file)
        except InputError as error:
            raise InputError(
                f"The benchmark is neither prices nor holdings. As prices: {problem} "
                f"As holdings: {without_flags(error)}"
            ) from None

    @property
    def benchmark(self) -> "GivenBenchmark":
        """The benchmark as the analyses take it: a name, returns or holdings."""
        given = self.spec.benchmark
        if isinstance(given, Names):
            if len(given.names) != 1:
                raise InputError("A benchmark is one asset, or a file of returns or of holdings.")
            return cast(str, given.names[0])
        if isinstance(given, ByAsset):
            return cast("GivenBenchmark", given.given())
        if isinstance(given, InMemory):
            return given.data.returns
        return None if given is None else self._benchmark_file(given)

    @property
    def factors(self) -> list[Hashable] | Dataset | None:
        """The factors as `exposures` takes them: names or returns."""
        given = self.spec.factors
        if isinstance(given, ByAsset):
            raise InputError("Factors are names of assets, or returns with dates.")
        if isinstance(given, Names):
            return list(given.names)
        if isinstance(given, InMemory):
            return given.data
        return None if given is None else self._outside(given)

    @remembered
    def _given_sectors(self) -> "pd.Series[Any] | None":
        given = self.spec.sectors
        if isinstance(given, ByAsset):
            return pd.Series(given.given(), dtype="str")
        if given is not None:
            return read_corrected(portdep.read_sectors, given)
        return None if self.holdings is None else self.holdings.get("sector")

    @property
    @remembered
    def sectors(self) -> "pd.Series[str] | None":
        """By asset: those given, else those of the holdings file, else the sample's own."""
        known = self._given_sectors()
        if known is None:
            return portdep.sample_sectors() if self.spec.source is None else None
        return matched(known.dropna(), self._assets)[0]

    def content_of(self, choice: str) -> str:
        """Text that stands for a choice from one run to the next. A file counts by what it held."""
        is_file = choice in DATA_KEYS and isinstance(vars(self.spec)[choice], Location)
        if choice == "source" or is_file:
            return self._digest(choice)
        return self.spec.token(choice)

    @remembered
    def _digest(self, choice: str) -> str:
        loaders: dict[str, Callable[[], object]] = {
            "source": self._contents,
            "weights": lambda: self.holdings,
            "sectors": self._given_sectors,
            "benchmark": lambda: self.benchmark,
            "factors": lambda: self.factors,
        }
        return digest_of(loaders[choice]())

    @property
    def reading_notes(self) -> list[str]:
        """How each of the files was read. This reads them all."""
        notes = [note for note in (self.matrix or self.history).notes if not isinstance(note, Note)]
        notes += notes_of(self.holdings)
        if isinstance(self.spec.benchmark, Location):
            notes += notes_of(self.benchmark)
        if isinstance(self.spec.factors, Location):
            notes += self._outside(self.spec.factors).notes
        sectors = self.sectors
        if sectors is not None and self._given_sectors() is not None:
            n_assets = len(self._assets)
            notes.append(f"Sectors are known for {len(sectors):,} of the {n_assets:,} assets.")
        return notes

    @property
    def notes(self) -> list[str]:
        """Everything that is noted of the data in use."""
        return list(dict.fromkeys([*self.reading_notes, *self.data.notes]))
