"""Finds the transaction that a void means, once it has left the windows."""

from collections.abc import Collection
from functools import lru_cache

import numpy as np

from streamminer.model.arrays import Int64s
from streamminer.model.batch import Batch
from streamminer.store.log import Log
from streamminer.windows.record import Void

REACH = 1_000_000
"""How many transactions back it looks."""


class PastSales:
    """Keeps a hash of each id within reach, but reads none until a void needs it."""

    def __init__(self, log: Log, *, keyed: bool) -> None:
        self._log, self._keyed = log, keyed
        self._read = lru_cache(maxsize=1)(log.find)
        self._hashes = self._serials = self._numbers = np.zeros(0, np.int64)
        self._stop = 0

    def find(self, void: Void, before: int, voided: Collection[int]) -> tuple[int, int] | None:
        """The serial and time of the latest transaction of its id and key before this serial.

        If that one is voided already, the void was sent again: an earlier sale that only shares
        the receipt number must stay.
        """
        self._read_up_to(before)
        wanted = hash((void.id, void.key) if self._keyed else void.id)
        for place in np.flatnonzero(self._hashes == wanted)[::-1].tolist():
            serial = int(self._serials[place])
            if not before - REACH <= serial < before:
                continue
            if (record := self._read(int(self._numbers[place]))) is None:
                return None
            if self._matches(void, record.batch, row := serial - record.serial):
                is_gone = serial in voided or serial in self._log.voided_in(record)
                return None if is_gone else (serial, int(record.batch.times[row]))
        return None

    def _matches(self, void: Void, batch: Batch, row: int) -> bool:
        assert batch.ids is not None
        key = None if batch.keys is None else batch.keys[row]
        return batch.ids[row] == void.id and void.fits(key, keyed=self._keyed)

    def _read_up_to(self, before: int) -> None:
        if before <= self._stop:
            return
        first = int(np.searchsorted(self._serials, before - REACH))
        parts = [(self._hashes[first:], self._serials[first:], self._numbers[first:])]
        for header in self._log.headers(self._log.number_at(max(self._stop, before - REACH))):
            if header.serial >= before:
                break
            if header.size and (record := self._log.find(header.number)) is not None:
                self._stop = record.stop
                if record.batch.ids is not None:
                    serials = np.arange(record.serial, record.stop)
                    numbers = np.full(header.size, header.number)
                    parts.append((self._hash(record.batch), serials, numbers))
        self._hashes, self._serials, self._numbers = map(np.concatenate, zip(*parts, strict=True))

    def _hash(self, batch: Batch) -> Int64s:
        assert batch.ids is not None
        keys = [None] * len(batch) if batch.keys is None else batch.keys
        names = zip(batch.ids, keys, strict=True) if self._keyed else batch.ids
        return np.fromiter(map(hash, names), np.int64)
