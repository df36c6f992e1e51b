"""The arrays that CHUI-Miner's passes share.

A node of the search is a prefix and a table of the rows that hold it. A row there has, in order:
the utility of each prefix item (if unit arrays are wanted, just before its `start`), its
*extensions*, which may still join the prefix, and its *witnesses*. These may not join (the paper's
PrevSet), but one that is in every row proves that the itemset is not closed.
"""

from typing import NamedTuple

import numpy as np

from streamminer.index.primitives import SORT_SLACK, Ids, Records, record
from streamminer.index.rows import Table
from streamminer.jit import inlined
from streamminer.model.arrays import Int64s

NO_PIVOT = 2**32 - 1
"""As a branch's item: add nothing to the prefix, and let every item of the rows extend it."""

BRANCH = record(bound=np.int64, first=np.int64, size=np.int32, item=np.uint32)
"""An item to add to the prefix, the pivot, with its EU-List as a run of the table's `lists`."""

PASSED, EXTENSION, WITNESS, ABSORBED = 1, 2, 3, 4
"""An item's role. One that comes after the pivot is passed, until it is made a witness."""

COUNTER = record(
    bound=np.int64,
    # An extension's part in the key of a row; 0 for any other item.
    code=np.int64,
    support=np.int32,
    role=np.int32,
    # Its place among the items of that role; while lists are filled, where its list goes on.
    place=np.uint32,
    mark=np.int32,
)

NODE = record(
    pivot=np.int64,
    # Its rows are the window's own, not those of a node above.
    is_live=np.bool_,
    knows_absences=np.bool_,
    length=np.int64,
    utility=np.int64,
    support=np.int64,
    bound=np.int64,
    lines=np.int64,
    met=np.int64,
    extensions=np.int64,
    witnesses=np.int64,
    absorbed=np.int64,
)

ENTRY = record(bound=np.int64, line=np.int64)
"""Beside a row in an EU-List: the row's EU + RU, and where its pivot is."""

_REFILL = record(line=np.int64, reach=np.int64, largest=np.int64)
"""A row being written back: its next line, its prefix plus gains so far, and the largest gain."""

EXACT_KEY_BITS = 62
"""With at most this many extensions, each has a bit, and equal keys mean equal rows."""

CUBE_BITS = 10
CUBE_PREFIX = 52
SUPPORT_LANE, UTILITY_LANE, FIRST_ITEM_LANE = 0, 1, 2


class Arena(NamedTuple):
    """The tables of the nodes on the stack, one after another."""

    table: Table
    entries: Records
    branches: Records


class Scratch(NamedTuple):
    node: Records
    """One record: the node being visited."""
    counters: Records
    """By item. All zero between visits."""
    met: Ids
    extensions: Ids
    slots: Ids
    """A hash table of the new rows."""
    keys: Int64s
    """The key of each new row."""
    sums: Int64s
    """Lanes for each subset of the extensions: support, utility, and each item's utility."""
    witnesses: Int64s
    """For each subset of the extensions, a bit for each witness that all its rows hold."""
    unsorted: Int64s
    ordered: Int64s
    refills: Records
    live_entries: Records
    absences: Int64s


def make_scratch(items: int, longest: int, rows: int) -> Scratch:
    widest = longest + CUBE_BITS + FIRST_ITEM_LANE
    return Scratch(
        np.zeros(1, NODE),
        np.zeros(items, COUNTER),
        np.empty(items + 1, np.uint32),
        np.empty(items, np.uint32),
        np.empty(4 * rows + 4, np.uint32),
        np.empty(rows + 1, np.int64),
        np.empty(max(widest, (CUBE_PREFIX + CUBE_BITS + 6) << CUBE_BITS), np.int64),
        np.empty(1 << CUBE_BITS, np.int64),
        np.empty(items + SORT_SLACK, np.int64),
        np.empty(items, np.int64),
        np.empty(rows, _REFILL),
        np.empty(rows, ENTRY),
        np.empty(items, np.int64),
    )


@inlined
def best_of(gains: int, largest: int, room: int) -> int:
    """A bound on what `room` out of some lines add, given their sum and the largest."""
    return largest * room if room <= 0 or largest <= gains // room else gains
