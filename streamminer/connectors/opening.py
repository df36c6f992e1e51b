"""Sources and sinks from their addresses. kafka-python is loaded only for a Kafka address."""

import io
import os
import sys
import threading
import time
from collections.abc import Mapping
from pathlib import Path

from streamminer.connectors.blocking import interruptible
from streamminer.connectors.files.sink import FileSink
from streamminer.connectors.files.sources import LinesSource, TableSource
from streamminer.connectors.files.streams import StandardOutputSink, StreamSource, unbuffered
from streamminer.connectors.options import KafkaOptions, is_kafka, parse_topic
from streamminer.connectors.sink import Sink
from streamminer.connectors.source import Position, Source
from streamminer.formats.reading.decoded import Notify
from streamminer.formats.reading.files import detect_format
from streamminer.formats.reading.reader import Reader
from streamminer.model.batch import Batch
from streamminer.model.errors import InputError
from streamminer.model.input_options import InputOptions

_FRESH_REQUEST_SECONDS = 60


def open_source(
    address: str,
    position: Position | None,
    *,
    input_options: InputOptions,
    kafka: KafkaOptions,
    stop: threading.Event,
    notify: Notify = lambda line: None,
    until_caught_up: bool = False,
    priced: bool | None = None,
) -> Source:
    """A file, `-` or `kafka://host:port/topic`. No broker is contacted before the first poll.

    `priced` says whether what was read before is worth money, as a table must then be too.
    """
    if is_kafka(address):
        from streamminer.connectors.kafka.source import KafkaSource

        return KafkaSource(parse_topic(address), position, kafka, stop, must_exist=until_caught_up)
    if address == "-":
        return StreamSource("standard input", lambda: unbuffered(sys.stdin), position)
    path = _as_path(address)
    if path.is_fifo() or path.is_char_device():
        return StreamSource(address, lambda: io.FileIO(path), position)
    if not path.is_file():
        raise InputError(f"cannot read {path}: {'a folder' if path.is_dir() else 'no such file'}")
    if detect_format(path, input_options) == "jsonl":
        return LinesSource(path, input_options.encoding, position, kafka.accept_changed_source)

    def read() -> tuple[Batch, Mapping[str, str], bool | None]:
        reader = Reader(input_options, notify)
        reader.priced = priced
        return interruptible(lambda: reader.read(path).batch, stop), reader.labels, reader.priced

    return TableSource(path, read, position, kafka.accept_changed_source)


def open_requests(
    address: str, position: Position | None, *, kafka: KafkaOptions, stop: threading.Event
) -> Source:
    """A control topic. With no position, those who asked long ago are no longer waiting."""
    from streamminer.connectors.kafka.source import KafkaSource

    since_ms = int((time.time() - _FRESH_REQUEST_SECONDS) * 1000)
    return KafkaSource(parse_topic(address), position, kafka, stop, since_ms=since_ms, lossy=True)


def open_sink(address: str, *, writer_id: str, kafka: KafkaOptions, stop: threading.Event) -> Sink:
    """`-`, a `.jsonl` file or a topic. `writer_id` belongs to one outbox for ever."""
    if is_kafka(address):
        from streamminer.connectors.kafka.sink import KafkaSink

        return KafkaSink(parse_topic(address), writer_id, kafka, stop)
    if address == "-":
        return StandardOutputSink(stop)
    path = _as_path(address)
    if path.suffix.lower() not in (".jsonl", ".ndjson") or path.is_dir() or path.is_fifo():
        raise InputError(f"--to is -, a .jsonl file or kafka://host:port/topic, not {address}")
    if not path.parent.is_dir():
        raise InputError(f"cannot write to {path}: there is no folder {path.parent}")
    if not os.access(path if path.exists() else path.parent, os.R_OK | os.W_OK):
        raise InputError(f"cannot write to {path}: permission denied")
    return FileSink(path)


def open_dead_letters(
    address: str, *, writer_id: str, kafka: KafkaOptions, stop: threading.Event
) -> Sink:
    """It takes entries made by `dead_letter`, numbered apart from the snapshots."""
    from streamminer.connectors.kafka.sink import DeadLetterSink

    return DeadLetterSink(parse_topic(address), f"{writer_id}-dead-letters", kafka, stop)


def _as_path(address: str) -> Path:
    scheme, found, _ = address.partition("://")
    if found and scheme.isalnum():
        raise InputError(f"{scheme}:// is not supported; use a file, - or kafka://host:port/topic")
    return Path(address)
