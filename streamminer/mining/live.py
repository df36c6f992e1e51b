"""A window of transactions that can be mined at any moment."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np

from streamminer.index.index import Index
from streamminer.jit import clock
from streamminer.mining import measures
from streamminer.mining.answering import Answer, search_window
from streamminer.mining.refresh.standing import StandingQuery, can_refresh
from streamminer.mining.snapshot import Effort, Measures, Snapshot, WindowSummary
from streamminer.model.arrays import Int64s
from streamminer.model.batch import Batch
from streamminer.model.execution import Execution
from streamminer.model.itemsets import Itemsets
from streamminer.model.money import DEFAULT_DECIMALS
from streamminer.model.query import Query

_HINT_SECONDS = 1.0
_MOST_STANDING = 16


class LiveWindow:
    """It knows nothing of window rules: its owner adds and removes rows. One thread at a time."""

    def __init__(self, decimals: int = DEFAULT_DECIMALS, keep_tree: bool = True) -> None:
        """Without `keep_tree`, the UP-Tree is built only if UP-Growth is asked for."""
        self.decimals = decimals
        self.index = Index(decimals, keep_tree)
        self._standing: dict[Query, StandingQuery] = {}

    def __len__(self) -> int:
        return self.index.rows

    @property
    def total_units(self) -> int:
        return self.index.total

    def add(self, batch: Batch) -> int:
        """Rows are numbered from 0, for ever. Returns the first one's number."""
        return self.index.add(batch)

    def remove(self, rows: Int64s) -> None:
        """By number, in any order. Rows that are already gone are ignored."""
        places = self.index.remove(np.asarray(rows, np.int64))
        for standing in self._standing.values():
            standing.note_removed(places)

    def holding(self, items: Sequence[str]) -> Batch:
        """The rows that hold all of these items, oldest first."""
        ids = self.index.ids_of(items)
        if len(ids) < len(set(items)):
            return Batch.empty()
        return self.index.batch_at(self.index.places_holding(ids).astype(np.int64))

    def support(self, item: str) -> int:
        return int(self.index.figures["support"][self.index.ids_of([item])].sum())

    def measure(self, items: Sequence[str]) -> tuple[float, float]:
        """The bond and the lift of an itemset."""
        names, ids = sorted(set(items)), self.index.ids_of(items)
        if not ids or len(ids) < len(names):
            return 0.0, 0.0
        support = np.array([len(self.index.places_holding(ids))])
        offsets, letters = np.array([0, len(names)]), np.arange(len(names), dtype=np.int32)
        itemset = Itemsets(names, offsets, letters, np.zeros(1, np.int64), support, None)
        measured = self._measures(itemset, len(self), Execution())
        return float(measured.bonds[0]), float(measured.lifts[0])

    def mine(self, query: Query, execution: Execution = Execution()) -> Snapshot:
        started = clock()
        window = self._summary(query.without_items)
        # An empty window has an empty answer, even for a share of its total.
        floor = query.threshold(window.total_units if window.transactions else 1, self.decimals)
        if execution.refresh and can_refresh(query):
            answer = self._standing_query(query).answer(floor, execution)
        else:
            answer = search_window(self.index, query, floor, execution, started)
        snapshot = self._snapshot(query, window, answer)
        if query.measures or execution.measured:
            shown = snapshot.itemsets.head(len(snapshot) if query.measures else execution.measured)
            measured = self._measures(shown, window.transactions, execution)
            snapshot = replace(snapshot, measures=measured)
        if answer.complete and not len(snapshot) and floor > 1:
            snapshot = replace(snapshot, best_units=self._best_utility(query, execution))
        candidates = answer.candidates if query.algorithm == "up-growth" else None
        return replace(snapshot, effort=Effort(clock() - started, answer.refreshed, candidates))

    def _standing_query(self, query: Query) -> StandingQuery:
        """The most recently asked queries stand."""
        known = self._standing.pop(query, None)
        self._standing[query] = known or StandingQuery(self.index, query)
        if len(self._standing) > _MOST_STANDING:
            del self._standing[next(iter(self._standing))]
        return self._standing[query]

    def _summary(self, without: Sequence[str]) -> WindowSummary:
        index, ids = self.index, self.index.ids_of(without)
        if not ids:
            return WindowSummary(index.rows, index.total)
        holders = np.concatenate([index.places_holding([item]) for item in ids])
        rows, lines_lost = np.unique(holders, return_counts=True)
        emptied = np.count_nonzero(index.table.rows["length"][rows] == lines_lost)
        lost = int(index.figures["utility"][ids].sum())
        return WindowSummary(index.rows - int(emptied), index.total - lost)

    def _snapshot(self, query: Query, window: WindowSummary, answer: Answer) -> Snapshot:
        itemsets, threshold = answer.itemsets.head(query.count or 2**63), answer.threshold
        # What is maximal depends on the threshold, so that kind states the one that it used.
        if query.kind != "maximal" and len(itemsets) and (query.count or not answer.complete):
            threshold = int(itemsets.utilities[-1])
        named = (*query.with_items, *query.without_items)
        losses = query.kind == "closed" and self._has_losses(query, threshold or 1)
        return Snapshot(
            itemsets=itemsets,
            decimals=self.decimals,
            window=window,
            query=query,
            min_units=threshold,
            complete=answer.complete,
            not_expandable=_why_not_expandable(query, answer, len(itemsets), losses),
            hides_subsets=losses,
            absent_items=tuple(name for name in named if self.index.id_of(name) is None),
        )

    def _has_losses(self, query: Query, threshold: int) -> bool:
        """Whether an item that could be in a high-utility itemset's closure has a negative line."""
        figures = self.index.figures
        losers = np.flatnonzero(figures["losses"])
        promising = losers[figures["twu"][losers] >= min(threshold, 2**62)]
        return bool(set(promising.tolist()) - set(self.index.ids_of(query.without_items)))

    def _measures(self, shown: Itemsets, transactions: int, execution: Execution) -> Measures:
        bonds = measures.bonds(self.index, shown, execution)
        return Measures(bonds, measures.lifts(self.index, shown, transactions))

    def _best_utility(self, query: Query, execution: Execution) -> int | None:
        best = msgspec.structs.replace(
            query,
            min_utility=None,
            top=1,
            kind="all" if query.kind == "maximal" else query.kind,
            algorithm="chui-miner",
            time_limit=min(query.time_limit or _HINT_SECONDS, _HINT_SECONDS),
        )
        local = replace(execution, cluster=None)
        found = search_window(self.index, best, 1, local, clock()).itemsets
        return int(found.utilities[0]) if len(found) else None


def _why_not_expandable(query: Query, answer: Answer, reported: int, losses: bool) -> str | None:
    filtered = (query.min_length or 1) > 1 or (query.min_support or 1) > 1
    if query.kind != "closed":
        return f"its kind is {query.kind}, and only closed itemsets can be expanded"
    if filtered or query.max_length or query.min_bond or query.with_items:
        return "a filter has left closed itemsets out"
    if answer.threshold is None:
        return "a limit stopped the search before it finished any threshold"
    if losses:
        return "an item with negative utility may hide a profitable subset; mine with --kind all"
    if reported < len(answer.itemsets):
        return "--top has cut itemsets that tie with the last; mine with --min-utility"
    return None
