"""Mining a whole source once."""

import logging
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from streamminer.formats.reading.decoded import Decoded, Notify
from streamminer.formats.reading.reader import Reader
from streamminer.mining.snapshot import Snapshot
from streamminer.model.batch import Batch
from streamminer.model.execution import Execution
from streamminer.model.input_options import InputOptions
from streamminer.model.options import refuse_unknown
from streamminer.model.query import Query
from streamminer.model.times import time_zone
from streamminer.windows.intake import Admitted, Intake
from streamminer.windows.ledger import check_key
from streamminer.windows.options import Size
from streamminer.windows.plan import Plan
from streamminer.windows.record import NEVER, Record, Void, rows_by_key
from streamminer.windows.stream import Stream
from streamminer.windows.view import View, window_of

log = logging.getLogger("streamminer")


def mine(
    source: Any,
    *,
    key: str | None = None,
    dedupe: Size = None,
    threads: int | None = None,
    cluster: Any = None,
    **options: Any,
) -> Snapshot:
    """The high-utility itemsets of a path, several paths, a data frame or transactions.

    `options` are those of a query (`min_utility`, `top`, `kind`, ...) and of input (`item`,
    `profits`, `decimals`, ...). With `key_by`, `key` picks one key's transactions.
    """
    refuse_unknown(options, Query.__struct_fields__ + InputOptions.__struct_fields__)
    query = Query.of(**_picked(options, Query.__struct_fields__))
    input_options = InputOptions.of(**_picked(options, InputOptions.__struct_fields__))
    view = load(source, input_options, key=key, dedupe=dedupe, notify=log.info)
    return view.mine(query, Execution(threads=threads, cluster=cluster, refresh=False))


def load(
    source: Any,
    options: InputOptions,
    *,
    key: str | None = None,
    dedupe: Size = None,
    notify: Notify | None = None,
) -> View:
    """All of a source, or one key of it, ready for questions."""
    reader = Reader(options, notify)
    batch = _transactions(reader.read(source), options, dedupe, notify)
    if key is not None:
        rows = dict(rows_by_key(batch))
        check_key(key := str(key), rows, keyed=bool(options.key_by))
        batch = batch.take(rows[key])
    return _view(batch, key, reader, options)


def load_keys(
    source: Any, options: InputOptions, *, dedupe: Size = None, notify: Notify | None = None
) -> Iterator[View]:
    """All of a source, then each of its keys in order."""
    reader = Reader(options, notify)
    batch = _transactions(reader.read(source), options, dedupe, notify)
    yield _view(batch, None, reader, options)
    for key, rows in sorted(rows_by_key(batch), key=lambda share: share[0]):
        yield _view(batch.take(rows), key, reader, options)


def admit(intake: Intake, decoded: Decoded, **timing: Any) -> Admitted:
    voids = [Void(void.row, void.id, void.key) for void in decoded.voids]
    stated_times = None if decoded.origins is None else decoded.batch.times
    return intake.admit(decoded.batch, voids, stated_times=stated_times, **timing)


def _view(batch: Batch, key: str | None, reader: Reader, options: InputOptions) -> View:
    window = window_of([batch], options.decimals, key)
    return View(window, reader.labels, time_zone(options.timezone))


def _transactions(
    decoded: Decoded, options: InputOptions, dedupe: Size, notify: Notify | None
) -> Batch:
    """What a stream of this input would count: no resends, no voided sales, whole baskets."""
    if decoded.origins is None and not options.events:
        return decoded.batch
    intake = Intake(options, dedupe=dedupe)
    # With the clock held still no basket closes early, so events may come in any order.
    records = admit(intake, decoded, clock=NEVER if options.events else None, signal="end").records
    if intake.state.duplicates and notify is not None:
        notify(f"left out {intake.state.duplicates:,} resent; --dedupe 0 counts them again")
    if not (intake.state.duplicates or options.events or decoded.voids):
        return decoded.batch
    return _without_voided(records, Plan(keyed=bool(options.key_by), decimals=options.decimals))


def _without_voided(records: list[Record], plan: Plan) -> Batch:
    batch = Batch.concat([record.batch for record in records])
    if not any(record.voids for record in records):
        return batch
    stream = Stream(plan)
    for record in records:
        stream.skim(record)
    return batch.take(np.delete(np.arange(len(batch)), stream.voided))


def _picked(options: Mapping[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name in names}
