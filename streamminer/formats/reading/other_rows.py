"""The rows of a table that are not data."""

import re
from collections.abc import Sequence
from functools import reduce
from operator import or_

import numpy as np

from streamminer.formats.reading.columns import Column, Table, run_starts
from streamminer.formats.reading.decoded import Notify
from streamminer.formats.reading.faults import Faults, quote
from streamminer.formats.reading.valuation import Money
from streamminer.model.arrays import Int64s
from streamminer.model.errors import InputError

_RULE = re.compile(r":?[-=]{3,}:?")
_TOTAL = re.compile(r"(?i)^(grand |sub[- ]?)?(totals?|sum|summe|gesamt)\W*$")


def drop_other_rows(
    table: Table, item_number: int, item: Column, receipt: Column, faults: Faults, notify: Notify
) -> None:
    """Ignore empty rows, the header's rule and repeats, and a final total; refuse overlong rows."""
    if table.too_long is not None:
        reason = f"it has more than {table.width} cells; put quotes round any with the delimiter"
        faults.add(table.too_long, reason)
    if item.values.has_nulls():
        faults.ignore(_empty(table, np.flatnonzero(item.spread(item.values.is_null()))))
    if table.header:
        faults.ignore(_repeated_headers(table, table.header, item_number, item, receipt))
    if all(_RULE.fullmatch(column.cell(0) or "") for column in (item, receipt)):
        faults.ignore(np.array([0]))
    last = table.height - 1 - int(np.argmin(faults.dropped[::-1]))
    ends_in_total = receipt is not item and _TOTAL.match(receipt.cell(last) or "")
    if ends_in_total or item.cell(last) is None or receipt.cell(last) is None:
        cells = (str(table.column(number).cell(last)).strip() for number in range(table.width))
        if any(map(_TOTAL.match, cells)):
            faults.ignore(np.array([last]))
            notify(f"{table.name}: left out the total in its last row")


def _repeated_headers(
    table: Table, header: Sequence[str], item_number: int, item: Column, receipt: Column
) -> Int64s:
    """As files that were pasted together have them."""
    title, titles = header[item_number], [each.casefold() for each in header]
    is_title = reduce(or_, (item.values == each for each in _cases(title)))
    if not is_title.any():
        return np.zeros(0, np.int64)
    rows = np.flatnonzero(item.rows_where(is_title))
    rows = rows[np.array([bool(cell) and _folded(cell) in titles for cell in receipt.at(rows)])]
    for number, expected in enumerate(titles):
        cells = table.column(number).at(rows)
        fits = np.array([_folded(cell) in (expected, "") for cell in cells], np.bool_)
        if receipt is not item and not fits.all():
            first = int(np.argmin(fits))
            raise InputError(
                f"{table.name}, {table.place(int(rows[first]))}: a second header has "
                f"{quote(cells[first])} in place of {table.title(number)}; save each table as a "
                "file of its own"
            )
        rows = rows[fits]
    return np.asarray(rows)


def _cases(title: str) -> set[str]:
    return {title, title.lower(), title.upper(), title.title()}


def _folded(cell: object) -> str:
    return "" if cell is None else str(cell).removeprefix("\ufeff").strip(' "').casefold()


def refuse_total_rows(item: Column, ids: list[Column], money: Money, faults: Faults) -> None:
    """Tills print a receipt's total as one more line. An item called Total has its own price."""
    amount = money.utility or money.price
    if amount is None or not (is_named := item.values.str.contains(_TOTAL.pattern)).any():
        return
    is_total = np.asarray(item.rows_where(is_named), np.bool_) & ~faults.dropped
    units = 1 if money.utility or not money.quantity else money.quantity.nearest
    receipts = np.cumsum(run_starts([part.row_codes() for part in ids])) - 1
    with np.errstate(all="ignore"):
        worths = np.where(is_total | faults.dropped, 0, amount.nearest * units)
        sums = np.bincount(receipts, worths)[receipts[is_total]]
        agrees = (np.abs(sums - amount.nearest[is_total]) < 0.0101) & (sums != 0)
    if 2 * agrees.sum() >= len(agrees):
        faults.add(is_total, "it is the total of its receipt, not an item")


def _empty(table: Table, suspects: Int64s) -> Int64s:
    for number in range(table.width):
        if len(suspects):
            cells = Column(table.column(number).at(suspects)).texts().values
            suspects = suspects[cells.is_null().to_numpy()]
    return suspects
