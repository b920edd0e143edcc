"""A saved study's results come from disk, and only while the data and the choices are the same."""

import builders
import pandas as pd
import pytest

import portdep
from portdep import InputError, Study
from portdep.data.capital import is_cash
from portdep.study import shelf


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PORTDEP_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(shelf, "_WORTH_KEEPING", 0)
    builders.prices(300, 4).to_csv(tmp_path / "prices.csv")
    (tmp_path / "book.csv").write_text("Ticker,Weight\nA000,60%\nA001,40%")
    Study(tmp_path / "prices.csv", tmp_path / "book.csv").save(tmp_path)
    return tmp_path


@pytest.fixture
def calls(monkeypatch):
    made, real = [], portdep.diversification
    monkeypatch.setattr(portdep, "diversification", lambda *a, **k: made.append(1) or real(*a, **k))
    return made


def volatility(folder, **changes):
    return Study.open(folder, **changes).diversification().volatility


def test_a_result_is_read_again_until_something_that_it_read_changes(folder, calls):
    first = volatility(folder)
    assert (volatility(folder), volatility(folder, denoiser="clip"), len(calls)) == (
        first,
        first,
        1,
    )
    assert volatility(folder, method="sample") != first
    (folder / "book.csv").write_text("Ticker,Weight\nA000,40%\nA001,60%")  # Of the same size.
    prices = builders.prices(300, 4, seed=1)
    assert volatility(folder) != first
    prices.to_csv(folder / "prices.csv")
    expected = portdep.diversification(portdep.to_returns(prices), {"A000": 0.4, "A001": 0.6})
    assert volatility(folder) == pytest.approx(expected.volatility)


def test_another_release_or_a_damaged_file_is_computed_anew(folder, calls, monkeypatch):
    first = volatility(folder)
    for file in (folder / "cache").glob("results/*/*/*"):
        file.write_bytes(file.read_bytes()[:-9] + b"something")
    assert (volatility(folder), len(calls)) == (first, 2)
    monkeypatch.setattr(shelf, "_release", lambda: "the next")
    assert (volatility(folder), len(calls)) == (first, 3)


def test_the_cache_is_private_and_bounded_and_holds_no_result_of_a_function(folder, monkeypatch):
    monkeypatch.setattr(shelf, "MOST_BYTES", 20_000)
    for rows in range(20, 60):
        Study.open(folder).codependence(min_overlap=rows)
    results = folder / "cache" / "results"
    assert 10_000 < sum(file.stat().st_size for file in results.glob("*/*/*")) <= 20_100
    assert results.stat().st_mode & 0o777 == 0o700
    for value in (0.2, 0.3):
        matrix = Study.open(folder, measure=lambda x, y, value=value: value).codependence()
        assert matrix.dependence.iloc[0, 1] == value


def test_a_book_neither_holds_nor_is_told_to_buy_a_yield(tmp_path):
    prices = builders.prices(300, 4)
    prices.iloc[:, :3].to_csv(tmp_path / "prices.csv")
    pd.DataFrame({"Ten": prices.iloc[:, 3] / 25}).to_csv(tmp_path / "rates.csv")
    files = [tmp_path / "prices.csv", {"file": tmp_path / "rates.csv", "values": "yields"}]
    study = Study(files, {"A000": 0.5, "A001": 0.5}, factors=["Ten"])
    assert list(study.add_or_drop().add.index) == ["A002"]
    assert list(study.exposures().betas.index) == ["Ten"]
    for weights in ({"A000": 0.5, "Ten": 0.5}, None):
        with pytest.raises(InputError, match="cannot hold Ten"):
            study.replace(weights=weights).diversification()


def test_sweep_funds_are_cash():
    assert all(map(is_cash, ["SPAXX**", "VMFXX", "CORE**", "ML DIRECT DEPOSIT PROGRM"]))
    assert not any(map(is_cash, ["SOXX", "Liquidity Services"]))
