"""Turns a layout and itemsets into chunks of bytes, on every core and in bounded memory."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from functools import partial
from itertools import pairwise, starmap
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
from streamminer.model.itemsets import Itemsets
from streamminer.model.threads import started, usable_cores

Chunks = Iterator[bytes | memoryview]

CHUNK_ENTRIES = 200_000
"""Items to a chunk: enough to hide the cost of handing it over, few enough to stay in cache."""


class Texts(NamedTuple):
    """Several texts, end to end."""

    joined: bytes
    sizes: Int64s

    @classmethod
    def of(cls, texts: Sequence[bytes], separator: bytes = b"") -> "Texts":
        """Each is followed by the separator."""
        sizes = np.fromiter(map(len, texts), np.int64, len(texts)) + len(separator)
        return cls(separator.join([*texts, b""]), sizes)


class Field(NamedTuple):
    """`prefix`, then a value of one of the kernel's kinds."""

    prefix: bytes
    kind: int
    numbers: Int64s | None = None
    """One for each itemset, for AMOUNT and COUNT. A layout may have three such fields."""
    texts: Texts | None = None
    """Escaped. For NAMES each name with the separator, and for ROW_TEXT one for each itemset."""
    separator: bytes = b""


class Layout(NamedTuple):
    fields: Sequence[Field]
    decimals: int
    packed: bool = False


class Renderer:
    """Making one costs more than rendering a few itemsets, so one serves several lists."""

    def __init__(self, itemsets: Itemsets, layout: Layout, threads: int | None) -> None:
        self._program, self._columns = _compile(itemsets, layout)
        self._threads = threads

    def chunks(self, start: int = 0, stop: int | None = None) -> Iterator[memoryview]:
        """These rows' bytes, in order. A chunk is overwritten once the next one is asked for."""
        offsets = self._columns.offsets
        stop = len(offsets) - 1 if stop is None else stop
        entries = range(offsets[start], offsets[stop], CHUNK_ENTRIES)
        marks = offsets.searchsorted(entries).tolist() if len(entries) > 1 else [start]
        spans = list(pairwise(dict.fromkeys([*marks, stop])))
        threads = 1 if len(spans) < 2 else min(self._threads or usable_cores(), len(spans))
        if threads > 1:
            return self._in_parallel(spans, threads)
        return starmap(_Buffer(self._program, self._columns).fill, spans)

    def _in_parallel(self, spans: list[tuple[int, int]], threads: int) -> Iterator[memoryview]:
        # One chunk is with the consumer while the threads fill the others.
        buffers = [_Buffer(self._program, self._columns) for _ in range(threads + 1)]
        pending: deque[Future[memoryview]] = deque()
        for number, span in enumerate(spans):
            if len(pending) == len(buffers):
                yield pending.popleft().result()
            pending.append(started(partial(buffers[number % len(buffers)].fill, *span)))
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
    # The first pieces are each field's prefix and separator. The fields' texts follow.
    parts = [Texts.of([text for one in layout.fields for text in (one.prefix, one.separator)])]
    pieces = len(parts[0].sizes)
    numbers: list[Int64s] = []
    fields = []
    row_bytes, entry_bytes = WORD, 0
    for place, (prefix, kind, column, texts, separator) in enumerate(layout.fields):
        fields.append((kind, pieces if column is None else len(numbers), 2 * place, 2 * place + 1))
        longest = NUMBER_BYTES + len(separator)
        if column is not None:
            numbers.append(_plain(column, np.int64))
        if texts is not None:
            parts.append(texts)
            pieces += len(texts.sizes)
            longest = int(texts.sizes.max(initial=0))
        row_bytes += len(prefix) + max(longest, NUMBER_BYTES)
        entry_bytes += longest if kind in (NAMES, ITEM_AMOUNTS) else 0
    heads, text, starts = _piece_table(parts)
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


def _piece_table(parts: list[Texts]) -> tuple[Words, Bytes, Words]:
    sizes = np.concatenate([part.sizes for part in parts])
    starts = offsets_of(sizes)
    text = np.frombuffer(
        bytearray().join([*(part.joined for part in parts), bytes(WORD)]), np.uint8
    )
    words = np.ndarray(len(text) - WORD + 1, "<u8", text, strides=(1,))[starts[:-1]]
    marks = (np.minimum(sizes, WORD) << SIZE_SHIFT).view(np.uint64)
    return words & np.uint64(2**SIZE_SHIFT - 1) | marks, text, starts.view(np.uint64)


def _plain(array: np.ndarray, dtype: type) -> np.ndarray:
    """The one array type that the kernel is compiled for."""
    if array.dtype == dtype and array.flags.carray:
        return array
    return np.array(array, dtype)
