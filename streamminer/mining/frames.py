"""A snapshot as a data frame. Neither kind needs pyarrow."""

from typing import TYPE_CHECKING, Any

import numpy as np

from streamminer.mining.snapshot import Snapshot
from streamminer.model.arrays import Floats, Int64s
from streamminer.model.errors import InputError
from streamminer.model.itemsets import Itemsets

if TYPE_CHECKING:
    import pandas
    import polars

_CHANGES = ["same", "entered", "rose", "fell"]


def to_pandas(snapshot: Snapshot) -> "pandas.DataFrame":
    try:
        import pandas
    except ImportError:
        raise InputError("to_pandas needs pandas: pip install pandas") from None
    found, scale = snapshot.itemsets, 10.0**snapshot.decimals
    spans = list(map(slice, found.offsets[:-1].tolist(), found.offsets[1:].tolist()))

    def tuples(values: np.ndarray) -> np.ndarray:
        return np.fromiter(map(tuple(values.tolist()).__getitem__, spans), object, len(spans))

    columns: dict[str, Any] = {}
    for column, names in _names(snapshot).items():
        columns[column] = tuples(np.array(names, object)[found.items])
    columns |= {"utility": found.utilities / scale, "support": found.supports}
    if found.item_utilities is not None:
        columns["item_utilities"] = tuples(found.item_utilities / scale)
    if (shares := _shares(snapshot)) is not None:
        columns["shares"] = tuples(shares)
    columns |= _measures(snapshot)
    if snapshot.changes is not None:
        previous = snapshot.changes.previous_units
        columns["change"] = pandas.Categorical.from_codes(_change_codes(snapshot), _CHANGES)
        columns["previous_utility"] = np.where(previous == 0, np.nan, previous / scale)
    return pandas.DataFrame(columns)


def to_polars(snapshot: Snapshot) -> "polars.DataFrame":
    import polars

    found, decimals = snapshot.itemsets, snapshot.decimals
    rows = polars.Series(np.repeat(np.arange(len(found)), np.diff(found.offsets))).set_sorted()

    def amounts(units: Int64s) -> polars.Series:
        whole = polars.Series(units).cast(polars.Decimal(38, decimals))
        return polars.Series(whole / 10**decimals)

    def lists(values: polars.Series) -> polars.Series:
        entries = polars.DataFrame({"row": rows, "value": values})
        return entries.group_by("row", maintain_order=True).agg("value")["value"]

    columns = {}
    for column, names in _names(snapshot).items():
        columns[column] = lists(polars.Series(names, dtype=polars.String).gather(found.items))
    columns |= {"utility": amounts(found.utilities), "support": polars.Series(found.supports)}
    if found.item_utilities is not None:
        columns["item_utilities"] = lists(amounts(found.item_utilities))
    if (shares := _shares(snapshot)) is not None:
        columns["shares"] = lists(polars.Series(shares))
    for column, values in _measures(snapshot).items():
        columns[column] = polars.Series(values, nan_to_null=True)
    if snapshot.changes is not None:
        previous = snapshot.changes.previous_units
        columns["change"] = polars.Series(_CHANGES).gather(_change_codes(snapshot))
        columns["previous_utility"] = amounts(previous).scatter(np.flatnonzero(previous == 0), None)
    return polars.DataFrame(columns)


def item_shares(found: Itemsets) -> Floats | None:
    """Beside `found.items`, each item's part of its itemset's utility."""
    if found.item_utilities is None:
        return None
    return found.item_utilities / np.repeat(found.utilities, np.diff(found.offsets))


def _names(snapshot: Snapshot) -> dict[str, list[str]]:
    names = list(snapshot.itemsets.names)
    if not snapshot.labels:
        return {"items": names}
    return {"items": names, "labels": [snapshot.labels.get(name, name) for name in names]}


def _shares(snapshot: Snapshot) -> Floats | None:
    return None if snapshot.measures is None else item_shares(snapshot.itemsets)


def _measures(snapshot: Snapshot) -> dict[str, Floats]:
    if snapshot.measures is None:
        return {}
    unmeasured = np.full(len(snapshot) - len(snapshot.measures.bonds), np.nan)
    return {
        "bond": np.concatenate([snapshot.measures.bonds, unmeasured]),
        "lift": np.concatenate([snapshot.measures.lifts, unmeasured]),
    }


def _change_codes(snapshot: Snapshot) -> Int64s:
    codes = np.zeros(len(snapshot), np.int64)
    if snapshot.changes is not None:
        for change, flags in snapshot.changes.moves(snapshot.itemsets.utilities).items():
            codes[flags] = _CHANGES.index(change)
    return codes
