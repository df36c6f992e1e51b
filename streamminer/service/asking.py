"""The questions that are answered alike from a store and from a group's partitions."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import TypeVar

from streamminer.formats.writing.decoding import decode_snapshot
from streamminer.mining.snapshot import Snapshot
from streamminer.model.answers import Suggestions
from streamminer.model.execution import Execution
from streamminer.model.query import Query
from streamminer.service.turns import Turn
from streamminer.store.history import Time
from streamminer.windows.view import Ranking, View

Answer = TypeVar("Answer")


class Askable(ABC):
    _execution: Execution

    def snapshot(
        self, name: str | None = None, key: str | None = None, sequence: int | None = None
    ) -> Snapshot | None:
        """The latest, or that of this sequence, at its highest revision."""
        body = self.snapshot_json(name, key, sequence)
        return None if body is None else decode_snapshot(body)

    @abstractmethod
    def snapshot_json(
        self, name: str | None, key: str | None, sequence: int | None
    ) -> bytes | None:
        """The same, as it was published."""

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
            how = replace(self._execution, cancel=turn.cancel, measured=measured, refresh=False)

            def mine(view: View) -> Snapshot:
                return replace(view.mine(turn.limited(query), how), query=query)

            if since is None and until is None:
                return self._with_newest(key, mine, turn)
            return mine(self._span(key, since, until, turn))

    def suggest(
        self,
        items: Iterable[str],
        key: str | None = None,
        top: int = 10,
        by: Ranking = "utility",
        min_support: int = 1,
    ) -> Suggestions:
        with self._turn(None) as turn:
            return self._with_newest(key, lambda it: it.suggest(items, top, by, min_support), turn)

    @abstractmethod
    def _turn(self, cancel: threading.Event | None) -> AbstractContextManager[Turn]: ...

    @abstractmethod
    def _with_newest(self, key: str | None, work: Callable[[View], Answer], turn: Turn) -> Answer:
        """Do `work` on a key's newest window, on whichever thread may use it."""

    @abstractmethod
    def _span(self, key: str | None, since: Time, until: Time, turn: Turn) -> View: ...


def query_named(name: str | None, names: Sequence[str | None]) -> str | None:
    """Without a name, the query that has none, or else the first."""
    return names[0] if name is None and names and None not in names else name
