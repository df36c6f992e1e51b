"""What a member of a group reads and commits, apart from its input.

Every commit carries the member's generation, so Kafka refuses it once partitions have moved.
"""

import math
import re
import threading
import uuid
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import closing, suppress
from itertools import chain
from typing import Any, NamedTuple, TypeVar

from kafka import TopicPartition, errors

from streamminer.connectors.errors import BrokenStreamError, MissingTopicError, UnavailableError
from streamminer.connectors.kafka.batches import batch_consumer, to_messages
from streamminer.connectors.kafka.claims import Claims
from streamminer.connectors.kafka.connection import CALL_SECONDS, Connection
from streamminer.connectors.kafka.membership import Assignment
from streamminer.connectors.kafka.records import Outlet, Record
from streamminer.connectors.kafka.shelf import Shelf
from streamminer.connectors.kafka.sink import outlet_of, time_to_send
from streamminer.connectors.kafka.topics import (
    Rules,
    describe,
    describe_or_create,
    identity_of,
    offsets_at,
    polls_to_end,
    rules_of,
)
from streamminer.connectors.kafka.transactions import commit, fence
from streamminer.connectors.options import KafkaOptions, Topic
from streamminer.connectors.source import Messages
from streamminer.model.errors import InputError

Result = TypeVar("Result")

# A segment that is still being written is never compacted, and a new owner reads all of it.
_COMPACTED = {"cleanup.policy": "compact", "segment.bytes": str(64 << 20), "segment.ms": "3600000"}


class Layout(NamedTuple):
    identity: dict[str, str]
    partitions: range
    rules: Rules
    """These three are the input topic's."""
    output: Outlet
    rejects: Outlet
    state: Outlet


class Committed(NamedTuple):
    offset: int
    note: str
    """It differs for every commit, so it shows whether another member has committed since."""


class _Clients(NamedTuple):
    layout: Layout
    producer: Any
    offsets: Any
    rereader: Any
    claims: Claims


class Group:
    """One thread uses it. Any call may raise `UnavailableError`; the next one reconnects."""

    def __init__(
        self,
        name: str,
        source: Topic,
        output: Topic,
        dead_letters: Topic | None,
        options: KafkaOptions,
        stop: threading.Event,
    ) -> None:
        if not re.fullmatch(r"[\w.-]{1,200}", name, re.ASCII):
            raise InputError("--group takes letters, digits, '.', '_' and '-'")
        self.name, self.source, self.options, self.stop = name, source, options, stop
        self.claims_topic = f"streamminer-{name}-keys"
        self.rejects = dead_letters or Topic(source.servers, f"streamminer-{name}-rejects")
        self._output, self._writer = output, f"streamminer-{name}-{uuid.uuid4().hex}"
        self._connection = Connection(source.servers, options, stop)
        self._clients: _Clients | None = None

    def layout(self) -> Layout:
        return self._call(lambda _, clients: clients.layout)

    def offsets(self, partitions: Collection[int], when: int) -> dict[int, int]:
        return self._call(lambda admin, _: offsets_at(admin, self.source.name, partitions, when))

    def committed(self, partition: int) -> Committed | None:
        """It waits for a former owner's open transaction to end, one way or the other."""
        place, patience = TopicPartition(self.source.name, partition), self._patience()
        found = self._call(
            lambda _, clients: clients.offsets.committed(place, True, patience * 1000), patience
        )
        return None if found is None else Committed(found.offset, found.metadata)

    def shelf(self, partition: int) -> Shelf:
        """Call `committed` first."""
        connection = self._connection

        def read(admin: Any, clients: _Clients) -> Shelf:
            outlet = clients.layout.state
            place = TopicPartition(outlet.topic, partition % outlet.partitions)
            with closing(connection.consumer(fetch_max_wait_ms=100)) as consumer:
                consumer.assign([place])
                consumer.seek_to_beginning()
                return Shelf(
                    outlet, partition, chain.from_iterable(polls_to_end(admin, consumer, place))
                )

        return self._call(read, math.inf)

    def reread(self, partition: int, offset: int) -> Messages:
        """Some messages from an offset on, which have been read before."""
        place = TopicPartition(self.source.name, partition)

        def read(admin: Any, clients: _Clients) -> Messages:
            consumer = clients.rereader
            if consumer.assignment() != {place} or consumer.position(place) != offset:
                consumer.assign([place])
                consumer.seek(place, offset)
            with suppress(errors.OffsetOutOfRangeError):
                for records in polls_to_end(admin, consumer, place):
                    if (found := to_messages(partition, records, offset)).values:
                        return found
            raise BrokenStreamError(
                f"partition {partition} of {self.source} no longer has offset {offset}, which a "
                "window needs; restart to see what is lost"
            )

        return self._call(read)

    def claim(self, keys: Collection[str], partition: int) -> dict[str, frozenset[int]]:
        return self._call(lambda _, clients: clients.claims.add(keys, partition))

    def commit(
        self, assignment: Assignment, records: Sequence[Record], offsets: Mapping[int, int]
    ) -> str:
        """Gives the note that `committed` will show. After an error it may or may not stand."""
        note = uuid.uuid4().hex
        places = {TopicPartition(self.source.name, p): offset for p, offset in offsets.items()}
        self._call(
            lambda _, clients: commit(clients.producer, records, assignment.proof, places, note),
            time_to_send(records),
        )
        return note

    def close(self) -> None:
        self._connection.close()

    def _patience(self) -> int:
        return int(CALL_SECONDS + self.options.group_timeout)

    def _call(
        self, work: Callable[[Any, _Clients], Result], timeout: float = CALL_SECONDS
    ) -> Result:
        connection = self._connection
        try:
            clients = self._clients = self._clients or connection.call(
                lambda: self._connect(connection)
            )
            return connection.call(lambda: work(connection.admin, clients), timeout)
        except UnavailableError:
            self._connection, self._clients = connection.fresh(), None
            raise

    def _connect(self, connection: Connection) -> _Clients:
        layout = self._lay_out(connection)
        outlets = (layout.output, layout.rejects, layout.state)
        smallest = min(outlet.rules.max_message_bytes for outlet in outlets)
        # Fencing our own id aborts what a failed commit left open.
        producer = fence(connection, self._writer, smallest, self.options.group_timeout)
        offsets = connection.consumer(group_id=self.name)
        rereader = batch_consumer(connection, fetch_max_wait_ms=20)
        return _Clients(layout, producer, offsets, rereader, Claims(connection, self.claims_topic))

    def _lay_out(self, connection: Connection) -> Layout:
        admin, name = connection.admin, self.source.name
        if (found := describe(admin, name)) is None:
            raise MissingTopicError(f"{self.source} does not exist")
        identity = identity_of(admin, name, found)
        for topic in (self._output, self.rejects):
            self._check_cluster(topic, identity["cluster"])
        state = f"streamminer-{self.name}-state"
        describe_or_create(admin, state, len(found.partitions), _COMPACTED)
        describe_or_create(admin, self.claims_topic, 1, _COMPACTED)
        names = (self._output.name, self.rejects.name, state)
        outlets = [outlet_of(connection, each) for each in names]
        return Layout(identity, found.partitions, rules_of(admin, name), *outlets)

    def _check_cluster(self, topic: Topic, cluster: str) -> None:
        if topic.servers != self.source.servers:
            with closing(Connection(topic.servers, self.options, self.stop)) as other:
                if other.admin.describe_cluster()["cluster_id"] != cluster:
                    raise InputError(
                        f"with --group, {topic} must be on the source's cluster: "
                        "a transaction cannot span two"
                    )
