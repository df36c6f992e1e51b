"""Puts finds in the order of an answer: utility descending, then fewer items, then by name.

Finds are dealt into buckets by utility. Threads then sort runs of buckets, which fit in cache.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from streamminer.index.primitives import Records, prefetch, record
from streamminer.jit import inlined, kernel
from streamminer.model.arrays import Int32s, Int64s, offsets_of
from streamminer.model.batch import used_names
from streamminer.model.execution import Execution
from streamminer.model.itemsets import Itemsets
from streamminer.search.found import Found

KEY = record(utility=np.int64, tie=np.int64, start=np.int64, support=np.int32, length=np.int32)

_BUCKET_SIZE, _MOST_BUCKETS = 32, 16_384
_ITEMSETS_PER_JOB = 30_000
_TIE_BITS, _LONGEST_TIE = 56, 127


class _Sorted(NamedTuple):
    offsets: Int64s
    letters: Int32s
    utilities: Int64s
    supports: Int64s
    units: Int64s


def in_order(
    found: Found, names: Sequence[str], with_units: bool, execution: Execution
) -> Itemsets:
    """`names` are those that the letters stand for."""
    count = len(found.heads)
    if not count:
        return Itemsets.empty()
    buckets = min(count // _BUCKET_SIZE + 1, _MOST_BUCKETS)
    keys, sizes, letters = np.empty(count, KEY), *np.zeros((2, buckets), np.int64)
    _deal(found.heads, keys, sizes, letters, np.empty(buckets, np.int64))
    bounds, letter_bounds = offsets_of(sizes), offsets_of(letters)
    result = _Sorted(
        np.zeros(count + 1, np.int64),
        np.empty_like(found.letters),
        np.empty(count, np.int64),
        np.empty(count, np.int64),
        np.empty_like(found.units),
    )

    def sort_run(first: int, stop: int) -> None:
        execution.check_in("sorting", int(bounds[first]) / count)
        spare = np.empty(int(sizes[first:stop].max()), KEY)
        run = bounds[first : stop + 1]
        _sort_buckets(found, keys, spare, run, int(letter_bounds[first]), len(names), result)

    if count <= _ITEMSETS_PER_JOB:
        sort_run(0, buckets)
    else:
        cuts = np.searchsorted(bounds, np.arange(0, count, _ITEMSETS_PER_JOB), "right") - 1
        edges = [*np.unique(cuts).tolist(), buckets]
        with ThreadPoolExecutor(execution.thread_count) as pool:
            list(pool.map(sort_run, edges, edges[1:]))
    items = result.letters
    if len(items) < 4 * len(names):
        names, items = used_names(names, items)
    units = result.units if with_units else None
    return Itemsets(names, result.offsets, items, result.utilities, result.supports, units)


@kernel
def _deal(heads: Records, keys: Records, sizes: Int64s, letters: Int64s, places: Int64s) -> None:
    """Buckets are even on a log scale, as utilities thin out toward the top."""
    best = worst = heads[0].utility
    for head in heads:
        best, worst = max(best, head.utility), min(worst, head.utility)
    shift = 0
    while (_magnitude(best) - _magnitude(worst)) >> shift >= len(sizes):
        shift += 1
    for head in heads:
        bucket = (_magnitude(best) - _magnitude(head.utility)) >> shift
        sizes[bucket] += 1
        letters[bucket] += head.length
    place = start = 0
    for bucket in range(len(sizes)):
        places[bucket] = place
        place += sizes[bucket]
    for head in heads:
        bucket = (_magnitude(best) - _magnitude(head.utility)) >> shift
        key = keys[places[bucket]]
        key.utility, key.support, key.length = head.utility, head.support, head.length
        key.start = start
        places[bucket] += 1
        start += head.length


@inlined
def _magnitude(utility: int) -> int:
    """The bits of a positive float rise with it, and about as its logarithm does."""
    return np.float64(utility).view(np.int64)  # type: ignore[return-value]


@kernel
def _sort_buckets(
    found: Found,
    keys: Records,
    spare: Records,
    bounds: Int64s,
    written: int,
    alphabet: int,
    result: _Sorted,
) -> None:
    letter_bits = 1
    while alphabet >> letter_bits:
        letter_bits += 1
    for bucket in range(len(bounds) - 1):
        first, stop = bounds[bucket], bounds[bucket + 1]
        for index in range(first, stop):
            ahead = keys[min(index + 12, len(keys) - 1)]
            prefetch(found.letters, ahead.start)
            prefetch(found.letters, ahead.start + ahead.length - 1)
            key = keys[index]
            key.tie = _tie_key(found.letters[key.start : key.start + key.length], letter_bits)
        in_spare = _merge_sort(keys[first:stop], spare[: stop - first], found.letters)
        ordered = spare if in_spare else keys[first:]
        for index in range(stop - first):
            key = ordered[index]
            _copy(found.letters[key.start :], result.letters[written:], key.length)
            if len(found.units):
                _copy(found.units[key.start :], result.units[written:], key.length)
            written += key.length
            result.utilities[first + index] = key.utility
            result.supports[first + index] = key.support
            result.offsets[first + index + 1] = written


@inlined
def _copy(source: np.ndarray, target: np.ndarray, size: int) -> None:
    for entry in range(size):
        target[entry] = source[entry]


@inlined
def _tie_key(letters: Int32s, letter_bits: int) -> int:
    """Orders itemsets by length and then by name, as far as one word can."""
    if len(letters) >= _LONGEST_TIE:
        return _LONGEST_TIE << _TIE_BITS
    spelled = 0
    if 1 << letter_bits <= 2 * _TIE_BITS:
        # Of two sets of one size, the one that holds the first letter they differ in comes first.
        for letter in letters:
            spelled |= (1 << (_TIE_BITS - 1)) >> min(letter, 63)
        spelled ^= (1 << _TIE_BITS) - 1
    else:
        for letter in letters[: _TIE_BITS // letter_bits]:
            spelled = spelled << letter_bits | letter
    return len(letters) << _TIE_BITS | spelled


@inlined
def _merge_sort(keys: Records, spare: Records, letters: Int32s) -> bool:
    """Returns whether the sorted keys have ended up in `spare`."""
    width, swapped = 1, False
    while width < len(keys):
        for first in range(0, len(keys), 2 * width):
            middle, stop = min(first + width, len(keys)), min(first + 2 * width, len(keys))
            left, right, place = first, middle, first
            while left < middle and right < stop:
                swap = _precedes(keys[right], keys[left], letters)
                spare[place] = keys[right if swap else left]
                left, right, place = left + 1 - swap, right + swap, place + 1
            rest = left if left < middle else right
            for step in range(stop - place):
                spare[place + step] = keys[rest + step]
        keys, spare, width, swapped = spare, keys, 2 * width, not swapped
    return swapped


@inlined
def _precedes(one: np.record, other: np.record, letters: Int32s) -> bool:
    if (one.utility ^ other.utility) | (one.tie ^ other.tie):
        tied = one.utility == other.utility
        return bool((one.utility > other.utility) | (tied & (one.tie < other.tie)))
    if one.length != other.length:
        return bool(one.length < other.length)
    for entry in range(one.length):
        if letters[one.start + entry] != letters[other.start + entry]:
            return bool(letters[one.start + entry] < letters[other.start + entry])
    return False
