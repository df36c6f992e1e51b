"""The second pass: build the node's own table, merging rows that have the same extensions."""

from streamminer.index.primitives import Ids, Record, Records, scramble
from streamminer.index.rows import Table
from streamminer.jit import inlined
from streamminer.search.chui.state import (
    ABSORBED,
    EXACT_KEY_BITS,
    FIRST_ITEM_LANE,
    NO_PIVOT,
    WITNESS,
    Scratch,
)
from streamminer.search.chui.survey import fetch_ahead
from streamminer.search.rules import UNDOMINATED, Rules, combine


@inlined
def project(
    table: Table,
    listed: Ids,
    entries: Records,
    rules: Rules,
    scratch: Scratch,
    own: Table,
    frame: Record,
) -> None:
    """Write the rows to `own` from the frame's tops on, and total the node's utility and units."""
    node = scratch.node[0]
    width = node.length if rules.with_units else 0
    for lane in range(FIRST_ITEM_LANE, FIRST_ITEM_LANE + width):
        scratch.sums[lane] = 0
    slots = 4
    while slots < 2 * min(len(listed), 1 << min(node.extensions, 32)):
        slots *= 2
    for slot in range(slots):
        scratch.slots[slot] = 0

    first_row, rows, top, total = frame.rows_top, 0, frame.top, 0
    for entry in range(len(listed)):
        if node.is_live:
            fetch_ahead(table, listed, entry)
        source = table.rows[listed[entry]]
        if source.count == 0:
            continue
        row = own.rows[first_row + rows]
        row.start, row.count = top + width, source.count
        key = _copy_extensions(table, source, entries[entry].line, scratch, own, row, width)
        if node.absorbed:
            _absorb(table, source, scratch, own, row, width)
        total = combine(rules.overlapping, total, row.prefix_utility)
        for unit in range(width):
            lane = FIRST_ITEM_LANE + unit
            scratch.sums[lane] = combine(
                rules.overlapping, scratch.sums[lane], own.utilities[top + unit]
            )
        if row.extensions == 0:
            continue
        if node.witnesses:
            _copy_witnesses(table, source, rules, scratch, own, row)
        slot = _slot_for(key, slots, scratch, own, first_row, row)
        if scratch.slots[slot]:
            twin = own.rows[first_row + scratch.slots[slot] - 1]
            _merge(twin, row, width, entry + 1, rules, scratch, own)
        else:
            scratch.keys[rows] = key
            rows += 1
            scratch.slots[slot] = rows
            top = row.start + row.length
    frame.rows_top, frame.top, node.utility = first_row + rows, top, total


@inlined
def _copy_extensions(
    table: Table, source: Record, split: int, scratch: Scratch, own: Table, row: Record, width: int
) -> int:
    """Also brings over the prefix, with the pivot added. Returns the row's key."""
    node = scratch.node[0]
    pivot, start = node.pivot, row.start
    pivot_utility = 0 if pivot == NO_PIVOT else table.utilities[split]
    key = kept = 0
    for line in range(source.start, split):
        item, utility = table.items[line], table.utilities[line]
        code = scratch.counters[item].code
        own.items[start + kept], own.utilities[start + kept] = item, utility
        key += code
        kept += code != 0
    row.length = row.extensions = kept
    row.prefix_utility = source.prefix_utility + pivot_utility
    if width and pivot != NO_PIVOT:
        inherited = width - node.absorbed - 1
        for unit in range(inherited):
            own.utilities[start - width + unit] = table.utilities[source.start - inherited + unit]
        own.utilities[start - width + inherited] = pivot_utility
    return key


@inlined
def _absorb(
    table: Table, source: Record, scratch: Scratch, own: Table, row: Record, width: int
) -> None:
    for line in range(source.start, source.start + source.extensions):
        counter = scratch.counters[table.items[line]]
        if counter.role == ABSORBED:
            row.prefix_utility += table.utilities[line]
            if width:
                own.utilities[row.start - width + counter.place] = table.utilities[line]


@inlined
def _copy_witnesses(
    table: Table, source: Record, rules: Rules, scratch: Scratch, own: Table, row: Record
) -> None:
    start, length = row.start, row.length
    for line in range(source.start, source.start + source.length):
        item = table.items[line]
        own.items[start + length], own.utilities[start + length] = item, 0
        harmless = rules.kind != UNDOMINATED or table.utilities[line] >= 0
        length += (scratch.counters[item].role == WITNESS) & harmless
    row.length = length


@inlined
def _slot_for(key: int, slots: int, scratch: Scratch, own: Table, first: int, row: Record) -> int:
    """The slot of the row with the same extensions, or else the free one where this row goes."""
    slot = key if 0 <= key < slots else scramble(key) >> 20 & (slots - 1)
    while scratch.slots[slot]:
        index = scratch.slots[slot] - 1
        if scratch.keys[index] == key and (
            scratch.node[0].extensions <= EXACT_KEY_BITS
            or _same_extensions(own, own.rows[first + index], row)
        ):
            break
        slot = (slot + 1) & (slots - 1)
    return slot


@inlined
def _same_extensions(own: Table, one: Record, other: Record) -> bool:
    same = one.extensions == other.extensions
    for line in range(one.extensions if same else 0):
        same &= own.items[one.start + line] == own.items[other.start + line]
    return bool(same)


@inlined
def _merge(
    twin: Record, row: Record, width: int, mark: int, rules: Rules, scratch: Scratch, own: Table
) -> None:
    """The two go together from here on, so only a witness that both hold is still one."""
    twin.count = combine(rules.overlapping, twin.count, row.count)
    twin.prefix_utility = combine(rules.overlapping, twin.prefix_utility, row.prefix_utility)
    into, added = own.utilities[twin.start - width :], own.utilities[row.start - width :]
    for line in range(width + row.extensions):
        into[line] = combine(rules.overlapping, into[line], added[line])
    if twin.length == twin.extensions:
        return
    for line in range(row.start + row.extensions, row.start + row.length):
        scratch.counters[own.items[line]].mark = mark
    length = twin.extensions
    for line in range(twin.start + twin.extensions, twin.start + twin.length):
        item = own.items[line]
        own.items[twin.start + length] = item
        length += scratch.counters[item].mark == mark
    twin.length = length
