"""One question, asked through each interface. Each gives the seconds and the answer."""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager

import msgspec
from kafka import KafkaProducer

from benchmarks import topics
from benchmarks.bench import check, command, timed
from streamminer import Snapshot, StreamMinerError
from streamminer.formats.writing.answers import encode_answer
from streamminer.formats.writing.parts import join_parts
from streamminer.formats.writing.snapshots import encode_snapshot
from streamminer.model.query import Query
from streamminer.web.client import Client
from tests.kafka.broker import free_ports

_PER_MESSAGE = 100
_PATIENCE_SECONDS = 600


def essence(answer):
    """What must be the same through every interface."""
    if isinstance(answer, Snapshot | msgspec.Struct):
        encode = encode_snapshot if isinstance(answer, Snapshot) else encode_answer
        answer = encode(answer, "json")
    document = json.loads(answer)
    check("error" not in document and document.get("complete", True), str(document)[:200])
    if "itemsets" in document:
        return [(each["items"], each["utility"], each["support"]) for each in document["itemsets"]]
    return document.get("suggestions") or (document["utility"], document["support"])


def python(miner, verb, options):
    if verb == "query":
        return timed(miner.mine, **options)
    return timed(getattr(miner, verb), options["items"])


def command_line(path, output, verb, options):
    """Unlike the others, this reads and indexes the file each time."""
    if verb == "query":
        arguments = ["mine", path, *(flag for each in options.items() for flag in _flags(*each))]
    else:
        arguments = [verb, *options["items"], "--file", path]
    return command(*arguments, "--format", "json", "-o", output), output.read_bytes()


def _flags(name, value):
    flag = "--" + name.removesuffix("_items").replace("_", "-")
    values = value if isinstance(value, list) else [value]
    return [flag] if value is True else [f"{flag}={each}" for each in values]


class Running:
    """A service in another process, which has read its whole topic."""

    def __init__(self, client, producer, consumer, ingest_seconds):
        self._client, self._producer, self._consumer = client, producer, consumer
        self.ingest_seconds = ingest_seconds

    def over_http(self, verb, options):
        subject = Query.of(**options) if verb == "query" else options["items"]
        return timed(getattr(self._client, verb), subject)

    def over_kafka(self, _verb, options):
        def ask():
            self._producer.send("control", msgspec.json.encode(options)).get()
            return next(join_parts(self._messages()))

        return timed(ask)

    def _messages(self):
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            check(time.monotonic() < deadline, "no answer on the output topic")
            for records in self._consumer.poll(100).values():
                yield from (record.value for record in records)


@contextmanager
def service(scratch, simulation, count):
    with topics.broker() as broker, tempfile.TemporaryDirectory(dir=scratch) as state:
        topics.send(broker, "sales", _messages(simulation, count))
        (port,) = free_ports(1)
        places = ["--to", broker.address("answers"), "--control", broker.address("control")]
        # No trigger fires, so the output holds only answers.
        options = ["--every", str(2 * count), "--no-refresh", "--log-level", "error"]
        run = [sys.executable, "-m", "streamminer", "run", broker.address("sales")]
        process = subprocess.Popen([*run, "--state", state, "--http", str(port), *places, *options])
        producer = KafkaProducer(bootstrap_servers=broker.servers)
        try:
            client = Client(f"127.0.0.1:{port}")
            seconds, _ = timed(_wait_for_window, process, client, count)
            with topics.consumer(broker, "answers") as consumer:
                yield Running(client, producer, consumer, seconds)
        finally:
            producer.close()
            process.terminate()
            process.wait()


def _messages(simulation, count):
    for baskets in simulation.stream(count):
        transactions = baskets.to_transactions()
        for start in range(0, len(transactions), _PER_MESSAGE):
            yield transactions[start : start + _PER_MESSAGE]


def _wait_for_window(process, client, count):
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        check(process.poll() is None and time.monotonic() < deadline, "the service did not fill")
        time.sleep(0.1)
        try:
            if json.loads(client.status())["window_transactions"] == count:
                return
        except StreamMinerError:
            continue
