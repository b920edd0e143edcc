"""What every command does around its question: options in, a Study, and an answer out."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import wraps
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

import click

import portdep
from portdep._core.errors import InputError
from portdep.cli import options
from portdep.cli.answer import Answer


def _with_corrected_weights(study: "portdep.Study", given: dict[str, Any]) -> "portdep.Study":
    """The --weights-... options come before any corrections that a study file has."""
    from portdep.study.inputs import FILE, Location, overrides_of, uncorrected

    every = {name: given.get(f"weights_{name}") for name in options.WEIGHTS_CORRECTIONS}
    corrections = {name: value for name, value in every.items() if value is not None}
    if not corrections:
        return study
    file = study.spec.weights
    if not isinstance(file, Location):
        raise click.UsageError("The --weights-... options need a holdings file. Give --weights.")
    if corrections.get("separator") == "tab":
        corrections["separator"] = "\t"
    return study.replace(weights={FILE: uncorrected(file)} | overrides_of(file) | corrections)


def study_of(given: dict[str, Any]) -> "portdep.Study":
    """The Study that a command's arguments describe. Options override any study file among them."""
    from portdep.study.file import study_file
    from portdep.study.spec import ARGUMENTS

    choices = {name: given[name] for name in ARGUMENTS if given.get(name) not in (None, ())}
    studies = [path for path in given["files"] if study_file(path)]
    files = [path for path in given["files"] if path not in studies]
    if len(studies) > 1:
        raise click.UsageError("Give one study file at a time.")
    if given["tickers"] and not any(path.exists() or path.suffix == ".csv" for path in files):
        choices["tickers"] += tuple(map(str, files))  # --tickers AAPL MSFT
    elif files:
        choices["source"] = files
    if choices.get("separator") == "tab":
        choices["separator"] = "\t"
    study = portdep.Study.open(studies[0], **choices) if studies else portdep.Study(**choices)
    return _with_corrected_weights(study, given)


def _take_names(given: dict[str, Any]) -> list[str]:
    """Take two asset names from among the files, on whichever side of them they stand."""
    names = [path for path in given["files"] if not path.exists()]
    if len(names) not in (0, 2):
        listed = ", ".join(map(str, names))
        raise InputError(f"Give two asset names, then any files. These are not files: {listed}.")
    given["files"] = tuple(path for path in given["files"] if path not in names)
    return [path.as_posix() for path in names]


def _inputs(given: dict[str, Any], study: "portdep.Study") -> list[Path]:
    """The files and folders that a command reads."""
    inputs = [*given["files"], *(value for value in given.values() if isinstance(value, Path))]
    inputs += [Path(given[name]) for name in ("benchmark", "factors") if given.get(name)]
    if study.path is not None:
        from portdep.study.file import files_named, study_file

        inputs = [path for path in inputs if not study_file(path)]
        inputs += [study.path, *files_named(study.path)]
    return [path.resolve() for path in inputs]


def _protect_inputs(output: Path, inputs: list[Path]) -> None:
    from portdep.io.files.sources import expand

    if not inputs or not output.is_file():
        return
    if output.resolve() in {Path(str(file)).resolve() for file in expand(inputs)}:
        raise InputError(
            f"{output} is among the input files, and would be overwritten. Choose another name."
        )


@contextmanager
def _writing(output: Path, inputs: list[Path]) -> Iterator[BinaryIO]:
    """Open the output. It may not replace an input, nor become one by lying in an input folder."""
    from portdep.io.files.sources import stem_of
    from portdep.io.outputs import record
    from portdep.io.saving import replacing

    _protect_inputs(output, inputs)
    is_table = stem_of(output) != output.name
    is_in_input_folder = output.parent.resolve() in inputs
    with replacing(output) as file:
        if not (is_table and is_in_input_folder):
            yield file
            return
        content = BytesIO()
        yield content
        record(output, content.getvalue())  # First, so that the output is never there unrecorded.
        file.write(content.getvalue())


def analysis(function: Callable[..., Answer], as_file: str | None = None) -> click.Command:
    """Make a command of a function from a Study to an answer.

    Options that are choices of a Study go to the Study. The function gets the options that it
    names, and with a parameter `names`, the arguments that are not files. With `as_file`, the
    answer always goes to a file, by default of that name.
    """
    own_options = getattr(function, "__click_params__", [])
    _, *parameters = inspect.signature(function).parameters

    @wraps(function)
    def run(
        output: Path | None, scheduler: str | None, as_json: bool = False, **given: Any
    ) -> None:
        from portdep.cli import terminal

        if "names" in parameters:
            given["names"] = _take_names(given)
        study = study_of(given)
        ending = output.suffix if output else ""
        with ExitStack() as stack:
            file = None
            if output:  # Opened before the work, so that a bad path is refused at once.
                file = stack.enter_context(_writing(output, _inputs(given, study)))
            if scheduler:
                study.executor = stack.enter_context(portdep.dask_executor(scheduler))
            said = terminal.read_aloud(study)
            with terminal.progress_bar():
                answer = function(study, **{name: given[name] for name in parameters})
            form = ".json" if as_json else ending
            if form == ".json" and not as_file:
                own = {name: given[name] for name in parameters}
                heading = terminal.envelope(study, function.__name__, own)
                answer = replace(answer, fields=answer.fields | heading)
            terminal.emit(answer, said, file, "" if as_file else form)
        if as_file:
            terminal.notify([f"Wrote {output}."])
        if answer.status:
            raise click.exceptions.Exit(answer.status)

    # click lists options in the reverse of this order, so the command's own come first.
    vars(run)["__click_params__"] = []
    destination = options.output_file(as_file) if as_file else options.output
    options.together(destination, options.data, options.scheduler)(run)
    vars(run)["__click_params__"] += own_options
    return click.command()(run)
