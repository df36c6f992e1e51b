"""What a command may do only when the process is its own: handle signals, and exit at once."""

import gc
import logging
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

log = logging.getLogger(__name__)

# How long a command has to wind down. Exiting after that loses nothing: results are renamed
# into place, and the service is built to survive a kill at any instant.
GRACE_SECONDS = {signal.SIGINT: 0.7, signal.SIGTERM: 4.0}
if sys.platform != "win32":
    GRACE_SECONDS[signal.SIGHUP] = 4.0

interrupted = threading.Event()
"""A signal has raised KeyboardInterrupt, which a library may turn into another error."""

_stops: list[Callable[[], object]] = []
_cleanups: list[Callable[[], object]] = []


@contextmanager
def owned() -> Iterator[None]:
    # Nothing here multiplies matrices, and OpenBLAS's idle threads spin at start-up.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects and no garbage; at Python's default, collecting slows them down.
    gc.set_threshold(200_000, 10, 10)
    interrupted.clear()
    _handle_signals()
    try:
        yield
    finally:
        for number in GRACE_SECONDS:  # Too late to interrupt; the watcher still ends a slow exit.
            signal.signal(number, lambda *_: None)
        _discard_unwritable_output()
        gc.freeze()


@contextmanager
def stopped_by_signals(stop: Callable[[], object]) -> Iterator[None]:
    """Within the block, a signal calls `stop` instead of raising KeyboardInterrupt."""
    _stops.append(stop)
    try:
        yield
    finally:
        _stops.remove(stop)


@contextmanager
def cleaned_up(cleanup: Callable[[], object]) -> Iterator[None]:
    """Call `cleanup` after the block, even if the process has to exit from within it."""
    _cleanups.append(cleanup)
    try:
        yield
    finally:
        cleanup()
        _cleanups.remove(cleanup)


def _handle_signals() -> None:
    # Python runs handlers only between bytecodes of the main thread, which may be deep in a
    # library or the compiler. The wake-up socket is written to at once.
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.detach())
    for number in GRACE_SECONDS:
        if number != signal.SIGINT and signal.getsignal(number) == signal.SIG_IGN:
            continue  # as under nohup
        signal.signal(number, _interrupt)
    threading.Thread(target=_watch, args=(reader,), name="signals", daemon=True).start()


def _interrupt(*_: object) -> None:
    # A second signal must not break into the winding down.
    if not _stops and not interrupted.is_set():
        interrupted.set()
        raise KeyboardInterrupt


def _watch(reader: socket.socket) -> None:
    while (number := reader.recv(1)[0]) not in GRACE_SECONDS:
        continue
    stop = _stops[-1] if _stops else None
    if stop:
        threading.Thread(target=stop, daemon=True).start()
    time.sleep(GRACE_SECONDS[signal.Signals(number)])
    for cleanup in _cleanups[::-1]:
        with suppress(Exception):
            cleanup()
    os._exit(0 if stop else 1)


def _discard_unwritable_output() -> None:
    """Or Python would flush again as it exits, and complain of the closed pipe or full disk."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
