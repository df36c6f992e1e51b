"""Reads a snapshot back from JSON or MessagePack."""

import codecs
import gzip
import math
import mmap
import sys
import zlib
from fractions import Fraction
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec

from streamminer.formats.writing import SCHEMA
from streamminer.formats.writing.records import Records
from streamminer.formats.writing.schema import ChangesDocument, Document, Envelope
from streamminer.formats.writing.values import codec_of
from streamminer.mining.snapshot import Changes, Effort, Snapshot, WindowSummary
from streamminer.model.arrays import Int64s
from streamminer.model.errors import InputError
from streamminer.model.money import to_units
from streamminer.model.query import Query
from streamminer.model.times import parse_time


def decode_snapshot(data: bytes) -> Snapshot:
    """Either encoding. Only `window`, `min_utility` and `itemsets` are required."""
    codec = codec_of(data)
    data = data.removeprefix(codecs.BOM_UTF8)
    try:
        document = codec.decode(data, type=Document, strict=False)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(_why_unreadable(data, codec, error)) from None
    _check_schema(document.schema)
    return _snapshot(document, codec)


def read_snapshot(path: str | PathLike[str]) -> Snapshot:
    """The snapshot in a file, or the last of a file of JSON Lines. `-` is standard input."""
    name = "standard input" if path == "-" else str(path)
    try:
        data = _last_document(sys.stdin.buffer.read()) if path == "-" else _read(Path(path))
        return decode_snapshot(data)
    except (OSError, EOFError, zlib.error, InputError) as error:
        raise InputError(f"{name}: {getattr(error, 'strerror', None) or error}") from None


def _read(path: Path) -> bytes:
    if path.suffix == ".gz":
        return _last_document(gzip.decompress(path.read_bytes()))
    if not path.is_file() or not path.stat().st_size:
        return _last_document(path.read_bytes())
    # Mapped, because a service's output may be far larger than memory.
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return _last_document(data)


def _last_document(data: bytes | mmap.mmap) -> bytes:
    """The last line if lines are documents of their own, else everything."""
    stop = len(data)
    while codec_of(data[:1]) is msgspec.json and (start := data.rfind(b"\n", 0, stop)) >= 0:
        if line := data[start:stop].strip():
            first_line = data[: data.find(b"\n")].removeprefix(codecs.BOM_UTF8)
            return line if _is_json(first_line) or _is_json(line) else data[:]
        stop = start
    return data[:]


def _is_json(data: bytes) -> bool:
    try:
        msgspec.json.decode(data, type=msgspec.Raw)
    except (msgspec.DecodeError, RecursionError):
        return False
    return True


def _why_unreadable(data: bytes, codec: Any, error: Exception) -> str:
    if not data.strip():
        return "not a snapshot: it is empty"
    if codec is msgspec.json and (isinstance(error, UnicodeDecodeError) or b"\0" in data[:4]):
        return "not a snapshot: the text is not UTF-8; save it as UTF-8"
    if "truncated" in str(error):
        return "the snapshot is cut short"
    try:
        envelope = codec.decode(data, type=Envelope, strict=False)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return f"not a snapshot: {error}; write one with --format json"
    _check_schema(envelope.schema)
    if envelope.parts:
        return f"this is one of {envelope.parts} parts of a snapshot; join them with join_parts"
    return f"not a snapshot: {error}"


def _check_schema(schema: int) -> None:
    if schema > SCHEMA:
        raise InputError(f"the snapshot has schema {schema}, which needs a newer streamminer")


def _snapshot(document: Document, codec: Any) -> Snapshot:
    window, least, best = document.window, document.min_utility, document.best_utility
    stated = [amount for amount in (window.total_utility, least, best) if amount is not None]
    records = Records(codec, document.decimals, stated, document.itemsets)
    if least is not None and least <= 0:
        raise InputError("the snapshot's min_utility must be above 0")
    found, measures = records.itemsets(document.itemsets)
    decimals = records.decimals
    total = to_units(window.total_utility, decimals)
    return Snapshot(
        itemsets=found,
        decimals=decimals,
        window=WindowSummary(window.transactions, total, _time(window.start), _time(window.end)),
        query=_query(document.query),
        min_units=None if least is None else math.ceil(Fraction(least) * 10**decimals),
        complete=document.complete,
        not_expandable=_why_not_expandable(document, found.item_utilities is not None),
        hides_subsets=document.hides_subsets,
        best_units=None if best is None else to_units(best, decimals),
        absent_items=document.absent_items,
        measures=measures,
        changes=_changes(document.changes, records, found.utilities),
        labels=document.labels,
        name=document.name,
        key=document.key,
        sequence=document.sequence,
        revision=document.revision,
        request_id=document.request_id,
        effort=Effort(candidates=document.candidates),
    )


def _query(stated: dict[str, Any]) -> Query:
    """Like any other field, an option that a later version has added is passed over."""
    try:
        return Query.of(
            **{name: stated[name] for name in stated if name in Query.__struct_fields__}
        )
    except (InputError, TypeError) as error:
        raise InputError(f"the snapshot's query cannot be read: {error}") from None


def _why_not_expandable(document: Document, has_units: bool) -> str | None:
    if not document.expandable:
        return document.not_expandable or 'the snapshot does not say "expandable": true'
    if document.min_utility is None:
        return "the snapshot states no min_utility"
    return None if has_units else "the snapshot's itemsets have no item_utilities"


def _changes(stated: ChangesDocument | None, records: Records, utilities: Int64s) -> Changes | None:
    if stated is None:
        return None
    previous = records.previous_units(stated.entered + stated.rose + stated.fell, utilities)
    return Changes.of(utilities, previous, records.left(stated.left))


def _time(text: str | None) -> int | None:
    return None if text is None else parse_time(text)
