"""The answer to a query."""

import hashlib
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import TYPE_CHECKING, NamedTuple, overload

import numpy as np

from streamminer.model.answers import labels_of, shares_of
from streamminer.model.arrays import Flags, Floats, Int64s
from streamminer.model.execution import Execution
from streamminer.model.itemsets import Itemsets
from streamminer.model.money import to_decimal
from streamminer.model.query import Query

if TYPE_CHECKING:
    import pandas
    import polars

    from streamminer.mining.expansion import Expansion


class Itemset(NamedTuple):
    items: tuple[str, ...]
    utility: Decimal
    support: int
    item_utilities: tuple[Decimal, ...]
    bond: float | None = None
    lift: float | None = None

    @property
    def shares(self) -> tuple[float, ...]:
        """Each item's part of the utility."""
        return shares_of(self.item_utilities)


@dataclass(frozen=True, slots=True)
class WindowSummary:
    transactions: int
    total_units: int
    start: int | None = None
    """Microseconds since the Unix epoch, for a span of time; likewise `end`."""
    end: int | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Measures:
    """For the first `len(bonds)` itemsets."""

    bonds: Floats
    lifts: Floats


@dataclass(frozen=True, slots=True, eq=False)
class Changes:
    """How a snapshot differs from the one before it."""

    previous_units: Int64s
    """For each itemset, its earlier utility, or 0 if it has entered."""
    left: Itemsets
    """Itemsets that are no longer reported, as they were."""
    any: bool
    """Whether any itemset entered, left, rose or fell."""

    @classmethod
    def of(cls, utilities: Int64s, previous_units: Int64s, left: Itemsets) -> "Changes":
        return cls(previous_units, left, bool(len(left) or (utilities != previous_units).any()))

    def moves(self, utilities: Int64s) -> dict[str, Flags]:
        """Which of the itemsets, now worth `utilities`, entered, rose and fell."""
        entered = self.previous_units == 0
        rose = (utilities > self.previous_units) & ~entered
        return {"entered": entered, "rose": rose, "fell": utilities < self.previous_units}


