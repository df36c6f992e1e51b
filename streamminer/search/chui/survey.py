"""The first pass over a branch's rows: bound every item, then decide what becomes of it."""

import numpy as np

from streamminer.index.intrinsics import prefetch
from streamminer.index.primitives import Ids, Record, Records, scramble
from streamminer.index.rows import Table
from streamminer.jit import inlined
from streamminer.search.chui.state import (
    ABSORBED,
    CUBE_BITS,
    EXACT_KEY_BITS,
    EXTENSION,
    PASSED,
    WITNESS,
    Scratch,
    best_of,
)
from streamminer.search.rules import ALL, UNDOMINATED, Rules, combine

_LOOK_AHEAD = 6
_FEW_ROWS = 8


@inlined
def fetch_ahead(table: Table, listed: Ids, entry: int) -> None:
    """The window's rows in one list lie far apart, so ask for them before they are needed."""
    if entry + 2 * _LOOK_AHEAD < len(listed):
        prefetch(table.rows, listed[entry + 2 * _LOOK_AHEAD])
        start = table.rows[listed[entry + _LOOK_AHEAD]].start
        prefetch(table.items, start)
        prefetch(table.utilities, start)
        prefetch(table.utilities, start + 8)


@inlined
def survey(table: Table, listed: Ids, entries: Records, rules: Rules, scratch: Scratch) -> None:
    """Give the node its utility and support, and each item in its rows a local utility.

    The live lists come without `entries`, which are then worked out here.
    """
    node, overlapping = scratch.node[0], rules.overlapping
    pivot, room, is_live = node.pivot, rules.max_length - node.length, node.is_live
    met = lines = support = total = total_bound = 0
    for place in range(len(listed)):
        row, entry = table.rows[listed[place]], entries[place]
        count, start, stop = row.count, row.start, row.start + row.length
        if is_live:
            fetch_ahead(table, listed, place)
            if count == 0:
                continue
            _locate(table, row, pivot, room, entry)
        split, bound = entry.line, entry.bound
        for line in range(start, split if rules.kind == ALL else stop):
            item = table.items[line]
            counter = scratch.counters[item]
            scratch.met[met] = item
            met += counter.support == 0
            counter.bound = combine(overlapping, counter.bound, bound)
            counter.support = combine(overlapping, counter.support, count)
            counter.role = PASSED * (line >= split)
        lines += stop - start
        utility = row.prefix_utility + (table.utilities[split] if split < stop else 0)
        support = combine(overlapping, support, count)
        total = combine(overlapping, total, utility)
        total_bound = combine(overlapping, total_bound, bound)
    node.met, node.lines, node.support = met, lines, support
    node.utility, node.bound = total, total_bound
    if rules.kind == UNDOMINATED:
        _discount_losses(table, listed, scratch)
    # Where rows overlap, equal supports do not show that an item is in all of them.
    is_few = len(listed) <= (_FEW_ROWS if overlapping is None else 1)
    node.knows_absences = rules.kind == ALL and is_few and CUBE_BITS < met <= room
    if node.knows_absences:
        _bound_absences(table, listed, entries, rules, scratch)


@inlined
def _locate(table: Table, row: Record, pivot: int, room: int, entry: Record) -> None:
    line, stop, gains = np.int64(row.start), row.start + row.length, 0
    while line < stop and table.items[line] != pivot:
        gains += max(table.utilities[line], 0)
        line += 1
    if room < line - row.start:
        largest = 0
        for earlier in range(row.start, line):
            largest = max(largest, table.utilities[earlier])
        gains = best_of(gains, largest, room)
    entry.line, entry.bound = line, max(0, gains + (table.utilities[line] if line < stop else 0))


@inlined
def _discount_losses(table: Table, listed: Ids, scratch: Scratch) -> None:
    """An item with a negative line does not come for free, so it must not count as in every row."""
    for index in listed:
        row = table.rows[index]
        for line in range(row.start, row.start + row.length):
            if row.count and table.utilities[line] < 0:
                scratch.counters[table.items[line]].support = 0


@inlined
def _bound_absences(
    table: Table, listed: Ids, entries: Records, rules: Rules, scratch: Scratch
) -> None:
    """For an item that is in every row, bound the itemsets that leave it out.

    Most items of a huge basket cannot be left out, and would otherwise each take a visit.
    """
    absences = scratch.absences
    for item in scratch.met[: scratch.node[0].met]:
        absences[item] = 0
    for place in range(len(listed)):
        row, entry = table.rows[listed[place]], entries[place]
        for line in range(row.start, entry.line if row.count else row.start):
            rest = max(0, entry.bound - max(table.utilities[line], 0))
            absences[table.items[line]] = combine(
                rules.overlapping, absences[table.items[line]], rest
            )


@inlined
def assign_roles(
    item_rules: Records, rules: Rules, threshold: int, path: Ids, scratch: Scratch
) -> bool:
    """Absorb the items that must join. False if a witness shows that nothing here is closed.

    An item below the threshold is in no itemset worth reporting, nor in the closure of one.
    """
    node = scratch.node[0]
    node.extensions = node.witnesses = node.absorbed = 0
    commonest = 0
    if rules.min_bond:
        for item in path[: node.length]:
            commonest = max(commonest, item_rules[item].support)
    for item in scratch.met[: node.met]:
        counter = scratch.counters[item]
        if counter.bound < threshold or item == node.pivot or item_rules[item].banned:
            continue
        if rules.min_support > 1 and counter.support < rules.min_support:
            continue
        may_join = counter.role != PASSED
        if rules.min_bond and may_join:
            may_join = counter.support / max(commonest, item_rules[item].support) >= rules.min_bond
        needed = rules.kind != ALL or (node.knows_absences and scratch.absences[item] < threshold)
        if item_rules[item].required or (needed and counter.support == node.support):
            if not may_join:
                return False
            counter.role, counter.place = ABSORBED, node.length
            path[node.length] = item
            node.length += 1
            node.absorbed += 1
        elif may_join:
            _make_extension(counter, item, scratch)
        elif rules.kind != ALL:
            counter.role, counter.place = WITNESS, node.witnesses
            node.witnesses += 1
    return True


@inlined
def _make_extension(counter: Record, item: int, scratch: Scratch) -> None:
    place = scratch.node[0].extensions
    counter.role, counter.place = EXTENSION, place
    counter.code = 1 << place if place < EXACT_KEY_BITS else scramble(item + 1) | 1
    scratch.extensions[place] = item
    scratch.node[0].extensions += 1


@inlined
def forget(scratch: Scratch) -> None:
    for item in scratch.met[: scratch.node[0].met]:
        counter = scratch.counters[item]
        counter.bound = counter.code = counter.support = counter.role = counter.mark = 0
