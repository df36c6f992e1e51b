"""Hands questions to the thread that owns the windows, without letting them crowd it."""

import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from streamminer.model.errors import CancelledError
from streamminer.service.status import BusyError
from streamminer.windows.ledger import Ledger

Answer = TypeVar("Answer")

_GLANCE_SECONDS = 0.05


class Desk:
    def __init__(self, wake: threading.Event) -> None:
        self._wake = wake
        self._waiting: deque[tuple[Callable[[Ledger], Any], Future[Any]]] = deque()
        self._triggers_first_until = 0.0

    def ask(
        self, work: Callable[[Ledger], Answer], given_up: Callable[[], bool], patience: float
    ) -> Answer:
        """From any thread. `patience` is the longest wait for a turn, in seconds."""
        answer: Future[Answer] = Future()
        self._waiting.append((work, answer))
        self._wake.set()
        deadline = time.monotonic() + patience
        while not wait([answer], _GLANCE_SECONDS).done:
            if given_up():
                answer.cancel()
                raise CancelledError("the query was stopped")
            if time.monotonic() > deadline and answer.cancel():
                raise BusyError(f"the query got no turn within {patience:g} s; ask again later")
        return answer.result()

    def is_due(self, *, behind: bool) -> bool:
        """While triggers are behind, they get at least as much time as questions do."""
        return bool(self._waiting) and not (
            behind and time.monotonic() < self._triggers_first_until
        )

    def serve(self, ledger: Ledger) -> None:
        work, answer = self._waiting.popleft()
        if not answer.set_running_or_notify_cancel():
            return
        began = time.monotonic()
        try:
            answer.set_result(work(ledger))
        except Exception as error:
            answer.set_exception(error)
        self._triggers_first_until = 2 * time.monotonic() - began
