"""The first pass over a branch's rows: bound every item, then decide what becomes of it."""

import numpy as np

from streamminer.index.intrinsics import prefetch
from streamminer.index.primitives import Ids, Record, Records, scramble
from streamminer.index.rows import Table
from streamminer.jit import inlined
from streamminer.model.arrays import Int64s
from streamminer.search.chui.state import (
    ABSORBED,
    EXACT_KEY_BITS,
    EXTENSION,
    PASSED,
    WITNESS,
    Scratch,
    best_of,
)
from streamminer.search.rules import ALL, UNDOMINATED, Rules, combine

_LOOK_AHEAD = 6


@inlined
def fetch_ahead(table: Table, listed: Ids, entry: int) -> None:
    """Rows of one list lie far apart, so ask for them before they are needed."""
    if entry + 2 * _LOOK_AHEAD < len(listed):
        prefetch(table.rows, listed[entry + 2 * _LOOK_AHEAD])
        start = table.rows[listed[entry + _LOOK_AHEAD]].start
        prefetch(table.items, start)
        prefetch(table.utilities, start)


@inlined
def survey(table: Table, listed: Ids, rules: Rules, scratch: Scratch) -> None:
    """Give the node its utility and support, and each item in its rows a local utility."""
    node, items, utilities = scratch.node[0], table.items, table.utilities
    pivot, room, overlapping = node.pivot, rules.max_length - node.length, rules.overlapping
    met = lines = support = total = total_bound = 0
    for entry in range(len(listed)):
        fetch_ahead(table, listed, entry)
        row = table.rows[listed[entry]]
        count, start = row.count, np.int64(row.start)
        if count == 0:
            continue
        split, stop, gains = start, start + row.length, 0
        while split < stop and items[split] != pivot:
            gains += max(utilities[split], 0)
            split += 1
        utility = row.prefix_utility + (utilities[split] if split < stop else 0)
        if room < split - start:
            gains = best_of(gains, _largest(utilities[start:split]), room)
        bound = max(0, utility + gains)
        for line in range(start, split if rules.kind == ALL else stop):
            item = items[line]
            counter = scratch.counters[item]
            scratch.met[met] = item
            met += counter.support == 0
            counter.bound = combine(overlapping, counter.bound, bound)
            counter.support = combine(overlapping, counter.support, count)
            counter.role = PASSED * (line >= split)
        lines += stop - start
        support = combine(overlapping, support, count)
        total = combine(overlapping, total, utility)
        total_bound = combine(overlapping, total_bound, bound)
    node.met, node.lines, node.support = met, lines, support
    node.utility, node.bound = total, total_bound
    if rules.kind == UNDOMINATED:
        _discount_losses(table, listed, scratch)


@inlined
def _largest(utilities: Int64s) -> int:
    largest = 0
    for utility in utilities:
        largest = max(largest, utility)
    return largest


@inlined
def _discount_losses(table: Table, listed: Ids, scratch: Scratch) -> None:
    """An item with a negative line does not come for free, so it must not count as in every row."""
    for index in listed:
        row = table.rows[index]
        for line in range(row.start, row.start + row.length):
            if row.count and table.utilities[line] < 0:
                scratch.counters[table.items[line]].support = 0


@inlined
def assign_roles(
    item_rules: Records, rules: Rules, threshold: int, path: Ids, scratch: Scratch
) -> bool:
    """Absorb the items that every row holds. False if a witness shows that nothing here is closed.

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
        if item_rules[item].required or (rules.kind != ALL and counter.support == node.support):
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
