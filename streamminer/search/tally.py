"""Works out given itemsets exactly, from the EU-Lists. It is UP-Growth's phase II.

The itemsets are walked as a prefix tree: each keeps the lists of the prefix that it shares with
the one before it, and narrows them by its other items.
"""

from typing import NamedTuple

import numpy as np

from streamminer.index.primitives import Ids, Record, Records, record
from streamminer.index.rows import Table
from streamminer.jit import inlined, kernel
from streamminer.model.arrays import Flags, Int32s, Int64s, pick_rows
from streamminer.search.found import HEAD, Found
from streamminer.search.rules import ALL, CLOSED

TALLY = record(utility=np.int64, support=np.int64, proof=np.int64, joiner=np.int64)
"""The rows from the place `proof` on show that the itemset is of the kind. If it is `NOT_OF_KIND`
instead, `joiner` is an item that comes with it for free.
"""
NOT_OF_KIND = -1

_LEVEL = record(item=np.int64, stop=np.int64, utility=np.int64, support=np.int64)


class Tallied(NamedTuple):
    """Itemsets, with their items in any order, and their figures."""

    offsets: Int64s
    items: Ids
    tallies: Records
    units: Int64s

    def take(self, rows: Int64s) -> "Tallied":
        offsets, entries = pick_rows(self.offsets, rows)
        return Tallied(offsets, self.items[entries], self.tallies[rows], self.units[entries])

    def as_found(self, letter_of: Int32s, with_units: bool) -> Found:
        lengths = np.diff(self.offsets)
        heads = np.empty(len(lengths), HEAD)
        heads["utility"], heads["support"] = self.tallies["utility"], self.tallies["support"]
        heads["length"] = lengths
        letters = letter_of[self.items]
        order = np.argsort(np.repeat(np.arange(len(lengths)) << 32, lengths) | letters)
        return Found(heads, letters[order], self.units[order if with_units else order[:0]])


class _Walk(NamedTuple):
    levels: Records
    """Level `d` is the prefix of `d` items; the item of level 0 is the depth of the last walk."""
    rows: Ids
    utilities: Int64s
    """Beside `rows`, level after level: the prefix's utility there."""
    joiners: Ids
    banned: Flags


class Tallier:
    """Valid for as long as the table does not change. A row counts `count` times, even -1."""

    def __init__(
        self, table: Table, figures: Records, longest: int, banned: Flags | None = None
    ) -> None:
        self._table, self._figures = table, figures
        # A row is in no more of one itemset's levels than it has lines.
        room = len(table.lists)
        self._walk = _Walk(
            np.zeros(longest + 2, _LEVEL),
            np.empty(room, np.uint32),
            np.empty(room, np.int64),
            np.empty(longest, np.uint32),
            np.zeros(len(figures), np.bool_) if banned is None else banned,
        )

    def tally(self, offsets: Int64s, items: Ids, kind: int, units_from: int) -> Tallied:
        """Only those worth at least `units_from` get their units, and are checked for the kind."""
        tallied = Tallied(
            offsets, items, np.empty(len(offsets) - 1, TALLY), np.zeros(len(items), np.int64)
        )
        _tally(self._table, self._figures, self._walk, kind, units_from, tallied)
        return tallied

    def prove_closed(self, tallied: Tallied, chosen: Int64s) -> None:
        """Fill in only the proofs of the chosen itemsets, which mostly takes a few rows each."""
        _prove_closed(self._table, self._figures, self._walk, tallied, chosen)


@kernel
def _tally(
    table: Table, figures: Records, walk: _Walk, kind: int, units_from: int, tallied: Tallied
) -> None:
    levels = walk.levels
    for index in range(len(tallied.tallies)):
        start, result = tallied.offsets[index], tallied.tallies[index]
        items = tallied.items[start : tallied.offsets[index + 1]]
        result.utility, result.support, result.proof = 0, 0, NOT_OF_KIND
        if figures[items[0]].list_size == 0:
            continue
        depth = 0
        while depth < min(len(items), levels[0].item) and levels[depth + 1].item == items[depth]:
            depth += 1
        for place in range(depth, len(items)):
            _narrow(table, figures, walk, place, items[place])
            levels[0].item = place + 1
        level = levels[len(items)]
        holders = walk.rows[levels[len(items) - 1].stop : level.stop]
        result.utility, result.support = level.utility, level.support
        if len(holders) and level.utility >= units_from:
            result.proof = 0 if kind == ALL else _prove(table, holders, items, kind, walk)
            for holder in holders:
                row = table.rows[holder]
                for place in range(len(items)):
                    line = _line_of(table, row, items[place])
                    tallied.units[start + place] += table.utilities[line] * row.count


@kernel
def _prove_closed(
    table: Table, figures: Records, walk: _Walk, tallied: Tallied, chosen: Int64s
) -> None:
    for index in chosen:
        items = tallied.items[tallied.offsets[index] : tallied.offsets[index + 1]]
        first = figures[items[0]]
        rows = table.lists[first.list_start : first.list_start + first.list_size]
        result = tallied.tallies[index]
        result.proof = _prove(table, rows, items, CLOSED, walk)
        result.joiner = walk.joiners[0]


@inlined
def _narrow(table: Table, figures: Records, walk: _Walk, depth: int, item: int) -> None:
    """Make the next level from the rows of this one that hold the item."""
    top, total, support = walk.levels[depth].stop, 0, 0
    first = walk.levels[depth - 1].stop if depth else figures[item].list_start
    listed = walk.rows if depth else table.lists
    for source in range(first, top if depth else first + figures[item].list_size):
        row = table.rows[listed[source]]
        line = _line_of(table, row, item)
        if line >= 0 and row.count:
            utility = table.utilities[line] * row.count + (walk.utilities[source] if depth else 0)
            walk.rows[top], walk.utilities[top] = listed[source], utility
            top += 1
            total += utility
            support += row.count
    level = walk.levels[depth + 1]
    level.item, level.stop, level.utility, level.support = item, top, total, support


@inlined
def _line_of(table: Table, row: Record, item: int) -> int:
    """-1 if the row does not hold the item."""
    line, size = row.start, row.length
    while size > 1:
        half = size >> 1
        line += half * (table.items[line + half] <= item)
        size -= half
    return int(line) if table.items[line] == item else -1


@inlined
def _prove(table: Table, rows: Ids, items: Ids, kind: int, walk: _Walk) -> int:
    """Whittle down the items that could join for free, from the newest row that holds all back."""
    joiners, count = walk.joiners, -1
    for index in range(len(rows) - 1, -1, -1):
        row, held = table.rows[rows[index]], 0
        while row.count and held < len(items) and _line_of(table, row, items[held]) >= 0:
            held += 1
        if held < len(items):
            continue
        if count < 0:
            count = 0
            for item in table.items[row.start : row.start + row.length]:
                outside = not walk.banned[item]
                for member in items:
                    outside &= member != item
                joiners[count] = item
                count += outside
        left = 0
        for joiner in joiners[:count]:
            line = _line_of(table, row, joiner)
            joiners[left] = joiner
            left += line >= 0 and (kind == CLOSED or table.utilities[line] >= 0)
        count = left
        if count == 0:
            return int(rows[index])
    return NOT_OF_KIND
