"""A topic as a sink that holds every entry exactly once.

Each transaction also commits its last entry's number, as the offset of a consumer group that
has the writer's name. That settles a kill between Kafka's commit and the caller's mark.
"""

import threading
import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from kafka import TopicPartition

from streamminer.connectors.errors import UnavailableError
from streamminer.connectors.kafka.connection import CALL_SECONDS, Connection
from streamminer.connectors.kafka.records import (
    Outlet,
    Record,
    dead_letter_record,
    result_records,
)
from streamminer.connectors.kafka.stamps import last_stamp, stamped
from streamminer.connectors.kafka.topics import describe_or_create, rules_of
from streamminer.connectors.kafka.transactions import commit, fence
from streamminer.connectors.options import KafkaOptions, Topic
from streamminer.connectors.sink import Entry, Mark

Result = TypeVar("Result")

RULES_SECONDS = 60
_SLOWEST_BYTES_PER_SECOND = 200_000


class KafkaSink:
    _outlet: Outlet

    def __init__(self, topic: Topic, writer_id: str, options: KafkaOptions, stop: threading.Event):
        self._topic, self._writer_id, self._options = topic, writer_id, options
        self._name = f"streamminer-{writer_id}"
        self._ledger = TopicPartition(topic.name, 0)
        self._connection = Connection(topic.servers, options, stop)
        self._producer: Any = None
        self._mark, self._committed, self._ruled_at = Mark(), 0, 0.0

    def resume(self, mark: Mark) -> Mark:
        self._outlet, self._producer, self._committed = self._call(self._connect)
        self._mark, self._ruled_at = mark, time.monotonic()
        return mark

    def publish(self, entries: Sequence[Entry]) -> Mark:
        producer = self._producer
        if producer is None:
            raise UnavailableError(f"not connected to {self._topic}")
        if not entries:
            return self._mark
        if time.monotonic() - self._ruled_at > RULES_SECONDS:
            rules = self._call(lambda connection: rules_of(connection.admin, self._topic.name))
            self._outlet, self._ruled_at = self._outlet._replace(rules=rules), time.monotonic()
        parts = dict(self._mark.parts)
        records: list[Record] = []
        for entry in entries:
            # Entries that are already there still count towards `parts`.
            made = self._records(entry, parts)
            records += made if entry.number > self._committed else []
        last = entries[-1].number
        if records:
            records[-1] = stamped(records[-1], self._writer_id, last)
            self._call(
                lambda _: commit(producer, records, self._name, {self._ledger: last}),
                time_to_send(records),
            )
            self._committed = last
        self._mark = Mark(last, parts=parts)
        return self._mark

    def close(self) -> None:
        self._connection.close()

    def _records(self, entry: Entry, parts: dict[str, int]) -> list[Record]:
        return [*result_records(entry.payload, self._outlet, self._options.message_format, parts)]

    def _connect(self, connection: Connection) -> tuple[Outlet, Any, int]:
        outlet = outlet_of(connection, self._topic.name)
        producer = fence(connection, self._name, outlet.rules.max_message_bytes)
        ledger = connection.consumer(group_id=self._name)
        committed = ledger.committed(self._ledger, timeout_ms=CALL_SECONDS * 1000)
        ledger.close(autocommit=False)
        return outlet, producer, committed or last_stamp(connection, outlet, self._writer_id)

    def _call(self, work: Callable[[Connection], Result], timeout: float = CALL_SECONDS) -> Result:
        connection = self._connection
        try:
            return connection.call(lambda: work(connection), timeout)
        except UnavailableError:
            self._connection, self._producer = connection.fresh(), None
            raise


class DeadLetterSink(KafkaSink):
    def _records(self, entry: Entry, parts: dict[str, int]) -> list[Record]:
        return [dead_letter_record(entry, self._outlet)]


def outlet_of(connection: Connection, name: str) -> Outlet:
    partitions = describe_or_create(connection.admin, name).partitions
    return Outlet(name, len(partitions), rules_of(connection.admin, name))


def time_to_send(records: Sequence[Record]) -> float:
    size = sum(len(record.value or b"") for record in records)
    return CALL_SECONDS + size / _SLOWEST_BYTES_PER_SECOND
