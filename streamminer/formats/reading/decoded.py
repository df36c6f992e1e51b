"""What reading gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from streamminer.model.arrays import Int64s
from streamminer.model.batch import Batch

Notify = Callable[[str], None]
"""Takes one line for the user, such as which columns were chosen."""


class Void(NamedTuple):
    """Takes the latest transaction of this id and key out of the window."""

    row: int
    """How many rows of the batch came before it."""
    id: str
    key: str | None
    message: int


class Reject(NamedTuple):
    message: int
    """Its place in the list that was decoded."""
    reason: str
    payload: Any
    """The message; of an array, only the refused transaction, as the others have counted."""


@dataclass(frozen=True, slots=True, eq=False)
class Decoded:
    """With `events`, each row is one event, whose id is its receipt: windows make the baskets."""

    batch: Batch
    voids: Sequence[Void] = ()
    rejects: Sequence[Reject] = ()
    origins: Int64s | None = None
    """For each row, its message. None for tables and SPMF text, where nothing is a resend."""
    payloads: Sequence[Any] = ()
    """For each row of a message, what `Reject.payload` would be, if it has to be set aside."""
