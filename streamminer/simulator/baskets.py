"""Simulated baskets, in each shape that a user might hold them."""

from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from streamminer.model.arrays import Int32s, Int64s
from streamminer.model.batch import Batch, used_names
from streamminer.model.money import DEFAULT_DECIMALS
from streamminer.simulator.scenario import Scenario

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, slots=True, eq=False)
class Baskets:
    """Basket `b` holds the lines `offsets[b]:offsets[b + 1]`, and repeats no item."""

    scenario: Scenario
    numbers: Int64s
    times: Int64s
    """Microseconds since the Unix epoch."""
    keys: Int64s
    """Places in the scenario's keys."""
    offsets: Int64s
    items: Int32s
    quantities: Int64s

    def __len__(self) -> int:
        return len(self.numbers)

    def to_batch(self, decimals: int = DEFAULT_DECIMALS) -> Batch:
        """Without ids and keys. Prices are in cents, so `decimals` is 2 or more."""
        names, items = used_names(self.scenario.names, self.items)
        utilities = self.scenario.cents[self.items] * self.quantities * 10 ** (decimals - 2)
        return Batch(names, self.offsets, items, utilities, self.times)

    def to_frame(self) -> "pl.DataFrame":
        """One line item a row. A shop's columns: receipt, time, store, item, quantity, price."""
        import polars as pl

        scenario, columns = self.scenario, self.scenario.columns
        rows = np.repeat(np.arange(len(self)), np.diff(self.offsets))
        return pl.DataFrame(
            {
                columns.transaction: self.numbers[rows],
                "time": self.times[rows].view("datetime64[us]"),
                columns.key: pl.Series(scenario.keys).gather(self.keys[rows]),
                columns.item: pl.Series(scenario.names).gather(self.items),
                "quantity": self.quantities,
                "price": scenario.cents[self.items] / 100,
            }
        )

    def to_transactions(self) -> list[dict[str, Any]]:
        """One message a basket, in streamminer's own shape."""
        names, keys = self.scenario.names, self.scenario.keys
        prices = self.scenario.cents[self.items] / 100
        lines = [
            {"item": names[item], "quantity": quantity, "price": price}
            for item, quantity, price in _rows(self.items, self.quantities, prices)
        ]
        times = np.datetime_as_string(self.times.view("datetime64[us]"), "ms", "UTC")
        spans = pairwise(self.offsets.tolist())
        return [
            {"id": str(number), "time": time, "key": keys[key], "items": lines[slice(*span)]}
            for (number, time, key), span in zip(
                _rows(self.numbers, times, self.keys), spans, strict=True
            )
        ]

    def to_events(self) -> list[dict[str, Any]]:
        """One message a line item or click, with the fields that `to_frame` has as columns."""
        columns = self.scenario.columns
        return [
            {
                columns.transaction: basket["id"],
                "time": basket["time"],
                columns.key: basket["key"],
                columns.item: line["item"],
                "quantity": line["quantity"],
                "price": line["price"],
            }
            for basket in self.to_transactions()
            for line in basket["items"]
        ]


def _rows(*columns: np.ndarray[Any, Any]) -> "zip[tuple[Any, ...]]":
    return zip(*(column.tolist() for column in columns), strict=True)
