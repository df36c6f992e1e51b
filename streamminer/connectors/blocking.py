"""Calls that may block for ever, made safe to give up on."""

import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from streamminer.model.errors import CancelledError

Result = TypeVar("Result")

GLANCE_SECONDS = 0.1


def interruptible(
    work: Callable[[], Result], stop: threading.Event, timeout: float = math.inf
) -> Result:
    """Do `work` on a daemon thread, which is left behind on `stop` or `TimeoutError`."""
    outcome: Future[Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="connector-call", daemon=True).start()
    deadline = time.monotonic() + timeout
    while not wait([outcome], GLANCE_SECONDS).done:
        if stop.is_set():
            raise CancelledError("stopped")
        if time.monotonic() > deadline:
            raise TimeoutError(f"no answer in {timeout:.0f} s")
    return outcome.result()
