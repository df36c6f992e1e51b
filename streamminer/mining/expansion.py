"""Every high-utility itemset, from a closed snapshot."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import msgspec

from streamminer.index.index import MAX_LINES
from streamminer.jit import clock
from streamminer.mining.answering import goal_of, run_plan
from streamminer.mining.snapshot import Itemset, Snapshot
from streamminer.model.errors import InputError
from streamminer.model.execution import Execution
from streamminer.model.money import format_units
from streamminer.model.query import Query
from streamminer.search.dahu import derivation_plan

_FIRST_READ = 1000


class Expansion:
    """Reads like a snapshot of kind `all`, but derives itemsets only as they are needed.

    One basket can have 2**60 high-utility subsets. Iterating starts with the best at once, and
    everything else, such as `len`, derives the whole `snapshot` within its limits.
    """

    def __init__(
        self,
        closed: Snapshot,
        max_results: int | None,
        time_limit: float | None,
        execution: Execution,
    ) -> None:
        units = closed.itemsets.item_utilities
        if closed.not_expandable or closed.min_units is None or units is None:
            reason = closed.not_expandable or "it has no utility unit arrays"
            raise InputError(f"this snapshot cannot be expanded: {reason}")
        if closed.itemsets.supports.max(initial=0) > MAX_LINES:
            raise InputError("this snapshot cannot be expanded: no window has so large a support")
        self._closed, self._floor, self._execution = closed, closed.min_units, execution
        self._plan = derivation_plan(closed.itemsets, units, execution.item_utilities)
        self._query = Query.of(
            kind="all",
            algorithm=closed.query.algorithm,
            min_utility=format_units(closed.min_units, closed.decimals),
            without_items=closed.query.without_items,
            max_results=max_results,
            time_limit=time_limit,
        )

    @cached_property
    def snapshot(self) -> Snapshot:
        return self._derive(self._query)

    def __len__(self) -> int:
        return len(self.snapshot)

    def __getitem__(self, index: Any) -> Any:
        return self.snapshot[index]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.snapshot, name)

    def __iter__(self) -> Iterator[Itemset]:
        read = 0
        if "snapshot" not in vars(self) and not self._query.max_results:
            best = self._derive(msgspec.structs.replace(self._query, top=_FIRST_READ))
            yield from best.head(_FIRST_READ)
            read = min(len(best), _FIRST_READ)
            if best.complete and read < _FIRST_READ:
                return
        yield from map(self.snapshot.__getitem__, range(read, len(self.snapshot)))

    def _derive(self, query: Query) -> Snapshot:
        closed, execution = self._closed, self._execution
        goal = goal_of(query, self._floor, execution.item_utilities)
        found, deadline = closed.itemsets, clock() + (query.time_limit or math.inf)
        answer = run_plan(self._plan, found.names, goal, deadline, len(found.items), execution)
        return Snapshot(
            itemsets=answer.itemsets,
            decimals=closed.decimals,
            window=closed.window,
            query=query,
            min_units=answer.stated_threshold,
            complete=closed.complete and answer.complete,
            not_expandable="it is already expanded",
            labels=closed.labels,
            key=closed.key,
        )
