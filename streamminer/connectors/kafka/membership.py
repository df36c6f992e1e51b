"""Which partitions a consumer group has given to this process."""

import threading
from typing import Any, NamedTuple

from kafka import ConsumerRebalanceListener
from kafka.coordinator.assignors.sticky.sticky_assignor import StickyPartitionAssignor

from streamminer.connectors.errors import UnavailableError
from streamminer.connectors.kafka.connection import Connection
from streamminer.connectors.options import KafkaOptions, Topic
from streamminer.model.errors import StreamMinerError


class Assignment(NamedTuple):
    partitions: frozenset[int]
    proof: Any
    """The member and generation. Once they are out of date, Kafka refuses commits made with it."""


class _Listener(ConsumerRebalanceListener):  # type: ignore[misc]
    """Called on the client's I/O thread, where nothing may block: it only takes notes."""

    def __init__(self, consumer: Any) -> None:
        self._consumer = consumer
        self.assignment: Assignment | None = None

    def on_partitions_revoked(self, revoked: Any) -> None:
        self.assignment = None

    def on_partitions_assigned(self, assigned: Any) -> None:
        for place in assigned:
            # This consumer reads nothing, but a poll wants every partition to have a position.
            self._consumer.seek(place, 0)
            self._consumer.pause(place)
        partitions = frozenset(place.partition for place in assigned)
        self.assignment = Assignment(partitions, self._consumer.group_metadata())


class Membership:
    """It polls on a thread of its own, so a long search neither evicts this member nor holds up
    the others' rebalance."""

    def __init__(self, topic: Topic, group: str, options: KafkaOptions) -> None:
        self._topic, self._group, self._timeout = topic, group, options.group_timeout
        self._leaving = threading.Event()
        self._connection = Connection(topic.servers, options, self._leaving)
        self._listener: _Listener | None = None
        self._failure: StreamMinerError | None = None
        self._thread = threading.Thread(target=self._attend, name="membership", daemon=True)
        self._thread.start()

    def assignment(self) -> Assignment | None:
        """None during a rebalance. Raises what keeps this process out of the group."""
        if self._failure:
            raise self._failure
        return self._listener and self._listener.assignment

    def close(self) -> None:
        self._leaving.set()
        self._thread.join(1)

    def _attend(self) -> None:
        while not self._leaving.is_set():
            try:
                self._stay(self._connection)
            except StreamMinerError as error:
                self._listener, self._failure = None, error
                self._connection = self._connection.fresh()
                self._leaving.wait(1 if isinstance(error, UnavailableError) else None)
        self._connection.close()

    def _stay(self, connection: Connection) -> None:
        consumer = connection.call(
            lambda: connection.consumer(
                group_id=self._group,
                session_timeout_ms=int(self._timeout * 1000),
                heartbeat_interval_ms=int(min(self._timeout / 5, 1) * 1000),
                partition_assignment_strategy=[StickyPartitionAssignor],
                metadata_max_age_ms=5000,
            )
        )
        self._listener = _Listener(consumer)
        consumer.subscribe([self._topic.name], listener=self._listener)
        # A leader that has not heard of the topic yet would give every member nothing.
        connection.call(lambda: consumer.partitions_for_topic(self._topic.name))
        while not self._leaving.is_set():
            connection.call(lambda: consumer.poll(500))
            self._failure = None
