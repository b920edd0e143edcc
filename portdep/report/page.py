"""The report: one HTML file that opens offline and prints on A4 or Letter."""

import os
from collections.abc import Iterable
from concurrent.futures import Executor
from datetime import date
from typing import Any

from jinja2 import Environment, PackageLoader, Template
from plotly.offline import get_plotlyjs

from portdep._core.errors import InputError
from portdep._core.text import day
from portdep.data.dataset import Returns
from portdep.figures import CONFIG, zoom_script
from portdep.io.saving import replacing
from portdep.portfolio.weights import Weights
from portdep.report import method
from portdep.report.chapters import CHAPTERS, METHOD, SUMMARY, body, chosen, is_on_denoising
from portdep.report.summary import book_page, checked_news, findings
from portdep.sections.blocks import Block, Chart, Table
from portdep.sections.data import describe
from portdep.study.shelf import shelved
from portdep.study.study import Study

__all__ = ["CHAPTERS", "render", "write_report"]

_LONGEST_TITLE = 200  # Characters: four lines, which the first page still has room for.
_MOST_UNBROKEN = 14  # Rows. To keep a longer table on one page would leave too large a gap.
_LONGEST_UNWRAPPED = 12  # Characters of a cell: a date, or a ticker.
_LONGEST_WORD = 24  # A longer one may be broken anywhere, or it could push a table off the page.


def _is_printed(block: Block) -> bool:
    return isinstance(block, Chart) or (isinstance(block, Table) and bool(block.rows))


def _is_unbroken(block: Block) -> bool:
    return not isinstance(block, Table) or min(block.most, len(block.frame)) <= _MOST_UNBROKEN


def _is_half(block: Block) -> bool:
    """Whether a table goes beside another. Long names need the whole width."""
    if not isinstance(block, Table) or not block.half:
        return False
    return all(len(cell) <= _LONGEST_UNWRAPPED for row in block.rows for cell in row)


def _text_class(cell: str) -> str:
    if len(cell) <= _LONGEST_UNWRAPPED:
        return "short"
    return "long" if any(len(word) > _LONGEST_WORD for word in cell.split()) else ""


def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("portdep.report", ""),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests["chart"] = lambda block: isinstance(block, Chart)
    environment.tests["half"] = _is_half
    environment.tests["printed"] = _is_printed
    environment.tests["unbroken"] = _is_unbroken
    environment.filters["text_class"] = _text_class
    return environment.get_template("report.html")


def _title(given: str | None, keys: tuple[str, ...]) -> str:
    title = " ".join((given or "").split())
    if len(title) > _LONGEST_TITLE:
        raise InputError(
            f"A title can have {_LONGEST_TITLE} characters, and this has {len(title)}."
        )
    if title:
        return title
    return "Denoising stability report" if is_on_denoising(keys) else "Diversification report"


@shelved
def _page(
    study: Study, title: str, keys: tuple[str, ...], since_check: tuple[str, ...], today: date
) -> str:
    # Data with no tree, or weights that fit no asset, are mistakes to correct and not to report.
    if SUMMARY in keys or "groups" in keys:
        study.tree()
    shows_book = any(key == SUMMARY or CHAPTERS[key].of_book for key in keys)
    if shows_book and study.weights is not None:
        study.risk_model().book(study.weights, study.spec.nav)

    parts: dict[str, Any] = {}
    if SUMMARY in keys and study.weights is not None:
        parts["book"] = book_page(study, since_check)
    elif SUMMARY in keys:
        parts["findings"] = findings(study)
    chapters = body(study, keys)
    headed = [pair for sections in chapters.values() for pair in sections.items()]
    if METHOD in keys:
        parts["closing"] = CHAPTERS[METHOD].title
        parts["explanations"] = method.explanations(study.spec)
        parts["settings"] = method.settings(study.spec)
    elif chapters:
        parts["closing"] = "Notes and terms"
    return _template().render(
        title=title,
        as_of=day(study.data.returns.index[-1]),
        scope=describe(study.data),
        is_sample=study.spec.source is None,
        today=today.isoformat(),
        chapters=CHAPTERS,
        body=chapters,
        notes=method.notes(study.notes, headed),
        glossary=method.glossary(section for _, section in headed),
        plotly=get_plotlyjs(),
        zoom=zoom_script(),
        config=CONFIG | {"responsive": False},
        **parts,
    )


def render(
    study: Study, title: str | None = None, sections: str | Iterable[str] | None = None
) -> str:
    """The report as text. `sections` are keys of `CHAPTERS`, and only those are computed."""
    keys = chosen(sections)
    title = _title(title, keys)
    since_check = checked_news(study) if SUMMARY in keys else ()
    return _page(study, title, keys, since_check, date.today())


def write_report(
    returns: Returns | Study,
    path: str | os.PathLike[str],
    weights: Weights = None,
    *,
    title: str | None = None,
    sections: str | Iterable[str] | None = None,
    rng: int | None = None,
    executor: Executor | None = None,
    **choices: Any,
) -> None:
    """Write one self-contained HTML file. With weights, its first page stands alone.

    Parameters
    ----------
    returns : DataFrame, ndarray, Dataset or Study
        Returns become a `Study`, so the report is the one that ``portdep report`` writes.
    path : path
        A failure leaves an existing file untouched.
    weights : Series, mapping, holdings table or sequence, optional
        As for `diversification`.
    title : str, optional
        The heading, such as the fund's name.
    sections : list of str, optional
        Some of "summary", "holdings", "risk", "trades", "groups", "time", "leads", "denoising",
        "data" and "method". The default is all of them.
    rng : int, optional
        The seed.
    executor : concurrent.futures.Executor, optional
        Runs the heavy work.
    **choices
        Those of `Study`, such as `sectors`, `measure` and `linkage`.

    Returns
    -------
    None
    """
    if weights is not None:
        choices["weights"] = weights
    if rng is not None:
        choices["seed"] = rng
    study = (returns if isinstance(returns, Study) else Study(returns)).replace(**choices)
    study.executor = executor or study.executor
    with replacing(path) as file:
        file.write(render(study, title, sections).encode())
