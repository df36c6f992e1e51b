"""What the store logs and the windows consume. Snapshots are a function of the records alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from streamminer.model.arrays import Flags, Int64s, offsets_of
from streamminer.model.batch import NO_TIME, Batch

NEVER = int(NO_TIME)
"""Before every time: the clock of a stream that has shown none."""

MAX_ROWS = 16_384
"""A record is read and expired whole, so its size bounds the cost of a small step."""

Signal = Literal["tick", "quiet", "end"]
"""What the wall clock or the source decided: 10 s passed, nothing is coming, the input is over."""


class Void(NamedTuple):
    row: int
    """How many of the batch's rows came before it."""
    id: str
    key: str | None
    clock: int = NEVER

    def is_of_any_key(self, *, keyed: bool) -> bool:
        """Where windows are not by key, it need not name one."""
        return self.key is None and not keyed


@dataclass(frozen=True, slots=True, eq=False)
class Record:
    serial: int
    """Transactions are numbered from 0 as they are admitted; this is the first row's number."""
    batch: Batch
    clocks: Int64s
    """For each row, how far event time had got. It never falls."""
    clock: int
    """Likewise, after the last row."""
    voids: Sequence[Void] = ()
    signal: Signal | None = None

    @property
    def stop(self) -> int:
        return self.serial + len(self.batch)

    def pieces(self) -> Iterator["Record"]:
        """The same, in records of at most `MAX_ROWS`."""
        size = len(self.batch)
        for start in range(0, max(size, 1), MAX_ROWS):
            stop = start + MAX_ROWS
            is_last = stop >= size
            voids = (void for void in self.voids if start <= void.row < stop + is_last)
            yield replace(
                self,
                serial=self.serial + start,
                batch=self.batch.slice(start, stop),
                clocks=self.clocks[start:stop],
                clock=self.clock if is_last else int(self.clocks[stop - 1]),
                voids=[void._replace(row=void.row - start) for void in voids],
                signal=self.signal if is_last else None,
            )


def keep_rows(batch: Batch, voids: Sequence[Void], kept: Flags) -> tuple[Batch, Sequence[Void]]:
    """Drop rows, leaving each void between the same neighbours."""
    if kept.all():
        return batch, voids
    before = offsets_of(kept.astype(np.int64))
    moved = [void._replace(row=int(before[void.row])) for void in voids]
    return batch.take(np.flatnonzero(kept)), moved


def rows_by_key(batch: Batch) -> Iterator[tuple[str, Int64s]]:
    """Each key's rows, in order. Rows without a key belong to none."""
    if batch.keys is None:
        return
    keys = batch.keys.tolist()
    codes = {key: code for code, key in enumerate(dict.fromkeys(keys))}
    column = np.fromiter(map(codes.__getitem__, keys), np.int64, len(keys))
    order, edges = np.argsort(column, kind="stable"), offsets_of(np.bincount(column)).tolist()
    for key, code in codes.items():
        if key is not None:
            yield key, order[edges[code] : edges[code + 1]]
