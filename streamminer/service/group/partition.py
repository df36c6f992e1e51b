"""The windows of one partition's keys, from its messages to what has to be committed."""

import logging
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

import msgspec
import numpy as np

from streamminer.connectors.errors import changed_source
from streamminer.connectors.kafka.shelf import Shelf
from streamminer.connectors.source import Messages
from streamminer.formats.reading.messages import MessageDecoder
from streamminer.formats.writing.snapshots import encode_snapshot
from streamminer.mining.snapshot import Snapshot
from streamminer.model.errors import CancelledError
from streamminer.model.execution import Execution
from streamminer.model.times import time_zone
from streamminer.service.group.diary import Diary, Reread, Step
from streamminer.service.group.past import Past
from streamminer.service.group.results import Results
from streamminer.service.group.rules import KeyedScreen, Terms
from streamminer.service.health import wall_clock
from streamminer.service.pacing import Pacer
from streamminer.service.reporter import Reporter
from streamminer.store.rejects import Refusal
from streamminer.store.tally import Tally
from streamminer.windows.chunk import FOREVER
from streamminer.windows.intake import IntakeState
from streamminer.windows.key_limit import check_new_keys
from streamminer.windows.ledger import StreamState, Window
from streamminer.windows.record import NEVER, Record, Signal
from streamminer.windows.stream import Stream, Trigger
from streamminer.windows.view import View

log = logging.getLogger(__name__)

FORMAT = 1


class Head(msgspec.Struct, kw_only=True):
    """Commits with the snapshots. With the diary and the results, it is all that a new owner
    needs besides the topic."""

    format: int = FORMAT
    fixed: dict[str, str]
    identity: dict[str, str]
    offset: int
    needed: int | None = None
    """Where the oldest open window starts in the topic."""
    forgotten: int = NEVER
    """The newest time in what can no longer be read again."""
    intake: IntakeState = msgspec.field(default_factory=IntakeState)
    stream: StreamState = msgspec.field(default_factory=StreamState)
    priced: bool | None = None
    rejected: int = 0
    fields_found: dict[str, bool] = {}
    """See `named_fields.Found`."""
    parts: dict[str, int] = {}
    """As in a sink's `Mark`."""


@dataclass(frozen=True, slots=True)
class Means:
    """What a partition is given to work with."""

    terms: Terms
    execution: Execution
    tally: Tally
    reread: Reread
    first_offset: Callable[[], int]
    claim: Callable[[Collection[str]], None]
    may_publish: Callable[[str], bool]


@dataclass(slots=True)
class Output:
    snapshots: list[tuple[Snapshot, bytes]] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)


