"""numba's disk cache across upgrades, in real processes on a tiny copy of the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import portdep

MODULES = {
    "__init__.py": "",
    "_core/__init__.py": "",
    "constants.py": "STEP = 1\n",
    "unrelated.py": "",
    "helpers.py": """
from portdep._core.jit import inline
from . import constants

@inline
def step():
    return constants.STEP
""",
    "kernels.py": """
from portdep._core.jit import kernel
from portdep.helpers import step

@kernel
def advance(x):
    return x + step()
""",
}


def test_a_kernel_is_compiled_again_when_what_it_imports_or_the_version_changes(tmp_path):
    package = tmp_path / "portdep"
    (package / "_core").mkdir(parents=True)
    for name, source in MODULES.items():
        (package / name).write_text(source)
    for name in ("jit.py", "fingerprint.py"):
        shutil.copy(Path(portdep.__file__).parent / "_core" / name, package / "_core")
    metadata = tmp_path / "portdep-1.dist-info" / "METADATA"
    metadata.parent.mkdir()
    metadata.write_text("Name: portdep\nVersion: 1\n")

    def run():
        """The kernel's result, and whether it was compiled."""
        code = "from portdep.kernels import advance; print(advance(10))"
        result = subprocess.run(
            [sys.executable, "-B", "-c", code],
            cwd=tmp_path,
            env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")},
            capture_output=True,
            text=True,
            check=True,
        )
        return int(result.stdout), "Compiling" in result.stderr

    assert run() == (11, True)
    (package / "unrelated.py").write_text("CHANGED = True\n")
    assert run() == (11, False)
    (package / "constants.py").write_text("STEP = 2\n")
    assert run() == (12, True)
    metadata.write_text("Name: portdep\nVersion: 2\n")
    assert run() == (12, True)
