"""Add, correct and remove files. Each is read before anything changes."""

import secrets
from collections.abc import Sequence
from dataclasses import asdict, replace
from hashlib import sha256
from typing import Any

from portdep import InputError, Study, exposures
from portdep._core.options import choose
from portdep._core.parallel import checkpoint
from portdep._core.text import count, listing
from portdep.io.files.options import Options
from portdep.io.files.sources import stem_of
from portdep.portfolio.benchmark import with_benchmark
from portdep.study.inputs import (
    FILE,
    READING,
    Location,
    Upload,
    file_name,
    location_of,
    overrides_of,
    uncorrected,
)

from ..desk import Notice, Refused
from ..wording import in_page_words
from ..work import NAMED_ROLES, ROLES, Work
from ..workspace import Workspace
from .asking import Request

_GUESSED = ("source", "weights", "sectors")  # What a dropped file is tried as, in this order.
_ABOUT_OTHER_DATA = ("focus", "find", "a", "b", "k", "date", "split", "pick", "replay")
_PERIOD = ("start", "end", "frequency")
_MOST_REFUSED = 20  # Files, which are held in memory.
_TO_DATA = ("Correct it under Data", {"view": "data"})


def identity(part: Any) -> str:
    """Text by which a page names a file or a table, without its path."""
    alone = uncorrected(part) if isinstance(part, Location) else part
    return sha256(repr(alone).encode()).hexdigest()[:16]


def alone(base: Study, role: str, file: Location) -> Study:
    """A study of one file in one role, and of nothing else that a user chose."""
    study = Study().replace(**{role: file})
    study.memo = base.memo
    return study


def _role_of(base: Study, file: Location, role: str) -> str:
    """The first role that a file can be read in, or else the reason for each that was tried."""
    reasons = {}
    for tried in [role] if role else _GUESSED:
        try:
            _ = alone(base, tried, file).reading_notes
            return tried
        except InputError as error:
            reasons[tried] = in_page_words(str(error))
    if role or reasons["source"] == reasons["weights"]:
        raise InputError(reasons[role or "source"])
    opening = f"Cannot read {file_name(file)}. "
    as_prices, as_holdings = (reasons[name].removeprefix(opening) for name in _GUESSED[:2])
    raise InputError(f"{opening}As prices: {as_prices} As holdings: {as_holdings}")


def with_own_readings(work: Work) -> Work:
    """Overrides from the command line are for the files named there, and no others."""
    common = {name: value for name, value in asdict(work.spec.reading).items() if value}
    parts = work.parts("source")
    if not common or not any(isinstance(part, Location) for part in parts):
        return work
    parts = [
        {FILE: part} | common | overrides_of(part) if isinstance(part, Location) else part
        for part in parts
    ]
    return work.with_parts("source", parts).choosing(**asdict(Options()))


def use_sources(request: Request, parts: list[Any], name: str = "") -> dict[str, str]:
    """Make these the prices, if they can be joined. Gives the settings that no longer fit."""
    page = request.now()
    study = page.study_of(with_own_readings(page.work).with_parts("source", parts))
    _ = study.history
    is_other_data = not parts or page.work.spec.source is None
    unfit = list(_ABOUT_OTHER_DATA) if is_other_data else ["focus", "date"]
    try:
        study.to_returns()
    except InputError:
        is_other_data = True
    if is_other_data:
        unfit += _PERIOD
    assets = set(map(str, study.history.assets))
    for setting in ("find", "a", "b", *NAMED_ROLES):
        if not set(page.settings[setting].split("|")) <= assets | {""}:
            unfit.append(setting)
    go = dict.fromkeys(unfit, "")

    def change(work: Work) -> Work:
        if work.spec.source is None and work.spec.weights is None:
            work = work.starting_again()  # Its weights were those of the sample's assets.
        return with_own_readings(work).with_parts("source", parts)

    replace(request, page=request.page.at(**go)).save(change, name)
    return go


