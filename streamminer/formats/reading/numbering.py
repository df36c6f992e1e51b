"""Numbers the distinct values of a column, in the order in which they first appear."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from streamminer.jit import kernel
from streamminer.model.arrays import Int32s, Int64s

_FIRST_CAPACITY = 2**15
_MIX = np.uint64(0x9E3779B97F4A7C15)


def number_values(values: pl.Series) -> tuple[Int64s, Int64s]:
    """Each row's number, and each number's first row.

    Going by hash and then checking is several times quicker than polars' categories.
    """
    if values.dtype in (pl.Int64, pl.Int32, pl.UInt64, pl.UInt32) and not values.has_nulls():
        return number_integers(values.to_numpy().astype(np.uint64))
    seed = 0
    while True:
        numbers, firsts = number_integers(values.hash(seed).to_numpy())
        if len(firsts) == len(numbers):
            return numbers, firsts
        same = values[firsts][numbers]
        if (same.eq_missing(values) if values.has_nulls() else same == values).all():
            return numbers, firsts
        seed += 1


def number_rows(first: Int64s, *others: Int64s) -> tuple[Int64s, Int64s]:
    """Likewise for columns of 32-bit numbers. Rows equal in all of them share a number."""
    numbers, firsts = number_integers(first.astype(np.int64, copy=False).view(np.uint64))
    for column in others:
        numbers, firsts = number_integers((numbers << 32 | column & 0xFFFFFFFF).view(np.uint64))
    return numbers, firsts


def number_integers(values: NDArray[np.uint64]) -> tuple[Int64s, Int64s]:
    if (values[1:] > values[:-1]).all():  # Receipt numbers mostly rise.
        return np.arange(len(values)), np.arange(len(values))
    values = np.ascontiguousarray(values).view()
    values.flags.writeable = False  # One compiled form serves all.
    numbers, capacity = np.empty(len(values), np.int64), _FIRST_CAPACITY
    while True:
        slots, firsts = np.zeros(2 * capacity, np.int32), np.empty(capacity, np.int64)
        count = _number(values, slots, np.empty(capacity, np.uint64), firsts, numbers)
        if count >= 0:
            return numbers, firsts[:count]
        capacity = min(8 * capacity, 1 << len(values).bit_length())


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
