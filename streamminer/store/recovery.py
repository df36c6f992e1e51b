"""Which records the windows hold: those are read again at the start, and never trimmed."""

import threading
from collections import Counter

from streamminer.model.errors import CancelledError
from streamminer.store.log import Log
from streamminer.store.marks import Checkpoint
from streamminer.store.store import Store
from streamminer.windows.ledger import Ledger
from streamminer.windows.options import Extent
from streamminer.windows.record import NEVER
from streamminer.windows.stream import Stream


def restore_stream(
    store: Store,
    checkpoint: Checkpoint,
    *,
    keep_tree: bool = True,
    stop: threading.Event | None = None,
) -> Stream:
    """The stream as it stood at the checkpoint, with which it shares its state."""
    stream = Stream(store.settings.plan, checkpoint.stream, keep_tree=keep_tree)
    numbers = held_records(store.log, stream.ledger, checkpoint.record)
    store.log.check_unbroken(min(numbers, default=checkpoint.record + 1), checkpoint.record)
    for number in numbers:
        if stop is not None and stop.is_set():
            raise CancelledError("stopped")
        record = store.log.read(number)
        stream.ledger.replay(record, store.log.voided_in(record))
    return stream


def newest_stream(store: Store, *, keep_tree: bool) -> Stream:
    """The stream after all that is stored, for a caller that publishes nothing."""
    with store.database.transaction("DEFERRED"):
        checkpoint = store.checkpoint()
        stream = restore_stream(store, checkpoint, keep_tree=keep_tree)
        for number in range(checkpoint.record + 1, store.log.last_number() + 1):
            stream.skim(store.log.read(number))
    return stream


def held_records(log: Log, ledger: Ledger, last: int) -> list[int]:
    keys, count = ledger.state.keys, ledger.plan.window.count
    if not count:
        floor = min((ledger.floor(key) for key in keys if key.newest != NEVER), default=NEVER)
        return [number for number in log.overlapping(floor) if number <= last]
    missing = Counter({key.key: min(key.count, count) for key in keys if key.count})
    numbers = []
    for header in log.headers(1, last, backwards=True):
        if not missing:
            break
        shares = header.shares()
        if wanted := [key for key in shares if key in missing]:
            numbers.append(header.number)
        for key in wanted:
            missing[key] -= shares[key]
            if missing[key] <= 0:
                del missing[key]
    return numbers[::-1]


def trim(store: Store, ledger: Ledger, last: int, retain: Extent, now: int, published: int) -> None:
    """Drop old records and their snapshots. `ledger` stands at the checkpoint, `last`."""
    if retain.count:
        old, values = "serial + size <= ?", [ledger.state.serial - retain.count]
    else:
        # Without event times, age is time in the store. A record of no rows goes by its clock.
        old = (
            "CASE WHEN clock = ?2 AND newest = ?2 THEN received < ?4 "
            "WHEN size THEN newest < ?3 ELSE clock < ?3 END"
        )
        values = [NEVER, max(ledger.whole.state.newest - retain.span, NEVER), now - retain.span]
    spared = set(held_records(store.log, ledger, last))
    with store.database.transaction():
        if dropped := store.log.trim(spared, last, old, *values):
            store.outbox.trim(dropped, published)
    if dropped:
        store.database.shrink()