class Partition:
    def __init__(self, name: str, head: Head, shelf: Shelf, means: Means) -> None:
        self.name, self.head, self.shelf, self._means = name, head, shelf, means
        self.output, self.results = Output(), Results(shelf)
        self.changed = False
        settings = means.terms.settings
        self._plan, self._zone = settings.plan, time_zone(settings.plan.timezone)
        self._screen = KeyedScreen(self._plan, settings.input, live=True)
        self._decoder = MessageDecoder(settings.input, None, head.priced)
        self._diary = Diary(shelf, settings, self._screen, means.reread)
        self.intake = self._diary.intake_before(None)
        self.stream = Stream(self._plan, head.stream, find_past=lambda *it: self._past.find(*it))
        self._reporter = Reporter(
            dict(settings.queries),
            self.results,
            means.execution,
            means.tally,
            only_on_change=means.terms.only_on_change,
        )
        self._past: Past = Past(self._diary, self.stream, means.first_offset)

    def rebuild(self, *, accept_loss: bool) -> None:
        """Refill the windows, the open baskets and the memory of resends from the topic."""
        first_offset = self._means.first_offset()
        if loss := self.loss(first_offset):
            if not accept_loss:
                raise changed_source(loss)
            log.warning("going on with partial windows", extra={"cause": loss})
        self._forget(first_offset)
        needed = FOREVER if self.head.needed is None else self.head.needed
        start = min(needed, self._offset_for_resends())
        if segments := [each for each in self._diary.segments if each.offset >= start]:
            self.intake = self._diary.intake_before(segments[0])
            voided = np.array(sorted(self._diary.voided()), np.int64)
            for record in self._diary.replay(segments, self.intake):
                first, stop = np.searchsorted(voided, [record.serial, record.stop])
                self.stream.ledger.replay(record, voided[first:stop].tolist())
        self.intake.state = self.head.intake
        self._pacer = Pacer(self._plan, self.intake, wall_clock())

    def loss(self, first_offset: int) -> str | None:
        if self.head.needed is None or self.head.needed >= first_offset:
            return None
        return (
            f"the retention of {self.name} is shorter than the window, which begins at offset "
            f"{self.head.needed}, while all before {first_offset} has aged out"
        )

    def take(self, messages: Messages | None, lag: int | None, now: int, *, ended: bool) -> None:
        """`now` is when the source said that `lag` was left."""
        values: list[bytes] = []
        offsets: Sequence[int] = ()
        stamps = np.zeros(0, np.int64)
        if messages is not None and messages.times is not None:
            self._diary.prepare(messages, self.intake)
            values, stamps, offsets = messages.values, messages.times, messages.offsets
        screened = self._screen.messages(
            self._decoder, values, stamps, lambda at: f"{self.name} offset {offsets[at]}", now
        )
        batch, clock = screened.batch, None
        signal: Signal | None = "end"
        if not ended:
            arrived = bool(len(batch) or screened.voids)
            clock, signal = self._pacer.decide({0: lag}, now, arrived=arrived)
        if not values and clock is None and signal is None:
            return
        check_new_keys(self.stream.ledger.tracks, batch)
        self._means.claim(() if batch.keys is None else set(batch.keys.tolist()))
        admitted = self.intake.admit(
            batch, screened.voids, stated_times=screened.stated_times, clock=clock, signal=signal
        )
        refused = bool(screened.refusals)
        step = Step(len(values), len(batch), now, self._decoder.priced, [], clock, ended, refused)
        self._diary.note(step, admitted, timed=bool(self.intake.dedupe.reach.span))
        self.output.refusals += screened.refusals
        self.head.rejected += len(screened.refusals)
        self.head.fields_found = self._screen.note_fields(screened, self.head.fields_found)
        self.changed = True
        for record in admitted.records:
            self._apply(record)

    def move_to(self, offset: int) -> None:
        self.changed |= offset != self.head.offset
        self.head.offset = offset

    def shelve(self) -> None:
        """Put on the shelf all that goes with the output so far."""
        head, diary = self.head, self._diary
        oldest = self.stream.ledger.oldest_serial(whole=False)
        if oldest is None and self.intake.open_baskets:
            oldest = head.intake.serial
        segment = None if oldest is None else diary.holding(oldest)
        head.needed, head.priced = None if segment is None else segment.offset, self._decoder.priced
        if diary.segments:
            late = self._past.revisable_from() - self._plan.window.span - self._plan.every.span
            wanted = [s.offset for s in diary.segments if s.newest >= late or s is segment]
            self._forget(min(*wanted, self._offset_for_resends(), diary.segments[-1].offset))
        diary.save()
        self.shelf.save("head", head)

    def view(self, window: Window) -> View:
        return View(window, self._decoder.labels, self._zone)

    def _apply(self, record: Record) -> None:
        cancel = self._means.execution.cancel
        for trigger in self.stream.apply(record):
            if cancel is not None and cancel.is_set():
                raise CancelledError("stopped")
            if trigger.key is not None and self._means.may_publish(trigger.key):
                self._fire(trigger)
        if self.stream.voided:
            self._diary.segments[-1].voided += self.stream.voided
            self.stream.voided.clear()
        self._past.forget()

    def _fire(self, trigger: Trigger) -> None:
        ledger = self.stream.ledger
        window = (
            self._past.window(trigger, self.head.forgotten)
            if trigger.revised
            else ledger.window(*trigger[:3])
        )
        if window is not None:
            for snapshot in self._reporter.report(self.view(window), revised=trigger.revised):
                encoded = encode_snapshot(snapshot)
                self.results.add(snapshot, encoded, self._past.revisable_from())
                self.output.snapshots.append((snapshot, encoded))

    def _offset_for_resends(self) -> int:
        dedupe, state = self.intake.dedupe, self.head.intake
        by_time, by_serial = dedupe.horizons(state.clock, state.serial)
        horizon = by_time if dedupe.reach.span else by_serial
        return next((s.offset for s in self._diary.segments if s.sighted >= horizon), FOREVER)

    def _forget(self, before: int) -> None:
        self.head.forgotten = max(self.head.forgotten, self._diary.forget(before))
