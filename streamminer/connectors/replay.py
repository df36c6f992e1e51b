"""Feeds files to a topic, at a rate or flat out."""

import math
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import groupby, islice, repeat
from os import PathLike, fspath
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from streamminer.connectors.errors import UnavailableError
from streamminer.connectors.kafka.connection import Connection
from streamminer.connectors.kafka.records import RECORD_OVERHEAD
from streamminer.connectors.kafka.topics import describe_or_create, rules_of
from streamminer.connectors.opening import open_source
from streamminer.connectors.options import KafkaOptions, Topic, parse_topic
from streamminer.formats.reading.decoded import Decoded, Notify
from streamminer.formats.reading.files import detect_format
from streamminer.formats.reading.message_fields import Reshaper
from streamminer.formats.reading.message_parser import Parser, split
from streamminer.formats.reading.reader import Reader
from streamminer.model.batch import NO_TIME, Batch
from streamminer.model.errors import InputError, StreamMinerError
from streamminer.model.input_options import InputOptions
from streamminer.model.money import format_units

_SLICE_ROWS = 2000
_UNCONFIRMED_BYTES = 4 << 20
_json = msgspec.json.encode


class Message(NamedTuple):
    key: str | None
    value: bytes
    transactions: int
    place: str


def replay(
    paths: Sequence[str | PathLike[str]],
    to: str,
    *,
    input_options: InputOptions,
    kafka: KafkaOptions,
    rate: float | None = None,
    per_message: int = 1,
    partitions: int | None = None,
    notify: Notify = lambda line: None,
) -> int:
    """Send transactions, `rate` a second, and say how many. A missing topic is created.

    JSON Lines go as they are, voids and bad lines too, unless an option says how to read them.
    Anything else goes in time order, as messages that state each line's utility.
    """
    topic, names = parse_topic(to), [fspath(path) for path in paths]
    if rate is not None and not 0 < rate < math.inf:
        raise InputError("--rate must be a number of transactions a second, above 0")
    if per_message < 1 or (partitions is not None and not 1 <= partitions < 2**31):
        raise InputError("--per-message and --partitions must be 1 or more")
    if per_message == 1 and _goes_as_it_is(names, input_options):
        messages = _lines(names, input_options, kafka)
    else:
        decoded = Reader(input_options, notify).read(names)
        messages = _transactions(decoded, input_options, per_message)
    with closing(Connection(topic.servers, kafka, threading.Event())) as connection:
        sender = connection.call(lambda: _Sender(connection, topic, partitions or 1))
        try:
            connection.call(lambda: sender.send_all(messages, rate), math.inf)
        except UnavailableError as error:
            raise StreamMinerError(f"{error}; {sender.confirmed:,} were sent for sure") from None
    return sender.confirmed


class _Sender:
    def __init__(self, connection: Connection, topic: Topic, partitions: int) -> None:
        describe_or_create(connection.admin, topic.name, partitions)
        limit = rules_of(connection.admin, topic.name).max_message_bytes
        self._topic, self._room = topic, limit - RECORD_OVERHEAD
        self._producer = connection.producer(limit, linger_ms=5)
        self._unconfirmed: deque[tuple[Any, Message]] = deque()
        self._unconfirmed_bytes = self.confirmed = 0

    def send_all(self, messages: Iterator[Message], rate: float | None) -> None:
        due = time.monotonic()
        try:
            for message in messages:
                if rate:
                    # After a stall, go on at the rate instead of making up for it in a burst.
                    due = max(due, time.monotonic() - 1)
                    time.sleep(max(0, due - time.monotonic()))
                    due += message.transactions / rate
                self._send(message)
        finally:
            while self._unconfirmed:
                self._confirm_oldest()

    def _send(self, message: Message) -> None:
        key = None if message.key is None else message.key.encode()
        if len(message.value) + len(key or b"") > self._room:
            raise InputError(
                f"{message.place} is {len(message.value):,} bytes, too large for {self._topic}; "
                "raise the topic's max.message.bytes"
            )
        future = self._producer.send(self._topic.name, message.value, key)
        self._unconfirmed.append((future, message))
        self._unconfirmed_bytes += len(message.value)
        # The client's buffer has no limit of its own.
        while self._unconfirmed and (
            self._unconfirmed[0][0].is_done or self._unconfirmed_bytes > _UNCONFIRMED_BYTES
        ):
            self._confirm_oldest()

    def _confirm_oldest(self) -> None:
        future, message = self._unconfirmed[0]
        future.get()
        self._unconfirmed.popleft()
        self._unconfirmed_bytes -= len(message.value)
        self.confirmed += message.transactions


