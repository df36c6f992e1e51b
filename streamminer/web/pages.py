"""The small part of a snapshot that a screen shows, however large the snapshot is."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct

from streamminer.formats.writing.values import window_time
from streamminer.mining.changes import compare
from streamminer.mining.snapshot import Changes, Snapshot
from streamminer.model.answers import labels_of
from streamminer.model.arrays import Flags, Int64s
from streamminer.model.itemsets import Itemsets
from streamminer.model.money import to_decimal

FEED_ITEMSETS = 4


class Window(Struct):
    transactions: int
    total_utility: Decimal
    start: datetime | None
    end: datetime | None


class Row(Struct, kw_only=True):
    items: tuple[str, ...]
    utility: Decimal
    support: int
    item_utilities: tuple[Decimal, ...]
    bond: float | None
    lift: float | None
    previous_utility: Annotated[
        Decimal | None, Meta(description="0 if it has just entered; null in a first snapshot.")
    ]
    recent: Annotated[
        list[Decimal | None],
        Meta(description="Its utility in recent snapshots, up to this one; null where absent."),
    ]


class Page(Struct, kw_only=True):
    """Some of a snapshot's itemsets, best first."""

    id: str
    key: str | None
    sequence: int | None
    revision: int
    published_at: datetime | None = None
    window: Window
    query: dict[str, Any]
    min_utility: Decimal | None
    complete: bool
    hides_subsets: bool
    absent_items: tuple[str, ...]
    best_utility: Decimal | None
    total: Annotated[int, Meta(description="Itemsets in the snapshot.")]
    bundles: Annotated[int, Meta(description="Those of two or more items, seen more than once.")]
    matching: Annotated[int, Meta(description="Those that pass `bundles` and `search`.")]
    labels: dict[str, str]
    itemsets: list[Row]


class Mover(Struct):
    items: Annotated[list[str], Meta(description="The largest earner first, where that is known.")]
    utility: Decimal


class Turnover(Struct, kw_only=True):
    """The best few of the itemsets that entered and left at one snapshot."""

    sequence: int | None
    published_at: datetime
    entered: list[Mover]
    entered_count: int
    left: list[Mover]
    left_count: int
    labels: dict[str, str]


def page_of(
    snapshot: Snapshot,
    *,
    limit: int,
    offset: int = 0,
    bundles: bool = False,
    search: str = "",
    earlier: Sequence[Snapshot] = (),
) -> Page:
    """`earlier` lists the snapshots before this one, oldest first."""
    found, window = snapshot.itemsets, snapshot.window
    is_bundle = are_bundles(found)
    passes = is_bundle if bundles else np.ones(len(found), np.bool_)
    if search:
        passes = passes & _mention(found, search, snapshot.labels)
    matching = np.flatnonzero(passes)
    shown = snapshot.take(matching[offset : offset + limit])
    rows = _rows(shown, earlier)
    start, end = window_time(window.start), window_time(window.end)
    best = snapshot.best_units
    return Page(
        id=snapshot.id,
        key=snapshot.key,
        sequence=snapshot.sequence,
        revision=snapshot.revision,
        window=Window(window.transactions, snapshot.total_utility, start, end),
        query=snapshot.query.describe(),
        min_utility=snapshot.min_utility,
        complete=snapshot.complete,
        hides_subsets=snapshot.hides_subsets,
        absent_items=snapshot.absent_items,
        best_utility=None if best is None else to_decimal(best, snapshot.decimals),
        total=len(found),
        bundles=int(is_bundle.sum()),
        matching=len(matching),
        labels=labels_of((item for row in rows for item in row.items), snapshot.labels),
        itemsets=rows,
    )


def turnover_of(
    snapshot: Snapshot, previous: Snapshot | None, published_at: datetime, bundles: bool
) -> Turnover | None:
    """None if nothing entered or left."""
    changes = _changes(snapshot, previous)
    if changes is None:
        return None
    found, gone = snapshot.itemsets, changes.left
    has_entered = changes.moves(found.utilities)["entered"]
    entered = np.flatnonzero(has_entered & are_bundles(found) if bundles else has_entered)
    left = np.flatnonzero(are_bundles(gone)) if bundles else np.arange(len(gone))
    if not len(entered) and not len(left):
        return None
    comers = _movers(found, entered, snapshot.decimals)
    goers = _movers(gone, left, snapshot.decimals)
    return Turnover(
        sequence=snapshot.sequence,
        published_at=published_at,
        entered=comers,
        entered_count=len(entered),
        left=goers,
        left_count=len(left),
        labels=labels_of((item for one in comers + goers for item in one.items), snapshot.labels),
    )


def are_bundles(found: Itemsets) -> Flags:
    return (np.diff(found.offsets) > 1) & (found.supports > 1)


def _changes(snapshot: Snapshot, previous: Snapshot | None) -> Changes | None:
    """Its own are second best: they lack item utilities, and a revision's are from itself."""
    return snapshot.changes if previous is None else compare(previous, snapshot)


def _mention(found: Itemsets, search: str, labels: Mapping[str, str]) -> Flags:
    sought = search.lower()
    matches = [
        sought in name.lower() or sought in labels.get(name, "").lower() for name in found.names
    ]
    hits = np.array(matches, np.bool_)[found.items]
    return np.logical_or.reduceat(hits, found.offsets[:-1])


def _rows(shown: Snapshot, earlier: Sequence[Snapshot]) -> list[Row]:
    def amounts(units: Int64s) -> list[Decimal]:
        return [to_decimal(value, shown.decimals) for value in units.tolist()]

    history = [amounts(compare(old, shown).previous_units) for old in earlier]
    changes = _changes(shown, earlier[-1] if earlier else None)
    previous = changes and amounts(changes.previous_units)
    return [
        Row(
            **itemset._asdict(),
            previous_utility=previous[row] if previous else None,
            recent=[*(utilities[row] or None for utilities in history), itemset.utility],
        )
        for row, itemset in enumerate(shown)
    ]


def _by_share(found: Itemsets, row: int) -> list[str]:
    names = found.names_of(row)
    if found.item_utilities is None:
        return list(names)
    units = found.item_utilities[found.offsets[row] : found.offsets[row + 1]]
    return [names[at] for at in np.argsort(-units, kind="stable").tolist()]


def _movers(found: Itemsets, rows: Int64s, decimals: int) -> list[Mover]:
    return [
        Mover(_by_share(found, row), to_decimal(int(found.utilities[row]), decimals))
        for row in rows[:FEED_ITEMSETS].tolist()
    ]
