"""Named values of one input partition, kept on a compacted topic."""

import zlib
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

import msgspec

from streamminer.connectors.kafka.records import RECORD_OVERHEAD, Outlet, Record

Value = TypeVar("Value")

_COUNT_BYTES = 4


class Shelf:
    """A large value takes several records, and the first says how many."""

    def __init__(self, outlet: Outlet, owner: int, records: Iterable[Any] = ()) -> None:
        self._outlet, self._owner = outlet, owner
        self._parts: dict[str, list[bytes]] = {}
        latest = {record.key: record.value for record in records}
        for key, value in latest.items():
            partition, name, part = msgspec.json.decode(key)
            if partition == owner and part == 0 and value is not None:
                rest = range(1, int.from_bytes(value[:_COUNT_BYTES]))
                self._parts[name] = [
                    value[_COUNT_BYTES:],
                    *(latest[self._key(name, p)] for p in rest),
                ]
        self._written = {name: len(parts) for name, parts in self._parts.items()}
        self._changed: set[str] = set()

    def names(self, prefix: str) -> list[str]:
        return [name for name in self._parts if name.startswith(prefix)]

    def get(self, name: str) -> bytes:
        return zlib.decompress(b"".join(self._parts[name]))

    def load(self, name: str, kind: type[Value]) -> Value:
        return msgspec.msgpack.decode(self.get(name), type=kind)

    def save(self, name: str, value: object) -> None:
        self.put(name, msgspec.msgpack.encode(value))

    def put(self, name: str, value: bytes) -> None:
        packed = zlib.compress(value, 1)
        size = self._outlet.rules.max_message_bytes - RECORD_OVERHEAD - len(self._key(name, 0))
        self._parts[name] = [packed[at : at + size] for at in range(0, len(packed), size)]
        self._changed.add(name)

    def remove(self, name: str) -> None:
        self._parts.pop(name, None)
        self._changed.add(name)

    def take_changes(self) -> Iterator[Record]:
        """Commit all of these in one transaction, or drop the shelf."""
        changed, self._changed = self._changed, set()
        topic, partition = self._outlet.topic, self._owner % self._outlet.partitions
        for name in sorted(changed):
            parts, surplus = self._parts.get(name, []), self._written.pop(name, 0)
            values: list[bytes | None] = [*parts, *[None] * (surplus - len(parts))]
            if parts:
                values[0] = len(parts).to_bytes(_COUNT_BYTES) + parts[0]
                self._written[name] = len(parts)
            for part, value in enumerate(values):
                yield Record(topic, partition, self._key(name, part), value)

    def _key(self, name: str, part: int) -> bytes:
        return msgspec.json.encode([self._owner, name, part])
