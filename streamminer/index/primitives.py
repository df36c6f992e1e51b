"""Small pieces that the kernels of the index and of the search share."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from streamminer.jit import inlined
from streamminer.model.arrays import Int64s

Ids = NDArray[np.uint32]
"""Items and rows. Unsigned, so that numba emits no test for a negative index.

Sizes and counts are signed: a sum of two unsigned numbers turns into a float beside a signed one.
"""
Records = NDArray[Any]
Record = Any

LOW_HALF = 2**32 - 1
_COUNTING_SORT_LIMIT = 96


def record(**fields: type) -> np.dtype[np.void]:
    return np.dtype(list(fields.items()), align=True)


def grown(array: NDArray[Any], used: int, size: int) -> NDArray[Any]:
    """A copy of the used part with room for `size`. The rest costs no memory until written."""
    bigger = np.zeros(size, array.dtype)
    bigger[:used].view(np.uint8)[:] = array[:used].view(np.uint8)
    return bigger


def _prefetch(_typing: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        hint = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        for_reading, keep_close, as_data = map(cgutils.int32_t, (0, 3, 1))
        builder.call(hint, [address, for_reading, keep_close, as_data])

    return types.void(array, types.int64), generate


prefetch = intrinsic(_prefetch)
"""`prefetch(array, index)` starts loading an entry. An index out of range does no harm."""


def _combine_four(_typing: Any, array: Any, _into: Any, _source: Any, largest: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        vector = ir.VectorType(ir.IntType(64), 4)
        places = [
            builder.bitcast(builder.gep(data, [at]), vector.as_pointer()) for at in arguments[1:3]
        ]
        one, other = (builder.load(place, align=8, typ=vector) for place in places)
        if largest == types.none:
            result = builder.add(one, other)
        else:
            result = builder.select(builder.icmp_signed(">", one, other), one, other)
        builder.store(result, places[0], align=8)

    return types.void(array, types.int64, types.int64, largest), generate


combine_four = intrinsic(_combine_four)
"""`combine_four(array, into, source, largest)` adds four entries to four others in one go.

It keeps the larger of each pair instead unless `largest` is None. The compiler vectorizes only
long loops by itself.
"""


def _count_bits(_typing: Any, _value: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), generate


count_bits = intrinsic(_count_bits)


@inlined
def scramble(value: int) -> int:
    """Spreads a number over 63 bits, for hashing."""
    value = (value ^ (value >> 31)) * 0x1E3779B97F4A7C15
    return (value ^ (value >> 29)) & 0x7FFFFFFFFFFFFFFF


@inlined
def sort_distinct(keys: Int64s, ordered: Int64s, size: int) -> None:
    """Write the first `size` keys to `ordered`, ascending."""
    if size <= _COUNTING_SORT_LIMIT:
        # Quadratic, but without a branch to mispredict, and in vector instructions.
        for index in range(size):
            key, smaller = keys[index], 0
            for other in range(size):
                smaller += keys[other] < key
            ordered[smaller] = key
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
