"""Numbers as people write them: 1.250,00 €, $1,250.00, (4.50), 1 250."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from streamminer.formats.reading.amounts import Amounts
from streamminer.formats.reading.columns import Column, Table
from streamminer.formats.reading.faults import Faults, quote
from streamminer.model.errors import InputError

_CODES = (
    "EUR|USD|GBP|CHF|JPY|CNY|RMB|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|RON|BRL|MXN|ZAR|TRY|"
    "AED|SAR|SGD|HKD|KRW|IDR|MYR|THB|PHP|ILS|RUB|UAH"
)
_CURRENCY = rf"(?i:[A-Z]{{0,2}}[\p{{Sc}}&&[^¢]]|{_CODES}|kr\.?|zł|Kč|Fr\.|Rs\.?|Rp|Ft|lei|円|元)"
_EXPONENT = r"([eE][-+]?[0-9]{1,3})?"
_GROUP_SPACE = r"[\s'\u2019]"


def _pattern(mark: str, separator: str) -> str:
    # Indian grouping puts two digits in the groups before the last.
    grouped = (
        rf"[1-9][0-9]{{0,2}}(([{separator}][0-9]{{2,3}})*[{separator}][0-9]{{3}}|(_[0-9]{{3}})+)"
    )
    return rf"^-?(([0-9]+|{grouped})([{mark}][0-9]*)?|[{mark}][0-9]+){_EXPONENT}$"


class _Readings(NamedTuple):
    """A column's values as plain decimals under each decimal mark; null where they do not fit."""

    column: Column
    point: pl.Series
    comma: pl.Series

    def marks_shown(self) -> set[str]:
        only_point = (self.point.is_not_null() & self.comma.is_null()).any()
        only_comma = (self.comma.is_not_null() & self.point.is_null()).any()
        return {mark for mark, shown in (("point", only_point), ("comma", only_comma)) if shown}


def read_amounts(
    table: Table, columns: Mapping[str, int], mark: str | None, faults: Faults
) -> dict[str, Amounts]:
    """The numbers of these columns, with NaN for blanks. Together they show the decimal mark."""
    given = {role: table.column(number) for role, number in columns.items()}
    trust_points = mark == "point" or (mark is None and table.points_are_decimal)
    plain = {role: _plain_amounts(column, trust_points) for role, column in given.items()}
    if all(plain.values()):
        return {role: amounts for role, amounts in plain.items() if amounts}
    texts = [role for role, column in given.items() if column.values.dtype == pl.String]
    readings = {role: _readings(given[role].distinct().texts()) for role in texts}
    shown = set().union(*(each.marks_shown() for each in readings.values()))
    found = {role: amounts for role, amounts in plain.items() if amounts}
    for role, number in columns.items():
        title = f"the {role} column {table.title(number)}"
        if role in readings:
            _refuse_mixed_currencies(readings[role].column, f"{table.name}: {title}")
            marks = {mark} if mark else readings[role].marks_shown() or shown
            decimals = _settle(readings[role], marks, mark is not None, table, faults)
            found[role] = _spelled_amounts(readings[role].column, decimals, title, faults)
        elif role not in found:
            raise InputError(f"{table.name}: {title} holds {given[role].values.dtype}, not numbers")
    return found


def _plain_amounts(column: Column, trust_points: bool) -> Amounts | None:
    """For numbers held as numbers, or written as a program writes them."""
    values = column.values
    if values.dtype == pl.Float32 or values.dtype.is_decimal():
        # Through text, so that a 32-bit 0.1 is 0.1.
        return _plain_amounts(
            Column(values.cast(pl.String).replace("NaN", None), column.codes), True
        )
    if not values.dtype.is_numeric() and values.dtype != pl.String:
        return None
    floats = values.cast(pl.Float64, strict=False)
    if values.dtype == pl.String:
        if floats.null_count() > values.null_count() or not floats.is_finite().all():
            return None
        if not trust_points and values.str.contains(".", literal=True).any():
            return None
    return Amounts(column.spread(floats), lambda rows: column.at(rows).cast(pl.String).to_list())


def _readings(column: Column) -> _Readings:
    text = (
        pl.first()
        .str.replace_all(r"[\u2212\u2013]", "-")
        .str.replace(rf"^([-+(\s]*){_CURRENCY}|{_CURRENCY}([-)\s]*)$", "${1}${2}")
        .str.strip_chars()
        .str.replace(r"([0-9])[.,]-$", "${1}")  # "5,-" is a round five, but "5-" is negative.
        .str.replace(r"^\(\s*([^-+]*?)\s*\)$|^([^-+]+?)\s*-$", "-${1}${2}")
        .str.replace(r"^(-)\s+|^['+]\s*", "${1}")
        .str.replace_all(_GROUP_SPACE, "_")
    )
    cleaned = column.values.to_frame().select(text)
    point, comma = cleaned.select(
        pl.when(pl.first().str.contains(_pattern(mark, separator)))
        .then(pl.first().str.replace_all(f"[_{separator}]", "").str.replace(",", ".", literal=True))
        .alias(mark)
        for mark, separator in (".,", ",.")
    )
    return _Readings(column, point, comma)


def _settle(
    readings: _Readings, marks: set[str], is_stated: bool, table: Table, faults: Faults
) -> pl.Series:
    column, point, comma = readings
    usual, other = (comma, point) if marks == {"comma"} else (point, comma)
    if is_stated:
        # A cell that was a number is spelled with a point, whatever the texts beside it have.
        return usual.fill_null(other) if table.has_typed_cells else usual
    unsure = (point != comma).fill_null(False)
    if marks == {"comma"} and table.has_typed_cells:
        # Among texts such as 2,50, a cell that holds the number 1.125 is still that.
        unsure &= column.values.str.contains(r"^-?[0-9]+\.[0-9]{2}[1-9]$")
    elif len(marks) == 1:
        return usual.fill_null(other)
    elif table.points_are_decimal and not marks:
        unsure &= column.values.str.contains(",", literal=True)
    rows = np.flatnonzero(column.spread(unsure.fill_null(False)) & ~faults.dropped)
    if len(rows):
        row = int(rows[0])
        as_point, as_comma = (Column(each, column.codes).cell(row) for each in (point, comma))
        raise InputError(
            f"{faults.place(row)}: {quote(column.cell(row))} is ambiguous; give "
            f"--decimal-mark point for {float(as_point):g} or --decimal-mark comma for "
            f"{float(as_comma):g}"
        )
    return usual.fill_null(other)


def _spelled_amounts(column: Column, decimals: pl.Series, title: str, faults: Faults) -> Amounts:
    faults.add(
        column.rows_where(decimals.is_null() & column.values.is_not_null()),
        lambda row: f"{quote(column.cell(row))} in {title} is not a number",
    )
    exact = Column(decimals, column.codes)
    nearest = column.spread(decimals.cast(pl.Float64, strict=False))
    return Amounts(nearest, lambda rows: exact.at(rows).to_list())


def _refuse_mixed_currencies(column: Column, where: str) -> None:
    for spelling in (r"(\p{Sc})", f"({_CODES})"):
        found = column.values.str.extract(spelling).drop_nulls().unique().sort()
        if len(found) > 1:
            raise InputError(f"{where} mixes {' and '.join(found)}; convert it to one currency")
