"""The threads that move an outbox to its sink: snapshots, and copies of rejects."""

import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple

import msgspec

from streamminer.connectors.errors import UnavailableError
from streamminer.connectors.sink import Entry, Mark, Sink, dead_letter
from streamminer.service.health import Health
from streamminer.store.store import Store

_GLANCE_SECONDS = 0.1


class Reached(msgspec.Struct, frozen=True):
    address: str | None = None
    mark: Mark = Mark()


class Feed(NamedTuple):
    name: str
    after: Callable[[Store, int], Sequence[Entry]]


def _snapshots(store: Store, number: int) -> list[Entry]:
    return [Entry(*stored) for stored in store.outbox.after(number)]


def _dead_letters(store: Store, number: int) -> list[Entry]:
    rejects = store.rejects.first_refused_after(number).items()
    return [dead_letter(n, reject.message, reject.position, reject.reason) for n, reject in rejects]


SNAPSHOTS = Feed("output", _snapshots)
DEAD_LETTERS = Feed("dead letters", _dead_letters)


def published_number(store: Store, feed: Feed) -> int:
    return (store.database.get(feed.name, Reached) or Reached()).mark.number


class Publisher:
    def __init__(
        self, store: Store, health: Health, feed: Feed, sink: Sink, address: str | None
    ) -> None:
        self._store, self._health, self._feed = store, health, feed
        self._sink, self._address = sink, address
        reached = store.database.get(feed.name, Reached) or Reached()
        # A new sink gets what follows; the rest of a mark describes the old one.
        self._mark = reached.mark if reached.address == address else Mark(reached.mark.number)
        self._resumed = False

    def run(self, wake: threading.Event, finished: threading.Event) -> None:
        """Until `finished` is set and the outbox is empty."""
        while not self._health.stop.is_set():
            wake.clear()
            is_last = finished.is_set()
            if not self._health.persist(self._feed.name, self._publish_some):
                if is_last:
                    return
                wake.wait(_GLANCE_SECONDS)

    def _publish_some(self) -> bool:
        try:
            if not self._resumed:
                self._save(self._sink.resume(self._mark))
                self._resumed = True
            if entries := self._feed.after(self._store, self._mark.number):
                self._save(self._sink.publish(entries))
        except UnavailableError:
            self._resumed = False
            raise
        return bool(entries)

    def _save(self, mark: Mark) -> None:
        database, name = self._store.database, self._feed.name
        self._health.commit(
            name, database, lambda: database.put(name, Reached(self._address, mark))
        )
        self._mark = mark
