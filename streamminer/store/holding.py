"""Which records the windows hold: those are read again at the start, and never trimmed."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import chain

import msgspec

from streamminer.store.database import Database
from streamminer.store.log import Header, Log
from streamminer.windows.ledger import Ledger
from streamminer.windows.plan import Plan
from streamminer.windows.record import NEVER

Held = dict[int, Collection[str | None] | None]
"""By record, oldest first: the keys whose windows need it, or None for any."""

_LANDMARK_RECORDS = 64


class Landmark(msgspec.Struct, frozen=True):
    """What was held after `record`. Windows never take a record back, so no other before it has
    to be looked at again, however long a key stays quiet."""

    plan: Plan
    record: int = 0
    numbers: list[int] = []


class Holding:
    def __init__(self, database: Database, log: Log, plan: Plan) -> None:
        self._database, self._log, self._plan = database, log, plan
        shares_floor = not plan.window.count and (plan.every.span or not plan.window.span)
        self._keys_drift = plan.keyed and not shares_floor

    def records(self, ledger: Ledger, last: int) -> Held:
        """`ledger` stands just after the record `last`."""
        if not (self._plan.window.count or self._keys_drift):
            keys = (key for key in ledger.state.keys if key.newest != NEVER)
            floor = min(map(ledger.floor, keys), default=NEVER)
            return dict.fromkeys(n for n in self._log.overlapping(floor) if n <= last)
        landmark = self._landmark()
        older = (self._log.headers(number, number) for number in reversed(landmark.numbers))
        recent = self._log.headers(landmark.record + 1, last, backwards=True)
        find = _by_count if self._plan.window.count else _by_time
        return dict(reversed(list(find(ledger, chain(recent, chain.from_iterable(older))))))

    def check_unbroken(self, held: Held, last: int) -> None:
        landmark = self._landmark()
        first = max(min(held, default=last + 1), landmark.record + 1)
        for low, high in [(1, min(last, 1)), *((n, n) for n in landmark.numbers), (first, last)]:
            self._log.check_unbroken(low, high)

    def move_landmark(self, ledger: Ledger, last: int) -> None:
        """Within the checkpoint's transaction, and so seldom that each record pays for one look."""
        if not self._keys_drift:
            return
        landmark = self._landmark()
        if last - landmark.record > max(_LANDMARK_RECORDS, len(landmark.numbers)):
            numbers = list(self.records(ledger, last))
            self._database.put("landmark", Landmark(self._plan, last, numbers))

    def _landmark(self) -> Landmark:
        stored = self._database.get("landmark", Landmark)
        return stored if stored is not None and stored.plan == self._plan else Landmark(self._plan)


def _by_count(ledger: Ledger, headers: Iterable[Header]) -> Iterator[tuple[int, set[str | None]]]:
    count = ledger.plan.window.count
    missing = Counter({key.key: min(key.count, count) for key in ledger.state.keys if key.count})
    for header in headers:
        if not missing:
            return
        shares = header.shares()
        if wanted := {key for key in shares if key in missing}:
            yield header.number, wanted
        for key in wanted:
            missing[key] -= shares[key]
            if missing[key] <= 0:
                del missing[key]


def _by_time(ledger: Ledger, headers: Iterable[Header]) -> Iterator[tuple[int, set[str | None]]]:
    floors = {key.key: ledger.floor(key) for key in ledger.state.keys}
    for header in headers:
        if wanted := {key for key in header.shares() if floors[key] <= header.newest}:
            yield header.number, wanted
