"""The kernel that scans SPMF and FIMI text. The text must end with a newline."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamminer.jit import inlined, kernel
from streamminer.model.arrays import Bytes, Int32s, Int64s
from streamminer.model.batch import NO_TIME
from streamminer.model.money import MAX_UNITS
from streamminer.model.times import MILLISECONDS_FROM

ITEMS_ONLY, WITH_UTILITIES, NO_UTILITIES, WRONG_COUNT = range(4)
"""What a row turned out to be."""
DEFERRED = NO_TIME + 1
"""This plus its position stands for a number that is not plain, which Python then reads."""

_NEWLINE, _SPACE, _COLON, _MINUS, _POINT, _ZERO = b"\n :-.0"
_HASH, _PERCENT, _AT = b"#%@"
_MIX = np.uint64(0x9E3779B97F4A7C15)
_POWERS = 10 ** np.arange(19, dtype=np.int64)
_LARGEST = (MAX_UNITS - 1) // _POWERS


class Rows(NamedTuple):
    starts: Int64s
    """Where in the text each row begins."""
    kinds: Bytes
    times: Int64s
    offsets: Int64s
    items: Int32s
    utilities: Int64s


class Names(NamedTuple):
    """A hash table of the item names seen, which are kept in `spelling`, a line each."""

    slots: Int32s
    """1 more than the name's number; 0 if free. There are 2^n, at most half of them in use."""
    hashes: NDArray[np.uint64]
    offsets: Int64s
    spelling: Bytes


@inlined
def _byte(text: Bytes, at: int) -> int:
    return text[at]  # type: ignore[no-any-return]


@inlined
def _skip_blanks(text: Bytes, at: int) -> int:
    while _byte(text, at) <= _SPACE and _byte(text, at) != _NEWLINE:
        at += 1
    return at


@inlined
def _in_word(byte: int) -> bool:
    return byte > _SPACE and byte != _COLON


@inlined
def _skip_field(text: Bytes, at: int) -> int:
    while _byte(text, at) != _COLON and _byte(text, at) != _NEWLINE:
        at += 1
    return at


@inlined
def _same_spelling(text: Bytes, start: int, end: int, names: Names, item: int) -> bool:
    known = names.offsets[item]
    same = names.offsets[item + 1] - known - 1 == end - start
    for step in range(end - start):
        same = same and names.spelling[known + step] == text[start + step]
    return bool(same)


@inlined
def _item(text: Bytes, start: int, names: Names, count: int) -> tuple[int, int]:
    """The number of the name at `start`, which is `count` if it is new, and where it ends."""
    end, code = start, np.uint64(0)
    while _in_word(_byte(text, end)):
        code = (code << np.uint64(8)) | np.uint64(_byte(text, end))
        end += 1
    is_long = end - start > 7  # A short name is its own hash; a long one's has the top bit set.
    if is_long:
        for at in range(start, end):
            code = ((code ^ np.uint64(text[at])) * _MIX) | np.uint64(1 << 63)
    mask = np.uint64(len(names.slots) - 1)
    slot = ((code * _MIX) >> np.uint64(33)) & mask
    while names.slots[slot]:
        item = names.slots[slot] - 1
        same_hash = names.hashes[np.uint64(item)] == code
        if same_hash and (not is_long or _same_spelling(text, start, end, names, item)):
            return item, end
        slot = (slot + np.uint64(1)) & mask
    names.slots[slot], names.hashes[count] = count + 1, code
    known = names.offsets[count]
    for step in range(end - start):
        names.spelling[known + step] = text[start + step]
    names.spelling[known + end - start] = _NEWLINE
    names.offsets[count + 1] = known + end - start + 1
    return count, end


@inlined
def _digits(text: Bytes, at: int, value: int) -> tuple[int, int]:
    while _ZERO <= _byte(text, at) <= _ZERO + 9:
        value = value * 10 + (_byte(text, at) - _ZERO)
        at += 1
    return value, at


@inlined
def _number(text: Bytes, start: int, decimals: int) -> tuple[int, int]:
    """The number at `start` times 10^decimals, and where it ends."""
    negative = _byte(text, start) == _MINUS
    first = start + 1 if negative else start
    value, end = _digits(text, first, 0)
    digits, shift = end - first, decimals
    if _byte(text, end) == _POINT:
        value, after = _digits(text, end + 1, value)
        digits, shift, end = digits + after - end - 1, shift - (after - end - 1), after
    ended = not _in_word(_byte(text, end))
    if ended and 0 < digits <= 18 and shift >= 0 and value <= _LARGEST[shift]:
        return (-value if negative else value) * _POWERS[shift], end
    while _in_word(_byte(text, end)):
        end += 1
    return DEFERRED + start, end


@inlined
def _time(text: Bytes, at: int) -> int:
    start = _skip_blanks(text, at)
    if _byte(text, start) == _NEWLINE:
        return NO_TIME
    value, end = _digits(text, start, 0)
    if end - start > 14 or _byte(text, _skip_blanks(text, end)) != _NEWLINE:
        return DEFERRED + start
    return value * (1000 if value >= MILLISECONDS_FROM else 1_000_000)


@inlined
def _utilities(text: Bytes, at: int, rows: Rows, row: int, decimals: int) -> int:
    """Read `:total:utilities:time` into the row, and return how far that went."""
    at = _skip_field(text, at + 1)
    if _byte(text, at) != _COLON:
        rows.kinds[row] = NO_UTILITIES
        return at
    line, last = rows.offsets[row], rows.offsets[row + 1]
    at = _skip_blanks(text, at + 1)
    while line < last and _in_word(_byte(text, at)):
        rows.utilities[line], at = _number(text, at, decimals)
        line, at = line + 1, _skip_blanks(text, at)
    rows.kinds[row] = WRONG_COUNT if line < last or _in_word(_byte(text, at)) else WITH_UTILITIES
    if _byte(text, at) == _COLON:
        rows.times[row] = _time(text, at + 1)
    return at


@kernel
def scan(
    text: Bytes, at: int, end: int, decimals: int, rows: Rows, names: Names
) -> tuple[int, int]:
    """Fill `rows` and `names`, and count each. The first count is -1 if `names` is too small."""
    row = line = count = 0
    while at < end:
        at = _skip_blanks(text, at)
        first = _byte(text, at)
        if first != _NEWLINE and first != _HASH and first != _PERCENT and first != _AT:
            rows.starts[row], rows.kinds[row], rows.times[row] = at, ITEMS_ONLY, NO_TIME
            while _in_word(_byte(text, at)):
                if count == len(names.hashes):
                    return -1, count
                item, at = _item(text, at, names, count)
                rows.items[line], rows.utilities[line] = item, 0
                count, line, at = max(count, item + 1), line + 1, _skip_blanks(text, at)
            rows.offsets[row + 1] = line
            if _byte(text, at) == _COLON:
                at = _utilities(text, at, rows, row, decimals)
            row += 1
        while _byte(text, at) != _NEWLINE:
            at += 1
        at += 1
    return row, count


@kernel
def count_lines(text: Bytes) -> int:
    count = 0
    for at in range(len(text)):
        count += text[at] == _NEWLINE
    return count


@kernel
def renumber(items: Int32s, numbers: Int32s, renumbered: Int32s) -> None:
    """Like `numbers[items]`, without the 64-bit copy of `items` that numpy would make."""
    for line in range(len(items)):
        renumbered[line] = numbers[np.uint32(items[line])]
