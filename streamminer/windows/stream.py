"""Steps through records, and says when each snapshot is due."""

from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

import numpy as np

from streamminer.model.arrays import Int64s
from streamminer.model.times import EARLIEST, MINUTE
from streamminer.windows.chunk import FOREVER, Range
from streamminer.windows.ledger import Ledger, StreamState, WasIdle
from streamminer.windows.plan import Plan
from streamminer.windows.record import NEVER, Record, Signal, Void
from streamminer.windows.track import Track

REVISION_DELAY = MINUTE
"""In event time: stragglers that come together share one revision."""

# What happens between two rows, in this order.
_COUNTED, _VOIDED, _LATE = range(3)


FindPast = Callable[[Void, int, Collection[int]], tuple[int, int] | None]
"""From a void, its serial and the newly voided: the serial and time of a stored transaction."""


class Trigger(NamedTuple):
    key: str | None
    start: int | None
    end: int | None
    revised: bool = False
    """The window is no longer live: it has to be read from history."""
    followed: bool = False
    """The next window end will have a trigger for this key too, whatever arrives."""


class Stream:
    """The same rows give the same triggers, however they are cut into records.

    At each trigger the `ledger` stands at that trigger's row. `state` is whole between records.
    """

    def __init__(
        self,
        plan: Plan,
        state: StreamState | None = None,
        *,
        keep_tree: bool = True,
        find_past: FindPast | None = None,
        was_idle: WasIdle | None = None,
    ) -> None:
        self._find_past = find_past
        self.plan, self.state = plan, state or StreamState()
        self.ledger = Ledger(plan, self.state, keep_tree=keep_tree, was_idle=was_idle)
        self.voided: list[int] = []
        """The serials that voids took out, for whoever keeps history to collect."""
        self._grid = self.ledger.grid
        self._overdue = set(self.state.overdue)

    def skim(self, record: Record) -> None:
        """Apply a record, and let its triggers pass."""
        for _ in self.apply(record):
            pass

    def apply(self, record: Record) -> Iterator[Trigger]:
        self.state.serial = record.serial
        shares = self.ledger.take(record)
        tracks = [track for track, _ in shares]
        for row, kind, which in self._moments(record, shares):
            if kind == _COUNTED:
                self.state.serial = record.serial + row
                yield self._fire_now(tracks[which])
            elif kind == _VOIDED:
                yield from self._run_clock(record, row, record.voids[which].clock)
                self._void(record.voids[which])
            else:
                yield from self._run_clock(record, row, int(record.clocks[row]))
                self._straggle(record, row)
        yield from self._run_clock(record, len(record.batch), record.clock)
        for track in tracks:
            track.step_to(record.stop)
        if record.signal:
            yield from self._signal(record.signal)
        self.ledger.expire(tracks)
        self.state.overdue = self._sorted_overdue()

    def _moments(
        self, record: Record, shares: list[tuple[Track, Int64s]]
    ) -> list[tuple[int, int, int]]:
        """The row, kind and subject of all that needs a stop, apart from the clock."""
        moments = [(void.row, _VOIDED, which) for which, void in enumerate(record.voids)]
        if every := self.plan.every.count:
            for which, (track, serials) in enumerate(shares):
                last_rows = serials[(-track.state.count - 1) % every :: every].tolist()
                moments += [(serial + 1 - record.serial, _COUNTED, which) for serial in last_rows]
        if self.plan.cuts_by_time:
            passed = np.maximum(record.clocks, EARLIEST) - self.plan.grace
            if self.state.closed is not None:
                passed = np.maximum(passed, self.state.closed)
            behind = np.flatnonzero((record.batch.times < passed) & (record.batch.times != NEVER))
            moments += [(row, _LATE, 0) for row in behind.tolist()]
        return sorted(moments)

    def _run_clock(self, record: Record, limit: int, clock: int) -> Iterator[Trigger]:
        """Go on to row `limit`, stopping wherever the clock makes something due."""
        while self.plan.every.span and (due := self._due()) <= clock:
            row = min(limit, int(np.searchsorted(record.clocks, due)))
            self.state.serial = max(self.state.serial, record.serial + row)
            now = int(record.clocks[row]) if row < limit else clock
            yield from self._close_until(now - self.plan.grace)
        self.state.serial = record.serial + limit
        self.state.clock = max(self.state.clock, clock)

    def _due(self) -> int:
        closed, revise_at = self.state.closed, self.state.revise_at
        due = NEVER + 1 if closed is None else self._grid.after(closed) + self.plan.grace
        return due if revise_at is None else min(due, revise_at)

    def _close_until(self, time: int) -> Iterator[Trigger]:
        yield from self._revisions()
        while (end := self._next_end()) <= time:
            yield from self._close(end)
        if self.state.closed is None or self.state.closed < time:
            self.state.closed = self._grid.floor(time)

    def _next_end(self) -> int:
        """The next end with anything to publish, which jumps over a gap in the data."""
        whole, closed = self.ledger.current(None), self.state.closed
        following = NEVER if closed is None else self._grid.after(closed)
        # Transactions without a time, stored under another trigger, wait for one that has.
        if self._is_owed(whole) and whole.state.newest != NEVER:
            return self._grid.after(whole.state.newest) if closed is None else following
        since = NEVER + 1 if closed is None else self._news_start(following)
        earliest = self._earliest(whole, since, FOREVER)
        return FOREVER if earliest is None else max(following, self._grid.after(earliest))

    def _close(self, end: int) -> Iterator[Trigger]:
        since = self._news_start(end)
        for key in self._keys():
            track = self.ledger.current(key)
            active = self._earliest(track, since, end) is not None
            if active or self._is_owed(track):
                yield Trigger(key, since if self.plan.window.span else None, end, followed=active)
            track.state.showing, track.state.unpublished = active, False
        self.state.closed = end
        self.ledger.expire(self.ledger.tracks.values())

    def _news_start(self, end: int) -> int:
        """Transactions from this time on make the window that ends at `end` worth publishing."""
        return self._grid.start(end) if self.plan.window.span else self._grid.floor(end - 1)

    def _earliest(self, track: Track, start: int, end: int) -> int | None:
        if not self.plan.cuts_by_time:
            return None
        return track.rows.earliest(Range(0, track.seen, start, end))

    def _is_owed(self, track: Track) -> bool:
        return track.state.showing or (track.state.unpublished and not self.plan.window.span)

    def _straggle(self, record: Record, row: int) -> None:
        time, keys = int(record.batch.times[row]), record.batch.keys
        if self.state.closed is None or time >= self.state.closed:
            return
        self.state.late += 1
        self._change_past(self.ledger.whole, time)
        if self.plan.keyed and keys is not None and keys[row] is not None:
            self._change_past(self.ledger.tracks[keys[row]], time)

    def _void(self, void: Void) -> None:
        if (found := self.ledger.void(void) or self._void_past(void)) is None:
            self.state.unmatched_voids += 1
            return
        serial, time, tracks = found
        self.voided.append(serial)
        self.state.voided += 1
        for track in tracks:
            if not self.plan.cuts_by_time:
                track.state.unpublished = True
            elif self.state.closed is not None and NEVER < time < self.state.closed:
                self._change_past(track, time)

    def _void_past(self, void: Void) -> tuple[int, int, list[Track]] | None:
        """A transaction that has left the windows is still in history, and in a window of time."""
        ledger, key = self.ledger, void.key if self.plan.keyed else None
        if self._find_past is None or not self.plan.window or not ledger.knows(key):
            return None
        if (found := self._find_past(void, self.state.serial, self.voided)) is None:
            return None
        owners = [ledger.track(owner) for owner in dict.fromkeys([None, key])]
        return *found, owners if self.plan.cuts_by_time else []

    def _change_past(self, track: Track, time: int) -> None:
        """A later window shows the change if one covers it; otherwise its own is revised."""
        assert self.state.closed is not None
        grid = self._grid
        if not self.plan.window.span or time >= grid.start(grid.after(self.state.closed)):
            track.state.unpublished = True
        elif time >= grid.start(end := grid.after(time)):
            self._overdue.add((end, track.state.key))
            if self.state.revise_at is None:
                self.state.revise_at = max(self.state.clock, EARLIEST) + REVISION_DELAY

    def _revisions(self) -> Iterator[Trigger]:
        for end, key in self._sorted_overdue():
            yield Trigger(key, self._grid.start(end), end, revised=True)
        self._overdue.clear()
        self.state.revise_at = None

    def _signal(self, signal: Signal) -> Iterator[Trigger]:
        if self.plan.every.span:
            yield from self._finish_by_time() if signal == "end" else self._revisions()
        elif signal == "end" or (signal == "tick" and not self.plan.every):
            yield from map(self._fire_now, self._unpublished())

    def _finish_by_time(self) -> Iterator[Trigger]:
        """Publish the first window that ends after the newest transaction, again if need be."""
        if self.ledger.whole.state.newest == NEVER:
            return
        last, closed = self._grid.after(self.ledger.whole.state.newest), self.state.closed
        for track in self._unpublished() if closed is not None and closed >= last else ():
            track.state.unpublished = False
            if self.plan.window.span:
                self._overdue.add((last, track.state.key))
            else:
                yield Trigger(track.state.key, None, closed)
        if self.plan.window.span and (closed is None or closed < last):
            yield from self._close_until(last - 1)
            # It is empty if the newest transaction fell between two windows, or was voided.
            self.ledger.whole.state.showing = True
        yield from self._close_until(last)

    def _fire_now(self, track: Track) -> Trigger:
        track.step_to(self.state.serial)
        track.state.unpublished = False
        return Trigger(track.state.key, *self.ledger.newest_bounds(track))

    def _unpublished(self) -> list[Track]:
        tracks = map(self.ledger.tracks.__getitem__, self._keys())
        return [track for track in tracks if track.state.unpublished]

    def _keys(self) -> list[str | None]:
        return [None, *sorted(key for key in self.ledger.tracks if key is not None)]

    def _sorted_overdue(self) -> list[tuple[int, str | None]]:
        return sorted(self._overdue, key=lambda due: (due[0], due[1] is not None, due[1]))
