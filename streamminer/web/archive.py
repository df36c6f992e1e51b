"""Stored snapshots for the dashboard, which looks back over the same few again and again."""

import threading
from collections.abc import Hashable
from typing import NamedTuple

from starlette.exceptions import HTTPException

from streamminer.mining.snapshot import Snapshot
from streamminer.service.running import Running
from streamminer.service.status import Published
from streamminer.web.requests import Series, Stored
from streamminer.web.shelf import Shelf, weight_of

RECENT_SNAPSHOTS = 24
# Large snapshots are looked back over less far,
RECENT_BYTES = 32 * 2**20
# and a call decodes no more once it has decoded this much: a first page must not wait for history.
DECODED_BYTES = 4 * 2**20


class Dated(NamedTuple):
    entry: Published
    snapshot: Snapshot


class Archive:
    def __init__(self, service: Running) -> None:
        self._service = service
        self._shelf = Shelf(3 * RECENT_BYTES)
        # A page's calls come together, and would each decode the same snapshot.
        self._decoding = threading.Lock()

    def recent(self, place: Stored) -> list[Dated]:
        """The snapshot at `place` and some before it, newest first."""
        before = None if place.sequence is None else place.sequence + 1
        found: list[Dated] = []
        weight = decoded = 0
        for entry in self._service.history(place.name, place.key, RECENT_SNAPSHOTS, before):
            snapshot = self._shelf.get(_label(place, entry))
            if snapshot is None and decoded < DECODED_BYTES:
                snapshot = self._load(place, entry)
                decoded += 0 if snapshot is None else weight_of(snapshot)
            if snapshot is None:
                break
            found.append(Dated(entry, snapshot))
            weight += weight_of(snapshot)
            if weight >= RECENT_BYTES:
                break
        if not found or place.sequence not in (None, found[0].entry.sequence):
            raise no_snapshot(place)
        return found

    def offer(self, snapshot: Snapshot) -> None:
        """Keep a new snapshot of a series that is being watched, so as not to decode it."""
        series, sequence = (snapshot.name, snapshot.key), snapshot.sequence or 0
        if self._shelf.get((*series, sequence - 1, 0)) is not None:
            self._shelf.put((*series, sequence, snapshot.revision), snapshot)

    def _load(self, series: Series, entry: Published) -> Snapshot | None:
        label = _label(series, entry)
        with self._decoding:
            snapshot = self._shelf.get(label)
            if snapshot is None:
                snapshot = self._service.snapshot(series.name, series.key, entry.sequence)
            if snapshot is not None:
                self._shelf.put(label, snapshot)
        return snapshot


def _label(series: Series, entry: Published) -> Hashable:
    return series.name, series.key, entry.sequence, entry.revision


def no_snapshot(place: Stored) -> HTTPException:
    named = {"of query": place.name, "for key": place.key}
    whose = "".join(f" {words} {text!r}" for words, text in named.items() if text is not None)
    if place.sequence is None:
        return HTTPException(404, f"no snapshot{whose} has been made yet")
    return HTTPException(404, f"no snapshot {place.sequence}{whose} is stored; see /snapshots")
