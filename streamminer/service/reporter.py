"""From a trigger's window to its snapshots: numbered, and compared with the ones before."""

import logging
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import product
from typing import Protocol

from streamminer.mining.changes import compare
from streamminer.mining.snapshot import Snapshot
from streamminer.model.answers import labels_of
from streamminer.model.batch import used_names
from streamminer.model.errors import InputError
from streamminer.model.execution import Execution
from streamminer.model.itemsets import Itemsets
from streamminer.model.query import Query
from streamminer.service.setup import with_limits
from streamminer.store.tally import Tally
from streamminer.windows.view import View

log = logging.getLogger(__name__)


class Archive(Protocol):
    """What was published before."""

    def latest(self, name: str | None, key: str | None) -> Snapshot | None:
        """The highest revision of the highest sequence."""

    def of_window(
        self, name: str | None, key: str | None, start: int | None, end: int | None
    ) -> Snapshot | None:
        """The highest revision of this window."""


class Reporter:
    def __init__(
        self,
        queries: Mapping[str | None, Query],
        archive: Archive,
        execution: Execution,
        tally: Tally,
        *,
        only_on_change: bool = False,
    ) -> None:
        self._queries, self._archive, self._execution = queries, archive, execution
        self._tally, self._only_on_change = tally, only_on_change
        self._latest: dict[tuple[str | None, str | None], Snapshot | None] = {}

    def report(self, view: View, *, revised: bool = False) -> Iterator[Snapshot]:
        """For a revision, the archive must have all that was reported before."""
        _, key, start, end = view.window
        for name, query in self._queries.items():
            if (name, key) not in self._latest:
                self._latest[name, key] = self._archive.latest(name, key)
            earlier = self._archive.of_window(name, key, start, end) if revised else None
            if earlier is not None and earlier.query.describe() != query.describe():
                earlier = None
            if revised and earlier is None and not len(view.window.live):
                continue
            snapshot = replace(self._answer(view, query), name=name)
            if (before := self._latest[name, key] if earlier is None else earlier) is not None:
                snapshot = _compared(snapshot, before, view.labels)
            if not self._only_on_change or snapshot.changes is None or snapshot.changes.any:
                yield self._numbered(snapshot, earlier)

    def forget(self, keys: Iterable[str | None]) -> None:
        """The archive must have all that was reported for them."""
        for place in product(self._queries, keys):
            self._latest.pop(place, None)

    def _numbered(self, snapshot: Snapshot, earlier: Snapshot | None) -> Snapshot:
        """A revision keeps the sequence of its `earlier` self."""
        latest = self._latest[snapshot.name, snapshot.key]
        last = 0 if latest is None else latest.sequence or 0
        if earlier is None:
            snapshot = replace(snapshot, sequence=last + 1)
        else:
            snapshot = replace(snapshot, sequence=earlier.sequence, revision=earlier.revision + 1)
        if earlier is None or earlier.sequence == last:
            self._latest[snapshot.name, snapshot.key] = replace(snapshot, changes=None)
        self._tally.snapshots += 1
        if not snapshot.complete:
            self._tally.incomplete += 1
            place = {"query": snapshot.name, "key": snapshot.key, "sequence": snapshot.sequence}
            log.warning("a limit cut a snapshot short", extra=place)
        return snapshot

    def _answer(self, view: View, query: Query) -> Snapshot:
        began, tally = time.perf_counter(), self._tally
        try:
            snapshot = replace(view.mine(with_limits(query), self._execution), query=query)
        except InputError:
            if (unanswered := self._without_threshold(view, query)) is None:
                raise
            snapshot = unanswered
        tally.last_search_seconds = time.perf_counter() - began
        tally.search_seconds += tally.last_search_seconds
        tally.last_refreshed = snapshot.effort.refreshed
        tally.refreshed += snapshot.effort.refreshed
        tally.searched += not snapshot.effort.refreshed
        return snapshot

    def _without_threshold(self, view: View, query: Query) -> Snapshot | None:
        """A share of a total that is not positive. The next window may do better, so it goes on."""
        plain = Query(top=1, max_length=1, kind="all", without_items=query.without_items)
        snapshot = view.mine(plain, self._execution)
        if snapshot.window.total_units > 0:
            return None
        cause = "the window's total utility is not positive, so a share of it means nothing"
        log.warning("a window has no answer", extra={"key": snapshot.key, "cause": cause})
        nothing = replace(snapshot, itemsets=Itemsets.empty(), labels={}, measures=None)
        return replace(nothing, query=query, min_units=None, complete=False, not_expandable=cause)


def _compared(snapshot: Snapshot, before: Snapshot, labels: Mapping[str, str]) -> Snapshot:
    changes = compare(before, snapshot)
    left = used_names(changes.left.names, changes.left.items)[0] if labels else ()
    return replace(snapshot, changes=changes, labels={**snapshot.labels, **labels_of(left, labels)})
