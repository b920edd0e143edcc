"""What a command leaves on disk."""

import signal
import subprocess
import sys
import time
from io import BytesIO

import builders
import openpyxl
import pandas as pd
import pytest

from portdep.io.outputs import without_outputs
from portdep.io.saving import to_bytes


@pytest.fixture
def folder(tmp_path):
    """A file of prices for each asset."""
    for name, prices in builders.prices(80, 3).items():
        prices.rename_axis("Date").to_csv(tmp_path / f"{name}.csv")
    return tmp_path


def test_gaps_are_blank_cells_in_excel_and_text_stays_text():
    table = pd.DataFrame(
        {
            "number": [None, 1.5],
            "text": [None, "=1+1"],
            "date": pd.to_datetime([None, "2020-01-02"]),
        },
        index=["A", "B"],
    )
    sheet = openpyxl.load_workbook(BytesIO(to_bytes(table, ".xlsx"))).active
    assert [cell.value for cell in sheet[2]] == ["A", None, None, None]
    assert [cell.data_type for cell in sheet[3]] == ["s", "n", "s", "d"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not deliver these signals.")
@pytest.mark.parametrize(("name", "status"), [("SIGTERM", 143), ("SIGHUP", 129)])
def test_termination_leaves_no_partial_file(tmp_path, name, status):
    output = tmp_path / "out.csv"
    output.write_text("old")
    number = getattr(signal, name)
    command = [sys.executable, "-m", "portdep", "matrix", "/dev/stdin", "-o", output]
    with subprocess.Popen(
        command,
        stdin=subprocess.PIPE,  # It waits for its input, with the output open.
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as process:
        while not list(tmp_path.glob(".*.part")):
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(number)
        assert process.wait(60) == status
    assert list(tmp_path.iterdir()) == [output]
    assert output.read_text() == "old"


def test_an_output_counts_as_one_only_under_its_own_name_and_content(folder, cli):
    inputs = sorted(folder.iterdir())
    output = folder / "out.csv"
    assert cli("returns", folder, "-o", output)[0] == 0
    copy = folder / "copy.csv"
    copy.write_bytes(output.read_bytes())
    assert without_outputs(folder, [*inputs, output, copy]) == [*inputs, copy]
    output.write_text("Date,X\n2020-01-02,1\n")
    assert without_outputs(folder, [output]) == [output]


def test_an_input_in_a_folder_is_never_overwritten(folder, cli):
    victim = min(folder.iterdir())
    before = victim.read_bytes()
    assert "would be overwritten" in cli("returns", folder, "-o", victim)[2]
    assert victim.read_bytes() == before


def test_no_record_is_kept_where_none_is_needed(folder, cli):
    (folder / "results").mkdir()
    for name in ("results/out.csv", "out.json", "out.json"):
        assert cli("matrix", folder, "-o", folder / name)[0] == 0
    assert list(folder.rglob(".*")) == []


@pytest.mark.parametrize(
    ("command", "name"), [("matrix", "m.csv"), ("returns", "r.parquet"), ("returns", "r.xlsx")]
)
def test_an_output_in_an_input_folder_changes_no_later_run(folder, cli, command, name):
    before = cli("returns", folder)
    for _ in range(2):
        assert cli(command, folder, "-o", folder / name)[0] == 0
        assert cli("returns", folder) == before
