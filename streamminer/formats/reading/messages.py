"""Messages to a batch. A bad one is set aside with its reason, and spoils no other."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

import numpy as np

from streamminer.formats.reading.amounts import Amounts
from streamminer.formats.reading.decoded import Decoded, Notify, Reject, Void
from streamminer.formats.reading.faults import Faults, quote
from streamminer.formats.reading.message_columns import MessageColumns
from streamminer.formats.reading.message_fields import Reshaper
from streamminer.formats.reading.message_parser import Parser, split
from streamminer.formats.reading.message_types import lines_of
from streamminer.formats.reading.names import faults_of, tidy_all, tidy_items
from streamminer.formats.reading.valuation import Money, Valuation
from streamminer.model.arrays import Int64s, Texts, offsets_of
from streamminer.model.batch import NO_TIME, Batch
from streamminer.model.errors import InputError
from streamminer.model.input_options import (
    MAX_LINES,
    MAX_MESSAGE_BYTES,
    InputOptions,
)
from streamminer.model.times import parse_time, plain_times, time_zone

_MESSAGES_A_STEP = 256


@dataclass(slots=True)
class _Parsed:
    """Transactions and voids in order, each with its message's number and its own bytes."""

    columns: MessageColumns = field(default_factory=MessageColumns)
    origins: list[int] = field(default_factory=list)
    payloads: list[Any] = field(default_factory=list)
    rejects: list[Reject] = field(default_factory=list)


