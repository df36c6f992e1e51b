"""Keeps recently used snapshots in memory, within a budget."""

import threading
from collections import OrderedDict
from collections.abc import Hashable

from streamminer.mining.snapshot import Snapshot


class Shelf:
    """The snapshot that was put last always stays, however large it is."""

    def __init__(self, max_bytes: int) -> None:
        self._room = max_bytes
        self._kept: OrderedDict[Hashable, Snapshot] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, label: Hashable) -> Snapshot | None:
        with self._lock:
            if label in self._kept:
                self._kept.move_to_end(label)
            return self._kept.get(label)

    def put(self, label: Hashable, snapshot: Snapshot) -> None:
        with self._lock:
            if (replaced := self._kept.pop(label, None)) is not None:
                self._room += weight_of(replaced)
            self._kept[label] = snapshot
            self._room -= weight_of(snapshot)
            while self._room < 0 and len(self._kept) > 1:
                self._room += weight_of(self._kept.popitem(last=False)[1])


def weight_of(snapshot: Snapshot) -> int:
    """About how many bytes it holds on to."""
    lists = [snapshot.itemsets, *([snapshot.changes.left] if snapshot.changes else [])]
    return 4096 + sum(32 * len(one) + 12 * len(one.items) + 80 * len(one.names) for one in lists)
