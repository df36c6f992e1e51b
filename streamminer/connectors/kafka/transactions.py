"""Records and a position, committed together or not at all."""

from collections.abc import Iterable, Mapping
from typing import Any

from kafka import TopicPartition
from kafka.structs import OffsetAndMetadata

from streamminer.connectors.kafka.connection import Connection
from streamminer.connectors.kafka.records import Record


def fence(
    connection: Connection, transactional_id: str, max_message_bytes: int, timeout: float = 60
) -> Any:
    """A producer. Earlier ones of this id are shut out, and their last transaction is settled."""
    producer = connection.producer(
        max_message_bytes,
        transactional_id=transactional_id,
        transaction_timeout_ms=int(timeout * 1000),
    )
    producer.init_transactions()
    return producer


def commit(
    producer: Any,
    records: Iterable[Record],
    group: Any,
    positions: Mapping[TopicPartition, int],
    note: str = "",
) -> None:
    """`group` is a group's id or a member's metadata. This can block for ever."""
    producer.begin_transaction()
    sent = [
        producer.send(topic, value, key, list(headers), partition)
        for topic, partition, key, value, headers in records
    ]
    offsets = {place: OffsetAndMetadata(offset, note, -1) for place, offset in positions.items()}
    producer.send_offsets_to_transaction(offsets, group)
    for future in sent:
        future.get()
    producer.commit_transaction()
