"""A real Dask cluster of two worker processes on this machine."""

import os
import signal
import time
from io import StringIO

import builders
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import portdep
from portdep._core.parallel import Tasks, spread


@pytest.fixture(scope="module")
def client():
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with LocalCluster(**options, silence_logs=50) as cluster, Client(cluster) as client:
        yield client


ANALYSES = {
    "matrix": lambda table, executor: portdep.codependence(table, "dcor", executor).distance,
    "stability": lambda table, executor: portdep.stability(table, executor=executor).table,
    "windows": lambda table, executor: (
        portdep.through_time(table, n_resamples=20, executor=executor).table
    ),
    "groups": lambda table, executor: portdep.find_groups(
        table, n_resamples=10, executor=executor
    ).to_frame(),
    "tests": lambda table, executor: (
        portdep.pairwise_tests(table, n_resamples=99, executor=executor).pairs
    ),
    "leads": lambda table, executor: portdep.lead_lag(table, level=0.99, executor=executor).pairs,
}


@pytest.mark.parametrize("name", ANALYSES)
def test_results_equal_those_of_threads(client, name):
    table = builders.planted([5, 5], 240)[0]
    table.iloc[:150, 0] = float("nan")
    pd.testing.assert_frame_equal(
        ANALYSES[name](table, client.get_executor()), ANALYSES[name](table, None), rtol=1e-12
    )


def test_the_command_line_takes_a_scheduler(client, cli):
    out = cli("matrix", "--scheduler", client.scheduler.address)[1]
    assert pd.read_csv(StringIO(out)).equals(pd.read_csv(StringIO(cli("matrix")[1])))


@pytest.mark.parametrize("lazily", [False, True])
def test_what_tasks_have_in_common_is_sent_once(client, lazily):
    class Counted:
        pickled = 0

        def __reduce__(self):
            Counted.pickled += 1
            return np.array, (np.arange(100_000),)

    table = Counted()
    tasks = Tasks(lambda number: (table, number), 40)
    taken = spread(np.take, tasks if lazily else list(tasks), "Taking", client.get_executor())
    assert list(taken) == list(range(40))
    assert Counted.pickled <= 3  # To weigh it, and to send it. Dask may try two picklers.


def test_common_data_outlives_every_worker_that_held_it(client):
    def slowly(table, row):
        time.sleep(0.05)
        return table[row]

    victims = list(client.run(os.getpid).values())

    def kill(label, done, total):
        while done and victims:
            os.kill(victims.pop(), signal.SIGTERM if os.name == "nt" else signal.SIGKILL)

    table = np.arange(100_000)
    with portdep.watch(kill):
        taken = list(spread(slowly, [(table, n) for n in range(30)], "", client.get_executor()))
    assert taken == list(range(30))
    client.wait_for_workers(2)


def test_a_worker_killed_midway_changes_nothing(client):
    table, victims = (
        builders.returns(3000, 400, gaps=0.01),
        list(client.run(os.getpid).values())[:1],
    )

    def kill(label, done, total):
        if done and victims:
            os.kill(victims.pop(), signal.SIGTERM if os.name == "nt" else signal.SIGKILL)

    with portdep.watch(kill):
        result = portdep.codependence(table, "dcor", client.get_executor())
    assert not victims
    pd.testing.assert_frame_equal(
        result.distance, portdep.codependence(table, "dcor").distance, check_exact=True
    )
