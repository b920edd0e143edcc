"""Work that runs beside the page. Dash's own background callbacks fork, and cancelling kills them outright."""

import logging
from collections.abc import Callable, Hashable
from threading import Event, Lock, Thread
from time import monotonic
from typing import Any

from portdep import Cancelled, PortdepError, watch

_ABANDONED_AFTER = 90  # Seconds without a poll. Browsers slow a hidden tab's timers to one a minute.


class Job:
    """One panel's content, being made on a thread of its own."""

    def __init__(self, request: Hashable, work: Callable[[], Any]) -> None:
        self.request, self.polled = request, monotonic()
        self.cancel, self.finished = Event(), Event()
        self.progress = ("Computing", 0, 0)
        self.result: Any = None
        self.error: str | None = None
        Thread(target=self._run, args=[work], daemon=True).start()

    @property
    def abandoned(self) -> bool:
        """Whether the page that asked for it has gone."""
        return monotonic() - self.polled > _ABANDONED_AFTER

    def _report(self, label: str, done: int, total: int) -> None:
        self.progress = label, done, total
        if self.abandoned:
            self.cancel.set()

    def _run(self, work: Callable[[], Any]) -> None:
        try:
            with watch(self._report, self.cancel):
                self.result = work()
        except Cancelled:
            pass
        except PortdepError as error:
            self.error = str(error)
        except MemoryError:
            self.error = "Out of memory. Use fewer assets or a shorter period."
        except Exception:
            logging.getLogger(__name__).exception("A panel failed")
            self.error = "portdep failed here, through no fault of the data. The terminal has the details."
        finally:
            self.finished.set()


class Jobs:
    """The current job of each panel in each open page."""

    def __init__(self) -> None:
        self._jobs: dict[Hashable, Job] = {}
        self._lock = Lock()

    def current(self, slot: Hashable, request: Hashable, work: Callable[[], Any]) -> Job:
        """The slot's job for this request. A job for an older request is cancelled, and never shown."""
        with self._lock:
            self._jobs = {key: job for key, job in self._jobs.items() if not job.abandoned}
            job = self._jobs.get(slot)
            if job is None or job.request != request or job.cancel.is_set():
                if job is not None:
                    job.cancel.set()
                job = self._jobs[slot] = Job(request, work)
            job.polled = monotonic()
            return job

    def drop(self, slot: Hashable, job: Job | None = None) -> None:
        """Stop and forget a slot's job. Given a job, do so only if it is still the current one."""
        with self._lock:
            if slot in self._jobs and job in (None, self._jobs[slot]):
                self._jobs.pop(slot).cancel.set()
