"""A study file opens as it is typed, and gives back all that was saved."""

import json
import shutil
import tomllib
from importlib.metadata import version
from io import BytesIO
from pathlib import Path

import builders
import numpy as np
import pandas as pd
import pytest

from portdep import InputError, Spec, Study
from portdep.cli.commands import ALL
from portdep.cli.running import study_of
from portdep.study.spec import ARGUMENTS

STORED = Path(__file__).with_name("stored")
HEAD = 'version = 1\nprices = "prices.csv"\nweights = "holdings.csv"\n'
PRICES = builders.prices(120, 4)
RETURNS = PRICES.pct_change().iloc[1:]


@pytest.fixture
def folder(tmp_path):
    PRICES.to_csv(tmp_path / "prices.csv")
    (tmp_path / "holdings.csv").write_text("Ticker,Weight\nA000,60\nA001,40\n")
    (tmp_path / "study.toml").write_text(HEAD + "\n[limits]\nmax_volatility = 0.30\n")
    return tmp_path


def opened(folder, text, encoding="utf-8"):
    (folder / "study.toml").write_bytes(text.encode(encoding))
    return Study.open(folder / "study.toml")


def upload(name, text):
    file = BytesIO(text.encode())
    file.name = name
    return file


def test_version_1_opens_whole():
    here = STORED / "study_v1"
    assert Study.open(here / "files.toml").spec == Spec.of(
        source=[here / "prices.csv", here / "more" / "prices.xlsx"],
        weights=here / "holdings.csv",
        sectors=here / "sectors.csv",
        nav=2_500_000,
        benchmark=here / "index.csv",
        factors=here / "factors.csv",
        start="3y",
        end="2020-03-16",
        frequency="weekly",
        clean=False,
        method="sample",
        group_by="sectors",
        measure="dcor",
        linkage="ward",
        n_clusters=4,
        remove_market=True,
        denoiser="blend",
        seed=7,
        layout="wide",
        column="Close",
        date_order="dmy",
        values="prices",
        decimal=",",
        separator="\t",
        encoding="cp1252",
        sheet="Daily",
        limits={
            "max_volatility": 0.3,
            "max_tracking_error": 0.045,
            "min_bets": 2.5,
            "max_group_share": 0.4,
            "max_price_age_days": 7,
            "max_unmeasured": 0.05,
        },
    )
    assert Study.open(here / "inline.toml").spec == Spec.of(
        tickers="KO BRK-B 7203.T",
        currency="EUR",
        start=2020,
        factors=["KO", "7203.T"],
        weights=pd.DataFrame({"value": {"KO": 600.0, "BRK.B": -250.5}}),
        sectors={"KO": "Staples", "BRK.B": "Financials"},
        benchmark={"KO": 0.5, "7203.T": 0.5},
    )
    study = Study.open(here / "table.toml")
    assert study.returns.to_dict("list") == {"A": [0.01, -0.02, 1 / 3], "B": [0.0, 0.1, -0.05]}
    assert study.returns.index[-1] == pd.Timestamp("2020-01-08")
    assert (study.weights, study.benchmark) == ([0.25, 0.75], "A")


def test_every_choice_has_a_key():
    from portdep.study.file import _KEYS

    assert set(_KEYS) - {"prices"} == set(ARGUMENTS) - {"source"}


@pytest.mark.parametrize("name", ["files", "inline", "table"])
def test_every_choice_survives_saving(name, tmp_path):
    study = Study.open(STORED / "study_v1" / f"{name}.toml")
    assert Study.open(study.save(tmp_path / "new")).spec == study.spec


@pytest.mark.parametrize(
    "choices",
    [
        {},
        {"start": "ytd", "end": "1m", "seed": np.int64(3), "nav": np.float64(1e6)},
        {"limits": {"max_volatility": "150%", "max_tracking_error": 0.07}},
        {"weights": {'a "b"\\': 0.1 + 0.2, "NA": 1e-300, "0005": -1, "é.x": 2, "value": 3}},
        {"weights": {"value": 1.0}, "sectors": {"A": "=1+1\n[limits]"}},
        {"benchmark": ["index.csv"], "factors": ["Smith, Jones"]},
        {"benchmark": {"table": 1.0}, "factors": [0, 1]},
    ],
)
def test_choices_from_python_come_back_equal(choices, tmp_path):
    study = Study(**choices)
    assert Study.open(study.save(tmp_path)).spec == study.spec


