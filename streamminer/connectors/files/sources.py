"""Files as sources that resume, and notice when the file is no longer the same one."""

import codecs
import io
import logging
import os
import zlib
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np

from streamminer.connectors.errors import changed_source
from streamminer.connectors.files.lines import CHUNK_BYTES, LineSplitter
from streamminer.connectors.source import Delivery, Messages, Position
from streamminer.formats.reading.files import HEAD_BYTES, as_utf8, open_binary
from streamminer.formats.reading.reader import document_elements
from streamminer.model.batch import Batch
from streamminer.model.errors import InputError

log = logging.getLogger(__name__)

ReadTable = Callable[[], tuple[Batch, Mapping[str, str], bool | None]]
"""Gives the transactions, display names by item, and whether they are worth money."""

TABLE_ROWS = 10_000
_READ_ERRORS = (OSError, EOFError, zlib.error)


class LinesSource:
    """JSON Lines. The position is a byte count with a checksum of all before it, so the file
    may move or grow, but not change."""

    live = False

    def __init__(self, path: Path, encoding: str, position: Position | None, accept_change: bool):
        self._path, self._encoding, self._stamp = path, encoding, _stamp(path)
        self._bytes = self._checksum = lines = 0
        try:
            self._file = _open_lines(path, encoding)
            if position and self._skip_to(position):
                self._bytes, self._checksum = position["bytes"], position["checksum"]
                lines = position["lines"]
            elif position:
                self._file.seek(0)
                _changed(path, position, accept_change)
        except _READ_ERRORS as error:
            raise _unreadable(path, error) from None
        self._splitter = LineSplitter(lines)
        self._last_chunk = b""
        self._read, self._read_checksum = self._bytes, self._checksum

    def poll(self, timeout: float) -> Delivery:
        try:
            chunk = self._file.read(CHUNK_BYTES)
            self._refuse_if_rewritten()
        except _READ_ERRORS as error:
            raise _unreadable(self._path, error) from None
        messages = self._advance(chunk)
        position = {
            "file": str(self._path),
            "stamp": self._stamp,
            "bytes": self._bytes,
            "checksum": self._checksum,
            "lines": self._splitter.lines,
        }
        # The size of a gzipped file says little about what is left.
        left = self._stamp[0] - self._bytes
        lag = 0 if not chunk else left if left > 0 else None
        return Delivery(
            position=position,
            messages=messages,
            lags={0: lag},
            backlog_read=not chunk,
            ended=not chunk,
        )

    def place(self, partition: int, offset: int) -> str:
        return f"{self._path} line {offset}"

    def close(self) -> None:
        self._file.close()

    def _refuse_if_rewritten(self) -> None:
        """Saving over an open file would join the new one's end to the old one's start."""
        try:
            stamp = _stamp(self._path)
        except FileNotFoundError:
            return
        if stamp == self._stamp or stamp[1] != self._stamp[1]:
            return
        with _open_lines(self._path, self._encoding) as again:
            again.seek(self._read - len(self._last_chunk))
            if again.read(len(self._last_chunk)) != self._last_chunk:
                raise changed_source(f"{self._path} was written over while it was being read")

    def _advance(self, chunk: bytes) -> list[Messages]:
        """The position stops at the last line end, or at the end of the file."""
        cut = chunk.rfind(b"\n") + 1
        whole = zlib.crc32(memoryview(chunk)[:cut], self._read_checksum)
        if cut or not chunk:
            self._bytes, self._checksum = self._read + cut, whole
        self._read += len(chunk)
        self._last_chunk = chunk
        self._read_checksum = zlib.crc32(memoryview(chunk)[cut:], whole)
        return self._splitter.feed(chunk)

    def _skip_to(self, position: Position) -> bool:
        if "lines" not in position:
            return False
        if position["stamp"] == self._stamp:
            return bool(self._file.seek(position["bytes"]) == position["bytes"])
        return bool(_checksum(self._file, position["bytes"]) == position["checksum"])


