"""The third pass: build the EU-Lists of all of a node's children at once.

The extensions are ranked afresh by their local utility, as the window's items are by TWU. Filling
the lists and reading them back in that order sorts every row without a comparison.
"""

from streamminer.index.primitives import LOW_HALF, Record, sort_distinct
from streamminer.jit import inlined
from streamminer.search.chui.state import Arena, Scratch, best_of
from streamminer.search.rules import Bar, Rules, clears, combine


@inlined
def branch_out(
    arena: Arena, parent: Record, frame: Record, rules: Rules, bar: Bar, scratch: Scratch
) -> None:
    """Give the frame a branch for each extension whose EU + RU clears the bar."""
    node = scratch.node[0]
    _rank_extensions(scratch)
    _fill_lists(arena, parent, frame, scratch)
    frame.next = frame.end = frame.first
    frame.stride = 1
    for key in scratch.ordered[: node.extensions]:
        item = key & LOW_HALF
        stop, size = scratch.counters[item].place, scratch.counters[item].support
        bound = _refill_rows(arena, item, stop - size, stop, parent.rows_top, rules, scratch)
        if clears(bar, bound, node.length + 1):
            branch = arena.branches[frame.end]
            branch.item, branch.bound, branch.first, branch.size = item, bound, stop - size, size
            frame.end += 1


@inlined
def _rank_extensions(scratch: Scratch) -> None:
    node = scratch.node[0]
    scale = 2**30 / node.bound
    for place in range(node.extensions):
        item = scratch.extensions[place]
        shortfall = int((node.bound - scratch.counters[item].bound) * scale)
        scratch.unsorted[place] = shortfall << 32 | item
        scratch.counters[item].support = 0
    sort_distinct(scratch.unsorted, scratch.ordered, node.extensions)


@inlined
def _fill_lists(arena: Arena, parent: Record, frame: Record, scratch: Scratch) -> None:
    """Leaves each counter with the size and the end of its item's list."""
    own, counters = arena.table, scratch.counters
    for index in range(parent.rows_top, frame.rows_top):
        row = own.rows[index]
        for line in range(row.start, row.start + row.extensions):
            counters[own.items[line]].support += 1
    # A table has at least as many lines as list entries, so they share its offsets.
    listed = parent.top
    for item in scratch.extensions[: scratch.node[0].extensions]:
        counters[item].place = listed
        listed += counters[item].support
    for index in range(parent.rows_top, frame.rows_top):
        row = own.rows[index]
        for line in range(row.start, row.start + row.extensions):
            counter = counters[own.items[line]]
            own.lists[counter.place] = index
            arena.entries[counter.place].bound = own.utilities[line]
            counter.place += 1
        refill = scratch.refills[index - parent.rows_top]
        refill.line, refill.reach, refill.largest = row.start, row.prefix_utility, 0


@inlined
def _refill_rows(
    arena: Arena, item: int, first: int, stop: int, first_row: int, rules: Rules, scratch: Scratch
) -> int:
    """Write the item back as the next line of each of its rows. Returns its EU + RU."""
    own, node, total = arena.table, scratch.node[0], 0
    room = rules.max_length - node.length - 1
    is_cramped = room < node.extensions
    for place in range(first, stop):
        entry, refill = arena.entries[place], scratch.refills[own.lists[place] - first_row]
        line, reach, utility = refill.line, refill.reach, entry.bound
        own.items[line], own.utilities[line] = item, utility
        refill.line, refill.reach = line + 1, reach + max(utility, 0)
        if is_cramped:
            prefix = own.rows[own.lists[place]].prefix_utility
            reach = prefix + best_of(reach - prefix, refill.largest, room)
            refill.largest = max(refill.largest, utility)
        entry.line, entry.bound = line, max(reach + utility, 0)
        total = combine(rules.overlapping, total, max(reach + utility, 0))
    return total
