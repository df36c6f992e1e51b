"""The rows of a table that are not data."""

import re

import numpy as np

from streamminer.formats.reading.columns import Column, Table
from streamminer.formats.reading.decoded import Notify
from streamminer.formats.reading.faults import Faults
from streamminer.model.arrays import Int64s

_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt)\W*", re.IGNORECASE)


def drop_other_rows(
    table: Table, item_number: int, item: Column, receipt: Column, faults: Faults, notify: Notify
) -> None:
    """Ignore empty rows, repeats of the header and a total at the foot; refuse overlong rows."""
    if table.too_long is not None:
        reason = f"it has more than {table.width} cells; put quotes round any with the delimiter"
        faults.add(table.too_long, reason)
    if item.values.has_nulls():
        faults.ignore(_empty(table, np.flatnonzero(item.spread(item.values.is_null()))))
    if table.header and (is_title := item.values.eq_missing(table.header[item_number])).any():
        rows = np.flatnonzero(item.spread(is_title))
        titles = receipt.at(rows).str.strip_prefix("\ufeff").fill_null("\0")
        faults.ignore(rows[titles.is_in(list(table.header)).to_numpy()])
    last = table.height - 1 - int(np.argmin(faults.dropped[::-1]))
    if item.cell(last) is None or receipt.cell(last) is None:
        cells = (str(table.column(number).cell(last)).strip() for number in range(table.width))
        if any(map(_TOTAL.fullmatch, cells)):
            faults.ignore(np.array([last]))
            notify(f"{table.name}: left out the total in its last row")


def _empty(table: Table, suspects: Int64s) -> Int64s:
    for number in range(table.width):
        if len(suspects):
            cells = Column(table.column(number).at(suspects)).texts().values
            suspects = suspects[cells.is_null().to_numpy()]
    return suspects
