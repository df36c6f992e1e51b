"""The thread that owns the windows: from stored records to stored snapshots."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from streamminer.mining.snapshot import Snapshot
from streamminer.model.errors import CancelledError
from streamminer.model.execution import Execution
from streamminer.model.times import time_zone
from streamminer.service.archive import StoredPast, to_stored
from streamminer.service.backlog import Lookahead
from streamminer.service.desk import Desk
from streamminer.service.health import Health, wall_clock
from streamminer.service.options import StreamOptions
from streamminer.service.publisher import SNAPSHOTS, published_number
from streamminer.service.reporter import Reporter
from streamminer.store.marks import Cursor
from streamminer.store.outbox import Stored
from streamminer.store.recovery import restore_stream
from streamminer.store.store import Store
from streamminer.store.trimming import trim
from streamminer.windows.options import parse_extent
from streamminer.windows.stream import Trigger
from streamminer.windows.track import KeyState
from streamminer.windows.view import View

COMMIT_SECONDS = 0.2
"""Snapshots that come faster than this share a commit."""
TRIM_SECONDS = 5.0
_TRIM_SHARE = 0.02
"""Of this thread's time, once nothing old is left: a large window is slow to look through."""


class Engine:
    """A snapshot commits with the cursor of its trigger. After a crash the records since the
    checkpoint are applied again, and the triggers that the cursor covers are let pass."""

    def __init__(
        self,
        store: Store,
        health: Health,
        options: StreamOptions,
        execution: Execution,
        labels: Mapping[str, str],
        announce: Callable[[list[Snapshot]], None],
    ) -> None:
        self._store, self._health, self._labels, self._announce = store, health, labels, announce
        self._checkpoint, self._progress = store.checkpoint(), store.progress()
        self._stream = restore_stream(store, self._checkpoint, stop=health.stop)
        self._stream.ledger.index()
        self._past, self._retain = StoredPast(store), parse_extent(options.retain, "--retain")
        self._reporter = Reporter(
            dict(store.settings.queries),
            self._past,
            replace(execution, cancel=health.stop),
            self._progress.tally,
            only_on_change=options.only_on_change,
        )
        lookahead = Lookahead(store.log, self._stream, self._checkpoint.record)
        self._lookahead = lookahead if options.skip_to_newest else None
        self._made: list[tuple[Snapshot, Stored]] = []
        self._saved_record = self._checkpoint.record
        self._committed_at = self._saved_at = time.monotonic()
        self._trim_at = time.monotonic() + TRIM_SECONDS

    def run(self, desk: Desk, wake: threading.Event, finished: threading.Event) -> None:
        """Until `finished` is set and all that is stored has been mined."""
        while not self._health.stop.is_set():
            wake.clear()
            is_last = finished.is_set()
            if self._checkpoint.record < (last := self._store.log.last_number()):
                self._apply(self._checkpoint.record + 1, desk)
            behind = self._checkpoint.record < last
            if _is_due(self._saved_at, COMMIT_SECONDS) or (not behind and (self._made or is_last)):
                self._save_checkpoint()
            if desk.is_due(behind=behind):
                self._serve(desk)
            elif is_last and not behind:
                return
            elif not behind:
                wake.wait(COMMIT_SECONDS)

    def trim(self) -> bool:
        """Only just after a checkpoint. Says whether there may be more to trim."""
        if not self._retain:
            return False
        store, last, ledger = self._store, self._checkpoint.record, self._stream.ledger
        published, began = published_number(store, SNAPSHOTS), time.thread_time()
        more = self._health.persist(
            "trimming", lambda: trim(store, ledger, last, self._retain, wall_clock(), published)
        )
        pause = max(TRIM_SECONDS, (time.thread_time() - began) / _TRIM_SHARE)
        self._trim_at = time.monotonic() + (0 if more else pause)
        return more

    def _apply(self, number: int, desk: Desk) -> None:
        for index, trigger in enumerate(self._stream.apply(self._store.log.read(number))):
            cursor = Cursor(number, self._stream.state.serial, index)
            if self._progress.cursor.covers(cursor):
                continue
            self._fire(trigger, number)
            self._progress.cursor = cursor
            if _is_due(self._committed_at, COMMIT_SECONDS):
                self._commit()
            if self._health.stop.is_set():
                raise CancelledError("stopped")
            if desk.is_due(behind=True):
                self._serve(desk)
        self._checkpoint.record = number
        self._past.forget()
        self._stream.ledger.index()

    def _fire(self, trigger: Trigger, record: int) -> None:
        if self._lookahead is not None and self._lookahead.is_overtaken(trigger):
            self._progress.tally.skipped_triggers += 1
            return
        if trigger.revised:
            # A revision is compared with its window's last snapshot, which is read from the store.
            if any((s.key, s.end) == (trigger.key, trigger.end) for _, s in self._made):
                self._commit()
            window = self._past.window(trigger, self._stream)
        else:
            window = self._stream.ledger.window(*trigger[:3])
        if window is not None:
            view = View(window, self._labels, time_zone(self._stream.plan.timezone))
            for snapshot in self._reporter.report(view, revised=trigger.revised):
                self._progress.last_snapshot_at = now = wall_clock()
                self._made.append((snapshot, to_stored(snapshot, record, now)))

    def _serve(self, desk: Desk) -> None:
        self._commit()
        desk.serve(self._stream.ledger)

    def _save_checkpoint(self) -> None:
        if self._saved_record != self._checkpoint.record:
            idle = self._stream.ledger.let_go()
            self._commit(with_checkpoint=True, idle=idle)
            self._reporter.forget(each.key for each in idle)
            self._saved_record, self._saved_at = self._checkpoint.record, time.monotonic()
            self._stream.voided.clear()
        if time.monotonic() >= self._trim_at:
            self.trim()

    def _commit(self, *, with_checkpoint: bool = False, idle: Sequence[KeyState] = ()) -> None:
        if not (self._made or with_checkpoint):
            return
        store, made = self._store, self._made
        self._progress.window_transactions = self._stream.ledger.whole.rows.indexed

        def write() -> None:
            store.outbox.add(stored for _, stored in made)
            store.database.put("progress", self._progress)
            if with_checkpoint:
                store.save_checkpoint(self._checkpoint.record, self._stream, idle)

        self._health.commit("mining", store.database, write)
        self._made, self._committed_at = [], time.monotonic()
        self._announce([snapshot for snapshot, _ in made])


def _is_due(since: float, seconds: float) -> bool:
    return time.monotonic() - since >= seconds
