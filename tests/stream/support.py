"""Messages, a scripted source and a running service, for the stream's tests."""

import json
import queue
import random
import sqlite3
import threading
import time
from contextlib import closing, contextmanager

from streamminer.connectors.source import Delivery, Messages
from streamminer.model.input_options import InputOptions
from streamminer.model.query import Query
from streamminer.service.options import StreamOptions
from streamminer.service.service import Service
from tests import oracle

START = 1_699_999_200
"""A whole hour, in Unix seconds."""
EVERYTHING = {"kind": "all", "min_utility": 1}
KEYED = {"reading": {"key_by": "key"}}


def sale(lines, at=None, id=None, key=None):
    """`at` is in seconds after START."""
    fields = {"id": id, "key": key, "time": None if at is None else START + at}
    items = [{"item": item, "utility": utility} for item, utility in lines.items()]
    return {name: value for name, value in fields.items() if value is not None} | {"items": items}


def lines_of(message):
    return {line["item"]: line["utility"] for line in message["items"]}


def shop(count, seed=0, *, step=10, disorder=0, keys=(None,)):
    rng = random.Random(seed)
    return [
        sale(
            {item: rng.randint(1, 9) for item in rng.sample("abcdef", rng.randint(1, 3))},
            at=n * step - (rng.randint(0, disorder) if rng.random() < 0.1 else 0),
            id=f"r{n}",
            key=rng.choice(keys),
        )
        for n in range(count)
    ]


def encoded(message):
    return message if isinstance(message, bytes) else json.dumps(message).encode()


def write_lines(path, messages):
    with open(path, "ab") as file:
        file.writelines(encoded(message) + b"\n" for message in messages)
    return path


def published(folder):
    path = folder / "out.jsonl"
    lines = path.read_bytes().split(b"\n")[:-1] if path.exists() else []
    return [json.loads(line) for line in lines]


def sql(folder, statement):
    with closing(sqlite3.connect(folder / "state" / "store.sqlite")) as connection, connection:
        return connection.execute(statement).fetchall()


def contents(folder):
    """All that is stored, but for the gauges, which say how the last run ended."""
    tables = sql(folder, "SELECT name FROM sqlite_master WHERE type = 'table'")
    rows = {name: set(sql(folder, f"SELECT * FROM {name}")) for (name,) in tables}
    return rows | {"meta": {row for row in rows["meta"] if row[0] != "gauges"}}


def itemsets(snapshot):
    """As the oracle gives them, from a Snapshot or from its JSON."""
    if not isinstance(snapshot, dict):
        return [tuple(itemset[:4]) for itemset in snapshot]
    return [
        (tuple(found["items"]), found["utility"], found["support"], tuple(found["item_utilities"]))
        for found in snapshot["itemsets"]
    ]


def mined(messages, **query):
    """What the oracle finds in these messages."""
    return oracle.mine([lines_of(message) for message in messages], **query or EVERYTHING)


def sizes(snapshots):
    return [snapshot["window"]["transactions"] for snapshot in snapshots]


def service(folder, source=None, *, query=None, queries=None, reading=None, parts=None, **options):
    """With its state and output in `folder`. `source` defaults to the file in.jsonl there."""
    address = None if source else str(options.pop("address", folder / "in.jsonl"))
    places = {"source": address, "state": str(folder / "state"), "to": str(folder / "out.jsonl")}
    return Service(
        StreamOptions(**places | options),
        queries or {None: Query.of(**query or EVERYTHING)},
        input_options=InputOptions.of(**reading or {}),
        **{"source": source} | (parts or {}),
    )


def run(folder, messages=(), **settings):
    """Add messages to the input file, and run to its end."""
    folder.mkdir(exist_ok=True)
    write_lines(folder / "in.jsonl", messages)
    with service(folder, **settings) as made:
        made.run()
        return made.status()


@contextmanager
def running(made):
    failures = []

    def work():
        try:
            made.run()
        except BaseException as error:
            failures.append(error)

    thread = threading.Thread(target=work)
    with made:
        thread.start()
        try:
            yield made
        finally:
            made.stop()
            thread.join()
    if failures:
        raise failures[0]


def count_calls(monkeypatch, owner, name):
    calls, original = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(given) or original(*given))
    return calls


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.005)
    return result


class Feed:
    """A live source that gives what a test sends."""

    live = True

    def __init__(self, partitions=1):
        self._waiting = queue.SimpleQueue()
        self._lags = dict.fromkeys(range(partitions), 0)
        self._sent = 0

    def send(self, messages, partition=0, *, lags=None, times=None):
        values = [encoded(message) for message in messages]
        self._waiting.put((Messages(partition, values, range(len(values)), times), lags))

    def end(self):
        self._waiting.put((None, None))

    def fail(self, error):
        self._waiting.put((error, None))

    def poll(self, timeout):
        try:
            part, lags = self._waiting.get(timeout=0.01)
        except queue.Empty:
            return Delivery(position={"sent": self._sent}, lags=dict(self._lags))
        if isinstance(part, Exception):
            raise part
        self._sent += 1
        self._lags |= lags or {}
        return Delivery(
            position={"sent": self._sent},
            messages=[part] if part else [],
            lags=dict(self._lags),
            ended=part is None,
        )

    def place(self, partition, offset):
        return f"partition {partition} offset {offset}"

    def close(self):
        pass
