"""Outbox entries as Kafka records: keys, parts and tombstones."""

import zlib
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from streamminer.connectors.kafka.topics import Rules
from streamminer.connectors.sink import Entry
from streamminer.formats.writing import Encoding
from streamminer.formats.writing.decoding import decode_snapshot
from streamminer.formats.writing.parts import split_message
from streamminer.formats.writing.snapshots import encode_snapshot
from streamminer.model.errors import InputError

# Room for the headers of a record and of its batch, and for the part number in the key.
RECORD_OVERHEAD = 200
_PART_BYTES = 1_000_000


class Record(NamedTuple):
    topic: str
    partition: int
    key: bytes
    value: bytes | None
    headers: tuple[tuple[str, bytes], ...] = ()


class Outlet(NamedTuple):
    topic: str
    partitions: int
    rules: Rules


class Label(msgspec.Struct):
    """What a published message says of itself."""

    name: str | None = None
    key: str | None = None
    request_id: str | None = None
    sequence: int | None = None
    revision: int = 0
    window: dict[str, object] | None = None

    @property
    def is_snapshot(self) -> bool:
        return self.window is not None

    def subject(self) -> dict[str, object]:
        """Compaction keeps the latest message on each subject."""
        if self.request_id is not None:
            return {"request_id": self.request_id}
        if self.revision:
            # An old window's revision must not displace the newest window.
            return {"name": self.name, "key": self.key, "revises": self.sequence}
        return {"name": self.name, "key": self.key}


def label_of(message: bytes) -> Label:
    try:
        if message.startswith(b"{"):
            return msgspec.json.decode(message, type=Label)
        return msgspec.msgpack.decode(message, type=Label)
    except msgspec.DecodeError as error:
        raise InputError(f"a message is not one that streamminer published: {error}") from None


def result_records(
    payload: bytes, outlet: Outlet, encoding: Encoding, held_parts: dict[str, int]
) -> Iterator[Record]:
    """`held_parts` is brought up to date: see `Mark.parts`."""
    label = label_of(payload)
    subject = label.subject()
    name = msgspec.json.encode(subject)
    if encoding != "json":
        payload = _as_msgpack(payload, label)
    limit = min(outlet.rules.max_message_bytes - RECORD_OVERHEAD - len(name), _PART_BYTES)
    values: list[bytes | None] = [*split_message(payload, limit)]
    count, held = len(values), held_parts.pop(name.decode(), 1)
    if outlet.rules.compacted:
        values += [None] * (held - count)
    else:
        # No tombstones for readers that expect none, but the topic may be compacted later.
        count = max(count, held)
    if count > 1 and label.request_id is None and not label.revision:
        held_parts[name.decode()] = count
    # One partition for all of a query and key's records keeps them in order.
    series = msgspec.json.encode([label.name, label.key])
    partition = zlib.crc32(series) % outlet.partitions
    for part, value in enumerate(values, 1):
        yield Record(outlet.topic, partition, msgspec.json.encode(subject | {"part": part}), value)


def dead_letter_record(entry: Entry, outlet: Outlet) -> Record:
    headers = entry.headers
    key = headers[0][1]
    room = outlet.rules.max_message_bytes - RECORD_OVERHEAD - len(key)
    room -= sum(len(name) + len(note) for name, note in headers)
    if len(entry.payload) > room:
        headers += (("streamminer.cut_from_bytes", b"%d" % len(entry.payload)),)
    return Record(outlet.topic, 0, key, entry.payload[: max(room, 0)], headers)


def _as_msgpack(payload: bytes, label: Label) -> bytes:
    if not label.is_snapshot:
        return msgspec.msgpack.encode(msgspec.json.decode(payload))
    return encode_snapshot(decode_snapshot(payload), "msgpack")
