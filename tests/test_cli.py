import json
import sys
from io import StringIO

import builders
import numpy as np
import pandas as pd
import pytest

import portdep


def table_of(text):
    return pd.read_csv(StringIO(text), index_col=0)


@pytest.fixture
def prices_file(tmp_path):
    builders.prices(120, 4).to_csv(tmp_path / "prices.csv.gz")
    return tmp_path / "prices.csv.gz"


def test_returns_and_matrix_match_pandas(cli, prices_file):
    expected = builders.prices(120, 4).pct_change().iloc[1:]
    np.testing.assert_allclose(table_of(cli("returns", prices_file)[1]), expected, atol=1e-12)
    status, out, err = cli(
        "matrix", prices_file, "--dependence", "--start", "2020-02", "--end", "2020-04"
    )
    np.testing.assert_allclose(table_of(out), expected["2020-02":"2020-04"].corr(), atol=1e-12)
    assert (status, "are the closest" in err) == (0, True)


def test_the_sample_is_the_default_and_says_so(cli, sample, tmp_path):
    _, out, err = cli("matrix", "--measure", "dcor", "-o", tmp_path / "d.csv")
    assert (out, "for examples only" in err) == ("", True)
    np.testing.assert_allclose(
        pd.read_csv(tmp_path / "d.csv", index_col=0), portdep.codependence(sample, "dcor").distance
    )


def test_cluster(cli, sample):
    assert table_of(cli("cluster", "-k", 5, "--linkage", "ward")[1])["cluster"].nunique() == 5
    own_cut = portdep.cluster(portdep.codependence(sample), "ward").labels
    assert (
        table_of(cli("cluster", "--linkage", "ward")[1])["cluster"].to_dict() == own_cut.to_dict()
    )
    assert cli("cluster", "-k", 2, "--newick")[1].count("'") == 40


def test_json_is_strict_and_carries_the_verdict(cli):
    out = cli(
        "stability",
        "--json",
        "--window",
        12,
        "--start",
        "2022",
        "--method",
        "sample",
        "--method",
        "clip",
    )[1]
    answer = json.loads(out, parse_constant=pytest.fail)
    assert (answer["best"], answer["table"]["index"]) == ("clip", ["sample", "clip"])
    assert answer["table"]["data"][0][0] is None


def test_a_terminal_gets_a_sentence_and_an_aligned_table(cli, monkeypatch, prices_file):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    lines = cli("stability", prices_file)[1].strip().splitlines()
    assert lines[0] == portdep.stability(portdep.read_returns(prices_file)).summary
    assert "held_out_loss" in lines[2]
    assert "," not in lines[2]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["matrix", "missing.csv"], "missing.csv"),
        (["matrix", "--measure", "pearsn"], "absolute_angular"),
        (["matrix", "--start", "01/02/2020"], "year first"),
        (["matrix", "--start", "2031"], "runs from 2005-01-04"),
        (["matrix", "-o", "no/such/folder.csv"], "Cannot write"),
        (["cluster", "-k", "21"], "from 1 to 20"),
        (["matrx"], "No such command"),
    ],
)
def test_bad_input_gets_one_line(cli, arguments, cause):
    status, out, err = cli(*arguments)
    assert (status != 0, out) == (True, "")
    assert err.splitlines()[-1].startswith("portdep: ")
    assert cause in err.splitlines()[-1]


def test_an_input_file_is_never_overwritten(cli, prices_file):
    before = prices_file.read_bytes()
    assert "would be overwritten" in cli("returns", prices_file, "-o", prices_file)[2]
    assert prices_file.read_bytes() == before


def test_names_cannot_become_formulas(cli, tmp_path):
    builders.prices().set_axis(["=1+1", "@x", "B"], axis=1).to_csv(tmp_path / "p.csv")
    table = table_of(cli("matrix", tmp_path / "p.csv")[1])
    assert list(table.columns) == list(table.index) == ["'=1+1", "'@x", "B"]


def test_cluster_finds_groups_unless_told_how_many(cli, tmp_path):
    table, truth = builders.planted([5, 4, 3], 400)
    table.to_csv(tmp_path / "r.csv")
    status, out, err = cli("cluster", tmp_path / "r.csv")
    assert (status, "form 3 groups" in err) == (0, True)
    assert table_of(out)["cluster"].sort_index().tolist() == list(truth + 1)


@pytest.mark.parametrize("show", ["assets", "groups", "twins", "trades", "allocations"])
def test_diversify(cli, sample, tmp_path, show):
    (tmp_path / "w.csv").write_text("Symbol,Market value\nXOM,600\nCVX,300\nKO,100\n")
    answer = json.loads(
        cli(
            "diversify",
            "--weights",
            tmp_path / "w.csv",
            "--show",
            show,
            "--start",
            "2020",
            "--json",
        )[1]
    )
    bets = portdep.diversification(sample["2020":], {"XOM": 6, "CVX": 3, "KO": 1}).effective_bets
    found = answer["table"]["data"][0][4] if show == "allocations" else answer["effective_bets"]
    assert found == pytest.approx(bets)


