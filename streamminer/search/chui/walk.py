"""The search loop, and the plan that starts it on the live EU-Lists."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from streamminer.index.primitives import Ids, Records
from streamminer.index.rows import ROW, Table
from streamminer.jit import inlined, kernel
from streamminer.search.bond import Cover, is_bonded, make_cover
from streamminer.search.chui.branches import branch_out
from streamminer.search.chui.cube import cube_pays, fill_cube, report
from streamminer.search.chui.project import project
from streamminer.search.chui.state import (
    BRANCH,
    CUBE_BITS,
    CUBE_PREFIX,
    ENTRY,
    NO_PIVOT,
    SUPPORT_LANE,
    UTILITY_LANE,
    Arena,
    Scratch,
    make_scratch,
)
from streamminer.search.chui.survey import assign_roles, forget, survey
from streamminer.search.found import Found, Output, drain, has_room, make_output
from streamminer.search.rules import Bar, Rules, clears
from streamminer.search.stack import Stack

_CUBE_LETTERS = (CUBE_PREFIX + CUBE_BITS) << CUBE_BITS
_VISIT_WORK = 30


class Root(NamedTuple):
    """Where a search starts."""

    table: Table
    branches: Records
    item_rules: Records
    seed_rows: Ids
    """The EU-List of a branch without a pivot."""
    longest: int


@dataclass(frozen=True)
class ChuiPlan:
    root: Root
    rules: Rules
    figures: Records
    transactions: int

    @property
    def ceiling(self) -> int:
        return int(self.root.branches["bound"].max(initial=0))

    def start(self) -> Stack:
        lines = [(dtype, "top") for dtype in (np.uint32, np.int64, np.uint32, ENTRY)]
        columns = [(ROW, "rows_top"), *lines, (BRANCH, "end")]
        return Stack.start(len(self.root.branches), self.root.longest, columns)

    def worker(self) -> "_Worker":
        return _Worker(self)


class _Worker:
    def __init__(self, plan: ChuiPlan) -> None:
        root, rules = plan.root, plan.rules
        self._plan = plan
        rows = int(root.branches["size"].max(initial=0))
        self._scratch = make_scratch(len(root.item_rules), root.longest, rows)
        covered = len(root.table.rows) if rules.min_bond else 0
        self._cover = make_cover(plan.figures, covered, plan.transactions)
        letters = 4 * _CUBE_LETTERS + 8 * root.longest
        self._output = make_output(16 << CUBE_BITS, letters, rules.with_units)

    def step(self, stack: Stack, bar: Bar, work: int) -> tuple[Found, int]:
        *columns, entries, branches = stack.arena
        arena = Arena(Table(*columns), entries, branches)
        state = stack.frames, stack.path, arena, stack.room, stack.depth
        root, rules = self._plan.root, self._plan.rules
        stack.depth, needed = _walk(
            root, rules, bar, state, self._scratch, self._cover, self._output, work
        )
        if needed:
            stack.make_room(needed)
        return drain(self._output), 0


@kernel
def _walk(
    root: Root,
    rules: Rules,
    bar: Bar,
    state: tuple[Records, Ids, Arena, int, int],
    scratch: Scratch,
    cover: Cover,
    output: Output,
    work: int,
) -> tuple[int, int]:
    """Visit branches until the work is spent, the output is full or the arena is too small.

    Returns the depth reached, and the size that the arena needs if it is too small.
    """
    frames, path, arena, room, depth = state
    node, own = scratch.node[0], arena.table
    most_letters = _CUBE_LETTERS + root.longest + 1
    while depth >= 0 and work > 0 and has_room(output, 1 << CUBE_BITS, most_letters):
        parent, frame = frames[depth], frames[depth + 1]
        if parent.next >= parent.end:
            depth -= 1
            continue
        branch = arena.branches[parent.next] if depth else root.branches[parent.next]
        if not clears(bar, branch.bound, parent.prefix_length + 1):
            parent.next += parent.stride
            continue
        table = own if depth else root.table
        entries = arena.entries[branch.first :] if depth else scratch.live_entries
        node.pivot, node.length, node.is_live = branch.item, parent.prefix_length, depth == 0
        listed = root.seed_rows
        if branch.item != NO_PIVOT:
            listed = table.lists[branch.first : branch.first + branch.size]
            path[node.length] = branch.item
            node.length += 1

        survey(table, listed, entries, rules, scratch)
        needed = parent.top + node.lines + len(listed) * node.length * rules.with_units + 2
        if needed > room:
            forget(scratch)
            return depth, needed
        parent.next += parent.stride
        work -= node.lines + _VISIT_WORK
        if _is_promising(root, rules, bar, path, scratch, cover):
            frame.prefix_length, frame.first = node.length, parent.end if depth else 0
            frame.rows_top, frame.top = parent.rows_top, parent.top
            project(table, listed, entries, rules, scratch, own, frame)
            rows = frame.rows_top - parent.rows_top
            goes_on = rows > 0 and node.length < rules.max_length
            by_cube = goes_on and cube_pays(rules, rows, scratch)
            scratch.sums[SUPPORT_LANE], scratch.sums[UTILITY_LANE] = node.support, node.utility
            bits = node.extensions if by_cube else 0
            stride = fill_cube(own, parent.rows_top, rows, rules, scratch) if by_cube else 0
            report(bits, stride, path, root.item_rules, rules, bar, scratch, output)
            work -= stride << bits
            if goes_on and not by_cube:
                branch_out(arena, parent, frame, rules, bar, scratch)
                depth += 1
        forget(scratch)
    return depth, 0


@inlined
def _is_promising(
    root: Root, rules: Rules, bar: Bar, path: Ids, scratch: Scratch, cover: Cover
) -> bool:
    """Whether a surveyed node, or one below it, could be reported. Gives its items their roles."""
    node = scratch.node[0]
    if node.bound < bar.utility or node.support < rules.min_support:
        return False
    if not assign_roles(root.item_rules, rules, bar.utility, path, scratch):
        return False
    if not rules.min_length - node.extensions <= node.length <= rules.max_length:
        return False
    if node.extensions + node.absorbed == 0 and node.utility < bar.utility:
        return False
    if rules.min_bond and node.length > 1:
        return is_bonded(root.table, cover, path[: node.length], node.support, rules.min_bond)
    return True