@dataclass(frozen=True, slots=True)
class Effort:
    """How the answer was reached. It differs between equal snapshots, so it is not published."""

    seconds: float = 0.0
    refreshed: bool = False
    candidates: int | None = None
    """How many itemsets UP-Growth's phase II had to check."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Snapshot:
    """Itemsets, best first. They stay in arrays, and become Python objects as they are read."""

    itemsets: Itemsets
    decimals: int
    window: WindowSummary
    query: Query
    min_units: int | None
    """The threshold that the answer is exact for; None if a limit let no search finish."""
    complete: bool = True
    not_expandable: str | None = None
    """Why DAHU cannot recover every high-utility itemset from this, if it cannot."""
    hides_subsets: bool = False
    """A loss-making item may hide a profitable subset from this closed answer."""
    best_units: int | None = None
    """For an empty answer, the best utility below the threshold, if that is known."""
    absent_items: tuple[str, ...] = ()
    """Items that the query names and no transaction holds: most likely mistyped."""
    measures: Measures | None = None
    changes: Changes | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    """Display names, by item."""
    name: str | None = None
    """The named query that this answers."""
    key: str | None = None
    sequence: int | None = None
    revision: int = 0
    request_id: str | None = None
    effort: Effort = Effort()

    @property
    def id(self) -> str:
        """The same whenever the same snapshot is produced again."""
        found = self.itemsets
        place = (self.name, self.key, self.sequence, self.revision, self.request_id)
        total = to_decimal(self.window.total_units, self.decimals)
        window = (self.window.transactions, total, self.window.start, self.window.end)
        # Spelled so that a snapshot that is read back keeps its id.
        query = {
            name: float(value) if isinstance(value, int | Decimal) else value
            for name, value in sorted(self.query.describe().items())
        }
        digest = hashlib.sha256(repr((place, window, query)).encode())
        name_codes = np.array([zlib.crc32(name.encode()) for name in found.names], np.uint32)
        for column in (found.offsets, found.supports, found.utilities, name_codes[found.items]):
            digest.update(np.ascontiguousarray(column).data)
        return digest.hexdigest()[:24]

    @property
    def min_utility(self) -> Decimal | None:
        return None if self.min_units is None else to_decimal(self.min_units, self.decimals)

    @property
    def total_utility(self) -> Decimal:
        return to_decimal(self.window.total_units, self.decimals)

    @property
    def expandable(self) -> bool:
        return self.not_expandable is None

    def take(self, rows: Int64s) -> "Snapshot":
        """Only these rows, which ascend, with their measures and changes: a page to show."""
        found, measures, changes = self.itemsets.take(rows), self.measures, self.changes
        if measures is not None:
            measured = rows[rows < len(measures.bonds)]
            measures = Measures(measures.bonds[measured], measures.lifts[measured])
        if changes is not None:
            changes = replace(changes, previous_units=changes.previous_units[rows])
        reason = self.not_expandable
        if reason is None and len(found) < len(self):
            reason = "it is only a part of an answer"
        return replace(
            self, itemsets=found, measures=measures, changes=changes, not_expandable=reason
        )

    def head(self, count: int) -> "Snapshot":
        return self if count >= len(self) else self.take(np.arange(count))

    def used_names(self) -> list[str]:
        """The items of the itemsets, those that have left included."""
        names = []
        for found in [self.itemsets, *([self.changes.left] if self.changes else [])]:
            used = np.zeros(len(found.names), np.bool_)
            used[found.items] = True
            names += [found.names[item] for item in np.flatnonzero(used).tolist()]
        return sorted(set(names))

    def used_labels(self) -> dict[str, str]:
        return labels_of(self.used_names(), self.labels) if self.labels else {}

    def expand(
        self,
        max_results: int | None = None,
        time_limit: float | None = None,
        execution: Execution = Execution(),
    ) -> "Expansion":
        """Every high-utility itemset, derived from these closed ones without the data (DAHU)."""
        from streamminer.mining.expansion import Expansion

        return Expansion(self, max_results, time_limit, execution)

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each itemset. Amounts are floats; iterate, or use polars, for exact ones."""
        from streamminer.mining import frames

        return frames.to_pandas(self)

    def to_polars(self) -> "polars.DataFrame":
        """A row for each itemset, with amounts as exact decimals."""
        from streamminer.mining import frames

        return frames.to_polars(self)

    def _repr_html_(self) -> str:
        from streamminer.mining import notebook

        return notebook.html_table(self)

    def __len__(self) -> int:
        return len(self.itemsets)

    def __iter__(self) -> Iterator[Itemset]:
        return map(self._itemset, range(len(self)))

    @overload
    def __getitem__(self, index: int) -> Itemset: ...
    @overload
    def __getitem__(self, index: slice) -> list[Itemset]: ...
    def __getitem__(self, index: int | slice) -> Itemset | list[Itemset]:
        rows = range(len(self))[index]
        return self._itemset(rows) if isinstance(rows, int) else list(map(self._itemset, rows))

    def __repr__(self) -> str:
        return (
            f"<Snapshot of {len(self):,} {self.query.kind} itemsets in "
            f"{self.window.transactions:,} transactions, min_utility={self.min_utility}"
            f"{'' if self.complete else ', incomplete'}>"
        )

    def _itemset(self, row: int) -> Itemset:
        found, measures = self.itemsets, self.measures
        entries = slice(found.offsets[row], found.offsets[row + 1])
        units = [] if found.item_utilities is None else found.item_utilities[entries].tolist()
        itemset = Itemset(
            found.names_of(row),
            to_decimal(int(found.utilities[row]), self.decimals),
            int(found.supports[row]),
            tuple(to_decimal(unit, self.decimals) for unit in units),
        )
        if measures is None or row >= len(measures.bonds):
            return itemset
        return itemset._replace(bond=float(measures.bonds[row]), lift=float(measures.lifts[row]))
