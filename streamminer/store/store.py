"""A state folder, opened to write or to read."""

import uuid
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack, suppress
from os import PathLike
from pathlib import Path
from typing import Self

from streamminer.model.errors import InputError
from streamminer.store.compatibility import carry_over
from streamminer.store.database import FILE_NAME, Database, encode
from streamminer.store.holding import Holding
from streamminer.store.lock import LOCK_NAME, lock_folder
from streamminer.store.log import Log
from streamminer.store.marks import Checkpoint, Head, Progress, Settings
from streamminer.store.outbox import Outbox
from streamminer.store.rejects import Refusal, Rejects
from streamminer.store.sightings import save_sightings, stored_sightings
from streamminer.windows.baskets import Basket
from streamminer.windows.intake import Admitted, Intake
from streamminer.windows.stream import Stream


class Store:
    def __init__(self, folder: str | PathLike[str], settings: Settings | None = None) -> None:
        """With `settings`, become the folder's one writer, making it if need be."""
        self.folder = Path(folder)
        with ExitStack() as opened:
            if settings is not None:
                opened.callback(lock_folder(self.folder).close)
            self.database = Database(self.folder, create=settings is not None)
            opened.callback(self.database.close)
            self.settings = self._stored_settings() if settings is None else self._adopt(settings)
            self._opened = opened.pop_all()
        self.log = Log(self.database, self.settings.plan)
        self.holding = Holding(self.database, self.log, self.settings.plan)
        self.outbox, self.rejects = Outbox(self.database), Rejects(self.database)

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

    def labels(self) -> dict[str, str]:
        """Display names, for readers that have neither the catalog nor the table."""
        return self.database.get("labels", dict[str, str]) or {}

    def save_labels(self, labels: Mapping[str, str]) -> None:
        if labels and labels != self.labels():
            self.database.put("labels", dict(labels))

    def restore_intake(self, head: Head) -> Intake:
        """It shares its state with `head`."""
        database, settings, state = self.database, self.settings, head.intake
        baskets = database.rows("SELECT body FROM baskets ORDER BY number")
        intake = Intake(
            settings.input,
            dedupe=settings.dedupe,
            grace=settings.plan.grace,
            state=state,
            baskets=[database.decode(body, Basket) for (body,) in baskets],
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
        changes = admitted.baskets.items()
        self.database.many(
            "DELETE FROM baskets WHERE number = ?", ((n,) for n, basket in changes if not basket)
        )
        self.database.many(
            "INSERT OR REPLACE INTO baskets VALUES (?, ?)",
            ((number, encode(basket)) for number, basket in changes if basket),
        )
        self.rejects.remove(retried)
        self.rejects.add(refusals)
        self.database.put("head", head)

    def save_checkpoint(self, record: int, stream: Stream) -> None:
        """Within a transaction. `stream` stands just after this record."""
        self.database.put("checkpoint", Checkpoint(record=record, stream=stream.state))
        self.log.add_voided(stream.voided)
        self.holding.move_landmark(stream.ledger, record)

    def _stored_settings(self) -> Settings:
        if (settings := self.database.get("settings", Settings)) is None:
            raise InputError(f"the state folder {self.folder} holds nothing yet")
        return settings

    def _adopt(self, settings: Settings) -> Settings:
        with self.database.transaction():
            if (stored := self.database.get("settings", Settings)) is None:
                self.database.put("id", uuid.uuid4().hex)
            else:
                carry_over(self.database, stored, settings)
            if stored != settings:
                self.database.put("settings", settings)
        return settings
