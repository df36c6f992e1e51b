"""What the store knows of the past: earlier snapshots, and windows that are no longer live."""

import logging

from streamminer.formats.writing.decoding import decode_snapshot
from streamminer.formats.writing.snapshots import encode_snapshot
from streamminer.mining.snapshot import Snapshot
from streamminer.model.batch import Batch
from streamminer.model.times import format_time
from streamminer.store.outbox import Stored
from streamminer.store.store import Store
from streamminer.windows.ledger import Window
from streamminer.windows.record import rows_by_key
from streamminer.windows.stream import Stream, Trigger
from streamminer.windows.view import window_of

log = logging.getLogger(__name__)


def to_stored(snapshot: Snapshot, record: int, now: int) -> Stored:
    place = (snapshot.name, snapshot.key, snapshot.sequence, snapshot.revision)
    window = snapshot.window
    return Stored(*place, window.start, window.end, record, now, encode_snapshot(snapshot))


class StoredPast:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._read: tuple[int, int, int] | None = None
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
        # The keys of one window are revised one after another, so it is read once for all.
        if self._read != (wanted := (end, stream.state.serial, stream.state.voided)):
            history = self._store.log.history(
                None, start, end, before=stream.state.serial, voided=stream.voided
            )
            whole = Batch.concat(list(history))
            self._read, self._shares = wanted, {None: whole}
            for each, rows in rows_by_key(whole) if stream.plan.keyed else ():
                self._shares[each] = whole.take(rows)
        batch = self._shares.get(key, Batch.empty())
        return window_of([batch], stream.plan.decimals, key, start, end)

    def forget(self) -> None:
        self._read, self._shares = None, {}
