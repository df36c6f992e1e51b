"""Standard input and output, and pipes. They cannot be read again, so nothing resumes."""

import io
import queue
import sys
import threading
from collections.abc import Callable, Sequence
from typing import Any

from streamminer.connectors.blocking import interruptible
from streamminer.connectors.errors import BrokenStreamError, UnavailableError
from streamminer.connectors.files.lines import CHUNK_BYTES, LineSplitter
from streamminer.connectors.sink import Entry, Mark
from streamminer.connectors.source import Delivery, Position
from streamminer.model.errors import InputError


def unbuffered(stream: Any) -> io.RawIOBase:
    """A thread left blocked inside a buffered stream would abort the interpreter at exit."""
    raw: io.RawIOBase = getattr(stream.buffer, "raw", stream.buffer)
    return raw


class StreamSource:
    live = True

    def __init__(self, name: str, opener: Callable[[], io.RawIOBase], position: Position | None):
        # A file's or topic's position is kept, so that piping in a few lines does not lose it.
        self._name, self._position = name, position or {}
        self._splitter = LineSplitter()
        self._chunks: queue.Queue[bytes | OSError] = queue.Queue(16)
        self._ended = False
        self._reader = threading.Thread(target=self._pump, args=[opener], name="stdin", daemon=True)

    def poll(self, timeout: float) -> Delivery:
        # Not before: a source that is only opened and closed must take nothing from the pipe.
        if self._reader.ident is None:
            self._reader.start()
        data = self._waiting(timeout)
        messages = self._splitter.feed(data) if data else []
        if self._ended:
            messages += self._splitter.feed(b"")
        return Delivery(
            position=self._position,
            messages=messages,
            lags={0: None if data and not self._ended else 0},
            backlog_read=self._ended,
            ended=self._ended,
        )

    def place(self, partition: int, offset: int) -> str:
        return f"{self._name} line {offset}"

    def close(self) -> None:
        self._ended = True

    def _waiting(self, timeout: float) -> bytes:
        data = bytearray()
        while not self._ended and len(data) < CHUNK_BYTES:
            try:
                chunk = self._chunks.get(not data, timeout)
            except queue.Empty:
                break
            if isinstance(chunk, OSError):
                raise InputError(f"cannot read {self._name}: {chunk.strerror or chunk}")
            self._ended = not chunk
            data += chunk
        return bytes(data)

    def _pump(self, opener: Callable[[], io.RawIOBase]) -> None:
        try:
            stream = opener()
            while not self._ended and (chunk := stream.read(CHUNK_BYTES)):
                self._chunks.put(chunk)
            self._chunks.put(b"")
        except OSError as error:
            self._chunks.put(error)


class StandardOutputSink:
    def __init__(self, stop: threading.Event) -> None:
        self._stop, self._mark = stop, Mark()

    def resume(self, mark: Mark) -> Mark:
        self._mark = Mark(mark.number)
        return self._mark

    def publish(self, entries: Sequence[Entry]) -> Mark:
        lines = b"".join(entry.payload + b"\n" for entry in entries)
        try:
            interruptible(lambda: write_all(unbuffered(sys.stdout), lines), self._stop)
        except BrokenPipeError:
            raise BrokenStreamError("standard output was closed by its reader") from None
        except OSError as error:
            raise UnavailableError(f"cannot write to standard output: {error.strerror}") from None
        self._mark = Mark(entries[-1].number) if entries else self._mark
        return self._mark

    def close(self) -> None:
        """Nothing is buffered."""


def write_all(file: io.RawIOBase, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[file.write(rest) or 0 :]
