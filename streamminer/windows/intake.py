"""Turns decoded input into records: sets the clock, drops resends and gathers events."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from streamminer.model.arrays import Flags, Int64s
from streamminer.model.batch import Batch
from streamminer.model.input_options import InputOptions
from streamminer.model.times import parse_duration
from streamminer.windows.baskets import Basket, Baskets
from streamminer.windows.dedupe import Dedupe, Sightings, parse_reach
from streamminer.windows.options import Size
from streamminer.windows.record import NEVER, Record, Signal, Void, keep_rows


class IntakeState(msgspec.Struct, kw_only=True):
    serial: int = 0
    clock: int = NEVER
    newest: int = NEVER
    partitions: dict[int, int] = {}
    """The newest time that each has shown."""
    duplicates: int = 0
    voided_baskets: int = 0


class Admitted(NamedTuple):
    """All that has to be stored for an intake to go on from here."""

    records: list[Record]
    sightings: Sightings | None
    horizons: tuple[int, int]
    """Sightings from before this time and this serial are no longer needed."""
    baskets: Mapping[int, Basket | None]
    fresh: Flags | None
    """Which of the rows were not resends; None if none could be."""


class Intake:
    """The same messages give the same stream of rows, however they are cut into batches."""

    def __init__(
        self,
        options: InputOptions,
        *,
        dedupe: Size = None,
        grace: int = 0,
        state: IntakeState | None = None,
        baskets: Iterable[Basket] = (),
    ) -> None:
        self.state = state or IntakeState()
        self.dedupe = Dedupe(parse_reach(dedupe), options.decimals)
        gap = parse_duration(options.gap)
        self.baskets = Baskets(gap, grace, options.max_events, baskets) if options.events else None

    @property
    def open_baskets(self) -> int:
        return 0 if self.baskets is None else len(self.baskets.open)

    def slowest(self, newest: Mapping[int, int], awaited: Collection[int]) -> int:
        """The clock of several partitions: that of the slowest one which has more to give."""
        partitions = self.state.partitions
        for partition, time in newest.items():
            partitions[partition] = max(time, partitions.get(partition, NEVER))
        fastest = max(partitions.values(), default=NEVER)
        return min((partitions.get(partition, NEVER) for partition in awaited), default=fastest)

    def admit(
        self,
        batch: Batch,
        voids: Sequence[Void] = (),
        *,
        stated_times: Int64s | None = None,
        clock: int | None = None,
        signal: Signal | None = None,
    ) -> Admitted:
        """Only rows with `stated_times`, which messages have, can be resends.

        Each row moves the clock to its own time, unless `clock` says where it is afterwards.
        """
        state, before, fresh, sightings = self.state, self.state.clock, None, None
        state.newest = int(batch.times.max(initial=state.newest))
        if clock is None:
            clocks = np.maximum(np.maximum.accumulate(batch.times), before)
            clock = int(clocks[-1]) if len(batch) else before
        else:
            clocks = np.full(len(batch), before)
        state.clock = max(before, clock)
        voids = [v._replace(clock=int(clocks[v.row - 1]) if v.row else before) for v in voids]
        if stated_times is not None and self._may_repeat(batch):
            fresh, sightings = self.dedupe.sift(batch, stated_times, clocks, state.serial)
            (batch, voids), clocks = keep_rows(batch, voids, fresh), clocks[fresh]
            state.duplicates += len(fresh) - len(batch)
        record = Record(state.serial, batch, clocks, state.clock, voids, signal)
        if self.baskets is not None:
            record, voided = self.baskets.gather(record, before)
            state.voided_baskets += voided
        state.serial = record.stop
        matters = len(record.batch) or record.voids or signal or state.clock > before
        changes = {} if self.baskets is None else self.baskets.take_changes()
        horizons = self.dedupe.horizons(state.clock, state.serial)
        return Admitted(
            list(record.pieces()) if matters else [], sightings, horizons, changes, fresh
        )

    def _may_repeat(self, batch: Batch) -> bool:
        """Equal events of one receipt, and equal baskets without an id, are real sales."""
        has_ids = len(batch) > 0 and batch.ids is not None
        return has_ids and self.baskets is None and bool(self.dedupe.reach)
