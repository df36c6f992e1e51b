"""Where a result goes, and in which format."""

import io
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, cast

from streamminer.cli.process import cleaned_up
from streamminer.cli.settings import Settings
from streamminer.model.errors import InputError, StreamMinerError

_SUFFIXES = {
    ".json": "json",
    ".jsonl": "json",
    ".msgpack": "msgpack",
    ".csv": "csv",
    ".spmf": "spmf",
    ".txt": "spmf",
    ".html": "html",
    ".htm": "html",
}


class Output:
    """Make it before the work starts, so that a wrong path costs no search."""

    def __init__(self, settings: Settings, inputs: Iterable[str] = ()) -> None:
        name = settings.get("output")
        self.path = None if name in (None, "-") else Path(name)
        self.format: Any = self._choose_format(settings)
        if self.path:
            tables = (settings.get(option) for option in ("profits", "catalog", "config"))
            self._check(self.path, [*inputs, *filter(None, tables)])
        elif sys.stdout is None:
            raise StreamMinerError("standard output is closed; give -o FILE")
        elif self.format == "msgpack" and sys.stdout.isatty():
            raise InputError("MessagePack is not for a terminal; give -o FILE or use a pipe")

    @contextmanager
    def opened(self) -> Iterator[BinaryIO]:
        """A file takes its name only when the block has ended well."""
        try:
            if self.path is None:
                with _standard_output() as file:
                    yield file
            else:
                with _replacing(self.path) as file, _compressed(file, self.path) as plain:
                    yield plain
        except BrokenPipeError:
            raise
        except OSError as error:
            name = self.path or "to standard output"
            raise StreamMinerError(f"cannot write {name}: {error.strerror or error}") from None

    def _choose_format(self, settings: Settings) -> str:
        chosen: str | None = settings.get("format")
        if self.path is None or "format" in settings.flags:
            return chosen or "table"
        formats = settings.choices("format")
        suffixes = {suffix: name for suffix, name in _SUFFIXES.items() if name in formats}
        suffix = Path(self.path.name.lower().removesuffix(".gz")).suffix
        if format := suffixes.get(suffix, chosen):
            return format
        if not suffix or _is_device(self.path):
            return "table"
        raise InputError(
            f"-o {self.path} names no format: end it in {', '.join(suffixes)}, or give --format"
        )

    def _check(self, path: Path, inputs: Iterable[str]) -> None:
        if path.is_dir():
            raise InputError(f"-o {path} is a folder; name a file")
        if _is_device(path):
            return
        folder = path.resolve().parent
        if not folder.is_dir():
            raise InputError(f"cannot write {path}: there is no folder {folder}")
        if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
            raise InputError(f"cannot write {path}: permission denied")
        if path.exists() and any(_is_same_file(path, name) for name in inputs):
            raise InputError(f"-o {path} would overwrite an input; choose another name")


def _is_same_file(path: Path, name: str) -> bool:
    try:
        other = os.fstat(sys.stdin.fileno()) if name == "-" else os.stat(name)
    except (OSError, AttributeError):
        return False
    return os.path.samestat(path.stat(), other)


def _is_device(path: Path) -> bool:
    """Such as /dev/null or a named pipe, which must be written to and not replaced."""
    is_descriptor = str(path).startswith(("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/"))
    return is_descriptor or (path.exists() and not path.is_file())


@contextmanager
def _standard_output() -> Iterator[BinaryIO]:
    if isinstance(sys.stdout.buffer, io.FileIO):
        # Under PYTHONUNBUFFERED a write may take only a part, as a disk fills, and raise nothing.
        with open(sys.stdout.fileno(), "wb", closefd=False) as file:
            yield file
    else:
        yield sys.stdout.buffer
        sys.stdout.flush()


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    if _is_device(path):
        with path.open("ab") as file:
            yield file
        return
    path = path.resolve()
    partial = path.with_name(f".streamminer-{os.urandom(6).hex()}.partial")
    with cleaned_up(lambda: partial.unlink(missing_ok=True)):
        with partial.open("xb") as file:
            if path.exists():
                shutil.copymode(path, partial)
            yield file
        partial.replace(path)


@contextmanager
def _compressed(file: BinaryIO, path: Path) -> Iterator[BinaryIO]:
    if path.suffix.lower() != ".gz":
        yield file
        return
    import gzip

    with gzip.GzipFile(path.name, "wb", compresslevel=3, fileobj=file) as packed:
        yield cast(BinaryIO, packed)
