"""The command line. Commands import the library as they run, so that ``--help`` is instant."""

import atexit
import gc
import os
import sys

import click

from portdep._core.errors import PortdepError
from portdep._core.text import printable
from portdep.cli import commands
from portdep.cli.process import tune
from portdep.cli.signals import clean_termination


@click.group(
    commands=commands.ALL,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="portdep")
@click.pass_context
def portdep(context: click.Context) -> None:
    """Find what in a portfolio moves together.

    With no command, the dashboard opens. With no files, a command uses the sample. Every
    command takes a study.toml in place of data files, and its options override that file.
    """
    if context.invoked_subcommand is None:
        commands.dashboard.main([], standalone_mode=False)


def main() -> None:
    """Run a command. Bad input gets one line on standard error and a non-zero exit."""
    tune()
    atexit.register(gc.freeze)  # Spares the exit a search for garbage among all that was imported.
    try:
        with clean_termination():
            sys.exit(portdep.main(prog_name="portdep", standalone_mode=False))
    except click.ClickException as error:
        problem, status = error.format_message(), error.exit_code
    except PortdepError as error:
        problem, status = str(error), 1
    except MemoryError:
        problem, status = "Out of memory. Use fewer assets or rows.", 1
    except OSError as error:  # Standard output is on a full disk, say. Flush nothing more to it.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        problem, status = f"{error.strerror or error}.", 1
    except click.Abort:
        click.echo("portdep: Interrupted.", err=True)
        os._exit(130)  # A normal exit would wait for the kernels that are still running.

    click.echo(f"portdep: {printable(problem)}", err=True)
    sys.exit(status)
