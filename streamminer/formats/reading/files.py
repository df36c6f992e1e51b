"""Opening files, and telling their format."""

import codecs
import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import PurePath
from typing import BinaryIO, cast

from streamminer.model.errors import InputError
from streamminer.model.input_options import FileFormat, InputOptions

FilePath = str | PathLike[str]

HEAD_BYTES = 2**16
_LINES_TO_JUDGE = 30
_GZIP_MARK = b"\x1f\x8b"
_BY_SUFFIX: dict[str, FileFormat] = {
    **dict.fromkeys((".csv", ".tsv", ".tab"), "csv"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "jsonl"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), "xlsx"),
    ".parquet": "parquet",
    ".spmf": "spmf",
}
_SPMF_LINE = re.compile(r"[^:,;|]*:[-+\d.,eE \t]*:[-+\d.,eE \t]*(:|$)")
_TABLE_LINE = re.compile(r"[,;|]|[^\d\s]\t|\t[^\d\s]")


def name_of(path: FilePath) -> str:
    return "standard input" if path == "-" else str(path)


@contextmanager
def _reading(path: FilePath) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or f"its gzip data is damaged ({error})"
        raise InputError(f"cannot read {name_of(path)}: {cause}") from None


def open_binary(path: FilePath) -> BinaryIO:
    """A seekable file's content, unpacked if it is gzipped."""
    with _reading(path):
        with open(path, "rb") as file:
            is_packed = file.read(2) == _GZIP_MARK
        return cast(BinaryIO, gzip.open(path) if is_packed else open(path, "rb"))


def read_bytes(path: FilePath) -> bytes:
    """All of a file, a pipe or `-`, unpacked if it is gzipped."""
    with _reading(path):
        if path == "-":
            data = sys.stdin.buffer.read()
        else:
            with open(path, "rb") as file:
                data = file.read()
        return gzip.decompress(data) if data.startswith(_GZIP_MARK) else data


def as_utf8(data: bytes, name: str, encoding: str, checked: int | None = None) -> bytes:
    """Text as UTF-8 with no byte-order mark, whose lines end in LF or CRLF.

    Of text said to be UTF-8 already, only the first `checked` bytes are checked.
    """
    try:
        if encoding != "utf-8":
            data = data.decode(encoding).encode()
        elif not data[:checked].isascii():
            data[:checked].decode()
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise _not_text(name, line, f"not {encoding.upper()} text") from None
    data = data.removeprefix(codecs.BOM_UTF8)
    if (nul := data.find(b"\0")) >= 0:
        raise _not_text(name, data.count(b"\n", 0, nul) + 1, "a NUL byte is not text")
    return data if b"\n" in data else data.replace(b"\r", b"\n")


def _not_text(name: str, line: int, cause: str) -> InputError:
    return InputError(
        f"{name}, line {line}: {cause}; save it as UTF-8, "
        "or give --encoding, such as cp1252 or utf-16"
    )


def detect_format(path: FilePath, options: InputOptions, data: bytes | None = None) -> FileFormat:
    """By `--input-format`, else the file's name, else how its `data` begins."""
    suffix = PurePath(str(path).lower().removesuffix(".gz")).suffix
    if known := options.input_format or _BY_SUFFIX.get(suffix):
        return known
    if data is None:
        with open_binary(path) as file, _reading(path):
            data = file.read(HEAD_BYTES)
    if data.startswith(b"PAR1"):
        return "parquet"
    if data.startswith(b"PK\x03\x04"):
        return "xlsx"
    return _text_format(data[:HEAD_BYTES].decode(options.encoding, "replace"), options)


def _text_format(head: str, options: InputOptions) -> FileFormat:
    stripped = map(str.strip, io.StringIO(head.removeprefix("\ufeff"), None).readlines(4096))
    lines = [line for line in stripped if line and line[0] not in "#%@"][:_LINES_TO_JUDGE]
    if lines and lines[0][0] in "{[":
        return "jsonl"
    if options.delimiter or options.item or options.transaction:
        return "csv"
    tabular = sum(bool(_TABLE_LINE.search(line)) and not _SPMF_LINE.match(line) for line in lines)
    return "csv" if 2 * tabular > len(lines) else "spmf"
