"""Distance correlation on threads and on two Dask workers: python tests/benchmarks/workers.py [ASSETS]."""

import resource
import sys
import time

from distributed import Client, LocalCluster
from timing import one_factor

import portdep


def measured(values, executor):
    """Seconds on the clock, and of processor time in this process, which also runs the scheduler."""
    portdep.codependence(values[:, :200], "dcor", executor)
    start = time.perf_counter()
    used = time.process_time()
    portdep.codependence(values, "dcor", executor)
    return time.perf_counter() - start, time.process_time() - used


def idle_share():
    """Of a core, for a client and a scheduler that have nothing to do."""
    used = time.process_time()
    time.sleep(5)
    return (time.process_time() - used) / 5


if __name__ == "__main__":
    returns = one_factor(2520, int(sys.argv[1]) if sys.argv[1:] else 5000)
    threads, _ = measured(returns, None)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"Threads: {threads:.1f} s, with a peak of {peak:.2f} GB")
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        dask, serial = measured(returns, client.get_executor())
        print(f"Two workers: {dask:.1f} s, {dask / threads - 1:+.0%}")
        print(
            f"Client and scheduler: {serial:.1f} s. When idle, they use {idle_share():.1%} of a core."
        )
