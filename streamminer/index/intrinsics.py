"""Four processor operations that numba has no words for. Only kernels can call them."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_FOUR = ir.VectorType(ir.IntType(64), 4)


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


def _four_at(builder: Any, data: Any, index: Any) -> Any:
    return builder.bitcast(builder.gep(data, [index]), _FOUR.as_pointer())


def _combine_four(_typing: Any, array: Any, _into: Any, _source: Any, largest: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        places = [_four_at(builder, data, index) for index in arguments[1:3]]
        one, other = (builder.load(place, align=8, typ=_FOUR) for place in places)
        if largest == types.none:
            result = builder.add(one, other)
        else:
            result = builder.select(builder.icmp_signed(">", one, other), one, other)
        builder.store(result, places[0], align=8)

    return types.void(array, types.int64, types.int64, largest), generate


combine_four = intrinsic(_combine_four)
"""`combine_four(array, into, source, largest)` adds four entries to four others in one go.

It keeps the larger of each pair instead unless `largest` is None.
"""


def _count_bits(_typing: Any, _value: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), generate


count_bits = intrinsic(_count_bits)


def _count_smaller(_typing: Any, keys: Any, _first: Any, _size: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(keys)(context, builder, arguments[0]).data
        four = builder.load(_four_at(builder, data, arguments[1]), align=8, typ=_FOUR)
        counts = cgutils.alloca_once_value(builder, _FOUR(None))
        with cgutils.for_range(builder, arguments[2]) as loop:
            other = builder.load(builder.gep(data, [loop.index]))
            other = builder.insert_element(_FOUR(None), other, cgutils.int32_t(0))
            other = builder.shuffle_vector(other, other, ir.VectorType(cgutils.int32_t, 4)(None))
            smaller = builder.zext(builder.icmp_signed("<", other, four), _FOUR)
            builder.store(builder.add(builder.load(counts), smaller), counts)
        lanes = [
            builder.extract_element(builder.load(counts), cgutils.int32_t(n)) for n in range(4)
        ]
        return context.make_tuple(builder, signature.return_type, lanes)

    return types.UniTuple(types.int64, 4)(keys, types.int64, types.int64), generate


count_smaller = intrinsic(_count_smaller)
"""`count_smaller(keys, first, size)`: for four keys at once, how many of `keys[:size]` are less."""
