"""The one kernel that spells out itemsets, whatever the format. `rendering.py` drives it.

Bytes move eight at a time, through views that have a word at every byte. A copy may so write up
to seven bytes too many, which the next write covers. Places are unsigned, which spares each
access a test for a negative index.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamminer.jit import inlined, kernel
from streamminer.model.arrays import Bytes, Int32s, Int64s

Words = NDArray[np.uint64]
Unsigned = Any

WORD = 8
NUMBER_BYTES = 24
"""Room for any number, with its sign, point and tag."""

# What a field writes after its prefix.
LITERAL, NAMES, ITEM_AMOUNTS, AMOUNT, COUNT, ROW_TEXT = range(6)
# The columns of `Program.fields`.
KIND, SOURCE, PREFIX, SEPARATOR = range(4)

_u = np.uint64
_ZERO, _ONE, _TWO, _TEN, _HUNDRED, _WORD = map(_u, (0, 1, 2, 10, 100, WORD))
_DIGIT_ZERO, _MINUS, _POINT = map(_u, b"0-.")
_FIXINT, _FIXARRAY, _FIXSTR, _UINT32, _ARRAY32 = 0x00, 0x90, 0xA0, 0xCE, 0xDD


class Program(NamedTuple):
    """How to spell one itemset. Piece `p` is the text from `starts[p]` to `starts[p + 1]`."""

    fields: Int64s
    text: Words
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
def _put_piece(program: Program, piece: Unsigned, words: Words, at: Unsigned) -> Unsigned:
    start = program.starts[_u(piece)]
    size = program.starts[_u(piece) + _ONE] - start
    words[at] = program.text[start]
    done = _WORD
    while done < size:
        words[at + done] = program.text[start + done]
        done += _WORD
    return at + size


@inlined
def _put_digits(value: Unsigned, out: Bytes, at: Unsigned, width: Unsigned) -> Unsigned:
    """Exactly `width` digits, from the right, two for each long division."""
    place = at + width
    while place > at + _ONE:
        rest = value // _HUNDRED
        pair = value - rest * _HUNDRED
        tens = pair * _u(103) >> _TEN
        place -= _TWO
        out[place] = _DIGIT_ZERO + tens
        out[place + _ONE] = _DIGIT_ZERO + pair - tens * _TEN
        value = rest
    if place > at:
        out[at] = _DIGIT_ZERO + value
    return at + width


@inlined
def _put_whole(value: Unsigned, out: Bytes, at: Unsigned) -> Unsigned:
    width, bound = _ONE, _TEN
    while value >= bound:
        width += _ONE
        bound *= _TEN
    return _put_digits(value, out, at, width)


@inlined
def _put_amount(program: Program, scale: Unsigned, units: int, out: Bytes, at: Unsigned) -> Any:
    """A plain decimal, as `format_units` spells it."""
    tag = at
    at += _u(program.packed)
    out[at] = _MINUS
    at += _u(units < 0)
    whole = _u(abs(units)) // scale
    fraction = _u(abs(units)) - whole * scale
    at = _put_whole(whole, out, at)
    if fraction:
        width = _u(program.decimals)
        while fraction % _TEN == _ZERO:
            fraction //= _TEN
            width -= _ONE
        out[at] = _POINT
        at = _put_digits(fraction, out, at + _ONE, width)
    if program.packed:
        out[tag] = _u(_FIXSTR) + at - tag - _ONE
    return at


@inlined
def _put_tagged(value: int, tags: tuple[int, int], out: Bytes, at: Unsigned) -> Unsigned:
    """MessagePack's one-byte form for a small number, else its 32-bit form."""
    short, long = tags
    if value < 16:
        out[at] = short + value
        return at + _ONE
    out[at] = long
    for place in range(4):
        out[at + _u(place + 1)] = value >> (24 - 8 * place) & 0xFF
    return at + _u(5)


@inlined
def _put_row(
    program: Program, scale: Unsigned, columns: Columns, row: int, out: Bytes, words: Words, at: Any
) -> Unsigned:
    first, last = _u(columns.offsets[_u(row)]), _u(columns.offsets[_u(row + 1)])
    for index in range(len(program.fields)):
        kind, source = program.fields[index, KIND], program.fields[index, SOURCE]
        at = _put_piece(program, program.fields[index, PREFIX], words, at)
        if kind == AMOUNT:
            at = _put_amount(program, scale, columns.numbers[source][_u(row)], out, at)
        elif kind == COUNT:
            count = columns.numbers[source][_u(row)]
            if program.packed:
                at = _put_tagged(count, (_FIXINT, _UINT32), out, at)
            else:
                at = _put_whole(_u(count), out, at)
        elif kind == ROW_TEXT:
            at = _put_piece(program, source + row, words, at)
        elif kind != LITERAL:
            separator = _u(program.fields[index, SEPARATOR])
            if program.packed:
                at = _put_tagged(np.int64(last - first), (_FIXARRAY, _ARRAY32), out, at)  # type: ignore[arg-type]
            if kind == NAMES:  # Each name's piece ends with the separator.
                for entry in range(first, last):
                    at = _put_piece(program, source + columns.items[entry], words, at)
            else:
                for entry in range(first, last):
                    at = _put_amount(program, scale, columns.item_utilities[entry], out, at)
                    at = _put_piece(program, separator, words, at)
            at -= program.starts[separator + _ONE] - program.starts[separator]
    return at


@kernel
def put_rows(
    program: Program, columns: Columns, row: int, stop: int, out: Bytes, words: Words, used: int
) -> tuple[int, int]:
    """Append rows to `out[:used]` until `stop`, or until one might not fit. Gives both places."""
    scale = _ONE
    for _ in range(program.decimals):
        scale *= _TEN
    at = _u(used)
    while row < stop:
        length = columns.offsets[_u(row + 1)] - columns.offsets[_u(row)]
        if np.int64(at) + program.row_bytes + length * program.entry_bytes > len(words):
            break
        at = _put_row(program, scale, columns, row, out, words, at)
        row += 1
    return row, np.int64(at)  # type: ignore[return-value]
