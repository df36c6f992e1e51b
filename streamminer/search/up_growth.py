"""UP-Growth: phase I grows candidates from the live UP-Tree, and phase II tallies them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from streamminer.index.primitives import (
    LOW_HALF,
    SORT_SLACK,
    Ids,
    Record,
    Records,
    record,
    sort_distinct,
)
from streamminer.index.rows import Table
from streamminer.index.up_tree import NODE, child_of
from streamminer.jit import inlined, kernel
from streamminer.model.arrays import Int64s
from streamminer.search.bond import bonds_of
from streamminer.search.found import Found
from streamminer.search.rules import Bar, Rules, clears
from streamminer.search.stack import Stack
from streamminer.search.tally import NOT_OF_KIND, Tallier

HEADER = record(estimate=np.int64, support=np.int64, item=np.uint32, last_node=np.uint32)

_COUNTER = record(path_utility=np.int64, support=np.int64, header=np.int64)
"""`header` is 1 + the item's place in the local header table, or 0 if it is unpromising."""
_BATCH = 4096


class Tree(NamedTuple):
    nodes: Records
    headers: Records


class _Items(NamedTuple):
    figures: Records
    rules: Records
    required: int


class _Scratch(NamedTuple):
    counters: Records
    met: Ids
    forks: Ids
    unsorted: Int64s
    ordered: Int64s


class _Candidates(NamedTuple):
    offsets: Int64s
    items: Ids


def header_table(figures: Records, promising: Int64s) -> Records:
    """DGU: only these items are mined, wherever the ranking has put them."""
    headers = np.empty(len(promising), HEADER)
    headers["item"], headers["estimate"] = promising, figures["path_utility"][promising]
    headers["support"] = figures["support"][promising]
    headers["last_node"] = figures["last_node"][promising]
    return headers


@dataclass(frozen=True)
class UpGrowthPlan:
    tree: Tree
    table: Table
    figures: Records
    item_rules: Records
    rules: Rules
    longest: int

    @property
    def ceiling(self) -> int:
        return int(self.tree.headers["estimate"].max(initial=0))

    def start(self) -> Stack:
        return Stack.start(len(self.tree.headers), self.longest, [(NODE, "top"), (HEADER, "end")])

    def worker(self) -> "_Worker":
        return _Worker(self)


class _Worker:
    def __init__(self, plan: UpGrowthPlan) -> None:
        self._plan = plan
        items, paths = len(plan.figures), int(plan.figures["support"].max(initial=0))
        self._items = _Items(plan.figures, plan.item_rules, int(plan.item_rules["required"].sum()))
        self._scratch = _Scratch(
            np.zeros(items, _COUNTER),
            np.empty(items, np.uint32),
            np.empty(4 * paths + 4, np.uint32),
            np.empty(items + SORT_SLACK, np.int64),
            np.empty(items, np.int64),
        )
        room = 16 * _BATCH + plan.longest
        self._candidates = _Candidates(np.zeros(_BATCH + 1, np.int64), np.empty(room, np.uint32))
        banned = plan.item_rules["banned"].copy()
        self._tallier = Tallier(plan.table, plan.figures, plan.longest, banned)

    def step(self, stack: Stack, bar: Bar, work: int) -> tuple[Found, int]:
        plan, (offsets, items) = self._plan, self._candidates
        state = (stack.frames, stack.path, Tree(*stack.arena), stack.room, stack.depth)
        stack.depth, needed, count = _grow(
            plan.tree, self._items, plan.rules, bar, state, self._scratch, self._candidates, work
        )
        if needed:
            stack.make_room(needed)
        return self._check(offsets[: count + 1], items[: offsets[count]], bar), count

    def _check(self, offsets: Int64s, items: Ids, bar: Bar) -> Found:
        plan, rules = self._plan, self._plan.rules
        tallied = self._tallier.tally(offsets, items, rules.kind, bar.utility)
        high = tallied.take(np.flatnonzero(tallied.tallies["proof"] != NOT_OF_KIND))
        if rules.min_bond:
            supports = high.tallies["support"]
            bonds = bonds_of(plan.table, plan.figures, high.offsets, high.items, supports)
            high = high.take(np.flatnonzero(bonds >= rules.min_bond))
        return high.as_found(plan.item_rules["letter"], rules.with_units)


