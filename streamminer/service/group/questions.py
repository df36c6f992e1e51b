"""What an instance can say of the keys that it owns. Any thread may ask."""

import threading
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TypeVar

from streamminer.formats.writing.decoding import decode_snapshot
from streamminer.mining.snapshot import Snapshot
from streamminer.model.answers import Explanation, Suggestions
from streamminer.model.errors import InputError
from streamminer.model.execution import Execution
from streamminer.model.query import Query
from streamminer.service.group.holdings import Holding, Holdings, Shown
from streamminer.service.options import TIME_LIMIT, StreamOptions
from streamminer.service.status import Published
from streamminer.service.turns import Turn, Turns
from streamminer.store.history import Time
from streamminer.windows.view import Ranking, View

Answer = TypeVar("Answer")


class Questions:
    """With no store, it knows each key's live window and latest snapshot, and nothing older."""

    def __init__(
        self,
        holdings: Holdings,
        names: list[str | None],
        options: StreamOptions,
        execution: Execution,
    ) -> None:
        self._holdings, self._names = holdings, names
        self._options, self._execution = options, execution
        self._turns = Turns(options.max_queries, options.query_time_limit)

    def keys(self) -> list[str]:
        ledgers = (held.partition.stream.ledger for held in self._holdings.held.values())
        return sorted({key for ledger in ledgers for key in [*ledger.tracks] if key is not None})

    def snapshot(
        self, name: str | None = None, key: str | None = None, sequence: int | None = None
    ) -> Snapshot | None:
        encoded = self.snapshot_json(name, key, sequence)
        return None if encoded is None else decode_snapshot(encoded)

    def snapshot_json(
        self, name: str | None = None, key: str | None = None, sequence: int | None = None
    ) -> bytes | None:
        shown = self._shown(name, key)
        return shown.encoded if shown and sequence in (None, shown.entry.sequence) else None

    def history(
        self,
        name: str | None = None,
        key: str | None = None,
        limit: int = 100,
        before: int | None = None,
    ) -> list[Published]:
        shown = self._shown(name, key)
        return [shown.entry] if shown and (before is None or shown.entry.sequence < before) else []

    def sequence_range(
        self, name: str | None = None, key: str | None = None
    ) -> tuple[int, int] | None:
        shown = self._shown(name, key)
        return shown and (shown.entry.sequence, shown.entry.sequence)

    def query(
        self,
        query: Query,
        key: str | None = None,
        since: Time = None,
        until: Time = None,
        cancel: threading.Event | None = None,
        measured: int = 0,
    ) -> Snapshot:
        if since is not None or until is not None:
            raise InputError("--since and --until need a store, and --group keeps none")

        def mine(view: View, turn: Turn) -> Snapshot:
            how = replace(self._execution, cancel=turn.cancel, measured=measured, refresh=False)
            return replace(view.mine(turn.limited(query), how), query=query)

        return self._ask(key, mine, cancel)

    def explain(self, items: Iterable[str], key: str | None = None) -> Explanation:
        return self._ask(key, lambda view, _: view.explain(items))

    def suggest(
        self,
        items: Iterable[str],
        key: str | None = None,
        top: int = 10,
        by: Ranking = "utility",
        min_support: int = 1,
    ) -> Suggestions:
        return self._ask(key, lambda view, _: view.suggest(items, top, by, min_support))

    def _ask(
        self,
        key: str | None,
        work: Callable[[View, Turn], Answer],
        cancel: threading.Event | None = None,
    ) -> Answer:
        if key is None:
            raise InputError("a group has no window of the whole stream: give --key")
        if (holding := self._holding(key)) is None:
            raise InputError(f"this instance does not mine the key {key!r}; ask its owner")
        with self._turns.take(cancel) as turn:
            return holding.desk.ask(
                lambda ledger: work(holding.partition.view(ledger.newest(key)), turn),
                lambda: turn.cancel.is_set() or self._holding(key) is not holding,
                TIME_LIMIT + self._options.query_time_limit,
            )

    def _holding(self, key: str) -> Holding | None:
        for number, held in self._holdings.held.items():
            if key in held.partition.stream.ledger.tracks:
                return held if self._holdings.keys.is_whole_on(number, key) else None
        return None

    def _shown(self, name: str | None, key: str | None) -> Shown | None:
        """Without a name, the query that has none, or else the first."""
        names = self._names
        name = names[0] if name is None and None not in names else name
        holding = None if key is None else self._holding(key)
        return holding.shown.get((name, key)) if holding else None
