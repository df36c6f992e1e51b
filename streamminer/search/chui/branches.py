"""The third pass: build the EU-Lists of all of a node's children at once."""

from streamminer.index.primitives import Record, Records
from streamminer.index.rows import Table
from streamminer.jit import inlined
from streamminer.search.chui.state import IGNORED, Scratch, best_of
from streamminer.search.rules import Bar, Rules, clears, combine


@inlined
def branch_out(
    own: Table,
    branches: Records,
    parent: Record,
    frame: Record,
    rules: Rules,
    bar: Bar,
    scratch: Scratch,
) -> None:
    """Give the frame a branch for each extension whose EU + RU clears the bar."""
    node, counters = scratch.node[0], scratch.counters
    extensions = scratch.extensions[: node.extensions]
    for item in extensions:
        counters[item].bound = counters[item].support = 0
    room = rules.max_length - node.length - 1
    for index in range(parent.rows_top, frame.rows_top):
        row = own.rows[index]
        start, prefix_utility = row.start, row.prefix_utility
        gains = largest = 0
        for before in range(row.extensions):
            counter, utility = counters[own.items[start + before]], own.utilities[start + before]
            remaining = gains if before <= room else best_of(gains, largest, room)
            bound = prefix_utility + utility + remaining
            counter.bound = combine(rules.overlapping, counter.bound, max(bound, 0))
            counter.support += 1
            gains += max(utility, 0)
            largest = max(largest, utility)

    # A table has at least as many lines as branches or list entries, so they share its offsets.
    frame.first = frame.next = frame.end = listed = parent.top
    frame.stride = 1
    for item in extensions:
        counter = counters[item]
        if clears(bar, counter.bound, node.length + 1):
            branch = branches[frame.end]
            branch.item, branch.bound = item, counter.bound
            branch.first, branch.size = listed, counter.support
            counter.place = listed
            listed += counter.support
            frame.end += 1
        else:
            counter.role, counter.place = IGNORED, frame.top
    if frame.end == frame.first:
        return
    for index in range(parent.rows_top, frame.rows_top):
        row = own.rows[index]
        for line in range(row.start, row.start + row.extensions):
            counter = counters[own.items[line]]
            own.lists[counter.place] = index
            counter.place += counter.role != IGNORED
