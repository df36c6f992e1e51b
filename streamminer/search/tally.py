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

TALLY = record(utility=np.int64, support=np.int64, proof=np.int64)
"""`proof`: the rows from this place on show that the itemset is of the kind; else `NOT_OF_KIND`."""
NOT_OF_KIND = -1

_ENTRY = record(row=np.int64, utility=np.int64)
_LEVEL = record(item=np.int64, stop=np.int64, utility=np.int64)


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
    entries: Records
    joiners: Ids
    banned: Flags


class Tallier:
    """Valid for as long as the table does not change."""

    def __init__(self, table: Table, figures: Records, banned: Flags, longest: int) -> None:
        self._table, self._figures = table, figures
        # A row is in no more of one itemset's levels than it has lines.
        entries = np.empty(int(figures["list_size"].sum()) + 1, _ENTRY)
        joiners = np.empty(longest, np.uint32)
        self._walk = _Walk(np.zeros(longest + 2, _LEVEL), entries, joiners, banned)

    def tally(self, offsets: Int64s, items: Ids, kind: int, units_from: int) -> Tallied:
        """Only those worth at least `units_from` get their units, and are checked for the kind."""
        tallied = Tallied(
            offsets, items, np.empty(len(offsets) - 1, TALLY), np.zeros(len(items), np.int64)
        )
        _tally(self._table, self._figures, self._walk, kind, units_from, tallied)
        return tallied


@kernel
def _tally(
    table: Table, figures: Records, walk: _Walk, kind: int, units_from: int, tallied: Tallied
) -> None:
    levels = walk.levels
    for index in range(len(tallied.tallies)):
        start, result = tallied.offsets[index], tallied.tallies[index]
        items = tallied.items[start : tallied.offsets[index + 1]]
        depth = 0
        while depth < min(len(items), levels[0].item) and levels[depth + 1].item == items[depth]:
            depth += 1
        for level in range(depth, len(items)):
            _narrow(table, figures, walk, level, items[level])
            levels[0].item = level + 1
        holders = walk.entries[levels[len(items) - 1].stop : levels[len(items)].stop]
        result.utility, result.support = levels[len(items)].utility, len(holders)
        result.proof = NOT_OF_KIND
        if len(holders) and result.utility >= units_from:
            result.proof = 0 if kind == ALL else _prove(table, holders, items, kind, walk)
            for entry in holders:
                row = table.rows[entry.row]
                for place in range(len(items)):
                    line = _line_of(table, row, items[place])
                    tallied.units[start + place] += table.utilities[line]


@inlined
def _narrow(table: Table, figures: Records, walk: _Walk, depth: int, item: int) -> None:
    """Make the next level from the rows of this one that hold the item."""
    top, total = walk.levels[depth].stop, 0
    first = walk.levels[depth - 1].stop if depth else figures[item].list_start
    for source in range(first, top if depth else first + figures[item].list_size):
        row = walk.entries[source].row if depth else np.int64(table.lists[source])
        line = _line_of(table, table.rows[row], item)
        if line >= 0 and table.rows[row].count:
            utility = table.utilities[line] + (walk.entries[source].utility if depth else 0)
            walk.entries[top].row, walk.entries[top].utility = row, utility
            top += 1
            total += utility
    level = walk.levels[depth + 1]
    level.item, level.stop, level.utility = item, top, total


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
def _prove(table: Table, holders: Records, items: Ids, kind: int, walk: _Walk) -> int:
    """Whittle down the items that could join for free, from the newest row back."""
    newest = table.rows[holders[-1].row]
    joiners, count = walk.joiners, 0
    for item in table.items[newest.start : newest.start + newest.length]:
        joiners[count] = item
        count += not walk.banned[item]
    for index in range(len(holders) - 1, -1, -1):
        row, left = table.rows[holders[index].row], 0
        for joiner in joiners[:count]:
            line = _line_of(table, row, joiner)
            stays = line >= 0 and (kind == CLOSED or table.utilities[line] >= 0)
            if line >= 0 and not stays:
                for item in items:
                    stays |= item == joiner
            joiners[left] = joiner
            left += stays
        count = left
        if count == len(items):
            return int(holders[index].row)
    return NOT_OF_KIND
