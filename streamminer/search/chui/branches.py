"""The third pass: build the EU-Lists of all of a node's children at once.

The extensions are ranked afresh by their local utility, as the window's items are by TWU. Filling
the lists and reading them back in that order sorts every row without a comparison.
"""

from streamminer.index.primitives import LOW_HALF, Record, Records, sort_distinct
from streamminer.index.rows import Table
from streamminer.jit import inlined
from streamminer.model.arrays import Int64s
from streamminer.search.chui.state import Scratch, best_of
from streamminer.search.rules import Bar, Rules, clears, combine


@inlined
def branch_out(
    own: Table,
    branches: Records,
    listed_utilities: Int64s,
    parent: Record,
    frame: Record,
    rules: Rules,
    bar: Bar,
    scratch: Scratch,
) -> None:
    """Give the frame a branch for each extension whose EU + RU clears the bar."""
    node, counters = scratch.node[0], scratch.counters
    for place in range(node.extensions):
        item = scratch.extensions[place]
        shortfall = int((1 - counters[item].bound / node.bound) * 2**30)
        scratch.unsorted[place] = shortfall << 32 | item
        counters[item].support = 0
    sort_distinct(scratch.unsorted, scratch.ordered, node.extensions)
    for index in range(parent.rows_top, frame.rows_top):
        row = own.rows[index]
        for line in range(row.start, row.start + row.extensions):
            counters[own.items[line]].support += 1

    # A table has at least as many lines as branches or list entries, so they share its offsets.
    frame.first = frame.next = frame.end = listed = parent.top
    frame.stride = 1
    for key in scratch.ordered[: node.extensions]:
        counters[key & LOW_HALF].place = listed
        listed += counters[key & LOW_HALF].support
    for index in range(parent.rows_top, frame.rows_top):
        row = own.rows[index]
        for line in range(row.start, row.start + row.extensions):
            counter = counters[own.items[line]]
            own.lists[counter.place], listed_utilities[counter.place] = index, own.utilities[line]
            counter.place += 1
        refill = scratch.refills[index - parent.rows_top]
        refill.line, refill.bound, refill.largest = row.start, row.prefix_utility, 0

    room = rules.max_length - node.length - 1
    for key in scratch.ordered[: node.extensions]:
        item = key & LOW_HALF
        counter, bound = counters[item], 0
        for entry in range(counter.place - counter.support, counter.place):
            refill, utility = (
                scratch.refills[own.lists[entry] - parent.rows_top],
                listed_utilities[entry],
            )
            own.items[refill.line], own.utilities[refill.line] = item, utility
            reach = refill.bound
            if room < node.extensions:
                prefix = own.rows[own.lists[entry]].prefix_utility
                reach = prefix + best_of(reach - prefix, refill.largest, room)
                refill.largest = max(refill.largest, utility)
            bound = combine(rules.overlapping, bound, max(reach + utility, 0))
            refill.bound += max(utility, 0)
            refill.line += 1
        if clears(bar, bound, node.length + 1):
            branch = branches[frame.end]
            branch.item, branch.bound = item, bound
            branch.first, branch.size = counter.place - counter.support, counter.support
            frame.end += 1
