"""The one kernel that spells out itemsets, whatever the format. `rendering.py` drives it.

Bytes move a word of eight at a time, the first in its lowest bits. A copy may so write a few
bytes too many, which the next write covers. Places are unsigned, which spares each access a test
for a negative index.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamminer.jit import inlined, kernel
from streamminer.model.arrays import Bytes, Int32s, Int64s

Words = NDArray[np.uint64]
Unsigned = Any

WORD = 8
SIZE_SHIFT = 56
NUMBER_BYTES = 24
"""Room for any number, with its sign, point and tag."""

# What a field writes after its prefix.
LITERAL, NAMES, ITEM_AMOUNTS, AMOUNT, COUNT, ROW_TEXT = range(6)
# The columns of `Program.fields`.
KIND, SOURCE, PREFIX, SEPARATOR = range(4)

_u = np.uint64
_ONE, _WORD, _MYRIAD = map(_u, (1, WORD, 10_000))
_POWERS = np.array([10**power for power in range(20)], np.uint64)
_FOUR_DIGITS = (np.indices([10] * 4, np.uint8).reshape(4, -1).T + ord("0")).ravel().view("<u4")
_WIDTHS = np.repeat(np.array([1, 2, 3, 4], np.uint8), [10, 90, 900, 9000])
_DIGIT_ZERO, _MINUS, _POINT = map(_u, b"0-.")
_FIXINT, _FIXARRAY, _FIXSTR, _UINT32, _ARRAY32 = 0x00, 0x90, 0xA0, 0xCE, 0xDD


class Program(NamedTuple):
    """How to spell one itemset. Piece `p` is the text from `starts[p]` to `starts[p + 1]`."""

    fields: Int64s
    heads: Words
    """Each piece's first seven bytes, under its size or else 8: most pieces take just this load."""
    text: Bytes
    starts: Words
    row_bytes: int
    """The most that an itemset needs, apart from `entry_bytes` for each of its items."""
    entry_bytes: int
    decimals: int
    packed: bool
    """MessagePack: lists start with their length, and numbers with a tag."""


class Columns(NamedTuple):
    offsets: Int64s
    items: Int32s
    item_utilities: Int64s
    numbers: tuple[Int64s, Int64s, Int64s]


@inlined
def _put_word(word: Unsigned, out: Bytes, at: Unsigned) -> None:
    """The compiler makes one unaligned store of this."""
    for place in range(WORD):
        out[at + _u(place)] = word >> _u(8 * place)


@inlined
def _word_at(text: Bytes, at: Unsigned) -> Unsigned:
    """The compiler makes one unaligned load of this."""
    word = _u(0)
    for place in range(WORD):
        word |= _u(text[at + _u(place)]) << _u(8 * place)
    return word


@inlined
def _put_piece(program: Program, piece: Unsigned, out: Bytes, at: Unsigned) -> Unsigned:
    head = program.heads[_u(piece)]
    _put_word(head, out, at)
    size = head >> _u(SIZE_SHIFT)
    if size >= _WORD:
        start = program.starts[_u(piece)]
        size = program.starts[_u(piece) + _ONE] - start
        done = _WORD - _ONE
        while done < size:
            _put_word(_word_at(program.text, start + done), out, at + done)
            done += _WORD
    return at + size


@inlined
def _head(program: Program, base: Unsigned, items: Int32s, entry: Unsigned, last: Unsigned) -> Any:
    """Past the last entry, the head of an empty piece."""
    return program.heads[base + _u(items[min(entry, last - _ONE)])] * _u(entry < last)


@inlined
def _put_names(
    program: Program, base: Unsigned, items: Int32s, entries: Any, out: Bytes, at: Unsigned
) -> Unsigned:
    """Four at a time, all loaded before any is stored: a load may wait for an earlier store."""
    entry, last = entries
    while entry < last:
        heads = (
            _head(program, base, items, entry, last),
            _head(program, base, items, entry + _ONE, last),
            _head(program, base, items, entry + _u(2), last),
            _head(program, base, items, entry + _u(3), last),
        )
        if (heads[0] | heads[1] | heads[2] | heads[3]) >> _u(SIZE_SHIFT) >= _WORD:
            break
        for head in heads:
            _put_word(head, out, at)
            at += head >> _u(SIZE_SHIFT)
        entry += _u(4)
    while entry < last:
        at = _put_piece(program, base + _u(items[entry]), out, at)
        entry += _ONE
    return at


