"""Prepares itemsets for any layout."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

from streamminer.mining.frames import item_shares
from streamminer.mining.snapshot import Measures
from streamminer.model.batch import used_names
from streamminer.model.itemsets import Itemsets

MEASURED_ROWS = 50_000
"""Measures pass through Python objects, so only this many at a time."""


def with_used_names(found: Itemsets) -> Itemsets:
    """Drop unused names, if finding them costs less than escaping them would."""
    if len(found.items) > 100 * len(found.names):
        return found
    names, items = used_names(found.names, found.items)
    return replace(found, names=names, items=items)


def sections(
    found: Itemsets, measures: Measures | None
) -> Iterator[tuple[Itemsets, Measures | None]]:
    """Runs of itemsets that have measures, then the rest."""
    measured = 0
    if measures is not None:
        measured = min(len(measures.bonds), len(found))
        for start, stop in pairwise([*range(0, measured, MEASURED_ROWS), measured]):
            rows = slice(start, stop)
            yield _slice(found, start, stop), Measures(measures.bonds[rows], measures.lifts[rows])
    if measured < len(found):
        yield _slice(found, measured, len(found)), None


def measure_values(found: Itemsets, measures: Measures) -> dict[str, list[Any]]:
    """By field name, a plain value for each itemset."""
    values: dict[str, list[Any]] = {}
    if (shares := item_shares(found)) is not None:
        flat = shares.round(6).tolist()
        values["shares"] = [flat[start:stop] for start, stop in pairwise(found.offsets.tolist())]
    values["bond"] = measures.bonds.tolist()
    values["lift"] = measures.lifts.tolist()
    return values


def _slice(found: Itemsets, start: int, stop: int) -> Itemsets:
    if stop - start == len(found):
        return found
    offsets = found.offsets[start : stop + 1]
    entries, rows = slice(offsets[0], offsets[-1]), slice(start, stop)
    units = None if found.item_utilities is None else found.item_utilities[entries]
    columns = (found.items[entries], found.utilities[rows], found.supports[rows], units)
    return Itemsets(found.names, offsets - offsets[0], *columns)
