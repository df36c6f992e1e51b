"""Transactions in columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np

from streamminer.model.arrays import Int32s, Int64s, Texts, offsets_of, pick_rows

NO_TIME = np.iinfo(np.int64).min


@dataclass(frozen=True, slots=True, eq=False)
class Batch:
    """Row `r` holds the lines `offsets[r]:offsets[r + 1]`, and `offsets[0]` is 0.

    No row is empty. A row may repeat an item: the index adds those lines up.
    """

    names: Sequence[str]
    """Distinct item names. A batch brings its own, so it can be stored or dropped whole."""
    offsets: Int64s
    items: Int32s
    """For each line, its place in `names`."""
    utilities: Int64s
    """For each line, in money units."""
    times: Int64s
    """For each row, microseconds since the Unix epoch, or `NO_TIME`."""
    ids: Texts | None = None
    """For each row, a string or None; None as a whole if no row has one. Likewise `keys`."""
    keys: Texts | None = None

    def __len__(self) -> int:
        return len(self.times)

    @classmethod
    def empty(cls) -> Self:
        nothing = np.zeros(0, np.int64)
        return cls((), np.zeros(1, np.int64), np.zeros(0, np.int32), nothing, nothing)

    def take(self, rows: Int64s) -> "Batch":
        """These rows, in this order, with only the names that they use."""
        offsets, lines = pick_rows(self.offsets, rows)
        names, items = used_names(self.names, self.items[lines])
        ids, keys = (None if texts is None else texts[rows] for texts in (self.ids, self.keys))
        return Batch(names, offsets, items, self.utilities[lines], self.times[rows], ids, keys)

    def slice(self, start: int, stop: int) -> "Batch":
        if start == 0 and stop >= len(self):
            return self
        return self.take(np.arange(start, min(stop, len(self))))

    @staticmethod
    def concat(batches: Sequence["Batch"]) -> "Batch":
        if len(batches) < 2:
            return batches[0] if batches else Batch.empty()
        names, items = merge_names([(batch.names, batch.items) for batch in batches])
        return Batch(
            names,
            offsets_of(np.concatenate([np.diff(batch.offsets) for batch in batches])),
            items,
            np.concatenate([batch.utilities for batch in batches]),
            np.concatenate([batch.times for batch in batches]),
            _concat_texts([(batch.ids, len(batch)) for batch in batches]),
            _concat_texts([(batch.keys, len(batch)) for batch in batches]),
        )


def used_names(names: Sequence[str], items: Int32s) -> tuple[list[str], Int32s]:
    """Drop the names that `items` does not point to, keeping their order."""
    if len(items) * 16 < len(names):
        used, renumbered = np.unique(items, return_inverse=True)
    else:
        seen = np.zeros(len(names), np.bool_)
        seen[items] = True
        used, renumbered = np.flatnonzero(seen).astype(np.int32), (np.cumsum(seen) - 1)[items]
    return [names[item] for item in used.tolist()], renumbered.astype(np.int32)


def merge_names(parts: Sequence[tuple[Sequence[str], Int32s]]) -> tuple[list[str], Int32s]:
    """Join item columns that each have their own names."""
    merged = list(dict.fromkeys(chain.from_iterable(names for names, _ in parts)))
    place = {name: index for index, name in enumerate(merged)}.__getitem__
    columns = [np.fromiter(map(place, names), np.int32)[items] for names, items in parts]
    return merged, np.concatenate(columns)


def _concat_texts(parts: list[tuple[Texts | None, int]]) -> Texts | None:
    if all(texts is None for texts, _ in parts):
        return None
    return np.concatenate([np.full(n, None) if texts is None else texts for texts, n in parts])
