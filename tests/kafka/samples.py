"""Inputs for tests of the connectors."""

import threading
from contextlib import suppress

import numpy as np

from streamminer.connectors.errors import UnavailableError
from streamminer.connectors.kafka.source import KafkaSource
from streamminer.connectors.options import KafkaOptions, parse_topic
from streamminer.connectors.sink import Entry
from streamminer.formats.writing.snapshots import encode_snapshot
from streamminer.mining.snapshot import Snapshot, WindowSummary
from streamminer.model.itemsets import Itemsets
from streamminer.model.query import Query
from tests.kafka.topics import eventually


def snapshot(itemsets=1, **fields):
    rows = np.arange(itemsets)
    names, utilities = [f"item {row:07}" for row in rows], itemsets - rows
    offsets, supports = np.arange(itemsets + 1), np.ones(itemsets, np.int64)
    found = Itemsets(names, offsets, rows.astype(np.int32), utilities, supports, utilities)
    window = WindowSummary(itemsets, int(utilities.sum()))
    query = Query(min_utility=1)
    return Snapshot(itemsets=found, decimals=0, window=window, query=query, min_units=1, **fields)


def entry(number, itemsets=1, **fields):
    return Entry(
        number, encode_snapshot(snapshot(itemsets, **{"sequence": number} | fields), "json")
    )


def numbered(start, stop):
    return [b"%d" % number for number in range(start, stop)]


def source_of(address, position=None, stop=None, **options):
    stop = stop or threading.Event()
    return KafkaSource(parse_topic(address), position, KafkaOptions(**options), stop)


def read(source, count=0):
    """Poll, as the service does, until caught up with `count` values; and the last delivery."""
    values = []

    def done():
        with suppress(UnavailableError):
            delivery = source.poll(0.05)
            values.extend(value for found in delivery.messages for value in found.values)
            return len(values) >= count and delivery.caught_up and delivery

    delivery = eventually(done)
    return values, delivery
