"""Parsed transactions, taken apart into columns."""

from collections import defaultdict
from itertools import chain, count
from typing import Any

import numpy as np

from streamminer.formats.reading.message_types import lines_of
from streamminer.model.arrays import Floats, Int32s


class MessageColumns:
    """Fill it a few hundred at a time: their objects then come and go within the CPU's cache."""

    def __init__(self) -> None:
        self.ids: list[Any] = []
        self.times: list[Any] = []
        self.keys: list[Any] = []
        self.voids: list[Any] = []
        self.lengths: list[int] = []
        self._numbers: dict[Any, int] = defaultdict(count().__next__)
        self._items: list[Int32s] = [np.zeros(0, np.int32)]
        self._amounts: dict[str, list[Floats]] = defaultdict(list)

    def extend(self, transactions: list[Any]) -> None:
        self.ids += [each.id for each in transactions]
        self.times += [each.time for each in transactions]
        self.keys += [each.key for each in transactions]
        self.voids += [each.void for each in transactions]
        rows = [each.items for each in transactions]
        self.lengths += map(len, rows)
        lines = list(chain.from_iterable(rows))
        try:
            quantities = [line.quantity for line in lines]
        except AttributeError:  # Some are names alone.
            lines = list(chain.from_iterable(map(lines_of, transactions)))
            quantities = [line.quantity for line in lines]
        names = [line.item for line in lines]
        self._items.append(np.fromiter(map(self._numbers.__getitem__, names), np.int32, len(names)))
        self._add("quantity", quantities)
        self._add("price", [line.price for line in lines])
        self._add("utility", [line.utility for line in lines])

    def items(self) -> tuple[list[str], Int32s]:
        """The names, and each line's place among them."""
        return list(map(str, self._numbers)), np.concatenate(self._items)

    def amounts(self, role: str) -> Floats | None:
        """For each line, with NaN where it has none. None if no line has one."""
        values = np.concatenate([np.zeros(0), *self._amounts[role]])
        return None if np.isnan(values).all() else values

    def _add(self, role: str, values: list[Any]) -> None:
        size = len(values)
        is_blank = not size or (values[0] is None and values.count(None) == size)
        floats = np.full(size, np.nan) if is_blank else np.fromiter(values, np.float64, size)
        self._amounts[role].append(floats)
