"""A snapshot with one itemset to a line: SPMF's text, and CSV."""

import re
from collections.abc import Iterable, Sequence

from streamminer.formats.writing.kernel import (
    AMOUNT,
    COUNT,
    ITEM_AMOUNTS,
    LITERAL,
    NAMES,
    ROW_TEXT,
)
from streamminer.formats.writing.measures import json_measures
from streamminer.formats.writing.rendering import Chunks, Field, Layout, Renderer, Texts
from streamminer.formats.writing.sections import sections, with_used_names
from streamminer.mining.snapshot import Snapshot
from streamminer.model.text import csv_name, quoted

BYTE_ORDER_MARK = "\ufeff".encode()

_BARE_NAME = re.compile(r'[^ "#%@][^ ]*')


def spmf_chunks(snapshots: Sequence[Snapshot], threads: int | None) -> Chunks:
    for snapshot in snapshots:
        if len(snapshots) > 1 and snapshot.key is not None:
            yield b"# key %b\n" % _spmf_name(snapshot.key)
        found = with_used_names(snapshot.itemsets)
        fields = [
            _names(b"", map(_spmf_name, found.names), b" "),
            Field(b" #SUP: ", COUNT, found.supports),
            Field(b" #UTIL: ", AMOUNT, found.utilities),
            Field(b"\n", LITERAL),
        ]
        yield from Renderer(found, Layout(fields, snapshot.decimals), threads).chunks()


def csv_chunks(snapshots: Sequence[Snapshot], threads: int | None, *, is_file: bool) -> Chunks:
    """Lists are JSON arrays: they lose nothing, and no spreadsheet takes one for a formula."""
    header = _csv_header(snapshots)
    # Without the mark Excel garbles accents; but a program at the end of a pipe does not want it.
    if is_file and not all(map(_is_ascii, snapshots)):
        yield BYTE_ORDER_MARK
    yield ",".join(header).encode() + b"\n"
    for snapshot in snapshots:
        yield from _csv_rows(snapshot, header, threads)


def _csv_header(snapshots: Sequence[Snapshot]) -> list[str]:
    has_units = all(each.itemsets.item_utilities is not None for each in snapshots)
    counts = [len(each.measures.bonds) if each.measures else 0 for each in snapshots]
    measured = any(each.measures for each in snapshots) and counts == list(map(len, snapshots))
    wanted = {
        "key": len(snapshots) > 1,
        "items": True,
        "labels": any(each.used_labels() for each in snapshots),
        "utility": True,
        "support": True,
        "item_utilities": has_units,
        "shares": measured and has_units,
        "bond": measured,
        "lift": measured,
    }
    return [column for column in wanted if wanted[column]]


def _csv_rows(snapshot: Snapshot, header: list[str], threads: int | None) -> Chunks:
    whole = with_used_names(snapshot.itemsets)
    key = b"" if snapshot.key is None else b'"[%b]"' % _csv_name(snapshot.key)
    start = key + b',"[' if "key" in header else b'"['
    names = [_names(start, map(_csv_name, whole.names), b", ")]
    if "labels" in header:
        labels = [_csv_name(snapshot.labels.get(name, name)) for name in whole.names]
        names.append(_names(b']","[', labels, b", "))
    for found, measures in sections(whole, snapshot.measures if "bond" in header else None):
        fields = [
            *names,
            Field(b']",', AMOUNT, found.utilities),
            Field(b",", COUNT, found.supports),
        ]
        if "item_utilities" in header:
            fields += [Field(b',"[', ITEM_AMOUNTS, separator=b", "), Field(b']"', LITERAL)]
        if measures:
            texts = json_measures(found, measures, b", ")
            if "shares" in header:
                fields += [Field(b',"[', ROW_TEXT, texts=texts["shares"]), Field(b']"', LITERAL)]
            fields += [Field(b",", ROW_TEXT, texts=texts[column]) for column in ("bond", "lift")]
        fields.append(Field(b"\n", LITERAL))
        yield from Renderer(found, Layout(fields, snapshot.decimals), threads).chunks()


def _names(prefix: bytes, names: Iterable[bytes], separator: bytes) -> Field:
    return Field(prefix, NAMES, texts=Texts.of(list(names), separator), separator=separator)


def _is_ascii(snapshot: Snapshot) -> bool:
    texts = [snapshot.key or "", *snapshot.used_names(), *snapshot.used_labels().values()]
    return all(map(str.isascii, texts))


def _spmf_name(name: str) -> bytes:
    """Quoted if it would read as two names, a field or a comment."""
    return (name if name.isprintable() and _BARE_NAME.fullmatch(name) else quoted(name)).encode()


def _csv_name(name: str) -> bytes:
    return csv_name(name).replace('"', '""').encode()
