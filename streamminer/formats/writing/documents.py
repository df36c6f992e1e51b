"""A snapshot as a JSON or MessagePack document."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from itertools import accumulate
from typing import Any

import msgspec
import numpy as np

from streamminer.formats.writing import SCHEMA, Encoding
from streamminer.formats.writing.kernel import (
    AMOUNT,
    COUNT,
    ITEM_AMOUNTS,
    LITERAL,
    NAMES,
    ROW_TEXT,
)
from streamminer.formats.writing.measures import json_measures, packed_measures
from streamminer.formats.writing.rendering import Chunks, Field, Layout, Renderer, Texts
from streamminer.formats.writing.sections import sections, with_used_names
from streamminer.formats.writing.values import encode_value, window_time
from streamminer.mining.snapshot import Changes, Snapshot
from streamminer.model.itemsets import Itemsets
from streamminer.model.money import to_decimal
from streamminer.model.text import quoted

_FIXMAP, _MAP16, _ARRAY32 = 0x80, b"\xde", b"\xdd"
_LISTS = ("items", "item_utilities", "shares")


def document_chunks(snapshot: Snapshot, encoding: Encoding, threads: int | None) -> Chunks:
    return _Writer(snapshot, encoding, threads).document()


def _header(snapshot: Snapshot) -> dict[str, Any]:
    window, best = snapshot.window, snapshot.best_units
    optional: dict[str, Any] = {
        "name": snapshot.name,
        "request_id": snapshot.request_id,
        "not_expandable": snapshot.not_expandable,
        "hides_subsets": snapshot.hides_subsets or None,
        "best_utility": None if best is None else to_decimal(best, snapshot.decimals),
        "labels": snapshot.used_labels() or None,
    }
    # A published snapshot must be the same after a restart, and these may not be.
    if snapshot.sequence is None:
        optional["candidates"] = snapshot.effort.candidates
        optional["absent_items"] = snapshot.absent_items or None
    return {
        "schema": SCHEMA,
        "id": snapshot.id,
        "sequence": snapshot.sequence,
        "revision": snapshot.revision,
        "key": snapshot.key,
        "window": {
            "transactions": window.transactions,
            "start": window_time(window.start),
            "end": window_time(window.end),
            "total_utility": snapshot.total_utility,
        },
        "query": snapshot.query.describe(),
        "min_utility": snapshot.min_utility,
        "complete": snapshot.complete,
        "expandable": snapshot.expandable,
        "decimals": snapshot.decimals,
    } | {name: value for name, value in optional.items() if value is not None}


class _Writer:
    def __init__(self, snapshot: Snapshot, encoding: Encoding, threads: int | None) -> None:
        self._snapshot, self._encoding, self._threads = snapshot, encoding, threads
        self._packed = encoding == "msgpack"
        self._separator = b"" if self._packed else b","
        self._found = with_used_names(snapshot.itemsets)
        self._items = self._items_field(self._found)

    def document(self) -> Chunks:
        lists = {"itemsets": self._list(len(self._found), self._itemsets())}
        if self._snapshot.changes is not None:
            lists["changes"] = self._map({}, self._changes(self._snapshot.changes))
        return self._map(_header(self._snapshot), lists)

    def _itemsets(self) -> Chunks:
        for found, measures in sections(self._found, self._snapshot.measures):
            fields = {
                "items": self._items,
                "utility": Field(b"", AMOUNT, found.utilities),
                "support": Field(b"", COUNT, found.supports),
            }
            if found.item_utilities is not None:
                fields["item_utilities"] = Field(b"", ITEM_AMOUNTS, separator=self._separator)
            if measures is not None:
                spelled = (
                    packed_measures(found, measures)
                    if self._packed
                    else json_measures(found, measures, self._separator)
                )
                fields |= {name: Field(b"", ROW_TEXT, texts=spelled[name]) for name in spelled}
            yield from self._renderer(found, fields).chunks()

    def _changes(self, changes: Changes) -> dict[str, Chunks]:
        moves = [flags.nonzero()[0] for flags in changes.moves(self._found.utilities).values()]
        rows = np.concatenate(moves)
        first_risen, first_fallen, end = accumulate(map(len, moves))
        moved = replace(self._found, item_utilities=None).take(rows)
        entered = {
            "index": Field(b"", COUNT, rows),
            "items": self._items,
            "utility": Field(b"", AMOUNT, moved.utilities),
        }
        stayed = entered | {"previous_utility": Field(b"", AMOUNT, changes.previous_units[rows])}
        of_stayed = cache(partial(self._renderer, moved, stayed))
        return {
            "entered": self._rows(partial(self._renderer, moved, entered), 0, first_risen),
            "rose": self._rows(of_stayed, first_risen, first_fallen),
            "fell": self._rows(of_stayed, first_fallen, end),
            "left": self._rows(partial(self._of_left, changes.left), 0, len(changes.left)),
        }

    def _of_left(self, left: Itemsets) -> Renderer:
        left = with_used_names(left)
        fields = {
            "items": self._items_field(left),
            "previous_utility": Field(b"", AMOUNT, left.utilities),
            "previous_support": Field(b"", COUNT, left.supports),
        }
        return self._renderer(left, fields)

    def _renderer(self, found: Itemsets, fields: dict[str, Field]) -> Renderer:
        *prefixes, end = _punctuation(tuple(fields), self._packed)
        laid_out = [
            Field(prefix, *field[1:])
            for prefix, field in zip(prefixes, fields.values(), strict=True)
        ]
        layout = Layout([*laid_out, Field(end, LITERAL)], self._snapshot.decimals, self._packed)
        return Renderer(found, layout, self._threads)

    def _rows(self, renderer: Callable[[], Renderer], start: int, stop: int) -> Chunks:
        """An empty list costs no renderer."""
        return self._list(
            stop - start, renderer().chunks(start, stop) if stop > start else iter(())
        )

    def _list(self, count: int, records: Chunks) -> Chunks:
        if self._packed:
            yield _ARRAY32 + count.to_bytes(4)
            yield from records
        else:
            yield b"["
            yield next(records, b",")[1:]
            yield from records
            yield b"]"

    def _map(self, values: dict[str, Any], lists: dict[str, Chunks]) -> Chunks:
        """The values are encoded as a map of their own, which is opened to take the lists too."""
        encoded = encode_value(values, self._encoding)
        if self._packed:
            members = encoded[3 if encoded.startswith(_MAP16) else 1 :]
            yield _MAP16 + (len(values) + len(lists)).to_bytes(2) + members
        else:
            yield encoded[:-1]
        for place, (name, chunks) in enumerate(lists.items(), len(values)):
            if self._packed:
                yield msgspec.msgpack.encode(name)
            else:
                yield b'%b"%b":' % (b"," if place else b"", name.encode())
            yield from chunks
        yield b"" if self._packed else b"}"

    def _items_field(self, found: Itemsets) -> Field:
        if self._packed:
            names = list(map(msgspec.msgpack.encode, found.names))
        else:
            names = [quoted(name).encode() for name in found.names]
        return Field(b"", NAMES, texts=Texts.of(names, self._separator), separator=self._separator)


@cache
def _punctuation(fields: tuple[str, ...], packed: bool) -> list[bytes]:
    """What comes before each field's value, and after the last. A JSON map starts with a comma."""
    if packed:
        first, *others = map(msgspec.msgpack.encode, fields)
        return [bytes([_FIXMAP + len(fields)]) + first, *others, b""]
    members = (f'"{name}":[*]' if name in _LISTS else f'"{name}":*' for name in fields)
    return f",{{{','.join(members)}}}".encode().split(b"*")
