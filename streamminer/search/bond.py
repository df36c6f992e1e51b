"""Bond: the transactions that hold all of some items, over those that hold any."""

from typing import NamedTuple

import numpy as np

from streamminer.index.primitives import Ids, Records
from streamminer.index.rows import Table
from streamminer.jit import inlined, kernel
from streamminer.model.arrays import Floats, Int64s


class Cover(NamedTuple):
    """What it takes to count the rows that hold any of some items."""

    figures: Records
    marks: Int64s
    """For each row, the last count that met it; at the end, the number of counts so far."""
    transactions: int


def make_cover(figures: Records, rows: int, transactions: int) -> Cover:
    return Cover(figures, np.zeros(rows + 1, np.int64), transactions)


@inlined
def count_holding_any(table: Table, cover: Cover, items: Ids, enough: float) -> int:
    """It may stop early once the count is above `enough`."""
    marks = cover.marks
    marks[-1] += 1
    mark, rows = marks[-1], 0
    for item in items:
        start = cover.figures[item].list_start
        for row in table.lists[start : start + cover.figures[item].list_size]:
            rows += (marks[row] != mark) & (table.rows[row].count > 0)
            marks[row] = mark
        if rows > enough:
            break
    return rows


@inlined
def is_bonded(table: Table, cover: Cover, items: Ids, support: int, min_bond: float) -> bool:
    at_most = 0
    for item in items:
        at_most += cover.figures[item].support
    if support / min(at_most, cover.transactions) >= min_bond:
        return True
    return support / count_holding_any(table, cover, items, support / min_bond + 1) >= min_bond


def bonds_of(
    table: Table, figures: Records, offsets: Int64s, items: Ids, supports: Int64s
) -> Floats:
    counts = np.empty(len(supports), np.int64)
    cover = make_cover(figures, len(table.rows), len(table.rows))
    _count_each(table, cover, offsets, items, counts)
    return supports / np.maximum(counts, 1)


@kernel
def _count_each(table: Table, cover: Cover, offsets: Int64s, items: Ids, counts: Int64s) -> None:
    for index in range(len(counts)):
        itemset = items[offsets[index] : offsets[index + 1]]
        counts[index] = count_holding_any(table, cover, itemset, np.inf)
