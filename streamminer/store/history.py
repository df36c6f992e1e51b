"""Any span of stored time, for a question on demand."""

from collections.abc import Iterator
from datetime import date

from streamminer.model.batch import Batch
from streamminer.model.errors import InputError
from streamminer.model.times import EARLIEST, format_time, parse_time, time_zone
from streamminer.store.recovery import newest_stream
from streamminer.store.store import Store
from streamminer.windows.chunk import FOREVER
from streamminer.windows.ledger import check_key
from streamminer.windows.record import NEVER

Time = str | float | date | None


def stored_keys(store: Store) -> list[str]:
    """Those that have a window."""
    checkpoint = store.checkpoint()
    keys = {state.key for state in checkpoint.stream.keys if state.key is not None}
    for header in store.log.headers(checkpoint.record + 1):
        keys.update(header.keys)
    return sorted(keys)


def parse_span(store: Store, since: Time, until: Time) -> tuple[int | None, int | None]:
    """Refuses a span that the store cannot give whole."""
    start, end = _parse(store, since, "--since"), _parse(store, until, "--until")
    if start is not None and end is not None and start >= end:
        raise InputError("--since must be before --until")
    intake = store.head().intake
    if intake.serial and intake.newest == NEVER:
        raise InputError("--since and --until need times, and the stored transactions have none")
    _check_whole(store, start)
    return start, end


def stored_batches(
    store: Store, key: str | None, span: tuple[int | None, int | None] | None = None
) -> Iterator[Batch]:
    """Without a span, all of history, also what has no time."""
    if key is not None:
        check_key(key, stored_keys(store), store.was_idle, keyed=store.settings.plan.keyed)
    voided = _pending_voids(store)
    if span is None:
        yield from store.log.history(key, voided=voided)
        return
    start, end = EARLIEST if span[0] is None else span[0], FOREVER if span[1] is None else span[1]
    yield from store.log.history(key, start, end, voided=voided)
    # A running service may have trimmed some of it meanwhile.
    _check_whole(store, span[0])


def _check_whole(store: Store, start: int | None) -> None:
    trimmed = store.log.trimmed().newest
    if trimmed != NEVER and (start is None or start <= trimmed):
        raise InputError(
            f"--retain has trimmed history up to {format_time(trimmed)}; give a --since after that"
        )


def _pending_voids(store: Store) -> list[int]:
    """Voids after the checkpoint have yet to find their transactions."""
    if not store.log.has_voids_after(store.checkpoint().record):
        return []
    # On the writer's own connection, this long read would hold ingest up.
    with Store(store.folder) as reader:
        return newest_stream(reader, keep_tree=False).voided


def _parse(store: Store, time: Time, option: str) -> int | None:
    try:
        return None if time is None else parse_time(time, time_zone(store.settings.plan.timezone))
    except InputError as error:
        raise InputError(f"{option}: {error}") from None