@pytest.mark.parametrize(
    "source",
    [
        PRICES,
        RETURNS.set_axis(["NA", "Close", "0005", "=A1"], axis=1),
        RETURNS.to_numpy(),
        RETURNS.tz_localize("Asia/Tokyo"),
    ],
)
def test_data_in_memory_is_saved_to_the_last_bit(source, tmp_path):
    study = Study(source, [0.4, 0.3, 0.2, 0.1])
    study.save(tmp_path / "a")
    again = Study.open((tmp_path / "a").rename(tmp_path / "b"))
    pd.testing.assert_frame_equal(again.returns, study.returns, check_exact=True, check_freq=False)


def test_uploads_and_series_are_written_beside_it_and_over_nothing(folder):
    (folder / "study.toml").unlink()
    mine = (folder / "prices.csv").read_bytes()
    files = [upload("../prices.csv", PRICES[[name]].to_csv()) for name in PRICES]
    study = Study(
        files,
        upload("holdings.csv", "Ticker,Weight\nA002,100\n"),
        benchmark=RETURNS.mean(axis=1),
        factors=upload("data", RETURNS[["A000"]].to_csv()),
        method="sample",
    )
    again = Study.open(study.save(folder))
    assert (folder / "prices.csv").read_bytes() == mine
    assert again.diversification().tracking_error == study.diversification().tracking_error
    assert again.factors.returns.equals(study.factors.returns)
    before = sorted(folder.rglob("*"))
    study.save(folder)
    assert sorted(folder.rglob("*")) == before


def test_another_study_is_replaced_only_on_request(folder):
    study = opened(folder, HEAD + "# Mine\n")
    study.save(folder)
    assert "# Mine" in (folder / "study.toml").read_text()
    with pytest.raises(InputError, match="overwrite=True"):
        study.replace(start="2y").save(folder)
    text = study.replace(start="2y").save(folder, overwrite=True).read_text()
    assert tomllib.loads(text) == tomllib.loads(HEAD) | {"start": "2y"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_it_opens_as_notepad_saves_it(folder, encoding):
    text = HEAD.replace('"prices.csv"', r"'.\prices.csv'") + "start = 2020\nend = 2020-03-16\n"
    study = opened(folder, text.replace("\n", "\r\n"), encoding)
    assert study.returns.index[-1] == pd.Timestamp("2020-03-16")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("version = 2\nnew = 1", "version = 2.*Upgrade"),
        ('prices = "prices.csv"', "no version"),
        ('version = "1"', "version must be a whole number"),
        (HEAD + 'benchmrk = "A"', "'benchmrk'. Did you mean 'benchmark'"),
        (HEAD + "[limits]\nmax_volatilty = 0.3", "Did you mean 'max_volatility'"),
        (HEAD + "[limits]\nmax_volatility = 30", 'write 0.3 or "30%"'),
        (HEAD + "[limits]\nmax_tracking_error = 1", 'write 0.01 or "1%"'),
        (HEAD + "[limits]\nmax_volatility = 30%", "max_volatility = 30%.*quotes"),
        (HEAD + "[limits]\nmax_volatility = nan", "max_volatility must be a number"),
        (HEAD + "[limits]\nmin_bets = true", "min_bets must be a number"),
        (HEAD + "[limits]\nstart = 2020", r"start is under \[limits\]"),
        (HEAD + "max_volatility = 0.3", r"under a line \[limits\]"),
        ("version = 1\n[weights]\nA = 1\nnav = 5", r"nav is under \[weights\]"),
        ('version = 1\n[weights]\nA = "1"', "A in weights must be a number"),
        (HEAD + 'clean = "no"', "clean must be true or false"),
        (HEAD + "seed = true", "seed must be a whole number"),
        (HEAD + "start = 2020.03", "start must be a date"),
        (HEAD + "start = 0", "start must be a date"),
        (HEAD + "start = 2020-03", "2020-03.*quotes"),
        (HEAD + 'measure = "dcorr"', "study.toml.*Did you mean 'dcor'"),
        (HEAD + 'prices = "b.csv"', "each key once"),
        ('version = 1\nprices = "C:\\Users\\p.csv"', "single quotes"),
        ('version = 1\nprices = "data\\new.csv"', "backslash"),
        ('version = 1\nprices = { table = "prices.csv" }', "no Parquet file"),
    ],
)
def test_a_mistake_is_refused_by_name(folder, text, cause):
    with pytest.raises(InputError, match=cause):
        opened(folder, text)


