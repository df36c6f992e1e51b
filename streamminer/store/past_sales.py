"""Finds the transaction that a void means, once it has left the windows."""

from collections.abc import Collection

import numpy as np

from streamminer.model.arrays import Int64s, Texts
from streamminer.store.log import Log
from streamminer.windows.record import Void

REACH = 1_000_000
"""How many transactions back it looks."""


class PastSales:
    """Keeps 64-bit hashes of each id and key within reach, but reads none until a void needs it."""

    def __init__(self, log: Log, *, keyed: bool) -> None:
        self._log, self._keyed, self._stop = log, keyed, 0
        self._columns = np.zeros((4, 0), np.int64)
        """Serials, times, and hashes of ids and of keys."""

    def find(self, void: Void, before: int, voided: Collection[int]) -> tuple[int, int] | None:
        """The serial and time of the latest transaction that it can mean, before this serial.

        If that one is voided already, the void was sent again: an earlier sale that only shares
        the receipt number must stay.
        """
        self._read_up_to(before)
        serials, times, _, keys = self._columns[:, self._columns[2] == hash(void.id)]
        fits = (keys == hash(void.key)) | void.is_of_any_key(keyed=self._keyed)
        rows = np.flatnonzero(fits & (serials >= before - REACH) & (serials < before))
        if not len(rows):
            return None
        serial, time = int(serials[rows[-1]]), int(times[rows[-1]])
        return None if serial in voided or self._log.is_voided(serial) else (serial, time)

    def _read_up_to(self, before: int) -> None:
        if before <= self._stop:
            return
        parts = [self._columns[:, np.searchsorted(self._columns[0], before - REACH) :]]
        for record in self._log.between(max(self._stop, before - REACH), before):
            batch, self._stop = record.batch, record.stop
            if batch.ids is not None:
                hashes = (_hashes(texts, len(batch)) for texts in (batch.ids, batch.keys))
                parts.append(
                    np.stack([np.arange(record.serial, record.stop), batch.times, *hashes])
                )
        self._columns = np.concatenate(parts, axis=1)


def _hashes(texts: Texts | None, count: int) -> Int64s:
    return np.full(count, hash(None)) if texts is None else np.fromiter(map(hash, texts), np.int64)
