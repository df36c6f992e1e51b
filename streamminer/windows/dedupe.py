"""Recognises a message that was sent again."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamminer.jit import inlined, kernel
from streamminer.model.arrays import Flags, Int64s, offsets_of
from streamminer.model.batch import NO_TIME, Batch
from streamminer.model.money import MAX_DECIMALS
from streamminer.model.times import DAY, EARLIEST
from streamminer.windows.options import Extent, Size, parse_extent

Hashes = NDArray[Any]
"""Unsigned 64-bit integers, which wrap."""

DEFAULT_REACH = Extent(count=1_000_000, span=DAY)
_TIMED = 1
"""The lowest bit of a digest says whether its stamp is a time or a serial number."""


class Sightings(NamedTuple):
    digests: Int64s
    stamps: Int64s

    def newest(self, *, timed: bool) -> int:
        return int(self.stamps[(self.digests & _TIMED) == timed].max(initial=NO_TIME))


def parse_reach(dedupe: Size) -> Extent:
    """A span applies to transactions with a time, and the count to all others."""
    if dedupe is None:
        return DEFAULT_REACH
    reach = parse_extent(dedupe, "--dedupe", zero=True)
    return DEFAULT_REACH._replace(span=reach.span) if reach.span else reach


class Dedupe:
    """A hash table of 64-bit digests. It sheds the outdated ones whenever it fills up."""

    def __init__(self, reach: Extent, decimals: int) -> None:
        self.reach, self._decimals = reach, decimals
        self._table = np.zeros((16, 2), np.int64)
        self._used = 0

    def horizons(self, clock: int, serial: int) -> tuple[int, int]:
        """The oldest time, and the oldest serial number, that a sighting still counts from."""
        return max(clock, EARLIEST) - self.reach.span, serial - self.reach.count

    def remember(self, sightings: Sightings, clock: int, serial: int) -> None:
        self._make_room(len(sightings.digests), clock, serial)
        _put(self._table, *sightings)

    def sift(
        self, batch: Batch, stated_times: Int64s, clocks: Int64s, serial: int
    ) -> tuple[Flags, Sightings]:
        """Which rows are new. `stated_times` leaves out those that a record's timestamp gave."""
        digests = _digests(batch, stated_times, self._decimals)
        if self.reach.span:
            digests |= (batch.times != NO_TIME) & (digests != 0)
        # A late original is remembered from when it came, not from when it happened.
        stamps = np.maximum(batch.times, clocks)
        horizons = np.maximum(clocks, EARLIEST) - self.reach.span
        fresh = np.ones(len(batch), np.bool_)
        self._make_room(len(batch), int(clocks[0]), serial)
        _sift(self._table, digests, stamps, horizons, fresh, serial, self.reach.count)
        noted = fresh & (digests != 0)
        return fresh, Sightings(digests[noted], stamps[noted])

    def _make_room(self, more: int, clock: int, serial: int) -> None:
        self._used += more
        if self._used * 4 <= len(self._table) * 3:
            return
        digests, stamps = self._table.T
        horizons = np.where(digests & _TIMED, *self.horizons(clock, serial))
        live = (digests != 0) & (stamps >= horizons)
        self._used = int(live.sum()) + more
        self._table = np.zeros((1 << (2 * self._used).bit_length(), 2), np.int64)
        _put(self._table, digests[live], stamps[live])


def _digests(batch: Batch, times: Int64s, decimals: int) -> Int64s:
    """Of id, key, time and the lines in any order; 0 without an id. They are stored, so they
    depend on neither the process nor `decimals`."""
    assert batch.ids is not None
    amounts = batch.utilities.astype(np.uint64) * np.uint64(10 ** (MAX_DECIMALS - decimals))
    lines = _mix(_hash_texts(batch.names)[batch.items] ^ amounts)
    digests = _mix(np.add.reduceat(lines, batch.offsets[:-1]) ^ times.astype(np.uint64))
    for texts in (batch.keys, batch.ids):
        if texts is not None:
            hashes = _hash_texts(np.where(np.equal(texts, None), "", texts).tolist())  # type: ignore[call-overload]
            digests ^= hashes
        digests = _mix(digests)
    marked = digests.view(np.int64) & ~_TIMED | 2
    return np.where(np.equal(batch.ids, None), 0, marked)  # type: ignore[call-overload]


def _mix(values: Hashes) -> Hashes:
    """SplitMix64's finaliser."""
    values = (values ^ values >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ values >> 27) * np.uint64(0x94D049BB133111EB)
    return np.asarray(values ^ values >> 31)


def _hash_texts(texts: Sequence[str]) -> Hashes:
    """The empty text gives 0, so a column of nothing is as good as no column."""
    characters = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), "<u4")
    hashes = np.empty(len(texts), np.uint64)
    _hash_runs(characters, offsets_of(np.fromiter(map(len, texts), np.int64)), hashes)
    return _mix(hashes)


@kernel
def _hash_runs(characters: NDArray[np.uint32], offsets: Int64s, hashes: Hashes) -> None:
    for run in range(len(hashes)):
        state = np.uint64(offsets[run + 1] - offsets[run])
        for at in range(offsets[run], offsets[run + 1]):
            state *= np.uint64(0x9E3779B97F4A7C15)
            state ^= (state >> np.uint64(29)) ^ np.uint64(characters[at])
        hashes[run] = state


@inlined
def _slot(table: Int64s, digest: int) -> int:
    mask = len(table) - 1
    slot = (digest >> 2) & mask
    while table[slot, 0] != 0 and table[slot, 0] != digest:
        slot = (slot + 1) & mask
    return slot


@kernel
def _put(table: Int64s, digests: Int64s, stamps: Int64s) -> None:
    for row in range(len(digests)):
        slot = _slot(table, digests[row])
        table[slot, 0], table[slot, 1] = digests[row], stamps[row]


@kernel
def _sift(
    table: Int64s,
    digests: Int64s,
    stamps: Int64s,
    horizons: Int64s,
    fresh: Flags,
    serial: int,
    count: int,
) -> None:
    for row in range(len(digests)):
        digest = digests[row]
        if digest != 0:
            if not digest & _TIMED:
                stamps[row], horizons[row] = serial, serial - count
            slot = _slot(table, digest)
            if table[slot, 0] == digest and table[slot, 1] >= horizons[row]:
                fresh[row] = False
                continue
            table[slot, 0], table[slot, 1] = digest, stamps[row]
        serial += 1
