"""What a partition's messages cannot say for themselves, so that they can be read again.

Whether a message was a resend depends on older ones, and what is set aside or closed depends on
the wall clock. With those notes, a segment of the topic gives the records that it gave before.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence

import msgspec
import numpy as np

from streamminer.connectors.errors import BrokenStreamError
from streamminer.connectors.kafka.shelf import Shelf
from streamminer.connectors.source import Messages
from streamminer.formats.reading.messages import MessageDecoder
from streamminer.model.arrays import Int64s
from streamminer.model.times import MINUTE
from streamminer.service.screening import Screen, Screened
from streamminer.store.marks import Settings
from streamminer.windows.baskets import Basket
from streamminer.windows.chunk import FOREVER
from streamminer.windows.intake import Admitted, Intake, IntakeState
from streamminer.windows.record import NEVER, Record, keep_rows

SEGMENT_MESSAGES = 50_000
SEGMENT_SPAN = 10 * MINUTE
"""Of record timestamps, so that a segment ages out of the topic not much before its last row."""
STEP_MESSAGES = 10_000

Reread = Callable[[int], Messages]
"""Some of the partition's messages, from an offset on."""


class Step(msgspec.Struct, array_like=True):
    """One call to the intake, or several that come to the same."""

    messages: int
    rows: int
    now: int
    priced: bool | None
    resent: list[int] = []
    clock: int | None = None
    ended: bool = False
    refused: bool = False

    def absorb(self, later: "Step") -> bool:
        decided = self.clock is not None or later.clock is not None or self.ended or self.refused
        if decided or self.priced != later.priced or self.messages >= STEP_MESSAGES:
            return False
        self.resent += [self.rows + row for row in later.resent]
        self.messages, self.rows = self.messages + later.messages, self.rows + later.rows
        self.now, self.ended, self.refused = max(self.now, later.now), later.ended, later.refused
        return True


class Segment(msgspec.Struct, kw_only=True):
    offset: int
    stamp: int
    intake: IntakeState
    """As it was before the segment. The baskets that were open are shelved beside it."""
    steps: list[Step] = []
    voided: list[int] = []
    oldest: int = FOREVER
    newest: int = NEVER
    sighted: int = NEVER
    """How recent its newest transaction with an id is, on the scale that resends go by."""


class Diary:
    def __init__(self, shelf: Shelf, settings: Settings, screen: Screen, reread: Reread) -> None:
        self._shelf, self._settings, self._screen, self._reread = shelf, settings, screen, reread
        stored = (shelf.load(name, Segment) for name in shelf.names("segment/"))
        self.segments = sorted(stored, key=lambda segment: segment.offset)

    def prepare(self, messages: Messages, intake: Intake) -> None:
        """Call it before these are admitted: they may begin a segment."""
        stamp = NEVER if messages.times is None else int(messages.times[0])
        if self.segments:
            last = self.segments[-1]
            has_room = sum(step.messages for step in last.steps) < SEGMENT_MESSAGES
            if has_room and stamp - last.stamp < SEGMENT_SPAN:
                return
            self.save()
        offset, state = messages.offsets[0], msgspec.structs.replace(intake.state)
        self.segments.append(Segment(offset=offset, stamp=stamp, intake=state))
        if intake.baskets is not None:
            self._shelf.save(f"baskets/{offset}", list(intake.baskets.open.values()))

    def note(self, step: Step, admitted: Admitted, *, timed: bool) -> None:
        if not self.segments:
            return
        segment = self.segments[-1]
        if admitted.fresh is not None:
            step.resent = np.flatnonzero(~admitted.fresh).tolist()
        if not (segment.steps and segment.steps[-1].absorb(step)):
            segment.steps.append(step)
        for record in admitted.records:
            segment.oldest = int(record.batch.times.min(initial=segment.oldest))
            segment.newest = int(record.batch.times.max(initial=segment.newest))
        if admitted.sightings is not None:
            segment.sighted = max(segment.sighted, admitted.sightings.newest(timed=timed))

    def save(self) -> None:
        for segment in self.segments[-1:]:
            self._shelf.save(f"segment/{segment.offset}", segment)

    def holding(self, serial: int) -> Segment | None:
        """The segment that admitted this transaction."""
        return next((s for s in reversed(self.segments) if s.intake.serial <= serial), None)

    def voided(self) -> set[int]:
        return {serial for segment in self.segments for serial in segment.voided}

    def forget(self, before: int) -> int:
        """Drop the segments that begin before an offset, and give the newest time in them."""
        dropped = [segment for segment in self.segments if segment.offset < before]
        del self.segments[: len(dropped)]
        for segment in dropped:
            self._shelf.remove(f"segment/{segment.offset}")
            self._shelf.remove(f"baskets/{segment.offset}")
        return max((segment.newest for segment in dropped), default=NEVER)

    def intake_before(self, segment: Segment | None) -> Intake:
        settings, state, baskets = self._settings, None, []
        if segment is not None:
            state = msgspec.structs.replace(segment.intake)
            if settings.input.events:
                baskets = self._shelf.load(f"baskets/{segment.offset}", list[Basket])
        grace, dedupe = settings.plan.grace, settings.dedupe
        return Intake(settings.input, dedupe=dedupe, grace=grace, state=state, baskets=baskets)

    def replay(self, segments: Sequence[Segment], intake: Intake) -> Iterator[Record]:
        """Consecutive segments, through an intake that stands before the first."""
        steps = [step for segment in segments for step in segment.steps]
        decoder = MessageDecoder(self._settings.input)
        messages = self._recut(segments[0].offset, steps)
        for step, (values, stamps) in zip(steps, messages, strict=True):
            decoder.priced = step.priced
            screened = self._screen.messages(decoder, values, stamps, str, step.now)
            yield from _admit_again(screened, step, intake).records

    def _recut(self, offset: int, steps: Iterable[Step]) -> Iterator[tuple[list[bytes], Int64s]]:
        values: list[bytes] = []
        stamps = np.zeros(0, np.int64)
        for step in steps:
            while len(values) < step.messages:
                more = self._reread(offset)
                assert more.times is not None
                values, stamps = values + more.values, np.concatenate([stamps, more.times])
                offset = more.offsets[-1] + 1
            yield values[: step.messages], stamps[: step.messages]
            values, stamps = values[step.messages :], stamps[step.messages :]


def _admit_again(screened: Screened, step: Step, intake: Intake) -> Admitted:
    if len(screened.batch) != step.rows:
        raise BrokenStreamError(
            "the topic's messages no longer read as they did, so a window cannot be rebuilt; "
            "run the version that read them, or give a new --group"
        )
    fresh = np.ones(step.rows, np.bool_)
    fresh[step.resent] = False
    return intake.admit(
        *keep_rows(screened.batch, screened.voids, fresh),
        stated_times=None if screened.stated_times is None else screened.stated_times[fresh],
        clock=step.clock,
        signal="end" if step.ended else None,
    )
