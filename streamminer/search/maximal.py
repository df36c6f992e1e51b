"""Finds the itemsets that no other in a collection contains."""

from typing import NamedTuple

import numpy as np

from streamminer.jit import inlined, kernel
from streamminer.model.arrays import Flags, Int32s, Int64s, offsets_of
from streamminer.model.execution import Execution
from streamminer.model.itemsets import Itemsets

_BLOCK = 32
_ITEMSETS_PER_STEP = 2048


class _Holders(NamedTuple):
    """For each item, the itemsets that hold it: longest first, and alike ones together."""

    starts: Int64s
    itemsets: Int64s
    signatures: Int64s
    """A bit for each item, modulo 64. A superset has all of a subset's bits."""
    block_signatures: Int64s


def maximal_flags(found: Itemsets, execution: Execution) -> Flags:
    flags = np.zeros(len(found), np.bool_)
    if len(found):
        holders = _holders_of(found)
        for first in range(0, len(found), _ITEMSETS_PER_STEP):
            execution.check_in("keeping the maximal itemsets", first / len(found))
            step = slice(first, first + _ITEMSETS_PER_STEP)
            _flag_maximal(found.offsets, found.items, holders, first, flags[step])
    return flags


def _holders_of(found: Itemsets) -> _Holders:
    lengths = np.diff(found.offsets)
    signatures = np.bitwise_or.reduceat(np.int64(1) << (found.items & 63), found.offsets[:-1])
    order = np.lexsort((signatures, -lengths))
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    entries = np.sort(found.items.astype(np.int64) << 32 | np.repeat(places, lengths))
    itemsets = order[entries & 0xFFFFFFFF]
    listed = signatures[itemsets]
    blocks = np.bitwise_or.reduceat(listed, np.arange(0, len(listed), _BLOCK))
    return _Holders(offsets_of(np.bincount(found.items)), itemsets, listed, blocks)


@kernel
def _flag_maximal(
    offsets: Int64s, items: Int32s, holders: _Holders, first: int, flags: Flags
) -> None:
    for index in range(len(flags)):
        own = items[offsets[first + index] : offsets[first + index + 1]]
        signature, entry, stop = 0, 0, len(holders.itemsets)
        for item in own:
            signature |= 1 << (item & 63)
            if holders.starts[item + 1] - holders.starts[item] <= stop - entry:
                entry, stop = holders.starts[item], holders.starts[item + 1]
        flags[index] = True
        while entry < stop:
            if signature & ~holders.block_signatures[entry // _BLOCK]:
                entry = (entry // _BLOCK + 1) * _BLOCK
                continue
            if not signature & ~holders.signatures[entry]:
                other = holders.itemsets[entry]
                if offsets[other + 1] - offsets[other] <= len(own):
                    break
                if _contains(items[offsets[other] : offsets[other + 1]], own):
                    flags[index] = False
                    break
            entry += 1


@inlined
def _contains(larger: Int32s, smaller: Int32s) -> bool:
    matched = 0
    for item in larger:
        matched += matched < len(smaller) and item == smaller[matched]
    return matched == len(smaller)
