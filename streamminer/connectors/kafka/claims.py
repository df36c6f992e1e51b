"""Which partitions each key has been seen on, shared by a group on a compacted topic."""

from collections.abc import Collection
from itertools import chain

import msgspec
from kafka import TopicPartition

from streamminer.connectors.kafka.connection import Connection
from streamminer.connectors.kafka.topics import polls_to_end

_MESSAGE_BYTES = 1 << 16


class Claims:
    """A record's key is `[key, partition]`. A tombstone takes that claim back."""

    def __init__(self, connection: Connection, topic: str) -> None:
        self._connection, self._place = connection, TopicPartition(topic, 0)
        self._producer = connection.producer(_MESSAGE_BYTES)
        self._consumer = connection.consumer(fetch_max_wait_ms=100)
        self._consumer.assign([self._place])
        self._consumer.seek_to_beginning()
        self._homes: dict[str, frozenset[int]] = {}

    def add(self, keys: Collection[str], partition: int) -> dict[str, frozenset[int]]:
        """Gives every key's partitions, with all that any member had claimed before."""
        claims = (msgspec.json.encode([key, partition]) for key in keys)
        sent = [
            self._producer.send(self._place.topic, b"seen", claim, partition=0) for claim in claims
        ]
        for future in sent:
            future.get()
        polls = polls_to_end(self._connection.admin, self._consumer, self._place)
        for record in chain.from_iterable(polls):
            key, home = msgspec.json.decode(record.key, type=tuple[str, int])
            others = self._homes.get(key, frozenset()) - {home}
            self._homes[key] = others if record.value is None else others | {home}
        return dict(self._homes)
