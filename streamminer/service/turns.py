"""Bounds on questions: how many at once, and for how long."""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from streamminer.model.batch import Batch
from streamminer.model.errors import CancelledError, InputError
from streamminer.model.query import Query
from streamminer.service.setup import with_limits
from streamminer.service.status import BusyError


class OutOfTimeError(InputError):
    pass


@dataclass(frozen=True, slots=True, eq=False)
class Turn:
    cancel: threading.Event
    seconds: float | None = None

    def limited(self, query: Query) -> Query:
        return query if self.seconds is None else with_limits(query, self.seconds)

    def watched(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        began = time.monotonic()
        for batch in batches:
            if self.cancel.is_set():
                raise CancelledError("the query was stopped")
            if self.seconds is not None and time.monotonic() - began > self.seconds:
                raise OutOfTimeError(
                    f"that much history takes over {self.seconds:g} s to read; "
                    "ask for a shorter span, or use `streamminer query --state`"
                )
            yield batch


class Turns:
    def __init__(self, most: int, seconds: float) -> None:
        self._most, self._seconds = most, seconds
        self._lock = threading.Lock()
        self._taken: set[Turn] = set()

    @contextmanager
    def take(self, cancel: threading.Event | None) -> Iterator[Turn]:
        turn = Turn(cancel or threading.Event(), self._seconds)
        with self._lock:
            if len(self._taken) >= self._most:
                raise BusyError(f"{self._most} queries are in progress already; ask again shortly")
            self._taken.add(turn)
        try:
            yield turn
        finally:
            with self._lock:
                self._taken.remove(turn)

    def cancel_all(self) -> None:
        with self._lock:
            for turn in self._taken:
                turn.cancel.set()
