"""The first pass over a branch's rows: bound every item, then decide what becomes of it."""

from streamminer.index.primitives import Ids, Record, Records, prefetch, scramble
from streamminer.index.rows import Table
from streamminer.jit import inlined
from streamminer.search.chui.state import (
    ABSORBED,
    EXACT_KEY_BITS,
    EXTENSION,
    IGNORED,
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
    node, counters, items, utilities = (
        scratch.node[0],
        scratch.counters,
        table.items,
        table.utilities,
    )
    pivot, room = node.pivot, rules.max_length - node.length
    met = lines = support = total = total_bound = 0
    for entry in range(len(listed)):
        fetch_ahead(table, listed, entry)
        row = table.rows[listed[entry]]
        count, start = row.count, row.start
        if count == 0:
            continue
        stop, utility = start + row.length, row.prefix_utility
        before = gains = largest = 0
        for line in range(start, stop):
            if items[line] == pivot:
                utility += utilities[line]
                break
            gains += max(utilities[line], 0)
            largest = max(largest, utilities[line])
            before += 1
        bound = max(0, utility + best_of(gains, largest, before, room))
        for line in range(start, start + before if rules.kind == ALL else stop):
            counter = counters[items[line]]
            scratch.met[met] = items[line]
            met += counter.role == 0
            counter.role = IGNORED
            counter.bound = combine(rules, counter.bound, bound)
            if rules.kind != UNDOMINATED or utilities[line] >= 0:
                counter.support = combine(rules, counter.support, count)
        lines += row.length
        support = combine(rules, support, count)
        total = combine(rules, total, utility)
        total_bound = combine(rules, total_bound, bound)
    node.met, node.lines, node.support = met, lines, support
    node.utility, node.bound = total, total_bound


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
        may_join = item < node.pivot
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
