"""Waiting out an outage or a full disk, and saying so meanwhile."""

import logging
import threading
import time
from collections.abc import Callable
from typing import TypeVar

from streamminer.connectors.errors import UnavailableError
from streamminer.model.errors import CancelledError
from streamminer.store.database import Database, DiskError

Result = TypeVar("Result")

log = logging.getLogger(__name__)

RETRY_SECONDS = 1.0
_REMINDER_SECONDS = 60


def wall_clock() -> int:
    return time.time_ns() // 1000


class Health:
    def __init__(self) -> None:
        self.stop = threading.Event()
        self._problems: dict[str, tuple[str, float]] = {}

    @property
    def problem(self) -> str | None:
        causes = dict.fromkeys(cause for cause, _ in list(self._problems.values()))
        return "; ".join(causes) or None

    def persist(self, part: str, work: Callable[[], Result]) -> Result:
        """Try until it works, or until the service stops."""
        while True:
            try:
                result = work()
            except (DiskError, UnavailableError) as error:
                self._note(part, str(error))
                if self.stop.wait(RETRY_SECONDS):
                    raise CancelledError("stopped") from None
            else:
                if self._problems.pop(part, None):
                    log.info("recovered", extra={"part": part})
                return result

    def commit(self, part: str, database: Database, write: Callable[[], object]) -> None:
        def attempt() -> None:
            with database.transaction():
                write()

        self.persist(part, attempt)

    def _note(self, part: str, cause: str) -> None:
        known, logged_at = self._problems.get(part, (None, 0.0))
        if cause != known or time.monotonic() - logged_at > _REMINDER_SECONDS:
            log.warning("delayed, and trying again", extra={"part": part, "cause": cause})
            self._problems[part] = cause, time.monotonic()
