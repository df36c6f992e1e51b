"""Itemsets as a search finds them: in no order, in buffers that kernels fill."""

from typing import NamedTuple

import numpy as np

from streamminer.index.primitives import Records, record
from streamminer.jit import inlined
from streamminer.model.arrays import Int32s, Int64s

HEAD = record(utility=np.int64, support=np.int32, length=np.int32)


class Found(NamedTuple):
    """Each itemset's letters follow the last one's, ascending; likewise its units, if any."""

    heads: Records
    letters: Int32s
    units: Int64s


class Output(NamedTuple):
    found: Found
    used: Int64s
    """How many heads and how many letters have been written."""


def make_found(itemsets: int, letters: int, with_units: bool) -> Found:
    units = np.empty(letters if with_units else 0, np.int64)
    return Found(np.empty(itemsets, HEAD), np.empty(letters, np.int32), units)


def make_output(itemsets: int, letters: int, with_units: bool) -> Output:
    return Output(make_found(itemsets, letters, with_units), np.zeros(2, np.int64))


def first_of(found: Found, itemsets: int, letters: int) -> Found:
    return Found(found.heads[:itemsets], found.letters[:letters], found.units[:letters])


def drain(output: Output) -> Found:
    """What has been written, valid until the next write."""
    itemsets, letters = output.used.tolist()
    output.used[:] = 0
    return first_of(output.found, itemsets, letters)


@inlined
def has_room(output: Output, itemsets: int, letters: int) -> bool:
    heads_left = len(output.found.heads) - output.used[0]
    return bool(heads_left >= itemsets and len(output.found.letters) - output.used[1] >= letters)


@inlined
def close_itemset(output: Output, utility: int, support: int, length: int) -> None:
    """Keep the itemset whose letters have just been written."""
    head = output.found.heads[output.used[0]]
    head.utility, head.support, head.length = utility, support, length
    output.used[0] += 1
    output.used[1] += length
