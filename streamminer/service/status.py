"""What the service says about itself. It loads nothing heavy."""

from datetime import datetime
from typing import Literal

import msgspec

from streamminer.model.errors import StreamMinerError
from streamminer.store.tally import Tally

State = Literal["starting", "running", "stopping", "stopped", "failed"]


class BusyError(StreamMinerError):
    """No room for another query on demand just now; ask again shortly."""


class Status(Tally):
    """Counters cover the state folder's whole life, across restarts."""

    state: State
    problem: str | None = None
    """Why work is delayed, why the service failed, or which named field no message has had."""
    source: str | None = None
    sink: str | None = None
    group: str | None = None
    window: str | None = None
    every: str | None = None
    names: tuple[str | None, ...] = ()
    """The standing queries; None is the one without a name."""
    keys: int = 0
    started_at: datetime | None = None

    transactions: int = 0
    late: int = 0
    duplicates: int = 0
    rejected: int = 0
    voided: int = 0
    unmatched_voids: int = 0

    lag: int | None = None
    """What the source has not yet delivered: messages, or a file's bytes or rows."""
    backlog: int = 0
    """Transactions that are stored but not yet indexed."""
    triggers_waiting: int = 0
    unpublished: int = 0
    set_aside: int = 0
    """Rejected messages that no retry has taken in since."""
    open_baskets: int = 0
    window_transactions: int = 0
    newest_time: datetime | None = None
    throughput: float = 0.0
    """Transactions stored a second, lately."""
    last_snapshot_at: datetime | None = None


def join_problems(*problems: str | None) -> str | None:
    return "; ".join(filter(None, problems)) or None


class Rejected(msgspec.Struct, frozen=True):
    number: int
    position: str
    reason: str
    received_at: datetime
    message: bytes


class Published(msgspec.Struct, frozen=True):
    """A stored snapshot, without its itemsets."""

    sequence: int
    revision: int
    published_at: datetime


class Retried(msgspec.Struct, frozen=True):
    asked: int
    remaining: int | None
    """How many were refused again; None if a running service has yet to take them."""
