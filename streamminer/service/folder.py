"""Questions to a state folder, which another process may be writing."""

import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from os import PathLike
from typing import Self, TypeVar

import msgspec

from streamminer.formats.writing.decoding import decode_snapshot
from streamminer.mining.snapshot import Snapshot
from streamminer.mining.trend import trend
from streamminer.model.answers import Explanation, Suggestions
from streamminer.model.execution import Execution
from streamminer.model.query import Query
from streamminer.model.times import time_zone, to_datetime
from streamminer.service.gauges import stored_gauges, to_status
from streamminer.service.status import Published, Rejected, Status
from streamminer.service.turns import OutOfTimeError, Turn
from streamminer.store.history import Time, parse_span, stored_batches, stored_keys
from streamminer.store.recovery import newest_stream
from streamminer.store.store import Store
from streamminer.windows.chunk import FOREVER
from streamminer.windows.ledger import Ledger, Window
from streamminer.windows.view import Ranking, View, window_of

Answer = TypeVar("Answer")


class StateFolder:
    """It changes nothing. Any thread may call it."""

    def __init__(self, folder: str | PathLike[str] | Store, execution: Execution | None = None):
        self._store = folder if isinstance(folder, Store) else Store(folder)
        self._execution = execution or Execution()
        self._zone = time_zone(self._store.settings.plan.timezone)

    def close(self) -> None:
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def status(self) -> Status:
        return to_status(self._store, stored_gauges(self._store))

    def keys(self) -> list[str]:
        return stored_keys(self._store)

    def snapshot(
        self, name: str | None = None, key: str | None = None, sequence: int | None = None
    ) -> Snapshot | None:
        """The latest, or that of this sequence, at its highest revision."""
        body = self.snapshot_json(name, key, sequence)
        return None if body is None else decode_snapshot(body)

    def snapshot_json(
        self, name: str | None = None, key: str | None = None, sequence: int | None = None
    ) -> bytes | None:
        """The same, as it was published."""
        if sequence is not None and not 0 < sequence < FOREVER:
            return None
        return self._store.outbox.find(self._named(name), key, sequence)

    def history(
        self,
        name: str | None = None,
        key: str | None = None,
        limit: int = 100,
        before: int | None = None,
    ) -> list[Published]:
        """Newest first, from the sequence below `before`."""
        before = FOREVER if before is None else min(max(before, 0), FOREVER)
        rows = self._store.outbox.listing(self._named(name), key, limit, before)
        return [
            Published(sequence, revision, to_datetime(made)) for sequence, revision, made in rows
        ]

    def sequence_range(
        self, name: str | None = None, key: str | None = None
    ) -> tuple[int, int] | None:
        return self._store.outbox.sequence_range(self._named(name), key)

    def rejects(self, limit: int | None = None) -> list[Rejected]:
        """Newest first."""
        return [
            Rejected(
                number, found.position, found.reason, to_datetime(found.received), found.message
            )
            for number, found in self._store.rejects.newest(limit).items()
        ]

    def query(
        self,
        query: Query,
        key: str | None = None,
        since: Time = None,
        until: Time = None,
        cancel: threading.Event | None = None,
        measured: int = 0,
    ) -> Snapshot:
        """Mine the newest window, or the stored transactions of `[since, until)`."""
        with self._turn(cancel) as turn:
            measured = measured or self._execution.measured
            execution = replace(
                self._execution, cancel=turn.cancel, measured=measured, refresh=False
            )

            def mine(window: Window) -> Snapshot:
                return replace(self._view(window).mine(turn.limited(query), execution), query=query)

            if since is None and until is None:
                return self._with_ledger(lambda ledger: mine(ledger.newest(key)), turn)
            span = parse_span(self._store, since, until)
            batches = turn.watched(stored_batches(self._store, key, span))
            return mine(window_of(batches, self._store.settings.plan.decimals, key, *span))

    def explain(self, items: Iterable[str], key: str | None = None) -> Explanation:
        """The itemset in the newest window, with its trend over all stored history."""
        items, decimals = list(items), self._store.settings.plan.decimals
        with self._turn(None) as turn:
            found = self._with_ledger(lambda it: self._view(it.newest(key)).explain(items), turn)
            try:
                history = turn.watched(stored_batches(self._store, key))
                points = trend(history, items, decimals, self._zone)
            except OutOfTimeError:
                return found
            return msgspec.structs.replace(found, trend=points)

    def suggest(
        self,
        items: Iterable[str],
        key: str | None = None,
        top: int = 10,
        by: Ranking = "utility",
        min_support: int = 1,
    ) -> Suggestions:
        def suggest(ledger: Ledger) -> Suggestions:
            return self._view(ledger.newest(key)).suggest(items, top, by, min_support)

        with self._turn(None) as turn:
            return self._with_ledger(suggest, turn)

    def _turn(self, cancel: threading.Event | None) -> AbstractContextManager[Turn]:
        return nullcontext(Turn(cancel or self._execution.cancel or threading.Event()))

    def _with_ledger(self, work: Callable[[Ledger], Answer], turn: Turn) -> Answer:
        return work(newest_stream(self._store, keep_tree=False).ledger)

    def _labels(self) -> Mapping[str, str]:
        return self._store.labels()

    def _view(self, window: Window) -> View:
        return View(window, self._labels(), self._zone)

    def _named(self, name: str | None) -> str | None:
        """Without a name, the query that has none, or else the first."""
        names = [name for name, _ in self._store.settings.queries]
        return names[0] if name is None and names and None not in names else name
