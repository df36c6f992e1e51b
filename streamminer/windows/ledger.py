"""The windows of the whole stream and of each key, as they stand after a given transaction."""

import difflib
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

import msgspec
import numpy as np

from streamminer.mining.live import LiveWindow
from streamminer.model.arrays import Int64s
from streamminer.model.errors import InputError
from streamminer.windows.chunk import Range
from streamminer.windows.plan import Grid, Plan
from streamminer.windows.record import NEVER, Record, Void, rows_by_key
from streamminer.windows.track import KeyState, Track


class StreamState(msgspec.Struct, kw_only=True):
    """With the records that its windows hold, all that a stream needs to go on."""

    serial: int = 0
    clock: int = NEVER
    closed: int | None = None
    """The last window end that the clock has passed."""
    keys: list[KeyState] = msgspec.field(default_factory=lambda: [KeyState(None)])
    """The whole stream's comes first."""
    overdue: list[tuple[int, str | None]] = []
    """The end and key of each published window that late data has changed."""
    revise_at: int | None = None
    late: int = 0
    voided: int = 0
    unmatched_voids: int = 0


class Window(NamedTuple):
    """Good until the stream is next used."""

    live: LiveWindow
    key: str | None = None
    start: int | None = None
    end: int | None = None


WasIdle = Callable[[str], bool]
"""Whether a key has been let go before."""


def _never(key: str) -> bool:
    return False


def check_key(
    key: str | None, known: Collection[str | None], was_idle: WasIdle = _never, *, keyed: bool
) -> None:
    if key is None:
        return
    if not keyed:
        raise InputError("--key needs a stream that is split into keys: give --key-by")
    if key not in known and not was_idle(key):
        near = difflib.get_close_matches(key, [name for name in known if name], n=1)
        hint = f"; did you mean {near[0]!r}?" if near else ""
        raise InputError(f"no transaction has the key {key!r}{hint}")


