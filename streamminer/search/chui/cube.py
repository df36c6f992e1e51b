"""Once few extensions remain, work out all of their subsets at once instead of searching.

Subset `s` has the lanes `sums[s * stride:]`. Each row starts in the subset of its own extensions,
and is then added to every smaller one, a bit at a time. Subset 0 is the node itself, whose
lanes are already known.
"""

from streamminer.index.intrinsics import combine_four, count_bits
from streamminer.index.primitives import LOW_HALF, Ids, Records, sort_distinct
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
from streamminer.search.rules import ALL, CLOSED, Bar, Rules, is_reportable

_SUBSETS_PER_ROW = 32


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
    for lane in range(stride, stride << bits):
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
        half, own_lane = 1 << bit, FIRST_ITEM_LANE + width + bit
        for pair in range(1 << (bits - 1)):
            without = pair + (pair & -half)
            within = (without + half) * stride
            for lane in range(0, stride if without else 0, 4):
                combine_four(sums, without * stride + lane, within + lane, rules.overlapping)
            sums[within + UTILITY_LANE] += sums[within + own_lane]
            witnesses[without] &= witnesses[without + half]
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
    prefix, spelled = scratch.node[0].length, False
    for subset in range(1 << bits):
        lanes = scratch.sums[subset * stride :]
        utility, length = lanes[UTILITY_LANE], prefix + count_bits(subset)
        if not is_reportable(rules, bar, utility, lanes[SUPPORT_LANE], length):
            continue
        if rules.kind != ALL and subset and _can_grow(subset, bits, stride, rules, scratch):
            continue
        if not spelled:
            _spell(bits, path, item_rules, scratch)
            spelled = True
        letters, units = (
            output.found.letters[output.used[1] :],
            output.found.units[output.used[1] :],
        )
        written = 0
        for index in range(prefix + bits):
            letters[written] = scratch.ordered[index] >> 32
            if rules.with_units:
                units[written] = lanes[FIRST_ITEM_LANE + (scratch.ordered[index] & LOW_HALF)]
            written += scratch.unsorted[index] & ~subset == 0
        close_itemset(output, utility, lanes[SUPPORT_LANE], length)


@inlined
def _can_grow(subset: int, bits: int, stride: int, rules: Rules, scratch: Scratch) -> bool:
    """Whether a witness or another extension comes with it for free."""
    if scratch.witnesses[subset]:
        return True
    sums = scratch.sums
    for bit in range(bits):
        larger = (subset | 1 << bit) * stride
        if subset >> bit & 1 or sums[larger + SUPPORT_LANE] < sums[subset * stride + SUPPORT_LANE]:
            continue
        gain = sums[larger + UTILITY_LANE] - sums[subset * stride + UTILITY_LANE]
        if rules.kind == CLOSED or gain >= 0:
            return True
    return False


@inlined
def _spell(bits: int, path: Ids, item_rules: Records, scratch: Scratch) -> None:
    """Put the prefix and the extensions in order of name, each with its place among them.

    Beside each, `unsorted` then has the bit that a subset needs to hold it, if any.
    """
    prefix = scratch.node[0].length
    for place in range(prefix + bits):
        item = path[place] if place < prefix else scratch.extensions[place - prefix]
        scratch.unsorted[place] = item_rules[item].letter << 32 | place
    sort_distinct(scratch.unsorted, scratch.ordered, prefix + bits)
    for index in range(prefix + bits):
        bit = (scratch.ordered[index] & LOW_HALF) - prefix
        scratch.unsorted[index] = (bit >= 0) << (bit & 63)
