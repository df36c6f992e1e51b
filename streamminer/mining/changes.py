"""What changed from one snapshot to the next."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from streamminer.mining.snapshot import Changes, Snapshot
from streamminer.model.arrays import Flags, Int64s, pick_rows
from streamminer.model.batch import used_names
from streamminer.model.itemsets import Itemsets
from streamminer.model.money import to_decimal, to_units

Hashes = NDArray[np.uint64]


def compare(previous: Snapshot, current: Snapshot) -> Changes:
    """How `current` differs from `previous`. Itemsets are the same if their item names are."""
    before, now = previous.itemsets, current.itemsets
    if previous.decimals != current.decimals:
        before = _rescaled(before, previous.decimals, current.decimals)
    earlier_rows = _find(now, before)
    stayed = earlier_rows >= 0
    previous_units = np.zeros(len(now), np.int64)
    previous_units[stayed] = before.utilities[earlier_rows[stayed]]
    left = np.ones(len(before), np.bool_)
    left[earlier_rows[stayed]] = False
    return Changes.of(now.utilities, previous_units, before.take(np.flatnonzero(left)))


def _find(wanted: Itemsets, among: Itemsets) -> Int64s:
    """For each wanted itemset, its row in `among`, or -1. Hashes propose and the items decide."""
    rows = np.full(len(wanted), -1, np.int64)
    if not len(wanted) or not len(among):
        return rows
    wanted, among = _with_shared_names(wanted, among)
    codes = _item_codes(len(wanted.names))
    hashes, known = (np.add.reduceat(codes[s.items], s.offsets[:-1]) for s in (wanted, among))
    order, pending = np.argsort(known), np.argsort(hashes)
    known = known[order]
    places = np.searchsorted(known, hashes[pending])
    while len(pending):
        proposed = (places < len(known)) & (known.take(places, mode="clip") == hashes[pending])
        pending, places = pending[proposed], places[proposed]
        same = _same_items(wanted, pending, among, order[places])
        rows[pending[same]] = order[places[same]]
        pending, places = pending[~same], places[~same] + 1
    return rows


def _with_shared_names(first: Itemsets, second: Itemsets) -> tuple[Itemsets, Itemsets]:
    used = [used_names(found.names, found.items) for found in (first, second)]
    names = sorted({*used[0][0], *used[1][0]})
    place = {name: index for index, name in enumerate(names)}.__getitem__

    def renumbered(found: Itemsets, own: Sequence[str], items: np.ndarray) -> Itemsets:
        return replace(found, names=names, items=np.fromiter(map(place, own), np.int32)[items])

    return renumbered(first, *used[0]), renumbered(second, *used[1])


def _item_codes(count: int) -> Hashes:
    """SplitMix64 of each item's number."""
    codes = np.arange(1, count + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    codes = (codes ^ codes >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    codes = (codes ^ codes >> 27) * np.uint64(0x94D049BB133111EB)
    return np.asarray(codes ^ codes >> 31, np.uint64)


def _same_items(first: Itemsets, rows: Int64s, second: Itemsets, other_rows: Int64s) -> Flags:
    same: Flags = np.diff(first.offsets)[rows] == np.diff(second.offsets)[other_rows]
    if same.any():
        offsets, entries = pick_rows(first.offsets, rows[same])
        _, other_entries = pick_rows(second.offsets, other_rows[same])
        equal = first.items[entries] == second.items[other_entries]
        same[same.copy()] = np.logical_and.reduceat(equal, offsets[:-1])
    return same


def _rescaled(found: Itemsets, decimals: int, wanted: int) -> Itemsets:
    """A service may go on with other decimals than its last snapshot had."""
    least = to_decimal(1, wanted)
    amounts = (max(to_decimal(units, decimals), least) for units in found.utilities.tolist())
    utilities = np.fromiter((to_units(amount, wanted) for amount in amounts), np.int64)
    return replace(found, utilities=utilities, item_utilities=None)
