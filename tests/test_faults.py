"""Interrupts, full disks, damaged caches and oversized input, in real processes."""

import gzip
import os
import signal
import subprocess
import sys
import time

import builders
import pytest

import portdep

pytestmark = pytest.mark.skipif(
    sys.platform != "linux", reason="Uses Linux's signals, limits and /dev/full."
)
PORTDEP = [sys.executable, "-m", "portdep"]


def run(*arguments, limits=(), **options):
    def restrict():
        import resource

        for name, value in limits:
            resource.setrlimit(getattr(resource, name), (value, value))

    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.run(arguments, text=True, preexec_fn=restrict, timeout=200, **options)


def test_an_interrupt_leaves_no_partial_file(tmp_path):
    builders.returns(3000, 150).to_parquet(tmp_path / "in.parquet")
    (tmp_path / "report.html").write_text("old")
    with subprocess.Popen(
        [*PORTDEP, "report", "in.parquet"], cwd=tmp_path, stderr=subprocess.PIPE, text=True
    ) as process:
        assert process.stderr.readline().startswith("Read in.parquet")
        time.sleep(1)
        process.send_signal(signal.SIGINT)
        assert process.stderr.read().strip().endswith("portdep: Interrupted.")
    assert (
        process.returncode,
        (tmp_path / "report.html").read_text(),
        len(list(tmp_path.iterdir())),
    ) == (
        130,
        "old",
        2,
    )


def test_a_full_disk_gets_one_line(tmp_path):
    with open("/dev/full", "w") as full:  # noqa: PTH123
        assert run(*PORTDEP, "matrix", stdout=full).stderr.endswith(
            "portdep: No space left on device.\n"
        )
    result = run(*PORTDEP, "returns", "-o", tmp_path / "out.csv", limits=[("RLIMIT_FSIZE", 1000)])
    assert (
        result.returncode,
        "portdep: Cannot write" in result.stderr,
        list(tmp_path.iterdir()),
    ) == (1, True, [])


def test_a_damaged_or_unwritable_kernel_cache_costs_only_a_compilation(tmp_path):
    code = "import numpy; from portdep.dependence.gaussian import _count_gaps; print(_count_gaps(numpy.arange(5.), 1.)[0])"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}

    def attempt(**options):
        result = run(sys.executable, "-c", code, **{"env": environment} | options)
        return result.stdout, "Compiling" in result.stderr

    assert [attempt(limits=[("RLIMIT_FSIZE", 0)]), attempt(), attempt()] == [("4\n", True)] * 2 + [
        ("4\n", False)
    ]
    for file in tmp_path.rglob("*.nb?"):
        file.write_bytes(file.read_bytes()[:40])
    assert [attempt(), attempt()] == [("4\n", True), ("4\n", False)]
    nowhere = {
        "NUMBA_CACHE_DIR": "/proc/none",
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
    }
    assert attempt(env=os.environ | nowhere) == ("4\n", True)


@pytest.mark.parametrize("kind", ["sparse", "gzip", "wide", "far cell"])
def test_oversized_input_is_refused_under_a_cap_on_memory(tmp_path, kind):
    path = tmp_path / "big.csv"
    if kind == "sparse":
        with path.open("wb") as file:
            file.truncate(2**36)
    elif kind == "gzip":  # Many members, so that the size in the last one's trailer tells nothing.
        path.write_bytes(gzip.compress(bytes(2**24)) * 500)
    elif kind == "wide":
        builders.prices(3, 10_001).to_csv(path)
    else:
        import openpyxl

        book = openpyxl.Workbook()
        book.active["A1"] = book.active["XFD1048576"] = 1
        book.save(path)
    result = run(*PORTDEP, "matrix", path, limits=[("RLIMIT_DATA", 2**31), ("RLIMIT_CPU", 60)])
    assert (result.returncode, "limit" in result.stderr.splitlines()[-1]) == (1, True), (
        result.stderr
    )


def test_a_matrix_that_would_take_hours_is_refused_at_once(monkeypatch):
    monkeypatch.setattr("portdep._core.budget.CORES", 1)
    clock = iter([0, 60])  # The few pairs that are timed take a minute.
    monkeypatch.setattr("portdep.dependence.cost.thread_time", lambda: next(clock))
    returns = portdep.simulate_market(600, 30).returns
    with pytest.raises(portdep.InputError, match=r"assets .* would take about [\d,.]+ hours"):
        portdep.codependence(returns, lambda x, y: 0.5)
