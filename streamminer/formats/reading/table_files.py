"""A table from the bytes of a CSV, Parquet or xlsx file."""

import functools
import io
import logging
from typing import Any

import polars as pl

from streamminer.formats.reading.columns import Column, Table, as_text
from streamminer.formats.reading.delimited import DELIMITERS, read_delimited
from streamminer.formats.reading.frames import frame_table
from streamminer.formats.reading.headers import SAMPLE_ROWS, Start, find_start
from streamminer.model.errors import InputError
from streamminer.model.input_options import InputOptions


def load_table(
    kind: str, name: str, data: bytes, options: InputOptions, delimiters: str = DELIMITERS
) -> Table:
    if kind == "xlsx":
        return _read_workbook(data, name, options)
    if kind != "parquet":
        return read_delimited(data, name, options, delimiters)
    try:
        return frame_table(pl.read_parquet(io.BytesIO(data)), name)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise _unreadable(name, "Parquet", error) from None


def _read_workbook(data: bytes, name: str, options: InputOptions) -> Table:
    import fastexcel

    # It warns of each empty column.
    logging.getLogger("fastexcel").setLevel(logging.ERROR)
    try:
        book = fastexcel.read_excel(data)
        sheet, start = _choose_sheet(book, name, options)
        load = functools.partial(
            book.load_sheet, sheet, header_row=None, skip_rows=start.first_data_row
        )
        frame = load(schema_sample_rows=None).to_polars() if start.width else pl.DataFrame()
    except fastexcel.FastExcelError as error:
        raise _unreadable(name, "a workbook", error) from None
    as_strings = functools.cache(lambda: load(dtypes="string").to_polars())

    def column(number: int) -> Column:
        values = frame.to_series(number)
        if values.dtype.is_numeric() and values.has_nulls():
            # fastexcel takes "NA" among numbers for a blank, but it may be an item's code.
            texts = as_strings().to_series(number)
            values = as_text(values).fill_null(texts) if texts.count() > values.count() else values
        if values.dtype == pl.Duration:
            values = values.dt.total_nanoseconds().cast(pl.Time, strict=False)
        return Column(as_text(values) if values.dtype in (pl.Null, pl.Boolean) else values)

    return Table(
        f"{name}, sheet {sheet!r}" if len(book.sheet_names) > 1 else name,
        start.header,
        frame.width,
        frame.height,
        column,
        lambda row: f"row {start.first_data_row + row + 1}",
        has_typed_cells=True,
    )


def _choose_sheet(book: Any, name: str, options: InputOptions) -> tuple[str, Start]:
    """The one asked for, or else the only one that looks like a table of line items."""
    sheets: list[str] = book.sheet_names
    if options.sheet:
        asked = options.sheet.casefold()
        numbered = [sheet for number, sheet in enumerate(sheets, 1) if asked == str(number)]
        sheets = [sheet for sheet in sheets if sheet.casefold() == asked] or numbered
    starts = {sheet: find_start(_sample(book, sheet), options) for sheet in sheets}
    filled = [sheet for sheet in sheets if starts[sheet].width]
    likely = [sheet for sheet in filled if starts[sheet].known_names >= 3]
    likely = likely or [sheet for sheet in filled if starts[sheet].known_names >= 2]
    likely = likely or filled or sheets[:1]
    if len(likely) != 1:
        listed = ", ".join(map(repr, likely or book.sheet_names))
        raise InputError(f"{name}: choose one of the sheets {listed} with --sheet")
    return likely[0], starts[likely[0]]


def _sample(book: Any, sheet: str) -> list[list[str]]:
    cells = book.load_sheet(
        sheet, header_row=None, skip_rows=0, n_rows=SAMPLE_ROWS, dtypes="string"
    )
    return [[cell or "" for cell in row] for row in cells.to_polars().rows()]


def _unreadable(name: str, kind: str, error: BaseException) -> InputError:
    cause = str(error).partition("\n")[0][:120]
    return InputError(f"cannot read {name} as {kind}: {cause}")
