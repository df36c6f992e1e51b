"""From a topic to the durable store and the indexes."""

import json
import tempfile
from pathlib import Path

from benchmarks import topics
from benchmarks.bench import check, command, timed
from benchmarks.results import Result
from benchmarks.workloads import large_shop


def kafka(bench):
    """`run` on a topic of one basket a message, against a bare kafka-python poll loop"""
    count = bench.scaled(200_000)
    with topics.broker() as broker:
        pieces = large_shop(bench, count).stream(count)
        topics.send(broker, "sales", (each for p in pieces for each in p.to_transactions()))
        contenders = (lambda: _run(bench, broker, count), lambda: timed(_poll, broker, count)[0])
        # The broker and this process both start cold.
        for contender in contenders:
            contender()
        ours, bare = bench.medians(*contenders)
    detail = f"{count / ours:,.0f} baskets/s; bare {count / bare:,.0f}"
    yield Result(f"{count:,} messages", 100 * bare / ours, "% of its rate", detail, least=40)


def _run(bench, broker, count):
    with tempfile.TemporaryDirectory(dir=bench.scratch) as folder:
        sink = Path(folder, "snapshots.jsonl")
        places = [broker.address("sales"), "--state", Path(folder, "state"), "--to", sink]
        query = ["--window", count, "--top", 1, "--max-length", 1]
        seconds = command("run", *places, *query, "--until-caught-up")
        found = json.loads(sink.read_text())["window"]["transactions"]
    check(found == count, f"the window holds {found:,} of {count:,} transactions")
    return seconds


def _poll(broker, count):
    with topics.consumer(broker, "sales") as consumer:
        while count:
            count -= sum(map(len, consumer.poll(1000).values()))
