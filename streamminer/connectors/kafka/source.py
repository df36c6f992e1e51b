"""A topic as a source. The position lives with the caller, not in a consumer group."""

import logging
import threading
import time
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, NoReturn

from kafka import TopicPartition, errors

from streamminer.connectors.errors import UnavailableError, changed_source
from streamminer.connectors.kafka.batches import batch_consumer, to_messages
from streamminer.connectors.kafka.connection import CALL_SECONDS, Connection
from streamminer.connectors.kafka.topics import EARLIEST, LATEST, describe, identity_of, offsets_at
from streamminer.connectors.options import KafkaOptions, Topic
from streamminer.connectors.source import Delivery, Messages, Position
from streamminer.model.errors import InputError

log = logging.getLogger(__name__)

POLL_BATCHES = 10_000
_IDLE_SURVEY_SECONDS = 0.5


@dataclass(slots=True)
class _Reading:
    """All that a poll changes, so that a poll that was given up on can do no harm."""

    connection: Connection
    identity: Position
    offsets: dict[int, int]
    consumer: Any = None
    ends: dict[int, int] = field(default_factory=dict)
    surveyed_at: float = 0.0


class KafkaSource:
    live = True

    def __init__(
        self,
        topic: Topic,
        position: Position | None,
        options: KafkaOptions,
        stop: threading.Event,
        *,
        must_exist: bool = False,
        lossy: bool = False,
        since_ms: int = EARLIEST,
        partitions: Collection[int] | None = None,
    ) -> None:
        """Without a position, start at `since_ms`. Without `partitions`, read all there are.

        A `lossy` source logs what it has missed and goes on, where any other stops.
        """
        self._topic, self._position = topic, position or {}
        self._must_exist, self._since_ms, self._partitions = must_exist, since_ms, partitions
        # Consent covers what is found at start-up, not what may be lost months later.
        self._accept_change, self._lossy = options.accept_changed_source, lossy
        self._backlog: dict[int, int] | None = None
        self._reading = self._reading_on(Connection(topic.servers, options, stop))

    def poll(self, timeout: float) -> Delivery:
        reading = self._reading
        try:
            messages = reading.connection.call(
                lambda: self._fetch(reading, timeout), timeout + CALL_SECONDS
            )
        except UnavailableError:
            self._reading = self._reading_on(reading.connection.fresh())
            raise
        offsets = reading.offsets
        self._accept_change = False
        self._position = reading.identity | {"offsets": {str(p): at for p, at in offsets.items()}}
        if self._backlog is None:
            self._backlog = reading.ends
        return Delivery(
            position=self._position,
            messages=messages,
            lags={p: max(0, end - offsets[p]) for p, end in reading.ends.items()},
            backlog_read=all(offsets[p] >= end for p, end in self._backlog.items()),
        )

    def place(self, partition: int, offset: int) -> str:
        return f"{self._topic.name} partition {partition} offset {offset}"

    def close(self) -> None:
        self._reading.connection.close()

    def _reading_on(self, connection: Connection) -> _Reading:
        identity = dict(self._position)
        offsets = {int(partition): at for partition, at in identity.pop("offsets", {}).items()}
        return _Reading(connection, identity, offsets)

    def _fetch(self, reading: _Reading, timeout: float) -> list[Messages]:
        if reading.consumer is None:
            self._connect(reading)
        consumer = reading.consumer
        try:
            fetched = consumer.poll(int(timeout * 1000), POLL_BATCHES)
        except errors.OffsetOutOfRangeError:
            raise UnavailableError(f"{self._topic} no longer has the next offset") from None
        found = [to_messages(p, polled, reading.offsets[p]) for (_, p), polled in fetched.items()]
        # Transaction markers move the position without giving a record.
        for place in consumer.assignment():
            reading.offsets[place.partition] = consumer.position(place, timeout_ms=0)
        # An empty poll may be an outage, and records may come from a topic of the same name.
        if fetched or time.monotonic() - reading.surveyed_at > _IDLE_SURVEY_SECONDS:
            self._survey(reading)
        return [messages for messages in found if messages.values]

    def _connect(self, reading: _Reading) -> None:
        admin, name = reading.connection.admin, self._topic.name
        found = describe(admin, name) or self._missing(reading)
        identity = identity_of(admin, name, found)
        if reading.identity and reading.identity != identity:
            self._changed(self._difference(reading.identity, identity))
            reading.identity, reading.offsets = {}, {}
        partitions = self._partitions or found.partitions
        firsts = offsets_at(admin, name, partitions, EARLIEST)
        ends = offsets_at(admin, name, partitions, LATEST)
        if not reading.identity:
            starts = offsets_at(admin, name, partitions, self._since_ms)
            reading.offsets = {p: ends[p] if at < 0 else at for p, at in starts.items()}
        for partition, first in firsts.items():
            offset = reading.offsets.setdefault(partition, 0)
            if loss := self._loss(partition, offset, first, ends[partition]):
                self._changed(loss)
                reading.offsets[partition] = min(max(offset, first), ends[partition])
        reading.identity, reading.ends = identity, ends
        reading.consumer = batch_consumer(reading.connection)
        _assign(reading.consumer, name, reading.offsets)

    def _survey(self, reading: _Reading) -> None:
        admin, name = reading.connection.admin, self._topic.name
        found = describe(admin, name) or self._missing(reading)
        if found.id != reading.identity["id"]:
            cause = f"{self._topic} was deleted and made again"
            raise UnavailableError(cause) if self._lossy else changed_source(cause)
        partitions = self._partitions or found.partitions
        if added := [partition for partition in partitions if partition not in reading.offsets]:
            log.info("reading added partitions", extra={"topic": name, "partitions": added})
            reading.offsets |= dict.fromkeys(added, 0)
            _assign(reading.consumer, name, reading.offsets)
        reading.ends = offsets_at(admin, name, reading.offsets, LATEST)
        reading.surveyed_at = time.monotonic()

    def _missing(self, reading: _Reading) -> NoReturn:
        if reading.identity:
            cause = f"{self._topic}, which this state folder reads, is gone"
        else:
            cause = f"{self._topic} does not exist"
        if self._must_exist:
            raise InputError(f"{cause}; check the name, or create the topic")
        raise UnavailableError(f"{cause}; waiting for it")

    def _difference(self, stored: Position, found: Position) -> str:
        if stored.get("topic") != found["topic"]:
            before = stored.get("topic") or stored.get("file") or "another source"
            return f"this state folder was reading {before}, not {self._topic}"
        if stored["cluster"] != found["cluster"]:
            return f"{self._topic} is on another cluster than this state folder was reading"
        return f"{self._topic} was deleted and made again"

    def _loss(self, partition: int, offset: int, first: int, end: int) -> str | None:
        place = f"partition {partition} of {self._topic}"
        if offset < first:
            return f"offsets {offset} to {first - 1} of {place} aged out before they were read"
        if offset > end:
            return f"{place} was read up to offset {offset} but has been cut back to {end}"
        return None

    def _changed(self, cause: str) -> None:
        if not (self._accept_change or self._lossy):
            raise changed_source(cause)
        log.warning("going on with a changed source", extra={"cause": cause})


def _assign(consumer: Any, name: str, offsets: dict[int, int]) -> None:
    """With no reset policy, the consumer fetches nothing before it has been told where."""
    consumer.assign([TopicPartition(name, partition) for partition in offsets])
    for partition, offset in offsets.items():
        consumer.seek(TopicPartition(name, partition), offset)
