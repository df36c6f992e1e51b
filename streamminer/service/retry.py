"""Feeding rejected messages in again."""

from collections.abc import Callable, Mapping
from os import PathLike
from typing import Any

import msgspec

from streamminer.formats.reading.messages import MessageDecoder
from streamminer.model.errors import InputError
from streamminer.model.input_options import InputOptions
from streamminer.service.journal import Journal
from streamminer.service.status import Retried
from streamminer.store.lock import FolderInUseError
from streamminer.store.store import Store


def retry_rejects(
    folder: str | PathLike[str], overrides: Mapping[str, Any] | None = None
) -> Retried:
    """A running service does it within a second; otherwise it is done now, and the next run
    publishes what follows from it. `overrides` are input options to read them with."""
    with Store(folder) as reader:
        stored = reader.settings.input
        given = {name: value for name, value in (overrides or {}).items() if value is not None}
        options = InputOptions.of(**msgspec.structs.asdict(stored) | given)
        # A profit table or catalog that cannot be read must not get as far as being stored.
        MessageDecoder(options)
        try:
            store = Store(folder, msgspec.structs.replace(reader.settings, input=options))
        except FolderInUseError:
            if options != stored:
                raise InputError(
                    "the running service reads with its own input options; "
                    "restart it with the new ones, then retry without them"
                ) from None
            return Retried(reader.rejects.ask_retry(), None)
    with store:
        return _retry_now(store)


def _retry_now(store: Store) -> Retried:
    def commit(write: Callable[[], object]) -> None:
        with store.database.transaction():
            write()

    journal = Journal(store, commit, live=False, notify=None)
    asked = store.rejects.ask_retry()
    while journal.retry():
        pass
    return Retried(asked, journal.head.set_aside)
