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
    """One JSON object on one line: a snapshot, a request's refusal or a dead letter."""
    name: str | None = None
    """The named query. With `key` and `request_id` it makes the Kafka record's key."""
    key: str | None = None
    request_id: str | None = None
    is_snapshot: bool = True


class Mark(msgspec.Struct, frozen=True):
    """How far a sink has got. `msgspec` encodes it."""

    number: int = 0
    """The last entry published."""
    file: str | None = None
    size: int = 0
    """How long `file` was after that entry."""


class Sink(Protocol):
    """One thread uses a sink. Calls raise `CancelledError` promptly once its `stop` is set."""

    def resume(self, mark: Mark) -> Mark:
        """Shut out any earlier writer and say what is published, which is `mark` or more."""

    def publish(self, entries: Sequence[Entry]) -> Mark:
        """Publish these durably, in order. They are the next ones after the latest mark."""

    def close(self) -> None:
        """Never raises, and returns within a second."""
