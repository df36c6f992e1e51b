"""What `explain` and `suggest` answer."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from decimal import Decimal

import msgspec


def shares_of(units: Sequence[Decimal]) -> tuple[float, ...]:
    """Each item's part of the utility; nothing if that is not positive."""
    total = sum(units)
    return tuple(float(unit / total) for unit in units) if total > 0 else ()


def labels_of(names: Iterable[str], labels: Mapping[str, str] | None) -> dict[str, str]:
    """The part of a catalog that an answer needs."""
    return {name: labels[name] for name in names if name in labels} if labels else {}


class Transaction(msgspec.Struct, frozen=True):
    id: str | None
    time: datetime | None
    utility: Decimal
    """Of the itemset in this transaction."""


class TrendPoint(msgspec.Struct, frozen=True):
    """One stretch of history: a span of time, or else a run of transactions."""

    start: datetime | None
    end: datetime | None
    first: int
    """How many transactions came before this stretch."""
    transactions: int
    support: int
    utility: Decimal


class Explanation(msgspec.Struct, frozen=True, kw_only=True):
    """One itemset in a window of `transactions` that are worth `total_utility`."""

    items: tuple[str, ...]
    utility: Decimal
    support: int
    item_utilities: tuple[Decimal, ...]
    shares: tuple[float, ...]
    item_supports: tuple[int, ...]
    """How many transactions hold each item, with or without the others."""
    bond: float
    lift: float
    transactions: int
    total_utility: Decimal
    largest: tuple[Transaction, ...]
    trend: tuple[TrendPoint, ...]
    labels: dict[str, str] = {}


class Suggestion(msgspec.Struct, frozen=True, kw_only=True):
    item: str
    expected_utility: Decimal
    """What the item added to a similar transaction, counting 0 for those without it."""
    confidence: float
    """The share of similar transactions that have the item."""
    mean_utility: Decimal
    """What the item added to a similar transaction that has it."""
    support: int
    lift: float


class Suggestions(msgspec.Struct, frozen=True, kw_only=True):
    """Drawn from the `support` similar transactions: those with `matched` of the basket's items."""

    basket: tuple[str, ...]
    matched: int
    support: int
    transactions: int
    unknown: tuple[str, ...]
    """The basket's items that are not in the window."""
    suggestions: tuple[Suggestion, ...]
    labels: dict[str, str] = {}
