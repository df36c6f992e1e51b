"""Gathers single line items or clicks into baskets."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, repeat

import msgspec
import numpy as np
from sortedcontainers import SortedList

from streamminer.model.arrays import offsets_of
from streamminer.model.batch import Batch
from streamminer.model.times import LATEST
from streamminer.windows.record import NEVER, Record, Void


class Basket(msgspec.Struct, array_like=True, gc=False):
    number: int
    """Rises with the order of opening."""
    id: str
    key: str | None
    first: int
    last: int
    events: int
    names: list[str]
    utilities: list[int]
    held: int = NEVER
    """An event that comes after its own deadline waits from here, so its fellows can join it."""

    @property
    def waits_from(self) -> int:
        return max(self.last, self.held)


class Baskets:
    """Events join a basket of their id and key that is within `gap`, in whatever order they come.

    It closes once the clock is past its last event by `gap` and `grace`, or at `cap` events.
    """

    def __init__(self, gap: int, grace: int, cap: int, restored: Iterable[Basket] = ()) -> None:
        self.gap, self._wait, self._cap = gap, gap + grace, cap
        self.open: dict[int, Basket] = {}
        self._by_receipt: dict[tuple[str | None, str], list[Basket]] = {}
        # By last event as it was when queued: a basket that has grown is moved when it surfaces.
        self._queue = SortedList()
        self._due = LATEST
        self._changed: set[int] = set()
        self._closed: list[tuple[Basket, int]] = []
        for basket in restored:
            self._open(basket)
        self._next_number = max(self.open, default=-1) + 1

    def is_due(self, clock: int) -> bool:
        return bool(self.open) and clock > self._due

    def take_changes(self) -> dict[int, Basket | None]:
        """What has changed since the last call; None for a basket that is no longer open."""
        changed, self._changed = self._changed, set()
        return {number: self.open.get(number) for number in changed}

    def gather(self, events: Record, before: int) -> tuple[Record, int]:
        """The baskets that these events close, and how many open ones were voided.

        The baskets' clock runs `gap` behind that of the events, so windows wait for them.
        """
        voids: list[Void] = []
        done, rows, clock = 0, _events(events), before
        for void in [*events.voids, None]:
            stop = len(events.batch) if void is None else void.row
            for _, (receipt, time, names, utilities, now) in zip(
                range(done, stop), rows, strict=False
            ):
                if now > self._due:
                    self._close_due(clock, now)
                clock = now
                self._add(receipt, now if time == NEVER else time, names, utilities, now)
            done = stop
            if void is not None and not self._drop(void):
                voids.append(void._replace(row=len(self._closed), clock=self._behind(clock)))
        self._close_due(clock, events.clock, everything=events.signal == "end")
        closed, self._closed = self._closed, []
        clocks = np.array([clock for _, clock in closed], np.int64)
        batch, last = _to_batch([basket for basket, _ in closed]), self._behind(events.clock)
        gathered = Record(events.serial, batch, clocks, last, voids, events.signal)
        return gathered, len(events.voids) - len(voids)

    def _add(
        self,
        receipt: tuple[str | None, str],
        time: int,
        names: list[str],
        utilities: list[int],
        clock: int,
    ) -> None:
        basket = None
        for near in tuple(self._by_receipt.get(receipt, ())):
            if near.first - self.gap <= time <= near.last + self.gap:
                basket = near if basket is None else self._join(basket, near)
        if basket is None:
            basket = Basket(self._next_number, receipt[1], receipt[0], time, time, 0, [], [])
            self._next_number += 1
            self._open(basket)
        elif time > basket.last:
            basket.last = time
        elif time < basket.first:
            basket.first = time
        basket.events += 1
        basket.names += names
        basket.utilities += utilities
        self._changed.add(basket.number)
        if basket.last + self._wait < clock:
            basket.held = clock - self.gap
        if basket.events >= self._cap:
            self._forget(basket)
            self._closed.append((basket, self._behind(clock)))

    def _join(self, basket: Basket, other: Basket) -> Basket:
        """An event that came out of order has bridged two baskets."""
        self._forget(other)
        basket.first, basket.last = min(basket.first, other.first), max(basket.last, other.last)
        basket.held = max(basket.held, other.held)
        basket.events += other.events
        basket.names += other.names
        basket.utilities += other.utilities
        return basket

    def _close_due(self, before: int, clock: int, *, everything: bool = False) -> None:
        earliest, latest = self._behind(before), self._behind(clock)
        while self._queue and (everything or self._queue[0][0] + self._wait < clock):
            last, number = self._queue.pop(0)
            if (basket := self.open.get(number)) is None:
                continue
            if basket.waits_from != last:
                self._queue.add((basket.waits_from, number))
            else:
                self._forget(basket)
                self._closed.append((basket, min(max(last, earliest), latest)))
        self._due = self._queue[0][0] + self._wait if self._queue else LATEST

    def _drop(self, void: Void) -> bool:
        baskets = self._by_receipt.get((void.key, void.id))
        if baskets:
            self._forget(max(baskets, key=lambda basket: basket.last))
        return baskets is not None

    def _open(self, basket: Basket) -> None:
        self.open[basket.number] = basket
        self._by_receipt.setdefault((basket.key, basket.id), []).append(basket)
        self._queue.add((basket.waits_from, basket.number))
        self._due = min(self._due, basket.waits_from + self._wait)

    def _forget(self, basket: Basket) -> None:
        del self.open[basket.number]
        self._changed.add(basket.number)
        baskets = self._by_receipt[basket.key, basket.id]
        baskets.remove(basket)
        if not baskets:
            del self._by_receipt[basket.key, basket.id]

    def _behind(self, clock: int) -> int:
        return max(clock - self.gap, NEVER)


def _events(
    record: Record,
) -> Iterator[tuple[tuple[str | None, str], int, list[str], list[int], int]]:
    batch = record.batch
    if batch.ids is None:
        return iter(())
    receipts = zip(repeat(None) if batch.keys is None else batch.keys, batch.ids, strict=False)
    names = np.array(batch.names, object)[batch.items].tolist()
    starts, stops = batch.offsets[:-1].tolist(), batch.offsets[1:].tolist()
    # Lazily: a list of a million slices would keep the garbage collector busy.
    columns = (
        map(names.__getitem__, map(slice, starts, stops)),
        map(batch.utilities.tolist().__getitem__, map(slice, starts, stops)),
    )
    return zip(receipts, batch.times.tolist(), *columns, record.clocks.tolist(), strict=True)


def _to_batch(baskets: Sequence[Basket]) -> Batch:
    lines = list(chain.from_iterable(basket.names for basket in baskets))
    places = {name: place for place, name in enumerate(dict.fromkeys(lines))}
    keys = [basket.key for basket in baskets]
    return Batch(
        list(places),
        offsets_of(np.array([len(basket.names) for basket in baskets], np.int64)),
        np.fromiter(map(places.__getitem__, lines), np.int32),
        np.fromiter(chain.from_iterable(basket.utilities for basket in baskets), np.int64),
        np.array([basket.last for basket in baskets], np.int64),
        np.array([basket.id for basket in baskets], object),
        np.array(keys, object) if any(key is not None for key in keys) else None,
    )
