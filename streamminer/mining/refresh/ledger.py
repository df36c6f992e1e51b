"""For each item, a bound on the unwatched itemsets that have it as their last-ranked item."""

from typing import NamedTuple

import numpy as np

from streamminer.index.index import Index
from streamminer.index.primitives import Records, record
from streamminer.index.rows import ITEM, Table
from streamminer.jit import kernel
from streamminer.model.arrays import Int64s
from streamminer.model.money import MAX_UNITS
from streamminer.search.planning import first_branches

_ACCOUNT = record(
    # How much of the item's EU-List there was when all of it was last searched.
    searched=np.int64,
    # No unwatched itemset is worth more than this in that part of the list, or than `bound` in all.
    base=np.int64,
    bound=np.int64,
    # The most that one row of the newer part can add to an itemset.
    largest=np.int64,
)

# An itemset is watched once it is worth this share of the threshold, or has gained this share.
# What is left of the threshold is room for rows that have not been searched.
_WATCHED_WORTH, _WATCHED_GAIN = 0.7, 0.22
# The newer part is searched again and again, so past this share of a list the whole is cheaper.
_NEWER_PART = 0.125


class Due(NamedTuple):
    """A search that the bounds call for."""

    branches: Records
    threshold: int
    whole: bool
    """Whether it is over whole lists, so that the figures that it finds are the window's."""


class Ledger:
    def __init__(self) -> None:
        self._accounts = np.zeros(0, _ACCOUNT)

    def book(self, index: Index, added: Int64s, removed: Int64s) -> tuple[Table, Records]:
        """Raise the bounds by what these rows could add.

        Returns the rows as a table of their own, with a count of -1 for the removed ones.
        """
        if (missing := len(index.names) - len(self._accounts)) > 0:
            unknown = np.full(missing, np.array((0, MAX_UNITS, MAX_UNITS, 0), _ACCOUNT))
            self._accounts = np.concatenate([self._accounts, unknown], dtype=_ACCOUNT)
        rows = index.table.rows.take(np.concatenate([added, removed]))
        rows["count"][len(added) :] = -1
        changes = index.table._replace(rows=rows, lists=np.empty(rows["length"].sum(), np.uint32))
        figures = np.zeros(len(index.names), ITEM)
        _book(changes, figures, self._accounts)
        return changes, figures

    def settle(self, index: Index, threshold: int) -> list[Due]:
        """Lower every bound below the threshold, on the promise that these searches are made."""
        accounts, figures = self._accounts, index.figures
        items = np.flatnonzero(accounts["bound"] >= threshold)
        items = items[figures["path_utility"][items] >= threshold]
        worth, gain = (max(1, int(share * threshold)) for share in (_WATCHED_WORTH, _WATCHED_GAIN))
        due, branches = accounts.take(items), first_branches(figures, items)
        # Two like rows that are worth the gain would put most of their subsets on the watch list.
        newer = (due["largest"] < gain // 2) & (due["base"] + gain <= threshold)
        newer &= branches["size"] - due["searched"] <= _NEWER_PART * figures["support"][items]

        whole = ~newer
        due["searched"][whole], due["base"][whole] = branches["size"][whole], worth - 1
        due["largest"][whole] = 0
        due["bound"] = due["base"] + (gain - 1) * newer
        accounts[items] = due
        branches["first"] += due["searched"] * newer
        branches["size"] -= due["searched"] * newer
        searches = Due(branches[whole], worth, True), Due(branches[newer], gain, False)
        return [search for search in searches if len(search.branches)]


@kernel
def _book(changes: Table, figures: Records, accounts: Records) -> None:
    for row in changes.rows:
        path = losses = 0
        for line in range(row.start, row.start + row.length):
            losses += max(-changes.utilities[line], 0)
        for line in range(row.start, row.start + row.length):
            figures[changes.items[line]].list_room += 1
            account = accounts[changes.items[line]]
            path += max(changes.utilities[line], 0)
            if row.count > 0:
                account.bound = min(account.bound + path, MAX_UNITS)
                account.largest = max(account.largest, path)
            else:
                account.bound = min(account.bound + losses, MAX_UNITS)
                account.base = min(account.base + losses, MAX_UNITS)
    top = 0
    for index in range(len(changes.rows)):
        row = changes.rows[index]
        for line in range(row.start, row.start + row.length):
            item = figures[changes.items[line]]
            if item.list_size == 0:
                item.list_start = top
                top += item.list_room
            changes.lists[item.list_start + item.list_size] = index
            item.list_size += 1
