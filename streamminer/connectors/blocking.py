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
CHECK_SECONDS = 3.0


def interruptible(
    work: Callable[[], Result],
    stop: threading.Event,
    timeout: float = math.inf,
    check: Callable[[], object] | None = None,
) -> Result:
    """Do `work` on a daemon thread, which is left behind on `stop` or `TimeoutError`.

    While it takes long, `check` is called now and then, and may raise a reason to give up.
    """
    outcome: Future[Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="connector-call", daemon=True).start()
    checked_at = time.monotonic()
    deadline = checked_at + timeout
    while not wait([outcome], GLANCE_SECONDS).done:
        if stop.is_set():
            raise CancelledError("stopped")
        if time.monotonic() > deadline:
            raise TimeoutError(f"no answer in {timeout:.0f} s")
        if check and time.monotonic() - checked_at > CHECK_SECONDS:
            interruptible(check, stop)
            checked_at = time.monotonic()
    return outcome.result()
