"""Keeps one query's answer up to date under one ranking of the items."""

import numpy as np

from streamminer.index.index import Index
from streamminer.mining.answering import Answer, rules_of
from streamminer.mining.refresh.ledger import Due, Ledger
from streamminer.mining.refresh.watchlist import Watchlist
from streamminer.model.arrays import Int64s
from streamminer.model.execution import Execution
from streamminer.model.query import DEFAULT_MAX_RESULTS, Query
from streamminer.search.chui.walk import ChuiPlan, Root
from streamminer.search.harvest import Goal
from streamminer.search.ordering import in_order
from streamminer.search.passes import ThreadedPass
from streamminer.search.rules import ALL, ITEM_RULE

_MOST_WATCHED = 300_000


class GaveUp(Exception):
    """The watch cannot give this answer, and is no longer valid."""


class Watch:
    """Every itemset is on the watch list, with exact figures, or under the ledger's bound."""

    def __init__(self, index: Index, query: Query) -> None:
        self._index, self._query = index, query
        self._rules = rules_of(query, with_units=True)
        self._watchlist, self._ledger = Watchlist(), Ledger()
        self._rows_seen = index.stored_rows
        self._removed = [np.zeros(0, np.int64)]

    def note_removed(self, places: Int64s) -> None:
        if len(places) and places[0] < self._rows_seen:
            self._removed.append(places[places < self._rows_seen])

    def answer(self, floor: int, guess: int, deadline: float, execution: Execution) -> Answer:
        """`guess` is about where a query for the top will find its last itemset."""
        self._catch_up()
        threshold = floor
        if self._query.count:
            if not len(self._watchlist):
                self._cover(max(floor, guess), deadline, execution)
            threshold = self._last_of_top(floor, guess)
            if threshold == 1:
                raise GaveUp("too few of the top are watched")
        self._cover(threshold, deadline, execution)
        if self._query.count:
            threshold = self._last_of_top(threshold, threshold)
        rows = self._reportable(threshold)
        if len(rows) > (self._query.max_results or DEFAULT_MAX_RESULTS):
            raise GaveUp("a limit applies")
        return self._in_order(rows, threshold, execution)

    def _catch_up(self) -> None:
        index, removed = self._index, np.concatenate(self._removed)
        counts = index.table.rows["count"][self._rows_seen : index.stored_rows]
        added = np.flatnonzero(counts) + self._rows_seen
        changes, figures = self._ledger.book(index, added, removed)
        self._watchlist.update(index, changes, figures, int(removed.max(initial=-1)))
        self._rows_seen, self._removed = index.stored_rows, [removed[:0]]

    def _cover(self, threshold: int, deadline: float, execution: Execution) -> None:
        """Make sure that every itemset worth the threshold is watched."""
        for due in self._ledger.settle(self._index, threshold):
            goal = Goal(due.threshold, None, _MOST_WATCHED, 0, due.whole, gives_up=True)
            search = ThreadedPass(self._plan(due), goal, due.threshold, execution, [])
            if not search.run(deadline):
                raise GaveUp("the search takes too long or finds too much")
            found = search.harvest.finish()
            if search.exhausted or len(self._watchlist) > _MOST_WATCHED:
                raise GaveUp("the watch list is too long")
            self._watchlist.extend(self._index, found, exact=due.whole)

    def _plan(self, due: Due) -> ChuiPlan:
        """All itemsets, of any support: one can become closed or frequent without gaining."""
        index = self._index
        item_rules = np.zeros(len(index.names), ITEM_RULE)
        item_rules["letter"] = np.arange(len(item_rules))
        root = Root(index.table, due.branches, item_rules, index.table.lists[:0], index.longest_row)
        rules = self._rules._replace(kind=ALL, min_support=1, with_units=due.whole)
        return ChuiPlan(root, rules, index.figures, index.rows)

    def _reportable(self, threshold: int) -> Int64s:
        tallies = self._watchlist.itemsets.tallies
        high = (tallies["utility"] >= threshold) & (tallies["support"] >= self._rules.min_support)
        rows = np.flatnonzero(high)
        return rows if self._rules.kind == ALL else self._watchlist.closed_among(self._index, rows)

    def _last_of_top(self, floor: int, guess: int) -> int:
        """The least that the last of the top is worth, going by the watched itemsets."""
        top = self._query.count or 1
        for least in (max(floor, guess - guess // 20), floor):
            utilities = self._watchlist.itemsets.tallies["utility"][self._reportable(least)]
            if len(utilities) >= top:
                return int(np.partition(utilities, -top)[-top])
        return floor

    def _in_order(self, rows: Int64s, threshold: int, execution: Execution) -> Answer:
        high, names = self._watchlist.itemsets.take(rows), self._index.names
        used = sorted(np.flatnonzero(np.bincount(high.items)).tolist(), key=names.__getitem__)
        letters = np.empty(len(names), np.int32)
        letters[used] = np.arange(len(used))
        found = high.as_found(letters, execution.item_utilities)
        alphabet = list(map(names.__getitem__, used))
        return Answer(in_order(found, alphabet, execution.item_utilities, execution), threshold)
