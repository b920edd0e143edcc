import sys

import pytest
from hypothesis import settings

import portdep
from portdep.cli import main

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def sample():
    return portdep.to_returns(portdep.sample_prices())


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run the command line in this process. Gives its exit status, output and notices."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["portdep", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or 0, *capsys.readouterr()

    return run
