"""CSV and its kin."""

import csv
import io
from collections.abc import Iterator
from itertools import islice

import polars as pl

from streamminer.formats.reading.columns import Column, Table
from streamminer.formats.reading.files import HEAD_BYTES, as_utf8
from streamminer.formats.reading.headers import SAMPLE_ROWS, Start, find_start
from streamminer.model.errors import InputError
from streamminer.model.input_options import InputOptions

DELIMITERS = ",;\t|"


def read_delimited(
    data: bytes, name: str, options: InputOptions, delimiters: str = DELIMITERS
) -> Table:
    if options.delimiter:
        delimiters = options.delimiter if len(options.delimiter) == 1 else "\t"
    # polars checks that the rest is UTF-8 at far less cost.
    text = as_utf8(data, name, options.encoding, checked=data.find(b"\n", HEAD_BYTES) + 1 or None)
    head = text[: text.rfind(b"\n", 0, HEAD_BYTES) + 1 if len(text) > HEAD_BYTES else None].decode()
    lines = io.StringIO(head, newline="").readlines()[: 2 * SAMPLE_ROWS]
    present = [each for each in delimiters if each in head] or [delimiters[0]]
    starts = {each: find_start(_sample(lines, each), options) for each in present}
    # Decimal commas can make a file with another delimiter look regular, but not the reverse.
    delimiter = max(starts, key=lambda each: (*starts[each][:2], each not in ", "))
    start = starts[delimiter]

    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    skipped = max((reader.line_num for _ in islice(reader, start.first_data_row)), default=0)
    is_padded = _sample(lines, delimiter) != _sample(lines, delimiter, padded=False)
    frame = None if is_padded else _read_regular(text, delimiter, skipped, start)
    if frame is None:
        as_utf8(text, name, "utf-8")
        frame = _read_irregular(_records(text, name, delimiter, skipped), start.width)

    def place(row: int) -> str:
        return f"line {next(islice(_records(text, name, delimiter, skipped), row, None))[0]}"

    return Table(
        name,
        start.header,
        start.width,
        frame.height,
        lambda number: Column(frame.to_series(number)),
        place,
        points_are_decimal=delimiter in ", ",
        too_long=(frame.to_series(-1) != "").to_numpy() if frame.width > start.width else None,
    )


def _sample(lines: list[str], delimiter: str, *, padded: bool = True) -> list[list[str]]:
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=padded)
    return [[cell.strip() for cell in row] for row in islice(rows, SAMPLE_ROWS)]


def _read_regular(text: bytes, delimiter: str, skipped: int, start: Start) -> pl.DataFrame | None:
    """Every cell as text. None if polars finds a ragged row or a stray quote."""
    try:
        frame = pl.read_csv(
            text,
            has_header=False,
            separator=delimiter,
            skip_lines=skipped,
            infer_schema=False,
        )
    except pl.exceptions.PolarsError:
        return None
    surplus = frame[:, start.width :]
    is_regular = frame.width >= start.width and all(c.null_count() == len(c) for c in surplus)
    return frame[:, : start.width] if is_regular else None


def _read_irregular(records: Iterator[tuple[int, list[str]]], width: int) -> pl.DataFrame:
    """Slower, but it takes 12" pizzas and padded quotes, and keeps what a long row has extra."""
    blank = [""] * width
    rows = ([*(cells + blank)[:width], "".join(cells[width:]).strip()] for _, cells in records)
    schema = {str(number): pl.String for number in range(width + 1)}
    parts = [pl.DataFrame(schema=schema)]
    while chunk := list(islice(rows, 50_000)):
        parts.append(pl.DataFrame(chunk, schema=schema, orient="row"))
    return pl.concat(parts)


def _records(
    text: bytes, name: str, delimiter: str, skipped: int
) -> Iterator[tuple[int, list[str]]]:
    """Each row with the number of its first line."""
    consumed: list[str] = []

    def lines() -> Iterator[str]:
        for line in islice(io.TextIOWrapper(io.BytesIO(text), "utf-8", newline=""), skipped, None):
            consumed.append(line)
            yield line

    number = skipped + 1
    try:
        for cells in csv.reader(lines(), delimiter=delimiter, skipinitialspace=True):
            if len(consumed) > 1:  # A quote left open would swallow the rows after it.
                next(csv.reader(consumed, delimiter=delimiter, skipinitialspace=True, strict=True))
            yield number, cells
            number += len(consumed)
            consumed.clear()
    except csv.Error:
        cause = "a quote is not closed" if '"' in consumed[0] else "a cell is too long"
        raise InputError(f"{name}, line {number}: {cause}") from None
