"""The live UP-Tree.

It holds every item, so it serves any threshold. A node's utility is that of the path down to it,
which is DGN; DGU happens as UP-Growth reads it. Node 0 is the root, and so also means "none".
"""

from typing import NamedTuple

import numpy as np

from streamminer.index.primitives import Ids, Records, record, scramble
from streamminer.index.rows import Table
from streamminer.jit import inlined, kernel
from streamminer.model.arrays import Int64s

NODE = record(item=np.uint32, parent=np.uint32, count=np.int32, link=np.uint32, utility=np.int64)


class UpTree(NamedTuple):
    nodes: Records
    forks: Ids
    """A hash table of the nodes that do not directly follow their parent: at most one a row."""
    leaves: Ids
    """The node where each row ends."""


def empty_tree(rows: int, lines: int) -> UpTree:
    nodes = np.empty(lines + 1, NODE)
    nodes[0] = (0, 0, 0, 0, 0)
    return UpTree(nodes, np.zeros(2 << rows.bit_length(), np.uint32), np.empty(rows, np.uint32))


@inlined
def child_of(nodes: Records, forks: Ids, size: int, parent: int, item: int) -> int:
    """The child that holds `item`. If there is none it is made, empty, as node `size`."""
    follower = parent + 1
    if follower < size:
        if nodes[follower].parent == parent and nodes[follower].item == item:
            return follower
        slot = scramble(parent << 32 | item) & (len(forks) - 1)
        while forks[slot]:
            fork = np.int64(forks[slot])
            if nodes[fork].parent == parent and nodes[fork].item == item:
                return fork  # type: ignore[return-value]
            slot = (slot + 1) & (len(forks) - 1)
        forks[slot] = size
    node = nodes[size]
    node.item, node.parent, node.count, node.utility = item, parent, 0, 0
    return size


@kernel
def insert_rows(tree: UpTree, size: int, table: Table, figures: Records, rows: Int64s) -> int:
    """Returns the number of nodes."""
    for index in rows:
        row = table.rows[index]
        at = path = 0
        for line in range(row.start, row.start + row.length):
            item = table.items[line]
            at = child_of(tree.nodes, tree.forks, size, at, item)
            node = tree.nodes[at]
            if at == size:
                node.link, figures[item].last_node = figures[item].last_node, at
                size += 1
            path += max(table.utilities[line], 0)
            node.count += 1
            node.utility += path
        tree.leaves[index] = at
    return size


@kernel
def remove_rows(tree: UpTree, table: Table, rows: Int64s) -> None:
    """Subtract along each row's path. Emptied nodes stay until the next ranking."""
    for index in rows:
        row = table.rows[index]
        path = 0
        for line in range(row.start, row.start + row.length):
            path += max(table.utilities[line], 0)
        at = tree.leaves[index]
        for line in range(row.start + row.length - 1, row.start - 1, -1):
            node = tree.nodes[at]
            node.count -= 1
            node.utility -= path
            path -= max(table.utilities[line], 0)
            at = node.parent
