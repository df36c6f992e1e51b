"""A table's columns with repeats factored out, so that each value is looked at once.

Indexing and operators are used in place of `gather` and such, which cost polars a query each.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from streamminer.formats.reading.numbering import number_values
from streamminer.model.arrays import Flags, Int64s


class Column(NamedTuple):
    values: pl.Series
    codes: Int64s | None = None
    """For each row, its place in `values`; None if `values` has one entry a row."""

    def spread(self, by_value: pl.Series | NDArray[Any]) -> NDArray[Any]:
        """From something for each value to something for each row."""
        array = by_value.to_numpy() if isinstance(by_value, pl.Series) else by_value
        return array if self.codes is None else array[self.codes]

    def row_codes(self) -> Int64s:
        return np.arange(len(self.values)) if self.codes is None else self.codes

    def rows_where(self, by_value: pl.Series | Flags) -> Flags | Int64s:
        """For `Faults`; quick in the usual case that there are none."""
        if isinstance(by_value, pl.Series):
            by_value = by_value.fill_null(False).to_numpy()
        return self.spread(by_value) if by_value.any() else np.zeros(0, np.int64)

    def at(self, rows: Int64s) -> pl.Series:
        return self.values[rows if self.codes is None else self.codes[rows]]

    def cell(self, row: int) -> Any:
        return self.values[row if self.codes is None else int(self.codes[row])]

    def take(self, rows: Int64s) -> "Column":
        return Column(self.values, rows if self.codes is None else self.codes[rows])

    def compact(self) -> "Column":
        """With few values, though not always distinct ones: a value may stand for a run."""
        if self.codes is not None:
            return self
        starts = np.ones(len(self.values), np.bool_)
        later, earlier = self.values.slice(1), self.values.head(-1)
        differs = later.ne_missing(earlier) if self.values.has_nulls() else later != earlier
        starts[1:] = differs.to_numpy()
        heads = np.flatnonzero(starts)
        if len(heads) > 0.8 * len(starts):
            return self.distinct()
        runs = np.repeat(np.arange(len(heads)), np.diff(heads, append=len(starts)))
        return Column(self.values[heads], runs)

    def distinct(self) -> "Column":
        """With each value only once."""
        codes, firsts = number_values(self.values)
        if len(firsts) == len(codes) and self.codes is not None:
            return self
        return Column(self.values[firsts], self.spread(codes))

    def texts(self) -> "Column":
        """With trimmed text for values, and null for blanks."""
        if self.values.dtype != pl.String:
            return Column(as_text(self.values), self.codes)
        texts = self.values.str.strip_chars()
        return Column(texts.set(texts == "", None) if (texts == "").any() else texts, self.codes)

    @staticmethod
    def concat(columns: Sequence["Column"]) -> "Column":
        if len(columns) == 1:
            return columns[0]
        starts = np.cumsum([0] + [len(column.values) for column in columns])
        codes = [column.row_codes() + start for column, start in zip(columns, starts, strict=False)]
        return Column(pl.concat([column.values for column in columns]), np.concatenate(codes))


@dataclass(frozen=True, slots=True)
class Table:
    name: str
    header: Sequence[str] | None
    width: int
    height: int
    column: Callable[[int], Column]
    place: Callable[[int], str]
    """Where a user finds a row, such as "line 3"."""
    points_are_decimal: bool = True
    """Whether 1.250 is sure to be 1.25. Between semicolons, it is often 1250."""
    has_typed_cells: bool = False
    """Whether a column of text may include cells that were numbers."""
    too_long: Flags | None = None
    """The rows that have more cells than the header."""

    def title(self, column: int) -> str:
        return repr(self.header[column]) if self.header and self.header[column] else str(column + 1)


def as_text(values: pl.Series) -> pl.Series:
    """Spreadsheets and pandas hold whole-number codes as floats: 7.0 is the code 7."""
    if values.dtype.is_float():
        return values.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return values.cast(pl.String)


def run_starts(codes: Sequence[Int64s]) -> Flags:
    """The rows that differ from the row before in any of these."""
    starts = np.zeros(len(codes[0]), np.bool_)
    starts[:1] = True
    for each in codes:
        starts[1:] |= each[1:] != each[:-1]
    return starts
