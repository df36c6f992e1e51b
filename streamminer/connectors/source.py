"""What every source gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from streamminer.model.arrays import Int64s
from streamminer.model.batch import Batch

Position = dict[str, Any]
"""Where to go on from. Plain JSON values; only the source that made it reads it."""


@dataclass(frozen=True, slots=True, eq=False)
class Messages:
    """Undecoded messages of one partition, in order. A file has only partition 0."""

    partition: int
    values: list[bytes]
    offsets: Sequence[int]
    """For each value, its Kafka offset or its line number."""
    times: Int64s | None = None
    """For each value, the record's timestamp in microseconds, or `NO_TIME`."""


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class Delivery:
    """What one poll found. Store it together with `position`, in one transaction."""

    position: Position
    messages: Sequence[Messages] = ()
    batch: Batch | None = None
    """From a table or SPMF file, which has no messages."""
    labels: Mapping[str, str] = field(default_factory=dict)
    """The display names that a table gave, with its first delivery."""
    priced: bool | None = None
    """Likewise, whether it is worth money or 1 a unit."""
    lags: Mapping[int, int | None] = field(default_factory=dict)
    """For every partition, what is unread after this delivery: offsets, bytes or rows. It is 0
    only if the source has just confirmed that, and None if it cannot say. Event time must wait
    for each partition that is not at 0."""
    backlog_read: bool = False
    """All that the source held when it was opened has now been delivered."""
    ended: bool = False
    """Nothing more will ever come."""

    @property
    def caught_up(self) -> bool:
        return bool(self.lags) and all(lag == 0 for lag in self.lags.values())


class Source(Protocol):
    """One thread uses a source."""

    live: bool
    """False if it ends by itself soon, as a file does."""

    def poll(self, timeout: float) -> Delivery:
        """The next delivery, which is empty if nothing came within about `timeout` seconds.

        After `UnavailableError` the next call reconnects and goes on from the last delivery.
        Raises `CancelledError` promptly once the `stop` event that it was opened with is set.
        """

    def place(self, partition: int, offset: int) -> str:
        """Where a message was, for a person: "sales.jsonl line 7"."""

    def close(self) -> None:
        """Never raises, and returns within a second."""
