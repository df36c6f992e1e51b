"""Reads published snapshots back from a topic, putting split ones together."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from streamminer.connectors.errors import UnavailableError
from streamminer.connectors.kafka.records import label_of
from streamminer.connectors.kafka.source import KafkaSource
from streamminer.connectors.options import KafkaOptions, parse_topic
from streamminer.formats.writing.decoding import decode_snapshot
from streamminer.formats.writing.parts import join_parts
from streamminer.mining.snapshot import Snapshot
from streamminer.model.options import build_options

log = logging.getLogger(__name__)


def read_snapshots(address: str, *, follow: bool = False, **options: Any) -> Iterator[Snapshot]:
    """The committed snapshots on `kafka://host:port/topic`, in order for each query and key.

    It ends with what the topic held at the start or, with `follow`, waits for more, through
    outages too. `options` are the TLS and SASL options.
    """
    messages = read_messages(address, follow=follow, **options)
    return (decode_snapshot(message) for message in messages if label_of(message).is_snapshot)


def read_messages(address: str, *, follow: bool = False, **options: Any) -> Iterator[bytes]:
    """Likewise, but still encoded, and with the refusals of requests."""
    kafka = build_options(KafkaOptions, options)
    source = KafkaSource(
        parse_topic(address), None, kafka, threading.Event(), must_exist=not follow
    )
    return join_parts(_values(source, follow))


def _values(source: KafkaSource, follow: bool) -> Iterator[bytes]:
    with closing(source):
        while True:
            try:
                delivery = source.poll(0.2)
            except UnavailableError as error:
                if not follow:
                    raise
                log.warning("waiting for Kafka", extra={"cause": str(error)})
                time.sleep(1)
                continue
            for messages in delivery.messages:
                yield from messages.values
            if delivery.backlog_read and not follow:
                return
