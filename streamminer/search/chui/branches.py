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
    _rank_extensions(node.extensions, scratch)
    _fill_lists(arena, parent, frame, scratch)
    branches = 0
    for key in scratch.ordered[: node.extensions]:
        counter = scratch.counters[key & LOW_HALF]
        counter.bound = _refill_rows(arena, key & LOW_HALF, parent.rows_top, rules, scratch)
        scratch.extensions[branches] = key & LOW_HALF
        branches += clears(bar, counter.bound, node.length + 1)
    # The most promising first, so that a bar that can rise does so early.
    _rank_extensions(branches, scratch)
    frame.next, frame.end, frame.stride = frame.first, frame.first + branches, 1
    for place in range(branches):
        branch = arena.branches[frame.first + place]
        branch.item = scratch.ordered[place] & LOW_HALF
        counter = scratch.counters[branch.item]
        branch.bound, branch.size = counter.bound, counter.support
        branch.first = counter.place - counter.support


@inlined
def _rank_extensions(count: int, scratch: Scratch) -> None:
    """Put the first `count` in `ordered`, by descending bound."""
    most = scratch.node[0].bound
    scale = 2**30 / most
    for place in range(count):
        item = scratch.extensions[place]
        scratch.unsorted[place] = int((most - scratch.counters[item].bound) * scale) << 32 | item
    sort_distinct(scratch.unsorted, scratch.ordered, count)


@inlined
def _fill_lists(arena: Arena, parent: Record, frame: Record, scratch: Scratch) -> None:
    """Leaves each counter with the size and the end of its item's list."""
    own, counters = arena.table, scratch.counters
    extensions = scratch.extensions[: scratch.node[0].extensions]
    for item in extensions:
        counters[item].support = 0
    for index in range(parent.rows_top, frame.rows_top):
        row = own.rows[index]
        for line in range(row.start, row.start + row.extensions):
            counters[own.items[line]].support += 1
    # A table has at least as many lines as list entries, so they share its offsets.
    listed = parent.top
    for item in extensions:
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
def _refill_rows(arena: Arena, item: int, first_row: int, rules: Rules, scratch: Scratch) -> int:
    """Write the item back as the next line of each of its rows. Returns its EU + RU."""
    own, node, total = arena.table, scratch.node[0], 0
    room = rules.max_length - node.length - 1
    is_cramped = room < node.extensions
    stop = scratch.counters[item].place
    for place in range(stop - scratch.counters[item].support, stop):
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
