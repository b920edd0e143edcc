import sys

import curl_cffi
import pytest
from fake_yahoo import FakeYahoo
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


@pytest.fixture(scope="session", autouse=True)
def own_folders(tmp_path_factory):
    """No test reads or writes the user's saved studies or cached results."""
    folder = tmp_path_factory.mktemp("studies")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("portdep_dashboard.app.default_folder", lambda: folder)
        patch.setenv("PORTDEP_CACHE", "off")
        yield


@pytest.fixture(scope="module")
def browser():
    from browser import chromium

    with chromium() as browser:
        yield browser


@pytest.fixture(autouse=True)
def no_yahoo(monkeypatch):
    """Yfinance's default transport is libcurl, which a patch of Python's sockets would miss."""
    monkeypatch.setattr(
        curl_cffi.Curl, "perform", lambda *_, **__: pytest.fail("A test reached for the network.")
    )


@pytest.fixture
def yahoo(monkeypatch, tmp_path, tmp_path_factory):
    """A fake Yahoo as yfinance's session, with an empty cache and no waiting."""
    import yfinance

    fake = FakeYahoo()
    yfinance.set_tz_cache_location(str(tmp_path_factory.mktemp("yfinance")))
    yfinance.data.YfData(session=fake.session)
    monkeypatch.setattr("portdep.io.yahoo.user_cache_path", lambda _: tmp_path / "cache")
    monkeypatch.setattr("portdep.io.yahoo.BACK_OFF", (0, 0))
    return fake
