"""What `explain`, `suggest` and trends ask of transactions."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from streamminer.model.arrays import Flags, Int32s, Int64s
from streamminer.model.batch import Batch
from streamminer.model.errors import InputError
from streamminer.model.text import tidy_names


class Lines(NamedTuple):
    """One line for each item of each row, ordered by row and then by item."""

    rows: Int64s
    items: Int64s
    utilities: Int64s


def item_names(items: Iterable[str | int] | str) -> tuple[str, ...]:
    names = tidy_names(items)
    if not names:
        raise InputError("name at least one item")
    return names


def places_in(names: Sequence[str], batch: Batch) -> Int32s:
    """For each of the batch's own names, its place in `names`, or -1."""
    place = {name: index for index, name in enumerate(names)}
    return np.array([place.get(name, -1) for name in batch.names], np.int32)


def lines_of(batch: Batch, places: Int32s) -> Lines:
    """The lines of the items that have a place, numbered by it. A repeated item is added up."""
    wanted: Flags = places >= 0
    lines = np.flatnonzero(wanted[batch.items])
    rows = np.searchsorted(batch.offsets, lines, side="right") - 1
    items, utilities = places[batch.items[lines]].astype(np.int64), batch.utilities[lines]
    keys = rows * (int(places.max(initial=0)) + 1) + items
    if (keys[1:] > keys[:-1]).all():
        return Lines(rows, items, utilities)
    order = np.argsort(keys, kind="stable")
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    firsts = order[starts]
    return Lines(rows[firsts], items[firsts], np.add.reduceat(utilities[order], starts))


def occurrences(batch: Batch, items: Sequence[str]) -> tuple[Int64s, Int64s]:
    """The rows that hold all the items, and a table of each item's utility in each of them."""
    lines = lines_of(batch, places_in(items, batch))
    is_whole = np.bincount(lines.rows, minlength=len(batch)) == len(items)
    return np.flatnonzero(is_whole), lines.utilities[is_whole[lines.rows]].reshape(-1, len(items))
