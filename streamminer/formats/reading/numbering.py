"""Numbers the distinct values of a column, in the order in which they first appear."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from streamminer.jit import kernel
from streamminer.model.arrays import Int32s, Int64s

_FIRST_CAPACITY = 2**14
_MIX = np.uint64(0x9E3779B97F4A7C15)


def number_rows(*columns: pl.Series) -> tuple[Int64s, Int64s]:
    """Each row's number, and each number's first row. Rows equal in all columns share one.

    Going by hash and then checking is several times quicker than polars' categories.
    """
    frame = pl.DataFrame({str(place): column for place, column in enumerate(columns)})
    seed = 0
    while True:
        hashes = frame.hash_rows(seed) if frame.width > 1 else columns[0].hash(seed)
        numbers, firsts = number_integers(hashes.to_numpy())
        if len(firsts) == len(numbers):
            return numbers, firsts
        places = pl.Series(numbers).cast(pl.UInt32)
        if all(each.gather(firsts).gather(places).eq_missing(each).all() for each in columns):
            return numbers, firsts
        seed += 1


def number_integers(values: NDArray[np.uint64]) -> tuple[Int64s, Int64s]:
    values = np.ascontiguousarray(values).view()
    values.flags.writeable = False  # One compiled form serves all.
    numbers, capacity = np.empty(len(values), np.int64), _FIRST_CAPACITY
    while True:
        slots, firsts = np.zeros(2 * capacity, np.int32), np.empty(capacity, np.int64)
        count = _number(values, slots, np.empty(capacity, np.uint64), firsts, numbers)
        if count >= 0:
            return numbers, firsts[:count]
        capacity = min(16 * capacity, 1 << len(values).bit_length())


@kernel
def _number(
    values: NDArray[np.uint64],
    slots: Int32s,
    known: NDArray[np.uint64],
    firsts: Int64s,
    numbers: Int64s,
) -> int:
    """A slot holds 1 more than a number, or 0. Gives the count, or -1 if `known` is too small."""
    count, mask = 0, np.uint64(len(slots) - 1)
    for row in range(len(values)):
        value = values[row]
        slot = ((value * _MIX) >> np.uint64(32)) & mask
        while slots[slot] and known[np.uint32(slots[slot] - 1)] != value:
            slot = (slot + np.uint64(1)) & mask
        if not slots[slot]:
            if count == len(known):
                return -1
            known[count], firsts[count], slots[slot] = value, row, count + 1
            count += 1
        numbers[row] = slots[slot] - 1
    return count
