"""A table of one line item a row to checked and valued lines."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from streamminer.formats.reading.columns import Column, Table
from streamminer.formats.reading.decoded import Notify
from streamminer.formats.reading.faults import Faults, quote
from streamminer.formats.reading.layout import Layout, choose_layout
from streamminer.formats.reading.money_columns import read_money, refuse_receipt_totals
from streamminer.formats.reading.names import note_letter_case, tidy_items
from streamminer.formats.reading.numbering import number_integers
from streamminer.formats.reading.other_rows import drop_other_rows, refuse_total_rows
from streamminer.formats.reading.timestamps import read_times
from streamminer.formats.reading.valuation import Valuation
from streamminer.model.arrays import Int32s, Int64s
from streamminer.model.batch import used_names
from streamminer.model.input_options import MAX_NAME_LENGTH, InputOptions
from streamminer.model.text import tidy
from streamminer.model.threads import side_by_side

_ROWS_FOR_THREADS = 50_000
_LABEL_SAMPLE = 20_000
_ROUNDED_CODE = r"^[0-9]([.,][0-9]+)?[eE]\+[0-9]{2}$"
# What databases and spreadsheets write for no value. An item may well be called NA or null.
_NO_ITEM = r"^(\\N|#N/A|#REF!|#VALUE!|#NAME\?)$"
_NO_VALUE = {"item": _NO_ITEM, "transaction": _NO_ITEM + r"|^(?i:null|none|nan|n/?a)$"}


@dataclass(frozen=True, slots=True)
class Lines:
    source: str
    names: Sequence[str]
    items: Int32s
    utilities: Int64s
    times: Int64s | None
    id_parts: Sequence[Column]
    keys: Column | None
    places: dict[str, Column]
    """By title, the columns that should not vary within a receipt."""
    id_title: str

    def take(self, rows: Int64s) -> "Lines":
        return Lines(
            self.source,
            *used_names(self.names, self.items[rows]),
            self.utilities[rows],
            None if self.times is None else self.times[rows],
            [part.take(rows) for part in self.id_parts],
            self.keys and self.keys.take(rows),
            {title: column.take(rows) for title, column in self.places.items()},
            self.id_title,
        )


def read_lines(
    table: Table, options: InputOptions, valuation: Valuation, notify: Notify, *, is_new: bool
) -> Lines | None:
    """None for a table without rows. Unless it `is_new`, the user has been told about its like."""
    layout = choose_layout(table, options) if table.header or table.height else None
    if layout is None or not table.height:
        return None
    if is_new:
        notify(layout.describe(table, options))
    faults = Faults(table.height, lambda row: f"{table.name}, {table.place(row)}")
    money_faults, time_faults = faults.branch(), faults.branch()
    jobs = (
        lambda: _codes(table, layout, faults, notify),
        lambda: read_money(table, layout, options, money_faults),
        lambda: read_times(table, layout.columns["time"], options, time_faults),
    )
    threads = len(jobs) if table.height >= _ROWS_FOR_THREADS else 1
    (item, id_parts, keys), money, times = side_by_side(jobs, threads)
    faults.merge(money_faults)
    faults.merge(time_faults)
    if layout.utility_is_a_guess and money.utility:
        refuse_receipt_totals(table, layout.columns["utility"][0], money.utility, id_parts)

    refuse_total_rows(item, id_parts, money, faults)
    names: Sequence[str] = item.values.to_list()
    names = [name or "" for name in names] if item.values.has_nulls() else names
    names, items = tidy_items(names, item.row_codes().astype(np.int32), faults)
    utilities = valuation.utilities(names, items, money, faults)
    for number in layout.columns["label"]:
        valuation.labels.update(_labels(names, items, table.column(number)))
    if is_new:
        note_letter_case(table.name, names, notify)
    names, items = valuation.items(names, items, faults)
    faults.settle(options.skip_bad, notify)

    places = {table.title(n): table.column(n).compact().texts() for n in layout.places}
    id_title = table.title(layout.columns["transaction"][-1])
    lines = Lines(table.name, names, items, utilities, times, id_parts, keys, places, id_title)
    return lines.take(np.flatnonzero(~faults.dropped)) if faults.dropped.any() else lines


def _codes(
    table: Table, layout: Layout, faults: Faults, notify: Notify
) -> tuple[Column, list[Column], Column | None]:
    """The item, the parts of the receipt's id, and the key, as checked text."""
    (item_number,), id_numbers = layout.columns["item"], layout.columns["transaction"]
    item = table.column(item_number)
    given = [item.distinct() if item.codes is None else item]
    given += [table.column(number).compact() for number in id_numbers]
    item, *id_parts = texts = [column.texts() for column in given]
    drop_other_rows(table, item_number, item, id_parts[0], faults, notify)
    for number, column, text in zip([item_number, *id_numbers], given, texts, strict=True):
        role = "item" if text is item else "transaction"
        if not column.values.dtype.is_integer() or column.values.has_nulls():
            _check_codes(text, role, f"the {role} column {table.title(number)}", faults)
    if (key_number := layout.one("key")) is None:
        return item, id_parts, None
    keys = table.column(key_number).distinct().texts()
    _check_length(keys, "the key", faults)
    tidied = pl.Series([key and tidy(key) for key in keys.values], dtype=pl.String)
    return item, id_parts, Column(tidied, keys.codes)


def _check_codes(column: Column, role: str, title: str, faults: Faults) -> None:
    if column.values.has_nulls():
        faults.add(column.rows_where(column.values.is_null()), f"{title} is blank")
    _check_length(column, f"a value in {title}", faults)
    if column.values.str.contains(f"{_ROUNDED_CODE}|{_NO_VALUE[role]}").any():
        faults.add(
            column.rows_where(column.values.str.contains(_NO_VALUE[role])),
            lambda row: f"{quote(column.cell(row))} in {title} stands for a missing value",
        )
        faults.add(
            column.rows_where(column.values.str.contains(_ROUNDED_CODE)),
            lambda row: (
                f"{quote(column.cell(row))} in {title} is a code that a spreadsheet has "
                "rounded; export that column as text"
            ),
        )


def _check_length(column: Column, what: str, faults: Faults) -> None:
    if (column.values.str.len_bytes() > MAX_NAME_LENGTH).any():
        too_long = column.rows_where(column.values.str.len_chars() > MAX_NAME_LENGTH)
        faults.add(too_long, f"{what} is longer than the limit of {MAX_NAME_LENGTH:,} characters")


def _labels(names: Sequence[str], items: Int32s, column: Column) -> dict[str, str]:
    """Each item's commonest description in a sample, as some rows have notes like "damaged"."""
    _, firsts = number_integers(items.astype(np.uint64))
    rows = np.union1d(firsts, np.arange(0, len(items), len(items) // _LABEL_SAMPLE + 1))
    sample = pl.DataFrame({"item": items[rows], "label": Column(column.at(rows)).texts().values})
    counts = sample.drop_nulls().group_by("item", "label", maintain_order=True).len()
    ranked = counts.reverse().sort("len", maintain_order=True)
    return {names[item]: label[:MAX_NAME_LENGTH] for item, label, _ in ranked.iter_rows()}
