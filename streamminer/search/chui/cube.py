"""Once few extensions remain, work out all of their subsets at once instead of searching.

Subset `s` has the lanes `sums[s * stride:]`. Each row starts in the subset of its own extensions,
and is then added to every smaller one, a bit at a time.
"""

from streamminer.index.primitives import Ids, Records, sort_distinct
from streamminer.index.rows import Table
from streamminer.jit import inlined
from streamminer.search.chui.state import (
    CUBE_BITS,
    CUBE_PREFIX,
    FIRST_ITEM_LANE,
    SUPPORT_LANE,
    UTILITY_LANE,
    Scratch,
)
from streamminer.search.found import Output, close_itemset
from streamminer.search.rules import ALL, CLOSED, Bar, Rules, combine, is_reportable

_SUBSETS_PER_ROW = 16
_ENTRY_MASK = 2**32 - 1


@inlined
def cube_pays(rules: Rules, rows: int, scratch: Scratch) -> bool:
    node = scratch.node[0]
    return bool(
        node.extensions <= CUBE_BITS
        and 1 << node.extensions <= _SUBSETS_PER_ROW * rows
        and node.length <= CUBE_PREFIX
        and node.witnesses < 64
        and not rules.min_bond
    )


@inlined
def fill_cube(own: Table, first_row: int, rows: int, rules: Rules, scratch: Scratch) -> int:
    """Returns the stride."""
    node, sums, witnesses = scratch.node[0], scratch.sums, scratch.witnesses
    bits, width = node.extensions, node.length if rules.with_units else 0
    stride = (FIRST_ITEM_LANE + width + bits + 3) & ~3
    for lane in range(stride << bits):
        sums[lane] = 0
    for subset in range(1 << bits):
        witnesses[subset] = -1 if node.witnesses else 0
    for index in range(rows):
        row, lanes = own.rows[first_row + index], sums[scratch.keys[index] * stride :]
        lanes[SUPPORT_LANE], lanes[UTILITY_LANE] = row.count, row.prefix_utility
        for unit in range(width):
            lanes[FIRST_ITEM_LANE + unit] = own.utilities[row.start - width + unit]
        for line in range(row.start, row.start + row.extensions):
            place = scratch.counters[own.items[line]].place
            lanes[FIRST_ITEM_LANE + width + place] = own.utilities[line]
        held = 0
        for line in range(row.start + row.extensions, row.start + row.length):
            held |= 1 << scratch.counters[own.items[line]].place
        witnesses[scratch.keys[index]] = held

    for bit in range(bits):
        half = 1 << bit
        for low in range(0, 1 << bits, 2 * half):
            without, within = sums[low * stride :], sums[(low + half) * stride :]
            for lane in range(half * stride):
                without[lane] = combine(rules.overlapping, without[lane], within[lane])
            for subset in range(half if node.witnesses else 0):
                witnesses[low + subset] &= witnesses[low + half + subset]
    return int(stride)


@inlined
def report(
    bits: int,
    stride: int,
    path: Ids,
    item_rules: Records,
    rules: Rules,
    bar: Bar,
    scratch: Scratch,
    output: Output,
) -> None:
    """Write out the prefix with each subset of the cube; with 0 bits, the prefix alone."""
    prefix = scratch.node[0].length
    first_extension = FIRST_ITEM_LANE + (prefix if rules.with_units else 0)
    spelled = False
    for subset in range(min(bits, 1), 1 << bits):
        lanes = scratch.sums[subset * stride :]
        utility, length = lanes[UTILITY_LANE], prefix
        for bit in range(bits):
            utility += lanes[first_extension + bit] * (subset >> bit & 1)
            length += subset >> bit & 1
        if not is_reportable(rules, bar, utility, lanes[SUPPORT_LANE], length):
            continue
        checked = rules.kind == ALL or bits == 0
        if not checked and _can_grow(subset, bits, stride, first_extension, rules, scratch):
            continue
        if not spelled:
            _spell(bits, path, item_rules, scratch)
            spelled = True
        letters, units = (
            output.found.letters[output.used[1] :],
            output.found.units[output.used[1] :],
        )
        written, members = 0, subset << 1 | 1
        for entry in scratch.ordered[: prefix + bits]:
            place = entry & _ENTRY_MASK
            letters[written] = entry >> 32
            if rules.with_units:
                units[written] = lanes[FIRST_ITEM_LANE + place]
            written += members >> max(place - prefix + 1, 0) & 1
        close_itemset(output, utility, lanes[SUPPORT_LANE], length)


@inlined
def _can_grow(
    subset: int, bits: int, stride: int, first_extension: int, rules: Rules, scratch: Scratch
) -> bool:
    """Whether a witness or another extension comes with it for free."""
    if scratch.witnesses[subset]:
        return True
    sums = scratch.sums
    for bit in range(bits):
        larger = (subset | 1 << bit) * stride
        if subset >> bit & 1 or sums[larger + SUPPORT_LANE] < sums[subset * stride + SUPPORT_LANE]:
            continue
        if rules.kind == CLOSED or sums[larger + first_extension + bit] >= 0:
            return True
    return False


@inlined
def _spell(bits: int, path: Ids, item_rules: Records, scratch: Scratch) -> None:
    """Put the prefix and the extensions in order of name, each with its place among them."""
    prefix = scratch.node[0].length
    for place in range(prefix + bits):
        item = path[place] if place < prefix else scratch.extensions[place - prefix]
        scratch.unsorted[place] = item_rules[item].letter << 32 | place
    sort_distinct(scratch.unsorted, scratch.ordered, prefix + bits)
