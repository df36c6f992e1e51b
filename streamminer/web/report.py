"""A snapshot as one HTML file, drawn by the dashboard's own view code."""

from typing import BinaryIO

from streamminer.mining.snapshot import Snapshot


def write_report(
    snapshot: Snapshot, file: BinaryIO, *, title: str = "", bundles: Snapshot | None = None
) -> None:
    """`bundles` answers the same query for two or more items, seen more than once."""
    raise NotImplementedError
