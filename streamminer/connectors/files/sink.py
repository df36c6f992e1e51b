"""A JSON Lines file that holds every entry exactly once.

The mark says how long the file was. What a killed writer added after that is recognised and
completed, never cut off, so a program that follows the file sees each line once too.
"""

import io
import os
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from streamminer.connectors.errors import UnavailableError
from streamminer.connectors.files.streams import write_all
from streamminer.connectors.sink import Entry, Mark


class FileSink:
    def __init__(self, path: Path) -> None:
        self._path, self._mark = path, Mark()

    def resume(self, mark: Mark) -> Mark:
        with self._opened() as file:
            size = os.fstat(file.fileno()).st_size
            if mark.size is None and size and os.pread(file.fileno(), 1, size - 1) != b"\n":
                size += file.write(b"\n")
        self._mark = Mark(mark.number, size if mark.size is None else mark.size)
        return self._mark

    def publish(self, entries: Sequence[Entry]) -> Mark:
        if entries:
            lines = deque(entry.payload + b"\n" for entry in entries)
            with self._opened() as file:
                size = _skip_written(file, self._mark.size or 0, lines)
                if lines:
                    write_all(file, b"".join(lines))
                    size = file.tell()
                os.fsync(file.fileno())
            self._mark = Mark(entries[-1].number, size)
        return self._mark

    def close(self) -> None:
        """The file is opened for each write, so that it can be rotated."""

    @contextmanager
    def _opened(self) -> Iterator[io.FileIO]:
        try:
            is_new = not self._path.exists()
            with io.FileIO(self._path, "a+") as file:
                if is_new:
                    _sync_folder(self._path.parent)
                yield file
        except OSError as error:
            raise UnavailableError(f"cannot write to {self._path}: {error.strerror}") from None


def _skip_written(file: io.FileIO, marked: int, lines: deque[bytes]) -> int:
    """Leave in `lines` only what has to be appended. Gives where the last line found ends."""
    size = os.fstat(file.fileno()).st_size
    with open(file.fileno(), "rb", closefd=False) as reader:
        reader.seek(max(marked - 1, 0))
        rotated = marked > size or (marked > 0 and reader.read(1) != b"\n")
        at = reader.seek(0 if rotated else marked)
        while lines and at < size and (found := reader.readline()):
            at += len(found)
            if found == lines[0]:
                lines.popleft()
            elif not found.endswith(b"\n"):
                is_ours = lines[0].startswith(found)
                lines[0] = lines[0][len(found) :] if is_ours else b"\n" + lines[0]
    return at


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
