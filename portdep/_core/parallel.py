"""Spread tiles, windows or resamples over an executor, with progress and cancellation."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice
from threading import Event, Lock
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from portdep._core.errors import Cancelled, PortdepError
from portdep._core.sending import submitter

T = TypeVar("T")
Progress = Callable[[str, int, int], None]

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

# Tasks that are submitted ahead: enough to keep every worker busy, and few enough to bound the
# memory of the results that wait for their turn.
_IN_FLIGHT_ON_EXECUTOR = 256
_IN_FLIGHT_ON_THREADS = 4 * CORES
_POLL_SECONDS = 0.1  # How long a cancellation can go unnoticed while a task runs.
_CONNECT_SECONDS = 10  # How long a wrong address takes to fail.

_Watcher = tuple[Progress | None, Event | None]
_watcher: ContextVar[_Watcher] = ContextVar("watcher", default=(None, None))


def checkpoint(label: str, done: int, total: int) -> None:
    """Tell this thread's watcher how far the work is, and stop if it was cancelled."""
    progress, cancel = _watcher.get()
    if progress is not None:
        progress(label, done, total)
    if cancel is not None and cancel.is_set():
        raise Cancelled("The work was cancelled.")


@contextmanager
def watch(progress: Progress | None = None, cancel: Event | None = None) -> Iterator[None]:
    """Follow or stop all long work that this thread starts inside the block.

    Parameters
    ----------
    progress : callable, optional
        Called as ``progress(label, done, total)``, on this thread.
    cancel : threading.Event, optional
        Once it is set, the work raises `Cancelled` after the tasks that are running.

    Returns
    -------
    context manager

    Examples
    --------
    >>> import portdep
    >>> returns = portdep.to_returns(portdep.sample_prices())
    >>> finished = []
    >>> with portdep.watch(lambda label, done, total: finished.append(done == total)):
    ...     result = portdep.codependence(returns, "dcor")
    >>> finished[-1]
    True
    """
    token = _watcher.set((progress, cancel))
    try:
        yield
    finally:
        _watcher.reset(token)


class _SingleBlas:
    """Hold BLAS to one thread while any task runs. The limit is process-wide, hence the count."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._holders = 0
        self._limit = ExitStack()
        self._limited: ThreadpoolController | None = None

    def __enter__(self) -> None:
        with self._lock:
            self._holders += 1
        self.include_scipy()

    def include_scipy(self) -> None:
        """Scipy has a BLAS of its own. A task that is the first to import it must call this."""
        with self._lock:
            controller = _controller("scipy.linalg._fblas" in sys.modules)
            if self._holders and controller is not self._limited:
                self._limit.enter_context(controller.limit(limits=1, user_api="blas"))
                self._limited = controller

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._holders -= 1
            if self._holders == 0:
                self._limit.close()
                self._limited = None


@cache
def _controller(has_scipy: bool) -> ThreadpoolController:
    """It finds only the libraries that are loaded, so one is made before scipy's and one after."""
    return ThreadpoolController()


single_blas = _SingleBlas()


@dataclass(frozen=True)
class Tasks:
    """Arguments that are made only when their turn comes, for tasks that each copy some data."""

    make: Callable[[int], tuple[Any, ...]]
    count: int

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        return map(self.make, range(self.count))


def _run(function: Callable[..., T], *arguments: Any) -> T:
    # Tasks are the parallelism. BLAS threads under them would compete, and change the rounding.
    with single_blas:
        return function(*arguments)


def _run_until(stop: Event, function: Callable[..., T], *arguments: Any) -> T:
    """On our own threads, a long task can be stopped at its checkpoints."""
    with watch(cancel=stop):
        return _run(function, *arguments)


def spread(
    function: Callable[..., T],
    tasks: Sequence[tuple[Any, ...]] | Tasks,
    label: str,
    executor: Executor | None = None,
) -> Iterator[T]:
    """Yield ``function(*task)`` for each task, in order. The default is a thread per core.

    A Dask cluster is sent once any large argument that is the same object in several tasks. So
    give each task the whole table and its own slice, rather than its own part of the table.
    """
    checkpoint(label, 0, len(tasks))
    if executor is None and len(tasks) == 1:
        result = _run(function, *next(iter(tasks)))
        checkpoint(label, 1, 1)
        yield result
        return
    stop = Event()
    pool = executor or ThreadPoolExecutor(CORES, thread_name_prefix="portdep")
    run = _run if executor else partial(_run_until, stop)
    in_flight = _IN_FLIGHT_ON_EXECUTOR if executor else _IN_FLIGHT_ON_THREADS
    # Tasks that are made in turn cannot all be looked at. Two show what they all have in common.
    known = islice(tasks, 2) if isinstance(tasks, Tasks) else tasks
    pending: deque[Future[T]] = deque()
    try:
        with submitter(pool, known) as submit:
            futures = (submit(run, function, *task) for task in tasks)
            pending.extend(islice(futures, in_flight))
            for done in range(len(tasks)):
                while not wait([pending[0]], timeout=_POLL_SECONDS).done:
                    checkpoint(label, done, len(tasks))
                result = pending.popleft().result()
                checkpoint(label, done + 1, len(tasks))
                pending.extend(islice(futures, 1))
                yield result
    finally:
        stop.set()
        for future in pending:
            future.cancel()
        if executor is None:
            pool.shutdown(wait=not pending)


@contextmanager
def dask_executor(address: str) -> Iterator[Executor]:
    """An executor on a Dask cluster, whose workers need portdep installed.

    Parameters
    ----------
    address : str
        That of the scheduler, such as ``tcp://host:8786``.

    Returns
    -------
    context manager
        It gives a `concurrent.futures.Executor`, and disconnects at the end of the block.
    """
    try:
        from distributed import Client
    except ImportError:
        raise PortdepError(
            'A cluster needs Dask. Install portdep with its extra: pip install ".[dask]".'
        ) from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise PortdepError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        if not client.nthreads():
            raise PortdepError(
                f"The Dask scheduler at {address} has no workers. "
                f"Start one with: dask worker {address}"
            )
        yield client.get_executor(pure=False)
