"""What the store knows of the past: earlier snapshots, and windows that are no longer live."""

import logging

import numpy as np

from streamminer.formats.writing.decoding import decode_snapshot
from streamminer.formats.writing.snapshots import encode_snapshot
from streamminer.mining.snapshot import Snapshot
from streamminer.model.batch import Batch
from streamminer.model.times import format_time
from streamminer.store.outbox import Stored
from streamminer.store.store import Store
from streamminer.windows.chunk import FOREVER
from streamminer.windows.ledger import Window
from streamminer.windows.record import rows_by_key
from streamminer.windows.stream import Stream, Trigger
from streamminer.windows.view import window_of

log = logging.getLogger(__name__)

_MOST_READ_AHEAD = 1_000_000


def to_stored(snapshot: Snapshot, record: int, now: int) -> Stored:
    place = (snapshot.name, snapshot.key, snapshot.sequence, snapshot.revision)
    window = snapshot.window
    return Stored(*place, window.start, window.end, record, now, encode_snapshot(snapshot))


class StoredPast:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.forget()

    def forget(self) -> None:
        self._moment: tuple[int, int] | None = None
        self._span, self._rows, self._by_time = range(0), Batch.empty(), np.arange(0)
        self._shared_end: int | None = None
        self._shares: dict[str | None, Batch] = {}

    def latest(self, name: str | None, key: str | None) -> Snapshot | None:
        body = self._store.outbox.find(name, key)
        return None if body is None else decode_snapshot(body)

    def of_window(
        self, name: str | None, key: str | None, start: int | None, end: int | None
    ) -> Snapshot | None:
        body = self._store.outbox.of_window(name, key, start, end)
        return None if body is None else decode_snapshot(body)

    def window(self, trigger: Trigger, stream: Stream) -> Window | None:
        """A window to revise, as of the stream's present row. None if it is no longer whole."""
        key, start, end = trigger[:3]
        assert start is not None and end is not None
        if start <= self._store.log.trimmed().newest:
            log.warning("late data is older than --retain keeps", extra={"end": format_time(end)})
            return None
        if self._moment != (moment := (stream.state.serial, stream.state.voided)):
            self.forget()
            self._moment = moment
        # The keys of one window are revised one after another, so it is cut out once for all.
        if self._shared_end != end:
            whole = self._rows_of(start, end, stream)
            shares = rows_by_key(whole) if stream.plan.keyed else ()
            self._shared_end = end
            self._shares = {None: whole} | {each: whole.take(rows) for each, rows in shares}
        batch = self._shares.get(key, Batch.empty())
        return window_of([batch], stream.plan.decimals, key, start, end)

    def _rows_of(self, start: int, end: int, stream: Stream) -> Batch:
        """Input in no order has every window's rows in every record. So that it is not read once
        for each window, a run of revisions reads ahead, twice as far each time."""
        if start not in self._span or end > self._span.stop:
            length = self._span.stop - self._span.start
            follows = self._span.start <= start < self._span.stop + length
            further = max(end, start + 2 * length)
            if not (follows and self._load(start, further, stream, _MOST_READ_AHEAD)):
                self._load(start, end, stream, FOREVER)
        first, stop = np.searchsorted(self._rows.times, [start, end], sorter=self._by_time)
        return self._rows.take(self._by_time[first:stop])

    def _load(self, start: int, end: int, stream: Stream, most: int) -> bool:
        batches, state = [], stream.state
        for batch in self._store.log.history(
            None, start, end, before=state.serial, voided=stream.voided
        ):
            batches.append(batch)
            if (most := most - len(batch)) < 0:
                return False
        self._span, self._rows = range(start, end), Batch.concat(batches)
        self._by_time = np.argsort(self._rows.times, kind="stable")
        return True
