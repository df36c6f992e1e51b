"""Puts finds in the order of an answer: utility descending, then fewer items, then by name.

Finds are dealt into buckets by utility. Threads then take runs of buckets, which fit in cache, and
sort them as packed words with numpy's vectorized sort.
"""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from streamminer.index.intrinsics import prefetch
from streamminer.index.primitives import Record, Records, record
from streamminer.jit import inlined, kernel
from streamminer.model.arrays import Int32s, Int64s, offsets_of
from streamminer.model.batch import used_names
from streamminer.model.execution import Execution
from streamminer.model.itemsets import Itemsets
from streamminer.model.threads import side_by_side
from streamminer.search.found import Found

KEY = record(utility=np.int64, start=np.int64, support=np.int32, length=np.int32)

_BUCKET_SIZE, _MOST_BUCKETS = 2048, 1024
_ITEMSETS_PER_JOB = 8000
_TIE_BITS, _LONGEST_TIE = 57, 63
_SHORT_ALPHABET_BITS = 7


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

    def sort_run(first_bucket: int, stop_bucket: int) -> None:
        first, stop, start = bounds[first_bucket], bounds[stop_bucket], letter_bounds[first_bucket]
        execution.check_in("sorting", int(first) / count)
        words, spare = np.empty((2, stop - first), np.int64)
        index_bits = _pack(keys[first:stop], found.letters, len(names), words)
        words.sort()
        part = _Sorted(
            result.offsets[first + 1 : stop + 1],
            result.letters[start:],
            result.utilities[first:],
            result.supports[first:],
            result.units[start:],
        )
        _gather(found, keys[first:stop], words, index_bits, spare, part)
        part.offsets[:] += start

    if count <= 2 * _ITEMSETS_PER_JOB:
        sort_run(0, buckets)
    else:
        cuts = np.searchsorted(bounds, np.arange(0, count, _ITEMSETS_PER_JOB), "right") - 1
        edges = [*np.unique(cuts).tolist(), buckets]
        side_by_side([partial(sort_run, *run) for run in pairwise(edges)], execution.thread_count)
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
def _pack(keys: Records, letters: Int32s, alphabet: int, words: Int64s) -> int:
    """Give each key a word that holds as much of its order as fits, and then its index.

    Returns the number of bits that the index takes.
    """
    best, worst, step = keys[0].utility, keys[0].utility, 0
    for key in keys:
        best, worst = max(best, key.utility), min(worst, key.utility)
        # Most amounts are whole cents, and the zeros after those would only take up bits.
        apart = abs(key.utility - keys[0].utility)
        while step:
            apart, step = step, apart % step
        step = apart
    step = max(step, 1)
    index_bits, letter_bits = _bits(len(keys)), _bits(alphabet)
    tie_bits = 63 - index_bits - _bits((best - worst) // step)
    for index in range(len(keys)):
        ahead = keys[min(index + 12, len(keys) - 1)]
        prefetch(letters, ahead.start)
        prefetch(letters, ahead.start + ahead.length - 1)
        key = keys[index]
        word = (best - key.utility) // step
        if tie_bits > 0:
            tie = _tie_word(letters[key.start : key.start + key.length], letter_bits)
            word = word << tie_bits | tie >> (63 - tie_bits)
        words[index] = word >> max(0, -tie_bits) << index_bits | index
    return index_bits


@inlined
def _bits(value: int) -> int:
    bits = 0
    while value >> bits:
        bits += 1
    return bits


@inlined
def _tie_word(letters: Int32s, letter_bits: int) -> int:
    """Orders itemsets by length and then by name, as far as 63 bits can."""
    if len(letters) >= _LONGEST_TIE:
        return _LONGEST_TIE << _TIE_BITS
    spelled = 0
    if letter_bits <= _SHORT_ALPHABET_BITS:
        # Of two sets of one size, the one that holds the first letter they differ in comes first.
        for letter in letters:
            spelled |= (1 << (_TIE_BITS - 1)) >> min(letter, 63)
        spelled ^= (1 << _TIE_BITS) - 1
    else:
        for place in range(min(len(letters), _TIE_BITS // letter_bits)):
            spelled |= letters[place] << (_TIE_BITS - (place + 1) * letter_bits)
    return len(letters) << _TIE_BITS | spelled


@kernel
def _gather(
    found: Found, keys: Records, words: Int64s, index_bits: int, spare: Int64s, part: _Sorted
) -> None:
    """Settle what the sorted words leave tied, and write the itemsets out in that order."""
    first = 0
    while first < len(words):
        stop = first + 1
        while stop < len(words) and (words[stop] ^ words[first]) >> index_bits == 0:
            stop += 1
        for index in range(first, stop):
            words[index] &= (1 << index_bits) - 1
        if stop - first > 1:
            _merge_sort(words[first:stop], spare, keys, found.letters)
        first = stop
    written = 0
    for index in range(len(words)):
        key = keys[words[index]]
        start, length = key.start, key.length
        for entry in range(length):
            part.letters[written + entry] = found.letters[start + entry]
        for entry in range(length if len(found.units) else 0):
            part.units[written + entry] = found.units[start + entry]
        written += length
        part.utilities[index], part.supports[index] = key.utility, key.support
        part.offsets[index] = written


@inlined
def _merge_sort(order: Int64s, spare: Int64s, keys: Records, letters: Int32s) -> None:
    width = 1
    while width < len(order):
        for first in range(0, len(order) - width, 2 * width):
            for index in range(width):
                spare[index] = order[first + index]
            left, right, stop = 0, first + width, min(first + 2 * width, len(order))
            while left < width:
                place = left + right - width
                if right < stop and _precedes(keys[order[right]], keys[spare[left]], letters):
                    order[place] = order[right]
                    right += 1
                else:
                    order[place] = spare[left]
                    left += 1
        width *= 2


@inlined
def _precedes(one: Record, other: Record, letters: Int32s) -> bool:
    if one.utility != other.utility:
        return bool(one.utility > other.utility)
    if one.length != other.length:
        return bool(one.length < other.length)
    for entry in range(one.length):
        if letters[one.start + entry] != letters[other.start + entry]:
            return bool(letters[one.start + entry] < letters[other.start + entry])
    return False
