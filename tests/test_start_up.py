"""A quick command imports little, and scipy's BLAS is still held back when it comes late."""

import os
import subprocess
import sys

from portdep.portfolio import model
from portdep.study import spec


def last_line(code):
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    command = [sys.executable, "-c", code]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    return result.stdout.splitlines()[-1]


def test_the_matrix_command_imports_neither_scipy_nor_numba_nor_the_denoisers():
    code = """
import sys
from portdep.cli import portdep
portdep.main(["matrix"], standalone_mode=False)
print(sorted({"scipy", "numba", "plotly", "portdep.denoising"} & set(sys.modules)))
"""
    assert last_line(code) == "[]"


def test_blas_has_one_thread_in_the_task_that_first_imports_scipy():
    code = """
import numpy
from threadpoolctl import threadpool_info
from portdep._core.parallel import spread
from portdep._stats.moments import components

def task():
    components(numpy.eye(3))
    return {one["num_threads"] for one in threadpool_info() if one["user_api"] == "blas"}

print(*spread(task, [()], "Testing"))
"""
    assert last_line(code) in ("{1}", "set()")  # Apple's BLAS cannot be asked.


def test_the_default_risk_method_is_the_forecast():
    assert spec.FORECAST == model.FORECAST
