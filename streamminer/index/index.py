"""Keeps the row store, running TWU, the EU-Lists and the UP-Tree in step."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import repeat

import numpy as np

from streamminer.index import eu_lists, up_tree
from streamminer.index.primitives import SORT_SLACK, Ids, Records, grown
from streamminer.index.rows import ITEM, ROW, Lines, Table, add_twu, append_rows, count_rows
from streamminer.model.arrays import Int32s, Int64s, Texts, offsets_of
from streamminer.model.batch import Batch, used_names
from streamminer.model.errors import InputError
from streamminer.model.money import MAX_UNITS, too_large
from streamminer.model.threads import side_by_side

MAX_LINES = 1_000_000_000
_LINES_FOR_THREADS = 20_000


class Index:
    """Rows arrive and expire in place, under a frozen ranking of the items by TWU.

    Each ranking leaves room for half as many rows again. When that is used up, the ranking has had
    time to drift and expired rows to gather, and one rebuild mends both at a constant cost a row.
    A row's number is for ever; its place, like an item's id, lasts until the next ranking.
    """

    table: Table
    _figures: Records
    _tree: up_tree.UpTree | None
    _alphabet: tuple[list[str], Int32s]

    def __init__(self, decimals: int, keep_tree: bool = True) -> None:
        self.decimals = decimals
        self.rankings = 0
        self.next_number = 0
        self._keep_tree = keep_tree
        self._clear([], rows=0, lines=0)

    @property
    def figures(self) -> Records:
        return self._figures[: len(self.names)]

    @property
    def stored(self) -> Table:
        """The table without its spare room, which a cluster has no use for."""
        rows, items, utilities, lists = self.table
        lines = slice(self._stored_lines)
        return Table(
            rows[: self.stored_rows], items[lines], utilities[lines], lists[: self._pool_top]
        )

    def add(self, batch: Batch) -> int:
        """Returns the number of the first row."""
        first = self.next_number
        if len(batch):
            self._refuse_overflow(batch)
            lines = Lines(
                np.require(batch.offsets, np.int64, ("C", "A", "W")),
                np.require(batch.items, np.int32, ("C", "A", "W")),
                np.require(batch.utilities, np.int64, ("C", "A", "W")),
            )
            ids = self._intern(batch.names)
            places = np.arange(len(batch))
            fits = self.stored_rows + len(batch) <= len(self.table.rows)
            fits &= self._stored_lines + len(lines.items) <= len(self.table.items)
            # After a burst has expired, searches would go on wading through its rows.
            mostly_dead = self.stored_rows > 8 * (self.rows + len(batch)) + 1000
            if mostly_dead or not fits:
                ids = self._rank(lines, ids)
            self._store(lines, places, ids, places + first, batch.times, batch.ids)
            self.next_number += len(batch)
        return first

    def remove(self, numbers: Int64s) -> Int64s:
        """Expire rows by number. Returns the places of those that were live."""
        if not self.stored_rows or not len(numbers):
            return np.zeros(0, np.int64)
        if not (numbers[1:] > numbers[:-1]).all():
            numbers = np.unique(numbers)
        near = np.searchsorted(self.numbers[: self.stored_rows - 1], numbers)
        counts = self.table.rows["count"]
        places: Int64s = near[(self.numbers[near] == numbers) & (counts[near] > 0)]
        counts[places] = 0
        self._count(places, -1)
        if self._tree is not None:
            up_tree.remove_rows(self._tree, self.table, places)
        return places

    def rerank(self) -> None:
        empty = Batch.empty()
        self._rank(Lines(empty.offsets, empty.items, empty.utilities), np.zeros(0, np.uint32))

    def tree(self) -> Records:
        """The live UP-Tree's nodes. An index that does not keep one starts to now."""
        if self._tree is None:
            self._keep_tree = True
            self._tree = up_tree.empty_tree(len(self.table.rows), len(self.table.items))
            self._plant(self._tree, self.live_places())
        return self._tree.nodes[: self._nodes]

    def id_of(self, name: str) -> int | None:
        """None for an item that no live row holds."""
        item = self._id_of.get(name)
        return item if item is not None and self._figures["support"][item] else None

    def ids_of(self, names: Sequence[str]) -> list[int]:
        """The distinct ids of those names that a live row holds."""
        return [item for name in set(names) if (item := self.id_of(name)) is not None]

    def alphabet(self) -> tuple[list[str], Int32s]:
        """The names in sorted order, and each item's place among them."""
        order = self._alphabetical
        if len(order) < len(self.names):
            order.extend(range(len(order), len(self.names)))
            order.sort(key=self.names.__getitem__)
            places = np.empty(len(order), np.int32)
            places[order] = np.arange(len(order))
            self._alphabet = [self.names[item] for item in order], places
        return self._alphabet

    def live_places(self) -> Int64s:
        return np.flatnonzero(self.table.rows["count"][: self.stored_rows])

    def places_holding(self, items: Sequence[int]) -> Ids:
        """The live rows that hold all of these items."""
        if not items:
            return self.live_places().astype(np.uint32)
        first, *others = (eu_lists.list_of(self.table, self._figures, item) for item in items)
        for other in others:
            first = np.intersect1d(first, other, assume_unique=True)
        return first

    def batch_at(self, places: Int64s) -> Batch:
        rows = self.table.rows[places]
        offsets = offsets_of(rows["length"].astype(np.int64))
        lines = np.repeat(rows["start"] - offsets[:-1], rows["length"]) + np.arange(offsets[-1])
        names, items = used_names(self.names, self.table.items[lines].view(np.int32))
        ids = None if self._row_ids is None else self._row_ids[places]
        return Batch(names, offsets, items, self.table.utilities[lines], self._times[places], ids)

    def _refuse_overflow(self, batch: Batch) -> None:
        if self.lines + len(batch.items) > MAX_LINES:
            raise InputError(f"a window holds at most {MAX_LINES:,} line items; narrow --window")
        largest = max(int(batch.utilities.max()), -int(batch.utilities.min()))
        if self._magnitude + largest * len(batch.utilities) < MAX_UNITS:
            return
        if self._magnitude + np.abs(batch.utilities.astype(np.float64)).sum() >= MAX_UNITS:
            raise too_large("the sum of the window's utilities", self.decimals)

    def _intern(self, names: Sequence[str]) -> Ids:
        """Each name's id. A new item ranks last."""
        ids = np.fromiter(map(self._id_of.get, names, repeat(-1)), np.int64, len(names))
        new = np.flatnonzero(ids < 0)
        if len(new):
            known, total = len(self.names), len(self.names) + len(new)
            ids[new] = np.arange(known, total)
            self.names.extend(map(names.__getitem__, new.tolist()))
            self._id_of.update(zip(self.names[known:], range(known, total), strict=True))
            if total > len(self._figures):
                self._figures = grown(self._figures, known, total * 3 // 2)
            self._figures[known:total].view(np.uint8)[:] = 0
        return ids.astype(np.uint32)

    def _rank(self, arriving: Lines, arriving_ids: Ids) -> Ids:
        """Rebuild under a new ranking that counts in the arriving rows. Returns their new ids."""
        twu = self.figures["twu"].copy()
        add_twu(arriving, arriving_ids, twu)
        needed = self.figures["support"] > 0
        needed[arriving_ids] = True
        order = np.flatnonzero(needed)
        order = order[np.argsort(-twu[order], kind="stable")]
        new_ids = np.zeros(len(twu), np.uint32)
        new_ids[order] = np.arange(len(order))

        live = self.live_places()
        offsets = offsets_of(self.table.rows["length"][: self.stored_rows].astype(np.int64))
        kept = Lines(offsets, self.table.items.view(np.int32), self.table.utilities)
        row_ids = None if self._row_ids is None else self._row_ids[live]
        numbers, times = self.numbers[live], self._times[live]
        self._clear(
            list(map(self.names.__getitem__, order.tolist())),
            rows=(len(live) + len(arriving.offsets)) * 3 // 2 + 16,
            lines=(self.lines + len(arriving.items)) * 3 // 2 + 64,
        )
        if len(live):
            self._store(kept, live, new_ids, numbers, times, row_ids)
        self.rankings += 1
        return new_ids[arriving_ids]

    def _clear(self, names: list[str], rows: int, lines: int) -> None:
        self.names = names
        self._id_of = dict(zip(names, range(len(names)), strict=True))
        self._alphabetical: list[int] = []
        self._alphabet = [], np.zeros(0, np.int32)
        self._figures = np.zeros(len(names), ITEM)
        self.table = Table(
            np.empty(rows, ROW),
            np.empty(lines, np.uint32),
            np.empty(lines, np.int64),
            np.empty(0, np.uint32),
        )
        self.numbers, self._times = np.empty(rows, np.int64), np.empty(rows, np.int64)
        self._row_ids: Texts | None = None
        self._tree = up_tree.empty_tree(rows, lines) if self._keep_tree else None
        self._nodes = 1
        self.stored_rows = self._stored_lines = self._pool_top = self.longest_row = 0
        self.rows = self.lines = self.total = self._magnitude = 0

    def _store(
        self,
        lines: Lines,
        picked: Int64s,
        ids: Ids,
        numbers: Int64s,
        times: Int64s,
        row_ids: Texts | None,
    ) -> None:
        row, line = self.stored_rows, self._stored_lines
        longest = int((lines.offsets[1:] - lines.offsets[:-1]).max())
        self.longest_row = max(self.longest_row, longest)
        spare = np.empty(2 * (longest + SORT_SLACK), np.int64)
        self._stored_lines = append_rows(self.table, row, line, lines, picked, ids, spare)
        self.stored_rows += len(picked)
        added = slice(row, self.stored_rows)
        self.numbers[added], self._times[added] = numbers, times
        if row_ids is not None:
            if self._row_ids is None:
                self._row_ids = np.empty(len(self.table.rows), object)
            self._row_ids[added] = row_ids
        places = np.arange(row, self.stored_rows)

        def count_and_list() -> None:
            self._count(places, 1)
            self._list(row, line)

        jobs: list[Callable[[], None]] = [count_and_list]
        if self._tree is not None:
            jobs.append(partial(self._plant, self._tree, places))
        side_by_side(jobs, len(jobs) if self._stored_lines - line >= _LINES_FOR_THREADS else 1)

    def _count(self, places: Int64s, sign: int) -> None:
        lines, total, magnitude = count_rows(self.table, self._figures, places, sign)
        self.rows += sign * len(places)
        self.lines += sign * lines
        self.total += sign * total
        self._magnitude += sign * magnitude

    def _list(self, row: int, line: int) -> None:
        if row == 0:
            self._pool_top = eu_lists.lay_out_lists(self.figures)
            pool = np.zeros(self._pool_top * 5 // 4, np.uint32)
            self.table = self.table._replace(lists=pool)
        while True:
            row, line, self._pool_top = eu_lists.list_rows(
                self.table, self._figures, row, line, self._stored_lines, self._pool_top
            )
            if line == self._stored_lines:
                return
            pool = grown(self.table.lists, self._pool_top, len(self.table.lists) * 3 // 2 + 16)
            self.table = self.table._replace(lists=pool)

    def _plant(self, tree: up_tree.UpTree, places: Int64s) -> None:
        self._nodes = up_tree.insert_rows(tree, self._nodes, self.table, self._figures, places)
