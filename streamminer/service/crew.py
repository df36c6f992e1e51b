"""The service's threads. The first failure stops them all."""

import threading
import time
from collections.abc import Callable

from streamminer.model.errors import CancelledError

STOP_SECONDS = 3.0
"""A thread that is compiling a kernel cannot be interrupted, so it may be left behind."""


class Crew:
    def __init__(self, stop: threading.Event) -> None:
        self._stop = stop
        self._threads: list[threading.Thread] = []
        self.failure: BaseException | None = None

    def start(self, name: str, work: Callable[[], object]) -> threading.Thread:
        thread = threading.Thread(target=self._run, args=(work,), name=name, daemon=True)
        thread.start()
        self._threads.append(thread)
        return thread

    def dismiss(self) -> None:
        self._stop.set()
        deadline = time.monotonic() + STOP_SECONDS
        for thread in self._threads:
            thread.join(max(deadline - time.monotonic(), 0))

    def _run(self, work: Callable[[], object]) -> None:
        try:
            work()
        except BaseException as error:
            if not (self._stop.is_set() and isinstance(error, CancelledError)):
                self.failure = self.failure or error
                self._stop.set()
