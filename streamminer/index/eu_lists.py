"""Each item's EU-List: the rows that hold it, oldest first.

An entry is only a row's place in the row store. Its EU is the item's line there, and its RU the
lines before that one, so the lists serve any threshold. An expired row stays listed, with count 0.
"""

import numpy as np

from streamminer.index.primitives import Ids, Records
from streamminer.index.rows import Table
from streamminer.jit import kernel


def lay_out_lists(figures: Records) -> int:
    """Give each item an empty list that it will seldom outgrow; returns the room used."""
    rooms = figures["support"].astype(np.int64) * 7 // 4 + 2
    figures["list_room"] = rooms
    figures["list_start"] = np.cumsum(rooms) - rooms
    return int(rooms.sum())


def list_of(table: Table, figures: Records, item: int) -> Ids:
    """The live rows that hold an item."""
    start = figures["list_start"][item]
    rows = table.lists[start : start + figures["list_size"][item]]
    live: Ids = rows[table.rows["count"][rows] > 0]
    return live


@kernel
def list_rows(
    table: Table, figures: Records, row: int, line: int, stop: int, top: int
) -> tuple[int, int, int]:
    """List the lines up to `stop`. A full list moves to `top`, the pool's free end.

    Returns the row and line reached, short of `stop` if the pool must grow, and the new top.
    """
    lists = table.lists
    while line < stop:
        row_stop = table.rows[row].start + table.rows[row].length
        while line < row_stop:
            item = figures[table.items[line]]
            if item.list_size == item.list_room:
                room = 2 * item.list_room + 2
                if top + room > len(lists):
                    return row, line, top
                for entry in range(item.list_size):
                    lists[top + entry] = lists[item.list_start + entry]
                item.list_start, item.list_room = top, room
                top += room
            lists[item.list_start + item.list_size] = row
            item.list_size += 1
            line += 1
        row += 1
    return row, line, top
