"""Chooses between refreshing a standing query and searching afresh. The answer is the same."""

from dataclasses import replace

from streamminer.index.index import Index
from streamminer.jit import clock
from streamminer.mining.answering import Answer, search_window
from streamminer.mining.refresh.watch import GaveUp, Watch
from streamminer.model.arrays import Int64s
from streamminer.model.execution import Execution
from streamminer.model.money import MAX_UNITS
from streamminer.model.query import Query

# Refreshing may lose only what it has in credit, counted in full searches. It starts with enough
# to set up a watch, earns a little with each answer, and keeps some of what it saves.
STAKE, WAGE, MOST_CREDIT = 6.0, 0.05, 12.0
LEAST_SECONDS = 0.002
"""A full search that is quicker than this is not worth a watch."""
MOST_CHANGE = 0.1
"""Nor is one between whose answers this share of the window arrives or expires."""


def can_refresh(query: Query) -> bool:
    unsupported = query.min_bond or query.with_items or query.without_items
    return query.algorithm == "chui-miner" and query.kind != "maximal" and not unsupported


class StandingQuery:
    def __init__(self, index: Index, query: Query) -> None:
        self._index, self._query = index, query
        self._watch: Watch | None = None
        self._ranking = index.rankings
        self._rows_added, self._rows_removed = index.next_number, 0
        self._credit, self._full_seconds = STAKE, 0.0
        self._last_utility = 0

    def note_removed(self, places: Int64s) -> None:
        self._rows_removed += len(places)
        if self._ranking != self._index.rankings:
            self._watch = None
        if self._watch is not None:
            self._watch.note_removed(places)

    def answer(self, floor: int, execution: Execution) -> Answer:
        started = clock()
        answer = self._refresh(floor, execution) if self._may_refresh(floor) else None
        if answer is None:
            self._watch, query, searching = None, self._query, clock()
            answer = search_window(self._index, query, floor, execution, started)
            # An answer that a limit has cut says nothing about the next one.
            self._full_seconds = (clock() - searching) * answer.complete
        if self._full_seconds:
            saved = 1 + WAGE - (clock() - started) / self._full_seconds
            self._credit = min(self._credit + saved, MOST_CREDIT)
        self._ranking = self._index.rankings
        self._rows_added, self._rows_removed = self._index.next_number, 0
        reported = answer.itemsets.utilities[: self._query.count]
        self._last_utility = int(reported[-1]) if len(reported) else floor
        return answer

    def _may_refresh(self, floor: int) -> bool:
        index = self._index
        if self._ranking != index.rankings:
            self._watch = None
        changed = max(index.next_number - self._rows_added, self._rows_removed)
        return (
            self._full_seconds > LEAST_SECONDS
            and changed <= MOST_CHANGE * index.rows
            and self._credit >= (STAKE if self._watch is None else 1)
            and floor < MAX_UNITS
        )

    def _refresh(self, floor: int, execution: Execution) -> Answer | None:
        # Until it has answered, the watch is half updated: a cancelled one must not be used again.
        watch, self._watch = self._watch or Watch(self._index, self._query), None
        seconds = min(self._credit, STAKE) * self._full_seconds
        deadline = clock() + min(seconds, (self._query.time_limit or seconds * 4) / 4)
        try:
            answer = watch.answer(floor, self._last_utility, deadline, execution)
        except GaveUp:
            return None
        self._watch = watch
        return replace(answer, refreshed=True)
