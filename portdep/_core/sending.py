"""Submit tasks so that a Dask cluster is sent their common data once."""

import pickle
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from itertools import chain
from typing import Any

Submit = Callable[..., Future[Any]]

# Sending a value apart costs the scheduler one more task, which a smaller one would not repay.
_LEAST_BYTES = 50_000


def _pickled_bytes(value: object) -> int:
    """The size of a value on the wire. Arrays are counted without being copied."""
    from distributed.protocol.pickle import dumps

    buffers: list[pickle.PickleBuffer] = []
    rest = dumps(value, protocol=5, buffer_callback=buffers.append)
    return len(rest) + sum(buffer.raw().nbytes for buffer in buffers)


def _common(tasks: Iterable[tuple[Any, ...]]) -> list[Any]:
    """The large objects that are an argument more than once."""
    arguments = list(chain.from_iterable(tasks))
    uses = Counter(map(id, arguments))
    repeated = {id(argument): argument for argument in arguments if uses[id(argument)] > 1}
    return [argument for argument in repeated.values() if _pickled_bytes(argument) >= _LEAST_BYTES]


class _Parcel:
    """A task that returns its value. Dask does not look inside, as it would into a list."""

    def __init__(self, value: object) -> None:
        self.value = value

    def __call__(self) -> object:
        return self.value


@contextmanager
def submitter(executor: Executor, tasks: Iterable[tuple[Any, ...]]) -> Iterator[Submit]:
    """The executor's `submit`, which on Dask refers to what `tasks` have in common by name.

    Each common value is the result of a task of its own. Scattered data would be lost with the
    worker that held it, but the scheduler keeps a task and runs it again.
    """
    # Dask's executor has no public way to its client.
    client = getattr(executor, "_client", None)
    if client is None or not type(executor).__module__.startswith("distributed."):
        yield executor.submit
        return
    import dask.config

    common = _common(tasks)  # Holding them keeps their ids from being used again.
    # A pure task is named by a hash of all its data, which costs about as much as sending it.
    options = getattr(executor, "_kwargs", {}) | {"pure": False}
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
        sent = {id(value): client.submit(_Parcel(value), **options) for value in common}

    def submit(function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        referred = [sent.get(id(argument), argument) for argument in arguments]
        return executor.submit(function, *referred, pure=False)

    try:
        yield submit
    finally:
        for future in sent.values():
            future.release()
