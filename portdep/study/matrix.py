"""A matrix as a study's source, and what the study's choices say of it."""

import os
from typing import TYPE_CHECKING

from portdep._core.errors import InputError
from portdep.data.given import GivenMatrix, Units, percent_of, periods_a_year
from portdep.data.history import History
from portdep.io.files.options import Options
from portdep.study.inputs import InMemory, Location, file_name, overrides_of, readable, uncorrected
from portdep.study.spec import NATIVE, Spec

if TYPE_CHECKING:
    from portdep.io.files.matrix import MatrixFile

_OFF_SQUARE = 3  # A matrix may have a few more columns, such as volatilities.
_ALONE = "A matrix cannot be joined with other data."


def matrix_in_memory(spec: Spec) -> GivenMatrix | None:
    """The matrix that was handed over in Python, if any."""
    parts = spec.source or ()
    for part in parts:
        if isinstance(part, InMemory) and isinstance(part.data, GivenMatrix):
            if len(parts) > 1:
                raise InputError(f"{_ALONE} Give it alone.")
            return part.data
    return None


def _options(file: Location, spec: Spec) -> Options:
    return spec.reading.corrected(Options(**overrides_of(file)))


def _can_be_read_again(location: Location) -> bool:
    """A pipe cannot, and opening it again would wait for a writer."""
    file = uncorrected(location)
    return not isinstance(file, str) or os.path.isfile(file)  # noqa: PTH113


def matrix_in_file(spec: Spec) -> "MatrixFile | None":
    """The matrix of the study's file, if it has one."""
    from portdep.io.files.matrix import matrix_file_if_any  # Slow to import.

    parts = spec.source or ()
    for part in parts:
        if isinstance(part, Location) and _can_be_read_again(part):
            contents = matrix_file_if_any(readable(part), _options(part, spec))
            if contents is not None and len(parts) > 1:
                raise InputError(f"{_ALONE} Give {file_name(part)} alone.")
            if contents is not None:
                return contents
    return None


def is_nearly_square(history: History) -> bool:
    """Whether it has about as many dates as assets, as a matrix that was read as one would."""
    tables = [table for table in (history.prices, history.returns) if table is not None]
    return any(abs(len(table) - table.shape[1]) <= _OFF_SQUARE for table in tables)


def stated(spec: Spec) -> tuple[int | None, str | None, bool | None]:
    """The `n_obs`, `frequency` and `percent` of `from_matrix`, as the choices give them."""
    (part,) = spec.source or ()
    options = _options(part, spec) if isinstance(part, Location) else spec.reading
    frequency = None if spec.frequency == NATIVE else spec.frequency
    return spec.n_obs, frequency, percent_of(options.values)


def restated(given: GivenMatrix, spec: Spec) -> GivenMatrix:
    """A matrix with what the choices add. They may not contradict its units."""
    n_obs, frequency, percent = stated(spec)
    own = given.units
    per_year = periods_a_year(frequency)
    for old, new in [(own.per_year, per_year), (own.percent, percent)]:
        if None not in (old, new) and old != new:
            raise InputError(
                "The matrix already has another frequency or percent. These say what its numbers "
                "are, and do not convert them."
            )
    units = Units(per_year or own.per_year, own.percent if percent is None else percent)
    n_obs = n_obs or given.n_obs
    return GivenMatrix(given.correlation, given.volatility, n_obs, units, given.source_notes)
