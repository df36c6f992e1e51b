"""One window's transactions, and the live indexes that follow a range of them."""

import numpy as np

from streamminer.mining.live import LiveWindow
from streamminer.model.arrays import Int64s
from streamminer.model.batch import Batch
from streamminer.windows.chunk import Chunk, Range
from streamminer.windows.record import Void

_FULL = 2048
"""Smaller chunks are joined, so that a trickle costs no more a row than a flood."""
_MAX_PIECES = 64


class Rows:
    """Moving the range adds and removes the difference: the indexes are never rebuilt."""

    def __init__(self, decimals: int, *, may_return: bool, keep_tree: bool = True) -> None:
        """`may_return`: a row that has left the range may be in a later one."""
        self._decimals, self._may_return, self._keep_tree = decimals, may_return, keep_tree
        self._live: LiveWindow | None = None
        self._chunks: list[Chunk] = []
        self._pieces: list[tuple[Batch, Int64s]] = []
        self._chunked = self.total = 0

    @property
    def indexed(self) -> int:
        return 0 if self._live is None else len(self._live)

    def append(self, batch: Batch, serials: Int64s) -> None:
        self._pieces.append((batch, serials))
        self.total += len(batch)
        if len(self._pieces) >= _MAX_PIECES or self.total - self._chunked >= _FULL:
            self._gathered()

    def show(self, rows: Range) -> LiveWindow:
        """The indexes, holding just this range. After an error they may be asked again."""
        if self._live is None:
            self._live = LiveWindow(self._decimals, keep_tree=self._keep_tree)
        chunks = [(c, c.within(rows)) for c in self._gathered() if not c.is_settled(rows)]
        for chunk, wanted in chunks:
            chunk.withdraw(self._live, wanted)
        for chunk, wanted in chunks:
            chunk.enter(self._live, wanted)
            if not self._may_return and len(chunk) >= _FULL and chunk.stop <= rows.stop:
                chunk.batch = None
        return self._live

    def expire(self, first: int, start: int) -> None:
        """No later range begins before this place or this time."""
        kept = []
        for chunk in self._chunks:
            if chunk.stop > first and chunk.newest >= start:
                kept.append(chunk)
            elif self._live is not None:
                chunk.withdraw(self._live)
        self._chunks = kept
        if not kept and not self._pieces:
            self._live = None

    def earliest(self, rows: Range) -> int | None:
        """The oldest time within the range."""
        end = rows.end
        for chunk in self._gathered():
            if chunk.oldest < end and not chunk.misses(rows):
                end = int(chunk.times.min(where=chunk.within(rows), initial=end))
        return None if end == rows.end else end

    def oldest_serial(self, rows: Range) -> int | None:
        """Of the first to arrive within the range, voided or not."""
        for chunk in self._gathered():
            skipped = max(rows.first - chunk.first, 0)
            if len(serials := chunk.serials[skipped:][chunk.times[skipped:] >= rows.start]):
                return int(serials[0])
        return None

    def void(self, void: Void, rows: Range, *, keyed: bool) -> tuple[int, int] | None:
        """Take out the latest row that it can mean; give its serial and time."""
        any_key = void.is_of_any_key(keyed=keyed)
        for chunk in reversed(self._gathered()):
            for row in () if chunk.misses(rows) else chunk.find(void.id):
                time, key = int(chunk.times[row]), None if chunk.keys is None else chunk.keys[row]
                inside = rows.first <= chunk.first + row < rows.stop and time >= rows.start
                if inside and chunk.valid[row] and (any_key or key == void.key):
                    chunk.void(row, self._live)
                    return int(chunk.serials[row]), time
        return None

    def strike(self, serial: int) -> int | None:
        """Take out this transaction, if it is here; give its place."""
        for chunk in reversed(self._gathered()):
            if chunk.serials[0] <= serial:
                row = int(np.searchsorted(chunk.serials, serial))
                if row == len(chunk) or chunk.serials[row] != serial:
                    return None
                chunk.void(row, self._live)
                return chunk.first + row
        return None

    def _gathered(self) -> list[Chunk]:
        chunks = self._chunks
        if self._pieces:
            batches, serials = zip(*self._pieces, strict=True)
            chunk = Chunk(self._chunked, Batch.concat(batches), np.concatenate(serials))
            self._pieces, self._chunked = [], self.total
            while chunks and _should_join(chunks[-1], chunk):
                chunk = chunks.pop().joined(chunk)
            chunks.append(chunk)
        return chunks


def _should_join(before: Chunk, after: Chunk) -> bool:
    """Only chunks of like size join, so each row is copied a few times at most."""
    return before.stop == after.first and len(before) <= 2 * len(after) < _FULL
