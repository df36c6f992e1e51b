"""Questions to a state folder, which another process may be writing."""

import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from datetime import tzinfo
from os import PathLike
from typing import Self

import msgspec

from streamminer.mining.trend import trend
from streamminer.model.answers import Explanation
from streamminer.model.execution import Execution
from streamminer.model.times import time_zone, to_datetime
from streamminer.service.asking import Answer, Askable, query_named
from streamminer.service.gauges import stored_gauges, to_status
from streamminer.service.status import Published, Rejected, Status
from streamminer.service.turns import OutOfTimeError, Turn
from streamminer.store.history import Time, parse_span, stored_batches, stored_keys
from streamminer.store.recovery import newest_stream
from streamminer.store.store import Store
from streamminer.windows.chunk import FOREVER
from streamminer.windows.ledger import Ledger, Window
from streamminer.windows.view import View, window_of


class StateFolder(Askable):
    """It changes nothing. Any thread may call it."""

    def __init__(self, folder: str | PathLike[str] | Store, execution: Execution | None = None):
        self._store = folder if isinstance(folder, Store) else Store(folder)
        self._execution = execution or Execution()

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

    def snapshot_json(
        self, name: str | None = None, key: str | None = None, sequence: int | None = None
    ) -> bytes | None:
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

    def explain(self, items: Iterable[str], key: str | None = None) -> Explanation:
        """The itemset in the newest window, with its trend over all stored history."""
        items, decimals = list(items), self._store.settings.plan.decimals
        with self._turn(None) as turn:
            found = self._with_newest(key, lambda view: view.explain(items), turn)
            try:
                history = turn.watched(stored_batches(self._store, key))
                points = trend(history, items, decimals, self._zone)
            except OutOfTimeError:
                return found
            return msgspec.structs.replace(found, trend=points)

    @property
    def _zone(self) -> tzinfo:
        return time_zone(self._store.settings.plan.timezone)

    def _turn(self, cancel: threading.Event | None) -> AbstractContextManager[Turn]:
        return nullcontext(Turn(cancel or self._execution.cancel or threading.Event()))

    def _with_newest(self, key: str | None, work: Callable[[View], Answer], turn: Turn) -> Answer:
        return self._with_ledger(lambda ledger: work(self._view(ledger.newest(key))), turn)

    def _span(self, key: str | None, since: Time, until: Time, turn: Turn) -> View:
        span = parse_span(self._store, since, until)
        batches = turn.watched(stored_batches(self._store, key, span))
        return self._view(window_of(batches, self._store.settings.plan.decimals, key, *span))

    def _with_ledger(self, work: Callable[[Ledger], Answer], turn: Turn) -> Answer:
        return work(newest_stream(self._store, keep_tree=False).ledger)

    def _labels(self) -> Mapping[str, str]:
        return self._store.labels()

    def _view(self, window: Window) -> View:
        return View(window, self._labels(), self._zone)

    def _named(self, name: str | None) -> str | None:
        return query_named(name, [each for each, _ in self._store.settings.queries])
