"""Closed windows that late data or a void has changed, read again from the topic."""

import logging
from collections.abc import Callable, Collection, Iterator, Sequence

import numpy as np

from streamminer.model.batch import Batch
from streamminer.model.times import format_time
from streamminer.service.group.diary import Diary, Segment
from streamminer.windows.chunk import FOREVER
from streamminer.windows.ledger import Window
from streamminer.windows.receipts import Receipts, latest_receipt, receipts_of
from streamminer.windows.record import Void, rows_by_key
from streamminer.windows.stream import Stream, Trigger
from streamminer.windows.view import window_of

log = logging.getLogger(__name__)

REVISABLE_WINDOWS = 24
"""Kafka holds this many of each key's past snapshots, which a revision is compared with."""


class Past:
    def __init__(self, diary: Diary, stream: Stream, first_offset: Callable[[], int]) -> None:
        self._diary, self._stream, self._first_offset = diary, stream, first_offset
        self._read: tuple[int, int, int] | None = None
        self._shares: dict[str, Batch] | None = None
        self._receipts: dict[int, tuple[int, Receipts]] = {}

    def revisable_from(self) -> int:
        """The oldest window end that late data can still revise."""
        plan, closed = self._stream.plan, self._stream.state.closed
        if not (plan.cuts_by_time and plan.window.span) or closed is None:
            return FOREVER
        return closed - (REVISABLE_WINDOWS - 1) * plan.every.span

    def window(self, trigger: Trigger, forgotten: int) -> Window | None:
        """As of the stream's present row. None if it is too old, or no longer whole."""
        (key, start, end), state = trigger[:3], self._stream.state
        assert key is not None and start is not None and end is not None
        # The keys of one window are revised one after another, so it is read once for all.
        if self._read != (wanted := (end, state.serial, state.voided)):
            self._read, self._shares = wanted, None
            segments = [s for s in self._diary.segments if s.newest >= start and s.oldest < end]
            is_known = end >= self.revisable_from() and start > forgotten
            if is_known and (not segments or segments[0].offset >= self._first_offset()):
                whole = Batch.concat(list(self._batches(segments, start, end)))
                self._shares = {each: whole.take(rows) for each, rows in rows_by_key(whole)}
        if self._shares is None:
            log.warning(
                "late data is too old to revise", extra={"key": key, "end": format_time(end)}
            )
            return None
        batch = self._shares.get(key, Batch.empty())
        return window_of([batch], self._stream.plan.decimals, key, start, end)

    def find(self, void: Void, present: int, voided: Collection[int]) -> tuple[int, int] | None:
        """The serial and time of the latest transaction that a void names, unless it is voided."""
        if self.revisable_from() == FOREVER:
            return None
        ledger, first = self._stream.ledger, self._first_offset()
        floor = ledger.floor(ledger.whole.state)
        segments = {s.offset: s for s in self._diary.segments if s.offset >= first}
        self._receipts = {at: known for at, known in self._receipts.items() if at in segments}
        latest = None
        for segment in segments.values():
            # The window has been searched, so what lies inside it can only overrule a find.
            if latest or segment.oldest < floor:
                receipts = self._receipts_of(segment)
                latest = latest_receipt(receipts, void, range(present), keyed=True) or latest
        return None if latest and latest[0] in {*voided, *self._diary.voided()} else latest

    def forget(self) -> None:
        self._read = self._shares = None

    def _receipts_of(self, segment: Segment) -> Receipts:
        """They are kept, as the next void needs them too."""
        size = len(segment.steps) + sum(step.messages + step.ended for step in segment.steps)
        if self._receipts.get(segment.offset, (None,))[0] != size:
            records = self._diary.replay([segment], self._diary.intake_before(segment))
            self._receipts[segment.offset] = size, receipts_of(records)
        return self._receipts[segment.offset][1]

    def _batches(self, segments: Sequence[Segment], start: int, end: int) -> Iterator[Batch]:
        diary, present = self._diary, self._stream.state.serial
        voided = [*diary.voided(), *self._stream.voided]
        for segment in segments:
            for record in diary.replay([segment], diary.intake_before(segment)):
                times, serials = record.batch.times, np.arange(record.serial, record.stop)
                inside = (times >= start) & (times < end) & (serials < present)
                yield record.batch.take(np.flatnonzero(inside & ~np.isin(serials, voided)))
