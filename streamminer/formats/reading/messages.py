"""Messages to a batch. A bad one is set aside with its reason, and spoils no other."""

import functools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, count
from operator import attrgetter
from typing import Any

import numpy as np

from streamminer.formats.reading.amounts import Amounts
from streamminer.formats.reading.decoded import Decoded, Notify, Reject, Void
from streamminer.formats.reading.faults import Faults
from streamminer.formats.reading.message_fields import Reshaper
from streamminer.formats.reading.message_parser import Parser, split
from streamminer.formats.reading.message_types import Line, Transaction, lines_of
from streamminer.formats.reading.names import faults_of, tidy_all, tidy_items
from streamminer.formats.reading.valuation import Money, Valuation
from streamminer.model.arrays import Int32s, Int64s, Texts, offsets_of
from streamminer.model.batch import NO_TIME, Batch
from streamminer.model.errors import InputError
from streamminer.model.input_options import (
    MAX_LINES,
    MAX_MESSAGE_BYTES,
    InputOptions,
)
from streamminer.model.times import parse_time, plain_times, time_zone


@dataclass(slots=True)
class _Parsed:
    """Transactions and voids in order, each with its message's number and its own bytes."""

    transactions: list[Any] = field(default_factory=list)
    origins: list[int] = field(default_factory=list)
    payloads: list[Any] = field(default_factory=list)
    rejects: list[Reject] = field(default_factory=list)


class MessageDecoder:
    """Decodes the messages of one source, in order."""

    def __init__(
        self, options: InputOptions, notify: Notify | None = None, priced: bool = False
    ) -> None:
        self.valuation = Valuation(options, notify or (lambda _: None))
        self.labels, self.priced = self.valuation.labels, priced
        self._zone = time_zone(options.timezone)
        reshaper = Reshaper(options)
        self._parser, self._exact_parser = Parser(reshaper), Parser(reshaper, exact=True)

    @property
    def priced(self) -> bool:
        return self.valuation.priced

    @priced.setter
    def priced(self, priced: bool) -> None:
        self.valuation.priced = priced

    def decode(self, messages: Sequence[Any]) -> Decoded:
        """A message is JSON, MessagePack or a dict."""
        self.valuation.follow_profits()
        parsed = self._parse(messages)
        origins = np.array(parsed.origins, np.int64)
        faults = Faults(len(origins))
        batch = self._batch(parsed, faults)
        voided = [each.void for each in parsed.transactions]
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

    def _parse(self, messages: Sequence[Any]) -> _Parsed:
        parsed, kinds, rest = _Parsed(), set(map(type, messages)), iter(messages)
        come_in_runs = kinds == {dict} or (
            kinds == {bytes} and max(map(len, messages)) <= MAX_MESSAGE_BYTES
        )
        number = 0
        next(rest, None)  # From here on it is one ahead of `number`.
        while number < len(messages):
            self._parse_one(messages[number], number, parsed)
            number, before = number + 1, len(parsed.transactions)
            if come_in_runs and before:
                self._parser.parse_alike(parsed.payloads[-1], rest, parsed.transactions)
                start, number = number, number + len(parsed.transactions) - before
                parsed.origins += range(start, number)
                parsed.payloads += messages[start:number]
            else:
                next(rest, None)
        return parsed

    def _parse_one(self, message: Any, number: int, parsed: _Parsed) -> None:
        try:
            parts = split(message)
        except InputError as error:
            parsed.rejects.append(Reject(number, str(error), message))
            return
        for part in parts:
            try:
                parsed.transactions.append(self._parser.parse(part))
            except InputError as error:
                parsed.rejects.append(Reject(number, str(error), part))
            else:
                parsed.origins.append(number)
                parsed.payloads.append(part)

    def _batch(self, parsed: _Parsed, faults: Faults) -> Batch:
        """A row for each of `parsed`, so some are empty or bad."""
        transactions = parsed.transactions
        lengths, lines = _lines(transactions)
        offsets = offsets_of(lengths)
        faults.add(lengths > MAX_LINES, f"more than the limit of {MAX_LINES:,} items")
        times = self._times(transactions, faults)
        ids = _texts([each.id for each in transactions], "its id", faults)
        keys = _texts([each.key for each in transactions], "its key", faults)

        line_faults = Faults(len(lines))
        names, items = tidy_items(*_items(lines), line_faults)
        money = self._money(lines, parsed.payloads, offsets)
        utilities = self.valuation.utilities(names, items, money, line_faults)
        mined_names, items = self.valuation.items(names, items, line_faults)
        faults.add_lines(line_faults, offsets)
        return Batch(mined_names, offsets, items, utilities, times, ids, keys)

    def _times(self, transactions: list[Transaction[float]], faults: Faults) -> Int64s:
        given = [each.time for each in transactions]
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

    def _money(self, lines: list[Line[float]], payloads: list[Any], offsets: Int64s) -> Money:
        exact_lines = functools.cache(lambda row: lines_of(self._exact_parser.parse(payloads[row])))

        def amounts(name: str, values: list[Any]) -> Amounts | None:
            def exact(wanted: Int64s) -> list[str]:
                rows = np.searchsorted(offsets, wanted, "right") - 1
                places = zip(rows.tolist(), (wanted - offsets[rows]).tolist(), strict=True)
                return [str(getattr(exact_lines(row)[line], name)) for row, line in places]

            if not values or (values[0] is None and values.count(None) == len(values)):
                return None
            return Amounts(np.fromiter(values, np.float64, len(values)), exact)

        price = amounts("price", [line.price for line in lines])
        utility = amounts("utility", [line.utility for line in lines])
        return Money(amounts("quantity", [line.quantity for line in lines]), price, utility)


def _lines(transactions: list[Transaction[float]]) -> tuple[Int64s, list[Line[float]]]:
    rows: list[Any] = [each.items for each in transactions]
    lines = list(chain.from_iterable(rows))
    if not set(map(type, lines)).isdisjoint((str, int)):
        lines = list(chain.from_iterable(map(lines_of, transactions)))
    return np.fromiter(map(len, rows), np.int64, len(rows)), lines


def _items(lines: list[Line[float]]) -> tuple[list[str], Int32s]:
    given: list[Any] = [line.item for line in lines]
    numbers: dict[Any, int] = defaultdict(count().__next__)
    items = np.fromiter(map(numbers.__getitem__, given), np.int32, len(given))
    return list(map(str, numbers)), items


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
