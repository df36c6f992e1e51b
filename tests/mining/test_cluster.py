"""Searches on a Dask cluster of separate processes."""

import os
import random
import signal
import threading

import pytest

from streamminer.model.errors import CancelledError, StreamMinerError
from streamminer.model.execution import Execution
from streamminer.search import cluster as cluster_module
from tests import oracle
from tests.mining.support import hard_rows, mine, plain, random_query, random_rows, window_of


@pytest.fixture(scope="module")
def client():
    import distributed

    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local) as workers,
        distributed.Client(workers, set_as_default=False) as client,
    ):
        # Compiled here first, the workers load the kernels from the cache.
        for algorithm in ("chui-miner", "up-growth"):
            mine(window_of([{"a": 1}]), algorithm=algorithm)
        yield client


def test_any_query(client):
    for seed in range(24):
        rng = random.Random(seed)
        rows = random_rows(rng, 30, 13)
        query, algorithm = random_query(rng, rows), ["chui-miner", "up-growth"][seed % 2]
        snapshot = mine(window_of(rows), Execution(cluster=client), algorithm=algorithm, **query)
        assert plain(snapshot) == oracle.mine(rows, **query), (seed, query)


@pytest.mark.parametrize("query", [{"top": 500}, {"min_utility": 500, "max_results": 300}])
def test_the_top_and_limits_by_address(client, query):
    window = window_of(hard_rows(12))
    remote = mine(window, Execution(cluster=client.scheduler.address), **query)
    local = mine(window, Execution(refresh=False), **query)
    assert len(local) > 250
    assert (remote.id, remote.complete) == (local.id, "top" in query)


def test_cancelling(client):
    cancel = threading.Event()
    execution = Execution(
        cluster=client, cancel=cancel, progress=lambda _, done: done and cancel.set()
    )
    with pytest.raises(CancelledError):
        mine(window_of(hard_rows(60)), execution, min_utility=100)


def test_a_killed_worker_changes_nothing(client):
    window, victims = window_of(hard_rows(18)), list(client.run(os.getpid).values())[:1]

    def kill_once(_activity, done):
        if done > 0 and victims:
            os.kill(victims.pop(), signal.SIGKILL)

    remote = mine(window, Execution(cluster=client, progress=kill_once), min_utility=600)
    assert not victims
    assert len(remote) > 1000
    assert remote.id == mine(window, Execution(refresh=False), min_utility=600).id


def test_a_scheduler_that_has_stopped_is_named(monkeypatch):
    import distributed

    with distributed.LocalCluster(
        n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as gone:
        address = gone.scheduler_address
    monkeypatch.setattr(cluster_module, "_CONNECT_SECONDS", 0.3)
    with pytest.raises(StreamMinerError, match="cannot reach the Dask scheduler"):
        mine(window_of([{"a": 1}]), Execution(cluster=address))
