"""Each open page's queue of work. Dash's background callbacks fork, and cancelling kills them."""

import logging
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from contextlib import suppress
from enum import Enum, auto
from threading import Condition, Event, Lock, Thread
from time import monotonic
from typing import Any, Protocol, Self

from portdep import Cancelled, PortdepError, watch

from .wording import in_page_words

# Seconds without a poll. Browsers slow a hidden tab's timers to one a minute.
_ABANDONED_AFTER = 90


class Status(Enum):
    """A job goes from QUEUED to RUNNING to DONE or FAILED. It can be CANCELLED before it ends."""

    QUEUED = auto()
    RUNNING = auto()
    DONE = auto()
    FAILED = auto()
    CANCELLED = auto()


class Work(Protocol):
    """Something to compute."""

    def run(self) -> Any:
        """Its result."""

    def serves(self, other: Self) -> bool:
        """Whether, for all that is known so far, its result will be the other's too."""


class Control:
    """How far some work has come, and the flag that stops it."""

    def __init__(self) -> None:
        self.progress = ("Working", 0, 0)
        self.stop = Event()

    def report(self, label: str, done: int, total: int) -> None:
        """Take the library's word on its progress."""
        self.progress = (label, done, total)


class Job(Control):
    """A piece of work in a queue. `serial` is that of the request that it was queued for."""

    def __init__(self, work: Work, serial: int) -> None:
        super().__init__()
        self.work = work
        self.serial = serial
        self.status = Status.QUEUED
        self.result: Any = None
        self.error = ""

    @property
    def is_pending(self) -> bool:
        """Whether it is still to end."""
        return self.status in (Status.QUEUED, Status.RUNNING)

    def cancel(self) -> None:
        """End it. If it is running, its thread stops at the next checkpoint."""
        if self.is_pending:
            self.status = Status.CANCELLED
            self.error = "Cancelled."
            self.stop.set()


def message_of(error: Exception) -> str:
    """What a page says of a failure."""
    if isinstance(error, PortdepError):
        return in_page_words(str(error))
    if isinstance(error, MemoryError):
        return "Out of memory. Use fewer assets or a shorter period."
    logging.getLogger(__name__).error("The dashboard failed", exc_info=error)
    return "portdep failed here, through no fault of the data. The terminal has the details."


class Queue:
    """One page's jobs, in order. A job starts once all before it have ended, so it has every core.

    A job that is put ahead of a running one starts at once, and the two run side by side.
    """

    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}
        self._serial = -1
        self._polled = monotonic()
        self._changed = Condition()

    @property
    def is_abandoned(self) -> bool:
        """Whether the page has gone, or has long had nothing to ask."""
        return monotonic() - self._polled > _ABANDONED_AFTER

    def update(self, serial: int, wanted: Mapping[str, Work]) -> bool:
        """Make the queue hold this work, in this order. Jobs that serve it go on, and others stop.

        Requests arrive in any order. One with an older `serial` changes nothing, and gives False.
        """
        with self._changed:
            self._polled = monotonic()
            if serial < self._serial:
                return False
            self._serial = serial
            jobs = {}
            for name, work in wanted.items():
                job = self._jobs.get(name)
                jobs[name] = job if job and self._goes_on(job, work) else Job(work, serial)
            self._hold(jobs)
            return True

    def _hold(self, jobs: dict[str, Job]) -> None:
        with self._changed:
            for name, job in self._jobs.items():
                if job is not jobs.get(name):
                    job.cancel()
            self._jobs = jobs
            self._advance()

    def _goes_on(self, job: Job, work: Work) -> bool:
        if job.status in (Status.FAILED, Status.CANCELLED):
            return job.serial >= self._serial  # It is tried again only for a new request.
        job.serial = self._serial
        return job.work.serves(work)

    def cancel(self, name: str) -> None:
        """Stop a job, and start the next."""
        with self._changed:
            if name in self._jobs:
                self._jobs[name].cancel()
            self._advance()

    def clear(self) -> None:
        """Stop and drop every job."""
        self._hold({})

    def forget(self, name: str) -> None:
        """Drop a job, so that the next update queues it again."""
        with self._changed:
            self.cancel(name)
            self._jobs.pop(name, None)

    def wait(
        self, names: Collection[str], seconds: float, enough: Callable[[Iterable[bool]], bool]
    ) -> dict[str, Job]:
        """The jobs, once `any` or `all` of the named ones have ended, or the time is up."""

        def is_time() -> bool:
            ended = [not job.is_pending for name, job in self._jobs.items() if name in names]
            return not ended or enough(ended)

        with self._changed:
            self._changed.wait_for(is_time, seconds)
            return dict(self._jobs)

    def _advance(self) -> None:
        first = next((job for job in self._jobs.values() if job.is_pending), None)
        if first is not None and first.status == Status.QUEUED:
            first.status = Status.RUNNING
            Thread(target=self._run, args=[first], daemon=True).start()
        self._changed.notify_all()

    def _run(self, job: Job) -> None:
        def report(label: str, done: int, total: int) -> None:
            job.report(label, done, total)
            if self.is_abandoned:
                self.clear()

        error = ""
        try:
            with suppress(Cancelled), watch(report, job.stop):
                job.result = job.work.run()
        except Exception as failure:
            error = message_of(failure)
        with self._changed:
            if job.status == Status.RUNNING:
                job.error = error
                job.status = Status.FAILED if error else Status.DONE
            self._advance()


class Queues:
    """The queue of each open page."""

    def __init__(self) -> None:
        self._queues: dict[Hashable, Queue] = {}
        self._lock = Lock()

    def of(self, page: Hashable) -> Queue:
        """A page's queue. Those of other pages that have gone are dropped, with their results."""
        with self._lock:
            self._queues = {
                other: queue
                for other, queue in self._queues.items()
                if other == page or not queue.is_abandoned
            }
            return self._queues.setdefault(page, Queue())
