"""The watched itemsets, with figures that are kept exact as rows come and go."""

import numpy as np

from streamminer.index.index import Index
from streamminer.index.primitives import Ids, Records
from streamminer.index.rows import Table
from streamminer.index.up_tree import UpTree, child_of, empty_tree
from streamminer.jit import kernel
from streamminer.model.arrays import Flags, Int64s, offsets_of, pick_rows
from streamminer.model.money import MAX_UNITS
from streamminer.search.found import Found
from streamminer.search.rules import ALL
from streamminer.search.tally import NOT_OF_KIND, TALLY, Tallied, Tallier

_UNPROVED = -2
_EVERY_UTILITY = -(2**63)


class Watchlist:
    """Each itemset's items are ids, the last-ranked first, as that one's list is the shortest."""

    def __init__(self) -> None:
        nothing = np.zeros(0, np.int64)
        self.itemsets = Tallied(
            offsets_of(nothing), np.zeros(0, np.uint32), np.zeros(0, TALLY), nothing
        )
        self._known, self._nodes = empty_tree(0, 0), 1

    def __len__(self) -> int:
        return len(self.itemsets.tallies)

    def update(self, index: Index, changes: Table, figures: Records, newest_removed: int) -> None:
        offsets, items, tallies, units = self.itemsets
        tallier = Tallier(changes, figures, index.longest_row)
        change = tallier.tally(offsets, items, ALL, _EVERY_UTILITY)
        tallies["utility"] += change.tallies["utility"]
        tallies["support"] += change.tallies["support"]
        units += change.units
        # Only a row that holds an itemset can make it closed, or take away the proof that it is.
        touched = change.tallies["proof"] != NOT_OF_KIND
        doubted = touched & (tallies["proof"] <= newest_removed)
        # One that was not closed is still not, if the same rows hold its joiner too.
        open_rows = np.flatnonzero(touched & (tallies["proof"] == NOT_OF_KIND))
        if len(open_rows):
            part, entries = pick_rows(offsets, open_rows)
            joined = np.insert(items[entries], part[1:], tallies["joiner"][open_rows])
            both = tallier.tally(part + np.arange(len(part)), joined, ALL, MAX_UNITS).tallies
            doubted[open_rows] = both["support"] != change.tallies["support"][open_rows]
        tallies["proof"][doubted] = _UNPROVED

    def extend(self, index: Index, found: Found, exact: bool) -> None:
        """Watch these too. Unless their figures are `exact`, they are worked out."""
        heads = found.heads[::-1]
        tallies = np.empty(len(heads), TALLY)
        tallies["utility"], tallies["support"] = heads["utility"], heads["support"]
        offsets, items = offsets_of(heads["length"]), found.letters[::-1].astype(np.uint32)
        units = found.units[::-1] if exact else np.zeros(len(items), np.int64)
        new = Tallied(offsets, items, tallies, units).take(self._enrol(offsets, items))
        if not len(new.tallies):
            return
        if not exact:
            tallier = Tallier(index.table, index.figures, index.longest_row)
            new = tallier.tally(new.offsets, new.items, ALL, _EVERY_UTILITY)
        new.tallies["proof"] = _UNPROVED
        old = self.itemsets
        self.itemsets = Tallied(
            np.concatenate([old.offsets, new.offsets[1:] + len(old.items)]),
            np.concatenate([old.items, new.items]),
            np.concatenate([old.tallies, new.tallies], dtype=TALLY),
            np.concatenate([old.units, new.units]),
        )

    def closed_among(self, index: Index, rows: Int64s) -> Int64s:
        proofs = self.itemsets.tallies["proof"]
        unproved = rows[proofs[rows] == _UNPROVED]
        if len(unproved):
            tallier = Tallier(index.table, index.figures, index.longest_row)
            tallier.prove_closed(self.itemsets, unproved)
        return rows.compress(proofs[rows] != NOT_OF_KIND)

    def _enrol(self, offsets: Int64s, items: Ids) -> Int64s:
        """Which of these are new. A prefix tree, like the UP-Tree, holds the known ones."""
        itemsets, lines = len(self) + len(offsets), len(self.itemsets.items) + len(items)
        if itemsets > len(self._known.leaves) or lines >= len(self._known.nodes):
            self._known, self._nodes = empty_tree(2 * itemsets, 2 * lines), 1
            self._insert(self.itemsets.offsets, self.itemsets.items)
        return np.flatnonzero(self._insert(offsets, items))

    def _insert(self, offsets: Int64s, items: Ids) -> Flags:
        is_new = np.empty(len(offsets) - 1, np.bool_)
        self._nodes = _insert(self._known, self._nodes, offsets, items, is_new)
        return is_new


@kernel
def _insert(known: UpTree, size: int, offsets: Int64s, items: Ids, is_new: Flags) -> int:
    for index in range(len(is_new)):
        at = 0
        for item in items[offsets[index] : offsets[index + 1]]:
            at = child_of(known.nodes, known.forks, size, at, item)
            size += at == size
        is_new[index] = known.nodes[at].count == 0
        known.nodes[at].count = 1
    return size
