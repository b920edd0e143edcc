"""The dashboard's queue, with work that ends only when it is told to."""

from threading import Event

from portdep import InputError
from portdep._core.parallel import checkpoint
from portdep_dashboard.jobs import Queue, Status


class Work:
    def __init__(self, value):
        self.value, self.release, self.ended = value, Event(), Event()

    def run(self):
        try:
            while not self.release.wait(0.005):
                checkpoint("Working", 0, 1)
        finally:
            self.ended.set()
        if self.value == "bad":
            raise InputError("No good.")
        return self.value

    def serves(self, other):
        return self.value == other.value


def job(queue, name, seconds=0):
    return queue.wait([name], seconds, all)[name]


def statuses(queue, names):
    return [job(queue, name).status.name for name in names]


def test_jobs_run_in_order_and_a_failure_does_not_hold_up_the_rest():
    queue, works = Queue(), {"a": Work(1), "b": Work("bad"), "c": Work(3)}
    queue.update(1, works)
    assert statuses(queue, "abc") == ["RUNNING", "QUEUED", "QUEUED"]
    works["a"].release.set()
    assert job(queue, "a", 30).result == 1
    assert statuses(queue, "abc") == ["DONE", "RUNNING", "QUEUED"]
    works["b"].release.set()
    assert job(queue, "b", 30).error == "No good."
    queue.cancel("c")
    assert works["c"].ended.wait(30)
    queue.update(1, works)
    assert statuses(queue, "abc") == ["DONE", "FAILED", "CANCELLED"]


def test_new_settings_stop_only_the_jobs_that_they_outdate_and_a_late_request_changes_nothing():
    queue, kept, outdated = Queue(), Work(1), Work(2)
    queue.update(1, {"slow": kept})
    queue.update(2, {"map": outdated, "slow": Work(1)})
    assert statuses(queue, ["map", "slow"]) == ["RUNNING", "RUNNING"]
    queue.update(3, {"map": Work(5), "slow": Work(1)})
    assert outdated.ended.wait(30)
    assert not queue.update(2, {})
    assert (job(queue, "slow").work, job(queue, "map").status) == (kept, Status.RUNNING)
    queue.update(4, {})
    assert kept.ended.wait(30)
