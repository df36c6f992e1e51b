"""Which transaction a void means, among those that have left the windows."""

from collections.abc import Iterable

import numpy as np

from streamminer.model.arrays import Int64s, Texts
from streamminer.windows.record import Record, Void

Receipts = Int64s
"""A column for each transaction, in order: its serial, its time, and hashes of its id and key."""


def receipts_of(records: Iterable[Record]) -> Receipts:
    parts = [np.zeros((4, 0), np.int64)]
    for record in records:
        if (batch := record.batch).ids is not None:
            hashes = (_hashes(texts, len(batch)) for texts in (batch.ids, batch.keys))
            parts.append(np.stack([np.arange(record.serial, record.stop), batch.times, *hashes]))
    return np.concatenate(parts, axis=1)


def latest_receipt(
    receipts: Receipts, void: Void, among: range, *, keyed: bool
) -> tuple[int, int] | None:
    """The serial and time of the latest transaction that it can mean, among these serials.

    If that one is voided already, the void was sent again: an earlier sale that only shares the
    receipt number must stay.
    """
    serials, times, _, keys = receipts[:, receipts[2] == hash(void.id)]
    fits = (keys == hash(void.key)) | void.is_of_any_key(keyed=keyed)
    rows = np.flatnonzero(fits & (serials >= among.start) & (serials < among.stop))
    return (int(serials[rows[-1]]), int(times[rows[-1]])) if len(rows) else None


def _hashes(texts: Texts | None, count: int) -> Int64s:
    return np.full(count, hash(None)) if texts is None else np.fromiter(map(hash, texts), np.int64)
