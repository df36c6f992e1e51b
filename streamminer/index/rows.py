"""The row store, and the running figures of each item.

An item's id is its rank, and a row's lines are sorted by it: the most valuable item comes first.
"""

from typing import NamedTuple

import numpy as np

from streamminer.index.primitives import LOW_HALF, Ids, Records, record, sort_distinct
from streamminer.jit import kernel
from streamminer.model.arrays import Int32s, Int64s

ROW = record(
    start=np.uint32,
    length=np.int32,
    # How many transactions the row stands for: 0 once it has expired.
    count=np.int32,
    # In a search's own tables: how many lines may extend the prefix, and the prefix's utility.
    extensions=np.int32,
    prefix_utility=np.int64,
)

ITEM = record(
    # Like every bound here, it counts gains only: a negative line adds nothing.
    twu=np.int64,
    # EU + RU over the item's EU-List, which is also its entry in the UP-Tree's header table.
    path_utility=np.int64,
    utility=np.int64,
    # Stale after expiry, and then still a lower bound.
    least_utility=np.int64,
    support=np.int32,
    losses=np.int32,
    list_start=np.int64,
    list_size=np.int32,
    list_room=np.int32,
    last_node=np.uint32,
)


class Table(NamedTuple):
    """Rows of lines, and a pool that holds each item's list of rows."""

    rows: Records
    items: Ids
    utilities: Int64s
    lists: Ids


class Lines(NamedTuple):
    """Rows on their way in: unsorted, and with items numbered in their own way."""

    offsets: Int64s
    items: Int32s
    utilities: Int64s


@kernel
def add_twu(lines: Lines, ids: Ids, twu: Int64s) -> None:
    """Add rows' weight to `twu`, to rank by before they are stored."""
    for row in range(len(lines.offsets) - 1):
        start, stop = lines.offsets[row], lines.offsets[row + 1]
        gains = 0
        for utility in lines.utilities[start:stop]:
            gains += max(utility, 0)
        for item in lines.items[start:stop]:
            twu[ids[item]] += gains


@kernel
def append_rows(
    table: Table, row: int, top: int, lines: Lines, picked: Int64s, ids: Ids, spare: Int64s
) -> int:
    """Store the picked rows from `row` and line `top` on, adding up repeated items."""
    keys, ordered = spare[: len(spare) // 2], spare[len(spare) // 2 :]
    for source in picked:
        start, stop = lines.offsets[source], lines.offsets[source + 1]
        items, utilities = lines.items[start:stop], lines.utilities[start:stop]
        for place in range(len(items)):
            keys[place] = np.int64(ids[items[place]]) << 32 | place
        sort_distinct(keys, ordered, len(items))
        first, previous = top, -1
        for key in ordered[: len(items)]:
            if key >> 32 == previous:
                table.utilities[top - 1] += utilities[key & LOW_HALF]
            else:
                previous = key >> 32
                table.items[top] = previous
                table.utilities[top] = utilities[key & LOW_HALF]
                top += 1
        stored = table.rows[row]
        stored.start, stored.length, stored.count = first, top - first, 1
        stored.extensions, stored.prefix_utility = top - first, 0
        row += 1
    return top


@kernel
def count_rows(table: Table, figures: Records, rows: Int64s, sign: int) -> tuple[int, int, int]:
    """Add rows to their items' figures, or with `sign` -1 take them out.

    Returns their lines, their utility and the sum of their absolute utilities.
    """
    lines = total = magnitude = 0
    for index in rows:
        row = table.rows[index]
        start, stop = row.start, row.start + row.length
        gains = path = 0
        for line in range(start, stop):
            gains += max(table.utilities[line], 0)
        for line in range(start, stop):
            item, utility = figures[table.items[line]], table.utilities[line]
            path += max(utility, 0)
            if item.support == 0 or utility < item.least_utility:
                item.least_utility = max(utility, 0)
            item.twu += sign * gains
            item.path_utility += sign * path
            item.utility += sign * utility
            item.support += sign
            item.losses += sign * (utility < 0)
            total += utility
            magnitude += abs(utility)
        lines += row.length
    return lines, total, magnitude
