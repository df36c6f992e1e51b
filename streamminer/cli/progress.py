"""Signs of life during long work: a bar on a terminal, and a notice while kernels compile."""

import logging
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from streamminer.cli.logs import CLEAR_LINE, is_terminal
from streamminer.cli.process import cleaned_up

log = logging.getLogger(__name__)

QUIET_SECONDS = 1.0
FRAME_SECONDS = 0.1
_BAR_WIDTH = 24

Progress = Callable[[str, float], None]


@contextmanager
def progress_bar(activity: str) -> Iterator[Progress | None]:
    """Gives the function to report progress to, or None if nobody would see it."""
    if not (is_terminal(sys.stderr) and log.isEnabledFor(logging.INFO)):
        yield None
        return
    bar = _Bar(activity)
    with cleaned_up(bar.close):
        yield bar.update


class _Bar:
    """One line that is drawn over and over, from a thread, as the work may not return for long."""

    def __init__(self, activity: str) -> None:
        self._state: tuple[str, float | None] = activity, None
        self._started = time.monotonic()
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._animate, name="progress", daemon=True)
        self._thread.start()

    def update(self, activity: str, share: float) -> None:
        self._state = activity, min(max(share, 0), 1)

    def close(self) -> None:
        self._closed.set()
        self._thread.join(FRAME_SECONDS * 2)

    def _animate(self) -> None:
        if self._closed.wait(QUIET_SECONDS):
            return
        with suppress(OSError):
            while not self._closed.wait(FRAME_SECONDS):
                columns = os.get_terminal_size(sys.stderr.fileno()).columns or 80
                print(CLEAR_LINE + self._line()[: columns - 1], end="", file=sys.stderr, flush=True)
            print(CLEAR_LINE, end="", file=sys.stderr, flush=True)

    def _line(self) -> str:
        activity, share = self._state
        elapsed = f"{time.monotonic() - self._started:.0f} s"
        if share is None:
            return f"{activity}  {elapsed}"
        done = "#" * int(share * _BAR_WIDTH)
        return f"{activity}  [{done:.<{_BAR_WIDTH}}] {int(share * 100):3}%  {elapsed}"


@contextmanager
def compile_notice() -> Iterator[None]:
    """numba sends the event only for a kernel that is not in the cache."""
    from numba.core import event

    class Notice(event.Listener):  # type: ignore[misc]
        given = False

        def on_start(self, _: Any) -> None:
            if not self.given:
                self.given = True
                log.info("compiling for this machine, which takes a while but is done only once")

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Notice()):
        yield
