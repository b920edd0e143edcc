"""The one way in which portdep compiles a function."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile on the first call and keep the result on disk.

    The GIL is released so that a thread pool can run it. numba's own ``parallel=True`` is not safe when
    two Python threads call it, as dashboard users do.
    """
    compiled = numba.njit(function, nogil=True, error_model="numpy")
    with suppress(RuntimeError):  # No folder is writable: compile in each process instead.
        compiled.enable_caching()
    return cast(F, compiled)


def inline(function: F) -> F:
    """Compile a helper into the kernels that call it. It may not allocate, so no reference is counted."""
    return cast(F, numba.njit(function, forceinline=True, error_model="numpy", _nrt=False))
