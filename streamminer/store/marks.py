"""The small values that say how a store was set up and how far each part has got."""

from typing import Any

import msgspec

from streamminer.model.input_options import InputOptions
from streamminer.model.query import Query
from streamminer.store.tally import Tally
from streamminer.windows.intake import IntakeState
from streamminer.windows.ledger import StreamState
from streamminer.windows.options import Size
from streamminer.windows.plan import Plan


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    """Those of the last writer. They hold no secret."""

    plan: Plan
    input: InputOptions
    dedupe: Size = None
    queries: tuple[tuple[str | None, Query], ...] = ()
    source: str | None = None
    sink: str | None = None


class Head(msgspec.Struct, kw_only=True):
    """Commits with each record."""

    intake: IntakeState = msgspec.field(default_factory=IntakeState)
    position: dict[str, Any] | None = None
    priced: bool | None = None
    rejected: int = 0
    set_aside: int = 0
    open_baskets: int = 0
    fields_found: dict[str, bool] = {}
    """See `named_fields.Found`."""


class Checkpoint(msgspec.Struct, kw_only=True):
    """The windows as they stood after a record."""

    record: int = 0
    stream: StreamState = msgspec.field(default_factory=StreamState)


class Cursor(msgspec.Struct, frozen=True):
    """The last trigger that has been dealt with. It may lie beyond the checkpoint."""

    record: int = 0
    serial: int = 0
    index: int | None = None
    """Among its record's triggers; None once other windows have made that meaningless."""

    def covers(self, other: "Cursor") -> bool:
        if self.index is None or other.index is None:
            return (other.record, other.serial) <= (self.record, self.serial)
        return (other.record, other.index) <= (self.record, self.index)


class Progress(msgspec.Struct, kw_only=True):
    """Commits with each snapshot."""

    cursor: Cursor = Cursor()
    tally: Tally = msgspec.field(default_factory=Tally)
    window_transactions: int = 0
    last_snapshot_at: int | None = None
