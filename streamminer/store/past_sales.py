"""Finds the transaction that a void means, once it has left the windows."""

from collections.abc import Collection

import numpy as np

from streamminer.store.log import Log
from streamminer.windows.receipts import latest_receipt, receipts_of
from streamminer.windows.record import Void

REACH = 1_000_000
"""How many transactions back it looks."""


class PastSales:
    """Keeps 64-bit hashes of each id and key within reach, but reads none until a void needs it."""

    def __init__(self, log: Log, *, keyed: bool) -> None:
        self._log, self._keyed, self._stop = log, keyed, 0
        self._receipts = receipts_of(())

    def find(self, void: Void, before: int, voided: Collection[int]) -> tuple[int, int] | None:
        """The serial and time of the transaction that it means, unless that is voided."""
        self._read_up_to(before)
        among = range(before - REACH, before)
        found = latest_receipt(self._receipts, void, among, keyed=self._keyed)
        return None if not found or found[0] in voided or self._log.is_voided(found[0]) else found

    def _read_up_to(self, before: int) -> None:
        if before <= self._stop:
            return
        parts = [self._receipts[:, np.searchsorted(self._receipts[0], before - REACH) :]]
        for record in self._log.between(max(self._stop, before - REACH), before):
            parts.append(receipts_of([record]))
            self._stop = record.stop
        self._receipts = np.concatenate(parts, axis=1)