def test_pair_takes_its_names_on_either_side_of_the_files(cli, prices_file):
    before, after = (
        cli("pair", "A000", "A002", prices_file),
        cli("pair", prices_file, "A000", "A002"),
    )
    assert before == after
    expected = builders.prices(120, 4).pct_change().corr("spearman").iloc[0, 2]
    assert table_of(before[1]).loc["spearman", "value"] == pytest.approx(expected)
    assert "There is no asset B" in cli("pair", "A000", "B", prices_file)[2]


def test_lags_stay_daily_while_the_matrix_turns_weekly(cli, tmp_path):
    table = builders.returns(800, 2).set_axis(["NY", "Tokyo"], axis=1)
    table.assign(Tokyo=table["Tokyo"] / 2 + table["NY"].shift()).to_csv(tmp_path / "r.csv")
    assert cli("lags", tmp_path / "r.csv")[1].splitlines()[1].startswith("NY,Tokyo,1,")
    assert "Using weekly returns" in cli("matrix", tmp_path / "r.csv")[2]
    assert "weekly" not in cli("matrix", tmp_path / "r.csv", "--frequency", "daily")[2]


def test_denoise_changes_and_report(cli, sample, tmp_path):
    np.testing.assert_allclose(
        table_of(cli("denoise", "--start", "2022")[1]), portdep.denoise(sample["2022":])
    )
    assert "2020-02-2" in cli("changes", "--start", "2019", "--end", "2020")[1]
    assert cli("report", "--start", "2022", "-o", tmp_path / "r.html")[0] == 0
    assert "for examples only" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_other_formats_hold_the_same_table_and_no_formula(cli, tmp_path):
    import openpyxl

    names = ["=1+1", "{=2+2}", "http://x.test"]
    builders.prices().set_axis(names, axis=1).to_csv(tmp_path / "p.csv")
    for ending in ("xlsx", "parquet", "csv.gz"):
        assert cli("returns", tmp_path / "p.csv", "-o", tmp_path / f"r.{ending}")[0] == 0
        np.testing.assert_allclose(
            portdep.read_returns(tmp_path / f"r.{ending}"), builders.prices().pct_change()[1:]
        )
    header = openpyxl.load_workbook(tmp_path / "r.xlsx").active[1][1:]
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in header] == [
        (name, "s", None) for name in names
    ]


def test_graphs_detoning_and_the_whole_sample_bootstrap(cli, prices_file):
    returns = builders.prices(120, 4).pct_change().iloc[1:]
    assert len(table_of(cli("graph", prices_file)[1])) == 3
    assert len(table_of(cli("graph", prices_file, "--planar", "--measure", "pearson")[1])) == 6
    detoned = table_of(cli("denoise", prices_file, "--method", "sample", "--detone", 1)[1])
    np.testing.assert_allclose(detoned, portdep.remove_market(returns).corr(), atol=1e-9)
    options = ["--replicas", "whole_sample", "--n-replicas", 5, "--method", "clip"]
    assert "clip" in table_of(cli("stability", prices_file, *options)[1]).index


def test_the_reading_of_a_holdings_file_can_be_corrected(cli, prices_file, tmp_path):
    book = tmp_path / "book.csv"
    book.write_text("Ticker,Weight,Target\nA000,0.5,0.9\nA001,0.5,0.1\n")
    study = portdep.Study(prices_file, book, method="sample").save(tmp_path)
    for arguments in ([prices_file, "--weights", book], [study]):
        _, out, _ = cli("diversify", *arguments, "--weights-column", "Target")
        assert table_of(out)["weight"].to_dict() == {"A000": 0.9, "A001": 0.1}
    assert "Give --weights" in cli("diversify", prices_file, "--weights-column", "Target")[2]


def test_rolling_matrices_have_a_date_and_a_name_on_each_row(cli, tmp_path):
    prices = builders.prices(120, 3).set_axis(["=1+1", "B", "C"], axis=1)
    prices.to_csv(tmp_path / "p.csv")
    table = table_of(cli("rolling", tmp_path / "p.csv", "--window", 40, "--step", 30)[1])
    latest = table.loc[table.index[-1]].set_index("asset")
    assert list(latest.index) == ["'=1+1", "B", "C"]
    np.testing.assert_allclose(latest, prices.pct_change().tail(40).corr(), atol=1e-12)


def test_an_allocation_is_written_as_holdings(cli, tmp_path):
    file = tmp_path / "weights.csv"
    assert cli("diversify", "--start", "2021", "--show", "weights", "-o", file)[0] == 0
    expected = portdep.Study(start=2021).allocation().weights["hrp"]
    read = portdep.read_holdings(file, column="hrp")["weight"]
    assert read.to_dict() == pytest.approx(expected.to_dict())
