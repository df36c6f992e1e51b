"""The tables that say more about items: `--profits` and `--catalog`."""

from decimal import Context, Decimal

import numpy as np

from streamminer.formats.reading import roles
from streamminer.formats.reading.columns import Column, Table
from streamminer.formats.reading.decoded import Notify
from streamminer.formats.reading.delimited import DELIMITERS
from streamminer.formats.reading.faults import Faults, quote
from streamminer.formats.reading.files import detect_format, read_bytes
from streamminer.formats.reading.layout import find_column, listing
from streamminer.formats.reading.numbers import read_amounts
from streamminer.formats.reading.other_rows import drop_other_rows
from streamminer.formats.reading.table_files import load_table
from streamminer.model.errors import InputError
from streamminer.model.input_options import InputOptions
from streamminer.model.text import tidy


def read_profits(path: str, options: InputOptions, notify: Notify) -> dict[str, str]:
    """Each item's unit profit, as decimal text."""
    table, item_number, item, faults = _open(path, options, notify)
    if table.width == 1:
        raise InputError(f"{path} has one column; it needs one of items and one of profits")
    header = table.header or ()
    found = roles.candidates("profit", header, [item_number])
    found = found or roles.candidates("price", header, [item_number])
    found = [1 - item_number] if not found and table.width == 2 else found
    if len(found) != 1:
        raise InputError(f"{path}: expected one column named 'profit'; {listing(table)}")
    if table.width > 2:
        notify(f"{path}: item {table.title(item_number)}, profit {table.title(found[0])}")
    profit = read_amounts(table, {"profit": found[0]}, options.decimal_mark, faults)["profit"]
    faults.add(~np.isfinite(profit.nearest), f"the profit column {table.title(found[0])} is blank")
    faults.settle(False, notify, can_skip=False)
    rows = np.flatnonzero(~faults.dropped)
    profits = [str(Decimal(text).normalize(Context(prec=100))) for text in profit.exact(rows)]
    return _by_item(item, rows.tolist(), profits, "profit", faults)


def read_catalog(
    path: str, options: InputOptions, notify: Notify
) -> tuple[dict[str, str], dict[str, str]]:
    """Display names by item or, with `--level`, categories by item. The other is empty."""
    table, item_number, item, faults = _open(path, options, notify)
    faults.settle(False, notify, can_skip=False)
    if options.level:
        number = find_column(table, options.level, "--level")
    elif options.label:
        number = find_column(table, options.label, "--label")
    else:
        header = table.header or ()
        found = roles.candidates("label", header, [item_number])
        found = found or roles.candidates("item", header, [item_number])
        found = [1] if not table.header and table.width > 1 else found
        if len(found) > 1:
            either = " or ".join(map(table.title, found))
            raise InputError(f"{path}: display names could be {either}; choose with --label")
        if not found:
            notify(f"{path} has no display names, unless --label names them; {listing(table)}")
            return {}, {}
        number = found[0]
    column = table.column(number).texts()
    rows = np.flatnonzero(column.spread(column.values.is_not_null()) & ~faults.dropped)
    values = _by_item(
        item, rows.tolist(), list(map(tidy, column.at(rows))), table.title(number), faults
    )
    return ({}, values) if options.level else (values, {})


def _open(path: str, options: InputOptions, notify: Notify) -> tuple[Table, int, Column, Faults]:
    """The table, the number and the texts of its item column, and its rows' faults so far."""
    table = _load(path, options)
    if not table.height:
        raise InputError(f"{path} has no rows")
    header = table.header or ()
    found = roles.named(options.item or "", header) if options.item else []
    found = found or roles.candidates("code", header) or roles.candidates("item", header) or [0]
    if len(found) > 1 and 0 not in found:
        raise InputError(
            f"{path}: the item could be {' or '.join(map(table.title, found))}; put it first"
        )
    item = table.column(found[0]).texts()
    faults = Faults(table.height, lambda row: f"{path}, {table.place(row)}")
    drop_other_rows(table, found[0], item, item, faults, notify)
    faults.add(item.rows_where(item.values.is_null()), "its item is blank")
    return table, found[0], item, faults


def _load(path: str, options: InputOptions) -> Table:
    # Options that describe the layout of the sales do not describe this file.
    own = InputOptions(encoding=options.encoding)
    data = read_bytes(path)
    kind = detect_format(path, own, data)
    if kind == "jsonl":
        raise InputError(f"{path}: expected a table, in CSV, TSV, Parquet or xlsx")
    return load_table(kind, path, data, own, DELIMITERS + " ")


def _by_item(
    item: Column, rows: list[int], values: list[str], what: str, faults: Faults
) -> dict[str, str]:
    found: dict[str, str] = {}
    for row, name, value in zip(rows, item.at(np.array(rows, np.int64)), values, strict=True):
        if found.setdefault(tidy(name), value) != value:
            raise InputError(
                f"{faults.place(row)}: {quote(name)} is listed again with another {what}"
            )
    return found
