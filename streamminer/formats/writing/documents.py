"""A snapshot as a JSON or MessagePack document."""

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
from streamminer.formats.writing.rendering import Chunks, Field, Layout, render
from streamminer.formats.writing.sections import measure_values, sections, with_used_names
from streamminer.formats.writing.values import encode_value, window_time
from streamminer.mining.snapshot import Changes, Snapshot
from streamminer.model.itemsets import Itemsets
from streamminer.model.money import to_decimal
from streamminer.model.text import quoted

_FIXMAP, _MAP16, _ARRAY32 = 0x80, b"\xde", b"\xdd"


def document_chunks(snapshot: Snapshot, encoding: Encoding, threads: int | None) -> Chunks:
    return _Writer(snapshot, encoding, threads).document()


def _header(snapshot: Snapshot) -> dict[str, Any]:
    window, best = snapshot.window, snapshot.best_units
    optional = {
        "name": snapshot.name,
        "request_id": snapshot.request_id,
        "not_expandable": snapshot.not_expandable,
        "hides_subsets": snapshot.hides_subsets or None,
        "best_utility": None if best is None else to_decimal(best, snapshot.decimals),
        # A published snapshot must be the same after a restart, and the count may not be.
        "candidates": snapshot.effort.candidates if snapshot.sequence is None else None,
        "labels": snapshot.used_labels() or None,
    }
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
        self._found = with_used_names(snapshot.itemsets)
        self._names = self._escape(self._found)

    def document(self) -> Chunks:
        header = _header(self._snapshot)
        members = {name: iter([encode_value(header[name], self._encoding)]) for name in header}
        lists = {"itemsets": self._list(len(self._found), self._itemsets())}
        if self._snapshot.changes is not None:
            lists["changes"] = self._map(self._changes(self._snapshot.changes))
        return self._map({**members, **lists})

    def _itemsets(self) -> Chunks:
        for found, measures in sections(self._found, self._snapshot.measures):
            fields = {
                "items": Field(b"", NAMES, texts=self._names),
                "utility": Field(b"", AMOUNT, found.utilities),
                "support": Field(b"", COUNT, found.supports),
            }
            if found.item_utilities is not None:
                fields["item_utilities"] = Field(b"", ITEM_AMOUNTS)
            if measures is not None:
                encode = msgspec.msgpack.encode if self._packed else msgspec.json.encode
                for name, values in measure_values(found, measures).items():
                    fields[name] = Field(b"", ROW_TEXT, texts=list(map(encode, values)))
            yield from self._records(found, fields)

    def _changes(self, changes: Changes) -> dict[str, Chunks]:
        lists = {}
        for change, flags in changes.moves(self._found.utilities).items():
            rows = np.flatnonzero(flags)
            found = self._found.take(rows)
            fields = {
                "index": Field(b"", COUNT, rows),
                "items": Field(b"", NAMES, texts=self._names),
                "utility": Field(b"", AMOUNT, found.utilities),
            }
            if change != "entered":
                fields["previous_utility"] = Field(b"", AMOUNT, changes.previous_units[rows])
            lists[change] = self._list(len(found), self._records(found, fields))
        left = with_used_names(changes.left)
        fields = {
            "items": Field(b"", NAMES, texts=self._escape(left)),
            "previous_utility": Field(b"", AMOUNT, left.utilities),
            "previous_support": Field(b"", COUNT, left.supports),
        }
        return lists | {"left": self._list(len(left), self._records(left, fields))}

    def _records(self, found: Itemsets, fields: dict[str, Field]) -> Chunks:
        """Each itemset as a map. In JSON each starts with a comma."""
        if not len(found):
            return
        laid_out = []
        if self._packed:
            before = bytes([_FIXMAP + len(fields)])
            for name, field in fields.items():
                laid_out.append(field._replace(prefix=before + msgspec.msgpack.encode(name)))
                before = b""
        else:
            before, after = b",{", b""
            for name, field in fields.items():
                prefix, after = b'%b"%b":' % (before, name.encode()), b""
                if field.kind in (NAMES, ITEM_AMOUNTS):
                    field, prefix, after = field._replace(separator=b","), prefix + b"[", b"]"
                laid_out.append(field._replace(prefix=prefix))
                before = after + b","
            laid_out.append(Field(after + b"}", LITERAL))
        layout = Layout(laid_out, self._snapshot.decimals, self._packed)
        yield from render(found, layout, self._threads)

    def _list(self, count: int, records: Chunks) -> Chunks:
        if self._packed:
            yield _ARRAY32 + count.to_bytes(4)
            yield from records
        else:
            yield b"["
            yield next(records, b",")[1:]
            yield from records
            yield b"]"

    def _map(self, members: dict[str, Chunks]) -> Chunks:
        yield _MAP16 + len(members).to_bytes(2) if self._packed else b"{"
        for place, (name, chunks) in enumerate(members.items()):
            if self._packed:
                yield msgspec.msgpack.encode(name)
            else:
                yield b'%b"%b":' % (b"," if place else b"", name.encode())
            yield from chunks
        yield b"" if self._packed else b"}"

    def _escape(self, found: Itemsets) -> list[bytes]:
        if self._packed:
            return list(map(msgspec.msgpack.encode, found.names))
        return [quoted(name).encode() for name in found.names]
