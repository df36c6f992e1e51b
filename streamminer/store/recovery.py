"""Builds the windows again from the store."""

import threading

from streamminer.model.errors import CancelledError
from streamminer.store.marks import Checkpoint
from streamminer.store.past_sales import PastSales
from streamminer.store.store import Store
from streamminer.windows.stream import Stream


def restore_stream(
    store: Store,
    checkpoint: Checkpoint,
    *,
    keep_tree: bool = True,
    stop: threading.Event | None = None,
) -> Stream:
    """The stream as it stood at the checkpoint, with which it shares its state."""
    plan = store.settings.plan
    past = PastSales(store.log, keyed=plan.keyed)
    stream = Stream(
        plan, checkpoint.stream, keep_tree=keep_tree, find_past=past.find, was_idle=store.was_idle
    )
    held = store.holding.records(stream.ledger, checkpoint.record)
    store.holding.check_unbroken(held, checkpoint.record)
    for number, keys in held.items():
        if stop is not None and stop.is_set():
            raise CancelledError("stopped")
        record = store.log.read(number)
        stream.ledger.replay(record, store.log.voided_in(record), keys)
    return stream


def newest_stream(store: Store, *, keep_tree: bool) -> Stream:
    """The stream after all that is stored, for a caller that publishes nothing."""
    with store.database.transaction("DEFERRED"):
        checkpoint = store.checkpoint()
        stream = restore_stream(store, checkpoint, keep_tree=keep_tree)
        for number in range(checkpoint.record + 1, store.log.last_number() + 1):
            stream.skim(store.log.read(number))
    return stream
