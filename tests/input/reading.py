"""Reads a source and lays the result out for comparing."""

from decimal import Decimal

from streamminer.formats.reading.reader import Reader
from streamminer.model.batch import NO_TIME
from streamminer.model.input_options import InputOptions
from streamminer.model.money import format_units
from streamminer.model.times import format_time


def read(source, notify=None, **options):
    return Reader(InputOptions.of(**options), notify).read(source).batch


def baskets(batch, decimals=6):
    """Each row as {item: utility}, with utilities as plain decimals."""
    rows = []
    for start, end in zip(batch.offsets[:-1], batch.offsets[1:], strict=True):
        sums = {}
        for item, units in zip(batch.items[start:end], batch.utilities[start:end], strict=True):
            sums[batch.names[item]] = sums.get(batch.names[item], 0) + int(units)
        rows.append({name: format_units(units, decimals) for name, units in sums.items()})
    return rows


def times(batch):
    return [None if time == NO_TIME else format_time(time) for time in batch.times.tolist()]


def total(batch):
    return Decimal(sum(batch.utilities.tolist())).scaleb(-6)
