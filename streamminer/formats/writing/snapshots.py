"""Writes a snapshot in any format."""

import io
from typing import IO

from streamminer.formats.writing import Encoding, Format
from streamminer.formats.writing.documents import document_chunks
from streamminer.formats.writing.lines import csv_chunks, spmf_chunks
from streamminer.mining.snapshot import Snapshot
from streamminer.model.errors import InputError


def write_snapshot(
    snapshot: Snapshot, format: Format, file: IO[bytes], threads: int | None = None
) -> None:
    """`file` must be buffered, so that it takes every write whole. JSON is one ended line."""
    if format == "table":
        # Loaded here, as rich is slow to import.
        from streamminer.formats.writing.table import snapshot_table
        from streamminer.formats.writing.terminal import print_to

        print_to(file, snapshot_table(snapshot))
    elif format == "spmf":
        file.writelines(spmf_chunks(snapshot, threads))
    elif format == "csv":
        file.writelines(csv_chunks(snapshot, threads, is_file=file.seekable()))
    elif format in ("json", "msgpack"):
        file.writelines(document_chunks(snapshot, format, threads))
        file.write(b"\n" if format == "json" else b"")
    else:
        raise InputError(f"unknown format {format!r}; use table, json, msgpack, csv or spmf")


def encode_snapshot(snapshot: Snapshot, encoding: Encoding = "json") -> bytes:
    """One message. JSON has no line break in it or after it."""
    message = io.BytesIO()
    message.writelines(document_chunks(snapshot, encoding, None))
    return message.getvalue()