class MessageDecoder:
    """Decodes the messages of one source, in order."""

    def __init__(
        self,
        options: InputOptions,
        notify: Notify | None = None,
        priced: bool | None = None,
        *,
        whole: bool = False,
    ) -> None:
        """`whole`: the caller sees all of the source, so it can wait for a price or a named
        time anywhere in it."""
        self._whole = whole
        self._needed_time = "" if whole else " and ".join(map(quote, options.time))
        self.valuation = Valuation(options, notify or (lambda _: None))
        self.labels, self.priced = self.valuation.labels, priced
        self._zone = time_zone(options.timezone)
        reshaper = Reshaper(options)
        self._parser, self._exact_parser = Parser(reshaper), Parser(reshaper, exact=True)

    @property
    def priced(self) -> bool | None:
        return self.valuation.priced

    @priced.setter
    def priced(self, priced: bool | None) -> None:
        self.valuation.priced = priced

    def decode(self, messages: Sequence[Any]) -> Decoded:
        """A message is JSON, MessagePack or a dict."""
        self.valuation.follow_profits()
        parsed = _Parsed()
        for first in range(0, len(messages), _MESSAGES_A_STEP):
            step = messages[first : first + _MESSAGES_A_STEP]
            parsed.columns.extend(self._parse(step, first, parsed))
        origins = np.array(parsed.origins, np.int64)
        faults = Faults(len(origins))
        batch = self._batch(parsed, faults)
        voided = parsed.columns.voids
        void_ids = _texts(voided, "the id to void", faults)
        if void_ids is not None:
            blank = [
                given is not None and not text for given, text in zip(voided, void_ids, strict=True)
            ]
            faults.add(np.array(blank), "the id to void is blank")
        refused = faults.reasons()
        rejects = [
            Reject(parsed.origins[r], refused[r], parsed.payloads[r]) for r in sorted(refused)
        ]
        rejects = sorted(parsed.rejects + rejects, key=attrgetter("message"))
        is_kept = ~faults.dropped & (batch.offsets[1:] > batch.offsets[:-1])
        if is_kept.all():
            return Decoded(batch, (), rejects, origins, parsed.payloads)
        kept = np.flatnonzero(is_kept)
        voids = [
            Void(int(np.searchsorted(kept, row)), void_id, _key(batch, row), parsed.origins[row])
            for row, void_id in enumerate(() if void_ids is None else void_ids)
            if void_id is not None and row not in refused
        ]
        payloads = [parsed.payloads[row] for row in kept.tolist()]
        return Decoded(batch.take(kept), voids, rejects, origins[kept], payloads)

    def _parse(self, messages: Sequence[Any], first: int, parsed: _Parsed) -> list[Any]:
        """The transactions and voids. One message is parsed with care, then all like it at once."""
        kinds = set(map(type, messages))
        come_in_runs = kinds == {dict} or (
            kinds == {bytes} and max(map(len, messages)) <= MAX_MESSAGE_BYTES
        )
        found: list[Any] = []
        place = 0
        while place < len(messages):
            found += self._parse_one(messages[place], first + place, parsed)
            place += 1
            if come_in_runs and found:
                run = self._parser.parse_alike(parsed.payloads[-1], messages[place:])
                parsed.origins += range(first + place, first + place + len(run))
                parsed.payloads += messages[place : place + len(run)]
                found += run
                place += len(run)
        return found

    def _parse_one(self, message: Any, number: int, parsed: _Parsed) -> Iterator[Any]:
        try:
            parts = split(message)
        except InputError as error:
            parsed.rejects.append(Reject(number, str(error), message))
            return
        for part in parts:
            try:
                yield self._parser.parse(part)
            except InputError as error:
                parsed.rejects.append(Reject(number, str(error), part))
            else:
                parsed.origins.append(number)
                parsed.payloads.append(part)

    def _batch(self, parsed: _Parsed, faults: Faults) -> Batch:
        """A row for each of `parsed`, so some are empty or bad."""
        columns = parsed.columns
        lengths = np.array(columns.lengths, np.int64)
        offsets = offsets_of(lengths)
        faults.add(lengths > MAX_LINES, f"more than the limit of {MAX_LINES:,} items")
        times = self._times(columns.times, faults)
        if self._needed_time:
            reason = f"it has no {self._needed_time} for the time; see --time"
            faults.add((times == NO_TIME) & (lengths > 0), reason)
        ids, keys = _texts(columns.ids, "its id", faults), _texts(columns.keys, "its key", faults)

        line_faults = Faults(int(offsets[-1]))
        names, items = tidy_items(*columns.items(), line_faults)
        money = self._money(parsed, offsets)
        if self.priced is None and not self._whole:
            for row in np.flatnonzero(~faults.dropped & (lengths > 0))[:1]:
                stated = money.stated(len(items))[offsets[row] : offsets[row + 1]]
                self.valuation.settle(has_price=bool(stated.any()))
        utilities = self.valuation.utilities(names, items, money, line_faults)
        mined_names, items = self.valuation.items(names, items, line_faults)
        faults.add_lines(line_faults, offsets)
        return Batch(mined_names, offsets, items, utilities, times, ids, keys)

    def _times(self, given: list[Any], faults: Faults) -> Int64s:
        if (plain := plain_times(given)) is not None:
            return np.array(plain, np.int64)
        known: dict[Any, int] = dict.fromkeys(given, NO_TIME)
        reasons = {}
        for time in known.keys() - {None, ""}:
            try:
                known[time] = parse_time(time, self._zone)
            except InputError as error:
                reasons[time] = f"its time {error}"
        if reasons:
            faults.add(np.array([time in reasons for time in given]), lambda r: reasons[given[r]])
        return np.fromiter(map(known.__getitem__, given), np.int64, len(given))

    def _money(self, parsed: _Parsed, offsets: Int64s) -> Money:
        @functools.cache
        def exact_lines(row: int) -> list[Any]:
            return lines_of(self._exact_parser.parse(parsed.payloads[row]))

        def amounts(role: str) -> Amounts | None:
            def exact(wanted: Int64s) -> list[str]:
                rows = np.searchsorted(offsets, wanted, "right") - 1
                places = zip(rows.tolist(), (wanted - offsets[rows]).tolist(), strict=True)
                return [str(getattr(exact_lines(row)[line], role)) for row, line in places]

            nearest = parsed.columns.amounts(role)
            return None if nearest is None else Amounts(nearest, exact)

        return Money(*map(amounts, Money._fields))


def _texts(values: list[Any], what: str, faults: Faults) -> Texts | None:
    if values.count(None) == len(values):
        return None
    if set(map(type, values)) != {str}:
        values = ["" if value is None else str(value) for value in values]
    texts = tidy_all(values)
    reasons = faults_of(texts, what)
    faults.add(np.fromiter(reasons, np.int64), reasons.__getitem__)
    return np.fromiter(
        texts if all(texts) else (text or None for text in texts), object, len(texts)
    )


def _key(batch: Batch, row: int) -> str | None:
    return None if batch.keys is None else batch.keys[row]
