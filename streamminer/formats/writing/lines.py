"""A snapshot with one itemset to a line: SPMF's text, and CSV."""

import re
from collections.abc import Iterator

import msgspec

from streamminer.formats.writing.kernel import (
    AMOUNT,
    COUNT,
    ITEM_AMOUNTS,
    LITERAL,
    NAMES,
    ROW_TEXT,
)
from streamminer.formats.writing.rendering import Field, Layout, render
from streamminer.formats.writing.sections import measure_values, sections, with_used_names
from streamminer.mining.snapshot import Snapshot
from streamminer.model.text import csv_name, quoted

BYTE_ORDER_MARK = "\ufeff".encode()

_BARE_NAME = re.compile(r'[^ "#%@][^ ]*')


def spmf_chunks(snapshot: Snapshot, threads: int | None) -> Iterator[memoryview]:
    found = with_used_names(snapshot.itemsets)
    fields = [
        Field(b"", NAMES, texts=list(map(_spmf_name, found.names)), separator=b" "),
        Field(b" #SUP: ", COUNT, found.supports),
        Field(b" #UTIL: ", AMOUNT, found.utilities),
        Field(b"\n", LITERAL),
    ]
    return render(found, Layout(fields, snapshot.decimals), threads)


def csv_chunks(
    snapshot: Snapshot, threads: int | None, *, is_file: bool
) -> Iterator[bytes | memoryview]:
    """Lists are JSON arrays: they lose nothing, and no spreadsheet takes one for a formula."""
    whole = with_used_names(snapshot.itemsets)
    names = list(map(_csv_name, whole.names))
    labels = snapshot.used_labels()
    shown = [_csv_name(labels.get(name, name)) for name in whole.names] if labels else []
    measured = snapshot.measures is not None and len(snapshot.measures.bonds) >= len(whole)
    has_units = whole.item_utilities is not None
    header = ["items", *["labels"] * bool(labels), "utility", "support"]
    header += ["item_utilities"] * has_units + ["shares"] * (measured and has_units)
    header += ["bond", "lift"] * measured
    # Without the mark Excel garbles accents; but a program at the end of a pipe does not want it.
    if is_file and not all(map(str.isascii, [*snapshot.used_names(), *labels.values()])):
        yield BYTE_ORDER_MARK
    yield ",".join(header).encode() + b"\n"
    for found, measures in sections(whole, snapshot.measures if measured else None):
        fields = [Field(b'"[', NAMES, texts=names, separator=b", ")]
        if labels:
            fields.append(Field(b']","[', NAMES, texts=shown, separator=b", "))
        fields += [Field(b']",', AMOUNT, found.utilities), Field(b",", COUNT, found.supports)]
        if has_units:
            fields += [Field(b',"[', ITEM_AMOUNTS, separator=b", "), Field(b']"', LITERAL)]
        if measures is not None:
            for values in measure_values(found, measures).values():
                fields.append(Field(b",", ROW_TEXT, texts=list(map(_csv_measure, values))))
        fields.append(Field(b"\n", LITERAL))
        yield from render(found, Layout(fields, snapshot.decimals), threads)


def _spmf_name(name: str) -> bytes:
    """Quoted if it would read as two names, a field or a comment."""
    return (name if name.isprintable() and _BARE_NAME.fullmatch(name) else quoted(name)).encode()


def _csv_name(name: str) -> bytes:
    return csv_name(name).replace('"', '""').encode()


def _csv_measure(value: list[float] | float | None) -> bytes:
    if isinstance(value, list):
        return b'"%b"' % msgspec.json.encode(value).replace(b",", b", ")
    return b"" if value is None else msgspec.json.encode(value)
