"""pandas and polars data frames. pandas does not need pyarrow."""

from collections.abc import Mapping
from datetime import date, time
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl

from streamminer.formats.reading.columns import Column, Table
from streamminer.formats.reading.numbering import number_integers
from streamminer.model.errors import InputError


def frame_table(frame: Any, name: str = "the data frame") -> Table:
    frame = _eager(frame)
    header = [str(label).strip() for label in frame.columns]

    def column(number: int) -> Column:
        if not isinstance(frame, pl.DataFrame):
            return _from_pandas(frame.iloc[:, number])
        values = frame.to_series(number)
        if values.dtype == pl.Object:
            return Column(_from_objects(values.to_list()))
        if values.dtype.is_nested() or values.dtype in (pl.Binary, pl.Duration):
            raise InputError(f"{name}: column {header[number]!r} holds {values.dtype} values")
        is_text = values.dtype in (pl.Categorical, pl.Enum, pl.Null, pl.Boolean)
        return Column(values.cast(pl.String) if is_text else values)

    size = len(header), len(frame)
    return Table(name, header, *size, column, lambda row: f"row {row + 1}", has_typed_cells=True)


def whole_transactions(frame: Any) -> list[dict[str, Any]] | None:
    """The rows of a frame whose `items` column holds a whole basket a row; else None."""
    frame = _eager(frame)
    if "items" not in frame.columns or not len(frame):
        return None
    if isinstance(frame, pl.DataFrame):
        return frame.to_dicts() if frame["items"].dtype == pl.List else None
    if not isinstance(frame["items"].iloc[0], list | tuple | set | np.ndarray | Mapping):
        return None
    return list(frame.astype(object).where(frame.notna(), None).to_dict("records"))


def _eager(frame: Any) -> Any:
    if isinstance(frame, pl.LazyFrame):
        return frame.collect()
    if isinstance(frame, pl.DataFrame):
        return frame
    levels = [level for level in frame.index.names if level and level not in frame.columns]
    return frame.reset_index(levels) if levels else frame


def _from_pandas(series: Any) -> Column:
    dtype = series.dtype
    if dtype.kind == "M" and (isinstance(dtype, np.dtype) or hasattr(dtype, "tz")):
        values = pl.Series(series.to_numpy("datetime64[us]"))
        return Column(values.dt.replace_time_zone("UTC") if hasattr(dtype, "tz") else values)
    if isinstance(dtype, np.dtype) and dtype.kind in "iuf":
        return Column(pl.Series(series.to_numpy(), nan_to_null=True))
    if dtype == np.dtype(object) or getattr(dtype, "storage", None) == "python":
        codes, distinct = _factorize_objects(np.ascontiguousarray(series.array))
    else:
        codes, distinct = series.factorize()
    # A missing value's code is -1: the last of the values.
    values = _from_objects(distinct.tolist()).extend_constant(None, 1)
    has_gaps = codes.min(initial=0) < 0
    return Column(values, codes % len(values)) if has_gaps else Column(values.head(-1), codes)


def _factorize_objects(objects: Any) -> tuple[Any, Any]:
    """First by address, which is several times quicker: equal cells are mostly one object."""
    import pandas as pd

    by_address, rows = number_integers(
        np.frombuffer(objects.tobytes(), np.uintp).astype(np.uint64, copy=False)
    )
    try:
        codes, distinct = pd.factorize(objects[rows])
    except TypeError:
        raise InputError("a column of the data frame holds lists: give one item a row") from None
    return by_address if len(distinct) == len(rows) else codes[by_address], distinct


def _from_objects(values: list[Any]) -> pl.Series:
    kinds = set(map(type, values))
    if kinds in ({float}, {date}, {time}):
        return pl.Series(values)
    if kinds != {str}:
        values = [None if value is None else _spell(value) for value in values]
    try:
        return pl.Series(values, dtype=pl.String)
    except (UnicodeError, TypeError):
        raise InputError("the data frame holds text that is not valid Unicode") from None


def _spell(value: Any) -> str:
    if isinstance(value, Decimal):
        return f"{value:f}" if abs(value.adjusted()) < 50 else str(value)
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