@kernel
def _grow(
    live: Tree,
    items: _Items,
    rules: Rules,
    bar: Bar,
    state: tuple[Records, Ids, Tree, int, int],
    scratch: _Scratch,
    candidates: _Candidates,
    work: int,
) -> tuple[int, int, int]:
    """Returns the depth reached, the size that the arena needs if it is short, and the count.

    A frame's `rows_top` is the root of its tree, and its prefix has `depth` items.
    """
    frames, path, local, room, depth = state
    count = 0
    while depth >= 0 and work > 0 and count < _BATCH:
        parent, frame, written = frames[depth], frames[depth + 1], candidates.offsets[count]
        if parent.next >= parent.end:
            depth -= 1
            continue
        if written + depth + 1 > len(candidates.items):
            break
        tree = local if depth else live
        header = tree.headers[parent.next]
        if not clears(bar, header.estimate, depth + 1) or header.support < rules.min_support:
            parent.next += parent.stride
            continue
        met, paths, steps = _scan_pattern_base(tree.nodes, parent.rows_top, header, scratch)
        if parent.top + steps + 1 > room:
            _forget(scratch, met)
            return depth, parent.top + steps + 1, count
        parent.next += parent.stride
        work -= 4 * (steps + header.support * (depth + 1))
        path[depth], missing = header.item, items.required
        for item in path[: depth + 1]:
            missing -= items.rules[item].required
        if depth + 1 >= rules.min_length and missing == 0:
            for place in range(depth + 1):
                candidates.items[written + place] = path[place]
            count += 1
            candidates.offsets[count] = written + depth + 1

        frame.rows_top = frame.first = frame.next = parent.top
        frame.stride = 1
        missing -= _list_promising(items, bar, met, header.estimate, scratch, local.headers, frame)
        if frame.end > frame.first and missing == 0 and depth + 1 < rules.max_length:
            _build(tree.nodes, parent.rows_top, header, paths, items.figures, scratch, local, frame)
            depth += 1
        _forget(scratch, met)
    return depth, 0, count


@inlined
def _scan_pattern_base(
    nodes: Records, root: int, header: Record, scratch: _Scratch
) -> tuple[int, int, int]:
    """Sum each item's path utility. Returns how many items, paths and nodes there are."""
    met = paths = steps = 0
    at = header.last_node
    while at:
        node = nodes[at]
        above = node.parent
        while node.count and above != root:
            counter = scratch.counters[nodes[above].item]
            if counter.support == 0:
                scratch.met[met] = nodes[above].item
                met += 1
            counter.path_utility += node.utility
            counter.support += node.count
            above = nodes[above].parent
            steps += 1
        paths += node.count > 0
        at = node.link
    return met, paths, steps


@inlined
def _list_promising(
    items: _Items,
    bar: Bar,
    met: int,
    estimate: int,
    scratch: _Scratch,
    headers: Records,
    frame: Record,
) -> int:
    """Start the local header table, by descending path utility. Counts the required items in it."""
    promising = required = 0
    for item in scratch.met[:met]:
        path_utility = scratch.counters[item].path_utility
        if path_utility >= bar.utility and not items.rules[item].banned:
            shortfall = int((1 - path_utility / estimate) * 2**30)
            scratch.unsorted[promising] = shortfall << 32 | (LOW_HALF - item)
            promising += 1
            required += items.rules[item].required
    sort_distinct(scratch.unsorted, scratch.ordered, promising)
    for place in range(promising):
        header = headers[frame.first + place]
        header.item = LOW_HALF - (scratch.ordered[place] & LOW_HALF)
        header.estimate = header.last_node = 0
        header.support = scratch.counters[header.item].support
        scratch.counters[header.item].header = place + 1
    frame.end = frame.first + promising
    return required


@inlined
def _build(
    nodes: Records,
    root: int,
    header: Record,
    paths: int,
    figures: Records,
    scratch: _Scratch,
    local: Tree,
    frame: Record,
) -> None:
    """Insert the reorganized paths into a conditional tree."""
    slots = 4
    while slots < 2 * paths:
        slots *= 2
    forks, size = scratch.forks[:slots], frame.rows_top + 1
    for slot in range(slots):
        forks[slot] = 0
    at = header.last_node
    while at:
        source = nodes[at]
        utility, length, above = source.utility, 0, source.parent
        while source.count and above != root:
            item = nodes[above].item
            # DLU takes an unpromising item's least utility off for good. DLN takes off that of
            # the others, and each gets it back as the path comes down to it.
            utility -= figures[item].least_utility * source.count
            if scratch.counters[item].header:
                scratch.unsorted[length] = scratch.counters[item].header - 1
                length += 1
            above = nodes[above].parent
        sort_distinct(scratch.unsorted, scratch.ordered, length)
        reached = frame.rows_top
        for place in scratch.ordered[:length]:
            entry = local.headers[frame.first + place]
            reached = child_of(local.nodes, forks, size, reached, entry.item)
            node = local.nodes[reached]
            if reached == size:
                node.link, entry.last_node = entry.last_node, reached
                size += 1
            utility += figures[entry.item].least_utility * source.count
            node.count += source.count
            node.utility += utility
            entry.estimate += utility
        at = source.link
    frame.top = size


@inlined
def _forget(scratch: _Scratch, met: int) -> None:
    for item in scratch.met[:met]:
        counter = scratch.counters[item]
        counter.path_utility = counter.support = counter.header = 0