class TableSource:
    """Any other format. A receipt's rows may be far apart, so it is read whole, and the
    position counts transactions. Rows may be added at its end if they change no earlier basket."""

    live = False

    def __init__(self, path: Path, read: ReadTable, position: Position | None, accept_change: bool):
        self._path, self._read, self._accept_change = path, read, accept_change
        self._position = position or {}
        self._batch: Batch | None = None

    def poll(self, timeout: float) -> Delivery:
        labels: Mapping[str, str] = {}
        priced = None
        if self._batch is None:
            self._batch, labels, priced = self._read()
            self._find_place(self._batch)
        done = self._position["rows"]
        batch = self._batch.slice(done, done + TABLE_ROWS)
        shape = _shape(batch, len(batch), self._position["shape"])
        self._position = self._position | {"rows": done + len(batch), "shape": shape}
        left = len(self._batch) - done - len(batch)
        return Delivery(
            position=self._position,
            batch=batch,
            labels=labels,
            priced=priced,
            lags={0: left},
            backlog_read=not left,
            ended=not left,
        )

    def place(self, partition: int, offset: int) -> str:
        return f"{self._path} transaction {offset}"

    def close(self) -> None:
        self._batch = None

    def _find_place(self, batch: Batch) -> None:
        before = self._position
        try:
            with open_binary(self._path) as file:
                same = "rows" in before and _checksum(file, before["bytes"]) == before["checksum"]
                checksum = before["checksum"] if same else file.seek(0)
                for chunk in iter(partial(file.read, CHUNK_BYTES), b""):
                    checksum = zlib.crc32(chunk, checksum)
                size = file.tell()
        except _READ_ERRORS as error:
            raise _unreadable(self._path, error) from None
        self._position = {"file": str(self._path), "bytes": size, "checksum": checksum}
        if same and _shape(batch, before["rows"]) == before["shape"]:
            self._position |= {"rows": before["rows"], "shape": before["shape"]}
            return
        if before:
            _changed(self._path, before, self._accept_change)
        self._position |= {"rows": 0, "shape": 0}


def _open_lines(path: Path, encoding: str) -> BinaryIO:
    """A message a line, in UTF-8. Only a file that is not so already is read whole."""
    file = open_binary(path)
    first_line, line_end, _ = file.read(HEAD_BYTES).lstrip().partition(b"\n")
    file.seek(0)
    if encoding == "utf-8" and line_end and first_line.rstrip().endswith((b"}", b"]")):
        return file
    with file:
        text = file.read()
    if encoding != "utf-8" or b"\n" not in text:
        text = as_utf8(text, str(path), encoding)
    if (elements := document_elements(text.removeprefix(codecs.BOM_UTF8))) is not None:
        text = b"\n".join(bytes(element).replace(b"\n", b" ") for element in elements)
    return io.BytesIO(text)


def _stamp(path: Path) -> list[int]:
    """While this stays the same, the file has not been written to."""
    status = os.stat(path)
    return [status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns]


def _checksum(file: BinaryIO, size: int) -> int | None:
    """Of the next `size` bytes; None if there are fewer."""
    checksum = 0
    while size and (chunk := file.read(min(size, CHUNK_BYTES))):
        checksum, size = zlib.crc32(chunk, checksum), size - len(chunk)
    return None if size else checksum


def _shape(batch: Batch, rows: int, before: int = 0) -> int:
    """A checksum of the first rows' lengths and times. A new profit table leaves it the same."""
    columns = np.stack([np.diff(batch.offsets)[:rows], batch.times[:rows]], axis=1)
    return zlib.crc32(columns.tobytes(), before)


def _changed(path: Path, position: Position, accept_change: bool) -> None:
    before = position.get("file") or position.get("topic")
    if before == str(path):
        cause = f"{path} is no longer the file that this state folder was reading"
    else:
        cause = f"this state folder was reading {before}, and {path} is not the same"
    if not accept_change:
        raise changed_source(cause)
    log.warning("going on with a changed source", extra={"cause": cause})


def _unreadable(path: Path, error: Exception) -> InputError:
    return InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}")
