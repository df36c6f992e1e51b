"""What a simulated business sells, and which patterns are planted in its baskets."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from streamminer.model.arrays import Floats, Int64s


class Bundle(NamedTuple):
    items: tuple[str, ...]
    share: float
    """The share of baskets that it is planted in."""


class Columns(NamedTuple):
    """What the business calls these in its exports."""

    transaction: str
    key: str
    item: str


@dataclass(frozen=True, slots=True, eq=False)
class Scenario:
    names: Sequence[str]
    cents: Int64s
    """Each item's price."""
    popularity: Floats
    """Each item's weight, where a line is chosen by chance."""
    bundles: tuple[Bundle, ...]
    promotion: Bundle
    """Planted only once the promotion has started."""
    keys: Sequence[str]
    """The stores or sites."""
    mean_lines: float
    """How many lines of an average basket are chosen by chance."""
    repeat_chance: float
    """The chance of one more unit of the same item."""
    columns: Columns


def long_tail(count: int) -> Floats:
    """Weights for items in order of popularity: a few best-sellers, and many that sell little."""
    return 1 / np.arange(8, count + 8, dtype=np.float64)