def test_a_study_is_not_taken_for_data(folder):
    with pytest.raises(InputError, match=r"Study\.open"):
        Study(folder / "study.toml")


@pytest.mark.parametrize("command", ALL, ids=lambda command: command.name)
def test_every_command_takes_one_and_no_default_overrides_it(command):
    path = STORED / "study_v1" / "files.toml"
    given = command.make_context(command.name, [str(path)]).params
    assert study_of(given).spec == Study.open(path).spec


def test_options_override_it_and_json_says_what_was_used(folder, cli):
    opened(folder, HEAD + 'measure = "dcor"\nremove_market = true\nstart = "3m"\n')
    options = ["--measure", "angular", "--keep-market", "--end", "2020-05", "--json"]
    answer = json.loads(cli("matrix", folder / "study.toml", *options)[1])
    assert (answer["version"], answer["last_date"]) == (version("portdep"), "2020-05-29")
    settings = answer["settings"]
    assert [settings[key] for key in ("measure", "remove_market", "start")] == [
        "angular",
        False,
        "3m",
    ]
    plain = cli("matrix", folder / "prices.csv", "--start", "3m", *options)[1]
    assert answer["table"] == json.loads(plain)["table"]
    tree = json.loads(cli("cluster", folder, "--newick", "--json")[1])
    assert tree["text"].endswith(";\n") and tree["settings"]["measure"] == "dcor"
    other = shutil.copy(folder / "prices.csv", folder / "other.csv")
    assert Study.open(folder, source=other).spec.source == (str(other),)


def test_output_never_replaces_a_file_that_the_study_names(folder, cli):
    for name in ("prices.csv", "holdings.csv", "study.toml"):
        assert "would be overwritten" in cli("returns", folder, "-o", folder / name)[2]
    assert cli("returns", folder, "-o", folder / "returns.csv")[0] == 0


def test_the_dashboard_starts_from_its_choices(folder):
    from portdep_dashboard.app import create_app

    study = opened(folder, HEAD + 'start = "3m"\nbenchmark = "A002"\n[limits]\nmin_bets = 2')
    settings = create_app(study).layout["defaults"].data
    assert (settings["start"], settings["benchmark"]) == ("3m", "A002")


def test_files_tables_and_tickers_join_and_one_file_is_corrected(tmp_path, yahoo):
    prices = builders.prices(60, 4)
    prices[["A000"]].to_csv(tmp_path / "plain.csv")
    funds = pd.DataFrame({"Bid": prices["A001"], "Ask": prices["A000"]})
    funds.to_csv(tmp_path / "A001.csv")
    yahoo.list("A003", prices["A003"])
    files = [tmp_path / "plain.csv", {"file": tmp_path / "A001.csv", "column": "Bid"}]
    study = Study([*files, prices[["A002"]]], tickers="A003")
    expected = prices.pct_change().iloc[1:].to_numpy()
    assert study.returns.to_numpy() == pytest.approx(expected)
    reopened = Study.open(study.save(tmp_path))
    assert reopened.returns.to_numpy() == pytest.approx(expected)
    assert reopened.spec.to_dict()["source"][1]["column"] == "Bid"
