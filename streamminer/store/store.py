"""A state folder, opened to write or to read."""

import uuid
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from os import PathLike
from pathlib import Path
from typing import Self

from streamminer.model.errors import InputError
from streamminer.store.baskets import save_baskets, stored_baskets
from streamminer.store.compatibility import carry_over, check_compatible
from streamminer.store.database import FILE_NAME, Database
from streamminer.store.holding import Holding
from streamminer.store.idle_keys import save_idle_keys, was_idle
from streamminer.store.lock import LOCK_NAME, lock_folder
from streamminer.store.log import Log
from streamminer.store.marks import Checkpoint, Head, Progress, Settings
from streamminer.store.outbox import Outbox
from streamminer.store.rejects import Refusal, Rejects
from streamminer.store.sightings import save_sightings, stored_sightings
from streamminer.windows.intake import Admitted, Intake
from streamminer.windows.stream import Stream
from streamminer.windows.track import KeyState


class Store:
    def __init__(
        self, folder: str | PathLike[str], settings: Settings | None = None, *, defer: bool = False
    ) -> None:
        """With `settings`, become the folder's one writer, making it if need be.

        With `defer`, settings that differ from the stored ones wait in `proposed` for `adopt`.
        """
        self.folder = Path(folder)
        self.proposed: Settings | None = None
        with ExitStack() as opened:
            if settings is not None:
                opened.callback(lock_folder(self.folder).close)
            self.database = Database(self.folder, create=settings is not None)
            opened.callback(self.database.close)
            self._follow(self._stored_settings(settings))
            if settings is not None and settings != self.settings:
                check_compatible(self.database, self.settings, settings)
                self.proposed = settings
            if not defer:
                self.adopt()
            self._opened = opened.pop_all()
        self.outbox, self.rejects = Outbox(self.database), Rejects(self.database)

    def adopt(self) -> None:
        """Store the proposed settings, and go by them from now on."""
        if self.proposed is None:
            return
        with self.database.transaction():
            carry_over(self.database, self._stored_settings(), self.proposed)
            self.database.put("settings", self.proposed)
            # Under the transaction's lock, so that no reader sees new state with old settings.
            self._follow(self.proposed)
        self.proposed = None

    def close(self) -> None:
        self._opened.close()

    def discard(self) -> None:
        """Close, and remove the folder. The lock is held until there is nothing left to open."""
        self.database.close()
        with suppress(OSError):
            for path in [*self.folder.glob(f"{FILE_NAME}*"), self.folder / LOCK_NAME]:
                path.unlink()
            self.folder.rmdir()
        self.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def writer_id(self) -> str:
        """Made once for each folder."""
        return str(self.database.get("id", str))

    def head(self) -> Head:
        return self.database.get("head", Head) or Head()

    def checkpoint(self) -> Checkpoint:
        return self.database.get("checkpoint", Checkpoint) or Checkpoint()

    def progress(self) -> Progress:
        return self.database.get("progress", Progress) or Progress()

    def was_idle(self, key: str) -> bool:
        return was_idle(self.database, key)

    def labels(self) -> dict[str, str]:
        """Display names, for readers that have neither the catalog nor the table."""
        return self.database.get("labels", dict[str, str]) or {}

    def save_labels(self, labels: Mapping[str, str]) -> None:
        if labels and labels != self.labels():
            self.database.put("labels", dict(labels))

    def restore_intake(self, head: Head) -> Intake:
        """It shares its state with `head`."""
        database, settings, state = self.database, self.settings, head.intake
        intake = Intake(
            settings.input,
            dedupe=settings.dedupe,
            grace=settings.plan.grace,
            state=state,
            baskets=stored_baskets(database),
        )
        for sightings in stored_sightings(database):
            intake.dedupe.remember(sightings, state.clock, state.serial)
        return intake

    def append(
        self,
        admitted: Admitted,
        head: Head,
        now: int,
        refusals: Sequence[Refusal] = (),
        retried: Collection[int] = (),
    ) -> None:
        """Within a transaction, so that rows and the position after them commit together."""
        for record in admitted.records:
            self.log.append(record, now)
        if admitted.sightings is not None and len(admitted.sightings.digests):
            save_sightings(self.database, admitted.sightings, admitted.horizons)
        save_baskets(self.database, admitted.baskets)
        self.rejects.remove(retried)
        self.rejects.add(refusals)
        self.database.put("head", head)

    def save_checkpoint(self, record: int, stream: Stream, idle: Iterable[KeyState] = ()) -> None:
        """Within a transaction. `stream` stands just after this record, and has let `idle` go."""
        save_idle_keys(self.database, idle)
        self.database.put("checkpoint", Checkpoint(record=record, stream=stream.state))
        self.log.add_voided(stream.voided)
        self.holding.move_landmark(stream.ledger, record)

    def _stored_settings(self, first: Settings | None = None) -> Settings:
        """A new folder takes `first`."""
        if (settings := self.database.get("settings", Settings)) is not None:
            return settings
        if first is None:
            raise InputError(f"the state folder {self.folder} holds nothing yet")
        with self.database.transaction():
            self.database.put("id", uuid.uuid4().hex)
            self.database.put("settings", first)
        return first

    def _follow(self, settings: Settings) -> None:
        self.settings, self.log = settings, Log(self.database, settings.plan)
        self.holding = Holding(self.database, self.log, settings.plan)
