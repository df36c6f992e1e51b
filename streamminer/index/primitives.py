"""Small pieces that the kernels of the index and of the search share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamminer.index.intrinsics import count_smaller
from streamminer.jit import inlined
from streamminer.model.arrays import Int64s

Ids = NDArray[np.uint32]
"""Items and rows. Unsigned, so that numba emits no test for a negative index.

Sizes and counts are signed: a sum of two unsigned numbers turns into a float beside a signed one.
"""
Records = NDArray[Any]
Record = Any

LOW_HALF = 2**32 - 1
SORT_SLACK = 3
_COUNTING_SORT_LIMIT = 256


def record(**fields: type) -> np.dtype[np.void]:
    return np.dtype(list(fields.items()), align=True)


def grown(array: NDArray[Any], used: int, size: int, first: int = 0) -> NDArray[Any]:
    """A copy of the used part with room for `size`. The rest costs no memory until written."""
    bigger = np.zeros(size, array.dtype)
    bigger[first:used].view(np.uint8)[:] = array[first:used].view(np.uint8)
    return bigger


@inlined
def scramble(value: int) -> int:
    """Spreads a number over 63 bits, for hashing."""
    value = (value ^ (value >> 31)) * 0x1E3779B97F4A7C15
    return (value ^ (value >> 29)) & 0x7FFFFFFFFFFFFFFF


@inlined
def sort_distinct(keys: Int64s, ordered: Int64s, size: int) -> None:
    """Write the first `size` keys to `ordered`, ascending. `keys` needs `SORT_SLACK` more."""
    if size <= _COUNTING_SORT_LIMIT:
        # Quadratic, but without a branch to mispredict, and in vector instructions.
        keys[size] = keys[size + 1] = keys[size + 2] = keys[0]
        for first in range(0, size, 4):
            places = count_smaller(keys, first, size)
            for lane in range(4):
                ordered[places[lane]] = keys[first + lane]
        return
    for index in range(size):
        ordered[index] = keys[index]
    gap = size
    while gap > 1:
        gap = max(1, gap * 5 // 11)
        for index in range(gap, size):
            key, place = ordered[index], index
            while place >= gap and ordered[place - gap] > key:
                ordered[place] = ordered[place - gap]
                place -= gap
            ordered[place] = key
