"""The one way in which portdep compiles a function."""

import gc
import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.event import Listener, register
from numba.extending import register_jitable

from portdep._core.fingerprint import fingerprint

F = TypeVar("F", bound=Callable[..., Any])

# Division follows NumPy. An entry point for C would only be more code to compile.
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


class _Cache(FunctionCache):
    """numba's disk cache, made safe across upgrades.

    A damaged entry or a full disk costs only a compilation.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # numba watches only the function's own file, though helpers and constants from other files
        # are compiled in. The fingerprint goes in the files' names, not in their stamp: numba
        # writes its index first, so a failed save would leave a new stamp on the old machine code.
        self._cache_file = IndexDataCacheFile(
            cache_path=self.cache_path,
            filename_base=f"{self._impl.filename_base}.{fingerprint(function.__module__)}",
            source_stamp=self._impl.locator.get_source_stamp(),
        )

    def load_overload(self, *signature: Any) -> Any:
        try:
            return super().load_overload(*signature)
        except Exception:  # Unpickling a damaged file can raise anything.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *result: Any) -> None:
        with suppress(OSError):
            super().save_overload(*result)


def _is_ours(event: Any) -> bool:
    return bool(event.data["dispatcher"].py_func.__module__.startswith("portdep."))


class _Announcer(Listener):
    """Say once why the first call after installing is slow."""

    said = False

    def on_start(self, event: Any) -> None:
        if not self.said and _is_ours(event):
            self.said = True
            logger = logging.getLogger("portdep")
            logger.warning("Compiling kernels for this machine. Later runs will not need to.")

    def on_end(self, event: Any) -> None:
        """There is nothing to add."""


class _CollectorPause(Listener):
    """Compiling makes so many objects that looking for garbage among them took an eighth of it.

    Compilations nest, and numba's lock keeps those of other threads apart.
    """

    def __init__(self) -> None:
        self._paused: list[bool] = []

    def on_start(self, event: Any) -> None:
        pause = gc.isenabled() and _is_ours(event)
        self._paused.append(pause)
        if pause:
            gc.disable()

    def on_end(self, event: Any) -> None:
        if self._paused and self._paused.pop():
            gc.enable()


register("numba:compile", _Announcer())
register("numba:compile", _CollectorPause())


def kernel(function: F) -> F:
    """Compile on the first call and keep the result on disk.

    The GIL is released so that a thread pool can run it. numba's own ``parallel=True`` is not
    safe when two Python threads call it, as dashboard users do.
    """
    compiled = numba.njit(function, nogil=True, **_OPTIONS)
    # If no folder is writable, or a source cannot be read, compile in each process instead.
    with suppress(RuntimeError, OSError):
        compiled._cache = _Cache(function)
    return cast(F, compiled)


def helper(function: F) -> F:
    """Compile a function as a part of the kernels that call it. From Python, it is not compiled.

    That is quicker to compile than a kernel: it needs no entry point for Python, and is not
    compiled again for each constant that it is called with.
    """
    return cast(F, register_jitable(**_OPTIONS)(function))


def inline(function: F) -> F:
    """Compile a helper into its callers. It counts no references, and so may not allocate."""
    return cast(F, register_jitable(forceinline=True, _nrt=False, **_OPTIONS)(function))
