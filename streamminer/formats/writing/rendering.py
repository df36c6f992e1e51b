"""Turns a layout and itemsets into chunks of bytes, on every core and in bounded memory."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from streamminer.formats.writing.kernel import (
    ITEM_AMOUNTS,
    NAMES,
    NUMBER_BYTES,
    SIZE_SHIFT,
    WORD,
    Columns,
    Program,
    Words,
    put_rows,
)
from streamminer.model.arrays import Bytes, Int64s, offsets_of
from streamminer.model.execution import usable_cores
from streamminer.model.itemsets import Itemsets

Chunks = Iterator[bytes | memoryview]

CHUNK_ENTRIES = 200_000
"""Items to a chunk: enough to hide the cost of handing it over, few enough to stay in cache."""


class Field(NamedTuple):
    """`prefix`, then a value of one of the kernel's kinds."""

    prefix: bytes
    kind: int
    numbers: Int64s | None = None
    """One for each itemset, for AMOUNT and COUNT. A layout may have three such fields."""
    texts: Sequence[bytes] = ()
    """Already escaped: one for each name for NAMES, and for each itemset for ROW_TEXT."""
    separator: bytes = b""


class Layout(NamedTuple):
    fields: Sequence[Field]
    decimals: int
    packed: bool = False


def render(itemsets: Itemsets, layout: Layout, threads: int | None) -> Iterator[memoryview]:
    """The itemsets' bytes, in order. A chunk is overwritten once the next one is asked for."""
    program, columns = _compile(itemsets, layout)
    marks = np.searchsorted(itemsets.offsets, np.arange(0, itemsets.offsets[-1], CHUNK_ENTRIES))
    spans = list(pairwise(dict.fromkeys([*marks.tolist(), len(itemsets)])))
    threads = min(threads or usable_cores(), len(spans))
    if threads <= 1:
        buffer = _Buffer(program, columns)
        yield from (buffer.fill(*span) for span in spans)
        return
    # One chunk is with the consumer while the threads fill the others.
    buffers = [_Buffer(program, columns) for _ in range(2 * threads)]
    pending: deque[Future[memoryview]] = deque()
    with ThreadPoolExecutor(threads, "render") as pool:
        for number, span in enumerate(spans):
            if len(pending) == len(buffers):
                yield pending.popleft().result()
            pending.append(pool.submit(buffers[number % len(buffers)].fill, *span))
        yield from (future.result() for future in pending)


class _Buffer:
    def __init__(self, program: Program, columns: Columns) -> None:
        self._program, self._columns = program, columns
        entries = min(len(columns.items), CHUNK_ENTRIES)
        self._bytes = np.empty(entries * 2 * NUMBER_BYTES + program.row_bytes, np.uint8)

    def fill(self, row: int, stop: int) -> memoryview:
        used = 0
        while True:
            out = self._bytes
            row, used = put_rows(self._program, self._columns, row, stop, out, used)
            if row == stop:
                return out.data[:used]
            self._bytes = np.empty(2 * len(out), np.uint8)
            self._bytes[:used] = out[:used]


def _compile(itemsets: Itemsets, layout: Layout) -> tuple[Program, Columns]:
    pieces: list[bytes] = []
    numbers: list[Int64s] = []
    fields = []
    row_bytes, entry_bytes = WORD, 0
    for prefix, kind, column, texts, separator in layout.fields:
        source = len(pieces) + 2 if column is None else len(numbers)
        fields.append((kind, source, len(pieces), len(pieces) + 1))
        pieces += [prefix, separator, *(text + separator for text in texts)]
        if column is not None:
            numbers.append(_plain(column, np.int64))
        longest = max(map(len, texts), default=NUMBER_BYTES) + len(separator)
        row_bytes += len(prefix) + max(longest, NUMBER_BYTES)
        entry_bytes += longest if kind in (NAMES, ITEM_AMOUNTS) else 0
    heads, text, starts = _piece_table(pieces)
    settings = (row_bytes, entry_bytes, int(layout.decimals), layout.packed)
    program = Program(np.array(fields, np.int64), heads, text, starts, *settings)
    unused = np.zeros(0, np.int64)
    first, second, third = numbers + [unused] * (3 - len(numbers))
    units = unused if itemsets.item_utilities is None else itemsets.item_utilities
    return program, Columns(
        _plain(itemsets.offsets, np.int64),
        _plain(itemsets.items, np.int32),
        _plain(units, np.int64),
        (first, second, third),
    )


def _piece_table(pieces: list[bytes]) -> tuple[Words, Bytes, Words]:
    sizes = np.fromiter(map(len, pieces), np.int64)
    starts = offsets_of(sizes)
    text = np.frombuffer(bytearray().join([*pieces, bytes(WORD)]), np.uint8)
    words = np.ndarray(len(text) - WORD + 1, "<u8", text, strides=(1,))[starts[:-1]]
    marks = (np.minimum(sizes, WORD) << SIZE_SHIFT).view(np.uint64)
    return words & np.uint64(2**SIZE_SHIFT - 1) | marks, text, starts.view(np.uint64)


def _plain(array: np.ndarray, dtype: type) -> np.ndarray:
    """The one array type that the kernel is compiled for."""
    if array.dtype == dtype and array.flags.carray:
        return array
    return np.array(array, dtype)
