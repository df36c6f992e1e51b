"""Decodes a delivery, and sets aside what no window can take."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import msgspec
import numpy as np

from streamminer.connectors.source import Delivery
from streamminer.formats.reading.decoded import Reject
from streamminer.formats.reading.messages import MessageDecoder
from streamminer.formats.reading.named_fields import absence, found_in
from streamminer.model.arrays import Flags, Int64s, offsets_of
from streamminer.model.batch import NO_TIME, Batch
from streamminer.model.input_options import InputOptions
from streamminer.model.money import to_decimal
from streamminer.model.times import HOUR, format_time
from streamminer.store.rejects import Refusal
from streamminer.windows.plan import Plan
from streamminer.windows.record import NEVER, Void, keep_rows

log = logging.getLogger(__name__)

_JSON = msgspec.json.Encoder(decimal_format="number")


class Screened(NamedTuple):
    batch: Batch
    voids: Sequence[Void]
    stated_times: Int64s | None
    """Those that the messages gave themselves. None for a table's rows."""
    origins: Int64s
    """For each row, its place among the messages, or among the table's rows."""
    refusals: list[Refusal]


class Screen:
    def __init__(self, plan: Plan, options: InputOptions, *, live: bool) -> None:
        self._plan, self._options = plan, options
        self._warned_of: str | None = None
        # Only a window of time needs to know when a sale happened, rather than when it came.
        wants_times = bool(plan.every.span or options.events)
        self._borrows_times = live and wants_times and not plan.window.span

    def delivery(
        self,
        delivery: Delivery,
        decoder: MessageDecoder,
        place: Callable[[int, int], str],
        now: int,
    ) -> tuple[Screened, dict[int, int]]:
        """With the newest time that each partition gave."""
        if delivery.batch is not None:
            screened = self._rows(delivery.batch, now)
            return screened, {0: int(screened.batch.times.max(initial=NEVER))}
        parts = delivery.messages
        edges = offsets_of(np.array([len(part.values) for part in parts], np.int64))

        def position(message: int) -> str:
            which = int(np.searchsorted(edges, message, "right")) - 1
            return place(parts[which].partition, parts[which].offsets[message - edges[which]])

        stamps = [np.full(len(p.values), NEVER) if p.times is None else p.times for p in parts]
        values = list(chain.from_iterable(part.values for part in parts))
        screened = self.messages(
            decoder, values, np.concatenate([edges[:0], *stamps]), position, now
        )
        newest: dict[int, int] = {}
        shares = np.split(screened.batch.times, np.searchsorted(screened.origins, edges[1:]))
        for part, times in zip(parts, shares, strict=False):
            newest[part.partition] = int(times.max(initial=newest.get(part.partition, NEVER)))
        return screened, newest

    def messages(
        self,
        decoder: MessageDecoder,
        values: Sequence[bytes],
        stamps: Int64s,
        position: Callable[[int], str],
        now: int,
    ) -> Screened:
        """`stamps` has each record's own timestamp, for messages that state no time."""
        if not values:
            return Screened(Batch.empty(), (), None, np.arange(0), [])
        decoded = decoder.decode(values)
        assert decoded.origins is not None
        origins, stated = decoded.origins, decoded.batch.times
        batch = self._timed(decoded.batch, stamps[origins], now)
        kept = np.ones(len(batch), np.bool_)
        refused = [*decoded.rejects]
        for row, reason in self._faults(batch, kept, now):
            refused.append(Reject(int(origins[row]), reason, decoded.payloads[row]))
        refusals = [
            Refusal(position(message), reason, now, bytes(payload), int(stamps[message]))
            for message, reason, payload in sorted(refused, key=lambda reject: reject[0])
        ]
        voids = [Void(void.row, void.id, void.key) for void in decoded.voids]
        return Screened(*keep_rows(batch, voids, kept), stated[kept], origins[kept], refusals)

    def note_fields(self, screened: Screened, before: dict[str, bool]) -> dict[str, bool]:
        """A sale counts without a key or an id, so a misspelt field for one gets a warning."""
        if screened.stated_times is None:
            return before
        found = found_in(screened.batch, self._options, before)
        if (absent := absence(self._options, found)) and absent != self._warned_of:
            self._warned_of = absent
            log.warning("a field may be misspelt", extra={"cause": absent})
        return found

    def _rows(self, batch: Batch, now: int) -> Screened:
        kept = np.ones(len(batch), np.bool_)
        refusals = [
            Refusal(_row_name(batch, row), reason, now, self._as_json(batch, row), is_row=True)
            for row, reason in self._faults(batch, kept, now)
        ]
        return Screened(*keep_rows(batch, (), kept), None, np.flatnonzero(kept), refusals)

    def _timed(self, batch: Batch, stamps: Int64s, now: int) -> Batch:
        times = np.where(batch.times == NO_TIME, stamps, batch.times)
        if self._borrows_times:
            times[times == NO_TIME] = now
        return replace(batch, times=times)

    def _faults(self, batch: Batch, kept: Flags, now: int) -> Iterator[tuple[int, str]]:
        """Each row that has to be set aside, which is also cleared in `kept`."""
        kept &= batch.times <= now + HOUR
        if self._plan.needs_times:
            kept &= batch.times != NO_TIME
        for row in np.flatnonzero(~kept).tolist():
            if (time := int(batch.times[row])) == NO_TIME:
                yield row, "it has no time, which a window or trigger of time needs; see --time"
            else:
                yield row, f"its time {format_time(time)} is more than an hour in the future"

    def _as_json(self, batch: Batch, row: int) -> bytes:
        one, decimals = batch.slice(row, row + 1), self._plan.decimals
        lines = zip(one.items.tolist(), one.utilities.tolist(), strict=True)
        fields = {
            "id": None if one.ids is None else one.ids[0],
            "time": None if one.times[0] == NO_TIME else format_time(int(one.times[0])),
            "key": None if one.keys is None else one.keys[0],
            "items": [{"item": one.names[i], "utility": to_decimal(u, decimals)} for i, u in lines],
        }
        return _JSON.encode({name: value for name, value in fields.items() if value is not None})


def _row_name(batch: Batch, row: int) -> str:
    """A table's transaction has many lines, so its id says best where it is."""
    id = None if batch.ids is None else batch.ids[row]
    return "a transaction without an id" if id is None else f"transaction {id}"
