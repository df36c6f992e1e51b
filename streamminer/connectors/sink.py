"""What every sink takes, and how it comes to hold each entry once.

The caller keeps numbered entries in a durable outbox, with the sink's latest `Mark`:

    mark = sink.resume(stored_mark); store it
    forever: mark = sink.publish(the entries after mark.number); store it

A kill may fall anywhere in that. After `UnavailableError`, wait and call `resume` again.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import msgspec


@dataclass(frozen=True, slots=True)
class Entry:
    number: int
    """Its place in the outbox: above 0 and rising. Gaps are allowed."""
    payload: bytes
    """One JSON object on one line, such as a snapshot; for a dead letter, the message itself."""
    headers: tuple[tuple[str, bytes], ...] = ()


def dead_letter(number: int, value: bytes, place: str, reason: str) -> Entry:
    notes = {"streamminer.place": place, "streamminer.reason": reason}
    headers = ((name, note.encode(errors="replace")[:500]) for name, note in notes.items())
    return Entry(number, value, tuple(headers))


class Mark(msgspec.Struct, frozen=True, omit_defaults=True):
    """How far a sink has got. `msgspec` encodes it."""

    number: int = 0
    """The last entry published."""
    size: int | None = None
    """How long the output file was after that entry."""
    parts: dict[str, int] = {}
    """For each record key that has been split, how many parts the topic may still hold."""


class Sink(Protocol):
    """One thread uses a sink. Calls raise `CancelledError` promptly once its `stop` is set."""

    def resume(self, mark: Mark) -> Mark:
        """Shut out any earlier writer, and find out what it published beyond `mark`."""

    def publish(self, entries: Sequence[Entry]) -> Mark:
        """Publish, durably and in order, those of the next entries that are not there yet."""

    def close(self) -> None:
        """Never raises, and returns within a second."""
