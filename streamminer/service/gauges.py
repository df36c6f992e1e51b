"""A status is the store's counters, and the few gauges that only a running service knows."""

import time
from collections import deque
from datetime import datetime

import msgspec

from streamminer.formats.reading.named_fields import absence
from streamminer.model.times import to_datetime
from streamminer.service.backlog import triggers_waiting
from streamminer.service.publisher import SNAPSHOTS, published_number
from streamminer.service.status import State, Status, join_problems
from streamminer.store.lock import is_locked
from streamminer.store.store import Store
from streamminer.windows.record import NEVER

_RATE_SECONDS = 10


class Gauges(msgspec.Struct, frozen=True, kw_only=True):
    state: State = "stopped"
    problem: str | None = None
    started_at: datetime | None = None
    lag: int | None = None
    throughput: float = 0.0


class Rate:
    """How fast a count has risen lately."""

    def __init__(self) -> None:
        self._samples: deque[tuple[float, int]] = deque()
        self.value = 0.0

    def sample(self, count: int) -> None:
        now, samples = time.monotonic(), self._samples
        while len(samples) > 1 and now - samples[0][0] > _RATE_SECONDS:
            samples.popleft()
        if samples and now > samples[0][0]:
            self.value = round((count - samples[0][1]) / (now - samples[0][0]), 1)
        samples.append((now, count))


def stored_gauges(store: Store) -> Gauges:
    """Those that the service last wrote down, unless it has been killed since."""
    gauges = store.database.get("gauges", Gauges) or Gauges()
    if is_locked(store.folder):
        if not store.settings.queries:
            # The writer is a Miner, which has no standing query and keeps no gauges.
            return Gauges(state="running")
        return gauges if gauges.state not in ("stopped", "failed") else Gauges(state="starting")
    return gauges if gauges.state == "failed" else Gauges()


def to_status(store: Store, gauges: Gauges) -> Status:
    with store.database.transaction("DEFERRED"):
        head, stream, progress = store.head(), store.checkpoint().stream, store.progress()
        unpublished = store.outbox.count_after(published_number(store, SNAPSHOTS))
        clock = store.log.last_clock()
    settings, intake, plan = store.settings, head.intake, store.settings.plan
    stream.serial = max(stream.serial, progress.cursor.serial)
    problem = join_problems(gauges.problem, absence(settings.input, head.fields_found))
    return Status(
        **msgspec.structs.asdict(msgspec.structs.replace(gauges, problem=problem)),
        **msgspec.structs.asdict(progress.tally),
        source=settings.source,
        sink=settings.sink,
        window=plan.window.text,
        every=plan.every.text,
        names=tuple(name for name, _ in settings.queries),
        keys=len(stream.keys) - 1,
        transactions=intake.serial,
        late=stream.late,
        duplicates=intake.duplicates,
        rejected=head.rejected,
        voided=stream.voided + intake.voided_baskets,
        unmatched_voids=stream.unmatched_voids,
        backlog=intake.serial - stream.serial,
        triggers_waiting=triggers_waiting(plan, stream, intake.serial, clock),
        unpublished=unpublished,
        set_aside=head.set_aside,
        open_baskets=head.open_baskets,
        window_transactions=progress.window_transactions,
        newest_time=None if intake.newest == NEVER else to_datetime(intake.newest),
        last_snapshot_at=to_datetime(at) if (at := progress.last_snapshot_at) else None,
    )
