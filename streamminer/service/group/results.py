"""A partition's earlier snapshots: each key's last, and those that late data may yet revise."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from streamminer.connectors.kafka.shelf import Shelf
from streamminer.formats.writing.decoding import decode_snapshot
from streamminer.mining.snapshot import Snapshot

_PREFIX = "result/"


class Held(NamedTuple):
    name: str | None
    key: str | None
    sequence: int
    end: int | None


class Results:
    """It is the reporter's `Archive`."""

    def __init__(self, shelf: Shelf) -> None:
        self._shelf = shelf
        self._series: dict[tuple[str | None, str | None], dict[int, Held]] = {}
        for name in shelf.names(_PREFIX):
            held = msgspec.json.decode(name.removeprefix(_PREFIX), type=Held)
            self._series.setdefault((held.name, held.key), {})[held.sequence] = held

    def latest(self, name: str | None, key: str | None) -> Snapshot | None:
        series = self._series.get((name, key))
        return self._load(series[max(series)]) if series else None

    def all_latest(self) -> Iterator[bytes]:
        return (self._shelf.get(_name(series[max(series)])) for series in self._series.values())

    def of_window(
        self, name: str | None, key: str | None, start: int | None, end: int | None
    ) -> Snapshot | None:
        found = [held for held in self._series.get((name, key), {}).values() if held.end == end]
        return self._load(max(found)) if found else None

    def add(self, snapshot: Snapshot, encoded: bytes, revisable_from: int) -> None:
        assert snapshot.sequence is not None
        added = Held(snapshot.name, snapshot.key, snapshot.sequence, snapshot.window.end)
        series = self._series.setdefault((added.name, added.key), {})
        series[added.sequence] = added
        self._shelf.put(_name(added), encoded)
        for held in sorted(series.values())[:-1]:
            if held.end is None or held.end < revisable_from:
                self._shelf.remove(_name(series.pop(held.sequence)))

    def _load(self, held: Held) -> Snapshot:
        return decode_snapshot(self._shelf.get(_name(held)))


def _name(held: Held) -> str:
    return _PREFIX + msgspec.json.encode(held).decode()
