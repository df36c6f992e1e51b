"""Itemsets in columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from streamminer.model.arrays import Int32s, Int64s, pick_rows


@dataclass(frozen=True, slots=True, eq=False)
class Itemsets:
    """Itemset `i` holds `items[offsets[i]:offsets[i + 1]]`, ascending."""

    names: Sequence[str]
    """Sorted by code point, so ascending items are sorted names. Some may be unused."""
    offsets: Int64s
    items: Int32s
    utilities: Int64s
    supports: Int64s
    item_utilities: Int64s | None
    """The utility unit arrays, beside `items`; None if the search was told to skip them."""

    def __len__(self) -> int:
        return len(self.utilities)

    @classmethod
    def empty(cls) -> Self:
        nothing = np.zeros(0, np.int64)
        return cls((), np.zeros(1, np.int64), np.zeros(0, np.int32), nothing, nothing, nothing)

    def take(self, rows: Int64s) -> "Itemsets":
        offsets, entries = pick_rows(self.offsets, rows)
        units = None if self.item_utilities is None else self.item_utilities[entries]
        utilities, supports = self.utilities[rows], self.supports[rows]
        return Itemsets(self.names, offsets, self.items[entries], utilities, supports, units)

    def head(self, count: int) -> "Itemsets":
        return self if count >= len(self) else self.take(np.arange(count))

    def names_of(self, row: int) -> tuple[str, ...]:
        items = self.items[self.offsets[row] : self.offsets[row + 1]]
        return tuple(map(self.names.__getitem__, items.tolist()))
