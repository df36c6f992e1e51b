"""What an instance can say of the keys that it owns. Any thread may ask."""

import threading
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager

from streamminer.model.answers import Explanation
from streamminer.model.errors import InputError
from streamminer.model.execution import Execution
from streamminer.service.asking import Answer, Askable, query_named
from streamminer.service.group.holdings import Holding, Holdings, Shown
from streamminer.service.options import TIME_LIMIT
from streamminer.service.status import Published
from streamminer.service.turns import Turn, Turns
from streamminer.store.history import Time
from streamminer.windows.view import View


class Questions(Askable):
    """With no store, it knows each key's live window and latest snapshot, and nothing older."""

    def __init__(
        self,
        holdings: Holdings,
        names: list[str | None],
        turns: Turns,
        execution: Execution,
    ) -> None:
        self._holdings, self._names = holdings, names
        self._turns, self._execution = turns, execution

    def keys(self) -> list[str]:
        ledgers = (held.partition.stream.ledger for held in self._holdings.held.values())
        return sorted({key for ledger in ledgers for key in [*ledger.tracks] if key is not None})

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

    def explain(self, items: Iterable[str], key: str | None = None) -> Explanation:
        with self._turn(None) as turn:
            return self._with_newest(key, lambda view: view.explain(items), turn)

    def _turn(self, cancel: threading.Event | None) -> AbstractContextManager[Turn]:
        return self._turns.take(cancel)

    def _with_newest(self, key: str | None, work: Callable[[View], Answer], turn: Turn) -> Answer:
        if key is None:
            raise InputError("a group has no window of the whole stream: give --key")
        if (holding := self._holding(key)) is None:
            raise InputError(f"this instance does not mine the key {key!r}; ask its owner")
        return holding.desk.ask(
            lambda ledger: work(holding.partition.view(ledger.newest(key))),
            lambda: turn.cancel.is_set() or self._holding(key) is not holding,
            TIME_LIMIT + (turn.seconds or 0),
        )

    def _span(self, key: str | None, since: Time, until: Time, turn: Turn) -> View:
        raise InputError("--since and --until need a store, and --group keeps none")

    def _holding(self, key: str) -> Holding | None:
        for number, held in self._holdings.held.items():
            if key in held.partition.stream.ledger.tracks:
                return held if self._holdings.keys.is_whole_on(number, key) else None
        return None

    def _shown(self, name: str | None, key: str | None) -> Shown | None:
        holding = None if key is None else self._holding(key)
        return holding.shown.get((query_named(name, self._names), key)) if holding else None