@inlined
def _put_eight(value: Unsigned, width: Unsigned, out: Bytes, at: Unsigned) -> Unsigned:
    """The last `width` of the eight digits of a value below 10^8."""
    high = value // _MYRIAD
    digits = _u(_FOUR_DIGITS[high]) | _u(_FOUR_DIGITS[value - high * _MYRIAD]) << _u(32)
    _put_word(digits >> (_WORD - width) * _WORD, out, at)
    return at + width


@inlined
def _put_digits(value: Unsigned, width: Unsigned, out: Bytes, at: Unsigned) -> Unsigned:
    """Exactly `width` digits, padded with zeros."""
    while width > _WORD:
        after = (width - _ONE) // _WORD * _WORD
        at = _put_eight(value // _POWERS[after], width - after, out, at)
        value, width = value % _POWERS[after], after
    return _put_eight(value, width, out, at)


@inlined
def _put_whole(value: Unsigned, out: Bytes, at: Unsigned) -> Unsigned:
    if value < _POWERS[WORD]:
        high = value // _MYRIAD
        width = _u(_WIDTHS[high if high else value]) + _u(4 if high else 0)
        return _put_eight(value, width, out, at)
    width = _WORD + _ONE
    while value >= _POWERS[width]:
        width += _ONE
    return _put_digits(value, width, out, at)


@inlined
def _put_amount(program: Program, units: int, out: Bytes, at: Unsigned) -> Unsigned:
    """A plain decimal, as `format_units` spells it."""
    tag = at
    at += _u(program.packed)
    out[at] = _MINUS
    at += _u(units < 0)
    scale = _POWERS[_u(program.decimals)]
    whole = _u(abs(units)) // scale
    fraction = _u(abs(units)) - whole * scale
    at = _put_whole(whole, out, at)
    if fraction:
        out[at] = _POINT
        at = _put_digits(fraction, _u(program.decimals), out, at + _ONE)
        while out[at - _ONE] == _DIGIT_ZERO:
            at -= _ONE
    if program.packed:
        out[tag] = _u(_FIXSTR) + at - tag - _ONE
    return at


@inlined
def _put_tagged(value: Unsigned, tags: tuple[int, int], out: Bytes, at: Unsigned) -> Unsigned:
    """MessagePack's one-byte form for a small number, else its 32-bit form."""
    short, long = tags
    if value < 16:
        out[at] = _u(short) + value
        return at + _ONE
    out[at] = long
    for place in range(4):
        out[at + _u(place + 1)] = value >> _u(24 - 8 * place)
    return at + _u(5)


@inlined
def _put_row(program: Program, columns: Columns, row: int, out: Bytes, at: Any) -> Unsigned:
    first, last = _u(columns.offsets[_u(row)]), _u(columns.offsets[_u(row + 1)])
    for index in range(len(program.fields)):
        kind, source = program.fields[index, KIND], program.fields[index, SOURCE]
        at = _put_piece(program, program.fields[index, PREFIX], out, at)
        if kind == AMOUNT:
            at = _put_amount(program, columns.numbers[source][_u(row)], out, at)
        elif kind == COUNT:
            count = _u(columns.numbers[source][_u(row)])
            if program.packed:
                at = _put_tagged(count, (_FIXINT, _UINT32), out, at)
            else:
                at = _put_whole(count, out, at)
        elif kind == ROW_TEXT:
            at = _put_piece(program, source + row, out, at)
        elif kind != LITERAL:
            separator = _u(program.fields[index, SEPARATOR])
            if program.packed:
                at = _put_tagged(last - first, (_FIXARRAY, _ARRAY32), out, at)
            if kind == NAMES:  # Each name's piece ends with the separator.
                at = _put_names(program, _u(source), columns.items, (first, last), out, at)
            else:
                for entry in range(first, last):
                    at = _put_amount(program, columns.item_utilities[entry], out, at)
                    at = _put_piece(program, separator, out, at)
            at -= program.heads[separator] >> _u(SIZE_SHIFT)
    return at


@kernel
def put_rows(
    program: Program, columns: Columns, row: int, stop: int, out: Bytes, used: int
) -> tuple[int, int]:
    """Append rows to `out[:used]` until `stop`, or until one might not fit. Gives both places."""
    at = _u(used)
    while row < stop:
        length = columns.offsets[_u(row + 1)] - columns.offsets[_u(row)]
        if np.int64(at) + program.row_bytes + length * program.entry_bytes > len(out):
            break
        at = _put_row(program, columns, row, out, at)
        row += 1
    return row, np.int64(at)  # type: ignore[return-value]