class Ledger:
    def __init__(
        self,
        plan: Plan,
        state: StreamState,
        *,
        keep_tree: bool = True,
        was_idle: WasIdle | None = None,
    ) -> None:
        self.plan, self.state, self.grid = plan, state, Grid(plan)
        self._keep_tree, self._was_idle = keep_tree, was_idle or _never
        self.tracks = {key.key: Track(plan, key, keep_tree=keep_tree) for key in state.keys}
        self.whole = self.tracks[None]

    def knows(self, key: str | None) -> bool:
        return key is None or key in self.tracks or self._was_idle(key)

    def track(self, key: str | None) -> Track:
        """It is made if need be."""
        if key not in self.tracks:
            self.state.keys.append(KeyState(key))
            self.tracks[key] = Track(self.plan, self.state.keys[-1], keep_tree=self._keep_tree)
        return self.tracks[key]

    def let_go(self) -> list[KeyState]:
        """Between records: drop and give the keys that hold nothing and are owed no snapshot."""
        if not self.plan.lets_keys_go:
            return []
        floor, overdue = self.floor(self.whole.state), {key for _, key in self.state.overdue}
        idle = [
            each
            for each in self.state.keys[1:]
            if each.newest < floor and not (each.showing or each.unpublished or each.key in overdue)
        ]
        for each in idle:
            del self.tracks[each.key]
        self.state.keys = [track.state for track in self.tracks.values()]
        return idle

    def take(
        self, record: Record, only: Collection[str | None] | None = None
    ) -> list[tuple[Track, Int64s]]:
        """Hand the rows to their tracks, or `only` these, and give each track with its serials."""
        if not len(record.batch):
            return []
        serials, shares = np.arange(record.serial, record.stop), []
        if only is None or None in only:
            self.whole.take(record.batch, serials)
            shares.append((self.whole, serials))
        for key, rows in rows_by_key(record.batch) if self.plan.keyed else ():
            if only is not None and key not in only:
                continue
            shares.append((self.track(key), serials[rows]))
            self.tracks[key].take(record.batch.take(rows), shares[-1][1])
        return shares

    def current(self, key: str | None) -> Track:
        track = self.tracks[key]
        track.step_to(self.state.serial)
        return track

    def replay(
        self, record: Record, voided: Iterable[int], only: Collection[str | None] | None = None
    ) -> None:
        """Refill the windows with a record from before `state`, less these of its serials."""
        # A record may also have old rows of keys that have been let go.
        tracks = [track for track, _ in self.take(record, self.tracks if only is None else only)]
        for track in tracks:
            track.step_to(record.stop, counting=False)
        for serial in voided:
            self.whole.rows.strike(serial)
            key = None if record.batch.keys is None else record.batch.keys[serial - record.serial]
            if key is not None and key in self.tracks:
                self.tracks[key].rows.strike(serial)
        self.expire(tracks)

    def void(self, void: Void) -> tuple[int, int, list[Track]] | None:
        """The serial and time of the transaction that it took out, and whose windows changed."""
        self.current(None)
        if (key := void.key if self.plan.keyed else None) not in self.tracks:
            return None
        owner = self.current(key)
        found = owner.rows.void(void, self.held(owner), keyed=self.plan.keyed)
        if found is None:
            return None
        (serial, time), changed = found, [owner]
        if owner is not self.whole:
            place, held = self.whole.rows.strike(serial), self.held(self.whole)
            if place is not None and place >= held.first and time >= held.start:
                changed.append(self.whole)
        return serial, time, changed

    def held(self, track: Track) -> Range:
        """The rows that a trigger or a query can still ask for."""
        count = self.plan.window.count
        first = max(track.seen - count, 0) if count else 0
        return Range(first, track.seen, self.floor(track.state))

    def floor(self, key: KeyState) -> int:
        """The oldest time that this key's windows can still hold."""
        span, closed = self.plan.window.span, self.state.closed
        newest = (self.whole.state if self.plan.every.span else key).newest
        if not span or newest == NEVER:
            return NEVER
        if not self.plan.every.span:
            return newest + 1 - span
        if closed is None:
            return NEVER
        return min(newest + 1 - span, self.grid.start(self.grid.after(closed)))

    def expire(self, tracks: Iterable[Track]) -> None:
        for track in tracks if self.plan.window else ():
            held = self.held(track)
            track.rows.expire(held.first, held.start)

    def oldest_serial(self, *, whole: bool = True) -> int | None:
        """The first transaction that any window holds; `whole` counts the whole stream's."""
        tracks = (t for t in self.tracks.values() if whole or t is not self.whole)
        serials = (track.rows.oldest_serial(self.held(track)) for track in tracks)
        return min((serial for serial in serials if serial is not None), default=None)

    def newest_bounds(self, track: Track) -> tuple[int | None, int | None]:
        """The start and end of a span of time that ends at this track's newest transaction."""
        span, newest = self.plan.window.span, track.state.newest
        return (newest + 1 - span, newest + 1) if span and newest != NEVER else (None, None)

    def window(self, key: str | None, start: int | None, end: int | None) -> Window:
        track = self.current(key)
        rows = self.held(track)
        if end is not None and not self.plan.window.count:
            rows = rows._replace(start=NEVER if start is None else start, end=end)
        return Window(track.rows.show(rows), key, start, end)

    def newest(self, key: str | None = None) -> Window:
        """What a query on demand sees."""
        check_key(key, self.tracks, self._was_idle, keyed=self.plan.keyed)
        bounds = self.newest_bounds(self.current(None))
        if key not in self.tracks:
            return Window(LiveWindow(self.plan.decimals, keep_tree=False), key, *bounds)
        return self.window(key, *bounds)

    def index(self) -> None:
        """Bring the whole stream's indexes up to date, as far as the next trigger wants them."""
        rows, closed = self.held(self.current(None)), self.state.closed
        if self.plan.cuts_by_time:
            rows = rows._replace(end=NEVER if closed is None else self.grid.after(closed))
        self.whole.rows.show(rows)
