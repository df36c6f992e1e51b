"""The last record of each transaction names its writer and entry.

Kafka forgets a silent group's offsets, so after long downtime only the topic can say what it has.
"""

from contextlib import closing
from itertools import chain
from typing import Any

from kafka import TopicPartition

from streamminer.connectors.kafka.connection import Connection
from streamminer.connectors.kafka.records import Outlet, Record
from streamminer.connectors.kafka.topics import EARLIEST, LATEST, offsets_at, polls_to_end

_HEADER = "streamminer.entry"
_ID_LENGTH = 32
"""So that the header fits in `RECORD_OVERHEAD`."""
_FIRST_REACH = 4


def stamped(record: Record, writer_id: str, number: int) -> Record:
    stamp = _HEADER, _prefix(writer_id) + b"%d" % number
    return record._replace(headers=(*record.headers, stamp))


def last_stamp(connection: Connection, outlet: Outlet, writer_id: str) -> int:
    """The writer's last entry that is committed at the end of a partition, or 0."""
    admin, partitions = connection.admin, range(outlet.partitions)
    firsts = offsets_at(admin, outlet.topic, partitions, EARLIEST)
    ends = offsets_at(admin, outlet.topic, partitions, LATEST)
    if firsts == ends:
        return 0
    with closing(connection.consumer(fetch_max_wait_ms=100)) as consumer:
        records = [
            record
            for p in partitions
            for record in _tail(
                admin, consumer, TopicPartition(outlet.topic, p), firsts[p], ends[p]
            )
        ]
    prefix = _prefix(writer_id)
    stamps = (value for record in records for name, value in record.headers if name == _HEADER)
    return max((int(each[len(prefix) :]) for each in stamps if each.startswith(prefix)), default=0)


def _tail(admin: Any, consumer: Any, place: TopicPartition, first: int, end: int) -> list[Any]:
    """The last few committed records. Markers and aborted records may follow them."""
    consumer.assign([place])
    start, reach, records = end, _FIRST_REACH, list[Any]()
    while start > first and not records:
        start, reach = max(end - reach, first), 2 * reach
        consumer.seek(place, start)
        records = list(chain.from_iterable(polls_to_end(admin, consumer, place)))
    return records


def _prefix(writer_id: str) -> bytes:
    return f"{writer_id[:_ID_LENGTH]}:".encode()
