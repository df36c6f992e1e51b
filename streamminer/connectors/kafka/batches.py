"""Takes record batches from the consumer whole, and finds their values with a kernel.

The client still checks, decompresses and skips what was aborted. Left to itself it would also
parse each record in Python, at ten times the cost, and raise for ever on a header that is not
UTF-8.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from kafka import errors
from kafka.consumer.fetcher import Fetcher
from kafka.record.default_records import DefaultRecord, DefaultRecordBatch

from streamminer.connectors.kafka.connection import Connection
from streamminer.connectors.source import Messages
from streamminer.jit import inlined, kernel
from streamminer.model.arrays import Bytes, Int64s
from streamminer.model.batch import NO_TIME

PARTITION_FETCH_BYTES = 4 << 20
_MAX_TIMESTAMP_MS = 2**62 // 1000
_PADDING = bytes(64)
"""A record's few numbers can be read before its length is checked."""


class _Body(NamedTuple):
    head: tuple[int, int, int, int]
    """The count of records, their base offset and timestamp, and 1 if each adds to the latter."""
    data: memoryview


class _WholeBatch(DefaultRecordBatch):  # type: ignore[misc]
    """It gives one record, at its last offset, whose value is its `_Body`."""

    __slots__ = ()

    def __iter__(self) -> Iterator[Any]:
        self._maybe_uncompress()
        by_producer = self.timestamp_type == self.CREATE_TIME
        stamp = self.first_timestamp if by_producer else self.max_timestamp
        head = (self.records_count, self.base_offset, stamp, int(by_producer))
        body = _Body(head, memoryview(self._buffer)[self._pos :])
        yield DefaultRecord(self.size_in_bytes, self.last_offset, stamp, 0, None, body, [])


class _Fetched(Fetcher.PartitionRecords):  # type: ignore[misc]
    def __init__(self, offset: int, place: Any, records: Any, **settings: Any) -> None:
        super().__init__(offset, place, _WholeBatches(records), **settings)


class _WholeBatches(NamedTuple):
    records: Any

    def next_batch(self) -> Any:
        batch = self.records.next_batch()
        if type(batch) is DefaultRecordBatch:
            batch.__class__ = _WholeBatch
        return batch


def batch_consumer(connection: Connection, **settings: Any) -> Any:
    """What it polls is for `to_messages`."""
    consumer = connection.consumer(
        max_partition_fetch_bytes=PARTITION_FETCH_BYTES,
        fetch_max_bytes=2 * PARTITION_FETCH_BYTES,
        **settings,
    )
    consumer._fetcher.PartitionRecords = _Fetched
    return consumer


def to_messages(partition: int, polled: Sequence[Any], start: int) -> Messages:
    """Without tombstones, and without what a batch holds from before the offset `start`."""
    # Logs from before Kafka 0.11 have plain records, and they come first.
    plain = [record for record in polled if isinstance(record.value, bytes)]
    bodies = [record.value for record in polled if isinstance(record.value, _Body)]
    heads = np.array([body.head for body in bodies], np.int64).reshape(-1, 4)
    data = b"".join([*(body.data for body in bodies), _PADDING])
    found = np.empty((int(heads[:, 0].sum()), 4), np.int64)
    if not _locate(np.frombuffer(data, np.uint8), len(data) - len(_PADDING), heads, found):
        raise errors.CorruptRecordError(f"a record batch of partition {partition} is malformed")
    offsets, stamps, firsts, sizes = found[(found[:, 0] >= start) & (found[:, 3] >= 0)].T
    values = map(data.__getitem__, map(slice, firsts.tolist(), (firsts + sizes).tolist()))
    stamps = np.concatenate([np.array([r.timestamp or 0 for r in plain], np.int64), stamps])
    return Messages(
        partition,
        [*(record.value for record in plain), *values],
        [record.offset for record in plain] + offsets.tolist(),
        np.where(stamps > 0, np.minimum(stamps, _MAX_TIMESTAMP_MS) * 1000, NO_TIME),
    )


@kernel
def _locate(data: Bytes, size: int, heads: Int64s, found: Int64s) -> bool:
    """For each record: its offset, its timestamp, and where its value is and how long."""
    at = row = 0
    for batch in range(len(heads)):
        for _ in range(heads[batch, 0]):
            length, at = _varint(data, at)
            end = at + length
            later, at = _varint(data, at + 1)
            step, at = _varint(data, at)
            key_size, at = _varint(data, at)
            if not at <= end <= size or key_size > end - at:
                return False
            value_size, at = _varint(data, at + max(key_size, 0))
            if at > end or value_size > end - at:
                return False
            found[row, 0] = heads[batch, 1] + step
            found[row, 1] = heads[batch, 2] + later * heads[batch, 3]
            found[row, 2], found[row, 3] = at, value_size
            at, row = end, row + 1
    return at == size


@inlined
def _varint(data: Bytes, at: int) -> tuple[int, int]:
    """A zigzag number of up to ten bytes, and where it ends."""
    bits = shift = 0
    while True:
        byte = data[at]
        bits |= (byte & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if byte < 0x80 or shift > 63:
            return (bits >> 1 & 0x7FFF_FFFF_FFFF_FFFF) ^ -(bits & 1), at