def _goes_as_it_is(names: Sequence[str], options: InputOptions) -> bool:
    kept = ("key_by", "events", "encoding", "input_format")
    if options != InputOptions(**{name: getattr(options, name) for name in kept}):
        return False
    # A pipe cannot be looked into without using it up.
    piped = [name == "-" or Path(name).is_fifo() for name in names]
    heads = (b"{" if is_pipe else None for is_pipe in piped)
    return set(map(detect_format, names, repeat(options), heads)) == {"jsonl"}


def _lines(names: Sequence[str], options: InputOptions, kafka: KafkaOptions) -> Iterator[Message]:
    opened = partial(open_source, input_options=options, kafka=kafka, stop=threading.Event())
    parser = Parser(Reshaper(options))
    for name in names:
        with closing(opened(name, None)) as source:
            ended = False
            while not ended:
                delivery = source.poll(1)
                ended = delivery.ended
                for found in delivery.messages:
                    for line, number in zip(found.values, found.offsets, strict=True):
                        value = line.removeprefix(b"\xef\xbb\xbf").strip()
                        yield Message(_key_in(value, parser), value, 1, source.place(0, number))


def _key_in(value: bytes, parser: Parser) -> str | None:
    try:
        keys = [parser.parse(part).key for part in split(value)[:1]]
    except InputError:
        return None
    return str(keys[0]).strip() if keys and keys[0] is not None else None


def _transactions(decoded: Decoded, options: InputOptions, per_message: int) -> Iterator[Message]:
    number = 1
    for key, neighbours in groupby(_documents(decoded, options), lambda row: row[0]):
        while values := [value for _, value in islice(neighbours, per_message)]:
            value = values[0] if per_message == 1 else b"[%b]" % b",".join(values)
            yield Message(key, value, len(values), f"the message of transaction {number:,}")
            number += len(values)


def _documents(decoded: Decoded, options: InputOptions) -> Iterator[tuple[str | None, bytes]]:
    done = 0
    for void in [*decoded.voids, None]:
        stop = void.row if void else len(decoded.batch)
        for at in range(done, stop, _SLICE_ROWS):
            yield from _encoded(decoded.batch.slice(at, min(at + _SLICE_ROWS, stop)), options)
        if void:
            yield _document(void.key, options, void=void.id)
        done = stop


def _document(key: str | None, options: InputOptions, **fields: Any) -> tuple[str | None, bytes]:
    # The key goes under its column's name too, so that `run` can be given the same --key-by.
    fields = {options.key_by or "key": key, "key": key} | fields
    return key, _json({name: value for name, value in fields.items() if value is not None})


def _encoded(batch: Batch, options: InputOptions) -> Iterator[tuple[str | None, bytes]]:
    amounts, which = np.unique(batch.utilities, return_inverse=True)
    heads = np.array([b'{"item":%b,"utility":' % _json(name) for name in batch.names], object)
    tails = [f"{format_units(units, options.decimals)}}}".encode() for units in amounts.tolist()]
    lines = (heads[batch.items] + np.array(tails, object)[which]).tolist()
    times = np.datetime_as_string(batch.times.view("datetime64[us]"), timezone="UTC").tolist()
    offsets = batch.offsets.tolist()
    for row in range(len(batch)):
        yield _document(
            None if batch.keys is None else batch.keys[row],
            options,
            id=None if batch.ids is None else batch.ids[row],
            time=None if batch.times[row] == NO_TIME else times[row],
            items=msgspec.Raw(b"[%b]" % b",".join(lines[offsets[row] : offsets[row + 1]])),
        )