def _use_book(request: Request, file: Location, go: dict[str, str]) -> str:
    """Make a file the holdings. Another book's trial and capital stay with that book."""
    page = request.now()
    work = page.work
    given = page.unedited.holdings
    new = alone(page.base, "weights", file).holdings
    if given is not None and new is not None and given.equals(new):
        request.save(lambda work: work.choosing(weights=file))
        return " It is the same book, so your trial weights stand." if work.trial else ""
    kept = ""
    if work.trial:
        name = request.free_name(f"{work.name}, before {file_name(file)}")
        earlier = page.store.portable(page.owner, work)
        page.store.save(page.owner, replace(earlier, key=secrets.token_hex(8), name=name))
        kept = f" The earlier book and your trial weights are kept under Data, as “{name}”."
    if work.spec.weights is not None and work.spec.nav is not None:
        go["nav"] = ""
        request = replace(request, page=request.page.at(nav=""))
        kept += f" Capital is Auto again, as {work.spec.nav:,.0f} was that of the earlier book."
    stem = stem_of(file_name(file))
    request.save(lambda work: replace(work.choosing(weights=file), edits=()), stem)
    return kept


def _supersedes(base: Study, new: Location, old: Any) -> bool:
    """Whether a file is a newer copy of another: its name, all its assets, and on to its end."""
    if not isinstance(old, Location) or file_name(old) != file_name(new):
        return False
    newer, older = (alone(base, "source", file).all_rows for file in (new, old))
    has_end = newer.index[0] <= older.index[-1] <= newer.index[-1]
    return bool(has_end and older.columns.isin(newer.columns).all())


def _use_prices(request: Request, files: Sequence[Location], go: dict[str, str]) -> str:
    """Files join those in use, or replace their own older copies."""
    names = [file_name(file) for file in files]
    base = request.page.base
    before = with_own_readings(request.now().work).parts("source")
    kept = [old for old in before if not any(_supersedes(base, new, old) for new in files)]
    go |= use_sources(request, [*kept, *files], stem_of(names[0]))
    n_assets = len(request.now().at(**go).unedited.history.assets)
    verb = "Added" if len(kept) == len(before) else "Updated"
    ending = "" if before else " It replaces the sample."
    if n_assets == 1:
        ending += " Add at least one more, to compare it with."
    return f"{verb} {listing(names, 3)}: the data has {count(n_assets, 'asset')}.{ending}"


def _check_fit(page: Workspace, role: str, file: Location) -> None:
    """Refuse a benchmark or factors that cannot go with the prices, which may be yet to come."""
    if page.work.spec.source is None:
        return
    study = page.at(start="", end="").unedited.replace(weights=None, **{role: file})
    if role == "benchmark":
        with_benchmark(study.data, study.benchmark)
    else:
        exposures(study.data, factors=study.factors)


def _use(request: Request, role: str, files: Sequence[Location], go: dict[str, str]) -> str:
    if role == "source":
        return _use_prices(request, files, go)
    if len(files) > 1:
        names = listing(map(file_name, files), 3)
        raise InputError(f"{names} all read as {ROLES[role].lower()}. Give one such file.")
    said = f"Using {file_name(files[0])} as the {ROLES[role].lower()}."
    if role == "weights":
        return said + _use_book(request, files[0], go)
    if role == "sectors" and not request.text("role"):
        said += " No weights could be read from it. If it is a book, add it as Holdings under Data."
    if role in NAMED_ROLES:
        _check_fit(request.now(), role, files[0])
        go[role] = ""
    request.save(lambda work: work.choosing(**{role: files[0]}))
    return said


