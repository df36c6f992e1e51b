"""The search by itself: real windows, threads and a cluster."""

from datetime import timedelta
from functools import partial

import numpy as np

from benchmarks.answers import Checker, same_itemsets
from benchmarks.bench import MissingError, check, timed
from benchmarks.results import Result, faster
from benchmarks.workloads import large_shop, read_batch, timed_workloads, window_of
from streamminer.formats.writing.snapshots import write_snapshot
from streamminer.model.execution import Execution
from streamminer.model.query import Query
from streamminer.simulator.shop import shop
from streamminer.simulator.simulation import Simulation

_DAY = timedelta(days=1) // timedelta(microseconds=1)
_LEAST_THREADED_SECONDS = 0.3
_LEAST_CLUSTER_SECONDS = 20


def months(bench):
    """The default query on each 30-day window of Online Retail, a week apart"""
    if bench.data is None:
        batch = Simulation(shop(items=4000), rate=0.001).baskets(bench.scaled(25_000)).to_batch()
    else:
        batch = read_batch(bench, "online_retail")
    first, last = batch.times.min() // _DAY, batch.times.max() // _DAY
    for end in range(first + 7, last + 8, 7):
        case = f"to {np.datetime64(int(end), 'D')}"
        if bench.wants(case):
            inside = (batch.times >= (end - 30) * _DAY) & (batch.times < end * _DAY)
            window = window_of(batch.take(np.flatnonzero(inside)))
            (seconds,) = _race(bench, window, Query(), Execution(refresh=False))
            yield Result(case, seconds, "s", f"{len(window):,} transactions", most=1)


def threads(bench):
    """Two threads against one, on searches over 0.3 s"""
    for workload in timed_workloads(bench):
        window = window_of(read_batch(bench, workload.data))
        query = Query.of(kind=workload.kind, **{workload.option.replace("-", "_"): workload.value})
        executions = (Execution(threads=count, refresh=False) for count in (1, 2))
        one, two = _race(bench, window, query, *executions, recorded=workload.expected)
        if one > _LEAST_THREADED_SECONDS * min(bench.scale, 1):
            yield faster(workload.name, two, one, "1 thread", least=1.8)


def dask(bench):
    """Two one-thread Dask workers against one, on a search of 20 s or more"""
    try:
        from distributed import Client, LocalCluster
    except ImportError:
        raise MissingError("it needs the `dask` extra") from None
    window, query, expected = _long_search(bench, _LEAST_CLUSTER_SECONDS * bench.scale)
    local = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    seconds = []
    for workers in (1, 2):
        with LocalCluster(n_workers=workers, **local) as cluster, Client(cluster) as client:
            execution = Execution(cluster=client, refresh=False)
            # Each worker first loads its kernels.
            warming = window_of(large_shop(bench, 0).baskets(20_000).to_batch())
            warming.mine(Query(top=1000), execution)
            took, snapshot = timed(window.mine, query, execution)
        check(same_itemsets(snapshot, expected), f"{workers} workers differ from local threads")
        seconds.append(took)
    yield faster(f"dense, top {query.top:,}", seconds[1], seconds[0], "1 worker", least=1.6)


def _long_search(bench, least_seconds):
    """Dense baskets, made longer until one thread would need that long."""
    query, lines = Query(top=1000, min_length=4), 40
    while True:
        baskets = Simulation(shop(items=200, mean_lines=lines), bench.seed).baskets(20_000)
        window = window_of(baskets.to_batch())
        seconds, snapshot = timed(window.mine, query, Execution(threads=2, refresh=False))
        if seconds * 2 >= least_seconds:
            return window, query, snapshot
        # Time grows about as the square of the length.
        lines *= min(2, 1.1 * (least_seconds / (2 * seconds)) ** 0.5)


def _race(bench, window, query, *executions, recorded=None):
    expected = window.mine(query, Execution(refresh=False))
    if recorded:
        with (path := bench.scratch / "found.txt").open("wb") as file:
            write_snapshot(expected, "spmf", file)
        Checker(recorded).check(path, "streamminer")

    def search(execution):
        seconds, snapshot = timed(window.mine, query, execution)
        check(same_itemsets(snapshot, expected), f"{execution} changed the answer")
        return seconds

    return bench.medians(*(partial(search, execution) for execution in executions))
