"""Writes a snapshot in any format."""

import io
from collections.abc import Sequence
from typing import IO

from streamminer.formats.writing import Encoding, Format
from streamminer.formats.writing.documents import document_chunks
from streamminer.formats.writing.lines import csv_chunks, spmf_chunks
from streamminer.mining.snapshot import Snapshot
from streamminer.model.errors import InputError


def write_snapshots(
    snapshots: Sequence[Snapshot], format: Format, file: IO[bytes], threads: int | None = None
) -> None:
    """The snapshots of several keys, or just one. JSON has one ended line for each.

    `file` must be buffered, so that it takes every write whole.
    """
    if format == "table":
        _print_tables(snapshots, file)
    elif format == "spmf":
        file.writelines(spmf_chunks(snapshots, threads))
    elif format == "csv":
        file.writelines(csv_chunks(snapshots, threads, is_file=file.seekable()))
    elif format in ("json", "msgpack"):
        for snapshot in snapshots:
            file.writelines(document_chunks(snapshot, format, threads))
            file.write(b"\n" if format == "json" else b"")
    else:
        raise InputError(f"unknown format {format!r}; use table, json, msgpack, csv or spmf")


def write_snapshot(
    snapshot: Snapshot, format: Format, file: IO[bytes], threads: int | None = None
) -> None:
    write_snapshots([snapshot], format, file, threads)


def encode_snapshot(snapshot: Snapshot, encoding: Encoding = "json") -> bytes:
    """One message. JSON has no line break in it or after it."""
    message = io.BytesIO()
    message.writelines(document_chunks(snapshot, encoding, None))
    return message.getvalue()


def _print_tables(snapshots: Sequence[Snapshot], file: IO[bytes]) -> None:
    # Loaded here, as rich is slow to import.
    from streamminer.formats.writing.table import snapshot_table
    from streamminer.formats.writing.terminal import print_to

    for place, snapshot in enumerate(snapshots):
        file.write(b"\n" if place else b"")
        print_to(file, snapshot_table(snapshot))
