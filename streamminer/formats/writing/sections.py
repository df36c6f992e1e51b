"""Prepares itemsets for any layout."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from streamminer.mining.snapshot import Measures
from streamminer.model.batch import used_names
from streamminer.model.itemsets import Itemsets

MEASURED_ROWS = 20_000
"""Measures are spelled before they are rendered, so only this many at a time."""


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


def _slice(found: Itemsets, start: int, stop: int) -> Itemsets:
    if stop - start == len(found):
        return found
    offsets = found.offsets[start : stop + 1]
    entries, rows = slice(offsets[0], offsets[-1]), slice(start, stop)
    units = None if found.item_utilities is None else found.item_utilities[entries]
    columns = (found.items[entries], found.utilities[rows], found.supports[rows], units)
    return Itemsets(found.names, offsets - offsets[0], *columns)