def _take(request: Request, files: Sequence[Location], role: str) -> Notice:
    """Use the files that can be read, and keep the others for a correction."""
    if role:
        choose(ROLES, role, "kind of file")
    desk = request.page.desk
    by_role: dict[str, list[Location]] = {name: [] for name in ROLES}
    refused = []
    for done, file in enumerate(files):
        checkpoint("Reading files", done, len(files))
        try:
            by_role[_role_of(request.page.base, file, role)].append(file)
        except InputError as error:
            refused.append(Refused(file, role, str(error)))
    said = []
    go: dict[str, str] = {}
    for name, accepted in by_role.items():
        try:
            if accepted:
                said.append(_use(replace(request, page=request.page.at(**go)), name, accepted, go))
        except InputError as error:
            refused += [Refused(file, name, str(error)) for file in accepted]
    tried = {file_name(file) for file in files}
    others = [one for one in desk.refused if file_name(one.file) not in tried]
    desk.refused = [*refused, *others][:_MOST_REFUSED]
    if not refused:
        return Notice(" ".join(said), go=go)
    more = f" {count(len(refused) - 1, 'other file')} could not be used." if refused[1:] else ""
    unchanged = "" if said else " Nothing was changed."
    return Notice(" ".join([*said, refused[0].reason]) + more + unchanged, True, go, _TO_DATA)


def add_files(request: Request) -> Notice:
    """Files that were dropped or chosen. With no role, each is whatever it can be read as."""
    page = request.now()
    parts = [part for role in ROLES for part in page.work.parts(role)]
    known = {file_name(part): overrides_of(part) for part in parts if isinstance(part, Location)}

    def as_before(file: Upload) -> Location:
        """A newer copy of a file is read as that one was."""
        return location_of({FILE: file} | known.get(file.name, {}))

    return _take(request, [as_before(file) for file in request.files], request.text("role"))


def refuse(request: Request) -> Notice:
    """Files that the page would not send. Its reason then stands until it is closed."""
    return Notice(request.text("problem"), is_problem=True)


def _corrected(request: Request, file: Location) -> Location:
    return location_of({FILE: file} | {name: request.text(name) for name in READING})


def retry_file(request: Request) -> Notice:
    """Read a refused file again, with corrections."""
    refused = request.page.desk.refused
    file = refused[request.place(refused, lambda one: identity(one.file))].file
    notice = _take(request, [_corrected(request, file)], request.text("role"))
    return replace(notice, offer=None)


def forget_file(request: Request) -> Notice:
    """Give up on a refused file."""
    refused = request.page.desk.refused
    del refused[request.place(refused, lambda one: identity(one.file))]
    return Notice()


def _remove_book(request: Request) -> dict[str, str]:
    """The trial and the capital go with the holdings. Undo brings the trial back."""
    request = replace(request, page=request.page.at(nav=""))
    request.save(lambda work: work.choosing(weights=None).starting_again())
    return {"nav": ""}


def _replace_part(request: Request, role: str, parts: list[Any]) -> dict[str, str]:
    if role == "source":
        return use_sources(request, parts)
    if role == "weights":
        return _remove_book(request)
    request.save(lambda work: work.with_parts(role, parts))
    return {}


def _named_part(request: Request) -> tuple[str, list[Any], int]:
    role = request.text("role")
    choose(ROLES, role, "kind of file")
    parts = with_own_readings(request.now().work).parts(role)
    return role, parts, request.place(parts, identity)


def correct_file(request: Request) -> Notice:
    """Read one file of the study in another way."""
    role, parts, place = _named_part(request)
    file = parts[place] = _corrected(request, parts[place])
    _role_of(request.page.base, file, role)
    go = {"file": ""}
    ending = ""
    if role == "weights":
        ending = _use_book(request, file, go)
    else:
        if role in NAMED_ROLES:
            _check_fit(request.now(), role, file)
        go |= _replace_part(request, role, parts)
    return Notice(f"Read {file_name(file)} again.{ending}", go=go)


def remove_file(request: Request) -> Notice:
    """Take one file or table out of the study."""
    role, parts, place = _named_part(request)
    part = parts.pop(place)
    go = _replace_part(request, role, parts)
    name = file_name(part) if isinstance(part, Location) else "it"
    ending = " The sample is shown again." if role == "source" and not parts else ""
    return Notice(f"Removed {name}.{ending}", go=go)
