"""Answers that only the HTTP API gives, and the full description of a snapshot's JSON."""

from datetime import datetime
from decimal import Decimal
from typing import Annotated

from msgspec import Meta, Struct

from streamminer.formats.writing.schema import Document
from streamminer.service.status import Published, State, Status


class Health(Struct):
    state: State


class History(Struct):
    """The sequence numbers that are stored, null if none is, and the newest few snapshots."""

    first: int | None
    last: int | None
    recent: list[Published]


class Reject(Struct, kw_only=True):
    number: int
    position: str
    reason: str
    received_at: datetime
    excerpt: Annotated[str, Meta(description="The start of the message.")]


class Pulse(Struct):
    """A `status` event. With `now`, ages do not depend on the reader's clock."""

    now: datetime
    status: Status


class Announcement(Struct):
    """A `snapshot` event."""

    name: str | None
    key: str | None
    sequence: int | None
    revision: int


class Itemset(Struct):
    items: list[str]
    utility: Decimal
    support: int
    item_utilities: list[Decimal]
    shares: list[float] | None = None
    bond: float | None = None
    lift: float | None = None


class Entered(Struct):
    index: Annotated[int, Meta(description="Its place in `itemsets`.")]
    items: list[str]
    utility: Decimal


class Moved(Entered):
    previous_utility: Decimal


class Left(Struct):
    items: list[str]
    previous_utility: Decimal
    previous_support: int


class Changes(Struct):
    entered: list[Entered]
    rose: list[Moved]
    fell: list[Moved]
    left: list[Left]


class Snapshot(Document, kw_only=True):
    """Exact for the `min_utility` that it states. Amounts are exact decimals."""

    # The reader leaves these lists raw, to decode them in blocks.
    id: str
    itemsets: list[Itemset]  # type: ignore[assignment]
    changes: Changes | None = None  # type: ignore[assignment]
