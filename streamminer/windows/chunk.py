"""A run of one window's transactions, and which of them are in its indexes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from streamminer.mining.live import LiveWindow
from streamminer.model.arrays import Flags, Int64s
from streamminer.model.batch import Batch
from streamminer.windows.record import NEVER

FOREVER = 2**63 - 1
_ABSENT = -1


class Range(NamedTuple):
    """Rows by their place in the order of arrival, `[first, stop)`, and by time, `[start, end)`."""

    first: int
    stop: int
    start: int = NEVER
    end: int = FOREVER


class Chunk:
    def __init__(self, first: int, batch: Batch, serials: Int64s) -> None:
        self.first, self.stop = first, first + len(batch)
        self.batch: Batch | None = batch
        """None once no row can have to enter the indexes again."""
        self.serials, self.times, self.ids, self.keys = serials, batch.times, batch.ids, batch.keys
        self.oldest, self.newest = int(batch.times.min()), int(batch.times.max())
        self.valid = np.ones(len(batch), np.bool_)
        self._slots = np.full(len(batch), _ABSENT)
        self._indexed = self._voided = 0
        self._id_hashes: Int64s | None = None

    def __len__(self) -> int:
        return self.stop - self.first

    def joined(self, after: "Chunk") -> "Chunk":
        assert self.batch is not None and after.batch is not None
        serials = np.concatenate([self.serials, after.serials])
        chunk = Chunk(self.first, Batch.concat([self.batch, after.batch]), serials)
        chunk.valid = np.concatenate([self.valid, after.valid])
        chunk._slots = np.concatenate([self._slots, after._slots])
        chunk._indexed, chunk._voided = self._indexed + after._indexed, self._voided + after._voided
        return chunk

    def misses(self, rows: Range) -> bool:
        first, stop, start, end = rows
        return self.stop <= first or self.first >= stop or self.newest < start or self.oldest >= end

    def is_settled(self, rows: Range) -> bool:
        """A quick proof that just its rows within the range are indexed."""
        first, stop, start, end = rows
        if first <= self.first and self.stop <= stop and start <= self.oldest and self.newest < end:
            return self._indexed + self._voided == self.stop - self.first
        return not self._indexed and self.misses(rows)

    def within(self, rows: Range) -> Flags:
        inside = self.valid & (self.times >= rows.start) & (self.times < rows.end)
        inside[: max(rows.first - self.first, 0)] = False
        inside[max(rows.stop - self.first, 0) :] = False
        return inside

    def withdraw(self, live: LiveWindow, kept: Flags | None = None) -> None:
        if not self._indexed:
            return
        leaving = self._slots != _ABSENT if kept is None else (self._slots != _ABSENT) & ~kept
        if len(slots := self._slots[leaving]):
            live.remove(slots)
            self._slots[leaving] = _ABSENT
            self._indexed -= len(slots)

    def enter(self, live: LiveWindow, wanted: Flags) -> None:
        rows = np.flatnonzero(wanted & (self._slots == _ABSENT))
        if len(rows):
            assert self.batch is not None
            first = live.add(self.batch if len(rows) == len(self) else self.batch.take(rows))
            self._slots[rows] = np.arange(first, first + len(rows))
            self._indexed += len(rows)

    def find(self, id: str) -> Sequence[int]:
        """The rows of this id, last first."""
        if self.ids is None:
            return ()
        if self._id_hashes is None:
            self._id_hashes = np.fromiter(map(hash, self.ids), np.int64)
        rows = np.flatnonzero(self._id_hashes == hash(id))[::-1]
        return [row for row in rows.tolist() if self.ids[row] == id]

    def void(self, row: int, live: LiveWindow | None) -> None:
        self.valid[row] = False
        self._voided += 1
        if live is not None:
            self.withdraw(live, self.valid)
