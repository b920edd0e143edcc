"""A matrix as the source of a Study or a command, and a function as a Study's measure."""

import json
from io import StringIO

import builders
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import portdep
from portdep import InputError, Spec, Study, from_matrix

RETURNS = builders.returns(300, 6)


def table_of(text):
    return pd.read_csv(StringIO(text), index_col=0)


@pytest.fixture
def file(tmp_path):
    """Annual, in percent squared."""
    (RETURNS.cov() * 252e4).to_csv(tmp_path / "covariance.csv")
    return tmp_path / "covariance.csv"


def test_commands_know_a_matrix_when_they_see_one(cli, file):
    status, out, err = cli("matrix", file)
    assert_allclose(table_of(out), portdep.codependence(RETURNS).distance, atol=1e-12)
    assert (status, "Read covariance.csv" in err) == (0, True)
    expected = portdep.cluster(portdep.codependence(RETURNS), n_clusters=3).to_frame()
    assert_allclose(table_of(cli("cluster", file, "-k", 3)[1]), expected)
    assert len(table_of(cli("graph", file)[1])) == 5
    denoised = cli("denoise", file, "--n-obs", 300, "--method", "qis")[1]
    assert_allclose(table_of(denoised), portdep.denoise(RETURNS, "qis"), atol=1e-10)
    answer = json.loads(cli("spectrum", file, "--n-obs", 300, "--json")[1])
    assert (answer["effective_rows"], answer["last_date"]) == (300, None)


def test_a_book_s_risk_from_a_file(cli, file, tmp_path):
    (tmp_path / "book.csv").write_text("Ticker,Weight\nA000,60\nA004,40\n")
    command = ["diversify", file, "--weights", tmp_path / "book.csv", "--frequency", "annual"]
    assert "--values percent" in cli(*command)[2]
    answer = json.loads(cli(*command, "--values", "percent", "--json")[1])
    expected = (RETURNS[["A000", "A004"]] @ [0.6, 0.4]).std() * 252**0.5
    assert answer["volatility"] == pytest.approx(expected)
    assert f"{expected:.1%} a year by the given matrix" in answer["summary"]


def test_what_a_command_writes_reads_back(cli, tmp_path):
    cli("matrix", "--dependence", "-o", tmp_path / "c.xlsx")
    cli("matrix", "-o", tmp_path / "d.csv")
    again = table_of(cli("matrix", tmp_path / "c.xlsx")[1])
    assert_allclose(again, pd.read_csv(tmp_path / "d.csv", index_col=0), atol=1e-12)
    assert "This is a distance matrix" in cli("cluster", tmp_path / "d.csv")[2]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        *(
            ([command], "needs the returns themselves")
            for command in ("returns", "stability", "changes", "forecast", "stress", "pair", "lags")
        ),
        (["matrix", "--measure", "gerber"], "needs the returns themselves"),
        (["spectrum"], "--n-obs"),
        (["matrix", "--start", 2020], "no dates"),
        (["matrix", "--n-obs", 1], "n_obs must be"),
    ],
)
def test_refusals(cli, file, arguments, cause):
    status, out, err = cli(*arguments, file)
    assert (status, out) == (1, "")
    assert cause in err.splitlines()[-1]


@pytest.mark.parametrize("names", [["Mar-24", "Jun-24", "Sep-24"], ["2001", "2002", "2003"]])
def test_names_that_look_like_dates_do_not_make_a_history(names):
    correlation = RETURNS.iloc[:, :3].set_axis(names, axis=1).corr()
    assert_allclose(Study(StringIO(correlation.to_csv())).codependence().dependence, correlation)


@pytest.mark.parametrize("n_rows", [4, 5, 6, 7])
def test_a_square_history_is_no_matrix(n_rows):
    assert Study(StringIO(RETURNS[:n_rows].to_csv(date_format="%Y%m%d"))).matrix is None


def test_a_matrix_and_rows_do_not_mix(file):
    with pytest.raises(InputError, match="n_obs is for a matrix"):
        Study(RETURNS, n_obs=100).codependence()
    for matrix in (file, from_matrix(RETURNS.corr())):
        with pytest.raises(InputError, match="cannot be joined"):
            Study([matrix, RETURNS]).codependence()


def test_a_saved_study_keeps_what_was_stated_of_its_matrix(file, tmp_path):
    in_memory = from_matrix(RETURNS.corr(), volatility=RETURNS.std() * 100, percent=True)
    studies = {
        "file": Study(file, n_obs=300, frequency="annual", values="percent"),
        "memory": Study(in_memory, n_obs=300, frequency="daily"),
    }
    for name, study in studies.items():
        assert Spec.of(**study.spec.to_dict()) == study.spec
        matrix = Study.open(study.save(tmp_path / name)).matrix
        assert matrix.n_obs == 300
        assert_allclose(matrix.covariance * matrix.annual_factor, RETURNS.cov() * 252)


def test_choices_do_not_contradict_a_matrix_s_units():
    study = Study(from_matrix(RETURNS.cov(), frequency="daily"), frequency="monthly")
    with pytest.raises(InputError, match="already has another frequency"):
        study.codependence()


def test_each_function_gets_its_own_result():
    study = Study(RETURNS)
    for value in (0.1, 0.2, 0.3, 0.4):
        matrix = study.replace(measure=lambda x, y, value=value: value).codependence()
        assert matrix.dependence.iloc[0, 1] == value


def test_a_function_cannot_be_saved_but_an_alias_can(tmp_path):
    study = Study(measure=lambda x, y: 0.5)
    assert "measure=your_measure" in repr(study)
    with pytest.raises(InputError, match="cannot hold a function"):
        study.save(tmp_path)
    assert not list(tmp_path.iterdir())
    assert Study.open(study.replace(measure="pearson").save(tmp_path)).spec.measure == "angular"


def test_a_matrix_is_denoised_by_default_and_can_lose_its_market(cli, file):
    denoised = table_of(cli("denoise", file, "--n-obs", 300)[1])
    assert_allclose(denoised, portdep.denoise(RETURNS, "clip"), atol=1e-10)
    detoned = table_of(cli("matrix", file, "--remove-market", "--dependence")[1])
    assert_allclose(detoned, portdep.remove_market(RETURNS).corr(), atol=1e-10)


def test_hrp_takes_a_matrix(file):
    given = portdep.read_matrix(file)
    tree = portdep.cluster(portdep.codependence(given))
    assert_allclose(portdep.hrp_weights(given, tree), portdep.hrp_weights(RETURNS.cov(), tree))
