"""What a store costs one instance of a consumer group, for sizing a chain."""

import subprocess
import sys
from dataclasses import replace

import numpy as np

from benchmarks import topics
from benchmarks.answers import same_itemsets
from benchmarks.bench import check
from benchmarks.results import Result
from benchmarks.workloads import large_shop, window_of
from streamminer import read_snapshots
from streamminer.model.query import Query

_BASKETS_A_DAY, _DAYS, _PRODUCTS, _TOP = 2000, 2, 5000, 20
# A child's peak memory starts at its parent's, so a small process stands between.
_METER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def chain(bench):
    """`run --group` on stores of 2,000 baskets a day, with a day's top 20 every hour"""
    few, many = bench.scaled(25), 4 * bench.scaled(25)
    with topics.broker() as broker:
        (few_seconds, few_bytes), (seconds, held) = (_run(bench, broker, n) for n in (few, many))
    for stores, cpu, peak in ((few, few_seconds, few_bytes), (many, seconds, held)):
        yield Result(f"{stores} stores, {_DAYS} days", cpu, "CPU s", f"peak {peak / 1e6:,.0f} MB")
    more = many - few
    yield Result("each further store", (seconds - few_seconds) / more / _DAYS, "CPU s a day")
    yield Result("each further store's memory", (held - few_bytes) / more / 1e6, "MB")


def _run(bench, broker, stores):
    count, sales, bundles = stores * _BASKETS_A_DAY * _DAYS, f"sales-{stores}", f"bundles-{stores}"
    simulation = large_shop(bench, count, _PRODUCTS, stores=stores)
    simulation = replace(simulation, rate=stores * _BASKETS_A_DAY / 86_400)
    pieces = simulation.stream(count)
    topics.send(broker, sales, (each for piece in pieces for each in piece.to_transactions()))
    command = [sys.executable, "-m", "streamminer", "run", broker.address(sales)]
    command += ["--group", sales, "--key-by", "key", "--to", broker.address(bundles)]
    command += ["--window", "1d", "--every", "1h", "--top", str(_TOP), "--until-caught-up"]
    done = subprocess.run([sys.executable, "-c", _METER, *command], capture_output=True, text=True)
    check(not done.returncode, f"run --group failed: {done.stderr[-300:]}")

    latest = {snapshot.key: snapshot for snapshot in read_snapshots(broker.address(bundles))}
    check(len(latest) == stores, f"{len(latest)} of {stores} stores have snapshots")
    baskets = simulation.baskets(count)
    batch = baskets.to_batch()
    for number, key in enumerate(simulation.scenario.keys):
        window = latest[key].window
        inside = (
            (baskets.keys == number) & (batch.times >= window.start) & (batch.times < window.end)
        )
        expected = window_of(batch.take(np.flatnonzero(inside))).mine(Query(top=_TOP))
        check(same_itemsets(latest[key], expected), f"the last snapshot of {key} is wrong")
    return map(float, done.stdout.split())
